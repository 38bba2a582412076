package recordpath

import (
	"strings"

	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/flowfile/record"
)

// filters are the functions that give booleans, and so can be a whole predicate.
func filters() []function {
	return []function{
		{"contains", 2, 2, textTest(strings.Contains)},
		{"startsWith", 2, 2, textTest(strings.HasPrefix)},
		{"endsWith", 2, 2, textTest(strings.HasSuffix)},
		{"containsRegex", 2, 2, regexTest((*javaregex.Pattern).OccursIn)},
		{"matchesRegex", 2, 2, regexTest((*javaregex.Pattern).Matches)},
		{"isEmpty", 1, 1, valueTest(func(v record.Value) bool { return v.String() == "" })},
		{"isBlank", 1, 1, valueTest(func(v record.Value) bool { return strings.TrimSpace(v.String()) == "" })},
		{"not", 1, 1, not},
	}
}

func valueTest(holds func(record.Value) bool) func(*call) evaluator {
	return func(c *call) evaluator {
		subject := c.args[0]
		return func(e *evaluation, here *Match) []Match { return e.judge(subject.eval(e, here), holds) }
	}
}

func not(c *call) evaluator {
	c.test(c.args[0])
	return valueTest(func(v record.Value) bool { return v.Int() == 0 })(c)
}

func textTest(holds func(text, part string) bool) func(*call) evaluator {
	return func(c *call) evaluator {
		subject, part := c.args[0], c.text(1)
		return func(e *evaluation, here *Match) []Match {
			part, ok := part(e, here)
			return e.judge(subject.eval(e, here), func(v record.Value) bool { return ok && !isNull(v) && holds(v.String(), part) })
		}
	}
}
