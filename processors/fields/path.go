// Package fields holds the processors that change the fields of records by
// RecordPath, and the services that look values up. It imports only layers 0 to 3.
package fields

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/recordpath"
	"github.com/weirflow/weir/processors"
)

const category = "Records"

// A path is a property that holds a RecordPath, which may depend on a FlowFile's attributes.
type path struct {
	property string
	template expr.Template
	// isTarget says that it has to select places.
	isTarget bool
	fixed    *recordpath.Path
}

// prepare compiles the path if it is the same for every FlowFile.
func (p *path) prepare() (err error) {
	if p.template.Constant() {
		if p.fixed, err = compile(p.template.Text(), p.isTarget); err != nil {
			return processors.Invalid(p.property, "%v", err)
		}
	}
	return nil
}

// compiled returns nil for a path that is not set.
func (p *path) compiled(f *flowfile.FlowFile) (*recordpath.Path, error) {
	if p == nil {
		return nil, nil
	} else if p.fixed != nil {
		return p.fixed, nil
	}
	var compiled *recordpath.Path
	text, err := p.template.Eval(f)
	if err == nil {
		compiled, err = compile(text, p.isTarget)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.property, err)
	}
	return compiled, nil
}

func compile(text string, isTarget bool) (*recordpath.Path, error) {
	p, err := recordpath.Compile(text)
	if err == nil && isTarget && !p.IsPlace() {
		return nil, fmt.Errorf("%s computes a value, but must select the fields to change, as /name does", record.StringOf(text).Quoted())
	}
	return p, err
}

// warnOfAbsent reports a field that a path reads but no record has. That is no failure, since
// JSON leaves out optional fields, but it may be a typing error that would pass unseen.
func warnOfAbsent(j *processors.RecordJob, p *recordpath.Path, added []record.Field) {
	schema := record.Schema{Fields: slices.Concat(j.In.Schema().Fields, added)}
	expectsNull := func(function string) bool { return strings.Contains(p.String(), function) }
	if len(j.In.Schema().Fields) == 0 || slices.ContainsFunc([]string{"coalesce", "replaceNull", "isEmpty", "isBlank"}, expectsNull) {
		return
	}
	names, _ := p.Fields(true)
	for _, name := range names {
		if _, err := schema.Find(name); err != nil {
			j.Session.Log().Warn(fmt.Sprintf("%s: %s: %v", j.FlowFile.Get(flowfile.Filename), p, err))
		}
	}
}

func textField(name string) record.Field {
	return record.Field{Name: name, Type: &record.Type{Kind: record.String, Nullable: true}}
}
