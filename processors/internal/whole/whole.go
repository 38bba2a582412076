// Package whole reads properties that are expressions for a whole number.
package whole

import (
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

// A Property is one with its key, and the least value that it may have.
type Property struct {
	Key      string
	Template expr.Template
	Least    int64
}

// Of returns its value for a FlowFile. The error names the property.
func (p Property) Of(f *flowfile.FlowFile) (int64, error) {
	text, err := p.Template.Eval(f)
	if err != nil {
		return 0, processors.Invalid(p.Key, "%v", err)
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, processors.Invalid(p.Key, "%.60q is not a whole number", text)
	} else if n < p.Least {
		return 0, processors.Invalid(p.Key, "%d is too small; the least is %d", n, p.Least)
	}
	return n, nil
}

// Check returns the error that a constant would give for every FlowFile.
func (p Property) Check() (err error) {
	if p.Template.Constant() {
		_, err = p.Of(nil)
	}
	return err
}
