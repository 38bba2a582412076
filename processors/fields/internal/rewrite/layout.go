package rewrite

import (
	"reflect"

	"github.com/weirflow/weir/flowfile/record"
)

// A layout is an output schema, with the buffers to fill it.
type layout struct {
	schema *record.Schema
	// sources gives the input column that each field is, or -1 for one that comes from the results.
	sources   []int
	positions map[string]int
	converter record.Converter

	rows     []int
	selected record.Batch
	computed []record.Column
	out      record.Batch
}

// layout returns the one that holds all results so far.
func (w *rewriter) layout() *layout {
	l := &layout{schema: &record.Schema{}, positions: map[string]int{}, converter: record.Converter{KeepSpelling: true}}
	add := func(name string, source int) {
		if _, has := l.positions[name]; has {
			return
		}
		field := w.results.field(name)
		if source >= 0 {
			field = w.input.Fields[source]
		}
		l.positions[name], l.sources, l.schema.Fields = len(l.sources), append(l.sources, source), append(l.schema.Fields, field)
	}
	if w.Writes.all && w.results.count > 0 {
		// The records may have been replaced, so only the results tell which fields are left.
		for _, name := range w.results.names {
			add(name, -1)
		}
	} else {
		for i, f := range w.input.Fields {
			if w.Writes.covers(f.Name) {
				i = -1
			}
			add(f.Name, i)
		}
	}
	for _, name := range w.results.names {
		add(name, -1)
	}
	for _, f := range w.Expected {
		add(f.Name, -1)
	}
	if reflect.DeepEqual(l.schema.Fields, w.input.Fields) {
		// This keeps the schema's name and its text in Avro.
		l.schema = w.input
	}
	return l
}

// assemble makes a batch of some pending results, and of the input columns that they leave alone.
func (w *rewriter) assemble(b *record.Batch, first int, route []int) (*record.Batch, error) {
	l := w.written
	if len(route) < b.Len {
		l.rows = l.rows[:0]
		for _, i := range route {
			l.rows = append(l.rows, first+i)
		}
		l.selected.Select(b, l.rows)
		b = &l.selected
	}
	if l.computed == nil {
		l.computed, l.out.Columns = make([]record.Column, len(l.sources)), make([]record.Column, len(l.sources))
	}
	for i, f := range l.schema.Fields {
		l.computed[i].Reset(f.Type)
	}
	items := make([]record.Value, len(l.sources))
	for row, i := range route {
		if err := l.append(w.pending[i], items); err != nil {
			return nil, b.ErrorAt(row, "", err)
		}
	}
	for i, source := range l.sources {
		if l.out.Columns[i] = l.computed[i]; source >= 0 {
			l.out.Columns[i] = b.Columns[source]
		}
	}
	l.out.Schema, l.out.Len, l.out.Places = l.schema, b.Len, b.Places
	return &l.out, nil
}

// append adds a result to the computed columns. items is room for one row.
func (l *layout) append(result record.Value, items []record.Value) error {
	for i, source := range l.sources {
		if source < 0 {
			items[i] = record.Missing()
		}
	}
	for i, name := range result.Names() {
		items[l.positions[name]] = result.Items()[i]
	}
	for i, source := range l.sources {
		if source < 0 {
			v, err := l.converter.Field(items[i], &l.schema.Fields[i])
			if err != nil {
				return err
			}
			l.computed[i].Append(v)
		}
	}
	return nil
}
