package dedup

import (
	"bytes"
	"hash/maphash"
)

// A table counts keys. Unlike a map it holds no pointers for the collector to
// follow, and knows how much memory it takes. It compares whole keys, so a hash
// collision cannot merge two.
type table struct {
	seed maphash.Seed
	// A slot has the upper half of a key's hash, and the key's index plus 1.
	slots []uint64
	// Key i lies in keys from ends[i] to ends[i+1].
	keys   []byte
	ends   []int
	counts []int64
}

func newTable() *table {
	return &table{seed: maphash.MakeSeed(), slots: make([]uint64, 64), ends: []int{0}}
}

func (t *table) len() int { return len(t.counts) }

// size counts the memory twice, to leave room for growing and for garbage.
func (t *table) size() int64 { return 2 * int64(8*len(t.slots)+len(t.keys)+16*t.len()) }

func (t *table) key(i int) []byte { return t.keys[t.ends[i]:t.ends[i+1]] }

// count returns a key's counter, which is valid until the next key is added.
func (t *table) count(key []byte) *int64 {
	i := t.index(key)
	return &t.counts[i]
}

// index returns the position of a key, adding it if it is new.
func (t *table) index(key []byte) int {
	hash, mask := maphash.Bytes(t.seed, key)>>32, uint64(len(t.slots)-1)
	at := hash & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		if i := int(uint32(t.slots[at])) - 1; t.slots[at]>>32 == hash && bytes.Equal(t.key(i), key) {
			return i
		}
	}
	t.keys, t.counts = append(t.keys, key...), append(t.counts, 0)
	t.ends, t.slots[at] = append(t.ends, len(t.keys)), hash<<32|uint64(t.len())
	if 4*t.len() > 3*len(t.slots) {
		t.grow()
	}
	return t.len() - 1
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]uint64, 2*len(old))
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = slot
	}
}

func (t *table) each(visit func(key []byte, count int64)) {
	for i, count := range t.counts {
		visit(t.key(i), count)
	}
}
