package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

const (
	sampleRows = 50
	// marks are the separators that are told apart. The first can win a tie.
	marks = "\t,;|"
)

// separatorLine is Excel's way to name the separator in the first line.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n])"?[,;\t|]*(\r\n|\r|\n)`)

// lineEnd returns '\r' if most lines end in that alone. Breaks between quotes
// count only if there are no others, as after a stray quote in the first line.
func lineEnd(text []byte, quote byte) byte {
	// These hold how many more lines end in CR than in LF.
	var outside, anywhere, returns int
	quoted, found := false, false
	for _, c := range text {
		vote := 0
		switch c {
		case '\r':
			vote, returns = 1, returns+1
		case '\n':
			vote, returns = -1-returns, 0
		default:
			quoted, returns = quoted != (c == quote), 0
		}
		if anywhere += vote; !quoted && vote != 0 {
			outside, found = outside+vote, true
		}
	}
	if outside > 0 || !found && anywhere > 0 {
		return '\r'
	}
	return '\n'
}

// A sampleRow is one of the first rows that are not blank.
type sampleRow struct {
	cells      []cell
	afterBlank bool
	line       int64
	start      int
	// end and nextLine say where the row after it starts.
	end      int
	nextLine int64
}

// sample tokenizes the first rows, up to the first fault.
func sample(d *dialect, text []byte, line int64) (rows []sampleRow, err error) {
	t := tokenizer{dialect: d, text: text, line: line}
	for afterBlank := false; t.more() && len(rows) < sampleRows; {
		line, start := t.line, t.at
		cells, err := t.row()
		if err != nil {
			return rows, err
		}
		if filled(cells) > 0 {
			rows = append(rows, sampleRow{slices.Clone(cells), afterBlank, line, start, t.at, t.line})
			t.scratch = nil
		}
		afterBlank = filled(cells) == 0
	}
	return rows, nil
}

// A candidate is a separator that cuts the header into several cells.
type candidate struct {
	separator string
	// fit is 1 if every row is as wide as the header.
	fit         float64
	width, rows int
	// even counts the rows that are as wide as the header.
	even int
	// splitsQuotes says that a cell of the header has a quote within it, as when the cut runs through a quoted one.
	splitsQuotes bool
	// titles counts the rows that would be passed over.
	titles int
}

func newCandidate(separator string, rows []sampleRow, broken bool) candidate {
	c := candidate{separator: separator, width: len(rows[0].cells), rows: len(rows)}
	points := 0
	for _, row := range rows {
		switch n := len(row.cells); {
		case n == c.width:
			points, c.even = points+3, c.even+1
		case n > 1 && filled(row.cells) <= c.width:
			points += 2
		}
	}
	if broken {
		c.rows++
	}
	c.fit = float64(points) / float64(3*c.rows)
	return c
}

// chooseSeparator takes the separator with which most rows are as wide as the header.
func chooseSeparator(text []byte, eol byte, o *ReadOptions) (separator, why string, err error) {
	var candidates []candidate
	var doubt error
	for separator := range strings.SplitSeq(marks, "") {
		if !bytes.Contains(text, []byte(separator)) {
			continue
		}
		rows, err := sample(newDialect(separator, eol, o), text, 1)
		titles := 0
		switch n, sign := countTitles(rows); {
		case o.NoHeader || n == 0:
		case sign != "":
			rows, titles = rows[n:], n
		case len(rows[0].cells) == 1 && newCandidate(separator, rows[n:], false).fit == 1:
			doubt = fmt.Errorf("the first row could be a title above columns separated by %q, or the header of a single column; "+
				"put a blank row below a title, or set the reader's valueSeparator to a mark that a single column lacks", separator)
		}
		if len(rows) > 0 && len(rows[0].cells) > 1 {
			c := newCandidate(separator, rows, err != nil)
			c.splitsQuotes = slices.ContainsFunc(rows[0].cells, func(c cell) bool { return !c.quoted && bytes.IndexByte(c.text, cmp.Or(o.Quote, '"')) >= 0 })
			c.titles = titles
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return ",", "No comma, semicolon, tab or bar cuts the first row, so there is one column.", doubt
	}
	better := func(a, b candidate) int {
		if a.fit == b.fit && a.splitsQuotes != b.splitsQuotes {
			if a.splitsQuotes {
				return 1
			}
			return -1
		}
		if a.rows == 1 && b.rows == 1 && !o.NoHeader {
			return b.width - a.width
		}
		// Among rows of data, more cells prove nothing: 1,5;2,5 has more between its commas.
		return cmp.Compare(b.fit, a.fit)
	}
	slices.SortStableFunc(candidates, better)
	// Tabs are rare in values, so they win a tie, but not by taking the other's header for a title.
	if len(candidates) > 1 && better(candidates[0], candidates[1]) == 0 && (candidates[0].separator != "\t" || candidates[0].titles > candidates[1].titles) {
		return "", "", fmt.Errorf("both %q and %q could be the separator; set the reader's valueSeparator",
			candidates[0].separator, candidates[1].separator)
	}
	return candidates[0].separator, candidates[0].reason(len(candidates)), nil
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

// hasOnlyDecimalCommas reports whether the first rows have numbers like 1,5 and none like 1.5.
func hasOnlyDecimalCommas(d *dialect, text []byte) bool {
	rows, _ := sample(d, text, 1)
	var marks number.Form
	for _, row := range rows {
		for _, c := range row.cells {
			if n, ok := number.Scan(c.text); ok && n.Form&(number.Padded|number.Clipped) == 0 && (n.Form&number.Comma != 0 || !n.MayBeGrouped()) {
				marks |= n.Form
			}
		}
	}
	return marks&(number.Comma|number.Point) == number.Comma
}
