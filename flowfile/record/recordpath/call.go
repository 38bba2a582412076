package recordpath

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/record"
)

// A function is one entry of the language's library.
type function struct {
	name string
	// least and most bound the number of arguments.
	least, most int
	compile     func(*call) evaluator
}

const many = math.MaxInt

// A call is a use of a function, while it is being compiled.
type call struct {
	*parser
	name  string
	start int
	args  []node
}

func (p *parser) call(start int, name string) node {
	c := &call{parser: p, name: name, start: start}
	for more := !p.sees(")"); more; more = p.takes(",") {
		// The second argument of anchored has a root of its own.
		outside := p.anchors
		if name == "anchored" && len(c.args) == 1 {
			p.anchors++
		}
		c.args = append(c.args, p.expression())
		p.anchors = outside
	}
	p.expect(")")
	tests := filters()
	all := slices.Concat(tests, standalones())
	i := slices.IndexFunc(all, func(f function) bool { return f.name == name })
	if i < 0 {
		known := make([]string, len(all))
		for i, f := range all {
			known[i] = f.name
		}
		p.failAt(start, fmt.Errorf("there is no function %s%s", excerpt(name), names.Hint(name, known)))
	} else if f := all[i]; len(c.args) < f.least || len(c.args) > f.most {
		p.failAt(start, fmt.Errorf("%s takes %s, not %d", name, f.arity(), len(c.args)))
	}
	if p.err != nil {
		return node{}
	}
	return node{eval: all[i].compile(c), at: start, isTest: i < len(tests)}
}

func (f function) arity() string {
	switch f.most {
	case 1:
		return "1 argument"
	case f.least:
		return fmt.Sprintf("%d arguments", f.least)
	case many:
		return fmt.Sprintf("%d or more arguments", f.least)
	}
	return fmt.Sprintf("%d to %d arguments", f.least, f.most)
}

// A setting gives an argument that says how a function works. ok is false if it is null or bad.
type setting[T any] func(e *evaluation, here *Match) (value T, ok bool)

// settingOf reads argument i with parse: at once if it is a literal, so that a
// fault shows before the flow runs. One that is left out is the text of fallback.
func settingOf[T any](c *call, i int, fallback string, parse func(string) (T, error)) setting[T] {
	if i < len(c.args) && c.args[i].literal == nil {
		arg, name := c.args[i], c.name
		return func(e *evaluation, here *Match) (value T, ok bool) {
			v := e.first(arg, here)
			if isNull(v) {
				return value, false
			}
			value, err := parse(v.String())
			if err != nil {
				e.fail(fmt.Errorf("%s: %w", name, err))
			}
			return value, err == nil
		}
	}
	at := c.start
	if i < len(c.args) {
		at, fallback = c.args[i].at, c.args[i].literal.value.String()
	}
	value, err := parse(fallback)
	if err != nil {
		c.failAt(at, err)
	}
	return func(*evaluation, *Match) (T, bool) { return value, true }
}

// cached remembers what a slow parse made of the texts that records hold, which are mostly the same few.
func cached[T any](parse func(string) (T, error)) func(string) (T, error) {
	const most = 32
	var mu sync.Mutex
	known := map[string]T{}
	return func(text string) (value T, err error) {
		mu.Lock()
		defer mu.Unlock()
		value, found := known[text]
		if found {
			return value, nil
		}
		if len(known) == most {
			clear(known)
		}
		if value, err = parse(text); err == nil {
			known[strings.Clone(text)] = value
		}
		return value, err
	}
}

func (c *call) text(i int) setting[string] {
	return settingOf(c, i, "", func(s string) (string, error) { return s, nil })
}

func (c *call) integer(i int) setting[int] {
	return settingOf(c, i, "", func(s string) (int, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		if err != nil {
			return 0, fmt.Errorf("%s is not a whole number of at most 9 digits", excerpt(s))
		}
		return int(n), nil
	})
}

func (c *call) boolean(i int) setting[bool] {
	return settingOf(c, i, "false", func(s string) (bool, error) {
		if !strings.EqualFold(s, "true") && !strings.EqualFold(s, "false") {
			return false, fmt.Errorf("%s is neither true nor false", excerpt(s))
		}
		return len(s) == len("true"), nil
	})
}

// required returns a setting that the function cannot do without, and whose being null is a fault in the data.
func required[T any](c *call, what string, s setting[T]) setting[T] {
	isNull := fmt.Errorf("%s: the %s is null", c.name, what)
	return func(e *evaluation, here *Match) (T, bool) {
		value, ok := s(e, here)
		if !ok {
			e.fail(isNull)
		}
		return value, ok
	}
}

// A conversion makes one value from another, which is not null.
type conversion func(e *evaluation, here *Match, v record.Value) (record.Value, error)

// each converts every value of the first argument, and leaves out the nulls.
func (c *call) each(convert conversion) evaluator { return c.mapped(convert, false) }

// eachOrNull is each with a null for a null.
func (c *call) eachOrNull(convert conversion) evaluator { return c.mapped(convert, true) }

func (c *call) mapped(convert conversion, keepNulls bool) evaluator {
	subject, name := c.args[0], c.name
	return func(e *evaluation, here *Match) (out []Match) {
		subjects := subject.eval(e, here)
		e.repeats = e.repeats || len(subjects) > 1
		for _, m := range subjects {
			if !isNull(m.Value) && e.err == nil {
				v, err := convert(e, here, m.Value)
				if err != nil {
					e.fail(fmt.Errorf("%s: %w", name, err))
				}
				e.made(v.Text())
				out = e.keep(out, Match{Name: m.Name, Value: v})
			} else if keepNulls {
				out = e.keep(out, Match{Name: m.Name})
			}
		}
		return out
	}
}

// one returns an evaluator that computes a single value, named for the function.
func (c *call) one(compute func(e *evaluation, here *Match) record.Value) evaluator {
	name := c.name
	return func(e *evaluation, here *Match) []Match { return []Match{{Name: name, Value: compute(e, here)}} }
}
