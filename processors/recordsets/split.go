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
	"github.com/weirflow/weir/processors/internal/splitting"
)

const splits = "splits"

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
			"MergeRecord's Defragment strategy puts them together again.",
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
		return splitting.Splitter{Parts: splits, Original: original, Cut: c.cut}, nil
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

func (c splitConfig) cut(ctx context.Context, j *splitting.Job) (err error) {
	series := &processors.RecordSeries{To: j, Relationship: splits, Again: j.Again()}
	j.Inherited, err = series.Run(ctx, c.RecordIO, j.Session, j.FlowFile, func(in record.Batches) error {
		size, err := c.size(j.FlowFile)
		if err != nil {
			return fmt.Errorf("recordsPerSplit: %w", err)
		}
		j.Reset()
		return split(in, size, series, j)
	})
	return err
}

func split(in record.Batches, size int64, series *processors.RecordSeries, j *splitting.Job) error {
	end := func() error {
		own, err := series.End()
		if err != nil {
			return err
		}
		return j.End(own)
	}
	var piece record.Batch
	var rows []int
	err := record.Each(in, func(b *record.Batch) (err error) {
		for row := 0; row < b.Len && err == nil; {
			for rows = rows[:0]; row < b.Len && int64(len(rows)) < size-series.Count(); row++ {
				rows = append(rows, row)
			}
			piece.Select(b, rows)
			if err = series.Write(&piece); err == nil && series.Count() == size {
				err = end()
			}
		}
		return err
	})
	if err != nil || series.Count() == 0 {
		return err
	}
	return end()
}
