package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// AppendKey writes a row's value so that, within one column, keys are equal when
// the values are, and compare bytewise as the values do: null first, numbers by
// value, text by code point. No key is the start of another, so the keys of
// several columns can be joined.
func (c *Column) AppendKey(dst []byte, row int) []byte {
	if c.IsNull(row) {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch {
	case c.storage == asInts:
		return appendIntKey(dst, c.numbers[row])
	case c.storage == asFloats:
		return appendFloatKey(dst, c.Float(row))
	case c.storage == asValues:
		return appendValueKey(dst, c.values[row])
	case c.typ.Kind == Decimal:
		return appendDecimalKey(dst, string(c.Text(row)))
	}
	return appendTextKey(dst, c.Text(row))
}

func appendIntKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

func appendFloatKey(dst []byte, f float64) []byte {
	bits := math.Float64bits(f) | 1<<63
	switch {
	case math.IsNaN(f):
		bits = math.MaxUint64
	case f < 0:
		bits = ^bits
	}
	return binary.BigEndian.AppendUint64(dst, bits)
}

// appendTextKey ends text with two zeros, and writes a zero within it as 0, 255.
func appendTextKey(dst, text []byte) []byte {
	for zero := bytes.IndexByte(text, 0); zero >= 0; zero = bytes.IndexByte(text, 0) {
		dst, text = append(append(dst, text[:zero]...), 0, 0xff), text[zero+1:]
	}
	return append(append(dst, text...), 0, 0)
}

// appendDecimalKey writes the sign, the number of whole digits and then the
// digits. For a negative number the last two are inverted.
func appendDecimalKey(dst []byte, plain string) []byte {
	plain, negative := strings.CutPrefix(number.Shortest(plain), "-")
	whole, fraction, _ := strings.Cut(plain, ".")
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, 0x80), uint16(len(whole)))
	dst = append(append(append(dst, whole...), fraction...), 0)
	for i := start; negative && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// appendNumberKey writes a number of any kind. Minus infinity borrows Int, the kind before Long.
func appendNumberKey(dst []byte, v Value) []byte {
	text := v.String()
	if v.kind == Float || v.kind == Double {
		n, finite := number.Scan(text)
		switch {
		case finite:
			text = number.Plain(n, text)
		case v.Float() < 0:
			return append(dst, byte(Int))
		default:
			return appendFloatKey(append(dst, byte(Long), 0xff), v.Float())
		}
	}
	return appendDecimalKey(append(dst, byte(Long)), text)
}

// appendValueKey orders values of different sorts by kind, with all numbers as one sort.
func appendValueKey(dst []byte, v Value) []byte {
	if v.kind.IsNumber() {
		return appendNumberKey(dst, v)
	}
	if dst = append(dst, byte(v.kind)); v.kind == Record {
		dst = binary.BigEndian.AppendUint32(dst, v.branch)
	}
	switch storageOf(v.kind) {
	case asInts:
		return appendIntKey(append(dst, v.scale), v.Int())
	case asText:
		return appendTextKey(dst, []byte(v.text))
	}
	order := make([]int, len(v.items))
	for i := range order {
		order[i] = i
	}
	if v.kind == Map {
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(v.names[i], v.names[j]) })
	}
	for _, i := range order {
		if dst = append(dst, 1); v.kind != Array {
			dst = appendTextKey(dst, []byte(v.names[i]))
		}
		dst = appendValueKey(dst, v.items[i])
	}
	return append(dst, 0)
}
