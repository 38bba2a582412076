package recordpath

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/weirflow/weir/flowfile/record"
)

// A side is the part of a text that a function works on.
type side bool

const (
	before side = false
	after  side = true
)

func plain(change func(string) string) func(*call) evaluator {
	return func(c *call) evaluator {
		return c.eachOrNull(func(_ *evaluation, _ *Match, v record.Value) (record.Value, error) {
			return record.StringOf(change(v.String())), nil
		})
	}
}

// upper and lower know the letters that change in number or with their place, such as ß and a final Σ.
func upper(s string) string {
	if utf8.RuneCountInString(s) == len(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func lower(s string) string {
	if utf8.RuneCountInString(s) == len(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

// offsetOf returns where character n starts, or the end.
func offsetOf(s string, n int) int {
	for at := range s {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}

func substring(c *call) evaluator {
	start, end := c.integer(1), c.integer(2)
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		from, hasStart := start(e, here)
		to, hasEnd := end(e, here)
		s := v.String()
		// -1 is the position after the last character.
		if from < 0 {
			from += utf8.RuneCountInString(s) + 1
		}
		if to < 0 {
			to += utf8.RuneCountInString(s) + 1
		}
		if !hasStart || !hasEnd || from < 0 || to <= from {
			return record.StringOf(""), nil
		}
		return record.StringOf(s[offsetOf(s, from):offsetOf(s, to)]), nil
	})
}

func cut(find func(text, mark string) int, keep side) func(*call) evaluator {
	return func(c *call) evaluator {
		mark := c.text(1)
		return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
			mark, _ := mark(e, here)
			s := v.String()
			switch at := find(s, mark); {
			case at < 0 || mark == "":
			case keep == before:
				s = s[:at]
			default:
				s = s[at+len(mark):]
			}
			return record.StringOf(s), nil
		})
	}
}

func replace(c *call) evaluator {
	search, replacement := c.text(1), c.text(2)
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		old, hasOld := search(e, here)
		with, hasNew := replacement(e, here)
		s := v.String()
		if hasOld && hasNew && e.affords(len(s)+strings.Count(s, old)*(len(with)-len(old))) {
			s = strings.ReplaceAll(s, old, with)
		}
		return record.StringOf(s), nil
	})
}

func pad(where side) func(*call) evaluator {
	return func(c *call) evaluator {
		length, filler := c.integer(1), c.text(2)
		return c.eachOrNull(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
			s := v.String()
			length, _ := length(e, here)
			filler, _ := filler(e, here)
			if filler == "" {
				filler = "_"
			}
			lacking, size := length-utf8.RuneCountInString(s), utf8.RuneCountInString(filler)
			if lacking <= 0 || !e.affords((lacking/size+1)*len(filler)) {
				return record.StringOf(s), nil
			}
			padding := strings.Repeat(filler, lacking/size) + filler[:offsetOf(filler, lacking%size)]
			if where == before {
				return record.StringOf(padding + s), nil
			}
			return record.StringOf(s + padding), nil
		})
	}
}

// A joiner strings together the values that are not null.
type joiner struct {
	text      []byte
	separator string
	// flatten takes an array for its elements.
	flatten, started bool
}

func (j *joiner) add(e *evaluation, v record.Value) {
	switch {
	case isNull(v) || !e.visit(1) || !e.affords(len(j.text)):
	case j.flatten && v.Kind() == record.Array:
		for _, item := range v.Items() {
			j.add(e, item)
		}
	default:
		if j.started {
			j.text = append(j.text, j.separator...)
		}
		j.text, j.started = v.AppendText(j.text, record.TimeFormats{}), true
	}
}

func (j *joiner) all(e *evaluation, here *Match, args []node) record.Value {
	for _, arg := range args {
		if arg.literal != nil {
			j.add(e, arg.literal.value)
			continue
		}
		for _, m := range arg.eval(e, here) {
			j.add(e, m.Value)
		}
	}
	text := string(j.text)
	e.made(text)
	return record.StringOf(text)
}

func concat(c *call) evaluator {
	args := c.args
	return c.one(func(e *evaluation, here *Match) record.Value { return new(joiner).all(e, here, args) })
}

func join(c *call) evaluator {
	separator, args := c.text(0), c.args[1:]
	return c.one(func(e *evaluation, here *Match) record.Value {
		j := joiner{flatten: true}
		j.separator, _ = separator(e, here)
		return j.all(e, here, args)
	})
}
