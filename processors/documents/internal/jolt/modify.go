package jolt

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A mode says when modify writes. It is the character that chooses it for one key.
type mode byte

const (
	overwrite mode = '+'
	fillNull  mode = '~'
	define    mode = '_'
)

// allows is given nil for a value that is absent.
func (m mode) allows(old value) bool {
	return m == overwrite || old == nil || m == fillNull && isNothing(old)
}

// A modifyRule gives a key the first of some expressions that has a value, or leads to more rules.
type modifyRule struct {
	key  string
	glob *glob
	mode mode
	// isIndex is set for [1], and ifPresent for a key that ends in a question mark.
	isIndex, ifPresent bool

	expressions    []expression
	literal, globs []*modifyRule
	byKey          map[string]*modifyRule
}

func (m mode) compile(spec value) (operation, error) {
	root := &modifyRule{mode: m}
	return func(r *run, doc value) error {
		return r.walk(doc, func() { root.descend(r, doc) })
	}, root.parseRules(spec, m)
}

func (rule *modifyRule) parseRules(spec value, m mode) error {
	rule.byKey = map[string]*modifyRule{}
	err := eachRule(spec, func(key string, body value) error {
		below := &modifyRule{mode: m}
		err := below.parseKey(key)
		switch {
		case err != nil:
			return err
		case below.glob != nil:
			rule.globs = append(rule.globs, below)
		case len(rule.literal) > 0 && rule.literal[0].isIndex != below.isIndex:
			return errors.New("indexes and names cannot stand side by side")
		case rule.byKey[below.key] != nil:
			*rule.byKey[below.key] = *below
			below = rule.byKey[below.key]
		default:
			rule.literal, rule.byKey[below.key] = append(rule.literal, below), below
		}
		if is(body, jsonpath.Object) && len(body.Items()) > 0 {
			return below.parseRules(body, m)
		}
		below.expressions, err = parseExpressions(body)
		return err
	})
	slices.SortStableFunc(rule.globs, func(a, b *modifyRule) int { return bySpecificity(a.key, b.key) })
	return err
}

func (rule *modifyRule) parseKey(key string) (err error) {
	if key != "" && strings.IndexByte("+~_", key[0]) >= 0 {
		rule.mode, key = mode(key[0]), key[1:]
	}
	if !strings.HasSuffix(key, `\?`) {
		key, rule.ifPresent = strings.CutSuffix(key, "?")
	}
	switch rule.key = unescape(key); {
	case strings.HasPrefix(key, "["):
		rule.key = strings.TrimSuffix(key[1:], "]")
		if _, rule.isIndex = indexOf(rule.key); !rule.isIndex {
			return errors.New("an index is written as [1]")
		}
	case has(key, "@&") || strings.IndexAny(key, "$#") == 0:
		return errors.New(`a key here cannot use @, &, $ or #; write \\ before one that is an ordinary character`)
	case has(key, "*"):
		rule.glob, err = compileGlob(key)
	}
	return err
}

// descend applies the rules below this one to v, if it is of the kind that their keys are for.
func (rule *modifyRule) descend(r *run, v value) {
	if v.IsScalar() || len(rule.literal) > 0 && rule.literal[0].isIndex != is(v, jsonpath.Array) {
		return
	}
	size := len(v.Items())
	for _, below := range rule.literal {
		if i, _ := indexOf(below.key); below.isIndex && !below.ifPresent && !r.pad(v, i) {
			return
		}
	}
	for _, below := range rule.literal {
		below.apply(r, v, size, []string{below.key})
	}
	if len(rule.globs) == 0 {
		return
	}
	for key := range v.All() {
		// In the other modes, a wildcard also applies after a literal rule.
		if rule.mode == define && rule.byKey[key] != nil {
			continue
		}
		for i := 0; i < len(rule.globs) && r.goesOn(); i++ {
			if parts := rule.globs[i].glob.match(key); parts != nil {
				rule.globs[i].apply(r, v, size, parts)
				break
			}
		}
	}
}

// apply works on one key of a parent, which as an array had size elements before it was padded.
func (rule *modifyRule) apply(r *run, parent value, size int, parts []string) {
	place := child(parent, parts[0])
	old := place
	if i, _ := indexOf(parts[0]); is(parent, jsonpath.Array) && i >= size && isNothing(old) {
		old = nil
	}
	if !r.goesOn() || rule.ifPresent && old == nil {
		return
	}
	set := func(v value) {
		if place != nil {
			*place = *v
		} else if place = v; r.afford(1, len(parts[0])) {
			parent.Put(parts[0], v)
		}
	}
	if isNothing(old) && len(rule.literal) > 0 && rule.mode.allows(old) {
		set(newContainer(rule.literal[0].isIndex))
		old = place
	}
	r.push(old, parts)
	defer r.pop()
	if rule.expressions == nil && old != nil {
		rule.descend(r, old)
	}
	for i := 0; i < len(rule.expressions) && rule.mode.allows(old); i++ {
		if v := rule.expressions[i](r); v != nil {
			set(r.copyOf(v, len(r.trail)))
			return
		}
	}
}
