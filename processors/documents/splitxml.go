package documents

import (
	"context"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/documents/internal/xmldoc"
	"github.com/weirflow/weir/processors/internal/splitting"
)

type splitXMLConfig struct {
	Depth int `prop:"splitDepth" default:"1" min:"1" doc:"How far below the root the parts lie: 1 for its children, 2 for theirs."`
}

// SplitXML returns the type SplitXml.
func SplitXML() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "SplitXml", Category: category,
		Summary:       "Makes a FlowFile of each element at one depth of an XML document.",
		Doc:           "The document may be of any size. Each part is in UTF-8, has the namespaces of its ancestors, and has no comments.",
		Relationships: splitRelationships("A FlowFile that is not XML, or has a DOCTYPE."),
		Writes:        splitting.Attributes(0),
		Example: processors.Example{
			Doc:      "Make a FlowFile of each child of the root.",
			YAML:     "properties: {splitDepth: 1}",
			Filename: "feed.xml",
			Input:    `<feed><item id="1">a</item><item id="2">b</item></feed>`,
			Output:   `<?xml version="1.0" encoding="UTF-8"?><item id="1">a</item>`,
		},
		Pure: true,
	}, func(c splitXMLConfig) (processors.Processor, error) {
		return splitting.Splitter{Parts: split, Original: original, Cut: func(_ context.Context, j *splitting.Job) error {
			return read(j.Session, j.FlowFile, func(r io.Reader) error {
				return xmldoc.Split(r, c.Depth, j, func() error { return j.End(flowfile.Attributes{}) })
			})
		}}, nil
	})
}
