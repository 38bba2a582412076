package jolt

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// An expression is the right side of a modify rule, or an argument. It gives nil if it has no value.
type expression func(r *run) value

func constant(v value) expression { return func(*run) value { return v } }

// parseExpressions takes a list for alternatives, unless it is empty.
func parseExpressions(body value) (list []expression, err error) {
	alternatives := []value{body}
	if is(body, jsonpath.Array) && len(body.Items()) > 0 {
		alternatives = body.Items()
	}
	for _, v := range alternatives {
		e := constant(v)
		if text := v.Text(); is(v, jsonpath.String) && strings.HasPrefix(text, "=") {
			e, err = parseCall(text[1:])
		} else if is(v, jsonpath.String) && strings.IndexAny(text, "@^") == 0 {
			e, err = parseArgument(text)
		}
		if err != nil {
			return nil, err
		}
		list = append(list, e)
	}
	return list, nil
}

func parseArgument(text string) (expression, error) {
	switch number := parseNumber(text); {
	case text == "", text[0] == '^':
		// ^ reads a context, and NiFi gives none.
		return constant(nil), nil
	case text[0] == '@':
		l, err := parseLookup(text)
		return l.find, err
	case len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'':
		return constant(jsonpath.StringOf(text[1 : len(text)-1])), nil
	case booleanOf(text) != nil:
		return constant(booleanOf(text)), nil
	case number != nil:
		return constant(number), nil
	}
	return constant(jsonpath.StringOf(text)), nil
}

// splitArguments cuts at the commas that are in neither quotes nor brackets.
func splitArguments(text string) (list []string) {
	start, depth, quoted := 0, 0, false
	for i, c := range text {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			list, start = append(list, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(list, strings.TrimSpace(text[start:]))
}

func parseCall(text string) (expression, error) {
	name, rest, hasArguments := strings.Cut(text, "(")
	f := functionNamed(strings.TrimSpace(name))
	if f == nil {
		return nil, fmt.Errorf("there is no function %.60q", name)
	}
	// Without brackets, a function takes the value that it is to replace.
	args := []expression{func(r *run) value { return r.up(0).value }}
	if hasArguments {
		inner, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
		if args = nil; !closed {
			return nil, fmt.Errorf("the call of %s must end with its closing bracket", name)
		}
		for _, text := range splitArguments(inner) {
			arg, err := parseArgument(text)
			if err != nil {
				return nil, err
			}
			args = append(args, arg)
		}
	}
	return func(r *run) value {
		values := make([]value, 0, len(args))
		for _, arg := range args {
			if v := arg(r); v != nil {
				values = append(values, v)
			} else if len(args) > 1 {
				values = append(values, null())
			}
		}
		r.steps += len(args)
		return f(r, values)
	}, nil
}
