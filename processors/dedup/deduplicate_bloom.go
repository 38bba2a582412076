package dedup

import (
	"hash/maphash"
	"math"
	"math/bits"
)

const maxProbes = 16

// A repeatFilter is two Bloom filters: of all keys, and of those that the first
// seemed to hold already. A key that the second lacks surely occurs only once.
type repeatFilter struct {
	seed           maphash.Seed
	probes         int
	seen, repeated []uint64
}

// newRepeatFilter sizes a filter for a number of keys and a rate of false positives, but to no more than budget bytes.
func newRepeatFilter(capacity int64, rate float64, budget int64) *repeatFilter {
	bitsPerKey := min(-math.Log2(rate), maxProbes) / math.Ln2
	words := int(min(bitsPerKey*float64(capacity)/64, float64(budget/16))) + 1
	probes := math.Round(float64(64*words) / float64(capacity) * math.Ln2)
	return &repeatFilter{
		seed: maphash.MakeSeed(), probes: int(max(1, min(probes, maxProbes))),
		seen: make([]uint64, words), repeated: make([]uint64, words),
	}
}

func (f *repeatFilter) size() int64 { return 16 * int64(len(f.seen)) }

func (f *repeatFilter) add(key []byte) {
	if hash := maphash.Bytes(f.seed, key); f.probe(f.seen, hash, 1) {
		f.probe(f.repeated, hash, 1)
	}
}

func (f *repeatFilter) mayRepeat(key []byte) bool {
	return f.probe(f.repeated, maphash.Bytes(f.seed, key), 0)
}

// probe reports whether all bits for a hash were set, and sets them if set is 1.
func (f *repeatFilter) probe(words []uint64, hash, set uint64) bool {
	all, step := true, bits.RotateLeft64(hash, 32)
	for range f.probes {
		bit, _ := bits.Mul64(hash, 64*uint64(len(words)))
		all = all && words[bit/64]>>(bit%64)&1 != 0
		words[bit/64] |= set << (bit % 64)
		hash += step
	}
	return all
}
