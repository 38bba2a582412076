package record

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseJSON reads one JSON value. An object becomes a Record with its fields in
// their order, and a number is read as by NumberOf.
func ParseJSON(text string) (Value, error) {
	var p JSONParser
	p.Reset(text)
	v, err := p.Next()
	if errors.Is(err, io.EOF) {
		return v, io.ErrUnexpectedEOF
	}
	if err == nil && strings.TrimSpace(text[p.Offset():]) != "" {
		return v, errors.New("there is more after the end of the JSON value")
	}
	return v, err
}

// A JSONParser reads one JSON value after another from a text. The strings that
// it returns are parts of that text, and it allocates only for nested values.
type JSONParser struct {
	text    string
	reader  strings.Reader
	decoder jsontext.Decoder
	// names and items are stacks that hold the members of the open objects and arrays.
	names []string
	items []Value
	// count is how many values the current one has so far.
	count int
}

// Reset starts on a new text.
func (p *JSONParser) Reset(text string) {
	p.text = text
	p.reader.Reset(text)
	p.decoder.Reset(&p.reader)
}

// Offset returns how many bytes have been read.
func (p *JSONParser) Offset() int { return int(p.decoder.InputOffset()) }

// Next returns the next value or io.EOF. The value's own Names and Items are
// valid until the next call; those of the values inside it stay valid.
func (p *JSONParser) Next() (Value, error) {
	p.names, p.items, p.count = p.names[:0], p.items[:0], 0
	return p.value(0)
}

func (p *JSONParser) value(depth int) (Value, error) {
	kind := p.decoder.PeekKind()
	if kind == '{' || kind == '[' {
		return p.nested(kind == '{', depth)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	text := p.text[p.Offset()-len(raw) : p.Offset()]
	switch kind {
	case 'n':
		return Value{}, nil
	case 't', 'f':
		return BoolOf(kind == 't'), nil
	case '"':
		if !strings.Contains(text, `\`) {
			return StringOf(text[1 : len(text)-1]), nil
		}
		unquoted, err := jsontext.AppendUnquote(nil, raw)
		return StringOf(string(unquoted)), err
	}
	v, ok := NumberOf(text)
	if !ok {
		return v, fmt.Errorf("the number %s has too many digits", StringOf(text).Quoted())
	}
	return v, nil
}

func (p *JSONParser) nested(isObject bool, depth int) (Value, error) {
	if depth >= MaxDepth {
		return Value{}, fmt.Errorf("values are nested more than %d deep", MaxDepth)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	firstName, firstItem := len(p.names), len(p.items)
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		if p.count++; p.count > MaxValues {
			return Value{}, fmt.Errorf("the record has more than %d values", MaxValues)
		}
		if isObject {
			name, err := p.value(depth + 1)
			if err != nil {
				return name, err
			}
			p.names = append(p.names, name.text)
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return item, err
		}
		p.items = append(p.items, item)
	}
	v := Value{kind: Array, names: p.names[firstName:], items: p.items[firstItem:]}
	if isObject {
		v.kind = Record
	}
	if depth > 0 {
		v.names, v.items = slices.Clone(v.names), slices.Clone(v.items)
		p.names, p.items = p.names[:firstName], p.items[:firstItem]
	}
	_, err := p.decoder.ReadToken()
	return v, err
}
