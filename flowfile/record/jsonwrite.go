package record

import (
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// A JSONStyle says how values are written as JSON. The zero value is compact and writes every null.
type JSONStyle struct {
	// Pretty indents objects and keeps arrays on their line, as NiFi does.
	Pretty bool
	// OmitNull leaves out every field without a value, and OmitMissing those that the input did not have.
	OmitNull, OmitMissing bool
	Times                 TimeFormats
}

// Omits reports whether a field with the value v is left out.
func (s *JSONStyle) Omits(v Value) bool {
	return v.kind == Null && (s.OmitNull || s.OmitMissing && v.IsMissing())
}

// Append writes v, which lies inside depth objects. JSON has no numbers for NaN
// and the infinities, so those become strings.
func (s *JSONStyle) Append(dst []byte, v Value, depth int) []byte {
	switch v.kind {
	case Null:
		return append(dst, "null"...)
	case Boolean, Int, Long, Decimal:
		return v.AppendText(dst, s.Times)
	case Float, Double:
		if f := v.Float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return v.AppendText(dst, s.Times)
		}
	case String:
		return appendQuoted(dst, v.text)
	case Array:
		dst = append(dst, '[')
		for i, item := range v.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = s.Append(s.space(dst), item, depth)
		}
		return append(s.space(dst), ']')
	case Record, Map:
		return s.appendObject(dst, v, depth)
	}
	if s.Times.Numbers(v.kind) {
		return v.AppendText(dst, s.Times)
	}
	var text [64]byte
	return appendQuoted(dst, v.AppendText(text[:0], s.Times))
}

func (s *JSONStyle) appendObject(dst []byte, v Value, depth int) []byte {
	dst = append(dst, '{')
	empty := true
	for i, item := range v.items {
		if v.kind == Record && s.Omits(item) {
			continue
		}
		if !empty {
			dst = append(dst, ',')
		}
		dst, empty = s.Append(s.AppendName(dst, v.names[i], depth+1), item, depth+1), false
	}
	return s.AppendEnd(dst, empty, depth)
}

// AppendName writes what comes before the value of a field that lies inside depth objects.
func (s *JSONStyle) AppendName(dst []byte, name string, depth int) []byte {
	dst = appendQuoted(s.newLine(dst, depth), name)
	return s.space(append(s.space(dst), ':'))
}

// AppendEnd closes an object that lies inside depth others.
func (s *JSONStyle) AppendEnd(dst []byte, empty bool, depth int) []byte {
	if empty {
		return append(s.space(dst), '}')
	}
	return append(s.newLine(dst, depth), '}')
}

func (s *JSONStyle) space(dst []byte) []byte {
	if s.Pretty {
		return append(dst, ' ')
	}
	return dst
}

func (s *JSONStyle) newLine(dst []byte, depth int) []byte {
	if s.Pretty {
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, "  "...)
		}
	}
	return dst
}

func appendQuoted[T string | []byte](dst []byte, text T) []byte {
	// The only error is invalid UTF-8, which no reader lets into a String.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}
