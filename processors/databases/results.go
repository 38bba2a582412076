package databases

import (
	"io"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/databases/internal/db"
)

const (
	fragmentID    = "fragment.identifier"
	fragmentIndex = "fragment.index"
	fragmentCount = "fragment.count"
)

// decimals holds the properties for a decimal whose column has no size.
type decimals struct {
	Precision int `prop:"defaultDecimalPrecision" aka:"dbf-default-precision" default:"10" min:"0" doc:"The least precision of a decimal whose column has none. It grows if a value needs more."`
	Scale     int `prop:"defaultDecimalScale" aka:"dbf-default-scale" default:"0" min:"0" doc:"The least scale of such a decimal. It grows likewise."`
}

// shaping holds the properties that say how rows become FlowFiles.
type shaping struct {
	MaxRows      int64 `prop:"maxRowsPerFlowFile" aka:"esql-max-rows|qdbt-max-rows" default:"0" min:"0" doc:"Cuts a result into FlowFiles of this many rows, which commit together. 0 makes one."`
	PlainNames   bool  `prop:"normalizeTableAndColumnNames" aka:"dbf-normalize|esqlrecord-normalize|qdbtr-normalize|Normalize Table/Column Names" default:"false" doc:"Whether to put an underscore for each character that Avro does not allow in a name."`
	LogicalTypes bool  `prop:"useAvroLogicalTypes" aka:"dbf-user-logical-types" default:"true" doc:"Whether decimals, dates and times have their own types. Otherwise they are text, as the database spells them."`
	decimals
}

func (c shaping) placement(harm string) processors.Placement {
	p := processors.Placement{Need: processors.OneNode, Harm: harm}
	if c.MaxRows == 0 {
		p.Unwritten = fragmentID
	}
	return p
}

func (c shaping) readOptions(s processors.Session) db.ReadOptions {
	return db.ReadOptions{AsText: !c.LogicalTypes, PlainNames: c.PlainNames, Precision: c.Precision, Scale: c.Scale, TempDir: s.TempDir()}
}

// avroOutput is the writer of the processors that have no property for one.
type avroOutput struct {
	Compression string `prop:"compressionFormat" default:"NONE" choices:"NONE|DEFLATE|SNAPPY|ZSTD:Zstandard" doc:"How Avro's blocks are compressed."`
}

func (o avroOutput) Format(*flowfile.FlowFile) (record.Format, *record.Schema, error) {
	return avro.Format{Codec: map[string]avro.Codec{"DEFLATE": avro.Deflate, "SNAPPY": avro.Snappy, "ZSTD": avro.Zstandard}[o.Compression]}, nil, nil
}

type recordOutput struct {
	Writer processors.RecordWriter `prop:"recordWriter,required" aka:"esqlrecord-record-writer|qdbtr-record-writer" doc:"How to write the rows."`
}

func resultAttributes(own ...processors.Attribute) []processors.Attribute {
	return append(own,
		processors.Attribute{Name: "record.count", Doc: "The number of rows in the FlowFile."},
		processors.Attribute{Name: flowfile.MIMEType, Doc: "The output's format."},
		processors.Attribute{Name: fragmentID, Doc: "With maxRowsPerFlowFile, the same for all parts of one result."},
		processors.Attribute{Name: fragmentIndex, Doc: "The part's position, from 0."},
		processors.Attribute{Name: fragmentCount, Doc: "The number of parts."},
	)
}

// A batch is written when it has either.
const (
	batchRows  = 4096
	batchBytes = 1 << 20
)

// A result writes rows to FlowFiles. They are the caller's to transfer or drop.
type result struct {
	session processors.Session
	// parent may be nil.
	parent  *flowfile.FlowFile
	service processors.RecordWriter
	maxRows int64
	// countAs is one more attribute for the number of rows.
	countAs string

	files []*flowfile.FlowFile
	// These belong to the last of the files while it is open.
	content   io.WriteCloser
	writer    record.Writer
	converter *record.Converter
	caster    *record.Caster
	batch     record.Batch
	count     int64
	size      int
}

// add takes the row that rows has just given, which has these cells.
func (r *result) add(rows *db.Rows, cells []db.Cell) error {
	if r.writer == nil {
		if err := r.open(rows.Schema); err != nil {
			return err
		}
	}
	if err := rows.AppendTo(&r.batch); err != nil {
		return err
	}
	for _, cell := range cells {
		r.size += len(cell.Text)
	}
	if r.count++; r.count == r.maxRows {
		return r.closeFile()
	} else if r.batch.Len == batchRows || r.size >= batchBytes {
		return r.flush()
	}
	return nil
}

func (r *result) open(schema *record.Schema) error {
	f := child(r.session, r.parent)
	r.files, r.count, r.caster, r.converter = append(r.files, f), 0, nil, &record.Converter{}
	r.batch.Reset(schema)
	format, written, err := r.service.Format(f)
	if err != nil {
		return err
	}
	if written == nil {
		written = schema
	} else if len(schema.Fields) > 0 {
		sources, err := r.converter.Match(written.Fields, schema.Names())
		if err != nil {
			return err
		}
		r.caster = record.NewCaster(written, sources, r.converter)
	}
	if w, ok := r.service.(processors.SchemaWriter); ok {
		about, err := w.SchemaAttributes(written)
		if err != nil {
			return err
		}
		setAll(f, about)
	}
	f.Set(flowfile.MIMEType, format.MIMEType())
	r.content = r.session.Write(f)
	r.writer, err = format.NewWriter(r.content, written)
	return err
}

func setAll(f *flowfile.FlowFile, attributes map[string]string) {
	for name, value := range attributes {
		f.Set(name, value)
	}
}

func (r *result) flush() (err error) {
	b := &r.batch
	if b.Len == 0 {
		return nil
	}
	if b.Before = r.count - int64(b.Len); r.caster != nil {
		if b, err = r.caster.Cast(b); err != nil {
			return err
		}
	}
	err = r.writer.Write(b)
	r.batch.Reset(r.batch.Schema)
	r.size = 0
	return err
}

func (r *result) closeFile() error {
	if err := r.flush(); err != nil {
		return err
	}
	f, writer, count := r.files[len(r.files)-1], r.writer, strconv.FormatInt(r.count, 10)
	notes := map[string]string{"record.count": count, r.countAs: count}
	r.converter.Note(notes)
	if dropped := notes[record.DroppedFields]; dropped != "" && len(r.files) == 1 {
		r.session.Log().Warn("the schema leaves out " + dropped)
	}
	setAll(f, notes)
	r.writer = nil
	if err := writer.Close(); err != nil {
		return err
	}
	return r.content.Close()
}

// finish ends the last FlowFile, and numbers them all.
func (r *result) finish() error {
	if r.writer != nil {
		if err := r.closeFile(); err != nil {
			return err
		}
	}
	if r.maxRows > 0 {
		number(r.files)
	}
	return nil
}

// number makes FlowFiles the fragments of one whole.
func number(files []*flowfile.FlowFile) {
	for i, f := range files {
		f.Attributes = f.Attributes.WithAll(
			[]string{fragmentID, fragmentIndex, fragmentCount}, []string{files[0].Get(flowfile.UUID), strconv.Itoa(i), strconv.Itoa(len(files))})
	}
}

func dropAll(s processors.Session, files []*flowfile.FlowFile) {
	for _, f := range files {
		s.Drop(f)
	}
}
