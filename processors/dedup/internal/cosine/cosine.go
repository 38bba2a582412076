// Package cosine finds the vectors that point nearly the same way as earlier ones.
// It misses none, and so compares each with all that are kept.
package cosine

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weirflow/weir/flowfile/history"
)

const (
	// MaxDimensions bounds the numbers in a vector.
	MaxDimensions = 16_384
	// A block is full at this many vectors. It should fit the processor's cache while a history streams past it.
	blockSize = 256
	// stride is how many numbers are compared before the distance is looked at.
	stride = 8
)

// EntryWidth returns the size of a history's entry: its position, and the vector at length 1 as 32-bit floats.
func EntryWidth(dimensions int) int { return 8 + 4*dimensions }

// Check returns an error for a vector that has no cosine with any other.
func Check(vector []float64) error {
	switch largest := largestOf(vector); {
	case len(vector) > MaxDimensions:
		return fmt.Errorf("the vector has %d numbers, and the limit is %d", len(vector), MaxDimensions)
	case math.IsNaN(largest) || math.IsInf(largest, 0):
		return errors.New("the vector has a number that is not finite")
	case largest == 0:
		return errors.New("the vector is empty or all zeros, and so has no direction")
	}
	return nil
}

func largestOf(vector []float64) (largest float64) {
	for _, f := range vector {
		largest = max(largest, math.Abs(f))
	}
	return largest
}

// A Block is a run of vectors that are decided on together.
type Block struct {
	dimensions int
	// padded is dimensions rounded up to whole strides.
	padded int
	// limit is the largest squared distance between two duplicates of length 1.
	limit   float32
	numbers []float32
	// alive lists the positions of the vectors that have not been dropped.
	alive []int
}

// NewBlock returns a block in which two vectors are duplicates if their cosine is at least 1 − threshold.
func NewBlock(dimensions int, threshold float64) *Block {
	// The margins cover rounding, so that a cosine just on the threshold counts.
	return &Block{dimensions: dimensions, padded: (dimensions + stride - 1) / stride * stride, limit: float32(2*threshold*(1+1e-5) + 1e-12)}
}

// Add takes a vector that has passed Check, and reports whether the block is now full.
func (b *Block) Add(vector []float64) bool {
	largest, sum := largestOf(vector), 0.0
	for _, f := range vector {
		sum += (f / largest) * (f / largest)
	}
	length := math.Sqrt(sum)
	for _, f := range vector {
		b.numbers = append(b.numbers, float32(f/largest/length))
	}
	b.numbers, b.alive = append(b.numbers, make([]float32, b.padded-b.dimensions)...), append(b.alive, len(b.alive))
	return len(b.alive) == blockSize
}

func (b *Block) vector(i int) []float32 { return b.numbers[i*b.padded : (i+1)*b.padded] }

// isNear gives up as soon as the distance is too large, which for most pairs is early.
func (b *Block) isNear(x, y []float32) bool {
	var sum float32
	for i := 0; i < len(x) && sum <= b.limit; i += stride {
		p, q := (*[stride]float32)(x[i:]), (*[stride]float32)(y[i:])
		d0, d1, d2, d3, d4, d5, d6, d7 := p[0]-q[0], p[1]-q[1], p[2]-q[2], p[3]-q[3], p[4]-q[4], p[5]-q[5], p[6]-q[6], p[7]-q[7]
		sum += (d0*d0 + d1*d1 + d2*d2 + d3*d3) + (d4*d4 + d5*d5 + d6*d6 + d7*d7)
	}
	return sum <= b.limit
}

// Thin drops each vector that is near one in past or an earlier one that is kept, and calls keep with the others' positions.
func (b *Block) Thin(ctx context.Context, past *history.Set, keep func(position int)) error {
	known := make([]float32, b.padded)
	err := past.Find(0, math.MaxUint64, func(entries []byte) error {
		for entry := range slices.Chunk(entries, EntryWidth(b.dimensions)) {
			for i := range b.dimensions {
				known[i] = math.Float32frombits(binary.LittleEndian.Uint32(entry[8+4*i:]))
			}
			b.alive = slices.DeleteFunc(b.alive, func(i int) bool { return b.isNear(b.vector(i), known) })
		}
		return ctx.Err()
	})
	kept := b.alive[:0]
	for _, i := range b.alive {
		if !slices.ContainsFunc(kept, func(earlier int) bool { return b.isNear(b.vector(i), b.vector(earlier)) }) {
			kept = append(kept, i)
			keep(i)
		}
	}
	b.alive = kept
	return err
}

// MoveTo adds the vectors that are kept to a history, and empties the block.
func (b *Block) MoveTo(ctx context.Context, past *history.Set) error {
	defer func() { b.numbers, b.alive = b.numbers[:0], b.alive[:0] }()
	before := past.Len()
	return past.Add(ctx, func(add func([]byte) error) error {
		var entry []byte
		for n, i := range b.alive {
			entry = binary.BigEndian.AppendUint64(entry[:0], uint64(before)+uint64(n))
			for _, f := range b.vector(i)[:b.dimensions] {
				entry = binary.LittleEndian.AppendUint32(entry, math.Float32bits(f))
			}
			if err := add(entry); err != nil {
				return err
			}
		}
		return nil
	})
}
