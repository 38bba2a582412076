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
		r = charset.Decode(r, options.Encoding)
		if options.Sift && options.Field == "" {
			var err error
			if r, f.byLine, err = sampleLines(r); err != nil {
				return nil, err
			}
		}
		f.lines = scan.NewLines(r)
		// Repeated names are left to the chunks' parsers, which run in parallel.
		f.decoder = jsontext.NewDecoder(f.lines, jsontext.AllowDuplicateNames(true))
		format := Format{Lines: f.byLine != nil || f.decoder.PeekKind() != '[' && options.Field == ""}
		f.NewChunk = func() scan.Chunk { return &chunk{file: f} }
		f.Format = func(*infer.Shape) record.Format { return format }
		f.Envelope = func() record.Envelope { return options.envelope(format) }
		return f.Input, nil
	})
}

func (o ReadOptions) envelope(format Format) record.Envelope {
	e := record.Envelope{Head: "[\n", Between: ",\n", Tail: "\n]\n"}
	if format.Lines {
		e = record.Envelope{Between: "\n", Tail: "\n"}
	} else if o.Field != "" {
		e.Head, e.Tail = string(new(record.JSONStyle).AppendName([]byte("{"), o.Field, 1))+e.Head, "\n]}\n"
	}
	e.Head = charset.Mark(o.Encoding) + e.Head
	return e
}

// A file is one pass over an input.
type file struct {
	*scan.Input
	lines   *scan.Lines
	decoder *jsontext.Decoder
	nest
	// byLine takes the place of the decoder if broken lines are to be passed over.
	byLine *lineReader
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

// A piece is the text of one record. It is well formed unless it has a fault.
type piece struct {
	text  []byte
	line  int64
	fault error
}

func pieceOf(raw jsontext.Value, line int64) piece {
	p := piece{text: raw, line: line}
	if raw.Kind() != '{' {
		p.fault = fmt.Errorf("a record must be a JSON object, not %s", record.StringOf(string(raw)).Quoted())
	}
	return p
}

// next returns the next record, whose text is valid until the next call.
func (f *file) next() (piece, error) {
	if f.byLine != nil {
		return f.byLine.next()
	}
	if err := f.toRecord(); err != nil {
		return piece{}, err
	}
	d := f.decoder
	raw, err := d.ReadValue()
	if err != nil {
		return piece{}, f.explain(err)
	}
	return pieceOf(raw, f.lines.At(d.InputOffset()-int64(len(raw)))), nil
}

func (f *file) explain(err error) error {
	if cause := f.lines.Err(); cause != nil && errors.Is(err, cause) {
		return cause
	}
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
	return &record.Error{Line: f.lines.At(syntax.ByteOffset), Err: reasonOf(syntax)}
}

var errTooDeep = fmt.Errorf("values are nested more than %d deep", record.MaxDepth)

func reasonOf(syntax *jsontext.SyntacticError) error {
	switch {
	case errors.Is(syntax, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut short")
	case errors.Is(syntax, jsontext.ErrDuplicateName):
		return fmt.Errorf("an object has the name %q twice", syntax.JSONPointer.LastToken())
	case strings.Count(string(syntax.JSONPointer), "/") > record.MaxDepth:
		// The decoder has a limit of its own, which is far higher.
		return errTooDeep
	}
	return fmt.Errorf("this is not valid JSON: %w", syntax.Err)
}
