package function

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxItems bounds a list that is held in memory item by item.
const maxItems = 1 << 20

func listFunctions() []Function {
	return []Function{
		{
			Name: "getDelimitedField", Subject: Text, Result: Text, IfNull: TextOf(""), optional: 4, call: delimitedField,
			Doc:        "A field of a line of CSV, counted from 1. The defaults are a comma, a double quote and a backslash. With strip, it loses its quotes and escapes.",
			Parameters: parameters{{"index", Whole}, {"delimiter", Text}, {"quote", Text}, {"escape", Text}, {"strip", Boolean}},
		},
		filterList("unique", "Without the items that repeat an earlier one.", func(items []string) []string {
			seen := map[string]bool{}
			return slices.DeleteFunc(items, func(item string) (repeats bool) {
				repeats, seen[item] = seen[item], true
				return repeats
			})
		}),
		filterList("compactDelimitedList", "Without its empty items.", func(items []string) []string {
			return slices.DeleteFunc(items, func(item string) bool { return item == "" })
		}),
		filterList("trimDelimitedList", "Without the empty items at either end.", func(items []string) []string {
			for len(items) > 0 && items[0] == "" {
				items = items[1:]
			}
			for len(items) > 0 && items[len(items)-1] == "" {
				items = items[:len(items)-1]
			}
			return items
		}),
	}
}

func filterList(name, doc string, filter func([]string) []string) Function {
	return Function{
		Name: name, Doc: doc, Subject: Text, Parameters: parameters{{"delimiter", Text}}, Result: Text, IfNull: TextOf(""), nullIs: passedOn,
		call: func(v Value, a []Value) (Value, error) {
			delimiter := a[0].text
			if delimiter == "" {
				return v, nil
			} else if strings.Count(v.text, delimiter) >= maxItems {
				return v, fmt.Errorf("a list can have at most %d items", maxItems)
			}
			return TextOf(strings.Join(filter(strings.Split(v.text, delimiter)), delimiter)), nil
		},
	}
}

func delimitedField(v Value, a []Value) (Value, error) {
	delimiter, quote, escape := cmp.Or(a[1], TextOf(",")).text, cmp.Or(a[2], TextOf(`"`)).text, cmp.Or(a[3], TextOf(`\`)).text
	if slices.ContainsFunc([]string{delimiter, quote, escape}, func(c string) bool { return utf8.RuneCountInString(c) != 1 }) ||
		delimiter == quote || delimiter == escape || quote == escape {
		return v, errors.New("the delimiter, the quote and the escape must be three different single characters")
	}
	var field strings.Builder
	ahead, isQuoted, isEscaped := max(a[0].number, 0)-1, false, false
	for c := range strings.SplitSeq(v.text, "") {
		isMarkup := !isEscaped && (c == quote || c == escape)
		switch {
		case ahead < 0:
			return TextOf(field.String()), nil
		case c == delimiter && !isEscaped && !isQuoted:
			ahead--
		case ahead == 0 && (!isMarkup || !a[4].IsTrue()):
			field.WriteString(c)
		}
		isQuoted, isEscaped = isQuoted != (isMarkup && c == quote), isMarkup && c == escape
	}
	return TextOf(field.String()), nil
}

func severalFunctions() []Function {
	several := func(name, doc string, p ...Parameter) Function {
		return Function{Name: name, Doc: doc, Subject: Nothing, Parameters: p, Result: Several, repeats: len(p) == 1}
	}
	attributes := func(name, doc string, p Parameter) Function {
		f := several(name, doc, p)
		f.Varies = always
		return f
	}
	name, regex, text := Parameter{"name", Text}, Parameter{"regex", Regexp}, Parameter{"text", Text}
	return []Function{
		attributes("anyAttribute", "Whether the test that follows holds for one of these attributes.", name),
		attributes("allAttributes", "Whether it holds for all of them. Or it goes on to join or count.", name),
		attributes("anyMatchingAttribute", "Like anyAttribute, for the attributes whose whole name matches.", regex),
		attributes("allMatchingAttributes", "Like allAttributes, for the attributes whose whole name matches.", regex),
		several("anyDelineatedValue", "Like anyAttribute, for the pieces of text between the matches of a regular expression.", text, regex),
		several("allDelineatedValues", "Like allAttributes, for those pieces.", text, regex),
		{
			Name: "join", Doc: "The values as one text.", Subject: Text, Parameters: parameters{{"delimiter", Text}}, Result: Text,
			IfNull: TextOf(""), nullIs: passedOn, call: func(v Value, _ []Value) (Value, error) { return v, nil },
		},
		{
			Name: "count", Doc: "How many values are neither null nor false.", Subject: Any, Result: Whole, IfNull: WholeOf(0),
			call: func(v Value, _ []Value) (Value, error) { return WholeOf(Count(v)), nil },
		},
	}
}

// Count returns what one value adds to a count.
func Count(v Value) int64 {
	if v.IsNull() || v == BooleanOf(false) {
		return 0
	}
	return 1
}
