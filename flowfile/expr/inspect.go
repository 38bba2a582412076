package expr

import (
	"slices"

	"github.com/weirflow/weir/flowfile/expr/internal/syntax"
)

// ChangeArguments returns a template's source with each quoted first argument as change gives it for its function's name.
// One that has expressions in it is not passed to change, though their own arguments are.
func ChangeArguments(source string, change func(name, text string) string) string {
	parts, _ := syntax.Parse(source)
	return argumentChanger(change).template(source, parts)
}

type argumentChanger func(name, text string) string

func (c argumentChanger) template(source string, parts []syntax.Part) string {
	return rewriteParts(source, parts, asWritten, c.expression)
}

func (c argumentChanger) expression(source string, e *syntax.Expression) string {
	functions := map[*syntax.Term]string{}
	for _, call := range e.Calls {
		if len(call.Arguments) > 0 {
			functions[&call.Arguments[0]] = call.Text
		}
	}
	return rewrite(source, e, func(t *syntax.Term) string {
		written := source[t.Start:t.End]
		switch {
		case t.Kind == syntax.Nested:
			return c.expression(source, t.Expression)
		case t.Kind != syntax.String:
		case !isPlain(t):
			if inner := c.template(t.Inner, t.Parts); inner != t.Inner {
				return syntax.Enclose(inner, written[:1])
			}
		case functions[t] != "" && len(t.Parts) == 1:
			if text := c(functions[t], t.Parts[0].Text); text != t.Parts[0].Text {
				return syntax.Quote(text)
			}
		}
		return written
	})
}

// MayHide reports whether a template's source can read a name that isMeant in a way that Parameterize
// does not rewrite: by working the name out, through evaluateELString, or as an argument of such as allAttributes.
func MayHide(source string, isMeant func(name string) bool) bool {
	parts, _ := syntax.Parse(source)
	return hiding(isMeant).inParts(parts)
}

type hiding func(name string) bool

func (h hiding) inParts(parts []syntax.Part) bool {
	return slices.ContainsFunc(parts, func(p syntax.Part) bool { return h.inExpression(p.Expression) })
}

func (h hiding) inExpression(e *syntax.Expression) bool {
	return e != nil && (!isPlain(&e.Subject) || h.inTerm(e.Subject) || slices.ContainsFunc(e.Calls, h.inTerm))
}

func (h hiding) inTerm(t syntax.Term) bool {
	switch {
	case t.Kind != syntax.Call:
		return h.inExpression(t.Expression) || h.inParts(t.Parts)
	case t.Text == "allAttributes", t.Text == "anyAttribute":
		return slices.ContainsFunc(t.Arguments, func(name syntax.Term) bool { return !isPlain(&name) || h(name.Inner) })
	}
	return t.Text == "evaluateELString" || slices.ContainsFunc(t.Arguments, h.inTerm)
}

// isPlain reports whether a term neither is an expression nor has one between its quotes.
func isPlain(t *syntax.Term) bool {
	return t.Kind != syntax.Nested && !slices.ContainsFunc(t.Parts, func(p syntax.Part) bool { return p.Expression != nil })
}
