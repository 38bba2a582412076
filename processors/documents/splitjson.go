package documents

import (
	"context"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/loosejson"
	"github.com/weirflow/weir/processors/internal/splitting"
)

type splitJSONConfig struct {
	Path string `prop:"jsonPathExpression,required" doc:"The JSONPath of the array to split, such as $ or $.results."`
	nullConfig
	stringLimit
}

// SplitJSON returns the type SplitJson.
func SplitJSON() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "SplitJson", Category: category,
		Summary:       "Makes a FlowFile of each element of an array in a JSON document.",
		Doc:           "If the path has only names, and perhaps a last `[*]` or `.*`, the document may be of any size. A string is written without its quotes.",
		Relationships: splitRelationships("A FlowFile that is not JSON, or in which the path gives no array."),
		Writes:        splitting.Attributes(0),
		Example: processors.Example{
			Doc:      "Make a FlowFile of each result.",
			YAML:     "properties: {jsonPathExpression: $.results}",
			Filename: "page.json",
			Input:    `{"page": 1, "results": [{"id": 1}, {"id": 2}]}`,
			Output:   `{"id":1}`,
		},
		Pure: true,
	}, func(c splitJSONConfig) (processors.Processor, error) {
		path, err := jsonpath.Compile(c.Path)
		if err != nil {
			return nil, processors.Invalid("jsonPathExpression", "%v", err)
		}
		return splitting.Splitter{Parts: split, Original: original, Cut: func(_ context.Context, j *splitting.Job) error {
			return read(j.Session, j.FlowFile, func(r io.Reader) error {
				return path.Each(r, func(v *jsonpath.Value) error {
					if err := loosejson.CheckStrings(v, int64(c.MaxString)); err != nil {
						return err
					}
					return j.Add([]byte(c.textOf(v)), flowfile.Attributes{})
				})
			})
		}}, nil
	})
}
