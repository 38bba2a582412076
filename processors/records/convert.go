package records

import (
	"context"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

type convertConfig struct {
	processors.RecordIO
	IncludeEmpty bool   `prop:"includeZeroRecordFlowFiles" default:"true" doc:"Whether a FlowFile without records goes on. Otherwise it is dropped."`
	Sheets       string `prop:"sheets" panel:"Workbooks" default:"together" choices:"together:One FlowFile for all|apart:One FlowFile each" doc:"With apart and an ExcelReader, each sheet that has records becomes a FlowFile with a schema of its own, named as in orders_March.csv."`
}

// Convert returns the type ConvertRecord.
func Convert() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ConvertRecord",
		Category: category,
		Summary:  "Converts records from one format or schema to another.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The converted FlowFile."},
			{Name: original, When: "sheets=apart", Optional: true, Doc: "The workbook, once all its sheets are converted."},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record, unchanged."},
		},
		Writes: append(processors.RecordAttributes(), sheetAttributes()...),
		Example: processors.Example{
			Doc:      "Turn CSV into JSON lines.",
			YAML:     "properties:\n  recordWriter:\n    type: JsonRecordSetWriter\n    properties: {outputGrouping: output-oneline}",
			Filename: "bins.csv", Input: "bin;price\n007;1,5\n", Output: "{\"bin\":\"007\",\"price\":1.5}\n",
		},
		Pure: true,
	}, func(c convertConfig) (processors.Processor, error) {
		if c.Sheets == "apart" {
			return eachSheet(c.RecordIO)
		}
		return processors.EachRecordSet(c.RecordIO, func(_ context.Context, j *processors.RecordJob) error {
			out := j.Output(processors.Success, j.In.Schema())
			out.OmitEmpty = !c.IncludeEmpty
			return record.Each(j.In, out.Write)
		}), nil
	})
}
