package record

import (
	"slices"
	"strings"
)

// union takes the first branch that holds v, trying the most alike first.
func (c *Converter) union(v Value, t *Type) (Value, error) {
	if i := int(v.branch) - 1; i >= 0 && i < len(t.Branches) && likenessOf(v, t.Branches[i]) <= 1 {
		if out, err := c.Convert(v, t.Branches[i]); err == nil {
			return out.InBranch(i), nil
		}
	}
	if c.Untyped && v.kind == String && strings.TrimSpace(v.text) != "" {
		for i, b := range t.Branches {
			if b.Kind != String && b.Kind != Bytes && b.Kind.IsScalar() {
				if out, err := c.scalar(v, b); err == nil && (!b.Kind.IsNumber() || !looksLikeCode(v.text)) {
					return out.InBranch(i), nil
				}
			}
		}
	}
	var firstErr error
	for likeness := range 4 {
		for i, b := range t.Branches {
			if likenessOf(v, b) != likeness {
				continue
			}
			out, err := c.Convert(v, b)
			if err == nil {
				return out.InBranch(i), nil
			}
			if firstErr == nil && likeness < 3 {
				firstErr = err
			}
		}
	}
	if firstErr == nil {
		firstErr = misfit(v, t)
	}
	return v, firstErr
}

// likenessOf ranks a branch for a value: 0 for a record with all of its fields,
// 1 for the same kind, 2 for a related kind, and 3 for any other.
func likenessOf(v Value, b *Type) int {
	switch {
	case b.Kind == Record && v.kind == Record:
		if _, unused := Match(b.Fields, v.names); len(unused) == 0 {
			return 0
		}
		return 2
	case b.Kind == v.kind:
		return 1
	case b.Kind.IsNumber() && v.kind.IsNumber(), b.Kind == Map && v.kind == Record, b.Kind.IsTemporal() && v.kind == String:
		return 2
	}
	return 3
}

// Branch returns which branch of a union a converted value belongs to, or -1.
func (t *Type) Branch(v Value) int {
	if i := int(v.branch) - 1; i >= 0 && i < len(t.Branches) && t.Branches[i].resembles(v) {
		return i
	}
	for i, b := range t.Branches {
		if !b.resembles(v) {
			continue
		}
		if !slices.ContainsFunc(t.Branches[i+1:], func(other *Type) bool { return other.Kind == v.kind }) {
			return i
		}
		again, err := new(Converter).Convert(v, b)
		if err == nil && again.scale == v.scale && again.String() == v.String() {
			return i
		}
	}
	return -1
}

func (t *Type) resembles(v Value) bool {
	return t.Kind == v.kind && (v.kind != Record ||
		slices.EqualFunc(v.names, t.Fields, func(name string, f Field) bool { return name == f.Name }))
}
