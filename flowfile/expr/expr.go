// Package expr fills a property's text with the attributes of a FlowFile, as in
// "out/${customer}". It imports only layer 0.
package expr

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weirflow/weir/flowfile"
)

// A Template is text with references to attributes, compiled once. The zero
// value is empty text.
//
// "${name}" stands for an attribute, and "${'any name'}" for one whose name has
// spaces or punctuation. "$${" is a literal "${".
type Template struct {
	source string
	parts  []part
}

type part struct {
	text        string
	isAttribute bool
}

// Compile parses a template.
func Compile(source string) (Template, error) {
	t := Template{source: source}
	for rest := source; rest != ""; {
		at := strings.Index(rest, "${")
		if at < 0 {
			t.parts = append(t.parts, part{text: rest})
			break
		}
		before := strings.TrimRight(rest[:at], "$")
		dollars := at + 1 - len(before)
		if before += strings.Repeat("$", dollars/2); before != "" {
			t.parts = append(t.parts, part{text: before})
		}
		if dollars%2 == 0 {
			rest = rest[at+1:]
			continue
		}
		name, after, err := attributeName(rest[at+2:])
		if err != nil {
			return Template{}, fmt.Errorf("%q: %w", source, err)
		}
		t.parts, rest = append(t.parts, part{text: name, isAttribute: true}), after
	}
	return t, nil
}

var opening = regexp.MustCompile(`(\$+)\{`)

// Literal returns the source of a template that stands for text as it is.
func Literal(text string) string { return opening.ReplaceAllString(text, "$1$1{") }

// attributeName reads from just after "${" to just after "}".
func attributeName(s string) (name, rest string, err error) {
	const spaces = " \t\r\n"
	s = strings.TrimLeft(s, spaces)
	if s != "" && (s[0] == '\'' || s[0] == '"') {
		name, rest, _ = strings.Cut(s[1:], s[:1])
	} else if end := strings.IndexAny(s, "}:({$,"+spaces); end >= 0 {
		name, rest = s[:end], s[end:]
	}
	switch rest = strings.TrimLeft(rest, spaces); {
	case rest == "":
		return "", "", fmt.Errorf(`"${" is not closed; write "$${" for those characters themselves`)
	case rest[0] == ':' || rest[0] == '(':
		return "", "", fmt.Errorf("functions are not supported; an expression names one attribute, as in ${%s}", flowfile.Filename)
	case rest[0] != '}' || name == "":
		return "", "", fmt.Errorf("expected an attribute's name, as in ${%s} or ${'any name'}", flowfile.Filename)
	}
	return name, rest[1:], nil
}

// UnmarshalText compiles a template, so that a config struct can hold one.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = Compile(string(text))
	return err
}

// String returns the template as it was written.
func (t Template) String() string { return t.source }

// Constant reports whether the template has the same value at every call.
func (t Template) Constant() bool {
	for _, p := range t.parts {
		if p.isAttribute {
			return false
		}
	}
	return true
}

// Text returns the value of a template that is Constant.
func (t Template) Text() string {
	text, _ := t.Eval(nil)
	return text
}

// A Scope is what an expression can refer to. Each part may be nil.
type Scope struct {
	FlowFile *flowfile.FlowFile
	// Variables are a processor's own, and hide attributes of the same name.
	Variables func(name string) (value string, isSet bool)
	// State answers getStateValue.
	State func(name string) (value string, isSet bool)
	// Quote changes the result of each expression, but not the text around it.
	Quote func(result string) string
}

// Eval fills in the template for a FlowFile, which may be nil. An attribute that is not set is empty.
func (t Template) Eval(f *flowfile.FlowFile) (string, error) { return t.EvalWith(Scope{FlowFile: f}) }

// EvalWith is Eval for a processor that offers more than a FlowFile.
func (t Template) EvalWith(s Scope) (string, error) {
	var b strings.Builder
	for _, p := range t.parts {
		text, isSet := p.text, !p.isAttribute
		if !isSet && s.Variables != nil {
			text, isSet = s.Variables(p.text)
		}
		if !isSet && s.FlowFile != nil {
			text, isSet = s.FlowFile.Attributes.Lookup(p.text)
		}
		if isSet && p.isAttribute && s.Quote != nil {
			text = s.Quote(text)
		}
		if isSet {
			b.WriteString(text)
		}
	}
	return b.String(), nil
}

// Test evaluates a condition. Null is false, and any result but true or false is an error.
func (t Template) Test(s Scope) (bool, error) {
	text, err := t.EvalWith(s)
	text = strings.TrimSpace(text)
	if isTrue := strings.EqualFold(text, "true"); err != nil || isTrue || text == "" || strings.EqualFold(text, "false") {
		return isTrue, err
	}
	return false, fmt.Errorf("%s gives %q, which is neither true nor false", t, text)
}
