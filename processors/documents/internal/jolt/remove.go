package jolt

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A removal has the rules for one level. A rule with nil below it removes what it matches.
type removal struct {
	literal map[string][]*removal
	globs   []removalGlob
}

type removalGlob struct {
	*glob
	below *removal
}

func compileRemoval(spec value) (operation, error) {
	rules, err := compileRemovalRules(spec)
	return func(r *run, doc value) error {
		rules.apply(r, doc)
		return r.err
	}, err
}

func compileRemovalRules(spec value) (*removal, error) {
	rules := &removal{literal: map[string][]*removal{}}
	return rules, eachRule(spec, func(key string, body value) (err error) {
		var below *removal
		if is(body, jsonpath.Object) {
			below, err = compileRemovalRules(body)
		} else if !is(body, jsonpath.String) || strings.TrimSpace(body.Text()) != "" {
			err = errors.New(`it takes "" or more rules`)
		}
		if err != nil || !has(key, "*") {
			rules.literal[key] = append(rules.literal[key], below)
			return err
		}
		g, err := compileGlob(key)
		rules.globs = append(rules.globs, removalGlob{g, below})
		return err
	})
}

// apply uses every rule that matches, not only the first.
func (rules *removal) apply(r *run, v value) {
	v.DeleteFunc(func(key string, item value) (unwanted bool) {
		use := func(below *removal) {
			if unwanted = unwanted || below == nil; !unwanted && r.goesOn() {
				below.apply(r, item)
			}
		}
		for _, below := range rules.literal[key] {
			use(below)
		}
		for _, g := range rules.globs {
			if r.goesOn() && (g.pattern == nil || is(v, jsonpath.Object) && g.match(key) != nil) {
				use(g.below)
			}
		}
		return unwanted
	})
}
