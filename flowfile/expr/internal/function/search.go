package function

import (
	"strings"

	"github.com/weirflow/weir/flowfile/javaregex"
)

func searchFunctions() []Function {
	sought := parameters{{"text", Text}}
	onText := func(holds func(text, sought string) bool) func(a, b Value) bool {
		return func(a, b Value) bool { return holds(a.text, b.text) }
	}
	return []Function{
		test("startsWith", "Whether it starts with text.", Text, sought, onText(strings.HasPrefix)),
		test("endsWith", "Whether it ends with text.", Text, sought, onText(strings.HasSuffix)),
		test("contains", "Whether text occurs in it.", Text, sought, onText(strings.Contains)),
		match("find", "some part", (*javaregex.Pattern).OccursIn),
		match("matches", "all", (*javaregex.Pattern).Matches),
		position("indexOf", "first", strings.Index),
		position("lastIndexOf", "last", strings.LastIndex),
		{
			Name: "replace", Doc: "With every occurrence of text replaced.", Subject: Text, Result: Text,
			Parameters: parameters{{"text", Text}, {"replacement", Text}}, call: replace,
		},
		replaceMatches("replaceFirst", "the first match", (*javaregex.Replacement).First),
		replaceMatches("replaceAll", "every match", (*javaregex.Replacement).All),
		{
			Name: "replaceByPattern", Doc: "The value of the first regular expression in `'a.*:first,b.*:second'` that matches all of it, or else itself.",
			Subject: Text, Parameters: parameters{{"mappings", mappings}}, Result: Text, nullIs: passedOn, call: replaceByPattern,
		},
	}
}

func match(name, extent string, try func(*javaregex.Pattern, string) (bool, error)) Function {
	return Function{
		Name: name, Doc: "Whether a regular expression matches " + extent + " of it.",
		Subject: Text, Parameters: parameters{{"regex", Regexp}}, Result: Boolean, IfNull: BooleanOf(false), nullIs: theEnd,
		call: func(v Value, a []Value) (Value, error) {
			found, err := try(a[0].Regexp(), v.text)
			return BooleanOf(found), err
		},
	}
}

func position(name, which string, index func(text, sought string) int) Function {
	return Function{
		Name: name, Doc: "Where text occurs " + which + ", counted from 0, or -1.",
		Subject: Text, Parameters: parameters{{"text", Text}}, Result: Whole, IfNull: WholeOf(-1),
		call: func(v Value, a []Value) (Value, error) {
			if at := index(v.text, a[0].text); at >= 0 {
				return WholeOf(length(v.text[:at])), nil
			}
			return WholeOf(-1), nil
		},
	}
}

func replace(v Value, a []Value) (Value, error) {
	if len(v.text)+strings.Count(v.text, a[0].text)*(len(a[1].text)-len(a[0].text)) > MaxText {
		return v, ErrTooLong
	}
	return TextOf(strings.ReplaceAll(v.text, a[0].text, a[1].text)), nil
}

func replaceMatches(name, which string, apply func(*javaregex.Replacement, string, int) (string, error)) Function {
	return Function{
		Name: name, Doc: "With " + which + " of a regular expression replaced. `$1` stands for a group.",
		Subject: Text, Parameters: parameters{{"regex", Regexp}, {"replacement", Text}}, Result: Text,
		call: func(v Value, a []Value) (Value, error) {
			replacement, invalid := a[0].Regexp().Replacement(a[1].text)
			if invalid != nil {
				// Java looks at the replacement only when there is a match.
				if found, err := a[0].Regexp().OccursIn(v.text); !found {
					return v, err
				}
				return v, invalid
			}
			text, err := apply(replacement, v.text, MaxText)
			return TextOf(text), err
		},
	}
}

func replaceByPattern(v Value, a []Value) (Value, error) {
	if a[0].IsNull() {
		return v, nil
	}
	for _, m := range a[0].notation.mappings {
		if found, err := m.from.Matches(v.text); found || err != nil {
			return TextOf(m.to), err
		}
	}
	return v, nil
}
