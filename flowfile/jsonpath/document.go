package jsonpath

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits of a document, and of what is made from one.
const (
	MaxDepth  = 1000
	MaxValues = 10_000_000
	MaxSize   = 256 << 20

	maxDigits = 1000
)

const byteOrderMark = "\ufeff"

var (
	errEmpty   = errors.New("it is empty")
	errTooDeep = fmt.Errorf("values are nested more than %d deep", MaxDepth)
	errTooLong = fmt.Errorf("a value takes more than %d MB", MaxSize>>20)
	errMore    = errors.New("there is more after the first value; split JSON lines with SplitText or SplitRecord first")
)

// Parse reads a text that holds exactly one JSON value. A repeated key is an error.
func Parse(text string) (*Value, error) {
	var p documentParser
	v, err := p.parse(strings.TrimPrefix(text, byteOrderMark))
	if err != nil {
		line := 1 + strings.Count(p.text[:offsetOf(err, &p.decoder)], "\n")
		return nil, invalidAt(int64(line), err)
	}
	return v, nil
}

func invalidAt(line int64, err error) error {
	return fmt.Errorf("the JSON is not valid at line %d: %w", line, plain(err))
}

func offsetOf(err error, d *jsontext.Decoder) int64 {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.ByteOffset
	}
	return d.InputOffset()
}

// plain strips a decoder's error of its package name and its JSON pointer, which can be very long.
func plain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	case errors.Is(err, io.EOF):
		return errEmpty
	case !ok || syntax.Err == nil:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %.60q comes twice in one object", syntax.JSONPointer.LastToken())
	}
	return syntax.Err
}

type documentParser struct {
	text    string
	reader  strings.Reader
	decoder jsontext.Decoder
	count   int
	// keys and items are stacks that hold the members of the open objects and arrays.
	keys  []string
	items []*Value
}

func (p *documentParser) parse(text string) (*Value, error) {
	p.text, p.count = text, 0
	p.reader.Reset(text)
	p.decoder.Reset(&p.reader)
	if len(text) > MaxSize {
		return nil, errTooLong
	}
	v, err := p.value(0)
	if err == nil && strings.Trim(text[p.decoder.InputOffset():], " \t\r\n") != "" {
		return nil, errMore
	}
	return v, err
}

func (p *documentParser) value(depth int) (*Value, error) {
	if p.count++; p.count > MaxValues {
		return nil, fmt.Errorf("it has more than %d values", MaxValues)
	}
	kind := p.decoder.PeekKind()
	if kind == '{' || kind == '[' {
		return p.nested(kind == '{', depth)
	}
	text, err := p.scalar()
	switch {
	case err != nil:
		return nil, err
	case kind == 'n':
		return &Value{}, nil
	case kind == '"':
		return StringOf(text), nil
	case kind != '0':
		return BoolOf(kind == 't'), nil
	case len(text) > maxDigits:
		return nil, fmt.Errorf("a number has more than %d digits", maxDigits)
	}
	return &Value{kind: Number, text: text}, nil
}

func (p *documentParser) scalar() (string, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(p.decoder.InputOffset())
	text := p.text[end-len(raw) : end]
	switch {
	case text[0] != '"':
		return text, nil
	case !strings.Contains(text, `\`):
		return text[1 : len(text)-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(nil, raw)
	return string(unquoted), err
}

func (p *documentParser) nested(isObject bool, depth int) (*Value, error) {
	if depth >= MaxDepth {
		return nil, errTooDeep
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	firstKey, firstItem := len(p.keys), len(p.items)
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		if isObject {
			key, err := p.scalar()
			if err != nil {
				return nil, err
			}
			p.keys = append(p.keys, key)
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		p.items = append(p.items, item)
	}
	v := ArrayOf(slices.Clone(p.items[firstItem:])...)
	if isObject {
		v.kind, v.nested.keys = Object, slices.Clone(p.keys[firstKey:])
		v.nested.reindex()
	}
	p.keys, p.items = p.keys[:firstKey], p.items[:firstItem]
	_, err := p.decoder.ReadToken()
	return v, err
}
