package dedup_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/proctest"
)

// sentences returns a file of n texts, each of which follows from its number: a dozen made-up words.
func sentences(n int, number func(row int) int) proctest.File {
	text := []byte("q\n")
	for row := range n {
		r := rand.NewPCG(uint64(number(row)), 1)
		for range 12 {
			text = append(strconv.AppendUint(append(text, 'w'), r.Uint64()%1_000_000, 36), ' ')
		}
		text[len(text)-1] = '\n'
	}
	return proctest.Named("in.csv", string(text))
}

// timed runs a file through, and checks how many records are kept.
func timed(b *testing.B, h *proctest.Harness, in proctest.File, want int) time.Duration {
	runtime.GC()
	start := time.Now()
	result := h.Run(in)
	spent := time.Since(start)
	// Among millions of SimHashes, a few are near by chance.
	if kept, _ := strconv.Atoi(result.One(b, processors.Success).Attributes["record.count"]); kept > want || kept < want-want/1000 {
		b.Fatalf("%d records are kept, want %d", kept, want)
	}
	return spent
}

// BenchmarkTexts compares the time for a million texts with that for 100,000. A fifth are repeats.
func BenchmarkTexts(b *testing.B) {
	for _, typ := range []*processors.Type{dedup.Exact(), dedup.Fuzzy()} {
		b.Run(typ.Type, func(b *testing.B) {
			h := proctest.New(b, typ, "properties: {field: q}")
			few, many := sentences(100_000, func(row int) int { return row % 80_000 }), sentences(1_000_000, func(row int) int { return row % 800_000 })
			var small, large time.Duration
			for b.Loop() {
				small += timed(b, h, few, 80_000)
				large += timed(b, h, many, 800_000)
			}
			b.ReportMetric(float64(large.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(large)/float64(small), "x-100k")
		})
	}
}

// BenchmarkHistory compares checking 10,000 texts against a history of 10 million and of 100,000. Half of them are new.
func BenchmarkHistory(b *testing.B) {
	const checked, loads = 10_000, 10
	for _, typ := range []*processors.Type{dedup.Exact(), dedup.Fuzzy()} {
		b.Run(typ.Type, func(b *testing.B) {
			sizes := [2]int{100_000, 10_000_000}
			var harnesses [2]*proctest.Harness
			for i, size := range sizes {
				harnesses[i] = proctest.New(b, typ, fmt.Sprintf("properties: {field: q, %s}", global))
				for load := range loads {
					timed(b, harnesses[i], sentences(size/loads, func(row int) int { return row*loads + load }), size/loads)
				}
			}
			var spent [2]time.Duration
			for unseen := sizes[1]; b.Loop(); unseen += checked {
				for i, size := range sizes {
					in := sentences(checked, func(row int) int { return [2]int{row * (size / checked), unseen + row}[row%2] })
					spent[i] += timed(b, harnesses[i], in, checked/2)
				}
			}
			b.ReportMetric(float64(spent[1].Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-100k")
		})
	}
}
