package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

var errNull = errors.New("it has no value, and the schema requires one")

func appendBytes[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

func (n *node) appendWhole(dst []byte, v int64) []byte {
	if n.wire == wireBoolean {
		return append(dst, byte(v))
	}
	return binary.AppendVarint(dst, v)
}

func (n *node) appendFloat(dst []byte, f float64) []byte {
	if n.wire == wireFloat {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func (n *node) appendText(dst, text []byte) ([]byte, error) {
	switch {
	case n.typ.Kind == record.Decimal:
		return appendDecimal(dst, text, n.typ.Scale, n.size)
	case n.wire == wireFixed:
		return append(dst, text...), nil
	case n.wire == wireEnum:
		return binary.AppendVarint(dst, int64(slices.Index(n.typ.Symbols, string(text)))), nil
	}
	return appendBytes(dst, text), nil
}

// appendCell encodes one row of a column that has the node's type.
func (n *node) appendCell(dst []byte, c *record.Column, row int) ([]byte, error) {
	if c.IsNull(row) || !n.typ.Kind.IsScalar() {
		return n.appendValue(dst, c.Value(row))
	}
	if n.wire == wireUnion {
		dst, n = binary.AppendVarint(dst, int64(n.others[0])), n.children[n.others[0]]
	}
	switch {
	case n.wire <= wireVarint:
		return n.appendWhole(dst, c.Int(row)), nil
	case n.wire <= wireDouble:
		return n.appendFloat(dst, c.Float(row)), nil
	}
	return n.appendText(dst, c.Text(row))
}

func (n *node) branchOf(v record.Value) (int, error) {
	switch {
	case v.Kind() == record.Null && n.nullBranch < 0:
		return 0, errNull
	case v.Kind() == record.Null:
		return n.nullBranch, nil
	case len(n.others) == 1:
		return n.others[0], nil
	}
	if i := n.typ.Branch(v); i >= 0 {
		return n.others[i], nil
	}
	return 0, fmt.Errorf("%s is not %s", v.Quoted(), n.typ)
}

// appendValue encodes a value that has the node's type.
func (n *node) appendValue(dst []byte, v record.Value) (_ []byte, err error) {
	if n.wire == wireUnion {
		branch, err := n.branchOf(v)
		if err != nil {
			return dst, err
		}
		dst, n = binary.AppendVarint(dst, int64(branch)), n.children[branch]
	}
	switch {
	case n.wire == wireNull:
		return dst, nil
	case v.Kind() == record.Null:
		return dst, errNull
	case n.wire <= wireVarint:
		return n.appendWhole(dst, v.Int()), nil
	case n.wire <= wireDouble:
		return n.appendFloat(dst, v.Float()), nil
	case n.wire <= wireEnum:
		return n.appendText(dst, []byte(v.Text()))
	}
	items := v.Items()
	if n.wire != wireRecord && len(items) > 0 {
		dst = binary.AppendVarint(dst, int64(len(items)))
	}
	for i := 0; i < len(items) && err == nil; i++ {
		if n.wire == wireMap {
			dst = appendBytes(dst, v.Names()[i])
		}
		dst, err = n.children[min(i, len(n.children)-1)].appendValue(dst, items[i])
	}
	if n.wire != wireRecord {
		dst = append(dst, 0)
	}
	return dst, err
}
