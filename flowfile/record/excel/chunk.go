package excel

import (
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// chunkCells keeps a chunk small, since its cells are held as whole values.
const chunkCells = 32 << 10

// A chunk is a run of rows from one sheet.
type chunk struct {
	*file
	sheet string
	names []string
	rows  []row
}

func (c *chunk) Fill(width int) error {
	t := c.table
	if c.rows = c.rows[:0]; t == nil {
		return io.EOF
	}
	c.sheet, c.names = t.name, t.names
	for size := 0; len(c.rows)*max(width, len(c.names)) < chunkCells && size < 8*scan.ChunkSize; {
		r, ok := t.take()
		if !ok {
			return c.endTable()
		}
		c.count("excel.skipped.blank.rows", r.number-t.previous-1)
		if t.previous = r.number; t.repeatsHeader(r) {
			c.count("excel.skipped.header.rows", 1)
			continue
		}
		for _, cell := range r.cells {
			if cell.fault != sound {
				c.count("excel.error.cells", 1)
			}
		}
		t.place(&r)
		c.rows, c.names, size = append(c.rows, r), t.names, size+r.size
	}
	return nil
}

func (c *chunk) endTable() error {
	if err := c.table.err; err != nil {
		return inSheet(c.sheet, err)
	}
	if err := c.nextTable(); err != nil || c.table != nil {
		return err
	}
	return io.EOF
}

func (c *chunk) Parse(into *record.Batch, seen *infer.Shape) error {
	rows := scan.Rows{Input: c.Input, Into: into, Seen: seen}
	items := make([]record.Value, len(c.names))
	for i := 0; seen != nil && i < len(items); i++ {
		seen.Field(c.names[i], i)
	}
	for _, r := range c.rows {
		err := c.spread(r, items, seen)
		if err == nil {
			err = rows.Add(record.RecordOf(c.names, items), r.number)
		}
		if err != nil {
			return inSheet(c.sheet, err)
		}
	}
	return nil
}

// spread puts the cells of a row in their places.
func (c *chunk) spread(r row, items []record.Value, seen *infer.Shape) error {
	clear(items)
	for _, cell := range r.cells {
		name := c.names[cell.column]
		switch errorCells := c.options.ErrorCells; {
		case cell.fault == sound, cell.fault == showsError && errorCells == ErrorsAsText:
			items[cell.column] = cell.Value
		case errorCells == ErrorsAsNull:
		case cell.fault == uncalculated:
			return &record.Error{Line: r.number, Field: name, Err: errUncalculated}
		default:
			return &record.Error{Line: r.number, Field: name, Err: fmt.Errorf("the cell shows the error %s", cell.Quoted())}
		}
		if seen != nil && cell.Kind().IsTemporal() {
			seen.Field(name, cell.column).AddTime(cell.Kind())
		}
	}
	return nil
}
