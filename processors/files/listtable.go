package files

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

// A listTable is the FlowFile that has a pass's files as records. It is made for the first of them.
type listTable struct {
	session processors.Session
	service processors.RecordWriter

	file    *flowfile.FlowFile
	content io.WriteCloser
	writer  record.Writer
	// caster is nil unless the writer has a schema of its own.
	caster *record.Caster
	batch  record.Batch
	count  int
}

func listSchema() *record.Schema {
	text, optional := &record.Type{Kind: record.String}, &record.Type{Kind: record.String, Nullable: true}
	return &record.Schema{Fields: []record.Field{
		{Name: "filename", Type: text}, {Name: "path", Type: text}, {Name: "directory", Type: &record.Type{Kind: record.Boolean}},
		{Name: "size", Type: &record.Type{Kind: record.Long}}, {Name: "lastModified", Type: &record.Type{Kind: record.Timestamp, Scale: 3}},
		{Name: "permissions", Type: optional}, {Name: "owner", Type: optional}, {Name: "group", Type: optional},
	}}
}

func (t *listTable) open() error {
	t.file = t.session.Create()
	t.batch.Reset(listSchema())
	format, schema, err := t.service.Format(t.file)
	if err != nil {
		return fmt.Errorf("recordWriter: %w", err)
	} else if schema != nil {
		converter := &record.Converter{}
		sources, err := converter.Match(schema.Fields, t.batch.Schema.Names())
		if err != nil {
			return fmt.Errorf("recordWriter: %w", err)
		}
		t.caster = record.NewCaster(schema, sources, converter)
	}
	schema = cmp.Or(schema, t.batch.Schema)
	if w, ok := t.service.(processors.SchemaWriter); ok {
		attributes, err := w.SchemaAttributes(schema)
		if err != nil {
			return err
		}
		for name, value := range attributes {
			t.file.Set(name, value)
		}
	}
	t.file.Set(flowfile.MIMEType, format.MIMEType())
	t.content = t.session.Write(t.file)
	t.writer, err = format.NewWriter(t.content, schema)
	return err
}

// add takes the values of the last three fields as details, or nil.
func (t *listTable) add(file listed, details []string) error {
	if t.file == nil {
		if err := t.open(); err != nil {
			return err
		}
	}
	row := [8]record.Value{
		record.StringOf(filepath.Base(file.path)), record.StringOf(filepath.Dir(file.path)), record.BoolOf(false),
		record.LongOf(file.size), t.batch.Columns[4].Type().OfInt(file.modified.UnixMilli()),
	}
	for i, text := range details {
		row[5+i] = record.StringOf(text)
	}
	for i, value := range row {
		t.batch.Columns[i].Append(value)
	}
	t.count++
	if t.batch.Len++; t.batch.Len < 1024 {
		return nil
	}
	return t.flush()
}

func (t *listTable) flush() (err error) {
	defer t.batch.Reset(t.batch.Schema)
	b := &t.batch
	if t.caster != nil {
		b, err = t.caster.Cast(b)
	}
	if err != nil || b.Len == 0 {
		return err
	}
	return t.writer.Write(b)
}

func (t *listTable) close() error {
	if t.file == nil {
		return nil
	}
	t.file.Set("record.count", strconv.Itoa(t.count))
	t.session.Transfer(t.file, processors.Success)
	return cmp.Or(t.flush(), t.writer.Close(), t.content.Close())
}
