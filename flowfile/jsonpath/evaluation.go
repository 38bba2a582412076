package jsonpath

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ohler55/ojg/jp"
)

// maxWork bounds the values that one evaluation visits, since each scan or nested filter multiplies them.
const maxWork = 10 * MaxValues

var errTooMuch = errors.New("the path matches or visits too many values; use fewer scans (..) and nested filters")

// A query is a path from the root ($) or from the value that a filter looks at (@).
type query struct {
	fromRoot bool
	steps    []step
}

// A step is a selector, a filter or a call.
type step struct {
	// scan applies the step at every depth.
	scan bool

	selector         jp.Expr
	names            []string
	onArrays, single bool

	filter condition
	call   *call
}

// A purpose changes the meaning of a few steps.
type purpose uint8

const (
	forValue purpose = iota
	// forChange keeps ['a','b'] at the end of a path from making one object of the two.
	forChange
	// forPresence makes any missing name a missing path.
	forPresence
)

func (s *step) isDefinite(last bool) bool {
	return !s.scan && (s.single || s.call != nil || len(s.names) == 1 || last && s.names != nil)
}

func (q *query) isDefinite() bool {
	for i := range q.steps {
		if !q.steps[i].isDefinite(i == len(q.steps)-1) {
			return false
		}
	}
	return true
}

func (q *query) calls() bool {
	return slices.ContainsFunc(q.steps, func(s step) bool { return s.call != nil })
}

// isPlain reports whether the result is a part of the document, and so no larger.
func (q *query) isPlain() bool { return q.isDefinite() && !q.calls() }

type evaluation struct {
	root *Value
	work int
	// known has the operands that start at the root, which are the same for every value that is filtered.
	known map[*query]*Value
}

func (e *evaluation) spend(n int) error {
	if e.work += n; e.work > maxWork {
		return errTooMuch
	}
	return nil
}

func (e *evaluation) result(q *query, current *Value) (*Value, error) {
	return e.resultFor(q, current, forValue)
}

func (e *evaluation) resultFor(q *query, current *Value, why purpose) (*Value, error) {
	if q.fromRoot {
		current = e.root
	}
	matches, err := e.follow(q.steps, current, why)
	switch {
	case err != nil:
		return nil, err
	case !q.isDefinite():
		return ArrayOf(matches...), nil
	case len(matches) == 0:
		return nil, ErrNotFound
	}
	return matches[0], nil
}

func (e *evaluation) follow(steps []step, from *Value, why purpose) ([]*Value, error) {
	matches, definite := []*Value{from}, true
	for i := range steps {
		s, last := &steps[i], i == len(steps)-1
		var next []*Value
		for _, v := range matches {
			err := s.check(v, definite, last, why)
			if err == nil {
				next, err = e.apply(next, s, v, last && why != forChange)
			}
			if err != nil {
				return nil, err
			}
		}
		matches, definite = next, definite && s.isDefinite(last)
	}
	return matches, nil
}

// check tells a missing path from one without matches. Up to its first indefinite step, a path must exist.
func (s *step) check(v *Value, definite, last bool, why purpose) error {
	lacksName := func() bool {
		return slices.ContainsFunc(s.names, func(name string) bool { return v.Get(name) == nil })
	}
	switch {
	case s.scan:
	case why == forPresence && v.kind == Object && lacksName():
		return ErrNotFound
	case !definite:
	case s.names != nil && v.kind != Object, s.onArrays && v.kind != Array, len(s.names) == 1 && !last && lacksName():
		return ErrNotFound
	case s.filter != nil && v.IsScalar():
		return mismatchError(fmt.Sprintf("a filter needs an array or an object, not %v", v.kind))
	}
	return nil
}

// A mismatchError is a step on the wrong kind of value. Inside a filter it only means no match.
type mismatchError string

func (m mismatchError) Error() string { return string(m) }

// apply appends the matches of one step. With merge, several names give one object.
func (e *evaluation) apply(to []*Value, s *step, v *Value, merge bool) (_ []*Value, err error) {
	before := len(to)
	merge = merge && len(s.names) > 1
	switch {
	case s.call != nil:
		var result *Value
		if result, err = e.call(s.call, v); result != nil {
			to = append(to, result)
		}
	case s.filter != nil:
		to, err = e.filter(to, s, v)
	case merge && v.kind == Object:
		if merged := s.merge(v); !s.scan || len(merged.Items()) == len(s.names) {
			to = append(to, merged)
		}
	default:
		to = s.choose(to, v)
	}
	if err == nil {
		err = e.spend(1 + len(to) - before)
	}
	if len(to) > MaxValues {
		err = errTooMuch
	}
	for i := 0; s.scan && err == nil && i < len(v.Items()); i++ {
		to, err = e.apply(to, s, v.Items()[i], merge)
	}
	return to, err
}

func (s *step) merge(v *Value) *Value {
	merged := NewObject()
	for _, name := range s.names {
		if item := v.Get(name); item != nil {
			merged.Put(name, item)
		}
	}
	return merged
}

// filter tests an object itself, and an array's elements. A scan leaves nested elements for when it gets to them.
func (e *evaluation) filter(to []*Value, s *step, v *Value) ([]*Value, error) {
	candidates := v.Items()
	if v.kind == Object {
		candidates = []*Value{v}
	}
	for _, candidate := range candidates {
		if s.scan && v.kind == Array && !candidate.IsScalar() {
			continue
		}
		ok, err := s.filter(e, candidate)
		if _, mismatch := errors.AsType[mismatchError](err); mismatch {
			continue
		}
		if err != nil {
			return nil, err
		}
		if ok {
			to = append(to, candidate)
		}
	}
	return to, e.spend(len(candidates))
}

// An operand gives a value in a filter or a call, or nil for a missing path.
type operand func(e *evaluation, current *Value) (*Value, error)

func (q *query) operand(why purpose) operand {
	return func(e *evaluation, current *Value) (*Value, error) {
		if v, ok := e.known[q]; ok {
			return v, nil
		}
		v, err := e.resultFor(q, current, why)
		if errors.Is(err, ErrNotFound) {
			err = nil
		}
		if q.fromRoot && err == nil {
			if e.known == nil {
				e.known = map[*query]*Value{}
			}
			e.known[q] = v
		}
		return v, err
	}
}
