// Package csv reads and writes separated values as people really save them: it
// finds the separator and the header, and infers one type per column. It
// imports only layers 0 and 1.
package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// ReadOptions say how to read. The zero value reads RFC 4180 with a header,
// finds the separator, and trims unquoted cells.
type ReadOptions struct {
	record.ReadOptions
	// Separator is told from comma, semicolon, tab and bar if it is empty.
	Separator string
	// Quote is '"' if 0. There is no Escape or Comment if 0.
	Quote, Escape, Comment byte
	// NoHeader reads the first row as data. IgnoreHeader passes over it. With
	// either, a schema's fields are matched by position.
	NoHeader, IgnoreHeader bool
	KeepSpaces             bool
	// AllText makes every column a string instead of inferring types.
	AllText bool
	// NullString is an unquoted text that means null, as an empty cell always does.
	NullString string
	// Encoding is UTF-8 if nil. A byte order mark overrides it.
	Encoding encoding.Encoding
}

// NewSource returns the records of a CSV input.
func NewSource(open record.Opener, options ReadOptions) record.Source {
	return scan.NewSource(open, func(r io.Reader) (*scan.Input, error) {
		f := &file{options: &options, splitter: splitter{r: charset.Decode(r, options.Encoding), line: 1}}
		why, err := f.findDialect()
		if err != nil {
			return nil, err
		}
		f.Input = scan.NewInput(infer.Rules{
			ReadOptions: options.ReadOptions, Untyped: true, AllText: options.AllText, DecimalComma: string(f.dialect.separator) == ";",
		})
		f.PointsGroup = f.Rules.DecimalComma && hasOnlyDecimalCommas(f.dialect, f.rest)
		// Inference sees the whole input, and makes such columns text.
		f.Converter.PointsGroup = f.PointsGroup && options.Schema != nil
		f.NewChunk = func() scan.Chunk { return &chunk{file: f} }
		f.Format, f.Notes, f.Envelope, f.Unmatch = f.format, f.notes, f.envelope, f.matchInOrder
		sign, err := f.readHeader()
		if err != nil {
			return nil, err
		}
		if len(f.Names) > 0 || options.NoHeader {
			f.Layout = []record.Choice{separatorChoice(string(f.dialect.separator), why), f.headerChoice(sign)}
		}
		return f.Input, f.matchSchema()
	})
}

// A file is one pass over an input.
type file struct {
	*scan.Input
	splitter
	options *ReadOptions
	// sources gives the cell that each field of the schema is read from, or -1.
	sources []int
	// header is the header row as it was written.
	header     string
	headerLine int64
	titleRows  int
	blankRows  atomic.Int64
	// strayLine is the last row with a stray quote that was passed over.
	strayLine int64
}

// findDialect returns the reason for the separator.
func (f *file) findDialect() (why string, err error) {
	if f.rest, err = f.readUpTo(nil, scan.ChunkSize/8); err != nil {
		return "", err
	}
	if bytes.IndexByte(f.rest[:min(len(f.rest), 2)], 0) >= 0 {
		// UTF-16 without a byte order mark can be valid UTF-8.
		return "", &record.Error{Line: 1, Err: errors.New("the text starts with a zero byte; if it is UTF-16, set the reader's characterSet to UTF-16LE or UTF-16BE")}
	}
	eol, separator := lineEnd(f.rest, cmp.Or(f.options.Quote, '"')), f.options.Separator
	why = "valueSeparator is set."
	if found := separatorLine.FindSubmatch(f.rest); found != nil {
		if separator == "" {
			separator, why = string(found[1]), "The first line says so with sep=."
		}
		f.rest, f.line = f.rest[len(found[0]):], 2
	}
	if separator == "" {
		text := f.rest
		if end := bytes.LastIndexByte(text, eol); !f.ended && end > 0 {
			text = text[:end]
		}
		if separator, why, err = chooseSeparator(text, eol, f.options); err != nil {
			return "", err
		}
	}
	f.dialect = newDialect(separator, eol, f.options)
	return why, nil
}

// readHeader finds the names of the columns, and leaves the splitter at the first record.
func (f *file) readHeader() (sign titleSign, _ error) {
	if f.options.NoHeader && f.options.Schema != nil {
		return "", nil
	}
	for {
		text, line, readErr := f.next(nil, scan.ChunkSize, math.MaxInt)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return "", readErr
		}
		if err := f.checkEncoding(text, line); err != nil {
			return "", err
		}
		rows, err := sample(f.dialect, text, line)
		if len(rows) == 0 {
			if err != nil || readErr != nil {
				return "", err
			}
			continue
		}
		if !f.options.NoHeader {
			if n, found := countTitles(rows); found != "" {
				f.titleRows, rows, sign = n, rows[n:], found
			}
			f.header = string(text[rows[0].start:rows[0].end])
			text, line, f.headerLine = text[rows[0].end:], rows[0].nextLine, rows[0].line
		}
		f.Names = columnNames(rows, !f.options.NoHeader)
		f.rest, f.line = slices.Concat(text, f.rest), line
		return sign, nil
	}
}

func (f *file) checkEncoding(text []byte, line int64) error {
	if at := charset.FirstInvalid(text); at >= 0 {
		return &record.Error{Line: line + int64(f.dialect.countLines(text[:at])), Err: charset.ErrUndecodable}
	}
	return nil
}

func (f *file) matchSchema() (err error) {
	o := f.options
	switch {
	case o.Schema != nil && (o.NoHeader || o.IgnoreHeader):
		f.Names = o.Schema.Names()
	case o.Schema != nil:
		if f.sources, err = f.Converter.Match(o.Schema.Fields, f.Names); err != nil {
			return &record.Error{Line: f.headerLine, Err: fmt.Errorf("%w; if this is no header, turn off treatFirstLineAsHeader", err)}
		}
		return nil
	case o.AllText:
		f.Schema = &record.Schema{}
		for _, name := range f.Names {
			f.Schema.Fields = append(f.Schema.Fields, record.Field{Name: name, Type: &record.Type{Kind: record.String, Nullable: true}})
		}
	}
	f.matchInOrder()
	return nil
}

func (f *file) matchInOrder() {
	f.sources = make([]int, len(f.Names))
	for i := range f.sources {
		f.sources[i] = i
	}
}

func (f *file) format(seen *infer.Shape) record.Format {
	return Format{Separator: string(f.dialect.separator), DecimalComma: seen != nil && seen.UsesComma()}
}

func (f *file) notes() map[string]string {
	notes := map[string]string{}
	if f.headerLine > 1 {
		notes["csv.header.line"] = strconv.FormatInt(f.headerLine, 10)
	}
	if f.titleRows > 0 {
		notes["csv.skipped.title.rows"] = strconv.Itoa(f.titleRows)
	}
	if n := f.blankRows.Load(); n > 0 {
		notes["csv.skipped.blank.rows"] = strconv.FormatInt(n, 10)
	}
	return notes
}
