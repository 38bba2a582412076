package excel

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	sheetPart    = "xl/worksheets/sheet1.xml"
	defaultSheet = "Sheet1"
	// maxShownScale is the most decimal places that a number format can have.
	maxShownScale = 30
)

// A frame is a workbook that lacks only its one sheet.
type frame struct {
	book *excelize.File
	// styles are keyed by their number format.
	styles map[string]int
	err    error
}

func checkSheetName(name string) error {
	if name == "" || length(name) > excelize.MaxSheetNameLength || strings.ContainsAny(name, `:\/?*[]`) ||
		strings.Trim(name, "'") != name || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf(`%q cannot name a sheet: Excel allows 1 to %d characters, none of :\/?*[] and no apostrophe at either end`, name, excelize.MaxSheetNameLength)
	}
	return nil
}

func newFrame(sheet string) *frame {
	f := &frame{book: excelize.NewFile(), styles: map[string]int{"": 0}, err: checkSheetName(sheet)}
	if f.err == nil {
		f.err = f.book.SetSheetName(defaultSheet, sheet)
	}
	return f
}

func (f *frame) add(style *excelize.Style) int {
	id, err := f.book.NewStyle(style)
	f.err = errors.Join(f.err, err)
	return id
}

func (f *frame) style(format string) int {
	if _, found := f.styles[format]; !found {
		f.styles[format] = f.add(&excelize.Style{CustomNumFmt: &format})
	}
	return f.styles[format]
}

// formatOf returns the number format for a type, which is empty for General. That would show a long id as 1.2E+11.
func formatOf(t *record.Type) string {
	switch {
	case t.Kind == record.Int, t.Kind == record.Long, t.Kind == record.Decimal && t.Scale == 0:
		return "0"
	case t.Kind == record.Decimal && t.Scale <= maxShownScale:
		return "0." + strings.Repeat("0", t.Scale)
	case t.Kind == record.Date:
		return "yyyy-mm-dd"
	case t.Kind == record.Time:
		return "hh:mm:ss"
	case t.Kind.IsTemporal():
		return "yyyy-mm-dd hh:mm:ss"
	}
	return ""
}

// writeTo copies every part but the sheet, in an order that never changes.
func (f *frame) writeTo(out *zip.Writer) error {
	var empty bytes.Buffer
	if err := errors.Join(f.err, f.book.Write(&empty), f.book.Close()); err != nil {
		return err
	}
	parts, err := zip.NewReader(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	if err != nil {
		return err
	}
	slices.SortFunc(parts.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, part := range parts.File {
		if part.Name == sheetPart {
			continue
		}
		if err := out.Copy(part); err != nil {
			return err
		}
	}
	return nil
}
