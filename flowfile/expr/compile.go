package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/expr/internal/function"
	"github.com/weirflow/weir/flowfile/expr/internal/syntax"
)

// maxFolded bounds the bytes that are handled to work out one template's constants ahead.
const maxFolded = 16 << 20

type compiler struct {
	// ahead works out what is constant.
	ahead     evaluation
	unsettled string
}

func compile(source string, parsed []syntax.Part) (Template, error) {
	c := compiler{ahead: evaluation{handled: maxHandled - maxFolded}}
	parts, err := c.parts(source, parsed)
	if err != nil {
		return Template{}, located(source, err)
	}
	return Template{source, parts, c.unsettled}, nil
}

func (c *compiler) parts(source string, parsed []syntax.Part) ([]part, error) {
	parts := make([]part, len(parsed))
	for i, p := range parsed {
		e := p.Expression
		if e == nil {
			parts[i] = part{node: constant(function.TextOf(p.Text)), isText: true}
			continue
		}
		n, err := c.expression(e)
		if err != nil {
			return nil, err
		}
		parts[i] = part{node: n, source: source[e.Start:e.End]}
	}
	return parts, nil
}

// fold works out a node ahead if it may. One that fails is left to fail for each FlowFile, as in NiFi.
func (c *compiler) fold(n node, isConstant bool) node {
	if isConstant && c.ahead.spend(0) == nil && c.ahead.tick() == nil {
		if v, err := n.eval(&c.ahead); err == nil {
			n.value, n.eval = v, nil
		}
	}
	return n
}

func (c *compiler) expression(e *syntax.Expression) (subject node, err error) {
	calls := e.Calls
	if e.Subject.Kind != syntax.Call {
		subject, err = c.attribute(e)
	} else {
		var first *call
		if first, err = c.call(&e.Subject, function.Nothing); err != nil {
			return subject, err
		} else if first.Result == function.Several {
			subject, calls, err = c.several(first, e)
		} else {
			subject = c.chain(constant(value{}), []*call{first})
		}
	}
	if err != nil {
		return subject, err
	}
	compiled, err := c.calls(calls, subject.kind)
	return c.chain(subject, compiled), err
}

func (c *compiler) calls(terms []syntax.Term, kind function.Kind) (calls []*call, err error) {
	for i := range terms {
		next, err := c.call(&terms[i], kind)
		if err != nil {
			return nil, err
		}
		calls, kind = append(calls, next), next.Result
	}
	return calls, nil
}

func (c *compiler) chain(subject node, calls []*call) node {
	if calls == nil {
		return subject
	}
	return c.fold(node{kind: calls[len(calls)-1].Result, eval: func(e *evaluation) (value, error) {
		v, err := subject.get(e)
		if err != nil {
			return v, err
		}
		return applyAll(e, calls, v)
	}}, subject.eval == nil && allPure(calls))
}

func (c *compiler) attribute(e *syntax.Expression) (_ node, err error) {
	name := constant(function.TextOf(e.Subject.Text))
	if e.Subject.Kind != syntax.Word {
		if name, err = c.argument(&e.Subject); err != nil {
			return name, err
		}
	}
	if name.eval == nil && name.value.String() == "" {
		return name, syntax.Errorf(e.Subject.Start, "expected an attribute's name")
	}
	expectsNull := e.Calls != nil && slices.Contains([]string{"replaceNull", "replaceEmpty", "isNull", "notNull", "isEmpty"}, e.Calls[0].Text)
	return node{kind: function.Text, eval: func(e *evaluation) (value, error) {
		v, err := name.get(e)
		if err != nil {
			return v, err
		}
		text, isSet := e.lookup(v.String())
		if !isSet && e.needsNames && !expectsNull {
			err = fmt.Errorf(`this is worked out once, when the flow loads, so it has no attributes, and the environment gives no %s; `+
				`use a parameter, or write "$${" for those characters themselves`, function.Excerpt(v.String()))
		}
		return function.TextIf(text, isSet), err
	}}, nil
}

func (c *compiler) argument(t *syntax.Term) (node, error) {
	switch t.Kind {
	case syntax.Nested:
		return c.expression(t.Expression)
	case syntax.String:
		return c.quoted(t)
	case syntax.Parameter:
		return node{}, syntax.Errorf(t.Start, "a parameter cannot be used here")
	case syntax.Call:
		return node{}, syntax.Errorf(t.Start, "a function in an argument needs an expression of its own, as in ${now()} or ${name:trim()}")
	}
	v, isValue, err := function.Word(t.Text)
	if err != nil {
		return node{}, syntax.Errorf(t.Start, "%v", err)
	} else if !isValue {
		return node{}, syntax.Errorf(t.Start, "write '%s' for that text, or ${%[1]s} for the attribute", function.Shorten(t.Text))
	}
	return constant(v), nil
}

// quoted compiles text in quotes, which may have expressions of its own. If it is one and nothing else, null stays null.
func (c *compiler) quoted(t *syntax.Term) (node, error) {
	parts, err := c.parts(t.Inner, t.Parts)
	if err != nil {
		return node{}, t.Locate(err)
	} else if len(parts) == 1 && parts[0].isText {
		return parts[0].node, nil
	}
	return c.fold(node{kind: function.Text, eval: func(e *evaluation) (value, error) {
		if len(parts) == 1 {
			v, err := parts[0].get(e)
			return function.TextIf(v.String(), !v.IsNull()), err
		}
		text, err := e.fill(parts, nil)
		return function.TextOf(text), err
	}}, allConstant(parts)), nil
}

func isReducer(t syntax.Term) bool { return t.Text == "join" || t.Text == "count" }

// several compiles a subject that has several values, with the calls up to where they become one. It returns the other calls.
func (c *compiler) several(source *call, e *syntax.Expression) (n node, rest []syntax.Term, err error) {
	end := slices.IndexFunc(e.Calls, isReducer) + 1
	isReduced, isAny := end > 0, strings.HasPrefix(source.Name, "any")
	if !isReduced {
		end = len(e.Calls)
	}
	calls, err := c.calls(e.Calls[:end], function.Text)
	if err != nil {
		return n, nil, err
	}
	s := &several{source: source, calls: calls}
	switch {
	case isReduced && !isAny:
		s.calls, s.reducer = calls[:end-1], calls[end-1]
		n = node{kind: s.reducer.Result, eval: s.reduce}
	case end > 0 && calls[end-1].Result == function.Boolean:
		n = node{kind: function.Boolean, eval: func(e *evaluation) (value, error) { return s.seek(e, isAny) }}
	case isAny:
		return n, nil, syntax.Errorf(e.End-1, "%s has to end in a test, such as :equals('x'), with no join or count", source.Name)
	default:
		return n, nil, syntax.Errorf(e.End-1, "%s has to end in a test, such as :equals('x'), or in :join(',') or :count()", source.Name)
	}
	return c.fold(n, allPure(append([]*call{source}, calls...))), e.Calls[end:], nil
}
