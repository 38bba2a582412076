package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

const (
	sampleRows   = 50
	maxTitleRows = 10
)

// separatorLine is Excel's way to name the separator in the first line.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n])"?[,;\t|]*(\r\n|\r|\n)`)

// lineEnd returns '\r' for text whose lines end in that alone.
func lineEnd(text []byte) byte {
	if bytes.Count(text, []byte("\r"))-bytes.Count(text, []byte("\r\n")) > bytes.Count(text, []byte("\n")) {
		return '\r'
	}
	return '\n'
}

// A sampleRow is one of the first rows that are not blank.
type sampleRow struct {
	cells      []cell
	afterBlank bool
	// end and nextLine say where the row after it starts.
	end      int
	nextLine int64
}

// sample tokenizes the first rows, up to the first fault.
func sample(d *dialect, text []byte, line int64) (rows []sampleRow, err error) {
	t := tokenizer{dialect: d, text: text, line: line}
	for afterBlank := false; t.more() && len(rows) < sampleRows; {
		cells, err := t.row()
		if err != nil {
			return rows, err
		}
		if filled(cells) > 0 {
			rows = append(rows, sampleRow{slices.Clone(cells), afterBlank, t.at, t.line})
			t.scratch = nil
		}
		afterBlank = filled(cells) == 0
	}
	return rows, nil
}

// chooseSeparator takes the separator with which most rows are as wide as the header.
func chooseSeparator(text []byte, eol byte, o *ReadOptions) (string, error) {
	type candidate struct {
		separator    string
		score, width int
	}
	var candidates []candidate
	for _, separator := range []string{"\t", ",", ";", "|"} {
		if !bytes.Contains(text, []byte(separator)) {
			continue
		}
		rows, _ := sample(newDialect(separator, eol, o), text, 1)
		if !o.NoHeader {
			rows = rows[countTitles(rows):]
		}
		if len(rows) == 0 || len(rows[0].cells) < 2 {
			continue
		}
		c := candidate{separator: separator, width: len(rows[0].cells)}
		for _, row := range rows {
			switch n := len(row.cells); {
			case n == c.width:
				c.score += 3
			case n > 1 && filled(row.cells) <= c.width:
				c.score += 2
			}
		}
		candidates = append(candidates, c)
	}
	better := func(a, b candidate) int { return cmp.Or(b.score-a.score, b.width-a.width) }
	slices.SortStableFunc(candidates, better)
	switch {
	case len(candidates) == 0:
		return ",", nil
	case len(candidates) > 1 && better(candidates[0], candidates[1]) == 0 && candidates[0].separator != "\t":
		return "", fmt.Errorf("both %q and %q could be the separator; set the reader's valueSeparator",
			candidates[0].separator, candidates[1].separator)
	}
	return candidates[0].separator, nil
}

func countValues(cells []cell) (n int) {
	for _, c := range cells {
		if len(c.text) > 0 {
			n++
		}
	}
	return n
}

// countTitles returns how many rows lie above the header. It passes over rows
// only if they are sparse and what follows looks like a table with a header, so
// that a header with too few names stays the fault that it is.
func countTitles(rows []sampleRow) int {
	for n := 1; n <= maxTitleRows && n < len(rows)-1; n++ {
		header, width := rows[n], countValues(rows[n].cells)
		isTitle := func(row sampleRow) bool {
			values := countValues(row.cells)
			return values < width && len(row.cells[0].text) > 0 && (values == 1 || header.afterBlank && 2*values <= width+1) ||
				bytes.HasPrefix(row.cells[0].text, []byte("# "))
		}
		if width >= 2 && !slices.ContainsFunc(rows[:n], func(row sampleRow) bool { return !isTitle(row) }) &&
			looksLikeHeader(header) && !isTitle(header) && looksLikeTable(rows[n:]) {
			return n
		}
	}
	return 0
}

// looksLikeHeader allows no dates and no numbers, except years after the first cell.
func looksLikeHeader(row sampleRow) bool {
	for i, c := range row.cells {
		n, isNumber := number.Scan(c.text)
		year, _ := n.Int()
		if _, parts := isotime.Scan(c.text); parts != 0 || isNumber && (i == 0 || year < 1900 || year > 2100) {
			return false
		}
	}
	return true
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

// columnNames names the columns from the first row, or by number if that is no
// header. Unnamed columns at the end count only if the sample has values in them.
func columnNames(rows []sampleRow, hasHeader bool) []string {
	first := rows[0].cells
	width := filled(first)
	for _, row := range rows {
		if hasHeader {
			width = max(width, min(filled(row.cells), len(first)))
		} else {
			width = max(width, len(row.cells))
		}
	}
	names := make([]string, width)
	for i := range names {
		if hasHeader {
			names[i] = strings.TrimSpace(string(first[i].text))
		}
		if names[i] == "" {
			names[i] = fmt.Sprintf("column_%d", i+1)
		}
	}
	return record.UniqueNames(names, func(name string) string { return name })
}
