package expr

import (
	"cmp"
	"strings"

	"github.com/weirflow/weir/flowfile/expr/internal/syntax"
)

// Bind fills in the parameters of a template's source. expand does that for plain text, such as "#{name}".
// Between expressions the result is spliced in, and may bring expressions of its own. Within one it is always a value.
func Bind(source string, expand func(text string) (string, error)) (string, error) {
	if !strings.Contains(source, "#{") {
		return source, nil
	}
	// From where it does not parse it is plain text, which may be what the property takes.
	parts, _ := syntax.Parse(source)
	b := &binder{expand: expand}
	bound := rewriteParts(source, parts, b.text, b.expression)
	return bound, b.err
}

type binder struct {
	expand func(string) (string, error)
	err    error
}

func (b *binder) text(text string) string {
	if b.err == nil {
		text, b.err = b.expand(text)
	}
	return text
}

func (b *binder) expression(source string, e *syntax.Expression) string {
	return rewrite(source, e, func(t *syntax.Term) string {
		written := source[t.Start:t.End]
		switch {
		case !strings.Contains(written, "#{"):
			return written
		case t.Kind == syntax.Parameter && t == &e.Subject:
			return "literal(" + syntax.Quote(b.text(written)) + ")"
		case t.Kind == syntax.Parameter:
			return syntax.Quote(b.text(written))
		case t.Kind == syntax.Nested:
			return b.expression(source, t.Expression)
		}
		return b.quoted(t)
	})
}

// quoted takes the expressions out of the quotes, since not every value can be written within two pairs of them.
func (b *binder) quoted(t *syntax.Term) string {
	pieces := make([]string, len(t.Parts))
	for i, p := range t.Parts {
		if p.Expression == nil {
			pieces[i] = syntax.Quote(b.text(p.Text))
		} else {
			pieces[i] = b.expression(t.Inner, p.Expression)
		}
	}
	if len(pieces) == 1 && t.Parts[0].Expression == nil {
		return pieces[0]
	}
	return "${literal(" + strings.Join(pieces, "):append(") + ")}"
}

// rewriteParts returns a template's source with each expression as change gives it, and the text around them as text does.
func rewriteParts(source string, parts []syntax.Part, text func(string) string, change func(source string, e *syntax.Expression) string) string {
	var out strings.Builder
	end := 0
	for _, p := range parts {
		if p.Expression != nil {
			out.WriteString(text(source[end:p.Start]) + change(source, p.Expression))
			end = p.End
		}
	}
	return out.String() + text(source[end:])
}

func asWritten(text string) string { return text }

// rewrite returns an expression's source with the subject and each argument as change gives them.
func rewrite(source string, e *syntax.Expression, change func(*syntax.Term) string) string {
	var out strings.Builder
	end := e.Start
	var visit func(t *syntax.Term)
	visit = func(t *syntax.Term) {
		if t.Kind != syntax.Call {
			out.WriteString(source[end:t.Start] + change(t))
			end = t.End
		}
		for i := range t.Arguments {
			visit(&t.Arguments[i])
		}
	}
	visit(&e.Subject)
	for i := range e.Calls {
		visit(&e.Calls[i])
	}
	return out.String() + source[end:e.End]
}

// Parameterize rewrites the references to some names in a template's source as references to parameters.
// parameter gives the parameter's name, or "" to leave a reference alone. So "${v}" becomes "#{v}", and
// "${v:trim()}" becomes "${#{v}:trim()}". With shadowed, an attribute still comes first: "${v:replaceNull(#{v})}".
// All else stays as it was written, and so does an expression that does not parse, with all that follows it.
func Parameterize(source string, parameter func(name string) string, shadowed bool) string {
	parts, _ := syntax.Parse(source)
	return parameterizer{parameter, shadowed}.template(source, parts)
}

type parameterizer struct {
	parameter func(string) string
	shadowed  bool
}

func (r parameterizer) template(source string, parts []syntax.Part) string {
	return rewriteParts(source, parts, asWritten, func(source string, e *syntax.Expression) string {
		// Beside these characters, a bare reference would be read as something else.
		before := source[:e.Start]
		return r.expression(source, e, strings.TrimRight(before, "#$") == before)
	})
}

func (r parameterizer) expression(source string, e *syntax.Expression, mayBeBare bool) string {
	reference := r.reference(&e.Subject)
	if reference != "" && mayBeBare && !r.shadowed && e.Calls == nil {
		return reference
	}
	return rewrite(source, e, func(t *syntax.Term) string {
		written := source[t.Start:t.End]
		switch {
		case t == &e.Subject && reference != "" && r.shadowed:
			return written + ":replaceNull(" + reference + ")"
		case t == &e.Subject && reference != "":
			return reference
		case t.Kind == syntax.Nested:
			// As a subject it names an attribute, which a bare parameter would not.
			return r.expression(source, t.Expression, t != &e.Subject)
		case t.Kind == syntax.String:
			if inner := r.template(t.Inner, t.Parts); inner != t.Inner {
				return syntax.Enclose(inner, written[:1])
			}
		}
		return written
	})
}

// reference returns "#{name}" for a subject that is to be a parameter, and else "".
func (r parameterizer) reference(subject *syntax.Term) string {
	if subject.Kind == syntax.Word || subject.Kind == syntax.String && isPlain(subject) {
		if name := r.parameter(cmp.Or(subject.Text, subject.Inner)); name != "" {
			return "#{" + name + "}"
		}
	}
	return ""
}
