package expr

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/weirflow/weir/flowfile/expr/internal/function"
	"github.com/weirflow/weir/flowfile/expr/internal/syntax"
)

// A call is a function with its arguments, which are of the kinds that it takes.
type call struct {
	*function.Function
	arguments []node
	// constants has a value for each of the function's parameters, if no argument varies.
	constants []value
	isPure    bool
}

func allPure(calls []*call) bool {
	return !slices.ContainsFunc(calls, func(c *call) bool { return !c.isPure })
}

func (c *compiler) call(t *syntax.Term, subject function.Kind) (*call, error) {
	f, err := function.Find(t.Text, subject, len(t.Arguments))
	if err != nil {
		return nil, syntax.Errorf(t.Start, "%v", err)
	}
	compiled, constants := &call{Function: f}, make([]value, max(len(f.Parameters), len(t.Arguments)))
	for i := range t.Arguments {
		n, err := c.argument(&t.Arguments[i])
		if err != nil {
			return nil, err
		}
		p := f.Parameter(i)
		if n, err = converted(n, p.Kind); err != nil {
			return nil, syntax.Errorf(t.Arguments[i].Start, "%s's %s: %v", f.Name, p.Name, err)
		}
		compiled.arguments, constants[i] = append(compiled.arguments, n), n.value
	}
	if !slices.ContainsFunc(compiled.arguments, func(n node) bool { return n.eval != nil }) {
		compiled.constants = constants
	}
	varies := f.Varies != nil && f.Varies(len(t.Arguments))
	if varies {
		c.unsettled = f.Name + "()"
	}
	compiled.isPure = compiled.constants != nil && !varies && f.Name != "evaluateELString"
	return compiled, nil
}

// converted returns n as another kind. What is costly to convert, such as a regular expression, is kept while its text stays the same.
func converted(n node, kind function.Kind) (_ node, err error) {
	if err := n.kind.Fits(kind); err != nil {
		return n, err
	} else if n.eval == nil {
		n.value, err = n.value.As(kind)
		return n, err
	}
	var last atomic.Pointer[value]
	return node{kind: kind, eval: func(e *evaluation) (value, error) {
		v, err := n.eval(e)
		if err != nil || v.IsNull() {
			return v, err
		} else if !kind.IsNotation() {
			return v.As(kind)
		} else if known := last.Load(); known != nil && known.String() == v.String() {
			return *known, nil
		}
		compiled, err := v.As(kind)
		if err == nil {
			last.Store(&compiled)
		}
		return compiled, err
	}}, nil
}

func applyAll(e *evaluation, calls []*call, v value) (_ value, err error) {
	for i := 0; i < len(calls) && err == nil; i++ {
		v, err = calls[i].apply(e, v)
	}
	return v, err
}

func (c *call) apply(e *evaluation, subject value) (result value, err error) {
	if subject, err = subject.As(c.Subject); err != nil {
		return subject, c.blame(err)
	}
	switch {
	case c.Choose != nil:
		if i := c.Choose(subject); i >= 0 {
			return c.arguments[i].get(e)
		}
		return subject, nil
	case c.Name == "evaluateELString":
		return e.evaluateAgain(subject)
	case c.EndsAt(subject):
		return c.IfNull, nil
	}
	arguments, err := c.values(e)
	if err != nil {
		return result, err
	} else if c.Name == "getStateValue" {
		if e.State != nil {
			result = function.TextIf(e.State(arguments[0].String()))
		}
		return result, nil
	}
	if result, err = c.Apply(subject, arguments, len(c.arguments)); err == nil {
		err = e.spend(subject.Size() + result.Size())
	}
	return result, c.blame(err)
}

func (c *call) values(e *evaluation) (values []value, err error) {
	if c.constants != nil {
		return c.constants, nil
	}
	values = make([]value, max(len(c.Parameters), len(c.arguments)))
	for i := 0; i < len(c.arguments) && err == nil; i++ {
		values[i], err = c.arguments[i].get(e)
	}
	return values, err
}

func (c *call) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.Name, err)
}
