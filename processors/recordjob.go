package processors

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
)

// RecordAttributes are what a RecordJob writes, for a Spec's Writes.
func RecordAttributes() []Attribute {
	return []Attribute{
		{Name: "record.count", Doc: "The number of records in the output."},
		{Name: flowfile.MIMEType, Doc: "The output's format."},
		{Name: record.DroppedFields, Doc: "Fields of the input that a given schema left out, if any."},
		{Name: "record.error.message", Doc: "On failure, the reason."},
	}
}

// EachRecordSet returns a Processor that calls handle with the records of one
// FlowFile after another. The type must declare Failure.
//
// An error from handle sends the FlowFile there, unchanged, and discards the
// outputs. Only an *fs.PathError, which is the machine's fault and not the data's,
// or being stopped rolls back instead.
// handle is called again from the start if a schema that was
// inferred from the first records proves too narrow.
func EachRecordSet(config RecordIO, handle func(context.Context, *RecordJob) error) Processor {
	return Each(func(ctx context.Context, s Session, f *flowfile.FlowFile) error {
		j := &RecordJob{Session: s, FlowFile: f, config: config, outputs: map[string]*RecordOutput{}}
		j.probe, _ = ctx.Value(probeKey{}).(*Probe)
		err := j.run(ctx, handle)
		if _, isMachines := errors.AsType[*fs.PathError](err); err == nil || isMachines || ctx.Err() != nil {
			return err
		}
		j.discard()
		f.Set("record.error.message", err.Error())
		s.Fail(f, err)
		return nil
	})
}

// A RecordJob is the work on one FlowFile's records.
type RecordJob struct {
	Session Session
	// FlowFile is the input. The job accounts for it.
	FlowFile *flowfile.FlowFile
	// In streams its records.
	In record.Batches

	config   RecordIO
	source   record.Source
	reader   record.Reader
	original string
	outputs  map[string]*RecordOutput
	// probe is nil except in a preview.
	probe *Probe
}

func (j *RecordJob) run(ctx context.Context, handle func(context.Context, *RecordJob) error) (err error) {
	input := *j.FlowFile
	if j.source, err = j.config.source(func() (io.ReadCloser, error) { return j.Session.Open(&input) }, &input); err != nil {
		return err
	}
	if j.probe != nil {
		j.source = j.probe.watch(j.source)
	}
	err = j.source.Scan(func(r record.Reader) error {
		j.discard()
		j.In, j.reader = r, r
		return handle(ctx, j)
	})
	if err != nil {
		return err
	}
	return j.finish()
}

// Rescan reads the rest of In, and then gives use all the records once more.
func (j *RecordJob) Rescan(use func(record.Batches) error) error {
	if err := record.Each(j.In, func(*record.Batch) error { return nil }); err != nil {
		return err
	}
	return j.source.Scan(func(r record.Reader) error { return use(r) })
}

// KeepOriginal sends the input on to a relationship as it came. Otherwise it becomes
// the output for success. Call it before any output is written.
func (j *RecordJob) KeepOriginal(relationship string) {
	if j.Session.Wants(relationship) {
		j.original = relationship
	}
}

// Output starts the FlowFile for a relationship, whose records have the given
// schema. It discards what was written to that relationship before.
func (j *RecordJob) Output(relationship string, schema *record.Schema) *RecordOutput {
	if old := j.outputs[relationship]; old != nil && old.file != nil {
		j.Session.Drop(old.file)
	}
	o := &RecordOutput{job: j, relationship: relationship, schema: schema, wanted: j.Session.Wants(relationship)}
	if j.outputs[relationship] = o; j.probe != nil && relationship == Success {
		j.probe.Result = schema
	}
	return o
}

func (j *RecordJob) discard() {
	for _, o := range j.outputs {
		if o.file != nil {
			j.Session.Drop(o.file)
		}
	}
	clear(j.outputs)
}

func (j *RecordJob) finish() error {
	var outputs []*RecordOutput
	for _, relationship := range slices.Sorted(maps.Keys(j.outputs)) {
		o := j.outputs[relationship]
		if !o.wanted || o.OmitEmpty && o.count == 0 {
			continue
		}
		if err := o.close(); err != nil {
			return err
		}
		outputs = append(outputs, o)
	}
	if j.original != "" {
		j.Session.Transfer(j.FlowFile, j.original)
	} else if !slices.ContainsFunc(outputs, func(o *RecordOutput) bool { return o.file == j.FlowFile }) {
		j.Session.Drop(j.FlowFile)
	}
	for _, o := range outputs {
		o.send(j.reader.Notes())
	}
	return nil
}

// A RecordOutput is the FlowFile that a job makes for one relationship.
type RecordOutput struct {
	// OmitEmpty makes no FlowFile if there are no records.
	OmitEmpty bool
	// Strict makes it a failure if the writer's schema lacks a field. Otherwise the field is left out, with a warning.
	Strict bool
	// Attributes are set on the FlowFile.
	Attributes flowfile.Attributes

	job          *RecordJob
	relationship string
	schema       *record.Schema
	wanted       bool
	count        int64

	file      *flowfile.FlowFile
	content   io.WriteCloser
	writer    record.Writer
	mimeType  string
	converter record.Converter
	caster    *record.Caster
	table     *Table
}

// Count returns the number of records written so far.
func (o *RecordOutput) Count() int64 { return o.count }

func (o *RecordOutput) open() (err error) {
	if o.writer != nil {
		return nil
	}
	j := o.job
	format, schema := j.reader.Format(), o.schema
	if j.config.Writer != nil {
		if format, schema, err = j.config.Writer.Format(j.FlowFile.Attributes); err != nil {
			return err
		}
	}
	if schema == nil {
		schema = o.schema
	} else if schema != o.schema {
		o.converter.Strict = o.Strict
		sources, err := o.converter.Match(schema.Fields, o.schema.Names())
		if err != nil {
			return err
		}
		o.caster = record.NewCaster(schema, sources, &o.converter)
	}
	if o.file = j.FlowFile; o.relationship != Success || j.original != "" {
		o.file = j.Session.Create(j.FlowFile)
	}
	if j.probe != nil {
		o.table = j.probe.output(o.relationship, schema)
	}
	o.content, o.mimeType = j.Session.Write(o.file), format.MIMEType()
	o.writer, err = format.NewWriter(o.content, schema)
	return err
}

// Write adds a batch. For a relationship that the flow has no use for, it only counts.
func (o *RecordOutput) Write(b *record.Batch) error {
	if o.count += int64(b.Len); !o.wanted || b.Len == 0 {
		return nil
	}
	err := o.open()
	if err == nil && o.caster != nil {
		b, err = o.caster.Cast(b)
	}
	if err != nil {
		return err
	}
	if o.table != nil {
		o.table.add(b, o.job.probe.MaxRows)
	}
	return o.writer.Write(b)
}

func (o *RecordOutput) close() error {
	if err := o.open(); err != nil {
		return err
	}
	if err := o.writer.Close(); err != nil {
		return err
	}
	return o.content.Close()
}

func (o *RecordOutput) send(notes map[string]string) {
	s, f := o.job.Session, o.file
	o.converter.Note(notes)
	if dropped := notes[record.DroppedFields]; dropped != "" {
		s.Log().Warn(f.Get(flowfile.Filename) + ": the schema leaves out " + dropped)
	}
	for name, value := range notes {
		f.Set(name, value)
	}
	for name, value := range o.Attributes.All() {
		f.Set(name, value)
	}
	f.Attributes = f.Attributes.Without("record.error.message")
	f.Set("record.count", strconv.FormatInt(o.count, 10))
	f.Set(flowfile.MIMEType, o.mimeType)
	s.Transfer(f, o.relationship)
}
