package excel

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
)

// A cell is one that has a value, or should have.
type cell struct {
	record.Value
	// column counts from 0.
	column int
	fault  fault
}

type fault uint8

const (
	sound fault = iota
	// showsError is a cell such as #DIV/0!, which is its value.
	showsError
	// uncalculated is a formula that was saved without a result.
	uncalculated
)

func (c cell) isBlank() bool { return c.Kind() == record.String && c.Text() == "" }

// A row has its cells from left to right.
type row struct {
	number int64
	cells  []cell
	size   int
}

// A sheet streams its rows. The library's own stream gives only text, in which
// the number 7, the text 7 and a date look the same, and ends quietly at damage.
type sheet struct {
	*part
	book *workbook
	last int64
	// width is that of the last row, as a guess for the next.
	width int
}

// nextRow returns false at the end or at a fault. It passes over blank rows.
func (s *sheet) nextRow() (row, bool) {
	for s.next(0) {
		if !s.is("sheetData", "row") {
			continue
		}
		r := row{number: s.last + 1}
		if text := s.attribute("r"); text != "" {
			r.number, _ = strconv.ParseInt(text, 10, 32)
		}
		if r.number <= s.last {
			s.fail(fmt.Errorf("row %d follows row %d", r.number, s.last))
		}
		if s.last = r.number; s.readCells(&r) && s.err == nil {
			s.width = len(r.cells)
			return r, true
		}
	}
	return row{}, false
}

// readCells reports whether any has more than empty text.
func (s *sheet) readCells(r *row) (filled bool) {
	for depth, column := len(s.open), -1; s.next(depth); {
		if !s.is("row", "c") {
			continue
		}
		before := column
		if column++; s.attribute("r") != "" {
			column, _ = excelize.ColumnNameToNumber(strings.TrimRight(s.attribute("r"), "0123456789"))
			column--
		}
		if column <= before || column >= excelize.MaxColumns {
			s.fail(fmt.Errorf("row %d has a cell out of order, or more than %d columns", r.number, excelize.MaxColumns))
		}
		c, err := s.readCell()
		if err != nil {
			name, _ := excelize.CoordinatesToCellName(column+1, int(r.number))
			s.fail(fmt.Errorf("cell %s %w", name, err))
		}
		if c.column = column; c.Kind() == record.Null && c.fault == sound {
			continue
		}
		if r.cells == nil {
			r.cells = make([]cell, 0, s.width)
		}
		r.cells, filled = append(r.cells, c), filled || !c.isBlank()
		if r.size += len(c.Text()); r.size > record.MaxRecordSize {
			s.fail(fmt.Errorf("row %d is larger than %d MB", r.number, record.MaxRecordSize>>20))
		}
	}
	return filled
}

func (s *sheet) readCell() (c cell, err error) {
	kind := s.attribute("t")
	var format style
	if id := s.attribute("s"); id != "" {
		if i, _ := strconv.Atoi(id); uint(i) < uint(len(s.book.styles)) {
			format = s.book.styles[i]
		}
	}
	var text string
	var hasFormula, hasResult bool
	for depth := len(s.open); s.next(depth); {
		switch {
		case s.is("c", "f"):
			hasFormula = true
		case s.is("c", "v"):
			text, hasResult = s.text(), true
		case s.is("c", "is"):
			c.Value = record.StringOf(s.richText())
		}
	}
	switch isText := kind == "str" || kind == "inlineStr"; {
	case c.Kind() == record.String:
	case text == "" && hasFormula && (!hasResult || !isText):
		c.fault = uncalculated
	case text == "":
		// A formula has no way to give an empty cell, so people make it give empty text.
	case isText:
		c.Value = record.StringOf(unescape(text))
	case kind == "e":
		c.Value, c.fault = record.StringOf(text), showsError
	default:
		c.Value, err = s.book.valueOf(kind, strings.TrimSpace(text), format)
	}
	return c, err
}

func (w *workbook) valueOf(kind, text string, format style) (record.Value, error) {
	switch kind {
	case "", "n":
		if v, ok := numberOf(text); ok {
			return format.apply(v, w.epoch), nil
		}
	case "s":
		if i, err := strconv.Atoi(text); err == nil && uint(i) < uint(len(w.strings)) {
			return record.StringOf(w.strings[i]), nil
		}
		return record.Value{}, errors.New("refers to a text that the workbook lacks")
	case "b":
		if b, err := strconv.ParseBool(text); err == nil {
			return record.BoolOf(b), nil
		}
	case "d":
		return isoValue(text, format), nil
	}
	return record.Value{}, fmt.Errorf("has the value %s, which does not suit its type", record.StringOf(text).Quoted())
}

// isoValue reads a date of the strict variant of the format. Any that the inferred types would change stays text.
func isoValue(text string, format style) record.Value {
	when, parts := isotime.Scan(text)
	t := &record.Type{Kind: record.LocalTimestamp, Scale: 6}
	switch _, isDay := (&record.Type{Kind: record.Date}).OfTime(when); {
	case parts&isotime.Date == 0:
		t.Kind = record.Time
	case isDay && (parts == isotime.Date || !format.clock):
		t.Kind = record.Date
	}
	if v, exact := t.OfTime(when); exact && parts != 0 && parts&isotime.Offset == 0 {
		return v
	}
	return record.StringOf(text)
}
