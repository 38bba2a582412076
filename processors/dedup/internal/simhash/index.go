package simhash

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weirflow/weir/flowfile/history"
)

// A hash is cut into four bands. Two hashes that differ in at most d bits differ in at
// most d/4 bits of some band, so only those with such a band have to be compared.
const (
	bands    = 4
	bandBits = 64 / bands

	// EntryWidth is the size of a history's entry: a band's number, and a hash rotated so that the band comes first.
	EntryWidth = 1 + 8
	// BytesPerHash is the most memory that Thin takes for each hash.
	BytesPerHash = bands*8 + 8 + 1

	checkEvery = 1 << 12
)

func turned(hash uint64, band int) uint64 { return bits.RotateLeft64(hash, band*bandBits) }

// flips returns every way to flip up to most of n bits, the fewest first.
func flips(n, most int) []uint32 {
	list := []uint32{0}
	for i := 0; i < len(list) && bits.OnesCount32(list[i]) < most; i++ {
		for bit := bits.Len32(list[i]); bit < n; bit++ {
			list = append(list, list[i]|1<<bit)
		}
	}
	return list
}

// Thin goes through hashes in order, and drops each that is at most distance bits from
// one in past, which may be nil, or from an earlier one that it has kept.
func Thin(ctx context.Context, hashes []uint64, distance int, past *history.Set) (dropped []bool, err error) {
	// With few hashes, only the start of a band picks the bucket.
	width := min(bits.Len(uint(len(hashes))), bandBits)
	t := &thinning{hashes: hashes, dropped: make([]bool, len(hashes)), distance: distance, flips: flips(width, distance/bands)}
	for band := range bands {
		t.tables[band] = newTable(hashes, band, width)
		if past != nil && past.Len() > 0 {
			if err := t.dropKnown(ctx, band, past); err != nil {
				return nil, err
			}
		}
	}
	for i, hash := range hashes {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if t.dropped[i] = t.dropped[i] || t.isNearKept(hash); !t.dropped[i] {
			t.keep(hash)
		}
	}
	return t.dropped, nil
}

type thinning struct {
	hashes   []uint64
	dropped  []bool
	distance int
	flips    []uint32
	tables   [bands]table
	// few lists the kept hashes for as long as going through them is quicker than through the buckets.
	few  []uint64
	kept int
}

// A table has room for all hashes, in one stretch for each bucket.
type table struct {
	shift   int
	buckets []stretch
	slots   []uint64
}

type stretch struct{ start, end uint32 }

func newTable(hashes []uint64, band, width int) table {
	t := table{shift: 64 - width, buckets: make([]stretch, 1<<width), slots: make([]uint64, len(hashes))}
	for _, hash := range hashes {
		t.buckets[turned(hash, band)>>t.shift].end++
	}
	var start uint32
	for i, b := range t.buckets {
		t.buckets[i], start = stretch{start, start}, start+b.end
	}
	return t
}

func (t *table) put(key, value uint64) {
	b := &t.buckets[key>>t.shift]
	t.slots[b.end] = value
	b.end++
}

func (t *table) get(key uint64, flip uint32) []uint64 {
	b := t.buckets[uint32(key>>t.shift)^flip]
	return t.slots[b.start:b.end]
}

func (t *thinning) keep(hash uint64) {
	if t.kept++; t.kept <= bands*len(t.flips) {
		t.few = append(t.few, hash)
	}
	for band := range bands {
		t.tables[band].put(turned(hash, band), hash)
	}
}

func (t *thinning) isNearKept(hash uint64) bool {
	if t.kept == len(t.few) {
		return t.isNear(hash, t.few)
	}
	for _, flip := range t.flips {
		var candidates [bands][]uint64
		for band := range bands {
			candidates[band] = t.tables[band].get(turned(hash, band), flip)
		}
		if slices.ContainsFunc(candidates[:], func(others []uint64) bool { return t.isNear(hash, others) }) {
			return true
		}
	}
	return false
}

func (t *thinning) isNear(hash uint64, others []uint64) bool {
	for _, other := range others {
		if bits.OnesCount64(hash^other) <= t.distance {
			return true
		}
	}
	return false
}

// dropKnown reads, in order, those of a band's buckets in past that some hash has to be compared with.
// Meanwhile the band's table holds the hashes' positions.
func (t *thinning) dropKnown(ctx context.Context, band int, past *history.Set) error {
	table := &t.tables[band]
	for i, hash := range t.hashes {
		table.put(turned(hash, band), uint64(i))
	}
	var known []uint64
	for _, value := range t.neighbours(band) {
		low := uint64(band)<<56 | uint64(value)<<(56-bandBits)
		err := past.Find(low, low|(1<<(56-bandBits)-1), func(entries []byte) error {
			known = known[:0]
			for ; len(entries) > 0; entries = entries[EntryWidth:] {
				known = append(known, binary.BigEndian.Uint64(entries[1:]))
			}
			for _, flip := range t.flips {
				for _, i := range table.get(known[0], flip) {
					t.dropped[i] = t.dropped[i] || t.isNear(turned(t.hashes[i], band), known)
				}
			}
			return nil
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	for i, b := range table.buckets {
		table.buckets[i].end = b.start
	}
	return nil
}

// neighbours returns, in order, the values of a band that are near enough to that of some hash.
func (t *thinning) neighbours(band int) (values []uint16) {
	var marked [1 << bandBits / 64]uint64
	mark := func(value uint16) {
		if marked[value/64]&(1<<(value%64)) == 0 {
			marked[value/64], values = marked[value/64]|1<<(value%64), append(values, value)
		}
	}
	for i, hash := range t.hashes {
		if !t.dropped[i] {
			mark(uint16(turned(hash, band) >> (64 - bandBits)))
		}
	}
	for step, from := 0, 0; step < t.distance/bands; step++ {
		reached := values[from:]
		from = len(values)
		for _, value := range reached {
			for bit := range bandBits {
				mark(value ^ 1<<bit)
			}
		}
	}
	slices.Sort(values)
	return values
}

// Remember adds hashes to a history.
func Remember(ctx context.Context, past *history.Set, hashes []uint64) error {
	sorted := make([]uint64, len(hashes))
	return past.Add(ctx, func(add func([]byte) error) error {
		var entry [EntryWidth]byte
		for band := range bands {
			for i, hash := range hashes {
				sorted[i] = turned(hash, band)
			}
			slices.Sort(sorted)
			for _, hash := range sorted {
				if err := add(binary.BigEndian.AppendUint64(append(entry[:0], byte(band)), hash)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
