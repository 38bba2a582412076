package records

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/records/internal/validate"
)

const (
	valid   = "valid"
	invalid = "invalid"
)

type validateConfig struct {
	processors.RecordIO
	InvalidWriter processors.RecordWriter `prop:"recordWriterForInvalidRecords" aka:"invalid-record-writer" doc:"How to write the invalid records. Without it, in the format of the valid ones, but with the input's own fields and values."`

	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"reader-schema" choices:"reader-schema:Use Reader's Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. schema-text-property takes it from the attribute avro.schema."`
	registryConfig
	SchemaText expr.Template `prop:"schemaText" widget:"code" doc:"The Avro schema to hold the records to. If it is set, it is used."`

	AllowExtra  bool          `prop:"allowExtraFields" default:"true" doc:"Whether a record may have fields that the schema lacks."`
	StrictTypes bool          `prop:"strictTypeChecking" default:"true" doc:"Whether a value of another sort is invalid even if it converts exactly, such as \"12\" in JSON for a long. Text in CSV and XML always converts."`
	ForceTypes  bool          `prop:"forceTypesFromReaderSchema" aka:"coerce-types|Force Types From Reader's Schema" default:"false" doc:"Whether values first get the types of a schema that the reader was given. A record where that fails is invalid."`
	DetailsName expr.Template `prop:"validationDetailsAttributeName" doc:"An attribute for the line and the first fault of each invalid record."`
	MaxDetails  int           `prop:"maximumValidationDetailsLength" when:"validationDetailsAttributeName!=" default:"1024" min:"1" doc:"The most characters in that attribute."`
}

// Validate returns the type ValidateRecord.
func Validate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ValidateRecord",
		Category: category,
		Summary:  "Parts the records that fit a schema from those that do not.",
		Doc: "Valid records get the schema's types, and keep their extra fields as they came; nested extra fields are left out and named in record.dropped.fields. " +
			"Invalid records keep their values, and record.error.message gives the first fault. If no schema is given here or to the reader, every record is valid.",
		Relationships: []processors.Relationship{
			{Name: valid, Doc: "The records that fit, if any."},
			{Name: invalid, Doc: "The records that do not, if any."},
			{Name: processors.Failure, Doc: "A FlowFile that cannot be read or written, unchanged."},
		},
		Writes: processors.RecordAttributes(),
		Example: processors.Example{
			Doc:      "Let only the rows with a whole number go on.",
			YAML:     "properties:\n  schemaText: |\n    {\"type\": \"record\", \"name\": \"stock\", \"fields\": [\n      {\"name\": \"bin\", \"type\": \"string\"}, {\"name\": \"count\", \"type\": \"int\"}]}",
			Filename: "stock.csv", Input: "bin,count\n007,12\n008,a few\n", Output: "bin,count\n007,12\n",
		},
		Pure: true,
	}, func(c validateConfig) (processors.Processor, error) {
		schema, err := c.schemaSource(c.Strategy, c.SchemaText)
		if c.InvalidWriter == nil && c.Writer != nil {
			c.InvalidWriter = schemaless{c.Writer}
		}
		return processors.EachRecordSource(c.RecordIO, (&validator{c, schema}).prepare), err
	})
}

// schemaless writes in a writer's format, but not with its schema.
type schemaless struct{ processors.RecordWriter }

func (w schemaless) Format(f *flowfile.FlowFile) (record.Format, *record.Schema, error) {
	format, _, err := w.RecordWriter.Format(f)
	if bare, ok := format.(avro.Format); ok {
		// Nobody has the schema that bare records would need.
		bare.Bare = false
		format = bare
	}
	return format, nil, err
}

type validator struct {
	validateConfig
	schema *schemaSource
}

func (v *validator) prepare(f *flowfile.FlowFile, source record.Source) (record.Source, processors.RecordHandler, error) {
	schema, err := v.schema.get(f)
	if err != nil {
		return nil, nil, err
	}
	input, err := source.Verbatim()
	if err != nil {
		return nil, nil, err
	}
	rules := validate.Rules{Schema: schema, AllowExtra: v.AllowExtra, StrictTypes: v.StrictTypes, NewConverter: input.NewConverter}
	if schema == nil {
		rules.Schema = input.Given
	}
	if v.ForceTypes {
		rules.Forced = input.Given
	}
	if rules.Schema == nil {
		return source, passAll, nil
	}
	return input.Source, func(_ context.Context, j *processors.RecordJob) error { return v.part(j, rules) }, nil
}

func passAll(_ context.Context, j *processors.RecordJob) error {
	out := j.Output(valid, j.In.Schema())
	out.OmitEmpty = true
	return record.Each(j.In, out.Write)
}

func (v *validator) part(j *processors.RecordJob, rules validate.Rules) error {
	checker := validate.NewChecker(j.In.Schema(), rules)
	good, bad := j.Output(valid, checker.Schema()), j.Output(invalid, j.In.Schema())
	good.OmitEmpty, bad.OmitEmpty, bad.Writer = true, true, v.InvalidWriter
	faults := faultList{room: v.MaxDetails}
	err := record.Each(j.In, func(b *record.Batch) error {
		fitting, others := checker.Check(b, faults.add)
		if err := good.Write(fitting); err != nil {
			return err
		}
		return bad.Write(others)
	})
	if dropped := checker.Dropped(); dropped != "" {
		good.Attributes = good.Attributes.With(record.DroppedFields, dropped)
	}
	if bad.Count() > 0 {
		bad.Attributes = bad.Attributes.With("record.error.message", faults.summary(bad.Count()))
		name, nameErr := v.DetailsName.Eval(j.FlowFile)
		if nameErr != nil {
			return nameErr
		} else if name != "" {
			bad.Attributes = bad.Attributes.With(name, faults.text.String())
		}
	}
	return err
}

// A faultList keeps the first faults, one in each line.
type faultList struct {
	first error
	text  strings.Builder
	// room is how many more characters text may have.
	room int
}

func (l *faultList) add(fault error) {
	if l.room == 0 {
		return
	}
	line := strings.ReplaceAll(fault.Error(), "\n", " ")
	if l.first == nil {
		l.first = fault
	} else {
		line = "\n" + line
	}
	if utf8.RuneCountInString(line) > l.room {
		line = string([]rune(line)[:l.room-1]) + "…"
	}
	l.room -= utf8.RuneCountInString(line)
	l.text.WriteString(line)
}

func (l *faultList) summary(count int64) string {
	if count == 1 {
		return l.first.Error()
	}
	return fmt.Sprintf("%v (the first of %d invalid records)", l.first, count)
}
