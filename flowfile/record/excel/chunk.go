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
	bad   []badRow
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
		if err := c.content.Yield(max(width, len(c.names)), r.size); err != nil {
			return err
		}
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
	items, timestamps := make([]record.Value, len(c.names)), c.givenTimestamps()
	for i := 0; seen != nil && i < len(items); i++ {
		seen.Field(c.names[i], i)
	}
	c.bad = c.bad[:0]
	for _, r := range c.rows {
		err := c.spread(r, items, timestamps)
		if err == nil {
			c.noteTimes(items, seen)
			err = rows.Add(record.RecordOf(c.names, items), r.number)
		}
		if err == nil {
			continue
		}
		if err = inSheet(c.sheet, err); !rows.CanSift(err) || !r.canBeWrittenAgain() {
			return err
		}
		c.bad = append(c.bad, badRow{r, err})
	}
	return nil
}

// givenTimestamps tells for each name whether a given schema makes it a timestamp.
func (c *chunk) givenTimestamps() []bool {
	is := make([]bool, len(c.names))
	if given := c.Rules.Schema; given != nil {
		sources, _ := record.Match(given.Fields, c.names)
		for i, source := range sources {
			if kind := given.Fields[i].Type.Kind; source >= 0 {
				is[source] = kind == record.Timestamp || kind == record.LocalTimestamp
			}
		}
	}
	return is
}

// spread puts the cells of a row in their places.
func (c *chunk) spread(r row, items []record.Value, timestamps []bool) (err error) {
	clear(items)
	for _, cell := range r.cells {
		switch errorCells := c.options.ErrorCells; {
		case timestamps[cell.column] && cell.Kind() == record.Long && cell.Int() >= 0 && cell.Int() < year10000-epoch1900:
			// It counts days, and would be taken for the first hour of 1970.
			err = fmt.Errorf("the cell has the number %d; if that is a date, give it a date's format", cell.Int())
		case cell.fault == sound, cell.fault == showsError && errorCells == ErrorsAsText:
			items[cell.column] = cell.Value
		case errorCells == ErrorsAsNull:
		case cell.fault == uncalculated:
			err = errUncalculated
		default:
			err = fmt.Errorf("the cell shows the error %s", cell.Quoted())
		}
		if err != nil {
			return &record.Error{Line: r.number, Field: c.names[cell.column], Err: err}
		}
	}
	return nil
}

func (c *chunk) noteTimes(items []record.Value, seen *infer.Shape) {
	for i := 0; seen != nil && i < len(items); i++ {
		if kind := items[i].Kind(); kind.IsTemporal() {
			seen.Field(c.names[i], i).AddTime(kind)
		}
	}
}
