package contents

import (
	"context"
	"errors"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/bins"
)

const (
	merged     = "merged"
	defragment = "Defragment"
)

type mergeConfig struct {
	Strategy    string           `prop:"mergeStrategy" default:"Bin-Packing Algorithm" choices:"Bin-Packing Algorithm|Defragment" doc:"Whether to fill bins with whatever comes, or to put the parts of a split together again, in the order of fragment.index."`
	Correlation expr.Template    `prop:"correlationAttributeName" when:"mergeStrategy!=Defragment" doc:"The name of an attribute that the FlowFiles of a bin must agree on."`
	MinEntries  int64            `prop:"minimumNumberOfEntries" when:"mergeStrategy!=Defragment" default:"1" min:"1" doc:"How many FlowFiles a bin waits for."`
	MaxEntries  int64            `prop:"maximumNumberOfEntries" when:"mergeStrategy!=Defragment" default:"1000" min:"1" doc:"How many FlowFiles make a bin full."`
	MinSize     processors.Size  `prop:"minimumGroupSize" when:"mergeStrategy!=Defragment" default:"0 B" doc:"How much input a bin waits for."`
	MaxSize     *processors.Size `prop:"maximumGroupSize" when:"mergeStrategy!=Defragment" min:"1 B" doc:"The most input in a bin. A FlowFile that is larger gets a bin of its own."`
	MaxAge      *time.Duration   `prop:"maxBinAge" min:"1 ms" doc:"How long a bin waits at most. It is then merged as it is, or fails if fragments are missing."`
	MaxBins     int              `prop:"maximumNumberOfBins" default:"5" min:"1" doc:"How many bins can be open. One more ends the oldest, as if by age."`
	formatConfig
	Attributes  string        `prop:"attributeStrategy" default:"Keep Only Common Attributes" choices:"Keep Only Common Attributes|Keep All Unique Attributes" doc:"Whether the result has the attributes that all inputs share, or all on which they do not disagree."`
	Termination expr.Template `prop:"binTerminationCheck" when:"mergeStrategy!=Defragment" panel:"Ending a bin early" doc:"An expression that is true for a FlowFile which ends its bin, whatever the minimums."`
	Insertion   string        `prop:"flowFileInsertionStrategy" when:"binTerminationCheck!=" panel:"Ending a bin early" default:"Last in Bin" choices:"Last in Bin|First in New Bin|Isolated" doc:"Where that FlowFile goes."`
}

func (c mergeConfig) Placement() processors.Placement {
	if !c.Correlation.Constant() {
		return bins.Placement(c.Strategy == defragment, "")
	}
	return bins.Placement(c.Strategy == defragment, c.Correlation.Text())
}

// Merge returns the type MergeContent.
func Merge() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "MergeContent", Category: category,
		Summary: "Joins the content of many FlowFiles into one, end to end or as an archive.",
		Doc: "A bin is merged when it reaches either maximum, or when it has had both minimums for 250 ms and the queue is empty. " +
			"`weir run` merges all open bins at its end. Inputs stay in their queue until they are merged, and at most 1,000,000 wait at once.\n\n" +
			"An input that the format cannot take fails without its bin. A set of fragments is merged whole or fails whole.",
		Relationships: []processors.Relationship{
			{Name: merged, Doc: "The content of a bin."},
			{Name: original, Doc: "The inputs, once they have been merged.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile that the format cannot take, or a fragment of an incomplete set."},
		},
		Writes: append([]processors.Attribute{
			{Name: flowfile.Filename, Doc: "That of a single input, else the first one's `segment.original.filename`, else the time in nanoseconds. An archive adds .zip, .tar or .pkg."},
			{Name: flowfile.MIMEType, Doc: "The format's. A concatenation has the one that all inputs share, or " + octetStream + "."},
		}, bins.Attributes(bins.Code)...),
		Example: processors.Example{
			Doc:      "Collect JSON documents into arrays of 100, but wait no longer than a minute.",
			YAML:     "properties:\n  minimumNumberOfEntries: 100\n  maximumNumberOfEntries: 100\n  maxBinAge: 1 min\n  delimiterStrategy: Text\n  header: \"[\"\n  demarcator: \",\"\n  footer: \"]\"",
			Filename: "order.json", Input: `{"id": 1}`, Output: `[{"id": 1}]`,
		},
		Pure: true, Serial: true,
	}, func(c mergeConfig) (processors.Processor, error) {
		rules, err := c.rules()
		return mergeProcessor{bins.New(rules, merger{&c}), merger{&c}}, errors.Join(err, c.checkTime())
	})
}

func (c mergeConfig) rules() (bins.Rules, error) {
	r := bins.Rules{Strict: true, Defragment: c.Strategy == defragment, MaxBins: c.MaxBins, MinCount: c.MinEntries, MaxCount: c.MaxEntries, MinSize: int64(c.MinSize)}
	if c.MaxAge != nil {
		r.MaxAge = *c.MaxAge
	}
	if c.MaxSize != nil {
		r.MaxSize = int64(*c.MaxSize)
	}
	return r, r.Check("minimumNumberOfEntries", "maximumNumberOfEntries", "minimumGroupSize", "maximumGroupSize")
}

type mergeProcessor struct {
	*bins.Packer[noNote]
	merger merger
}

// Process shows a preview's one FlowFile as a bin of its own, since nothing else will come.
func (p mergeProcessor) Process(ctx context.Context, s processors.Session) error {
	if !processors.IsPreview(ctx) {
		return p.Packer.Process(ctx, s)
	}
	_, _, err := p.merger.merge(ctx, s, []*flowfile.FlowFile{s.Next()})
	return err
}
