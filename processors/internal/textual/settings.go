package textual

import (
	"fmt"
	"sync/atomic"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/processors"
)

// A Pattern is a property whose regular expression may depend on the FlowFile.
type Pattern struct {
	Property string
	Template expr.Template
	// Flags come before it, and Quote is applied to the results of its expressions if it is set.
	Flags string
	Quote func(string) string
	// last saves compiling it again while the FlowFiles agree.
	last atomic.Pointer[compiled]
}

type compiled struct {
	source string
	*javaregex.Pattern
}

// Check reports the fault of a pattern that has no expressions.
func (p *Pattern) Check() error {
	if !p.Template.Constant() {
		return nil
	}
	if _, err := p.compile(nil); err != nil {
		return processors.Invalid(p.Property, "%v", err)
	}
	return nil
}

// Of returns the regular expression for a FlowFile. An error names the property.
func (p *Pattern) Of(f *flowfile.FlowFile) (*javaregex.Pattern, error) {
	re, err := p.compile(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Property, err)
	}
	return re, nil
}

func (p *Pattern) compile(f *flowfile.FlowFile) (*javaregex.Pattern, error) {
	source, err := p.Template.EvalWith(expr.Scope{FlowFile: f, Quote: p.Quote})
	if err != nil {
		return nil, err
	}
	if last := p.last.Load(); last != nil && last.source == source {
		return last.Pattern, nil
	}
	re, err := javaregex.Compile(p.Flags + source)
	if err == nil {
		p.last.Store(&compiled{source, re})
	}
	return re, err
}

// Eval names the property in an error.
func Eval(property string, t expr.Template, f *flowfile.FlowFile) (string, error) {
	value, err := t.Eval(f)
	if err != nil {
		return "", fmt.Errorf("%s: %w", property, err)
	}
	return value, nil
}

// A Setting is a property whose text may depend on the FlowFile, and is then parsed.
type Setting[T any] struct {
	Property string
	Template expr.Template
	Parse    func(string) (T, error)
}

// Check reports the fault of a setting that has no expressions.
func (s Setting[T]) Check() error {
	if !s.Template.Constant() {
		return nil
	}
	if _, err := s.Parse(s.Template.Text()); err != nil {
		return processors.Invalid(s.Property, "%v", err)
	}
	return nil
}

// Of returns the value for a FlowFile. An error names the property.
func (s Setting[T]) Of(f *flowfile.FlowFile) (value T, err error) {
	text, err := s.Template.Eval(f)
	if err == nil {
		value, err = s.Parse(text)
	}
	if err != nil {
		return value, fmt.Errorf("%s: %w", s.Property, err)
	}
	return value, nil
}
