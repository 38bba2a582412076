package attributes

import (
	"context"
	"fmt"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

type updateCounter struct {
	Name  expr.Template `prop:"counterName,required" doc:"The counter's name."`
	Delta expr.Template `prop:"delta" default:"1" doc:"A whole number to add for each FlowFile, which may be negative."`
}

// UpdateCounter returns the type UpdateCounter.
func UpdateCounter() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "UpdateCounter",
		Category: "Debugging",
		Summary:  "Adds to a named counter for each FlowFile.",
		Doc: "Counters appear in the processor's side panel, in `/api/v1/status` and in the summary of `weir run`. " +
			"They count only what is committed, and start at 0 when Weir does. A processor keeps up to 1,000, and adds any further ones up as `(others)`. " +
			"A FlowFile whose delta is no whole number stays in its queue, and the error is reported.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "Every FlowFile, unchanged."}},
		Example: processors.Example{
			Doc:      "Count the FlowFiles of each folder.",
			YAML:     "properties:\n  counterName: files in ${path}",
			Filename: "orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
		Pure: true,
	}, func(c updateCounter) (processors.Processor, error) {
		if c.Delta.Constant() {
			if _, err := c.delta(nil); err != nil {
				return nil, processors.Invalid("delta", "%v", err)
			}
		}
		return processors.Each(c.count), nil
	})
}

func (c updateCounter) delta(f *flowfile.FlowFile) (int64, error) {
	text, err := c.Delta.Eval(f)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number of up to 64 bits", text)
	}
	return n, nil
}

func (c updateCounter) count(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
	name, err := c.Name.Eval(f)
	if err != nil {
		return fmt.Errorf("counterName: %w", err)
	}
	delta, err := c.delta(f)
	if err != nil {
		return fmt.Errorf("delta: %w", err)
	}
	s.Count(name, delta)
	s.Transfer(f, processors.Success)
	return nil
}
