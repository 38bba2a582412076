// Package digest has the hash algorithms that RecordPath and expressions know by
// Java's names. It imports nothing else from Weir.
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
)

// An Algorithm returns the digest of its input.
type Algorithm func([]byte) []byte

func sumOf[H hash.Hash](start func() H) Algorithm {
	return func(data []byte) []byte {
		h := start()
		_, _ = h.Write(data)
		return h.Sum(nil)
	}
}

var punctuation = strings.NewReplacer("-", "", "_", "", "/", "", " ", "")

// Named returns an algorithm by a name such as SHA-256, in any case and punctuation.
func Named(name string) (Algorithm, error) {
	all := map[string]Algorithm{
		"MD2": md2, "MD5": sumOf(md5.New), "SHA": sumOf(sha1.New), "SHA-1": sumOf(sha1.New),
		"SHA-224": sumOf(sha256.New224), "SHA-256": sumOf(sha256.New), "SHA-384": sumOf(sha512.New384), "SHA-512": sumOf(sha512.New),
		"SHA-512/224": sumOf(sha512.New512_224), "SHA-512/256": sumOf(sha512.New512_256),
		"SHA3-224": sumOf(sha3.New224), "SHA3-256": sumOf(sha3.New256), "SHA3-384": sumOf(sha3.New384), "SHA3-512": sumOf(sha3.New512),
	}
	folded := punctuation.Replace(name)
	for known, algorithm := range all {
		if strings.EqualFold(punctuation.Replace(known), folded) {
			return algorithm, nil
		}
	}
	return nil, fmt.Errorf("there is no hash algorithm %.60q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
}
