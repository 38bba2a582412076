package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	defaultRowGroupSize   = 64 << 20
	defaultPageSize       = 256 << 10
	defaultDictionarySize = 1 << 20
	// allPagesSize is shared out among the columns.
	allPagesSize = 16 << 20
	rowGroupRows = 1 << 20
	// entryBytes is what an entry counts toward a size, beside its text.
	entryBytes = 8
	// stepBytes is about how much is handed to the library at once. Only then can it end a page.
	stepBytes = 256 << 10
)

// Format writes Parquet files.
type Format struct {
	// Codec is UNCOMPRESSED if empty.
	Codec Codec
	// RowGroupSize is about how many bytes of values make a row group, which is kept in memory. 0 means 64 MB.
	RowGroupSize int64
	// PageSize is about the most bytes in a page. 0 means 256 KB, and wide records get smaller pages.
	PageSize int64
	// DictionarySize is how large a column's dictionary may grow before the rest of its row group does without. 0 means 1 MB.
	DictionarySize int64
	NoDictionary   bool
	// Version2 writes the pages of that version, which some programs cannot read.
	Version2 bool
}

// MIMEType implements record.Format.
func (Format) MIMEType() string { return "application/parquet" }

// NewWriter implements record.Format.
func (f Format) NewWriter(out io.Writer, schema *record.Schema) (record.Writer, error) {
	l := layout{noDictionary: f.NoDictionary}
	codec, codecErr := f.Codec.lookup()
	root, err := l.shape(&record.Type{Kind: record.Record, Fields: schema.Fields}, false, 0, 0)
	if err = cmp.Or(err, codecErr); err != nil {
		return nil, err
	}
	// Each column has buffers of this size.
	pageSize := min(max(allPagesSize/max(l.columns, 1), 1<<10), int(cmp.Or(f.PageSize, defaultPageSize)))
	version := 1
	if f.Version2 {
		version = 2
	}
	options := []parquet.WriterOption{
		parquet.NewSchema("record", root.node), parquet.Compression(codec), parquet.DataPageVersion(version),
		parquet.PageBufferSize(pageSize), parquet.DictionaryMaxBytes(cmp.Or(f.DictionarySize, defaultDictionarySize)), parquet.DataPageStatistics(false),
	}
	if l.standIns != nil {
		options = append(options, parquet.KeyValueMetadata(standInsKey, strings.Join(l.standIns, ",")))
	}
	return &writer{
		out: parquet.NewWriter(out, options...), root: root,
		pending: make([][]parquet.Value, l.columns), groupSize: cmp.Or(f.RowGroupSize, defaultRowGroupSize),
		stepSize: min(stepBytes, int64(pageSize*l.columns)),
	}, nil
}

type writer struct {
	out  *parquet.Writer //nolint:staticcheck // Its successor is for rows that are Go structs.
	root *shape
	// pending holds each column's entries that the library does not have yet. They may point into the batch.
	pending [][]parquet.Value
	// size and rows are those of the row group so far, and handed is its size without what is pending.
	size, handed, rows  int64
	groupSize, stepSize int64
}

func (w *writer) Write(b *record.Batch) error {
	if len(w.pending) == 0 && b.Len > 0 {
		return errors.New("the records have no fields, and Parquet cannot hold such records")
	}
	for row := range b.Len {
		for i, field := range w.root.children {
			if err := w.addCell(field, &b.Columns[i], row); err != nil {
				return b.ErrorAt(row, b.Schema.Fields[i].Name, err)
			}
		}
		w.rows++
		if isFull := w.size >= w.groupSize || w.rows == rowGroupRows; isFull || row == b.Len-1 || w.size-w.handed >= w.stepSize {
			if err := w.handOver(isFull); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) handOver(endGroup bool) error {
	for i, column := range w.out.ColumnWriters() {
		if _, err := column.WriteRowValues(w.pending[i]); err != nil {
			return err
		}
		w.pending[i] = w.pending[i][:0]
	}
	if w.handed = w.size; !endGroup {
		return nil
	}
	w.size, w.handed, w.rows = 0, 0, 0
	return w.out.Flush()
}

func (w *writer) Close() error { return w.out.Close() }

// addCell is the path without allocation for scalars.
func (w *writer) addCell(s *shape, c *record.Column, row int) error {
	def := 0
	if s.optional {
		def = 1
	}
	switch kind := s.typ.Kind; {
	case !kind.IsScalar() || c.IsNull(row):
		return w.add(s, c.Value(row), 0, 0)
	case kind >= record.Decimal:
		return w.addText(s, c.Text(row), 0, def)
	case kind >= record.Float:
		w.addEntry(s.first, s.float(c.Float(row)), 0, def)
	default:
		w.addEntry(s.first, s.whole(c.Int(row)), 0, def)
	}
	return nil
}

// add spreads a value over its columns. Its entries start at the repetition level rep, and its parent is defined to the level def.
func (w *writer) add(s *shape, v record.Value, rep, def int) error {
	if v.Kind() == record.Null {
		if !s.optional {
			return errors.New("it has no value, and the schema requires one")
		}
		w.addAbsent(s, rep, def)
		return nil
	}
	if s.optional {
		def++
	}
	switch kind := s.typ.Kind; {
	case kind == record.Record || kind == record.Union:
		return w.addGroup(s, v, rep, def)
	case kind == record.Array || kind == record.Map:
		return w.addCollection(s, v, rep, def)
	case kind >= record.Decimal:
		return w.addText(s, []byte(v.Text()), rep, def)
	case kind >= record.Float:
		w.addEntry(s.first, s.float(v.Float()), rep, def)
	default:
		w.addEntry(s.first, s.whole(v.Int()), rep, def)
	}
	return nil
}

func (w *writer) addGroup(s *shape, v record.Value, rep, def int) error {
	branch := s.typ.Branch(v)
	if s.typ.Kind == record.Union && branch < 0 {
		return fmt.Errorf("%s is not %s", v.Quoted(), s.typ)
	}
	for i, child := range s.children {
		var item record.Value
		if i == branch {
			item = v
		} else if i < len(s.typ.Fields) {
			item = v.Items()[i]
		}
		if err := w.add(child, item, rep, def); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addCollection(s *shape, v record.Value, rep, def int) error {
	if len(v.Items()) == 0 {
		w.addAbsent(s, rep, def)
	}
	for i, item := range v.Items() {
		if s.typ.Kind == record.Map {
			if err := w.addText(s.children[0], []byte(v.Names()[i]), rep, def+1); err != nil {
				return err
			}
		}
		if err := w.add(s.children[len(s.children)-1], item, rep, def+1); err != nil {
			return err
		}
		rep = s.rep
	}
	return nil
}

func (w *writer) addAbsent(s *shape, rep, def int) {
	for column := s.first; column < s.end; column++ {
		w.addEntry(column, parquet.Value{}, rep, def)
	}
}

func (w *writer) addText(s *shape, text []byte, rep, def int) (err error) {
	v := parquet.ByteArrayValue(text)
	if w.size += int64(len(text)); s.decimals != nil {
		v, err = s.decimals.store(text)
	}
	w.addEntry(s.first, v, rep, def)
	return err
}

func (w *writer) addEntry(column int, v parquet.Value, rep, def int) {
	w.pending[column] = append(w.pending[column], v.Level(rep, def, column))
	w.size += entryBytes
}

func (s *shape) whole(n int64) parquet.Value {
	switch t := s.typ; {
	case t.Kind == record.Boolean:
		return parquet.BooleanValue(n != 0)
	case t.Kind == record.Int || t.Kind == record.Date || t.Kind == record.Time && t.Scale == 3:
		return parquet.Int32Value(int32(n))
	}
	return parquet.Int64Value(n)
}

func (s *shape) float(f float64) parquet.Value {
	if s.typ.Kind == record.Float {
		return parquet.FloatValue(float32(f))
	}
	return parquet.DoubleValue(f)
}
