package excel

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// A table is a sheet from its first record on, with names for its columns.
type table struct {
	*sheet
	name    string
	options *ReadOptions
	// ahead holds the rows that were read to find the header.
	ahead []row
	// header is empty if there is none.
	header    row
	titles    int
	titleSign string
	// names grows if a later row has a value in a column without one. places gives each column's position in it.
	names  []string
	places map[int]int
	taken  map[string]bool
	// previous is the number of the last row that was taken.
	previous int64
}

// start leaves ahead empty only if the sheet has no records.
func (t *table) start() error {
	for size := 0; len(t.ahead) < sampleRows && (size < 16*scan.ChunkSize || len(t.ahead) < 2); {
		r, ok := t.nextRow()
		if !ok {
			break
		}
		if r.number >= t.options.StartingRow {
			t.ahead, size = append(t.ahead, r), size+r.size
		}
	}
	if t.err != nil || len(t.ahead) == 0 {
		return t.err
	}
	if t.previous = t.ahead[0].number - 1; !t.options.NoHeader {
		if t.options.StartingRow == 0 {
			t.titles, t.titleSign = countTitles(t.ahead)
		}
		t.header, t.ahead = t.ahead[t.titles], t.ahead[t.titles+1:]
		t.previous = t.header.number
	}
	return t.nameColumns()
}

// nameColumns leaves out the columns that have neither a name nor, so far, a value.
func (t *table) nameColumns() error {
	byColumn := map[int]string{}
	for _, r := range t.ahead {
		for _, c := range r.cells {
			if !c.isBlank() {
				byColumn[c.column] = ""
			}
		}
	}
	if schema := t.options.Schema; schema != nil && t.options.NoHeader {
		for i, f := range schema.Fields {
			byColumn[i] = f.Name
			t.header.cells = append(t.header.cells, cell{Value: record.StringOf(f.Name), column: i})
		}
	}
	for _, c := range t.header.cells {
		if c.fault == uncalculated {
			return &record.Error{Line: t.header.number, Err: errUncalculated}
		}
		if name := strings.TrimSpace(c.String()); name != "" && !t.options.NoHeader {
			byColumn[c.column] = name
		}
	}
	t.places, t.taken = map[int]int{}, map[string]bool{}
	for column := 0; len(t.names) < len(byColumn); column++ {
		if name, found := byColumn[column]; found {
			t.places[column], t.names = len(t.names), append(t.names, cmp.Or(name, t.nameOf(column)))
		}
	}
	t.names = record.UniqueNames(t.names, func(name string) string { return name })
	for _, name := range t.names {
		t.taken[name] = true
	}
	return nil
}

// nameOf counts from 1 beside a header, as CSV does, and without one from 0, as NiFi does.
func (t *table) nameOf(column int) string {
	if !t.options.NoHeader {
		column++
	}
	return "column_" + strconv.Itoa(column)
}

func (t *table) take() (r row, ok bool) {
	if len(t.ahead) == 0 {
		return t.nextRow()
	}
	r, t.ahead = t.ahead[0], t.ahead[1:]
	return r, true
}

// repeatsHeader never holds for a single column, where it could well be chance.
func (t *table) repeatsHeader(r row) bool {
	return len(r.cells) > 1 && slices.EqualFunc(r.cells, t.header.cells, func(a, b cell) bool {
		return a.column == b.column && a.Kind() == b.Kind() && a.Int() == b.Int() && strings.TrimSpace(a.Text()) == strings.TrimSpace(b.Text())
	})
}

// place turns the column of each cell into its position in names.
func (t *table) place(r *row) {
	placed := r.cells[:0]
	for _, c := range r.cells {
		place, found := t.places[c.column]
		if !found && c.isBlank() {
			continue
		}
		if !found {
			name := t.nameOf(c.column)
			for n := 2; t.taken[name]; n++ {
				name = t.nameOf(c.column) + "_" + strconv.Itoa(n)
			}
			place = len(t.names)
			t.names, t.places[c.column], t.taken[name] = append(t.names, name), place, true
		}
		c.column = place
		placed = append(placed, c)
	}
	r.cells = placed
}
