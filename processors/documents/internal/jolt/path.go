package jolt

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

// A path is a place in dot notation, such as a.&1[#2].@(1,b).
type path []segment

type segment struct {
	isIndex bool
	// key is nil for [], which is the place after an array's end.
	key keyMaker
}

// A keyMaker gives a key from the trail, if there is one.
type keyMaker func(r *run) (key string, ok bool)

func parsePath(text string) (path, error) {
	if strings.Count(text, "@") > maxSpecDepth {
		return nil, fmt.Errorf("a path has more than %d lookups", maxSpecDepth)
	}
	var p path
	for rest := strings.TrimLeft(text, "."); rest != ""; rest = strings.TrimLeft(rest, ".") {
		end, err := segmentEnd(rest)
		if err != nil {
			return nil, err
		}
		s, err := parseSegment(rest[:end])
		if err != nil {
			return nil, err
		}
		p, rest = append(p, s), rest[end:]
	}
	return p, nil
}

func segmentEnd(text string) (int, error) {
	if text[0] != '[' && !strings.HasPrefix(text, "@(") {
		end := indexUnescaped(text, ".[")
		if end < 0 {
			end = len(text)
		}
		if lookup := indexUnescaped(text[:end], "@"); lookup > 0 {
			end = lookup
		}
		return end, nil
	}
	for end, depth := 0, 0; ; {
		next := indexUnescaped(text[end:], "[]()")
		if next < 0 {
			return 0, fmt.Errorf("a bracket in %.60q is never closed", text)
		}
		if end += next + 1; strings.IndexByte("[(", text[end-1]) >= 0 {
			depth++
		} else if depth--; depth == 0 {
			return end, nil
		}
	}
}

func parseSegment(text string) (s segment, err error) {
	if s.isIndex = text[0] == '['; s.isIndex {
		text = text[1 : len(text)-1]
	}
	switch up, isCount := indexOf(strings.TrimPrefix(text, "#")); {
	case text == "":
	case text[0] == '@':
		var l *lookup
		l, err = parseLookup(text)
		s.key = l.key
	case s.isIndex && isCount && text[0] == '#':
		s.key = func(r *run) (string, bool) { return strconv.Itoa(r.up(up).matches), true }
	case s.isIndex && !isCount && text[0] != '&':
		err = fmt.Errorf("[%.60s] is no index; write a number, &, # or @ there, or a backslash before the bracket", text)
	case has(text, "*"):
		err = errors.New("a path cannot have a *; use & for the key that it matched")
	default:
		s.key, err = parseTemplate(text)
	}
	return s, err
}

var referencePattern = regexp.MustCompile(`^[&$](?:(\d{1,4})|\((\d{1,4})(?:, *(\d{1,4}))?\))?`)

// parseReference reads &, &1, &(1) or &(1,2), or the same with $, from the start of a text.
func parseReference(text string) (_ keyMaker, rest string, err error) {
	found := referencePattern.FindStringSubmatch(text)
	if rest = text[len(found[0]):]; len(found[0]) == 1 && strings.HasPrefix(rest, "(") {
		return nil, "", fmt.Errorf("%.60q is no reference such as &(1,2)", text)
	}
	up, _ := strconv.Atoi(found[1] + found[2])
	part, _ := strconv.Atoi(found[3])
	return func(r *run) (string, bool) {
		parts := r.up(up).parts
		if part >= len(parts) {
			r.fail(fmt.Errorf("%s needs %d wildcards beside other text in the rule that matched %.60q", found[0], part, parts[0]))
			return "", false
		}
		return parts[part], true
	}, rest, nil
}

func literal(key string) keyMaker { return func(*run) (string, bool) { return key, true } }

// parseTemplate reads a key that may have references in it.
func parseTemplate(text string) (keyMaker, error) {
	var pieces []keyMaker
	for i := indexUnescaped(text, "&"); i >= 0; i = indexUnescaped(text, "&") {
		reference, rest, err := parseReference(text[i:])
		if err != nil {
			return nil, err
		}
		pieces, text = append(pieces, literal(unescape(text[:i])), reference), rest
	}
	pieces = append(pieces, literal(unescape(text)))
	return func(r *run) (key string, ok bool) {
		for _, piece := range pieces {
			text, ok := piece(r)
			if !ok || !r.afford(0, len(key)) {
				return "", false
			}
			key += text
		}
		return key, true
	}, nil
}

// A lookup reads the input: @(2,a.b) goes up two levels and then down a path.
type lookup struct {
	up   int
	path path
}

func parseLookup(text string) (l *lookup, err error) {
	l, inner := &lookup{}, text[1:]
	if strings.HasPrefix(inner, "(") {
		if !strings.HasSuffix(inner, ")") {
			return nil, fmt.Errorf("%.60q must end with its closing bracket", text)
		}
		inner = inner[1 : len(inner)-1]
	}
	levels, below, _ := strings.Cut(inner, ",")
	if up, ok := indexOf(levels); ok {
		l.up, inner = up, below
	}
	l.path, err = parsePath(inner)
	return l, err
}

func (l *lookup) find(r *run) value {
	v := r.up(l.up).value
	for _, s := range l.path {
		if s.key == nil || s.isIndex != is(v, jsonpath.Array) {
			return nil
		}
		key, ok := s.key(r)
		if !ok {
			return nil
		}
		v = child(v, key)
	}
	return v
}

// key spells a whole number without a fraction, so that 2.0 can be an index.
func (l *lookup) key(r *run) (string, bool) {
	v := l.find(r)
	if isNothing(v) || !v.IsScalar() {
		return "", false
	}
	if whole, fraction, _ := strings.Cut(v.Text(), "."); is(v, jsonpath.Number) && strings.Trim(fraction, "0") == "" {
		return whole, true
	}
	return v.Text(), true
}

// write puts a copy of v at the path below root. Values that meet in one place become an array.
// As in Jolt, nothing is written if a key cannot be made or the path runs into another kind of value.
func (p path) write(r *run, root, v value) {
	keys := make([]string, len(p))
	for i, s := range p {
		if s.key == nil {
			continue
		}
		key, ok := s.key(r)
		if _, isNumber := indexOf(key); !ok || s.isIndex && !isNumber {
			return
		}
		keys[i] = key
	}
	place := root
	for i, s := range p {
		if place = s.enter(r, place, keys[i]); place == nil {
			return
		}
	}
	switch v = r.copyOf(v, len(p)+1); place.Kind() {
	case jsonpath.Null:
		*place = *v
	case jsonpath.Array:
		place.Append(v)
	default:
		first := *place
		*place = *jsonpath.ArrayOf(&first, v)
	}
}

// enter returns the place of a key in v, which it makes if need be.
func (s segment) enter(r *run, v value, key string) value {
	if isNothing(v) {
		*v = *newContainer(s.isIndex)
	}
	switch {
	case v.IsScalar() || s.isIndex != is(v, jsonpath.Array):
		return nil
	case s.isIndex:
		i, ok := indexOf(key)
		if !ok {
			i = len(v.Items())
		}
		if !r.pad(v, i) {
			return nil
		}
		return v.Items()[i]
	case v.Get(key) == nil && r.afford(1, len(key)):
		v.Put(key, null())
	}
	return v.Get(key)
}
