package records

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/processors"
)

// The strategies that take the schema from schemaText, and from a registry.
const (
	textProperty = "schema-text-property"
	nameProperty = "schema-name"
)

// The attributes that carry a schema, or its name, with a FlowFile.
const (
	textAttribute = "avro.schema"
	nameAttribute = "schema.name"
)

// registryConfig holds the properties of the strategy schema-name.
type registryConfig struct {
	Registry   schemaRegistry `prop:"schemaRegistry" when:"schemaAccessStrategy=schema-name" doc:"Where to look the schema up."`
	SchemaName expr.Template  `prop:"schemaName" when:"schemaAccessStrategy=schema-name" default:"${schema.name}" doc:"The schema's name in the registry."`
}

// schemaSource refuses settings that contradict each other, since either guess could give the wrong schema.
func (c registryConfig) schemaSource(strategy string, text expr.Template) (*schemaSource, error) {
	switch {
	case strategy != nameProperty && c.Registry != nil:
		return nil, processors.Invalid("schemaRegistry", "it is used only if schemaAccessStrategy is %s", nameProperty)
	case strategy != nameProperty && c.SchemaName.String() != "" && c.SchemaName.String() != "${"+nameAttribute+"}":
		return nil, processors.Invalid("schemaName", "it is used only if schemaAccessStrategy is %s", nameProperty)
	case strategy != nameProperty:
		return newSchemaSource(strategy, text)
	case text.String() != "":
		return nil, processors.Invalid("schemaText", "the schema cannot come both from here and from a registry; remove this, or change schemaAccessStrategy")
	case c.SchemaName.String() == "":
		return nil, processors.Invalid("schemaName", "the strategy %s needs it", nameProperty)
	case c.Registry == nil:
		return nil, processors.Invalid("schemaRegistry", "the strategy %s needs one, such as an AvroSchemaRegistry", nameProperty)
	}
	return (&schemaSource{text: c.SchemaName, registry: c.Registry}).checked("schemaName")
}

// A schemaSource gives each FlowFile its schema, parsing a text only when it differs from the last.
type schemaSource struct {
	// text is the schema, or with a registry its name.
	text     expr.Template
	registry schemaRegistry
	last     atomic.Pointer[parsedSchema]
}

type parsedSchema struct {
	text   string
	schema *record.Schema
}

// newSchemaSource takes the schema from text if that is set, whatever the strategy.
func newSchemaSource(strategy string, text expr.Template) (*schemaSource, error) {
	if text.String() == "" && strategy == textProperty {
		text, _ = expr.Compile("${" + textAttribute + "}")
	}
	return (&schemaSource{text: text}).checked("schemaText")
}

// checked blames a property for a fault that every FlowFile would meet.
func (s *schemaSource) checked(property string) (*schemaSource, error) {
	if s.text.Constant() {
		if _, err := s.get(nil); err != nil {
			return nil, processors.Invalid(property, "%v", err)
		}
	}
	return s, nil
}

// get returns nil if no schema is set.
func (s *schemaSource) get(f *flowfile.FlowFile) (*record.Schema, error) {
	if s.text.String() == "" {
		return nil, nil
	}
	text, err := s.text.Eval(f)
	switch last, isEmpty := s.last.Load(), strings.TrimSpace(text) == ""; {
	case err != nil:
		return nil, err
	case s.registry != nil && isEmpty:
		return nil, fmt.Errorf("the schema's name %s is empty; set that attribute, or schemaName", s.text)
	case s.registry != nil:
		return s.registry.Schema(text)
	case isEmpty:
		return nil, fmt.Errorf("the schema %s is empty", s.text)
	case last != nil && last.text == text:
		return last.schema, nil
	}
	schema, err := avro.ParseSchema(text)
	if err == nil {
		s.last.Store(&parsedSchema{text, schema})
	}
	return schema, err
}
