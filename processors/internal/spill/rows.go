package spill

import (
	"encoding/binary"
	"math"

	"github.com/weirflow/weir/flowfile/record"
)

// A batch that Rows fills is full at this many packed bytes or cells.
const (
	batchBytes = 512 << 10
	batchCells = 256 << 10
)

// Each packed cell starts with one of these.
const (
	nullCell byte = iota
	missingCell
	intCell
	floatCell
	textCell
	valueCell
)

// AppendRow packs one row of a batch, with its place, for Rows to restore.
func AppendRow(dst []byte, b *record.Batch, row int) []byte {
	place := b.Place(row)
	dst = binary.AppendVarint(binary.AppendVarint(dst, place.Line), place.Record)
	for i := range b.Columns {
		switch c, kind := &b.Columns[i], b.Columns[i].Type().Kind; {
		case c.IsNull(row) && c.Value(row).IsMissing():
			dst = append(dst, missingCell)
		case c.IsNull(row):
			dst = append(dst, nullCell)
		case !kind.IsScalar():
			dst = appendEntry(append(dst, valueCell), nil, c.Value(row).AppendPacked(nil))
		case kind <= record.LocalTimestamp:
			dst = binary.AppendVarint(append(dst, intCell), c.Int(row))
		case kind <= record.Double:
			dst = binary.LittleEndian.AppendUint64(append(dst, floatCell), math.Float64bits(c.Float(row)))
			dst = appendEntry(dst, nil, c.Text(row))
		default:
			dst = appendEntry(append(dst, textCell), nil, c.Text(row))
		}
	}
	return dst
}

// Rows gathers packed rows into batches. Flush it at the end.
type Rows struct {
	write func(*record.Batch) error
	batch record.Batch
	size  int
}

// NewRows returns Rows that hands each full batch to write.
func NewRows(schema *record.Schema, write func(*record.Batch) error) *Rows {
	r := &Rows{write: write}
	r.batch.Reset(schema)
	return r
}

// Add takes a row that AppendRow packed from a batch with the same schema.
func (r *Rows) Add(packed []byte) error {
	b := &r.batch
	r.size += len(packed)
	line, n := binary.Varint(packed)
	packed = packed[n:]
	number, n := binary.Varint(packed)
	b.AppendPlace(record.Place{Line: line, Record: number})
	for i := range b.Columns {
		c, form := &b.Columns[i], packed[n]
		packed, n = packed[n+1:], 0
		var text []byte
		switch form {
		case nullCell:
			c.Append(record.Value{})
		case missingCell:
			c.Append(record.Missing())
		case intCell:
			var whole int64
			whole, n = binary.Varint(packed)
			c.AppendInt(whole)
		case floatCell:
			_, text, n = cutEntry(packed[8:])
			c.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(packed)), text)
			n += 8
		case textCell:
			_, text, n = cutEntry(packed)
			c.AppendText(text)
		case valueCell:
			_, text, n = cutEntry(packed)
			v, err := record.Unpack(text)
			if err != nil {
				return err
			}
			c.Append(v)
		}
	}
	if b.Len++; r.size < batchBytes && b.Len*len(b.Columns) < batchCells {
		return nil
	}
	return r.Flush()
}

// Flush writes the rows that are left.
func (r *Rows) Flush() error {
	b := &r.batch
	if b.Len == 0 {
		return nil
	}
	before := b.Before + int64(b.Len)
	err := r.write(b)
	b.Reset(b.Schema)
	b.Before, r.size = before, 0
	return err
}
