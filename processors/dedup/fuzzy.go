package dedup

import (
	"context"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup/internal/simhash"
)

type fuzzyConfig struct {
	Field     string `prop:"field,required" widget:"column" doc:"The text column to compare."`
	Threshold int    `prop:"threshold" default:"3" min:"0" doc:"The most bits, of 64, in which the hashes of two duplicates differ. Above 12 or so, unrelated texts begin to match."`
	textConfig
	MemoryBudget processors.Size `prop:"memoryBudget" default:"256 MB" min:"1 MB" doc:"The memory that a task may take. What does not fit is kept on disk."`
}

// Fuzzy returns the type DedupFuzzy.
func Fuzzy() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "DedupFuzzy",
		Category: "Records",
		Summary:  "Drops records whose text is nearly that of a longer one, in any script.",
		Doc: "It compares SimHashes of character n-grams, in which letter case, spaces and punctuation make no difference. " +
			"The longest text wins, then the earliest, and a record is dropped only for being near one that is kept. " +
			"It adds `__dedup_hash` (the SimHash), `__dedup_weight` (the field's length in code points) and `__dedup_rnk` (1).",
		Relationships: textRelationships(),
		Writes:        textAttributes(),
		Example: processors.Example{
			Doc:      "Drop a question that was typed a little differently.",
			YAML:     "properties: {field: question, output: question}",
			Filename: "qa.csv", Input: "question\nwhat is a weir\nWhat is a weir?\nWhat is a sluice?\n", Output: "question\nWhat is a weir?\nWhat is a sluice?\n",
		},
		Pure: true,
	}, func(c fuzzyConfig) (processors.Processor, error) {
		if c.Threshold > 64 {
			return nil, processors.Invalid("threshold", "%d is more than the 64 bits of a hash", c.Threshold)
		}
		return newTextDedup(c.textConfig, c.Field, hashFields(), func(j *processors.RecordJob) method {
			return &fuzzy{
				ranking: newRanking(j, int64(c.MemoryBudget)/2), tempDir: j.Session.TempDir(), distance: c.Threshold,
				blockSize: int(min(c.MemoryBudget/3/(simhash.BytesPerHash+16), 1<<30)),
			}
		})
	})
}

type fuzzy struct {
	ranking
	hasher   simhash.Hasher
	tempDir  string
	distance int
	// blockSize is how many texts are decided on at once. Those kept from earlier blocks lie in a history.
	blockSize int
}

func (f *fuzzy) collect(text []byte, _ *record.Batch, _ int) error {
	return f.add(f.hasher.Sum(text), nil, utf8.RuneCount(text))
}

func (*fuzzy) prepare(context.Context) (history.Spec, error) {
	return history.Spec{Kind: "fuzzy", Width: simhash.EntryWidth, Source: "SimHashes"}, nil
}

// scratchHistory returns a history for one FlowFile, whose files go when it is closed.
func scratchHistory(dir string, width int) *history.Set {
	return history.In(disk.OS{}, dir).Open(width, nil)
}

func (f *fuzzy) decide(ctx context.Context, past *history.Set, keep func(int64)) error {
	isGlobal := past != nil
	if !isGlobal {
		past = scratchHistory(f.tempDir, simhash.EntryWidth)
		defer past.Close()
	}
	left, size := f.texts, min(f.texts, int64(f.blockSize))
	hashes, texts := make([]uint64, 0, size), make([]int64, 0, size)
	return f.sorter.Each(ctx, func(key, payload []byte) error {
		_, text, hash := ranked(key, payload)
		hashes, texts = append(hashes, hash), append(texts, text)
		if left--; left > 0 && len(hashes) < f.blockSize {
			return nil
		}
		dropped, err := simhash.Thin(ctx, hashes, f.distance, past)
		kept := hashes[:0]
		for i, isDropped := range dropped {
			if !isDropped {
				kept = append(kept, hashes[i])
				keep(texts[i])
			}
		}
		if hashes, texts = hashes[:0], texts[:0]; err != nil || left == 0 && !isGlobal {
			return err
		}
		return simhash.Remember(ctx, past, kept)
	})
}
