package documents

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/documents/internal/jolt"
	"github.com/weirflow/weir/processors/internal/loosejson"
)

type joltConfig struct {
	Transform string        `prop:"joltTransform" aka:"Jolt Transformation DSL" default:"jolt-transform-chain" choices:"jolt-transform-chain:Chain|jolt-transform-shift:Shift|jolt-transform-default:Default|jolt-transform-remove:Remove|jolt-transform-card:Cardinality|jolt-transform-sort:Sort|jolt-transform-modify-default:Modify - Default|jolt-transform-modify-overwrite:Modify - Overwrite|jolt-transform-modify-define:Modify - Define" doc:"The operation that the specification is for. A chain is a list of operations, each with its own spec."`
	Spec      expr.Template `prop:"joltSpecification" aka:"jolt-spec" widget:"code" when:"joltTransform!=jolt-transform-sort" doc:"The specification as JSON, or the path of a file that has it."`
	Source    string        `prop:"jsonSource" default:"FLOW_FILE" choices:"FLOW_FILE:Content|ATTRIBUTE:Attribute|JSON_LINES:JSON Lines" doc:"What to transform: the content, an attribute, or each line of the content."`
	Attribute string        `prop:"jsonSourceAttribute" when:"jsonSource=ATTRIBUTE" doc:"The attribute that has the JSON, and gets the result."`
	Pretty    bool          `prop:"prettyPrint" when:"jsonSource!=JSON_LINES" default:"false" doc:"Whether to indent the output."`
	ASCII     bool          `prop:"retainUnicodeEscapeSequences" default:"false" doc:"Whether to write every character outside ASCII as an escape."`
	stringLimit
	CacheSize int `prop:"transformCacheSize" default:"1" min:"1" doc:"How many compiled specifications to keep, if attributes make them differ."`
}

// JoltTransformJSON returns the type JoltTransformJSON.
func JoltTransformJSON() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "JoltTransformJSON", Category: category,
		Summary: "Reshapes a JSON document by a Jolt specification.",
		Doc:     "[JSON and XML](json-and-xml.md#jolt) lists the operations and functions.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The new document."},
			{Name: processors.Failure, Doc: "A FlowFile that is not JSON, or for which the specification fails."},
		},
		Writes: []processors.Attribute{{Name: flowfile.MIMEType, Doc: "application/json, or application/jsonl for lines. It is not set for an attribute."}},
		Example: processors.Example{
			Doc:      "Turn a list of pairs into an object.",
			YAML:     "properties:\n  joltTransform: Shift\n  joltSpecification: '{\"*\": {\"value\": \"@(1,key)\"}}'",
			Filename: "pairs.json",
			Input:    `[{"key": "a", "value": 1}, {"key": "b", "value": 2.50}]`,
			Output:   `{"a":1,"b":2.50}`,
		},
		Pure: true,
	}, func(c joltConfig) (processors.Processor, error) {
		specs, err := newJoltSpecs(c)
		if c.Source == "ATTRIBUTE" && c.Attribute == "" {
			err = errors.Join(err, processors.Invalid("jsonSourceAttribute", "the source ATTRIBUTE needs it"))
		}
		return &joltProcessor{c, specs}, err
	})
}

type joltProcessor struct {
	joltConfig
	specs *joltSpecs
}

// Start keeps FlowFiles waiting while the one file that they all need is missing or wrong.
func (p *joltProcessor) Start(context.Context) (err error) {
	if p.Spec.Constant() {
		_, err = p.specs.get(nil)
	}
	return err
}

func (p *joltProcessor) Process(ctx context.Context, s processors.Session) error {
	return processors.Each(func(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
		route(s, f, processors.Success, p.transform(ctx, s, f))
		return ctx.Err()
	}).Process(ctx, s)
}

func (p *joltProcessor) transform(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
	t, err := p.specs.get(f)
	if err != nil {
		return err
	}
	if p.Source == "ATTRIBUTE" {
		var result strings.Builder
		out := newPrinter(&result, p.Pretty, p.ASCII)
		if err := errors.Join(p.apply(t, f.Get(p.Attribute), out), out.Flush()); err != nil {
			return fmt.Errorf("the attribute %s: %w", p.Attribute, err)
		}
		f.Set(p.Attribute, result.String())
		return nil
	}
	mimeType := "application/json"
	if err := replace(s, f, func(w io.Writer) error {
		out := newPrinter(w, p.Pretty, p.ASCII)
		if p.Source == "JSON_LINES" {
			mimeType, out.pretty = "application/jsonl", false
			return read(s, f, func(r io.Reader) error { return p.applyToLines(ctx, t, r, out) })
		}
		text, err := readText(s, f)
		if err != nil {
			return err
		}
		return errors.Join(p.apply(t, text, out), out.Flush())
	}); err != nil {
		return err
	}
	f.Set(flowfile.MIMEType, mimeType)
	return nil
}

func (p *joltProcessor) apply(t *jolt.Transform, text string, out printer) error {
	text, err := loosejson.Uncomment(text)
	if err != nil {
		return err
	}
	doc, err := p.parse(text)
	if err != nil {
		return err
	}
	if err := t.Apply(doc); err != nil {
		return err
	}
	out.print(doc, 0)
	return nil
}

func (p *joltProcessor) applyToLines(ctx context.Context, t *jolt.Transform, r io.Reader, out printer) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, jsonpath.MaxSize)
	for n := 1; lines.Scan() && ctx.Err() == nil; n++ {
		if line := lines.Text(); strings.TrimSpace(line) != "" {
			if err := p.apply(t, line, out); err != nil {
				return fmt.Errorf("line %d: %s", n, strings.Replace(err.Error(), " at line 1:", ":", 1))
			}
			out.put("\n", "\n")
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than %d MB", jsonpath.MaxSize>>20)
	}
	return errors.Join(lines.Err(), out.Flush())
}
