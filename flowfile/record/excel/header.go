package excel

import (
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	maxTitleRows = 10
	sampleRows   = 50
)

// countTitles returns how many of a sheet's first rows lie above its header:
// they are sparse, and what follows looks like a table with a header. sign is what shows it.
func countTitles(rows []row) (n int, sign string) {
	for n := 1; n <= maxTitleRows && n < len(rows); n++ {
		header, below := rows[n], rows[n+1:]
		width, afterBlank := countValues(header), header.number > rows[n-1].number+1
		// Without one of these signs, a sparse row may just as well be a header with too few names.
		standsOut := afterBlank || headsValues(header, below)
		isNoTitle := func(r row) bool {
			values := countValues(r)
			// A table's first column often has no name.
			namesSecond := width == 2 && r.cells[0].column == header.cells[1].column
			return values >= width || values > 1 && (!standsOut || 2*values > width+1) || namesSecond && !standsOut
		}
		switch {
		case width < 2 || slices.ContainsFunc(rows[:n], isNoTitle) || !looksLikeHeader(header, standsOut) || !looksLikeTable(header, below):
		case afterBlank:
			return n, "a blank row lies between"
		case standsOut:
			return n, "this row has a name above numbers or dates"
		default:
			return n, "a single cell is no header for a wider table"
		}
	}
	return 0, ""
}

func countValues(r row) (n int) {
	for _, c := range r.cells {
		if !c.isBlank() {
			n++
		}
	}
	return n
}

// A look says how much a cell is like data, as opposed to a column's name.
type look uint8

const (
	word look = iota
	// period is a year or a date, which often name columns.
	period
	datum
)

func lookOf(c cell) look {
	switch kind := c.Kind(); {
	case kind == record.String && c.fault == sound:
		return word
	case kind == record.Date, kind == record.Long && c.Int() >= 1900 && c.Int() <= 2100:
		return period
	}
	return datum
}

func looksLikeHeader(r row, allowPeriods bool) bool {
	return lookOf(r.cells[0]) == word && !slices.ContainsFunc(r.cells, func(c cell) bool {
		return lookOf(c) == datum || lookOf(c) == period && !allowPeriods
	})
}

// looksLikeTable reports whether most rows have several values, and none to the right of the header.
func looksLikeTable(header row, below []row) bool {
	fitting, last := 0, header.cells[len(header.cells)-1].column
	for _, r := range below {
		if len(r.cells) > 1 && r.cells[len(r.cells)-1].column <= last {
			fitting++
		}
	}
	return 3*fitting >= 2*len(below)
}

// headsValues reports whether, in some column, most cells are more like data than the header's.
func headsValues(header row, below []row) bool {
	return slices.ContainsFunc(header.cells, func(name cell) bool {
		count := 0
		for _, r := range below {
			i, found := slices.BinarySearchFunc(r.cells, name.column, func(c cell, column int) int { return c.column - column })
			if found && lookOf(r.cells[i]) > lookOf(name) {
				count++
			}
		}
		return 2*count > len(below)
	})
}
