package jolt

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf16"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/flowfile/jsonpath"
)

// maxPadding is Jolt's: a wider padding does nothing.
const maxPadding = 500

func textFunction(name string) function {
	switch name {
	case "toLower":
		return onStrings(func(s string) string { return cases.Lower(language.Und).String(s) })
	case "toUpper":
		return onStrings(func(s string) string { return cases.Upper(language.Und).String(s) })
	case "trim":
		return onStrings(func(s string) string { return strings.TrimFunc(s, func(c rune) bool { return c <= ' ' }) })
	case "toString":
		return onEach(func(r *run, v value) value { return jsonpath.StringOf(r.text(v)) })
	case "toBoolean":
		return onEach(func(_ *run, v value) value { return booleanOf(v.Text()) })
	case "concat":
		return onList(func(r *run, list []value) value { return join(r, jsonpath.StringOf(""), list) })
	case "join":
		return led(join)
	case "split":
		return onList(splitText)
	case "substring":
		return onList(substring)
	case "leftPad":
		return padding(func(text, filler string) string { return filler + text })
	case "rightPad":
		return padding(func(text, filler string) string { return text + filler })
	}
	return nil
}

func onStrings(change func(string) string) function {
	return onEach(func(r *run, v value) value {
		if !is(v, jsonpath.String) {
			return nil
		}
		return jsonpath.StringOf(change(r.text(v)))
	})
}

func booleanOf(text string) value {
	if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
		return jsonpath.BoolOf(isTrue)
	}
	return nil
}

// text spells a value as Java does: [a, b] and {k=v}.
func (r *run) text(v value) string {
	if v.IsScalar() {
		if !r.afford(0, len(v.Text())) {
			return ""
		}
		return v.Text()
	}
	var parts []string
	for key, item := range v.All() {
		if key += "="; is(v, jsonpath.Array) {
			key = ""
		}
		if r.afford(0, len(key)+2) {
			parts = append(parts, key+r.text(item))
		}
	}
	if is(v, jsonpath.Array) {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// join passes over nulls and empty strings. As in Jolt, one at the end leaves a separator there.
func join(r *run, separator value, list []value) value {
	if !is(separator, jsonpath.String) {
		return nil
	}
	var joined strings.Builder
	for i, v := range list {
		if text := r.text(v); text != "" && !isNothing(v) {
			if joined.WriteString(text); i < len(list)-1 {
				joined.WriteString(r.text(separator))
			}
		}
	}
	return jsonpath.StringOf(joined.String())
}

// splitText takes a regular expression and a string, or a list of strings.
func splitText(r *run, args []value) value {
	if len(args) < 2 || !is(args[0], jsonpath.String) {
		return nil
	}
	marker, err := r.marker(args[0].Text())
	if err != nil {
		r.fail(err)
		return nil
	}
	return onEach(func(r *run, v value) value {
		if !is(v, jsonpath.String) {
			return nil
		}
		text := r.text(v)
		marked, err := marker.All(text, jsonpath.MaxSize)
		if err != nil {
			r.fail(err)
		}
		if !r.afford(strings.Count(marked, cutMark), 0) {
			return nil
		}
		return pieces(text, marked)
	})(r, args[1:])
}

// cutMark is in no string, since it is not UTF-8.
const cutMark = "\xff"

// A markerCache keeps the first few patterns, since they may come from the input.
type markerCache struct {
	sync.Map
	count atomic.Int64
}

const maxMarkers = 100

// marker returns what puts cutMark on both sides of each match.
func (r *run) marker(source string) (*javaregex.Replacement, error) {
	if known, ok := r.markers.Load(source); ok {
		return known.(*javaregex.Replacement), nil
	}
	pattern, err := javaregex.Compile(source)
	if err != nil {
		return nil, err
	}
	marker, err := pattern.Replacement(cutMark + "$0" + cutMark)
	if err == nil && r.markers.count.Add(1) <= maxMarkers {
		r.markers.Store(source, marker)
	}
	return marker, err
}

// pieces follows Java: empty pieces at the end are dropped, and so is one before an empty match at the start.
func pieces(text, marked string) value {
	list := jsonpath.ArrayOf()
	if text == "" {
		list.Append(jsonpath.StringOf(""))
		return list
	}
	var all []string
	for i, piece := range strings.Split(strings.TrimPrefix(marked, cutMark+cutMark), cutMark) {
		if i%2 == 0 {
			all = append(all, piece)
		}
	}
	for len(all) > 0 && all[len(all)-1] == "" {
		all = all[:len(all)-1]
	}
	for _, piece := range all {
		list.Append(jsonpath.StringOf(piece))
	}
	return list
}

// units are what Java counts in a string.
func units(text string) []uint16 { return utf16.Encode([]rune(text)) }

func substring(r *run, args []value) value {
	if len(args) != 3 || !is(args[0], jsonpath.String) {
		return nil
	}
	text := units(r.text(args[0]))
	start, hasStart := smallInt(args[1])
	end, hasEnd := smallInt(args[2])
	if !hasStart || !hasEnd || start < 0 || start >= end || end > len(text) {
		return nil
	}
	part := string(utf16.Decode(text[start:end]))
	if !slices.Equal(units(part), text[start:end]) {
		r.fail(errors.New("substring would cut a character in two"))
	}
	return jsonpath.StringOf(part)
}

func padding(add func(text, filler string) string) function {
	return led(func(r *run, text value, args []value) value {
		if len(args) < 2 || !is(text, jsonpath.String) || !is(args[1], jsonpath.String) || len(units(args[1].Text())) != 1 {
			return nil
		}
		width, ok := smallInt(args[0])
		if !ok || width <= 0 || width > maxPadding {
			return nil
		}
		return jsonpath.StringOf(add(text.Text(), strings.Repeat(args[1].Text(), max(0, width-len(units(r.text(text)))))))
	})
}
