package jolt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A shiftRule is a key of a shift spec with what it leads to: more rules, or places in the output.
type shiftRule struct {
	key string
	// At most one of these is set. A rule with a source brings a value of its own, and matches no key.
	glob     *glob
	template keyMaker
	source   func(r *run) (v value, parts []string)

	below   *shiftRules
	outputs []path
}

type shiftRules struct {
	sourced, literal, computed []*shiftRule
	byKey                      map[string]*shiftRule
	// inSpecOrder lets the literal rules go first. Jolt does so, and it shows in the output, unless one could be a computed rule's match.
	inSpecOrder bool
}

func compileShift(spec value) (operation, error) {
	rules, err := compileShiftRules(spec)
	return func(r *run, doc value) error {
		out := null()
		err := r.walk(doc, func() { rules.apply(r, doc, out) })
		*doc = *out
		return err
	}, err
}

func compileShiftRules(spec value) (*shiftRules, error) {
	if len(spec.Items()) == 0 {
		return nil, errors.New("an empty object shifts nothing; write a path, or null")
	}
	rules := &shiftRules{byKey: map[string]*shiftRule{}}
	if err := eachRule(spec, rules.add); err != nil {
		return nil, err
	}
	rank := func(rule *shiftRule) int {
		if rule.glob != nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(rules.computed, func(a, b *shiftRule) int { return cmp.Or(rank(a)-rank(b), bySpecificity(a.key, b.key)) })
	if len(rules.computed)*len(rules.literal) > 10*maxRules {
		return nil, fmt.Errorf("%d keys with wildcards beside %d without are too many", len(rules.computed), len(rules.literal))
	}
	rules.inSpecOrder = !slices.ContainsFunc(rules.computed, func(c *shiftRule) bool {
		return c.glob == nil || slices.ContainsFunc(rules.literal, func(l *shiftRule) bool { return c.glob.match(l.key) != nil })
	})
	return rules, nil
}

func (rules *shiftRules) add(key string, body value) error {
	rule := &shiftRule{key: key}
	if err := cmp.Or(rule.parseKey(), rule.parseBody(body)); err != nil {
		return err
	}
	switch {
	case rule.source != nil && rule.below != nil && (key == "@" || key[0] != '@'):
		return errors.New("@, $ and # take a path, not more rules")
	case rule.source != nil:
		rules.sourced = append(rules.sourced, rule)
	case rule.glob != nil || rule.template != nil:
		rules.computed = append(rules.computed, rule)
	case rules.byKey[rule.key] != nil:
		*rules.byKey[rule.key] = *rule
	default:
		rules.literal, rules.byKey[rule.key] = append(rules.literal, rule), rule
	}
	return nil
}

func (rule *shiftRule) parseKey() (err error) {
	switch key := rule.key; {
	case strings.HasPrefix(key, "@"):
		var l *lookup
		l, err = parseLookup(key)
		rule.source = func(r *run) (value, []string) { return l.find(r), r.up(0).parts }
	case strings.HasPrefix(key, "$"):
		reference, rest, err := parseReference(key)
		if err != nil || rest != "" {
			return errors.New(`it is no reference such as $(1,2); write \\$ for that character`)
		}
		rule.source = keySource(reference)
	case strings.HasPrefix(key, "#") && len(key) > 1:
		rule.source = keySource(literal(unescape(key[1:])))
	case has(key, "@"), has(key, "&") && has(key, "*"):
		return errors.New(`a key cannot have @ inside it, or both & and *; write \\ before one that is an ordinary character`)
	case has(key, "&"):
		rule.template, err = parseTemplate(key)
	case has(key, "*"):
		rule.glob, err = compileGlob(key)
	default:
		rule.key = unescape(key)
	}
	return err
}

func keySource(key keyMaker) func(*run) (value, []string) {
	return func(r *run) (value, []string) {
		text, _ := key(r)
		return jsonpath.StringOf(text), []string{text}
	}
}

func (rule *shiftRule) parseBody(body value) (err error) {
	targets := []value{body}
	switch body.Kind() {
	case jsonpath.Null:
		return nil
	case jsonpath.Object:
		rule.below, err = compileShiftRules(body)
		return err
	case jsonpath.Array:
		targets = body.Items()
	}
	for _, target := range targets {
		if !is(target, jsonpath.String) {
			return fmt.Errorf("a path in the output is a string, not %v", target.Kind())
		}
		output, err := parsePath(target.Text())
		if err != nil {
			return err
		}
		rule.outputs = append(rule.outputs, output)
	}
	return nil
}

func (rules *shiftRules) apply(r *run, v, out value) {
	for _, rule := range rules.sourced {
		if found, parts := rule.source(r); found != nil {
			rule.apply(r, found, parts, out)
		}
	}
	switch {
	case isNothing(v):
	case v.IsScalar():
		// A scalar is matched like a key, which is how a spec tests a value.
		rules.offer(r, v.Text(), null(), out)
	case rules.inSpecOrder:
		rules.applyInSpecOrder(r, v, out)
	default:
		for key, item := range v.All() {
			rules.offer(r, key, item, out)
		}
	}
}

func (rules *shiftRules) applyInSpecOrder(r *run, v, out value) {
	for _, rule := range rules.literal {
		if item := child(v, rule.key); r.goesOn() && item != nil {
			rule.apply(r, item, []string{rule.key}, out)
		}
	}
	if len(rules.computed) == 0 {
		return
	}
	for key, item := range v.All() {
		if rules.byKey[key] == nil {
			rules.offer(r, key, item, out)
		}
	}
}

// offer applies the first rule that matches a key.
func (rules *shiftRules) offer(r *run, key string, v, out value) {
	if rule := rules.byKey[key]; rule != nil {
		rule.apply(r, v, []string{key}, out)
		return
	}
	for _, rule := range rules.computed {
		var parts []string
		if !r.goesOn() {
			return
		} else if rule.glob != nil {
			parts = rule.glob.match(key)
		} else if wanted, ok := rule.template(r); ok && wanted == key {
			parts = []string{key}
		}
		if parts != nil {
			rule.apply(r, v, parts, out)
			return
		}
	}
}

func (rule *shiftRule) apply(r *run, v value, parts []string, out value) {
	if !r.goesOn() {
		return
	}
	if rule.source != nil && rule.below == nil {
		// The lookups in its paths start from the value in hand, not from the one that it brings.
		r.push(r.up(0).value, parts)
	} else {
		r.push(v, parts)
	}
	if strings.HasPrefix(rule.key, "@") && rule.source != nil {
		// A lookup stands in its parent's place, and so shares the count.
		r.up(0).matches = r.up(1).matches
	}
	if rule.below != nil {
		rule.below.apply(r, v, out)
	}
	for _, output := range rule.outputs {
		output.write(r, out, v)
	}
	if rule.source != nil && rule.below != nil {
		r.up(1).matches = r.up(0).matches
	}
	if r.pop(); rule.source == nil || rule.below != nil {
		r.up(0).matches++
	}
}
