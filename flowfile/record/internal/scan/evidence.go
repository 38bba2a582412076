package scan

import (
	"slices"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
)

type evidence struct {
	shape *infer.Shape
	// shared says that shape still belongs to a source, whose next pass needs it unchanged.
	shared bool
	header []string
	rules  infer.Rules
	schema *record.Schema
}

var _ record.Inferrer = (*reader)(nil)

func (r *reader) Evidence() record.Evidence {
	if r.seen == nil {
		return nil
	}
	return &evidence{shape: r.seen, shared: true, header: r.Names, rules: r.Rules}
}

func (r *reader) Assume(all record.Evidence) {
	e := all.(*evidence)
	whole := e.Schema()
	r.seen, r.Input.Schema, r.guessing = e.shape, whole, false
	if r.Unmatch == nil || slices.Equal(r.Names, whole.Names()) {
		return
	}
	// The cells of a row go to the fields by position.
	own := make([]record.Field, len(r.Names))
	for i, name := range r.Names {
		own[i].Name = name
	}
	places, _ := record.Match(own, whole.Names())
	for i, place := range places {
		own[i] = whole.Fields[place]
	}
	r.Input.Schema = &record.Schema{Fields: own}
}

func (e *evidence) Add(other record.Evidence) {
	if e.shared {
		own := infer.NewRoot(nil)
		own.Merge(e.shape)
		e.shape, e.shared = own, false
	}
	e.shape.Merge(other.(*evidence).shape)
	e.schema = nil
}

func (e *evidence) Schema() *record.Schema {
	if e.schema == nil {
		e.schema = e.shape.Schema(&e.rules)
	}
	return e.schema
}

func (e *evidence) Header() []string { return e.header }
