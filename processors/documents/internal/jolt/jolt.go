// Package jolt reshapes JSON by a specification in Jolt's language: shift, default,
// remove, cardinality, sort, the three forms of modify, and chains of these.
package jolt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors/internal/loosejson"
)

// MaxSpecSize is the most bytes in a specification.
const MaxSpecSize = 16 << 20

const (
	maxSpecDepth = 200
	maxRules     = 200_000
)

// In this package a nil value is one that is absent, as against null.
type value = *jsonpath.Value

func null() value { return &jsonpath.Value{} }

func is(v value, kind jsonpath.Kind) bool { return v != nil && v.Kind() == kind }

func isNothing(v value) bool { return v == nil || v.Kind() == jsonpath.Null }

// An operation changes doc in place.
type operation func(r *run, doc value) error

// A Transform is a compiled specification. It is safe for concurrent use.
type Transform struct {
	apply   operation
	markers markerCache
}

// Compile parses the specification of an operation, which is "chain" or a name that a chain uses.
// It may have comments. Of two equal keys the later counts.
func Compile(name, text string) (*Transform, error) {
	if name == "sort" {
		return &Transform{apply: sortKeys}, nil
	}
	spec, err := parseSpec(text)
	t := &Transform{}
	switch {
	case err != nil:
	case countRules(spec) > maxRules:
		err = fmt.Errorf("with its alternatives (|) it has more than %d rules", maxRules)
	case name == "chain":
		t.apply, err = compileChain(spec)
	default:
		t.apply, err = compileOperation(name, spec)
	}
	if err != nil {
		return nil, fmt.Errorf("the Jolt specification is not valid: %w", err)
	}
	return t, nil
}

// Apply changes doc. After an error it is half changed.
func (t *Transform) Apply(doc *jsonpath.Value) error { return t.apply(&run{markers: &t.markers}, doc) }

func parseSpec(text string) (value, error) {
	if len(text) > MaxSpecSize {
		return nil, fmt.Errorf("it is larger than %d MB", MaxSpecSize>>20)
	}
	text, err := loosejson.Uncomment(strings.TrimPrefix(text, "\ufeff"))
	if err != nil {
		return nil, err
	}
	if repeats := jsontext.AllowDuplicateNames(true); jsontext.Value(text).IsValid(repeats) {
		return readSpec(jsontext.NewDecoder(strings.NewReader(text), repeats))
	}
	return jsonpath.Parse(text)
}

// readSpec reads JSON that is known to be valid, but for repeated keys.
func readSpec(d *jsontext.Decoder) (value, error) {
	v := jsonpath.NewObject()
	switch kind := d.PeekKind(); {
	case d.StackDepth() > maxSpecDepth:
		return nil, fmt.Errorf("it is nested more than %d deep", maxSpecDepth)
	case kind == '[':
		v = jsonpath.ArrayOf()
	case kind != '{':
		raw, _ := d.ReadValue()
		return jsonpath.Parse(string(raw))
	}
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' && d.PeekKind() != '}' {
		var key, item value
		if is(v, jsonpath.Object) {
			key, _ = readSpec(d)
		}
		if item, err = readSpec(d); key != nil {
			v.Put(key.Text(), item)
		} else {
			v.Append(item)
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return v, err
}

func compileChain(spec value) (operation, error) {
	if !is(spec, jsonpath.Array) || len(spec.Items()) == 0 {
		return nil, errors.New(`a chain is a list such as [{"operation": "shift", "spec": {…}}]; for a bare spec, set joltTransform`)
	}
	steps := make([]operation, len(spec.Items()))
	for i, entry := range spec.Items() {
		err := errors.New(`it has no "operation"`)
		if name := entry.Get("operation"); name != nil {
			steps[i], err = compileOperation(name.Text(), entry.Get("spec"))
		}
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return func(r *run, doc value) error {
		for i, step := range steps {
			if err := step(r, doc); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		return nil
	}, nil
}

func compileOperation(name string, spec value) (operation, error) {
	var compile func(value) (operation, error)
	switch strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(name, "-beta"), "com.bazaarvoice.jolt."), "io.joltcommunity.jolt.") {
	case "sort", "Sortr":
		return sortKeys, nil
	case "shift", "Shiftr":
		compile = compileShift
	case "default", "Defaultr":
		compile = compileDefaults
	case "remove", "Removr":
		compile = compileRemoval
	case "cardinality", "CardinalityTransform":
		compile = compileCardinality
	case "modify-overwrite", "Modifier$Overwritr":
		compile = overwrite.compile
	case "modify-default", "Modifier$Defaultr":
		compile = fillNull.compile
	case "modify-define", "Modifier$Definr":
		compile = define.compile
	default:
		return nil, fmt.Errorf("there is no operation %.80q; Java classes cannot be used", name)
	}
	if !is(spec, jsonpath.Object) {
		return nil, fmt.Errorf("the spec of %s must be an object", name)
	}
	return compile(spec)
}

// eachRule calls add for each key of a spec, and for each alternative in "a|b".
func eachRule(spec value, add func(key string, body value) error) error {
	for keys, body := range spec.All() {
		for key := range strings.SplitSeq(keys, "|") {
			if err := add(key, body); err != nil {
				return under(keys, err)
			}
		}
	}
	return nil
}

func under(key string, err error) error { return fmt.Errorf("%.60q: %w", key, err) }

// countRules counts what lies below "a|b" twice, since it is compiled twice. It stops a little past maxRules.
func countRules(spec value) int {
	count := 1
	for keys, body := range spec.All() {
		count = min(count+(1+strings.Count(keys, "|"))*countRules(body), maxRules+1)
	}
	return count
}
