package recordsets

import (
	"context"
	"time"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/bins"
)

const (
	merged     = "merged"
	defragment = "Defragment"
	keepUnique = "Keep All Unique Attributes"
)

type mergeConfig struct {
	Strategy    string           `prop:"mergeStrategy" default:"Bin-Packing Algorithm" choices:"Bin-Packing Algorithm|Defragment" doc:"Whether to fill bins with whatever comes, or to put the parts of a split together again, in the order of fragment.index."`
	Correlation string           `prop:"correlationAttributeName" when:"mergeStrategy!=Defragment" doc:"An attribute that the FlowFiles of a bin must agree on."`
	MinRecords  int64            `prop:"minimumNumberOfRecords" aka:"min-records" when:"mergeStrategy!=Defragment" default:"1" min:"1" doc:"How many records a bin waits for."`
	MaxRecords  int64            `prop:"maximumNumberOfRecords" aka:"max-records" when:"mergeStrategy!=Defragment" default:"1000" min:"1" doc:"How many records make a bin full. An input is never cut, so the last one can take a bin past this."`
	MinSize     processors.Size  `prop:"minimumBinSize" aka:"min-bin-size" when:"mergeStrategy!=Defragment" default:"0 B" doc:"How much input a bin waits for."`
	MaxSize     *processors.Size `prop:"maximumBinSize" aka:"max-bin-size" when:"mergeStrategy!=Defragment" min:"1 B" doc:"How much input makes a bin full. The last input can take a bin past this."`
	MaxAge      *time.Duration   `prop:"maxBinAge" min:"1 ms" doc:"How long a bin waits at most. It is then merged as it is, or fails if fragments are missing."`
	MaxBins     int              `prop:"maximumNumberOfBins" aka:"max.bin.count" default:"10" min:"1" doc:"How many bins can be open. One more ends the oldest, as if by age."`
	Attributes  string           `prop:"attributeStrategy" default:"Keep Only Common Attributes" choices:"Keep Only Common Attributes|Keep All Unique Attributes" doc:"Whether the result has the attributes that all inputs share, or all on which they do not disagree."`
	processors.RecordIO
}

func (c mergeConfig) Placement() processors.Placement {
	return bins.Placement(c.Strategy == defragment, c.Correlation)
}

// Merge returns the type MergeRecord.
func Merge() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "MergeRecord",
		Category: category,
		Summary:  "Joins the records of many FlowFiles into one.",
		Doc: "A bin is merged when it has both minimums and either maximum, or when it has had both minimums for 250 ms and the queue is empty. " +
			"`weir run` does not merge for an empty queue, but merges all open bins at its end. " +
			"Inputs stay in their queue until they are merged, and cause no back pressure while they are in a bin. At most 1,000,000 wait at once. " +
			"A restart, a stop or an edit starts the bins and their ages anew.\n\n" +
			"Inputs share a bin if they have the same format and, where they have one, the same columns in their header or the same Avro schema. " +
			"Types are inferred over the whole bin, as if it were one file, so no field is dropped and no value changed. " +
			"Fragments whose schemas differ get one that holds for all.\n\n" +
			"Unlike in NiFi, JSON or XML inputs with different fields share a bin, sizes count the input and not the output, " +
			"fragments are put in order, and a bad input fails without its bin. A set of fragments is merged whole or fails whole.",
		Relationships: []processors.Relationship{
			{Name: merged, Doc: "The records of a bin."},
			{Name: original, Doc: "The inputs, once they have been merged.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record, or a fragment of an incomplete set, unchanged."},
		},
		Writes: append(processors.RecordAttributes(), bins.Attributes(bins.Phrase)...),
		Example: processors.Example{
			Doc:      "Collect 10,000 records, but wait no longer than five minutes.",
			YAML:     "properties:\n  minimumNumberOfRecords: 10000\n  maximumNumberOfRecords: 10000\n  maxBinAge: 5 min",
			Filename: "orders.csv", Input: "id,item\n1,tea\n", Output: "id,item\n1,tea\n",
		},
		Pure: true, Serial: true,
	}, func(c mergeConfig) (processors.Processor, error) {
		rules, err := c.rules()
		return mergeProcessor{bins.New(rules, merger{c.RecordIO, c.Attributes == keepUnique, rules.Defragment}), c.RecordIO}, err
	})
}

func (c mergeConfig) rules() (bins.Rules, error) {
	r := bins.Rules{
		Defragment: c.Strategy == defragment, Correlation: c.Correlation, MaxBins: c.MaxBins,
		MinCount: c.MinRecords, MaxCount: c.MaxRecords, MinSize: int64(c.MinSize),
	}
	if c.MaxAge != nil {
		r.MaxAge = *c.MaxAge
	}
	if c.MaxSize != nil {
		r.MaxSize = int64(*c.MaxSize)
	}
	return r, r.Check("minimumNumberOfRecords", "maximumNumberOfRecords", "minimumBinSize", "maximumBinSize")
}

type mergeProcessor struct {
	*bins.Packer[*survey]
	io processors.RecordIO
}

// Process shows a preview's one FlowFile as a bin of its own, since nothing else will come.
func (p mergeProcessor) Process(ctx context.Context, s processors.Session) error {
	if !processors.IsPreview(ctx) {
		return p.Packer.Process(ctx, s)
	}
	return copyRecords(p.io, merged).Process(ctx, s)
}
