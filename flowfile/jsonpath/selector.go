package jsonpath

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ohler55/ojg/jp"
)

// parseSelector parses what stands in square brackets, unless it is a filter.
func parseSelector(text string) (step, error) {
	inner := strings.TrimSpace(text[1 : len(text)-1])
	if !strings.ContainsAny(inner, `'"`) {
		inner = strings.ReplaceAll(inner, " ", "")
	}
	invalid := fmt.Errorf("%.40s is no quoted name, index, slice or *", text)
	if strings.ContainsAny(inner[:min(1, len(inner))], "(?") {
		return step{}, invalid
	}
	x, err := jp.ParseString("[" + inner + "]")
	if err != nil || len(x) != 1 {
		return step{}, invalid
	}
	s := step{selector: x}
	switch f := x[0].(type) {
	case jp.Child:
		s.names = []string{string(f)}
	case jp.Nth:
		s.onArrays, s.single = true, true
	case jp.Slice:
		s.onArrays = true
		if strings.Count(strings.TrimSuffix(inner, ":"), ":") > 1 {
			return s, errors.New("a slice takes no step")
		}
	case jp.Union:
		for _, member := range f {
			if name, ok := member.(string); ok {
				s.names = append(s.names, name)
			} else {
				s.onArrays = true
			}
		}
		if s.onArrays && s.names != nil {
			return s, errors.New("names and indexes cannot share one pair of brackets")
		}
	case jp.Wildcard:
	default:
		return s, invalid
	}
	return s, nil
}

func nameStep(name string) step { return step{selector: jp.C(name), names: []string{name}} }

func wildcardStep() step { return step{selector: jp.W()} }

func (s *step) isWildcard() bool {
	return s.selector != nil && s.names == nil && !s.onArrays && !s.scan
}

// choose appends what a selector picks from v.
func (s *step) choose(to []*Value, v *Value) []*Value {
	if v.IsScalar() {
		return to
	}
	// One name is by far the commonest step, and ojg allocates for each use.
	if len(s.names) == 1 {
		if item := v.Get(s.names[0]); item != nil {
			to = append(to, item)
		}
		return to
	}
	var data any = indexed{v}
	if v.kind == Object {
		data = keyed{v}
	}
	for _, item := range s.selector.Get(data) {
		to = append(to, item.(*Value))
	}
	return to
}

// keyed shows an object to ojg.
type keyed struct{ v *Value }

func (k keyed) Keys() []string { return k.v.nested.keys }

func (k keyed) ValueForKey(key string) (any, bool) {
	item := k.v.Get(key)
	return item, item != nil
}

func (k keyed) SetValueForKey(key string, item any) { k.v.Put(key, item.(*Value)) }

func (k keyed) RemoveValueForKey(key string) {
	k.v.DeleteFunc(func(other string, _ *Value) bool { return other == key })
}

// indexed shows an array to ojg.
type indexed struct{ v *Value }

func (x indexed) Size() int { return len(x.v.Items()) }

func (x indexed) ValueAtIndex(i int) any { return x.v.Items()[i] }

func (x indexed) SetValueAtIndex(i int, item any) { x.v.Items()[i] = item.(*Value) }
