// Package excel reads and writes .xlsx workbooks. excelize decrypts them and
// makes all that a workbook needs around its sheet. Cells are streamed here,
// because the library's streams drop their types when reading and alter text
// when writing. It is the only package that imports excelize, and it imports only layers 0 and 1.
package excel

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
	"github.com/weirflow/weir/flowfile/record/internal/spool"
)

// ErrorCells says what becomes of a cell that shows an error, such as #DIV/0!.
type ErrorCells uint8

// The choices. A formula that was saved without a result is a failure, except with ErrorsAsNull.
const (
	ErrorsAsText ErrorCells = iota
	ErrorsAsNull
	ErrorsFail
)

// ReadOptions say how to read. The zero value reads every sheet that is not hidden, and finds its header.
type ReadOptions struct {
	record.ReadOptions
	// Sheets are read in this order.
	Sheets []string
	// StartingRow, if not 0, is the first row of each sheet that is looked at.
	StartingRow int64
	// NoHeader reads the first row as data. A schema's fields are then matched by position.
	NoHeader   bool
	ErrorCells ErrorCells
	Password   string
}

var errUncalculated = errors.New("a formula was saved without its result; open the file in a spreadsheet program and save it")

// NewSource returns the rows of a workbook's sheets as records.
func NewSource(open record.Opener, options ReadOptions) record.Source {
	spooled := func() (io.ReadCloser, error) { return spool.Open(open) }
	all := newAllColumns()
	return scan.NewSource(spooled, func(input io.Reader) (*scan.Input, error) {
		f := &file{
			Input:   scan.NewInput(infer.Rules{ReadOptions: options.ReadOptions}),
			content: input.(*spool.File), options: &options, all: all, counts: map[string]int64{},
		}
		f.Envelope = func() record.Envelope { return record.Envelope{} }
		f.NewChunk, f.Notes = func() scan.Chunk { return &chunk{file: f} }, f.notes
		return f.Input, f.start()
	})
}

// Sheets returns the names of the sheets that a source with these options would read.
func Sheets(open record.Opener, options ReadOptions) (list []string, err error) {
	content, err := spool.Open(open)
	if err != nil {
		return nil, err
	}
	f := &file{content: content, options: &options}
	err = errors.Join(f.chooseSheets(), content.Close())
	for _, sheet := range f.rest {
		list = append(list, sheet.name)
	}
	return list, err
}

// A file is one pass over a workbook.
type file struct {
	*scan.Input
	content *spool.File
	options *ReadOptions
	all     *allColumns
	book    *workbook
	// rest are the sheets to come. table is nil after the last.
	rest         []sheetRef
	first, table *table

	// mu guards the notes, which may be asked for while a chunk is filled.
	mu     sync.Mutex
	sheets []string
	counts map[string]int64
}

func (f *file) chooseSheets() error {
	a, err := openArchive(f.content, f.options.Password)
	if err != nil {
		return err
	}
	if f.book, err = readWorkbook(a); err != nil {
		return err
	}
	f.rest, err = f.book.choose(f.options.Sheets)
	return err
}

func (f *file) start() error {
	if err := f.chooseSheets(); err != nil {
		return err
	}
	err := f.nextTable()
	format := Format{above: int(max(f.options.StartingRow-1, 0))}
	if f.first != nil {
		f.Names, format.NoHeader = slices.Clone(f.first.names), f.options.NoHeader
		f.Layout = []record.Choice{f.sheetChoice(), f.first.headerChoice()}
		if checkSheetName(f.first.name) == nil {
			format.Sheet = f.first.name
		}
	}
	f.Format = func(*infer.Shape) record.Format { return format }
	return err
}

func inSheet(name string, err error) error { return fmt.Errorf("sheet %q: %w", name, err) }

// nextTable moves to the next sheet that has records. If none has, first is the first with a header.
func (f *file) nextTable() error {
	for f.table = nil; f.table == nil && len(f.rest) > 0; f.rest = f.rest[1:] {
		t := &table{sheet: &sheet{book: f.book}, name: f.rest[0].name, options: f.options}
		var err error
		if t.part, err = f.book.open(f.rest[0].part); err == nil {
			err = t.start()
		}
		switch isFirst := len(f.sheets) == 0; {
		case err != nil:
			return inSheet(t.name, err)
		case len(t.ahead) == 0:
			if f.first == nil && t.names != nil {
				f.first = t
			}
			continue
		case isFirst:
			f.first = t
			if t.header.number > 1 {
				f.count("excel.header.row", t.header.number)
			}
		case len(f.options.Sheets) == 0 && !slices.ContainsFunc(t.names, func(name string) bool { return f.first.taken[name] }):
			return fmt.Errorf("the sheets %q and %q have no column in common; name the ones to read in an ExcelReader's requiredSheets", f.first.name, t.name)
		}
		f.count("excel.skipped.title.rows", int64(t.titles))
		f.mu.Lock()
		f.table, f.sheets = t, append(f.sheets, t.name)
		f.mu.Unlock()
	}
	return nil
}

func (f *file) count(attribute string, n int64) {
	if n > 0 {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.counts[attribute] += n
	}
}

func (f *file) notes() map[string]string {
	const mostNoted = 50
	f.mu.Lock()
	defer f.mu.Unlock()
	notes := map[string]string{}
	for attribute, n := range f.counts {
		notes[attribute] = strconv.FormatInt(n, 10)
	}
	list := func(attribute string, sheets []string) {
		if len(f.book.sheets) > 1 && len(sheets) > 0 {
			notes[attribute] = strings.Join(sheets[:min(len(sheets), mostNoted)], ", ")
		}
	}
	var hidden []string
	for _, s := range f.book.sheets {
		if s.hidden && len(f.options.Sheets) == 0 {
			hidden = append(hidden, s.name)
		}
	}
	list("excel.sheets", f.sheets)
	list("excel.skipped.hidden.sheets", hidden)
	return notes
}
