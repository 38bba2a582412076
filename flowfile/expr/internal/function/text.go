package function

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func textFunctions() []Function {
	return []Function{
		change("toUpper", "In upper case.", changeCase(strings.ToUpper, cases.Upper)),
		change("toLower", "In lower case.", changeCase(strings.ToLower, cases.Lower)),
		change("trim", "Without white space at either end.", func(text string) (string, error) { return trim(text), nil }),
		change("toString", "As text.", func(text string) (string, error) { return text, nil }),
		{
			Name: "length", Doc: "The number of characters. As in Java, most emoji count as two.", Subject: Text, Result: Whole, IfNull: WholeOf(0),
			call: func(v Value, _ []Value) (Value, error) { return WholeOf(length(v.text)), nil },
		},
		{
			Name: "substring", Doc: "The part from start, counted from 0, to just before end. Empty if either is out of range.",
			Subject: Text, Parameters: parameters{{"start", Whole}, {"end", Whole}}, optional: 1, Result: Text, IfNull: TextOf(""), call: substring,
		},
		cut("substringBefore", "before the first", strings.Index, false),
		cut("substringBeforeLast", "before the last", strings.LastIndex, false),
		cut("substringAfter", "after the first", strings.Index, true),
		cut("substringAfterLast", "after the last", strings.LastIndex, true),
		attach("append", "With text at its end.", func(subject, text string) string { return subject + text }),
		attach("prepend", "With text at its start.", func(subject, text string) string { return text + subject }),
		pad("padLeft", "start", func(subject, filling string) string { return filling + subject }),
		pad("padRight", "end", func(subject, filling string) string { return subject + filling }),
		{
			Name: "repeat", Doc: "Repeated so many times, or a random number of times up to most.", Subject: Text, Result: Text, IfNull: TextOf(""),
			Parameters: parameters{{"times", Whole}, {"most", Whole}}, optional: 1, Varies: func(arguments int) bool { return arguments == 2 }, call: repeat,
		},
		{Name: "evaluateELString", Doc: "With the expressions in it filled in. Use it only on text that you trust.", Subject: Text, Result: Text},
	}
}

// change makes a function from text to text.
func change(name, doc string, apply func(string) (string, error)) Function {
	return Function{Name: name, Doc: doc, Subject: Text, Result: Text, call: func(v Value, _ []Value) (Value, error) {
		text, err := apply(v.text)
		return TextOf(text), err
	}}
}

func changeCase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(string) (string, error) {
	return func(text string) (string, error) {
		if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return full(language.Und).String(text), nil
		}
		return ascii(text), nil
	}
}

// length counts in UTF-16, as Java does.
func length(text string) (n int64) {
	for _, r := range text {
		n += int64(utf16.RuneLen(r))
	}
	return n
}

// offset returns the byte at a position in UTF-16. Within a character, that is its start.
func offset(text string, position int64) int {
	for at, r := range text {
		if position -= int64(utf16.RuneLen(r)); position < 0 {
			return at
		}
	}
	return len(text)
}

func substring(v Value, a []Value) (Value, error) {
	size := length(v.text)
	start, end := a[0].number, cmp.Or(a[1], WholeOf(size)).number
	if start < 0 || start > end || end > size {
		return TextOf(""), nil
	}
	return TextOf(v.text[offset(v.text, start):offset(v.text, end)]), nil
}

func cut(name, where string, index func(text, sought string) int, keepsEnd bool) Function {
	return Function{
		Name: name, Doc: "The part " + where + " occurrence of text, or all if there is none.",
		Subject: Text, Parameters: parameters{{"text", Text}}, Result: Text, IfNull: TextOf(""), nullIs: passedOn,
		call: func(v Value, a []Value) (Value, error) {
			switch at := index(v.text, a[0].text); {
			case at < 0, a[0].text == "":
				return v, nil
			case keepsEnd:
				return TextOf(v.text[at+len(a[0].text):]), nil
			default:
				return TextOf(v.text[:at]), nil
			}
		},
	}
}

func attach(name, doc string, join func(subject, text string) string) Function {
	return Function{
		Name: name, Doc: doc, Subject: Text, Parameters: parameters{{"text", Text}}, Result: Text, takesNull: true, nullIs: passedOn,
		call: func(v Value, a []Value) (Value, error) { return TextOf(join(v.text, a[0].text)), nil },
	}
}

func pad(name, where string, join func(subject, filling string) string) Function {
	return Function{
		Name: name, Doc: "Filled up to a length at its " + where + ", with padding or else with underscores.",
		Subject: Text, Parameters: parameters{{"length", Whole}, {"padding", Text}}, optional: 1, Result: Text, nullIs: passedOn,
		call: func(v Value, a []Value) (Value, error) {
			lacking, padding := max(a[0].number, 0)-length(v.text), cmp.Or(a[1].text, "_")
			if lacking <= 0 || a[0].number > math.MaxInt32 {
				return v, nil
			}
			filling, err := repeated(padding, lacking/length(padding))
			return TextOf(join(v.text, filling+padding[:offset(padding, lacking%length(padding))])), err
		},
	}
}

func repeated(text string, times int64) (string, error) {
	if times > int64(MaxText/max(len(text), 1)) {
		return "", ErrTooLong
	}
	return strings.Repeat(text, int(times)), nil
}

func repeat(v Value, a []Value) (Value, error) {
	least, most := a[0].number, cmp.Or(a[1], a[0]).number
	if least < 1 || most < least {
		return v, errors.New("times must be at least 1, and no more than most")
	}
	text, err := repeated(v.text, least+rand.Int64N(most-least+1))
	return TextOf(text), err
}
