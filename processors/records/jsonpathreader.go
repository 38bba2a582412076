package records

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/json"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/loosejson"
)

type jsonPathReaderConfig struct {
	inferStrategy
	registryConfig
	SchemaText expr.Template `prop:"schemaText" widget:"code" doc:"An Avro schema for the fields that the paths give. If it is set, it is used."`
	timeConfig
	Parsing   string               `prop:"parsingStrategy" default:"STANDARD" choices:"STANDARD:Standard|LENIENT:Lenient" doc:"LENIENT also takes comments, single quotes, unquoted keys, stray commas and numbers such as +007."`
	Comments  bool                 `prop:"allowComments" when:"parsingStrategy=STANDARD" default:"false" doc:"Whether to pass over comments that start with // or /*."`
	MaxString processors.Size      `prop:"maxStringLength" default:"20 MB" min:"1 B" doc:"The most characters in one string."`
	Fields    []processors.Dynamic `prop:",dynamic" doc:"A field's name, and the JSONPath that finds its value in each record. A missing value is the field's default, or null."`
}

// JSONPathReader returns the type JsonPathReader.
func JSONPathReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "JsonPathReader", Category: readersCategory, Summary: "Reads a JSON array, or one value after another, and picks the fields of each record by JSONPath.",
	}, func(c jsonPathReaderConfig) (*reader, error) {
		paths, err := c.paths()
		r, schemaErr := c.newReader(c.Strategy, c.SchemaText, func(open record.Opener, schema *record.Schema) record.Source {
			return json.NewSource(func() (io.ReadCloser, error) {
				content, err := open()
				if err != nil {
					return nil, err
				}
				return &projection{Closer: content, config: &c, paths: paths, schema: schema, in: jsonpath.NewStream(c.strict(content)), line: 1}, nil
			}, json.ReadOptions{ReadOptions: record.ReadOptions{Schema: schema, Times: c.times()}})
		})
		return r, errors.Join(err, schemaErr)
	})
}

func (c jsonPathReaderConfig) paths() (paths []*jsonpath.Path, problems error) {
	if len(c.Fields) == 0 {
		return nil, errors.New("it needs a dynamic property for each field, such as id: $.user.id")
	}
	for _, field := range c.Fields {
		path, err := jsonpath.Compile(field.Value.Text())
		if !field.Value.Constant() {
			err = errors.New("a JSONPath here cannot refer to attributes")
		}
		if paths = append(paths, path); err != nil {
			problems = errors.Join(problems, processors.Invalid(field.Name, "%v", err))
		}
	}
	return paths, problems
}

func (c jsonPathReaderConfig) strict(content io.Reader) io.Reader {
	switch {
	case c.Parsing == "LENIENT":
		return loosejson.Lenient(content)
	case c.Comments:
		return loosejson.WithoutComments(content)
	}
	return content
}

// A projection is the JSON of the picked fields. Each record is on the line where it was, so that messages name that.
type projection struct {
	io.Closer
	config *jsonPathReaderConfig
	paths  []*jsonpath.Path
	schema *record.Schema
	in     *jsonpath.Stream

	out              bytes.Buffer
	line             int64
	started, isArray bool
	err              error
}

func (p *projection) Read(b []byte) (int, error) {
	for p.out.Len() < len(b) && p.err == nil {
		// An empty input is an empty array, since JSON lines would be no JSON at all.
		if p.err = p.next(); errors.Is(p.err, io.EOF) && !p.started {
			p.out.WriteString("[]")
		} else if errors.Is(p.err, io.EOF) && p.isArray {
			p.out.WriteByte(']')
		}
	}
	if p.out.Len() == 0 {
		return 0, p.err
	}
	return p.out.Read(b)
}

func (p *projection) next() error {
	doc, err := p.in.Next()
	if err != nil {
		return err
	}
	picked, err := p.pick(doc)
	if err != nil {
		return &record.Error{Line: p.in.Line(), Err: err}
	}
	if p.isArray {
		p.out.WriteByte(',')
	} else if p.isArray = !p.started && p.in.InArray(); p.isArray {
		p.out.WriteByte('[')
	}
	for p.started = true; p.line < p.in.Line(); p.line++ {
		p.out.WriteByte('\n')
	}
	p.out.Write(picked.AppendJSON(p.out.AvailableBuffer()))
	return nil
}

func (p *projection) pick(doc *jsonpath.Value) (*jsonpath.Value, error) {
	picked := jsonpath.NewObject()
	for i, path := range p.paths {
		name := p.config.Fields[i].Name
		switch v, err := path.Select(doc); {
		case err == nil:
			picked.Put(name, v)
		case !errors.Is(err, jsonpath.ErrNotFound):
			return nil, err
		case !p.hasDefault(name):
			picked.Put(name, &jsonpath.Value{})
		}
	}
	return picked, loosejson.CheckStrings(doc, int64(p.config.MaxString))
}

func (p *projection) hasDefault(name string) bool {
	return p.schema != nil && slices.ContainsFunc(p.schema.Fields, func(f record.Field) bool { return f.Name == name && f.Default.Kind() != record.Null })
}
