package main

import (
	"context"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

type limitConfig struct {
	processors.RecordIO
	Count int64 `prop:"count,required" min:"0" doc:"How many records to keep."`
}

// Limit returns the type LimitRecord.
func Limit() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "LimitRecord",
		Category: "Records",
		Summary:  "Keeps the first records of each FlowFile.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The first records."},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record, unchanged."},
		},
		Writes: processors.RecordAttributes(),
		Pure:   true,
	}, func(c limitConfig) (processors.Processor, error) {
		return processors.EachRecordSet(c.RecordIO, c.limit), nil
	})
}

func (c limitConfig) limit(_ context.Context, j *processors.RecordJob) error {
	out := j.Output(processors.Success, j.In.Schema())
	var kept record.Batch
	return record.Each(j.In, func(b *record.Batch) error {
		var rows []int
		for row := range min(int64(b.Len), c.Count-out.Count()) {
			rows = append(rows, int(row))
		}
		kept.Select(b, rows)
		return out.Write(&kept)
	})
}
