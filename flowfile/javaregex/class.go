package javaregex

import "strings"

// class reads from just after a "[" to just after its "]".
func (t *translator) class() set {
	defer t.enter()()
	var isNegated bool
	t.rest, isNegated = strings.CutPrefix(t.rest, "^")
	var members set
	common, empty := set{}.negated(), true
	for first := true; first || !t.takes("]"); first = false {
		switch {
		case !t.more():
			t.fail(`a [ is not closed; write \[ for that character`)
			return nil
		case t.takes("&&"):
			if !empty {
				common = common.intersect(members.tidy())
			}
			members, empty = nil, true
		case t.takes("["):
			members, empty = append(members, t.class()...), false
		default:
			members, empty = append(members, t.member()...), false
		}
		if len(members) > 1<<14 {
			members = members.tidy()
		}
	}
	if !empty {
		common = common.intersect(members.tidy())
	}
	if isNegated {
		return common.negated()
	}
	return common
}

// member reads a character, a range or an escaped class.
func (t *translator) member() set {
	from, isCharacter := t.endOfRange()
	if !isCharacter {
		return from
	}
	if t.sees("-]") || t.sees("-[") || !t.takes("-") || !t.more() {
		return t.folded(from)
	}
	to, isCharacter := t.endOfRange()
	if !isCharacter || to[0].lo < from[0].lo {
		t.fail(`the range that starts at %q has no end above it; write \- for a hyphen`, from[0].lo)
		return nil
	}
	return t.folded(set{{from[0].lo, to[0].lo}})
}

func (t *translator) endOfRange() (s set, isCharacter bool) {
	if r := t.next(); r != '\\' {
		return set{{r, r}}, true
	}
	return t.escapedSet()
}

// folded adds the other cases under (?i): of ASCII letters only, unless (?u) is on too.
func (t *translator) folded(s set) set {
	if !t.flags.has('i') {
		return s
	}
	return s.withCases(t.flags.has('u'))
}
