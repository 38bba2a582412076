package excel

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

type badRow struct {
	row
	err error
}

// allColumns is the schema of bad rows, which are written to one sheet whichever they come from.
// It outlives a pass, so that in the pass that writes them it is complete from the start.
type allColumns struct {
	schema record.Schema
	places map[string]int
	// anyCell leaves each value as it was read.
	anyCell *record.Type
}

func newAllColumns() *allColumns {
	a := &allColumns{places: map[string]int{}, anyCell: &record.Type{Kind: record.Union, Nullable: true}}
	for _, kind := range []record.Kind{record.Boolean, record.Long, record.Double, record.Decimal, record.Date, record.Time, record.LocalTimestamp, record.String} {
		a.anyCell.Branches = append(a.anyCell.Branches, &record.Type{Kind: kind})
	}
	return a
}

func (a *allColumns) add(names []string) {
	for _, name := range names {
		if _, found := a.places[name]; !found {
			a.places[name] = len(a.schema.Fields)
			a.schema.Fields = append(a.schema.Fields, record.Field{Name: name, Type: a.anyCell})
		}
	}
}

func (a *allColumns) batchOf(r row, names []string) *record.Batch {
	values := make([]record.Value, len(a.schema.Fields))
	for _, c := range r.cells {
		values[a.places[names[c.column]]] = c.Value
	}
	b := &record.Batch{}
	b.Reset(&a.schema)
	for i, v := range values {
		b.Columns[i].Append(v)
	}
	b.Len = 1
	return b
}

// canBeWrittenAgain does not hold for a formula without a result, which would be lost with the input.
func (r row) canBeWrittenAgain() bool {
	return !slices.ContainsFunc(r.cells, func(c cell) bool { return c.fault == uncalculated })
}

// Rejected implements scan.SiftingChunk.
func (c *chunk) Rejected() (rejected []record.BadRecord, err error) {
	if len(c.bad) > 0 {
		c.all.add(c.names)
	}
	if len(c.bad)*len(c.all.schema.Fields) > scan.ChunkCells {
		return nil, fmt.Errorf("%w (the sheets differ too much in their columns to set bad rows aside)", c.bad[0].err)
	}
	for _, bad := range c.bad {
		rejected = append(rejected, record.BadRecord{Err: bad.err, Row: c.all.batchOf(bad.row, c.names)})
	}
	return rejected, nil
}
