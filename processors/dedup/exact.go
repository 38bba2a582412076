package dedup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

type exactConfig struct {
	Field string `prop:"field,required" widget:"column" doc:"The text column to compare."`
	textConfig
	MemoryBudget processors.Size `prop:"memoryBudget" default:"256 MB" min:"1 MB" doc:"The memory that a task may take. What does not fit is sorted on disk."`
}

// Exact returns the type DedupExact.
func Exact() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "DedupExact",
		Category: "Records",
		Summary:  "Keeps one record for each text, within a FlowFile or across all that a dataset has seen.",
		Doc: "Of the records with the same text in `field`, the one with the most text over all its text columns is kept, and of those the earliest. " +
			"It adds `__dedup_hash`, `__dedup_weight` (the field's length in code points) and `__dedup_rnk` (1). " +
			"Texts are told apart by their whole SHA-256 digests, not by `__dedup_hash`, which is only the first 8 bytes.",
		Relationships: textRelationships(),
		Writes:        textAttributes(),
		Example: processors.Example{
			Doc:      "Keep the fullest answer to each question.",
			YAML:     "properties: {field: question, output: \"question, answer\"}",
			Filename: "qa.csv", Input: "question,answer\nWhat is a weir?,A dam.\nWhat is a weir?,A low dam that water flows over.\n",
			Output: "question,answer\nWhat is a weir?,A low dam that water flows over.\n",
		},
		Pure: true,
	}, func(c exactConfig) (processors.Processor, error) {
		return newTextDedup(c.textConfig, c.Field, hashFields(), func(j *processors.RecordJob) method {
			return &exact{newRanking(j, int64(c.MemoryBudget))}
		})
	})
}

type exact struct{ ranking }

func (e *exact) collect(text []byte, b *record.Batch, row int) error {
	digest, weight := sha256.Sum256(text), 0
	for i := range b.Columns {
		if c := &b.Columns[i]; c.Type().Kind == record.String {
			weight += utf8.RuneCount(c.Text(row))
		} else if c.Type().Kind == record.Union && c.Value(row).Kind() == record.String {
			weight += utf8.RuneCountInString(c.Value(row).Text())
		}
	}
	return e.add(binary.BigEndian.Uint64(digest[:]), digest[:], weight)
}

func (*exact) prepare(context.Context) (history.Spec, error) {
	return history.Spec{Kind: "exact", Width: sha256.Size, Source: "SHA-256 digests"}, nil
}

func (e *exact) decide(ctx context.Context, past *history.Set, keep func(int64)) error {
	eachWinner := func(visit func(digest []byte, text int64) error) error {
		var last []byte
		return e.sorter.Each(ctx, func(key, payload []byte) error {
			digest, text, _ := ranked(key, payload)
			if bytes.Equal(digest, last) {
				return nil
			}
			last = append(last[:0], digest...)
			return visit(digest, text)
		})
	}
	if past == nil {
		return eachWinner(func(_ []byte, text int64) error {
			keep(text)
			return nil
		})
	}
	return past.Add(ctx, func(add func([]byte) error) error {
		return eachWinner(func(digest []byte, text int64) error {
			if seen, err := past.Has(digest); seen || err != nil {
				return err
			}
			keep(text)
			return add(digest)
		})
	})
}
