package flat

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

var errTaken = errors.New("another key has put a value in its place")

type unflattener struct {
	Style
	// vacant has the nulls that only fill a place, and made counts them.
	vacant map[*jsonpath.Value]bool
	made   int
}

// Unflatten takes the keys of every object in doc apart. Elements that no key names are null.
func (s Style) Unflatten(doc *jsonpath.Value) (*jsonpath.Value, error) {
	return (&unflattener{Style: s, vacant: map[*jsonpath.Value]bool{}}).unflatten(doc, 0)
}

func (u *unflattener) unflatten(v *jsonpath.Value, depth int) (_ *jsonpath.Value, err error) {
	if v.Kind() != jsonpath.Object || len(v.Items()) == 0 {
		for i, item := range v.Items() {
			if v.Items()[i], err = u.unflatten(item, depth+1); err != nil {
				return nil, err
			}
		}
		return v, nil
	}
	root := u.vacancy()
	for key, item := range v.All() {
		place, below, err := u.find(root, key, depth)
		if err != nil {
			return nil, fmt.Errorf("the key %.80q: %w", key, err)
		}
		if item, err = u.unflatten(item, below); err != nil {
			return nil, err
		}
		delete(u.vacant, place)
		*place = *item
	}
	return root, nil
}

func (u *unflattener) vacancy() *jsonpath.Value {
	v := &jsonpath.Value{}
	u.vacant[v] = true
	u.made++
	return v
}

// find makes the place of a key, and returns it with its depth.
func (u *unflattener) find(place *jsonpath.Value, key string, depth int) (_ *jsonpath.Value, _ int, err error) {
	for rest, more := key, true; more; more = rest != "" {
		if depth++; depth > jsonpath.MaxDepth {
			return nil, 0, fmt.Errorf("it would be nested more than %d deep", jsonpath.MaxDepth)
		}
		var p part
		p, rest = u.cut(rest)
		if place, err = u.enter(place, p); err != nil {
			return nil, 0, err
		}
	}
	if !u.vacant[place] {
		return nil, 0, errTaken
	}
	return place, depth, nil
}

// maxGap bounds the nulls that fill arrays, which a short key could ask for by the billion.
const maxGap = 1_000_000

func (u *unflattener) enter(v *jsonpath.Value, p part) (*jsonpath.Value, error) {
	kind := jsonpath.Object
	if p.isIndex {
		kind = jsonpath.Array
	}
	if u.vacant[v] {
		delete(u.vacant, v)
		if *v = *jsonpath.NewObject(); p.isIndex {
			*v = *jsonpath.ArrayOf()
		}
	}
	switch {
	case v.Kind() != kind:
		return nil, errTaken
	case u.made > jsonpath.MaxValues:
		return nil, fmt.Errorf("the document would have more than %d values", jsonpath.MaxValues)
	case !p.isIndex:
		if v.Get(p.name) == nil {
			v.Put(p.name, u.vacancy())
		}
		return v.Get(p.name), nil
	}
	index, err := strconv.Atoi(p.name)
	if err != nil || index-len(v.Items()) > maxGap-len(u.vacant) {
		return nil, fmt.Errorf("it would leave more than %d elements empty", maxGap)
	}
	for len(v.Items()) <= index {
		v.Append(u.vacancy())
	}
	return v.Items()[index], nil
}

// A part of a joined key is a name or an index.
type part struct {
	name    string
	isIndex bool
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// cut returns the first part of a key. A bracket that holds neither an index nor a quoted name is a character like any other.
func (u *unflattener) cut(key string) (_ part, rest string) {
	key = strings.TrimPrefix(key, u.Separator)
	if p, rest, ok := bracketed(key); ok {
		return p, rest
	}
	end := 0
	for end < len(key) && !strings.HasPrefix(key[end:], u.Separator) {
		if _, _, ok := bracketed(key[end:]); ok {
			break
		}
		if strings.HasPrefix(key[end:], `["`) {
			// It is never closed, and so is no later one; searching again for each would take long.
			before, _, _ := strings.Cut(key[end:], u.Separator)
			end += len(before)
			break
		}
		end++
	}
	return part{key[:end], u.Mode == DotNotation && isDigits(key[:end])}, key[end:]
}

func bracketed(key string) (p part, rest string, ok bool) {
	if quoted, isQuoted := strings.CutPrefix(key, `["`); isQuoted {
		p.name, rest, ok = strings.Cut(quoted, `"]`)
		return p, rest, ok
	}
	inner, isOpen := strings.CutPrefix(key, "[")
	if !isOpen {
		return p, key, false
	}
	after := strings.TrimLeft(inner, " 0123456789")
	p = part{strings.TrimSpace(inner[:len(inner)-len(after)]), true}
	rest, ok = strings.CutPrefix(after, "]")
	return p, rest, ok && isDigits(p.name)
}
