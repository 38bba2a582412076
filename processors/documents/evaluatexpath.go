package documents

import (
	"context"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/documents/internal/xmldoc"
)

type xpathConfig struct {
	destinationConfig
	ReturnType string               `prop:"returnType" default:"auto-detect" choices:"auto-detect|nodeset|string" doc:"nodeset gives one node as XML, and string the text of the first match. auto-detect means nodeset for the content, and string for attributes."`
	AllowDTD   bool                 `prop:"allowDtd" aka:"Validate DTD" default:"false" doc:"Whether a document may have a DOCTYPE and use the entities in it. Nothing is ever fetched."`
	Paths      []processors.Dynamic `prop:",dynamic" doc:"An attribute's name, and the XPath of its value. For the content, the name does not matter."`
}

// EvaluateXPath returns the type EvaluateXPath.
func EvaluateXPath() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "EvaluateXPath", Category: category,
		Summary: "Picks values from an XML document, as attributes or as the new content.",
		Doc:     "Paths are in XPath 1.0. A name matches as the document writes it, with its prefix, and `*:name` matches it with any.",
		Relationships: []processors.Relationship{
			{Name: matched, Doc: "The FlowFile with its new content or attributes."},
			{Name: unmatched, Doc: "A FlowFile in which a nodeset is empty."},
			{Name: processors.Failure, Doc: "A FlowFile that is not XML, or in which a nodeset has several nodes."},
		},
		Example: processors.Example{
			Doc:      "Keep the text of one item.",
			YAML:     "properties: {returnType: string}\ndynamic: {text: '/feed/item[@id=2]'}",
			Filename: "feed.xml",
			Input:    `<feed><item id="1">a</item><item id="2">b</item></feed>`,
			Output:   "b",
		},
		Pure: true,
	}, func(c xpathConfig) (processors.Processor, error) {
		queries, err := compileQueries(c.destinationConfig, c.Paths, xmldoc.Compile)
		return processors.Each(func(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
			relationship, err := c.evaluate(ctx, s, f, queries)
			route(s, f, relationship, err)
			return ctx.Err()
		}), err
	})
}

func (c xpathConfig) evaluate(ctx context.Context, s processors.Session, f *flowfile.FlowFile, queries []query[*xmldoc.Query]) (relationship string, err error) {
	if err := checkSize(f); err != nil {
		return "", err
	}
	var doc *xmldoc.Document
	if err := read(s, f, func(r io.Reader) (err error) {
		doc, err = xmldoc.Parse(r, c.AllowDTD)
		return err
	}); err != nil || len(queries) == 0 {
		return unmatched, err
	}
	result, wantsNode := (*xmldoc.Query).Text, c.ReturnType == "nodeset" || c.ReturnType == "auto-detect" && c.toContent()
	if wantsNode {
		result = (*xmldoc.Query).XML
	}
	findings := make([]finding, len(queries))
	for i, q := range queries {
		text, err := result(q.path, ctx, doc)
		if err != nil || wantsNode && text == "" {
			return unmatched, err
		}
		findings[i] = finding{q.name, text}
	}
	return matched, c.deliver(s, f, findings)
}
