// Package rewrite changes the records of a FlowFile one by one, and finds the
// schema that holds the results. Columns that no path touches are passed on as they are.
package rewrite

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

// A Reach is some top-level fields, or all.
type Reach struct {
	names []string
	all   bool
}

// Add takes what recordpath.Path.Fields returns.
func (r *Reach) Add(names []string, all bool) {
	r.names, r.all = append(r.names, names...), r.all || all
}

func (r *Reach) covers(name string) bool {
	return r.all || slices.ContainsFunc(r.names, func(own string) bool { return strings.EqualFold(own, name) })
}

// A Plan says how to change records.
type Plan struct {
	// Edit gets a record with the fields of Reads and Writes, and its number from 1. It
	// returns a record, and a position in Outputs. It may be called twice for each.
	Edit          func(r record.Value, number int64) (edited record.Value, output int, err error)
	Reads, Writes Reach
	// Expected are fields that the output has even if no record gets them.
	Expected []record.Field
	// Outputs are relationships. Of several, one without records gets no FlowFile.
	Outputs []string
}

// Run writes with the schema that the first results have. If a later one needs
// a wider schema, it learns that of all the results and starts again, once.
func (p *Plan) Run(ctx context.Context, j *processors.RecordJob) error {
	w := newRewriter(p, j)
	if err := w.pass(ctx, j.In); err != nil {
		return err
	}
	if w.outgrown {
		w.written, w.outgrown, w.writeErr = nil, false, nil
		if err := j.Rescan(func(in record.Batches) error { return w.pass(ctx, in) }); err != nil {
			return err
		}
	}
	if w.outgrown {
		return errors.New("the records were not the same when they were read again")
	}
	return w.writeErr
}

type rewriter struct {
	*Plan
	job   *processors.RecordJob
	input *record.Schema
	// given are the columns that Edit gets, under names.
	given []int
	names []string
	// results sums up the fields of Writes.
	results *fieldShapes
	load    load

	// These are the results that wait to be written, and for each output their positions.
	pending []record.Value
	routes  [][]int

	written *layout
	outputs []*processors.RecordOutput
	// outgrown says that written is too narrow. writeErr is held back, since it may only be due to that.
	outgrown bool
	writeErr error
}

func newRewriter(p *Plan, j *processors.RecordJob) *rewriter {
	w := &rewriter{Plan: p, job: j, input: j.In.Schema(), routes: make([][]int, len(p.Outputs))}
	for i, f := range w.input.Fields {
		if p.Reads.covers(f.Name) || p.Writes.covers(f.Name) {
			w.given, w.names = append(w.given, i), append(w.names, f.Name)
		}
	}
	w.results = newFieldShapes(slices.Concat(w.input.Fields, p.Expected))
	return w
}

func (w *rewriter) pass(ctx context.Context, in record.Batches) error {
	var count int64
	err := record.Each(in, func(b *record.Batch) error {
		for row := range b.Len {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := w.edit(b, row, count+int64(row)+1); err != nil {
				return b.ErrorAt(row, "", err)
			}
			if w.load.isFull() || row == b.Len-1 {
				if err := w.flush(b, row+1-len(w.pending)); err != nil {
					return err
				}
			}
		}
		count += int64(b.Len)
		return nil
	})
	if err == nil && w.written == nil {
		w.open(w.layout())
	}
	return err
}

func (w *rewriter) edit(b *record.Batch, row int, number int64) error {
	items := make([]record.Value, len(w.given))
	for i, column := range w.given {
		items[i] = b.Columns[column].Value(row)
	}
	edited, output, err := w.Edit(record.RecordOf(w.names, items), number)
	if err != nil {
		return err
	}
	w.routes[output] = append(w.routes[output], len(w.pending))
	w.pending = append(w.pending, edited)
	w.results.add(edited, &w.load, 1)
	return w.load.err
}

func (w *rewriter) open(l *layout) {
	w.written, w.outputs = l, nil
	for _, relationship := range w.Outputs {
		out := w.job.Output(relationship, l.schema)
		out.OmitEmpty = len(w.Outputs) > 1
		w.outputs = append(w.outputs, out)
	}
}

// flush writes the pending results, which belong to the rows of b from first on.
func (w *rewriter) flush(b *record.Batch, first int) error {
	if !w.outgrown {
		if needed := w.layout(); w.written == nil {
			w.open(needed)
		} else {
			w.outgrown = !reflect.DeepEqual(needed.schema.Fields, w.written.schema.Fields)
		}
	}
	for i, route := range w.routes {
		if !w.outgrown && w.writeErr == nil && len(route) > 0 {
			var out *record.Batch
			if out, w.writeErr = w.assemble(b, first, route); w.writeErr == nil {
				w.writeErr = w.outputs[i].Write(out)
			}
		}
		w.routes[i] = route[:0]
	}
	clear(w.pending)
	w.pending = w.pending[:0]
	w.load.empty()
	if _, isMachines := errors.AsType[*fs.PathError](w.writeErr); isMachines {
		return w.writeErr
	}
	return nil
}
