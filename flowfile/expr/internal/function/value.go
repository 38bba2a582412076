package function

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Kind is the type of a value, or of what a function takes.
type Kind uint8

// The kinds that a value can have.
const (
	Null Kind = iota
	Text
	Boolean
	Whole
	Decimal
	// A Date has milliseconds, and an Instant nanoseconds.
	Date
	Instant
)

// The kinds that only describe functions.
const (
	// Number is Whole or Decimal.
	Number Kind = iota + Instant + 1
	Any
	// Nothing is the subject of a function that starts an expression.
	Nothing
	// Several is the result of such as allAttributes.
	Several
)

// The notations, which are text that has been compiled.
const (
	Regexp Kind = iota + Several + 1
	datePattern
	zone
	duration
	jsonPath
	mappings
	algorithm
	mathMethod
)

// A Value is what an expression gives. The zero Value is null.
type Value struct {
	kind Kind
	// nanos are those of an Instant within its millisecond.
	nanos int32
	// number is a Whole, a Boolean, the bits of a Decimal, or milliseconds since 1970.
	number   int64
	text     string
	notation *notation
}

// TextOf returns text as a value.
func TextOf(text string) Value { return Value{kind: Text, text: text} }

// TextIf returns text, or null if it is not set.
func TextIf(text string, isSet bool) Value {
	if !isSet {
		return Value{}
	}
	return TextOf(text)
}

// BooleanOf returns true or false.
func BooleanOf(b bool) Value {
	if b {
		return Value{kind: Boolean, number: 1}
	}
	return Value{kind: Boolean}
}

// WholeOf returns a whole number.
func WholeOf(n int64) Value { return Value{kind: Whole, number: n} }

func decimalOf(f float64) Value { return Value{kind: Decimal, number: int64(math.Float64bits(f))} }

func timeOf(kind Kind, t time.Time) Value {
	v := Value{kind: kind, number: t.UnixMilli()}
	if kind == Instant {
		v.nanos = int32(t.Nanosecond() % 1e6)
	}
	return v
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.kind == Null }

// IsTrue reports whether v is the Boolean true.
func (v Value) IsTrue() bool { return v.kind == Boolean && v.number == 1 }

// Size is roughly the bytes that it takes.
func (v Value) Size() int { return len(v.text) + 16 }

func (v Value) float() float64 {
	if v.kind == Decimal {
		return math.Float64frombits(uint64(v.number))
	}
	return float64(v.number)
}

func (v Value) time() time.Time { return time.UnixMilli(v.number).Add(time.Duration(v.nanos)) }

// String writes a value as Java does, and null as nothing.
func (v Value) String() string {
	switch v.kind {
	case Boolean:
		return strconv.FormatBool(v.IsTrue())
	case Whole:
		return strconv.FormatInt(v.number, 10)
	case Decimal:
		return decimalText(v.float())
	case Date:
		return v.time().Format("Mon Jan 02 15:04:05 MST 2006")
	case Instant:
		fraction := fmt.Sprintf(".%09d", v.time().Nanosecond())
		for strings.HasSuffix(fraction, "000") {
			fraction = fraction[:len(fraction)-3]
		}
		return v.time().UTC().Format("2006-01-02T15:04:05") + strings.TrimSuffix(fraction, ".") + "Z"
	}
	return v.text
}

func decimalText(f float64) string {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 0):
		return strings.TrimPrefix(fmt.Sprint(f), "+") + "inity"
	}
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	if size == 0 || size >= 1e-3 && size < 1e7 {
		return withPoint(strconv.FormatFloat(f, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	return withPoint(digits) + "E" + strconv.Itoa(power)
}

// Shorten cuts a text down for a message.
func Shorten(text string) string {
	const most = 100
	if utf8.RuneCountInString(text[:min(len(text), 5*most)]) > most {
		return fmt.Sprintf("%.*s…", most, text)
	}
	return text
}

// Excerpt is Shorten with quotes.
func Excerpt(text string) string { return strconv.Quote(Shorten(text)) }
