package attributes

import (
	"fmt"
	"sync/atomic"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/processors"
)

// A namePattern is a regular expression for attribute names, which may itself depend on the FlowFile. It is nil while unset.
type namePattern struct {
	property string
	source   expr.Template
	last     atomic.Pointer[compiledPattern]
}

type compiledPattern struct {
	source string
	*javaregex.Pattern
}

// newNamePattern says what is wrong with a constant pattern.
func newNamePattern(property string, source expr.Template) (*namePattern, error) {
	if source.String() == "" {
		return nil, nil
	}
	p := &namePattern{property: property, source: source}
	if source.Constant() {
		if _, err := p.compiled(nil); err != nil {
			return p, processors.Invalid(property, "%v", err)
		}
	}
	return p, nil
}

func (p *namePattern) compiled(f *flowfile.FlowFile) (*javaregex.Pattern, error) {
	source, err := p.source.Eval(f)
	if err != nil {
		return nil, err
	}
	if last := p.last.Load(); last != nil && last.source == source {
		return last.Pattern, nil
	}
	pattern, err := javaregex.Compile(source)
	if err == nil {
		p.last.Store(&compiledPattern{source, pattern})
	}
	return pattern, err
}

// matching returns the names of f's attributes that match as a whole, in order.
func (p *namePattern) matching(f *flowfile.FlowFile) (names []string, err error) {
	if p == nil {
		return nil, nil
	}
	pattern, err := p.compiled(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.property, err)
	}
	for name := range f.Attributes.All() {
		if matches, err := pattern.Matches(name); err != nil {
			return nil, fmt.Errorf("%s: %w", p.property, err)
		} else if matches {
			names = append(names, name)
		}
	}
	return names, nil
}
