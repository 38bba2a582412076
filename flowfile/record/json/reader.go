// Package json reads and writes records as JSON: an array of objects, one
// object, or one object after another. Each value keeps its own type and all of
// its digits. It imports only layers 0 and 1.
package json

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

// ReadOptions say how to read.
type ReadOptions struct {
	record.ReadOptions
	// Encoding is UTF-8 if nil. A byte order mark overrides it.
	Encoding encoding.Encoding
	// Field, if set, names the fields at any depth that hold the records. All else is passed over.
	Field string
}

// NewSource returns the records of a JSON input.
func NewSource(open record.Opener, options ReadOptions) record.Source {
	return scan.NewSource(open, func(r io.Reader) (*scan.Input, error) {
		f := &file{Input: scan.NewInput(infer.Rules{ReadOptions: options.ReadOptions}), nest: nest{field: options.Field}}
		f.lines = scan.NewLines(charset.Decode(r, options.Encoding))
		// Repeated names are left to the chunks' parsers, which run in parallel.
		f.decoder = jsontext.NewDecoder(f.lines, jsontext.AllowDuplicateNames(true))
		format := Format{Lines: f.decoder.PeekKind() != '[' && options.Field == ""}
		f.NewChunk = func() scan.Chunk { return &chunk{file: f} }
		f.Format = func(*infer.Shape) record.Format { return format }
		return f.Input, nil
	})
}

// A file is one pass over an input.
type file struct {
	*scan.Input
	lines   *scan.Lines
	decoder *jsontext.Decoder
	nest
}

// toRecord passes over what lies before the next record.
func (f *file) toRecord() error {
	if f.field != "" {
		return f.toNested()
	}
	d := f.decoder
	for kind := d.PeekKind(); kind == '[' && d.StackDepth() == 0 || kind == ']'; kind = d.PeekKind() {
		if _, err := d.ReadToken(); err != nil {
			return f.explain(err)
		}
	}
	return nil
}

// next returns the text of the next record and the line that it starts on.
func (f *file) next() (jsontext.Value, int64, error) {
	if err := f.toRecord(); err != nil {
		return nil, 0, err
	}
	d := f.decoder
	raw, err := d.ReadValue()
	if err != nil {
		return nil, 0, f.explain(err)
	}
	line := f.lines.At(d.InputOffset() - int64(len(raw)))
	if raw.Kind() != '{' {
		return nil, 0, &record.Error{Line: line, Err: fmt.Errorf("a record must be a JSON object, not %s", record.StringOf(string(raw)).Quoted())}
	}
	return raw, line, nil
}

func (f *file) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		if cause := errors.Unwrap(err); cause != nil {
			return cause
		}
		return err
	}
	if err := f.lines.Undecodable(syntax.ByteOffset); err != nil {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &record.Error{Line: f.lines.At(syntax.ByteOffset), Err: errors.New("the JSON is cut short")}
	}
	return &record.Error{Line: f.lines.At(syntax.ByteOffset), Err: fmt.Errorf("this is not valid JSON: %w", syntax.Err)}
}

// A chunk holds the text of some records, each of which is known to be well formed.
type chunk struct {
	*file
	text   strings.Builder
	starts []int64
	parser record.JSONParser
}

func (c *chunk) Fill(width int) error {
	size := c.text.Len()
	c.text.Reset()
	c.text.Grow(size)
	for c.starts = c.starts[:0]; c.text.Len() < scan.ChunkSize && len(c.starts) < scan.RowLimit(width); {
		raw, line, err := c.next()
		if err != nil {
			return err
		}
		c.text.Write(raw)
		c.starts = append(c.starts, line)
	}
	return nil
}

func (c *chunk) Parse(into *record.Batch, seen *infer.Shape) error {
	rows := scan.Rows{Input: c.Input, Into: into, Seen: seen}
	c.parser.Reset(c.text.String())
	for _, line := range c.starts {
		v, err := c.parser.Next()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
			err = fmt.Errorf("an object has the name %q twice", syntax.JSONPointer.LastToken())
		}
		if err != nil {
			return &record.Error{Line: line, Err: err}
		}
		if err := rows.Add(v, line); err != nil {
			return err
		}
	}
	return nil
}
