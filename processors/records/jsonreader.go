package records

import (
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/json"
	"github.com/weirflow/weir/processors"
)

type jsonReaderConfig struct {
	inferStrategy
	textConfig
	Start       string `prop:"startingFieldStrategy" default:"ROOT_NODE" choices:"ROOT_NODE:Root Node|NESTED_FIELD:Nested Field" doc:"Whether the records lie at the top of the JSON, or in a field within it."`
	StartField  string `prop:"startingFieldName" when:"startingFieldStrategy=NESTED_FIELD" doc:"The field, at any depth, that holds a record or an array of them."`
	Application string `prop:"schemaApplicationStrategy" when:"startingFieldStrategy=NESTED_FIELD" default:"SELECTED_PART" choices:"SELECTED_PART:Selected Part|WHOLE_JSON:Whole JSON" doc:"Whether a given schema describes the records in that field, or the whole JSON."`
	siftConfig
}

// JSONReader returns the type JsonTreeReader.
func JSONReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "JsonTreeReader", Category: readersCategory, Summary: "Reads a JSON array of objects, one object, or one object per line.",
	}, func(c jsonReaderConfig) (*reader, error) {
		r, err := c.reader(c.Strategy, c.source)
		switch nested := c.Start == "NESTED_FIELD"; {
		case nested && c.StartField == "":
			err = errors.Join(err, processors.Invalid("startingFieldName", "the strategy NESTED_FIELD needs it"))
		case !nested && c.StartField != "":
			err = errors.Join(err, processors.Invalid("startingFieldName", "it is used only if startingFieldStrategy is NESTED_FIELD"))
		}
		return r, errors.Join(err, c.applyTo(r))
	})
}

func (c jsonReaderConfig) source(open record.Opener, schema *record.Schema) record.Source {
	if schema != nil && c.StartField != "" && c.Application == "WHOLE_JSON" {
		if schema = nestedSchema(schema, c.StartField); schema == nil {
			return func() (record.Reader, error) {
				return nil, fmt.Errorf("the schema has no field %q that holds records; see schemaApplicationStrategy", c.StartField)
			}
		}
	}
	return json.NewSource(open, json.ReadOptions{ReadOptions: c.sifting(c.options(schema)), Encoding: c.CharacterSet.Encoding, Field: c.StartField})
}

// nestedSchema returns the schema of the records in the outermost field of that name, or nil.
func nestedSchema(schema *record.Schema, name string) *record.Schema {
	// A type may contain itself, so records are remembered by their first field.
	visited := map[*record.Field]bool{}
	for queue := append([]record.Field{}, schema.Fields...); len(queue) > 0; queue = queue[1:] {
		f := queue[0]
		switch t := f.Type; {
		case t.Kind == record.Record && f.Name == name:
			return &record.Schema{Fields: t.Fields}
		case t.Elem != nil:
			queue = append(queue, record.Field{Name: f.Name, Type: t.Elem})
		case len(t.Fields) > 0 && !visited[&t.Fields[0]]:
			visited[&t.Fields[0]] = true
			queue = append(queue, t.Fields...)
		}
		for _, branch := range f.Type.Branches {
			queue = append(queue, record.Field{Name: f.Name, Type: branch})
		}
	}
	return nil
}
