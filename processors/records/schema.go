// Package records has the processors that work on records, and the readers and
// writers that they use. It imports only layers 0 to 3.
package records

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/processors"
)

const category = "Records"

// textProperty is the strategy that takes the schema from schemaText.
const textProperty = "schema-text-property"

// A schemaSource gives each FlowFile its schema, parsing a text only when it differs from the last.
type schemaSource struct {
	text expr.Template
	last atomic.Pointer[parsedSchema]
}

type parsedSchema struct {
	text   string
	schema *record.Schema
}

// newSchemaSource takes the schema from text if that is set, whatever the strategy.
func newSchemaSource(strategy string, text expr.Template) (*schemaSource, error) {
	if text.String() == "" && strategy == textProperty {
		text, _ = expr.Compile("${avro.schema}")
	}
	s := &schemaSource{text: text}
	if text.Constant() {
		if _, err := s.get(flowfile.Attributes{}); err != nil {
			return nil, processors.Invalid("schemaText", "%v", err)
		}
	}
	return s, nil
}

// get returns nil if no schema is set.
func (s *schemaSource) get(attributes flowfile.Attributes) (*record.Schema, error) {
	if s.text.String() == "" {
		return nil, nil
	}
	text := s.text.Eval(attributes)
	if last := s.last.Load(); last != nil && last.text == text {
		return last.schema, nil
	}
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("the schema %s is empty", s.text)
	}
	schema, err := avro.ParseSchema(text)
	if err == nil {
		s.last.Store(&parsedSchema{text, schema})
	}
	return schema, err
}

// timeConfig holds the date patterns of a reader or a writer.
type timeConfig struct {
	DateFormat      *datefmt.Pattern `prop:"dateFormat" doc:"The pattern of dates, such as dd.MM.yyyy. Without it, ISO 8601."`
	TimeFormat      *datefmt.Pattern `prop:"timeFormat" doc:"The pattern of times of day, such as HH:mm."`
	TimestampFormat *datefmt.Pattern `prop:"timestampFormat" doc:"The pattern of timestamps, such as MM/dd/yyyy HH:mm:ss. Without a zone they are in UTC."`
}

func (c timeConfig) times() record.TimeFormats {
	return record.TimeFormats{Date: c.DateFormat, Time: c.TimeFormat, Timestamp: c.TimestampFormat}
}

// A mark is punctuation in a CSV file. It may be typed as \t, \n, \r, \u0001 or "tab".
type mark string

func (m *mark) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "tab") {
		text = []byte("\t")
	}
	*m = mark(text)
	if v, err := record.ParseJSON(`"` + string(text) + `"`); err == nil {
		*m = mark(v.Text())
	}
	return nil
}

// A character is a mark of one ASCII character.
type character byte

func (c *character) UnmarshalText(text []byte) error {
	var m mark
	if _ = m.UnmarshalText(text); len(m) != 1 || strings.ContainsAny(string(m), "\x00\r\n") {
		return fmt.Errorf("%q is not one ASCII character", text)
	}
	*c = character(m[0])
	return nil
}

func checkSeparator(separator mark, quote character) error {
	if strings.ContainsAny(string(separator), "\r\n"+string(rune(quote))) {
		return processors.Invalid("valueSeparator", "it cannot contain the quote character or a line break")
	}
	return nil
}
