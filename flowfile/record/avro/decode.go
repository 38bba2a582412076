package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/record"
)

var (
	errMalformed = errors.New("the Avro data is damaged")
	// errEnded is damage that more bytes could mend.
	errEnded = fmt.Errorf("%w", errMalformed)
)

// A decoder reads Avro's binary encoding. After an error it returns zeros.
type decoder struct {
	rest []byte
	err  error
	// allowance is how many more nested values may be made. Items can take no
	// bytes at all, so the length of the data does not bound them.
	allowance int
	scratch   []byte
}

func (d *decoder) fail(err error) {
	if d.rest = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) failAt(end bool) {
	if end {
		d.fail(errEnded)
	}
	d.fail(errMalformed)
}

// allow adds to the allowance for some bytes, and for the cells that they fill.
func (d *decoder) allow(size, cells int) {
	d.allowance = min(d.allowance+4*size, record.MaxValues) + cells
}

func (d *decoder) long() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.failAt(size == 0)
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(d.rest)) {
		d.failAt(n > 0)
		return nil
	}
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

func (d *decoder) string() []byte {
	text := d.take(d.long())
	if !utf8.Valid(text) {
		d.fail(errors.New("the string is not valid UTF-8"))
	}
	return text
}

// index reads a position among count things. It returns -1 on an error.
func (d *decoder) index(count int) int {
	if i := d.long(); d.err == nil && i >= 0 && i < int64(count) {
		return int(i)
	}
	d.fail(errMalformed)
	return -1
}

var nullNode = &node{wire: wireNull}

// branch returns the type that the next value has.
func (d *decoder) branch(n *node) *node {
	if n.wire != wireUnion {
		return n
	}
	if i := d.index(len(n.children)); i >= 0 {
		return n.children[i]
	}
	return nullNode
}

func (d *decoder) whole(n *node) int64 {
	if n.wire == wireBoolean {
		if b := d.take(1); len(b) == 1 && b[0] <= 1 {
			return int64(b[0])
		}
		d.fail(errMalformed)
		return 0
	}
	v := d.long()
	switch t := n.typ; {
	case (t.Kind == record.Int || t.Kind == record.Date) && v != int64(int32(v)):
		d.fail(errMalformed)
	case t.Kind == record.Time && (v < 0 || float64(v) >= 24*60*60*math.Pow10(t.Scale)):
		d.fail(fmt.Errorf("%d is not a time of day", v))
	}
	return v
}

func (d *decoder) float(n *node) float64 {
	if n.wire == wireFloat {
		if b := d.take(4); b != nil {
			return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		}
	} else if b := d.take(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// text is valid until the next call.
func (d *decoder) text(n *node) (text []byte) {
	switch {
	case n.wire == wireEnum:
		if i := d.index(len(n.typ.Symbols)); i >= 0 {
			d.scratch = append(d.scratch[:0], n.typ.Symbols[i]...)
		}
		return d.scratch
	case n.typ.Kind == record.String:
		return d.string()
	case n.wire == wireFixed:
		text = d.take(int64(n.size))
	default:
		text = d.take(d.long())
	}
	if n.typ.Kind != record.Decimal {
		return text
	}
	if len(text) > n.typ.Precision+64 {
		d.fail(errMalformed)
		return nil
	}
	d.scratch = appendDecimalText(d.scratch[:0], text, n.typ.Scale)
	if whole, _, _ := bytes.Cut(bytes.TrimLeft(d.scratch, "-0"), []byte(".")); len(whole) > n.typ.Precision-n.typ.Scale {
		d.fail(fmt.Errorf("%s has too many digits for a %s", d.scratch, n.typ))
	}
	return d.scratch
}

// into decodes one value straight into a column.
func (d *decoder) into(c *record.Column, field *node) {
	if !field.typ.Kind.IsScalar() {
		c.Append(d.value(field, 0))
		return
	}
	switch n := d.branch(field); {
	case n.wire == wireNull:
		c.Append(record.Value{})
	case n.wire <= wireVarint:
		c.AppendInt(d.whole(n))
	case n.wire <= wireDouble:
		c.AppendFloat(d.float(n), nil)
	default:
		c.AppendText(d.text(n))
	}
}

func (d *decoder) value(n *node, depth int) record.Value {
	if d.allowance--; depth >= record.MaxDepth {
		d.fail(fmt.Errorf("values are nested more than %d deep", record.MaxDepth))
	} else if d.allowance < 0 {
		d.fail(fmt.Errorf("the block has more values than its bytes can account for, or than %d", record.MaxValues))
	}
	branch := d.branch(n)
	v := d.plain(branch, depth)
	if len(n.others) > 1 && v.Kind() != record.Null {
		return v.InBranch(slices.Index(n.typ.Branches, branch.typ))
	}
	return v
}

// plain decodes a value of a type that is no union.
func (d *decoder) plain(n *node, depth int) record.Value {
	switch {
	case n.wire == wireNull || d.err != nil:
		return record.Value{}
	case n.wire <= wireVarint:
		return n.typ.OfInt(d.whole(n))
	case n.wire <= wireDouble:
		return n.typ.OfFloat(d.float(n))
	case n.wire <= wireEnum:
		return n.typ.OfText(string(d.text(n)))
	case n.wire == wireRecord:
		items := make([]record.Value, len(n.children))
		for i, child := range n.children {
			items[i] = d.value(child, depth+1)
		}
		return record.RecordOf(n.names, items)
	}
	var keys []string
	var items []record.Value
	for count := d.blockCount(); count > 0 && d.err == nil; {
		if n.wire == wireMap {
			keys = append(keys, string(d.string()))
		}
		items = append(items, d.value(n.children[0], depth+1))
		if count--; count == 0 {
			count = d.blockCount()
		}
	}
	if n.wire == wireMap {
		return record.MapOf(keys, items)
	}
	return record.ArrayOf(items)
}

// blockCount reads the start of a run of items. A negative count is followed by the run's size.
func (d *decoder) blockCount() uint64 {
	count := d.long()
	if count < 0 {
		d.long()
		count = -count
	}
	return uint64(count)
}
