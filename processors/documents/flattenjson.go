package documents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/documents/internal/flat"
)

type flattenConfig struct {
	Separator      expr.Template      `prop:"separator" aka:"flatten-json-separator" default:"." doc:"The character between the parts of a key."`
	Mode           string             `prop:"flattenMode" default:"keep arrays" choices:"normal|keep arrays|dot notation|keep primitive arrays" doc:"What becomes of arrays: normal writes a[0], dot notation a.0, and the others keep them all, or those of scalars."`
	IgnoreReserved bool               `prop:"ignoreReservedCharacters" when:"returnType=flatten" default:"false" doc:"Whether to write a key that has the separator or a bracket as it is, and not in brackets and quotes."`
	ReturnType     string             `prop:"returnType" aka:"flatten-json-return-type" default:"flatten" choices:"flatten|unflatten" doc:"Whether to join keys, or to take joined keys apart."`
	CharacterSet   processors.Charset `prop:"characterSet" aka:"flatten-json-character-set" default:"UTF-8" doc:"The encoding of the input and the output."`
	Pretty         bool               `prop:"prettyPrintJson" aka:"flatten-json-pretty-print-json" default:"false" doc:"Whether to indent the output."`
}

// FlattenJSON returns the type FlattenJson.
func FlattenJSON() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "FlattenJson", Category: category,
		Summary: "Turns nested JSON into one level of joined keys, or back.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The new document."},
			{Name: processors.Failure, Doc: "A FlowFile that is not JSON, or in which two values would get the same place."},
		},
		Example: processors.Example{
			Doc:      "Flatten objects and arrays.",
			YAML:     "properties: {flattenMode: normal}",
			Filename: "user.json",
			Input:    `{"name": {"first": "Ada"}, "tags": ["a", "b"]}`,
			Output:   `{"name.first":"Ada","tags[0]":"a","tags[1]":"b"}`,
		},
		Pure: true,
	}, func(c flattenConfig) (processors.Processor, error) {
		if _, err := c.style(nil); err != nil && c.Separator.Constant() {
			return nil, processors.Invalid("separator", "%v", err)
		}
		return processors.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
			route(s, f, processors.Success, c.convert(s, f))
			return nil
		}), nil
	})
}

func (c flattenConfig) style(f *flowfile.FlowFile) (flat.Style, error) {
	separator, err := c.Separator.Eval(f)
	if err == nil && (len([]rune(separator)) != 1 || strings.ContainsAny(separator, "\"[]\ufffd")) {
		err = fmt.Errorf("the separator must be one character, and no quote or bracket, not %.20q", separator)
	}
	return flat.Style{Separator: separator, Mode: flat.Mode(c.Mode), IgnoreReserved: c.IgnoreReserved}, err
}

func (c flattenConfig) convert(s processors.Session, f *flowfile.FlowFile) error {
	style, err := c.style(f)
	if err != nil {
		return err
	}
	doc, err := c.read(s, f)
	if err != nil {
		return err
	}
	if c.ReturnType == "flatten" {
		doc, err = style.Flatten(doc)
	} else {
		doc, err = style.Unflatten(doc)
	}
	if err != nil {
		return err
	}
	return replace(s, f, func(w io.Writer) error { return c.write(w, doc) })
}

func (c flattenConfig) read(s processors.Session, f *flowfile.FlowFile) (*jsonpath.Value, error) {
	text, err := readText(s, f)
	if e := c.CharacterSet.Encoding; err == nil && e != unicode.UTF8 {
		if text, err = e.NewDecoder().String(text); strings.Contains(text, "\ufffd") {
			err = errors.New("the text does not decode; set characterSet to its encoding")
		}
	}
	if err != nil {
		return nil, err
	}
	return jsonpath.Parse(text)
}

// write uses escapes outside UTF-8, since the input may have had some for characters that the set lacks.
func (c flattenConfig) write(w io.Writer, doc *jsonpath.Value) error {
	encoded := transform.NewWriter(w, c.CharacterSet.Encoding.NewEncoder())
	p := newPrinter(encoded, c.Pretty, c.CharacterSet.Encoding != unicode.UTF8)
	p.print(doc, 0)
	return errors.Join(p.Flush(), encoded.Close())
}
