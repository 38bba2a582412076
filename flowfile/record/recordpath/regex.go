package recordpath

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/flowfile/record"
)

// raw makes argument i, if it is text in quotes, keep the backslashes that are doubled.
func (c *call) raw(i int) {
	if l := c.args[i].literal; l != nil {
		c.args[i].literal = &literal{value: record.StringOf(l.raw)}
	}
}

func (c *call) regex(i int) setting[*javaregex.Pattern] {
	c.raw(i)
	return settingOf(c, i, "", cached(javaregex.Compile))
}

func regexTest(holds func(*javaregex.Pattern, string) (bool, error)) func(*call) evaluator {
	return func(c *call) evaluator {
		subject, pattern, name := c.args[0], c.regex(1), c.name
		return func(e *evaluation, here *Match) []Match {
			pattern, ok := pattern(e, here)
			return e.judge(subject.eval(e, here), func(v record.Value) bool {
				if !ok || isNull(v) {
					return false
				}
				found, err := holds(pattern, v.String())
				if err != nil {
					e.fail(fmt.Errorf("%s: %w", name, err))
				}
				return found
			})
		}
	}
}

func replaceRegex(c *call) evaluator {
	replacement := c.replacement(1, 2)
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		r, ok := replacement(e, here)
		if !ok {
			return v, nil
		}
		text, err := r.All(v.String(), maxText)
		return record.StringOf(text), err
	})
}

// replacement reads a regular expression and the text to put in its place.
func (c *call) replacement(regexAt, textAt int) setting[*javaregex.Replacement] {
	c.raw(textAt)
	pattern, text, name := c.regex(regexAt), c.text(textAt), c.name
	if c.args[regexAt].literal != nil && c.err == nil {
		fixed, _ := pattern(nil, nil)
		return settingOf(c, textAt, "", fixed.Replacement)
	}
	return func(e *evaluation, here *Match) (*javaregex.Replacement, bool) {
		pattern, hasPattern := pattern(e, here)
		text, hasText := text(e, here)
		if !hasPattern || !hasText {
			return nil, false
		}
		r, err := pattern.Replacement(text)
		if err != nil {
			e.fail(fmt.Errorf("%s: %w", name, err))
		}
		return r, err == nil
	}
}
