package recordpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// standalones are the functions that compute values.
func standalones() []function {
	return []function{
		{"substring", 3, 3, substring},
		{"substringBefore", 2, 2, cut(strings.Index, before)},
		{"substringBeforeLast", 2, 2, cut(strings.LastIndex, before)},
		{"substringAfter", 2, 2, cut(strings.Index, after)},
		{"substringAfterLast", 2, 2, cut(strings.LastIndex, after)},
		{"replace", 3, 3, replace},
		{"replaceRegex", 3, 3, replaceRegex},
		{"trim", 1, 1, plain(strings.TrimSpace)},
		{"toUpperCase", 1, 1, plain(upper)},
		{"toLowerCase", 1, 1, plain(lower)},
		{"padLeft", 2, 3, pad(before)},
		{"padRight", 2, 3, pad(after)},
		{"concat", 1, many, concat},
		{"join", 2, many, join},

		{"toString", 1, 2, toString},
		{"toBytes", 1, 2, toBytes},
		{"base64Encode", 1, 1, base64Encode},
		{"base64Decode", 1, 1, base64Decode},
		{"escapeJson", 1, 1, escapeJSON},
		{"unescapeJson", 1, 3, unescapeJSON},
		{"hash", 2, 2, hashed},
		{"uuid5", 1, 2, uuid5},
		{"toDate", 2, 3, toDate},
		{"format", 2, 3, format},

		{"toNumber", 1, 1, toNumber},
		{"add", 2, 2, arithmetic('+')},
		{"subtract", 2, 2, arithmetic('-')},
		{"multiply", 2, 2, arithmetic('*')},
		{"divide", 2, 2, arithmetic('/')},

		{"replaceNull", 2, 2, replaceNull},
		{"coalesce", 1, many, coalesce},
		{"count", 1, 1, count},
		{"fieldName", 1, 1, fieldName},
		{"anchored", 2, 2, anchored},
		{"arrayOf", 0, many, arrayOf},
		{"mapOf", 0, many, object(record.MapOf, asText)},
		{"recordOf", 0, many, object(record.RecordOf, func(v record.Value) record.Value { return v })},
	}
}

func replaceNull(c *call) evaluator {
	subject, replacement := c.args[0], c.args[1]
	return func(e *evaluation, here *Match) (out []Match) {
		for _, m := range subject.eval(e, here) {
			if isNull(m.Value) && e.err == nil {
				m = Match{Name: m.Name, Value: e.first(replacement, here)}
			}
			out = e.keep(out, m)
		}
		return out
	}
}

func coalesce(c *call) evaluator {
	args := c.args
	return func(e *evaluation, here *Match) []Match {
		for _, arg := range args {
			if matches := arg.eval(e, here); len(matches) > 0 && !isNull(matches[0].Value) {
				return matches[:1]
			}
		}
		return nil
	}
}

func count(c *call) evaluator {
	subject := c.args[0]
	return c.one(func(e *evaluation, here *Match) record.Value { return record.LongOf(int64(len(subject.eval(e, here)))) })
}

func fieldName(c *call) evaluator {
	subject := c.args[0]
	return func(e *evaluation, here *Match) (out []Match) {
		for _, m := range subject.eval(e, here) {
			out = e.keep(out, Match{Name: m.Name, Value: record.StringOf(m.Name)})
		}
		return out
	}
}

func anchored(c *call) evaluator {
	anchors, path := c.args[0], c.args[1]
	return func(e *evaluation, here *Match) (out []Match) {
		for _, anchor := range anchors.eval(e, here) {
			roots := []record.Value{anchor.Value}
			if anchor.Value.Kind() == record.Array {
				roots = anchor.Value.Items()
			}
			for _, root := range roots {
				if !e.visit(1) || !isObject(root) {
					continue
				}
				inner := &evaluation{budget: e.budget, root: Match{Name: anchor.Name, Value: root}}
				for _, m := range path.eval(inner, &inner.root) {
					out = e.keep(out, Match{Name: m.Name, Value: m.Value})
				}
			}
		}
		return out
	}
}

func arrayOf(c *call) evaluator {
	args := c.args
	return c.one(func(e *evaluation, here *Match) record.Value {
		var items []record.Value
		for _, arg := range args {
			for _, m := range arg.eval(e, here) {
				if e.weigh(m.Value, 1) {
					items = append(items, m.Value)
				}
			}
		}
		return record.ArrayOf(items)
	})
}

func asText(v record.Value) record.Value {
	if isNull(v) {
		return v
	}
	return record.StringOf(v.String())
}

// object builds a map or a record from pairs of arguments. Of two with one name, the later wins.
func object(of func([]string, []record.Value) record.Value, convert func(record.Value) record.Value) func(*call) evaluator {
	return func(c *call) evaluator {
		args, name := c.args, c.name
		if len(args)%2 != 0 {
			c.failAt(c.start, errors.New(name+" takes a name and a value for each entry, so an even number of arguments"))
		}
		return c.one(func(e *evaluation, here *Match) record.Value {
			var keys []string
			var items []record.Value
			for pair := range slices.Chunk(args, 2) {
				key, v := e.first(pair[0], here), e.first(pair[1], here)
				if isNull(key) {
					e.fail(fmt.Errorf("%s: the name of entry %d is null", name, len(keys)+1))
				}
				if !e.weigh(v, 1) {
					break
				}
				if i := slices.Index(keys, key.String()); i >= 0 {
					items[i] = convert(v)
				} else {
					keys, items = append(keys, key.String()), append(items, convert(v))
				}
			}
			return of(keys, items)
		})
	}
}

// weigh counts all that is in a value which goes into a new one. Values are shared,
// so a short path could else build one that is far too large to write.
func (e *evaluation) weigh(v record.Value, depth int) bool {
	if depth > record.MaxDepth {
		e.fail(fmt.Errorf("it nests values more than %d deep", record.MaxDepth))
	}
	e.made(v.Text())
	return e.visit(1) && !slices.ContainsFunc(v.Items(), func(item record.Value) bool { return !e.weigh(item, depth+1) })
}
