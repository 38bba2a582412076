package record

import (
	"cmp"
	"math"
)

// A Batch is a run of records, stored column by column. A reader reuses its
// batches, so one is only valid until the next Read.
type Batch struct {
	Schema  *Schema
	Columns []Column
	// Len is the number of records.
	Len int
	Places
}

// Reset empties the batch and prepares it for a schema, keeping its memory.
func (b *Batch) Reset(schema *Schema) {
	if b.Schema != schema {
		b.Schema, b.Columns = schema, make([]Column, len(schema.Fields))
	}
	for i, f := range schema.Fields {
		b.Columns[i].Reset(f.Type)
	}
	b.Len, b.Before = 0, 0
	b.truncate(0)
}

// Select makes b hold the given rows of src, which keep their places.
func (b *Batch) Select(src *Batch, rows []int) {
	b.Reset(src.Schema)
	for i := range b.Columns {
		b.Columns[i].appendRows(&src.Columns[i], rows)
	}
	b.Len, b.Before = len(rows), src.Before
	for _, row := range rows {
		b.AppendPlace(src.Place(row))
	}
}

// DropPartial removes what has been appended to the columns and places beyond Len.
func (b *Batch) DropPartial() {
	b.truncate(b.Len)
	for i := range b.Columns {
		c := &b.Columns[i]
		c.presence, c.ends = c.presence[:b.Len], c.ends[:min(len(c.ends), b.Len+1)]
		c.numbers, c.values = c.numbers[:min(len(c.numbers), b.Len)], c.values[:min(len(c.values), b.Len)]
		c.text = c.text[:c.ends[len(c.ends)-1]]
	}
}

// Record returns one row as a value.
func (b *Batch) Record(row int) Value {
	items := make([]Value, len(b.Columns))
	for i := range items {
		items[i] = b.Columns[i].Value(row)
	}
	return RecordOf(b.Schema.Names(), items)
}

// ErrorAt returns err as an Error in the given row and field.
func (b *Batch) ErrorAt(row int, field string, err error) error {
	e, place := inField(field, err), b.Place(row)
	e.Record, e.Line = place.Record, cmp.Or(place.Line, e.Line)
	return e
}

// How a column stores its values.
type storage uint8

const (
	asValues storage = iota
	asInts
	asFloats
	asText
)

func storageOf(k Kind) storage {
	switch {
	case !k.IsScalar():
		return asValues
	case k <= LocalTimestamp:
		return asInts
	case k <= Double:
		return asFloats
	}
	return asText
}

type presence uint8

const (
	present presence = iota
	null
	missing
)

// A Column holds one field of a batch. Scalars lie in flat arrays, with no
// allocation per value. Anything nested or of mixed type is kept as Values.
// Use the accessor and the Append method that fit the column's kind.
type Column struct {
	typ      *Type
	storage  storage
	presence []presence
	// numbers holds whole numbers, or the bits of doubles.
	numbers []int64
	// Value i lies in text from ends[i] to ends[i+1].
	text   []byte
	ends   []int
	values []Value
}

// Reset empties the column and gives it a type, keeping its memory.
func (c *Column) Reset(t *Type) {
	clear(c.values)
	*c = Column{
		typ: t, storage: storageOf(t.Kind), presence: c.presence[:0], numbers: c.numbers[:0],
		text: c.text[:0], ends: append(c.ends[:0], 0), values: c.values[:0],
	}
}

// Type returns the column's type.
func (c *Column) Type() *Type { return c.typ }

// IsNull reports whether a row has no value.
func (c *Column) IsNull(row int) bool { return c.presence[row] != present }

// Int returns a Boolean as 0 or 1, an Int or a Long, a Date in days since 1970,
// or a time or timestamp in the units of its type's scale.
func (c *Column) Int(row int) int64 { return c.numbers[row] }

// Float returns a Float or a Double.
func (c *Column) Float(row int) float64 { return math.Float64frombits(uint64(c.numbers[row])) }

// Text returns a String, Bytes, or a Decimal as digits with an optional sign and
// point. For a Double it returns the spelling that was read, which may be empty.
func (c *Column) Text(row int) []byte { return c.text[c.ends[row]:c.ends[row+1]] }

// Value returns a row of a column of any kind. It outlives the batch.
func (c *Column) Value(row int) Value {
	switch {
	case c.presence[row] == missing:
		return Missing()
	case c.presence[row] == null:
		return Value{}
	case c.storage == asValues:
		return c.values[row]
	case c.storage == asText:
		return c.typ.OfText(string(c.Text(row)))
	}
	v := c.typ.OfInt(c.numbers[row])
	if c.storage == asFloats {
		v.text = string(c.Text(row))
	}
	return v
}

// AppendInt adds a value that Int returns.
func (c *Column) AppendInt(n int64) {
	c.presence, c.numbers = append(c.presence, present), append(c.numbers, n)
}

// AppendFloat adds a value that Float returns. spelling is empty, or the same number as JSON allows it.
func (c *Column) AppendFloat(f float64, spelling []byte) {
	c.numbers = append(c.numbers, int64(math.Float64bits(f)))
	c.AppendText(spelling)
}

// AppendText adds a copy of a value that Text returns.
func (c *Column) AppendText(text []byte) {
	c.presence, c.text = append(c.presence, present), append(c.text, text...)
	c.ends = append(c.ends, len(c.text))
}

// Append adds a null, or a value that has the column's type.
func (c *Column) Append(v Value) {
	p := present
	if v.kind == Null {
		p = null + presence(v.bits)
	}
	c.presence = append(c.presence, p)
	if c.storage == asValues {
		c.values = append(c.values, v)
	}
	if c.storage == asInts || c.storage == asFloats {
		c.numbers = append(c.numbers, int64(v.bits))
	}
	if c.storage >= asFloats {
		c.text = append(c.text, v.text...)
		c.ends = append(c.ends, len(c.text))
	}
}

func (c *Column) appendRows(src *Column, rows []int) {
	c.presence = gather(c.presence, src.presence, rows)
	if c.storage == asValues {
		c.values = gather(c.values, src.values, rows)
	}
	if c.storage == asInts || c.storage == asFloats {
		c.numbers = gather(c.numbers, src.numbers, rows)
	}
	if c.storage >= asFloats {
		for _, row := range rows {
			c.text = append(c.text, src.Text(row)...)
			c.ends = append(c.ends, len(c.text))
		}
	}
}

func gather[T presence | int64 | Value](dst, src []T, rows []int) []T {
	for _, row := range rows {
		dst = append(dst, src[row])
	}
	return dst
}
