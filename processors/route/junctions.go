// Package route has the processors that steer FlowFiles, or their lines, without changing them. It imports only layers 0 to 3.
package route

import (
	"context"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

// Funnel returns the type Funnel.
func Funnel() *processors.Type {
	return junction("Funnel", "Joins several connections into one.")
}

// InputPort returns the type InputPort.
func InputPort() *processors.Type {
	return junction("InputPort", "Lets FlowFiles into the group that it lies in.")
}

// OutputPort returns the type OutputPort.
func OutputPort() *processors.Type {
	return junction("OutputPort", "Lets FlowFiles out of the group that it lies in.")
}

func junction(name, summary string) *processors.Type {
	return processors.Define(processors.Spec{
		Type:          name,
		Category:      "Structure",
		Summary:       summary,
		Doc:           "It needs no starting. While it leads nowhere, FlowFiles wait in front of it.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "Every FlowFile, unchanged."}},
		Example:       processors.Example{Doc: "It has no properties.", YAML: "name: Orders", Filename: "a.txt", Input: "a\n", Output: "a\n"},
		Pure:          true,
		Junction:      true,
	}, func(struct{}) (processors.Processor, error) {
		return processors.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
			s.Transfer(f, processors.Success)
			return nil
		}), nil
	})
}
