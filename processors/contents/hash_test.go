package contents_test

import (
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents"
)

func TestHashAlgorithms(t *testing.T) {
	for algorithm, want := range map[string]string{
		"SHA-256":     "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
		"SHA-224":     "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7",
		"SHA-384":     "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed8086072ba1e7cc2358baeca134c825a7",
		"SHA-512":     "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
		"SHA-512/224": "4634270f707b6a54daae7530460842e20e37ed265ceee9a43e8924aa",
		"SHA-512/256": "53048e2681941ef99b2e29b76b4c7dabe4c2d0c634fc6d46e0e2f13107e7af23",
		"SHA3-224":    "e642824c3f8cf24ad09234ee7d3c766fc9a3a5168d0c94ad73b46fdf",
		"SHA3-256":    "3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532",
		"SHA3-384":    "ec01498288516fc926459f58e2c6ad8df9b473cb0fc08c2596da7cf0e49be4b298d88cea927ac7f539f1edf228376d25",
		"SHA3-512":    "b751850b1a57168a5693cd924b6b096e08f621827444f70d884f5d0240d2712e10e116e9192af3c91a7ec57647e3934057340b4cf408d5a56592f8274eec53f0",
		"MD5":         "900150983cd24fb0d6963f7d28e17f72",
		"SHA-1":       "a9993e364706816aba3e25717850c26c9cd0d89d",
		"SHA":         "a9993e364706816aba3e25717850c26c9cd0d89d",
		"BLAKE2-160":  "384264f676f39536840523f284921cdc68b6846b",
		"BLAKE2-256":  "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319",
		"BLAKE2-384":  "6f56a82c8e7ef526dfe182eb5212f7db9df1317e57815dbda46083fc30f54ee6c66ba83be64b302d7cba6ce15bb556f4",
		"BLAKE2-512":  "ba80a53f981c4d0d6a2797b69f12f6e94c212f14685ac4b74b12bb6fdbffa2d17d87c5392aab792dc252d5de4533cc9518d38aa8dbf1925ab92386edd4009923",
		"MD2":         "da853b0d3f88d99b30283a69e6ded6bb",
	} {
		wantAttributes(t, run(t, contents.Hash(), "hash_algorithm: "+algorithm, file("abc")).One(t, processors.Success), "content_"+algorithm, want)
	}
}

func TestHashOfNothing(t *testing.T) {
	f := run(t, contents.Hash(), "hashAlgorithm: md5, attributeName: hash.value", file("")).One(t, processors.Success)
	wantAttributes(t, f, "hash.value", "d41d8cd98f00b204e9800998ecf8427e", "content_MD5", "")
	wantFailures(t, run(t, contents.Hash(), "fail_when_empty: true", file(""), file("a")), "no content")
	wantProblem(t, contents.Hash(), "attributeName: uuid", "cannot be changed")
}
