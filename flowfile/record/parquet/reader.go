// Package parquet reads and writes Parquet files. parquet-go writes them, and
// for reading supplies the metadata and the value encodings. Pages are walked
// here, because its reader allocates whatever sizes a file claims. It is the
// only package that imports parquet-go, and it imports only layers 0 and 1.
package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
	"github.com/weirflow/weir/flowfile/record/internal/spool"
)

// magic is how every Parquet file starts and ends.
const magic = "PAR1"

// Recognizes reports whether content starts as Parquet does. The first tag of a
// page or a footer counts too, since a CSV file could start with the name PAR1.
func Recognizes(start string) bool { return strings.HasPrefix(start, magic+"\x15") }

const (
	batchRows  = 8192
	batchBytes = 4 << 20
	// valueBytes is about what one nested value takes.
	valueBytes = 96
)

var errDamaged = errors.New("the Parquet file is damaged")

// damaged never wraps its cause, since a wrapped io.EOF could pass for the end of the records.
func damaged(cause error) error { return errors.New(errDamaged.Error() + ": " + cause.Error()) }

// NewSource returns the records of a Parquet file, with its own schema.
func NewSource(open record.Opener) record.Source {
	inNanos := map[int]bool{}
	return func() (record.Reader, error) {
		input, err := spool.Open(open)
		if err != nil {
			return nil, err
		}
		r := &reader{file: file{File: input}}
		if err := guarded(func() error { return r.start(inNanos) }); err != nil {
			return nil, errors.Join(err, input.Close())
		}
		return r, nil
	}
}

// guarded turns a panic of the library into a fault in the data.
func guarded(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: its decoder panicked: %v", errDamaged, cause)
		}
	}()
	return step()
}

type reader struct {
	file
	root   *node
	schema *record.Schema
	codec  Codec
	// groups are the row groups to come, and left counts the rows that remain of the current one.
	groups []rowGroup
	left   int64
	batch  record.Batch
	count  int64
	err    error
}

func (r *reader) start(inNanos map[int]bool) error {
	footer, err := r.readFooter()
	if err != nil {
		return err
	}
	if r.root, err = parseSchema(footer, inNanos); err != nil {
		return err
	}
	r.schema, r.groups = &record.Schema{Fields: r.root.typ.Fields}, footer.RowGroups
	if len(r.groups) > 0 && len(r.groups[0].Columns) > 0 {
		r.codec = successor(r.groups[0].Columns[0].MetaData.Codec)
	}
	return nil
}

func (r *reader) Schema() *record.Schema   { return r.schema }
func (r *reader) Format() record.Format    { return Format{Codec: r.codec} }
func (r *reader) Notes() map[string]string { return map[string]string{} }

func (r *reader) Close() error {
	r.err = cmp.Or(r.err, io.ErrClosedPipe)
	return r.File.Close()
}

func (r *reader) Read() (*record.Batch, error) {
	if r.err = cmp.Or(r.err, r.Err()); r.err == nil {
		r.err = guarded(r.fill)
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.batch, nil
}

// nextGroup also checks that the last one had no more values than its rows account for.
func (r *reader) nextGroup() error {
	for _, c := range r.root.columns {
		if more, err := c.more(); more || err != nil {
			return cmp.Or(err, errDamaged)
		}
	}
	if len(r.groups) == 0 {
		return io.EOF
	}
	group := r.groups[0]
	if r.groups, r.left = r.groups[1:], group.NumRows; len(group.Columns) != len(r.root.columns) {
		return errDamaged
	}
	for i := 0; i < len(group.Columns) && r.left > 0; i++ {
		if err := r.root.columns[i].open(&r.file, &group.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) fill() error {
	for r.left == 0 {
		if err := r.nextGroup(); err != nil {
			return err
		}
	}
	b := &r.batch
	b.Reset(r.schema)
	b.Before = r.count
	most := int(min(r.left, batchRows, int64(scan.RowLimit(max(len(r.root.columns), 1)))))
	for size := 0; b.Len < most && size < batchBytes; {
		rows, taken, err := r.step(most - b.Len)
		if err != nil {
			return err
		}
		b.Len, size = b.Len+rows, size+taken
	}
	r.left, r.count = r.left-int64(b.Len), r.count+int64(b.Len)
	return nil
}

// step adds up to most rows, and no more than every flat column has in its
// current page. A dictionary can repeat a huge value in each row, so bytes count too.
func (r *reader) step(most int) (rows, size int, err error) {
	b := &r.batch
	var nested []int
	for i, field := range r.root.children {
		if field.column == nil {
			nested = append(nested, i)
		} else if most, err = field.column.rowsWithin(most, batchBytes/len(r.root.children)); err != nil {
			return 0, 0, b.ErrorAt(b.Len, r.root.names[i], err)
		}
	}
	cells, bytes := 0, 0
	if len(nested) == 0 {
		rows = most
	}
	for ; rows < most && bytes+cells*valueBytes < batchBytes; rows++ {
		var a assembler
		for _, i := range nested {
			v := a.value(r.root.children[i], 0, 0)
			if a.err != nil {
				return 0, 0, b.ErrorAt(b.Len+rows, r.root.names[i], a.err)
			}
			b.Columns[i].Append(v)
		}
		cells, bytes = cells+a.values, bytes+a.bytes
	}
	flat := 0
	for i, field := range r.root.children {
		if field.column == nil {
			continue
		}
		done, taken, err := field.column.appendTo(&b.Columns[i], rows)
		if flat += taken; flat > record.MaxRecordSize {
			err = errRecordTooLarge
		}
		if err != nil {
			return 0, 0, b.ErrorAt(b.Len+done, r.root.names[i], err)
		}
	}
	return rows, bytes + cells*valueBytes + flat, r.Yield(cells+rows*len(r.root.columns), bytes+flat)
}
