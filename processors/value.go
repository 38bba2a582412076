package processors

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/names"
)

// Shape is the sort of a Value.
type Shape uint8

// The shapes.
const (
	Unset Shape = iota
	Scalar
	List
	Object
)

// A Value is a setting as it was typed. It is not parsed until a processor is
// built, so that a parameter can stand for a number and a faulty one can be kept.
type Value struct {
	Shape  Shape
	Text   string
	Items  []Value
	Fields []Setting
	// Line is where it stands in the flow file, or 0.
	Line int
}

// A Setting is a key with its value.
type Setting struct {
	Key   string
	Value Value
}

// A Component is the settings of one processor or service.
type Component struct {
	Type string
	// Properties are those of the type, and Dynamic those that the user names.
	Properties, Dynamic []Setting
	Line                int
}

// Pick returns the fields of an object that have the given keys, in that order.
// Keys match whatever their case and punctuation. Any other key is a problem,
// and so is a value that is neither an object nor unset.
func (v Value) Pick(keys ...string) (picked []Value, problems []Problem) {
	picked = make([]Value, len(keys))
	if v.Shape != Object && v.Shape != Unset {
		return picked, []Problem{{Line: v.Line, Message: "expected keys with values, such as " + keys[0] + ": …"}}
	}
	seen := make([]bool, len(keys))
	for _, field := range v.Fields {
		switch i := names.Index(field.Key, keys); {
		case i < 0:
			problems = append(problems, Problem{Line: field.Value.Line, Message: fmt.Sprintf("unknown key %q%s", field.Key, keyHint(field.Key, keys))})
		case seen[i]:
			problems = append(problems, Problem{Line: field.Value.Line, Message: keys[i] + " is set twice"})
		default:
			picked[i], seen[i] = field.Value, true
		}
	}
	return picked, problems
}

func keyHint(key string, keys []string) string {
	hint := names.Hint(key, keys)
	if !slices.Contains(keys, "properties") {
		return hint
	}
	if _, likely := names.Nearest(key, keys); likely {
		return hint + " If it is a property, put it under properties"
	}
	return "; if it is a property, put it under properties, or else" + strings.TrimPrefix(hint, ";")
}

// NewComponent makes a component from the values of its keys type, properties and dynamic.
func NewComponent(line int, typeName, properties, dynamic Value) (Component, []Problem) {
	var problems []Problem
	for i, v := range []Value{properties, dynamic} {
		if v.Shape != Object && v.Shape != Unset {
			problems = append(problems, Problem{Line: v.Line, Message: []string{"properties", "dynamic"}[i] + " must be keys with values"})
		}
	}
	return Component{Type: typeName.Text, Properties: properties.Fields, Dynamic: dynamic.Fields, Line: line}, problems
}

// Component reads an object that has only the keys of a component.
func (v Value) Component() (Component, []Problem) {
	parts, problems := v.Pick("type", "properties", "dynamic")
	c, more := NewComponent(v.Line, parts[0], parts[1], parts[2])
	return c, append(problems, more...)
}

func (p *Property) choose(text string) (string, error) {
	var values, labels []string
	for _, c := range p.Choices {
		values, labels = append(values, c.Value), append(labels, c.Label)
	}
	for _, spellings := range [][]string{values, labels} {
		if i := names.Index(strings.TrimSpace(text), spellings); i >= 0 {
			return values[i], nil
		}
	}
	return "", fmt.Errorf("unknown value %q%s", text, names.Hint(text, values))
}
