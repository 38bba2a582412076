package recordpath

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// A step appends the matches that it leads to from one match.
type step func(e *evaluation, from *Match, out []Match) []Match

func follow(steps []step, isAbsolute bool) evaluator {
	return func(e *evaluation, here *Match) []Match {
		if isAbsolute {
			here = &e.root
		}
		if len(steps) == 0 {
			return []Match{*here}
		}
		matches := steps[0](e, here, nil)
		for _, s := range steps[1:] {
			var next []Match
			for i := 0; i < len(matches) && e.visit(1); i++ {
				next = s(e, &matches[i], next)
			}
			matches = next
		}
		return matches
	}
}

// item returns the match for a position in m.
func (m *Match) item(i int) Match {
	name := m.Name
	if isObject(m.Value) {
		name = m.Value.Names()[i]
	}
	return Match{Name: name, Value: m.Value.Items()[i], parent: m, index: i}
}

func (m *Match) member(name string) Match {
	if i := slices.Index(m.Value.Names(), name); i >= 0 {
		return m.item(i)
	}
	return Match{Name: name, Value: record.Missing(), parent: m, index: absent}
}

var errTooMany = fmt.Errorf("it selects more than %d values in one record", record.MaxValues)

// keep appends a match, unless there are too many.
func (e *evaluation) keep(out []Match, m Match) []Match {
	if len(out) >= record.MaxValues && e.err == nil {
		e.err = errTooMany
	}
	if !e.visit(1) {
		return out
	}
	return append(out, m)
}

// child takes a top-level name in another case too, since people type those into a header.
func child(name string) step {
	alike := func(other string) bool { return strings.EqualFold(other, name) }
	return func(e *evaluation, from *Match, out []Match) []Match {
		m := from.member(name)
		if names := from.Value.Names(); m.index == absent && from.parent == nil && !e.exact {
			if i := slices.IndexFunc(names, alike); i >= 0 && !slices.ContainsFunc(names[i+1:], alike) {
				m = from.item(i)
			}
		}
		return e.keep(out, m)
	}
}

func children(e *evaluation, from *Match, out []Match) []Match {
	for i := range from.Value.Names() {
		if m := from.item(i); !isNull(m.Value) {
			out = e.keep(out, m)
		}
	}
	return out
}

func parent(e *evaluation, from *Match, out []Match) []Match {
	for from.inDescent {
		from = from.parent
	}
	if from.parent == nil {
		return out
	}
	return e.keep(out, *from.parent)
}

// descendants finds the fields with a name, or all if it is nil.
func descendants(name *string) step {
	var descend step
	descend = func(e *evaluation, from *Match, out []Match) []Match {
		named := isObject(from.Value)
		for i, v := range from.Value.Items() {
			if !e.visit(1) {
				break
			}
			if named && !isNull(v) && (name == nil || *name == from.Value.Names()[i]) {
				out = e.keep(out, from.item(i))
			}
			if len(v.Items()) > 0 {
				inner := from.item(i)
				inner.inDescent = !named
				out = descend(e, &inner, out)
			}
		}
		return out
	}
	return descend
}

func elements(e *evaluation, from *Match, out []Match) []Match {
	out = slices.Grow(out, len(from.Value.Items()))
	for i := range from.Value.Items() {
		out = e.keep(out, from.item(i))
	}
	return out
}

func entries(keys []string) step {
	return func(e *evaluation, from *Match, out []Match) []Match {
		if isObject(from.Value) {
			for _, key := range keys {
				out = e.keep(out, from.member(key))
			}
		}
		return out
	}
}

// A span is a range of indexes with both ends. A negative one counts from the array's end.
type span struct{ from, to int }

func indexed(spans []span) step {
	return func(e *evaluation, from *Match, out []Match) []Match {
		if from.Value.Kind() != record.Array || !e.visit(len(spans)) {
			return out
		}
		length := len(from.Value.Items())
		for _, s := range spans {
			if s.from < 0 {
				s.from += length
			}
			if s.to < 0 {
				s.to += length
			}
			for i := max(s.from, 0); i <= min(s.to, length-1) && e.err == nil; i++ {
				out = e.keep(out, from.item(i))
			}
		}
		return out
	}
}

func where(test node) step {
	return func(e *evaluation, from *Match, out []Match) []Match {
		if slices.ContainsFunc(test.eval(e, from), func(m Match) bool { return m.Value.Int() != 0 }) {
			return e.keep(out, *from)
		}
		return out
	}
}
