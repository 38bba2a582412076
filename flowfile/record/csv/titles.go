package csv

import (
	"bytes"
	"slices"

	"github.com/weirflow/weir/flowfile/record/internal/isotime"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

const maxTitleRows = 10

// A titleSign is what shows that the rows above a header are titles. It is empty if nothing does.
type titleSign string

// countTitles returns how many rows may lie above the header: they are sparse,
// and what follows looks like a table with a header. That alone is also true of
// a header with too few names above rows of text, so it takes a sign as well.
func countTitles(rows []sampleRow) (n int, sign titleSign) {
	for n := 1; n <= maxTitleRows && n < len(rows)-1; n++ {
		header, width := rows[n], countValues(rows[n].cells)
		isTitle := func(row sampleRow) bool {
			values := countValues(row.cells)
			// Merged cells that group the columns leave a padded row with gaps in it.
			groups := len(row.cells) == width && filled(row.cells) > values && headsValues(rows[n:])
			return values < width && len(row.cells[0].text) > 0 && (values == 1 || (header.afterBlank || groups) && 2*values <= width+1) || isRemark(row)
		}
		if width < 2 || !all(rows[:n], isTitle) || isTitle(header) || !looksLikeHeader(header) || !looksLikeTable(rows[n:]) {
			continue
		}
		// A spreadsheet pads a title to the width of its table.
		standsOut := func(row sampleRow) bool {
			return countValues(row.cells) == 1 && (isRemark(row) || width >= 3 && len(row.cells) >= width)
		}
		switch {
		case header.afterBlank:
			sign = "a blank row lies between"
		case all(rows[:n], standsOut):
			sign = "a single cell that is padded or starts with # is no header"
		case headsValues(rows[n:]):
			sign = "this row has a name above numbers or dates"
		}
		return n, sign
	}
	return 0, ""
}

func all(rows []sampleRow, holds func(sampleRow) bool) bool {
	return !slices.ContainsFunc(rows, func(row sampleRow) bool { return !holds(row) })
}

func isRemark(row sampleRow) bool { return bytes.HasPrefix(row.cells[0].text, []byte("# ")) }

func countValues(cells []cell) (n int) {
	for _, c := range cells {
		if len(c.text) > 0 {
			n++
		}
	}
	return n
}

// A look says how much a cell is like data, as opposed to a column's name.
type look uint8

const (
	word look = iota
	year
	datum
)

func lookOf(c cell) look {
	n, isNumber := number.Scan(c.text)
	if whole, _ := n.Int(); isNumber && whole >= 1900 && whole <= 2100 {
		return year
	}
	if _, parts := isotime.Scan(c.text); isNumber || parts != 0 {
		return datum
	}
	return word
}

// looksLikeHeader allows no dates and no numbers, except years after the first cell.
func looksLikeHeader(row sampleRow) bool {
	return lookOf(row.cells[0]) == word && !slices.ContainsFunc(row.cells, func(c cell) bool { return lookOf(c) == datum })
}

func looksLikeTable(rows []sampleRow) bool {
	fitting := 0
	for _, row := range rows[1:] {
		if len(row.cells) > 1 && filled(row.cells) <= max(filled(rows[0].cells), 1) {
			fitting++
		}
	}
	return 3*fitting >= 2*(len(rows)-1)
}

// headsValues reports whether, in some column, most cells are more like data than the first row's.
func headsValues(rows []sampleRow) bool {
	for i, name := range rows[0].cells {
		count := 0
		for _, row := range rows[1:] {
			if i < len(row.cells) && lookOf(row.cells[i]) > lookOf(name) {
				count++
			}
		}
		if len(name.text) > 0 && 2*count > len(rows)-1 {
			return true
		}
	}
	return false
}
