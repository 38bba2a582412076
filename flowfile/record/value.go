package record

import (
	"encoding/base64"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// A Value is one value of any kind. It is immutable, and the zero Value is null.
type Value struct {
	kind  Kind
	scale uint8
	// branch is one more than the value's position in its union, or 0 if that is not known.
	branch uint32
	// bits holds a whole number or a double. In a null it marks a missing field.
	bits uint64
	// text holds a String, Bytes or Decimal, and the spelling that a Double was read with.
	text  string
	names []string
	items []Value
}

// Missing returns the null that stands for a field which the input did not have at all.
func Missing() Value { return Value{bits: 1} }

// BoolOf returns a Boolean.
func BoolOf(b bool) Value {
	if b {
		return Value{kind: Boolean, bits: 1}
	}
	return Value{kind: Boolean}
}

// LongOf returns a Long.
func LongOf(n int64) Value { return Value{kind: Long, bits: uint64(n)} }

// DoubleOf returns a Double.
func DoubleOf(f float64) Value { return Value{kind: Double, bits: math.Float64bits(f)} }

// StringOf returns a String. s must be valid UTF-8.
func StringOf(s string) Value { return Value{kind: String, text: s} }

// NumberOf reads a number into the first kind that holds it exactly: Long,
// Double or Decimal. ok is false if text is not a number.
func NumberOf(text string) (v Value, ok bool) {
	n, ok := number.Scan(text)
	if !ok || n.Form&number.Comma != 0 {
		return v, false
	}
	if whole, fits := n.Int(); fits {
		return LongOf(whole), true
	}
	if f, survives := number.Float(n, text); survives && !n.IsWhole() {
		return spelledDouble(f, n, text), true
	}
	return Value{kind: Decimal, text: number.Plain(n, text)}, true
}

// spelledDouble keeps the text of a double if JSON allows it, so that 1.50 is written as 1.50.
func spelledDouble(f float64, n number.Number, text string) Value {
	v := DoubleOf(f)
	if n.Form&(number.Padded|number.Clipped) == 0 {
		v.text = number.WithPoint(n, text)
	}
	return v
}

// RecordOf returns a Record. It keeps both slices, which have the same length.
func RecordOf(names []string, items []Value) Value { //nolint:revive // It is named for its kind, as MapOf and ArrayOf are.
	return Value{kind: Record, names: names, items: items}
}

// MapOf returns a Map. It keeps both slices, which have the same length.
func MapOf(keys []string, items []Value) Value { return Value{kind: Map, names: keys, items: items} }

// ArrayOf returns an Array. It keeps the slice.
func ArrayOf(items []Value) Value { return Value{kind: Array, items: items} }

// OfInt returns the value that a column of type t stores as n. See Column.Int.
func (t *Type) OfInt(n int64) Value {
	return Value{kind: t.Kind, scale: uint8(t.Scale), bits: uint64(n)}
}

// OfFloat returns the value that a column of type t stores as f.
func (t *Type) OfFloat(f float64) Value { return Value{kind: t.Kind, bits: math.Float64bits(f)} }

// OfText returns the value that a column of type t stores as s. See Column.Text.
func (t *Type) OfText(s string) Value { return Value{kind: t.Kind, text: s} }

// InBranch returns the value marked as belonging to Branches[i] of its union.
// Nothing else tells apart two branches that hold the same values.
func (v Value) InBranch(i int) Value {
	v.branch = uint32(i + 1)
	return v
}

// Kind returns the value's kind.
func (v Value) Kind() Kind { return v.kind }

// IsMissing reports whether the value stands for a field that the input did not have.
func (v Value) IsMissing() bool { return v.kind == Null && v.bits == 1 }

// Int returns the number that stands for a value of a kind from Boolean to LocalTimestamp.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns a Float or a Double.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text returns a String, Bytes or Decimal as it is stored.
func (v Value) Text() string { return v.text }

// Names returns the field names of a Record or the keys of a Map.
func (v Value) Names() []string { return v.names }

// Items returns the values in a Record, Map or Array.
func (v Value) Items() []Value { return v.items }

// Member returns the named item of a Record or Map, or Missing.
func (v Value) Member(name string) Value {
	for i, n := range v.names {
		if n == name {
			return v.items[i]
		}
	}
	return Missing()
}

// AppendText writes the value as a text format shows it: null as nothing, bytes
// in base64, and anything nested as JSON.
func (v Value) AppendText(dst []byte, times TimeFormats) []byte {
	switch v.kind {
	case Null:
		return dst
	case Boolean:
		return strconv.AppendBool(dst, v.bits != 0)
	case Int, Long:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Date, Time, Timestamp, LocalTimestamp:
		return times.append(dst, v)
	case Float:
		return number.AppendFloat(dst, v.Float(), 32)
	case Double:
		if v.text == "" {
			return number.AppendFloat(dst, v.Float(), 64)
		}
	case Bytes:
		return base64.StdEncoding.AppendEncode(dst, []byte(v.text))
	case Record, Array, Map:
		return (&JSONStyle{Times: times}).Append(dst, v, 0)
	}
	return append(dst, v.text...)
}

// String returns the value as AppendText writes it by default.
func (v Value) String() string {
	if v.kind == String || v.kind == Decimal {
		return v.text
	}
	return string(v.AppendText(nil, TimeFormats{}))
}

// Quoted returns the start of the value, fit for a message.
func (v Value) Quoted() string {
	const most = 60
	s := v.String()
	if len(s) > most {
		end := most
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end] + "…"
	}
	switch v.kind {
	case Null:
		return "null"
	case String:
		return strconv.Quote(s)
	}
	return s
}
