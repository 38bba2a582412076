package documents

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors"
)

type jsonPathConfig struct {
	destinationConfig
	ReturnType string `prop:"returnType" default:"auto-detect" choices:"auto-detect|json|scalar" doc:"With scalar, an array or an object is a failure. auto-detect means json for the content, and scalar for attributes."`
	NotFound   string `prop:"pathNotFoundBehavior" when:"destination=flowfile-attribute" default:"ignore" choices:"warn|ignore|skip" doc:"For a missing path, ignore sets an empty attribute, warn also logs it, and skip sets none."`
	nullConfig
	stringLimit
	Paths []processors.Dynamic `prop:",dynamic" doc:"An attribute's name, and the JSONPath of its value. For the content, the name does not matter."`
}

// EvaluateJSONPath returns the type EvaluateJsonPath.
func EvaluateJSONPath() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "EvaluateJsonPath", Category: category,
		Summary: "Picks values from a JSON document, as attributes or as the new content.",
		Doc:     "A path with a wildcard, a filter, a slice or `..` always gives an array, which may be empty. A string is written without its quotes.",
		Relationships: []processors.Relationship{
			{Name: matched, Doc: "The FlowFile with its new content or attributes."},
			{Name: unmatched, Doc: "A FlowFile that lacks the path, if the destination is the content."},
			{Name: processors.Failure, Doc: "A FlowFile that is not JSON, or has no scalar where one is needed."},
		},
		Example: processors.Example{
			Doc:      "Keep the names of the cheap items.",
			YAML:     "dynamic: {names: '$.items[?(@.price < 10)].name'}",
			Filename: "order.json",
			Input:    `{"items": [{"name": "pen", "price": 2.50}, {"name": "lamp", "price": 40}]}`,
			Output:   `["pen"]`,
		},
		Pure: true,
	}, func(c jsonPathConfig) (processors.Processor, error) {
		queries, err := compileQueries(c.destinationConfig, c.Paths, jsonpath.Compile)
		return processors.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
			relationship, err := c.evaluate(s, f, queries)
			route(s, f, relationship, err)
			return nil
		}), err
	})
}

func (c jsonPathConfig) evaluate(s processors.Session, f *flowfile.FlowFile, queries []query[*jsonpath.Path]) (relationship string, err error) {
	text, err := readText(s, f)
	if err != nil {
		return "", err
	}
	doc, err := c.parse(text)
	if err != nil {
		return "", err
	}
	if doc.Kind() == jsonpath.Null {
		return "", errors.New("the document is only null")
	}
	needsScalar := c.ReturnType == "scalar" || c.ReturnType == "auto-detect" && !c.toContent()
	findings := make([]finding, 0, len(queries))
	for _, q := range queries {
		switch v, err := q.path.Select(doc); {
		case err == nil && needsScalar && !v.IsScalar():
			return "", fmt.Errorf("%s gives %v, not a scalar; set returnType to json", q.path, v.Kind())
		case err == nil:
			findings = append(findings, finding{q.name, c.textOf(v)})
		case !errors.Is(err, jsonpath.ErrNotFound):
			return "", err
		case c.toContent():
			return unmatched, nil
		case c.NotFound == "warn":
			s.Log().Warn("The document has no such path", "path", q.path.String(), "attribute", q.name, "filename", f.Get(flowfile.Filename))
			fallthrough
		case c.NotFound == "ignore":
			findings = append(findings, finding{name: q.name})
		}
	}
	return matched, c.deliver(s, f, findings)
}
