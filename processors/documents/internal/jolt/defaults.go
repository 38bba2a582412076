package jolt

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A defaultRule fills in a value, or leads to more rules.
type defaultRule struct {
	key string
	// isArray says that the key ended in [], and so the keys below it are indexes.
	isArray bool
	value   value
	below   []*defaultRule
}

func compileDefaults(spec value) (operation, error) {
	asObject, err := compileDefaultRule("", spec)
	asArray, notForArrays := compileDefaultRule("[]", spec)
	return func(r *run, doc value) error {
		switch {
		case !is(doc, jsonpath.Array):
			asObject.fill(r, doc, 0)
		case notForArrays != nil:
			return errors.New(`the document is an array, so the keys of the default spec must be indexes or "*"`)
		default:
			asArray.fill(r, doc, 0)
		}
		return r.err
	}, err
}

func compileDefaultRule(key string, body value) (*defaultRule, error) {
	rule := &defaultRule{}
	if rule.key, rule.isArray = strings.CutSuffix(key, "[]"); !is(body, jsonpath.Object) {
		rule.value = body
		return rule, nil
	}
	for key, item := range body.All() {
		below, err := compileDefaultRule(key, item)
		if err != nil {
			return nil, under(key, err)
		}
		for alternative := range strings.SplitSeq(below.key, "|") {
			if _, ok := indexOf(alternative); rule.isArray && !ok && below.key != "*" {
				return nil, under(key, errors.New("a key below [] must be an index or *"))
			}
		}
		rule.below = append(rule.below, below)
	}
	slices.SortStableFunc(rule.below, func(a, b *defaultRule) int {
		if a.breadth() == 0 {
			return cmp.Compare(0, b.breadth())
		}
		return cmp.Or(cmp.Compare(a.breadth(), b.breadth()), strings.Compare(a.key, b.key))
	})
	return rule, nil
}

// breadth is 0 for a literal key, which alone is added if it is missing. The narrower rule comes first.
func (rule *defaultRule) breadth() int {
	if rule.key == "*" {
		return maxRules
	}
	return strings.Count(rule.key, "|")
}

func (rule *defaultRule) fill(r *run, v value, depth int) {
	switch {
	case !r.goesOn():
		return
	case isNothing(v) && rule.value != nil:
		*v = *r.copyOf(rule.value, depth)
	case isNothing(v):
		*v = *newContainer(rule.isArray)
	}
	if v.IsScalar() || rule.isArray != is(v, jsonpath.Array) {
		return
	}
	for _, below := range rule.below {
		for _, item := range below.places(r, v) {
			if item != nil {
				below.fill(r, item, depth+1)
			}
		}
	}
}

// places returns what the rule applies to in v, with nil for what is missing.
func (rule *defaultRule) places(r *run, v value) (places []value) {
	switch {
	case rule.key == "*":
		return v.Items()
	case rule.breadth() == 0:
		return []value{segment{isIndex: is(v, jsonpath.Array)}.enter(r, v, rule.key)}
	}
	for key := range strings.SplitSeq(rule.key, "|") {
		places = append(places, child(v, key))
	}
	return places
}
