package jolt

import (
	"errors"
	"slices"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A cardinality makes a value ONE or MANY, and then applies more rules to what is in it.
type cardinality struct {
	wanted  string
	literal map[string]*cardinality
	globs   []cardinalityGlob
}

type cardinalityGlob struct {
	*glob
	*cardinality
}

func compileCardinality(spec value) (operation, error) {
	rule, err := compileCardinalityRule(spec)
	return func(r *run, doc value) error {
		rule.apply(r, doc)
		return r.err
	}, err
}

func compileCardinalityRule(spec value) (*cardinality, error) {
	if !is(spec, jsonpath.Object) {
		if spec.Text() != "ONE" && spec.Text() != "MANY" {
			return nil, errors.New(`it takes "ONE", "MANY" or more rules`)
		}
		return &cardinality{wanted: spec.Text()}, nil
	}
	rule := &cardinality{literal: map[string]*cardinality{}}
	err := eachRule(spec, func(key string, body value) error {
		below, err := compileCardinalityRule(body)
		switch {
		case err != nil:
		case key == "@" && is(body, jsonpath.Object):
			err = errors.New(`it takes "ONE" or "MANY"`)
		case key == "@":
			rule.wanted = below.wanted
		case has(key, "*"):
			var g *glob
			g, err = compileGlob(key)
			rule.globs = append(rule.globs, cardinalityGlob{g, below})
		default:
			rule.literal[key] = below
		}
		return err
	})
	slices.SortFunc(rule.globs, func(a, b cardinalityGlob) int { return bySpecificity(a.source, b.source) })
	return rule, err
}

func (rule *cardinality) apply(r *run, v value) {
	switch isArray := is(v, jsonpath.Array); {
	case rule.wanted == "ONE" && isArray && len(v.Items()) == 0:
		*v = *null()
	case rule.wanted == "ONE" && isArray:
		*v = *v.Items()[0]
	case rule.wanted == "MANY" && isNothing(v):
		*v = *jsonpath.ArrayOf()
	case rule.wanted == "MANY" && !isArray && r.afford(1, 0):
		only := *v
		*v = *jsonpath.ArrayOf(&only)
	}
	for key, item := range v.All() {
		below := rule.literal[key]
		for i := 0; r.goesOn() && below == nil && i < len(rule.globs); i++ {
			if rule.globs[i].match(key) != nil {
				below = rule.globs[i].cardinality
			}
		}
		if below != nil {
			below.apply(r, item)
		}
	}
}
