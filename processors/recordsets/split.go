package recordsets

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

const (
	splits = "splits"
	// smallSplit is the size below which making a FlowFile costs more than reading its records twice.
	smallSplit = 1000
)

type splitConfig struct {
	PerSplit expr.Template `prop:"recordsPerSplit,required" doc:"How many records go into each FlowFile. The last may have fewer."`
	processors.RecordIO
}

// Split returns the type SplitRecord.
func Split() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "SplitRecord",
		Category: category,
		Summary:  "Cuts a FlowFile into smaller ones with a given number of records.",
		Doc: "Every split has the schema of the whole input. A bad record anywhere gives no splits at all, and so does an input without records. " +
			"One input makes at most 1,000,000 splits. MergeRecord's Defragment strategy puts them together again.",
		Relationships: []processors.Relationship{
			{Name: splits, Doc: "The splits, in order."},
			{Name: original, Doc: "The input, once it has been split.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record, unchanged."},
		},
		Writes: partAttributes(),
		Example: processors.Example{
			Doc:      "Make files of two orders each.",
			YAML:     "properties: {recordsPerSplit: 2}",
			Filename: "orders.csv", Input: "id,item\n1,tea\n2,rice\n3,salt\n", Output: "id,item\n1,tea\n2,rice\n",
		},
		Pure: true,
	}, func(c splitConfig) (processors.Processor, error) {
		if _, err := c.size(nil); err != nil && c.PerSplit.Constant() {
			return nil, processors.Invalid("recordsPerSplit", "%v", err)
		}
		return processors.EachRecordSet(c.RecordIO, c.split), nil
	})
}

func (c splitConfig) size(f *flowfile.FlowFile) (int64, error) {
	text, err := c.PerSplit.Eval(f)
	if err != nil {
		return 0, err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || size < 1 {
		return 0, fmt.Errorf("%s is not a whole number from 1 up", record.StringOf(text).Quoted())
	}
	return size, nil
}

func (c splitConfig) split(_ context.Context, j *processors.RecordJob) error {
	size, err := c.size(j.FlowFile)
	if err != nil {
		return fmt.Errorf("recordsPerSplit: %w", err)
	}
	j.KeepOriginal(original)
	s := &splitter{job: j, size: size}
	if size >= smallSplit {
		return s.write(j.In)
	}
	// A bad record, a late field and the limit all show before any FlowFile is made.
	if err := record.Each(j.In, s.count); err != nil {
		return err
	}
	s.total = 0
	return j.Rescan(s.write)
}

type splitter struct {
	job         *processors.RecordJob
	size, total int64
}

func (s *splitter) count(b *record.Batch) error {
	if s.total += int64(b.Len); (s.total-1)/s.size >= maxParts {
		return tooManyParts("raise recordsPerSplit, or split in two steps")
	}
	return nil
}

func (s *splitter) write(in record.Batches) error {
	var parts []*processors.RecordOutput
	var part *processors.RecordOutput
	var piece record.Batch
	var rows []int
	err := record.Each(in, func(b *record.Batch) (err error) {
		err = s.count(b)
		for row := 0; row < b.Len && err == nil; {
			if part == nil || part.Count() == s.size {
				part = s.job.Part(splits, in.Schema())
				parts = append(parts, part)
			}
			for rows = rows[:0]; row < b.Len && int64(len(rows)) < s.size-part.Count(); row++ {
				rows = append(rows, row)
			}
			piece.Select(b, rows)
			if err = part.Write(&piece); err == nil && part.Count() == s.size {
				err = part.Close()
			}
		}
		return err
	})
	if err == nil && part != nil {
		err = part.Close()
	}
	if err == nil {
		number(s.job, parts)
	}
	return err
}
