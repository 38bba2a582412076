package flowfile

import (
	"iter"
	"slices"
	"strings"
)

// Attributes is an immutable set of named texts. The zero value is empty.
type Attributes struct {
	sorted []attribute
}

type attribute struct{ name, value string }

// NewAttributes collects pairs of name and value. Of two with one name, the
// later wins. It is quickest when the names come in order.
func NewAttributes(pairs iter.Seq2[string, string]) Attributes {
	a := Attributes{sorted: make([]attribute, 0, 8)}
	for name, value := range pairs {
		a.set(name, value)
	}
	return a
}

// set works in place, so a must not have been shared yet.
func (a *Attributes) set(name, value string) {
	if n := len(a.sorted); n == 0 || a.sorted[n-1].name < name {
		a.sorted = append(a.sorted, attribute{name, value})
	} else if i, found := a.find(name); found {
		a.sorted[i].value = value
	} else {
		a.sorted = slices.Insert(a.sorted, i, attribute{name, value})
	}
}

func (a Attributes) find(name string) (int, bool) {
	return slices.BinarySearchFunc(a.sorted, name, func(p attribute, name string) int {
		return strings.Compare(p.name, name)
	})
}

// Lookup returns an attribute and whether it is set.
func (a Attributes) Lookup(name string) (string, bool) {
	if i, found := a.find(name); found {
		return a.sorted[i].value, true
	}
	return "", false
}

// With returns the attributes with one more set.
func (a Attributes) With(name, value string) Attributes {
	i, found := a.find(name)
	rest := a.sorted[i:]
	if found {
		if rest[0].value == value {
			return a
		}
		rest = rest[1:]
	}
	return Attributes{slices.Concat(a.sorted[:i], []attribute{{name, value}}, rest)}
}

// WithAll returns the attributes with each name set to the value at the same index. It copies them only once.
func (a Attributes) WithAll(names, values []string) Attributes {
	if len(names) == 0 {
		return a
	}
	b := Attributes{append(make([]attribute, 0, len(a.sorted)+len(names)), a.sorted...)}
	for i, name := range names {
		b.set(name, values[i])
	}
	return b
}

// Without returns the attributes less the named one.
func (a Attributes) Without(name string) Attributes {
	i, found := a.find(name)
	if !found {
		return a
	}
	return Attributes{slices.Concat(a.sorted[:i], a.sorted[i+1:])}
}

// Len returns the number of attributes.
func (a Attributes) Len() int { return len(a.sorted) }

// Equal reports whether both hold the same names and values.
func (a Attributes) Equal(b Attributes) bool { return slices.Equal(a.sorted, b.sorted) }

// All yields every attribute in order of name.
func (a Attributes) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, p := range a.sorted {
			if !yield(p.name, p.value) {
				return
			}
		}
	}
}
