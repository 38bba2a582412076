package excel

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/encode"
)

var errTooManyRows = fmt.Errorf("an Excel sheet holds at most %d rows; put SplitRecord first, or write CSV or Parquet", excelize.TotalRows)

// Format writes a workbook with one sheet. Text is never a formula, and a value
// that a number cell would change is written as text.
type Format struct {
	// Sheet is Sheet1 if empty.
	Sheet    string
	NoHeader bool
	// above is how many rows stay empty, so that a reader with a starting row can read its own output.
	above int
}

// Check reports whether Excel allows the sheet's name.
func (f Format) Check() error { return checkSheetName(cmp.Or(f.Sheet, defaultSheet)) }

// MIMEType implements record.Format.
func (Format) MIMEType() string {
	return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
}

// NewWriter implements record.Format.
func (f Format) NewWriter(out io.Writer, schema *record.Schema) (record.Writer, error) {
	if len(schema.Fields) > excelize.MaxColumns {
		return nil, fmt.Errorf("the records have %d fields, and an Excel sheet holds at most %d columns", len(schema.Fields), excelize.MaxColumns)
	}
	frame := newFrame(cmp.Or(f.Sheet, defaultSheet))
	// The format 49 is Text, in which editing a cell does not turn it into a number or a formula either.
	textStyle := frame.add(&excelize.Style{NumFmt: 49})
	headerStyle := frame.add(&excelize.Style{NumFmt: 49, Font: &excelize.Font{Bold: true}})
	w := &writer{archive: zip.NewWriter(out), rows: f.above}
	for i, field := range schema.Fields {
		c := column{textStyle: textStyle}
		c.letters, _ = excelize.ColumnNumberToName(i + 1)
		for _, t := range append([]*record.Type{field.Type}, field.Type.Branches...) {
			if t.Kind.IsScalar() {
				c.styles[t.Kind] = frame.style(formatOf(t))
			}
		}
		w.columns = append(w.columns, c)
	}
	if err := frame.writeTo(w.archive); err != nil {
		return nil, err
	}
	sheet, err := w.archive.Create(sheetPart)
	if err != nil {
		return nil, err
	}
	w.out = encode.NewOutput(sheet, nil)
	start := f.appendLayout(nil, schema)
	if !f.NoHeader {
		w.rows++
		start = fmt.Appendf(start, `<row r="%d">`, w.rows)
		for i, c := range w.columns {
			c.textStyle = headerStyle
			if start, err = c.appendText(start, w.rows, schema.Fields[i].Name); err != nil {
				return nil, fmt.Errorf("the name of column %d: %w", i+1, err)
			}
		}
		start = append(start, "</row>"...)
	}
	return w, w.out.Text(string(start))
}

// appendLayout writes the sheet up to its first row. A date or a number in too narrow a column shows as ####.
func (f Format) appendLayout(dst []byte, schema *record.Schema) []byte {
	dst = append(dst, xml.Header+`<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`...)
	if !f.NoHeader && f.above == 0 {
		dst = append(dst, `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`...)
	}
	if len(schema.Fields) > 0 {
		dst = append(dst, "<cols>"...)
		for i, field := range schema.Fields {
			width := min(max(length(field.Name), len(formatOf(field.Type)), maxDigits+2+min(field.Type.Scale, maxShownScale)), 50) + 2
			dst = fmt.Appendf(dst, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
		}
		dst = append(dst, "</cols>"...)
	}
	return append(dst, "<sheetData>"...)
}

type writer struct {
	archive *zip.Writer
	out     *encode.Output
	columns []column
	rows    int
}

func (w *writer) Write(b *record.Batch) error {
	if len(w.columns) == 0 && b.Len > 0 {
		return errors.New("the records have no fields, and Excel cannot hold such records")
	}
	before := w.rows
	if w.rows += b.Len; w.rows > excelize.TotalRows {
		return b.ErrorAt(max(excelize.TotalRows-before, 0), "", errTooManyRows)
	}
	return w.out.Write(b.Len, func(dst []byte, from, to int) (_ []byte, err error) {
		for row := from; row < to; row++ {
			dst = append(strconv.AppendInt(append(dst, `<row r="`...), int64(before+row+1), 10), `">`...)
			for i := range w.columns {
				if dst, err = w.columns[i].appendCell(dst, before+row+1, b.Columns[i].Value(row)); err != nil {
					return dst, b.ErrorAt(row, b.Schema.Fields[i].Name, err)
				}
			}
			dst = append(dst, "</row>"...)
		}
		return dst, nil
	})
}

func (w *writer) Close() error {
	return errors.Join(w.out.Close("</sheetData></worksheet>"), w.archive.Close())
}
