// Package expr is NiFi's Expression Language: it fills a property's text with
// values from a FlowFile, as in "out/${customer:toLower()}". It imports only layer 0.
package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr/internal/function"
	"github.com/weirflow/weir/flowfile/expr/internal/syntax"
)

// A Template is text with expressions, compiled once. The zero value is empty
// text. It is safe for concurrent use.
//
// "${name}" stands for an attribute, and "${'any name'}" for one whose name has
// spaces or punctuation. Functions follow after colons. "$${" is a literal "${".
type Template struct {
	source string
	parts  []part
	// unsettled says why it has no Fixed value, whatever the environment holds.
	unsettled string
}

// Compile parses a template, whose parameters have been filled in by Bind.
func Compile(source string) (Template, error) {
	parsed, err := syntax.Parse(source)
	if err != nil {
		return Template{}, located(source, err)
	}
	return compile(source, parsed)
}

// Cut compiles the expression that text starts with, and returns what follows it.
func Cut(text string) (t Template, rest string, err error) {
	e, err := syntax.Leading(text)
	if err != nil {
		return t, "", located(text, err)
	}
	t, err = compile(text[:e.End], []syntax.Part{{Expression: e}})
	return t, text[e.End:], err
}

// located says where in the source a fault is, and shows the text around it.
func located(source string, err error) error {
	const shown = 30
	e, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	before := source[:min(e.At, len(source))]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	line, _, _ := strings.Cut(source[lineStart:], "\n")
	column := utf8.RuneCountInString(before[lineStart:])
	place := fmt.Sprintf("character %d", column+1)
	if strings.Contains(strings.TrimSpace(source), "\n") {
		place = fmt.Sprintf("line %d, %s", strings.Count(before, "\n")+1, place)
	}
	if column > 2*shown {
		line = "…" + string([]rune(line)[column-shown:])
	}
	return fmt.Errorf("%s of %s: %s", place, function.Excerpt(line), e.Message)
}

// Literal returns the source of a template that stands for text as it is.
func Literal(text string) string { return syntax.Literal(text) }

// UnmarshalText compiles a template, so that a config struct can hold one.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = Compile(string(text))
	return err
}

// String returns the template as it was written.
func (t Template) String() string { return t.source }

// Constant reports whether the template has the same value at every call.
func (t Template) Constant() bool { return allConstant(t.parts) }

// Text returns the value of a template that is Constant.
func (t Template) Text() string {
	text, _ := t.Eval(nil)
	return text
}

// Eval fills in the template for a FlowFile, which may be nil. An attribute that is not set is empty.
func (t Template) Eval(f *flowfile.FlowFile) (string, error) { return t.EvalWith(Scope{FlowFile: f}) }

// EvalWith is Eval for a processor that offers more than a FlowFile.
func (t Template) EvalWith(s Scope) (string, error) {
	if len(t.parts) == 1 && t.parts[0].isText {
		return t.parts[0].value.String(), nil
	}
	return (&evaluation{Scope: s}).fill(t.parts, s.Quote)
}

// Fixed evaluates a template once and for all, from the environment. It refuses one that is meant to
// vary: one that asks for such as the time, or for a name that is not set without providing for that.
func (t Template) Fixed() (string, error) {
	if t.unsettled != "" {
		return "", fmt.Errorf("this is worked out once, when the flow loads, so it cannot use %s", t.unsettled)
	}
	return (&evaluation{needsNames: true}).fill(t.parts, nil)
}

// Test evaluates a condition. Null is false, and any result but true or false is an error.
func (t Template) Test(s Scope) (bool, error) {
	text, err := t.EvalWith(s)
	text = strings.TrimSpace(text)
	if isTrue := strings.EqualFold(text, "true"); err != nil || isTrue || text == "" || strings.EqualFold(text, "false") {
		return isTrue, err
	}
	return false, fmt.Errorf("%s gives %s, which is neither true nor false", function.Excerpt(t.source), function.Excerpt(text))
}
