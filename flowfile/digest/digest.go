// Package digest has the hash algorithms that processors, RecordPath and expressions know by
// NiFi's names. It imports nothing else from Weir.
package digest

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/blake2b"
)

// An Algorithm starts a hash.
type Algorithm func() hash.Hash

// Sum returns the digest of data.
func (start Algorithm) Sum(data []byte) []byte {
	h := start()
	_, _ = h.Write(data)
	return h.Sum(nil)
}

func sha3Of(start func() *sha3.SHA3) Algorithm { return func() hash.Hash { return start() } }

func blake2(bits int) Algorithm {
	return func() hash.Hash {
		// This fails only for a size over 512 bits.
		h, _ := blake2b.New(bits/8, nil)
		return h
	}
}

var punctuation = strings.NewReplacer("-", "", "_", "", "/", "", " ", "")

// Named returns an algorithm by a name such as SHA-256, in any case and punctuation.
func Named(name string) (Algorithm, error) {
	all := map[string]Algorithm{
		"MD2": func() hash.Hash { return &md2{} }, "MD5": md5.New, "SHA": sha1.New, "SHA-1": sha1.New,
		"SHA-224": sha256.New224, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New,
		"SHA-512/224": sha512.New512_224, "SHA-512/256": sha512.New512_256,
		"SHA3-224": sha3Of(sha3.New224), "SHA3-256": sha3Of(sha3.New256), "SHA3-384": sha3Of(sha3.New384), "SHA3-512": sha3Of(sha3.New512),
		"BLAKE2-160": blake2(160), "BLAKE2-256": blake2(256), "BLAKE2-384": blake2(384), "BLAKE2-512": blake2(512),
	}
	folded := punctuation.Replace(name)
	for known, algorithm := range all {
		if strings.EqualFold(punctuation.Replace(known), folded) {
			return algorithm, nil
		}
	}
	return nil, fmt.Errorf("there is no hash algorithm %.60q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
}
