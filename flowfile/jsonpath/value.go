package jsonpath

import (
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is one of JSON's types.
type Kind uint8

// The kinds of a Value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String names the kind for a message, with its article.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// A Value is a JSON value. An object keeps the order of its keys, and a number its spelling.
// The zero Value is null. A Value must not be put in two places of one document: Clone it.
type Value struct {
	kind Kind
	text string
	// nested is nil in a scalar.
	nested *members
}

type members struct {
	keys  []string
	items []*Value
	// index is nil in an object of up to smallObject keys.
	index map[string]int
}

const smallObject = 16

// StringOf returns a string. Bytes that are not UTF-8 would be written as U+FFFD.
func StringOf(text string) *Value { return &Value{kind: String, text: text} }

// BoolOf returns true or false.
func BoolOf(b bool) *Value { return &Value{kind: Bool, text: strconv.FormatBool(b)} }

// IntOf returns a whole number. Parse makes any other number.
func IntOf(n int64) *Value { return &Value{kind: Number, text: strconv.FormatInt(n, 10)} }

// ArrayOf returns an array, which takes over the slice.
func ArrayOf(items ...*Value) *Value { return &Value{kind: Array, nested: &members{items: items}} }

// NewObject returns an empty object.
func NewObject() *Value { return &Value{kind: Object, nested: &members{}} }

// Kind returns the value's type.
func (v *Value) Kind() Kind { return v.kind }

// IsScalar reports whether v is neither an array nor an object.
func (v *Value) IsScalar() bool { return v.nested == nil }

// Items returns the elements of an array or the values of an object, in the Value's own slice.
func (v *Value) Items() []*Value {
	if v.nested == nil {
		return nil
	}
	return v.nested.items
}

// All yields the members of an object, or the elements of an array with their indexes as keys.
func (v *Value) All() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for i, item := range v.Items() {
			if !yield(v.key(i), item) {
				return
			}
		}
	}
}

func (v *Value) key(i int) string {
	if v.kind == Object {
		return v.nested.keys[i]
	}
	return strconv.Itoa(i)
}

// Get returns an object's member, or nil if v has none of that key.
func (v *Value) Get(key string) *Value {
	if v.kind != Object {
		return nil
	}
	if i := v.nested.find(key); i >= 0 {
		return v.nested.items[i]
	}
	return nil
}

func (m *members) find(key string) int {
	if m.index == nil {
		return slices.Index(m.keys, key)
	}
	if i, ok := m.index[key]; ok {
		return i
	}
	return -1
}

func (m *members) reindex() {
	if m.index = nil; len(m.keys) > smallObject {
		m.index = make(map[string]int, len(m.keys))
		for i, key := range m.keys {
			m.index[key] = i
		}
	}
}

// Put sets a member of v, which must be an object. A new key comes last.
func (v *Value) Put(key string, item *Value) {
	m := v.nested
	if i := m.find(key); i >= 0 {
		m.items[i] = item
		return
	}
	m.keys, m.items = append(m.keys, key), append(m.items, item)
	if m.index != nil {
		m.index[key] = len(m.keys) - 1
	} else {
		m.reindex()
	}
}

// Append adds an element to v, which must be an array.
func (v *Value) Append(item *Value) { v.nested.items = append(v.nested.items, item) }

// DeleteFunc removes the members or elements for which unwanted is true. It gives keys as All does.
func (v *Value) DeleteFunc(unwanted func(key string, item *Value) bool) {
	m, kept := v.nested, 0
	for key, item := range v.All() {
		if unwanted(key, item) {
			continue
		}
		if m.items[kept] = item; v.kind == Object {
			m.keys[kept] = key
		}
		kept++
	}
	if kept < len(v.Items()) {
		m.keys, m.items = m.keys[:min(kept, len(m.keys))], m.items[:kept]
		m.reindex()
	}
}

// Clone returns a copy that shares nothing that can change.
func (v *Value) Clone() *Value {
	c := *v
	if v.nested != nil {
		c.nested = &members{keys: slices.Clone(v.nested.keys), items: make([]*Value, len(v.nested.items))}
		for i, item := range v.nested.items {
			c.nested.items[i] = item.Clone()
		}
		c.nested.reindex()
	}
	return &c
}

// Text returns a string without its quotes and escapes, and any other value as JSON.
// It may be a part of the parsed text, and keep all of that in memory.
func (v *Value) Text() string {
	if v.kind == Null || v.nested != nil {
		return v.String()
	}
	return v.text
}

// String returns v as JSON, without spaces.
func (v *Value) String() string { return string(v.AppendJSON(nil)) }

// AppendJSON appends v as JSON, without spaces.
func (v *Value) AppendJSON(b []byte) []byte {
	switch v.kind {
	case Null:
		return append(b, "null"...)
	case Bool, Number:
		return append(b, v.text...)
	case String:
		b, _ = jsontext.AppendQuote(b, v.text)
		return b
	}
	marks := "[]"
	if v.kind == Object {
		marks = "{}"
	}
	b = append(b, marks[0])
	for i, item := range v.nested.items {
		if i > 0 {
			b = append(b, ',')
		}
		if v.kind == Object {
			b, _ = jsontext.AppendQuote(b, v.nested.keys[i])
			b = append(b, ':')
		}
		b = item.AppendJSON(b)
	}
	return append(b, marks[1])
}
