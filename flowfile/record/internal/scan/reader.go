// Package scan is what all readers share: it parses an input's chunks in
// parallel, hands out their batches in order, and infers a schema on the way.
// A format only says how to cut its input into chunks and how to parse one.
package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
)

const (
	// ChunkSize is about how many bytes of input make one batch.
	ChunkSize = 512 << 10
	// ChunkCells bounds a batch's rows times columns, for input whose rows lack most of their fields.
	ChunkCells = 512 << 10
)

// A Chunk holds a run of whole records.
type Chunk interface {
	// Fill takes the next records of the input, each about width fields wide.
	// With the last records it returns io.EOF, or the error that follows them.
	// Only one chunk is filled at a time.
	Fill(width int) error
	// Parse appends the records to a batch and notes their values in seen. Either
	// may be nil. With both, a value that does not fit the batch only gives ErrMisfit.
	Parse(into *record.Batch, seen *infer.Shape) error
}

// ErrMisfit says that a value does not fit the guessed schema.
var ErrMisfit = errors.New("a value does not fit the inferred schema")

// An Input is one open pass over a format's bytes.
type Input struct {
	NewChunk func() Chunk
	// Names are the fields that are known before any record, such as a header.
	Names []string
	// Schema is set if the input has its own, or one is given.
	Schema *record.Schema
	Rules  infer.Rules
	// Converter is the one that the chunks use.
	Converter *record.Converter
	// PointsGroup is for the converters that give this input's text the types of a schema.
	PointsGroup bool
	// Format is given what has been seen of the values, which is nil unless inferring.
	Format func(seen *infer.Shape) record.Format
	Notes  func() map[string]string
	// Layout is what the format has decided about the input.
	Layout []record.Choice
	// Envelope is needed if the chunks are SiftingChunks.
	Envelope func() record.Envelope
	// Unmatch, if set, undoes the matching of Names to a given schema.
	Unmatch func()
	io.Closer
}

// NewSource returns a source that calls open for each pass.
func NewSource(open record.Opener, start func(io.Reader) (*Input, error)) record.Source {
	// whole is what an earlier pass saw of the whole input.
	var whole *infer.Shape
	return func() (record.Reader, error) {
		content, err := open()
		if err != nil {
			return nil, err
		}
		in, err := start(content)
		if err != nil {
			return nil, errors.Join(err, content.Close())
		}
		in.Closer = content
		r := &reader{Input: in, open: open, begin: start, whole: &whole}
		if err := r.start(); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}
}

type reader struct {
	*Input
	open  record.Opener
	begin func(io.Reader) (*Input, error)
	whole **infer.Shape
	// seen is all that has been seen so far. guessing says that the schema rests on less than the whole input.
	seen     *infer.Shape
	guessing bool
	// refuted tells the workers that batches are of no more use.
	refuted atomic.Bool
	first   *slot
	current *slot
	pipe    *pipe
	count   int64
	reject  func(*record.BadRecord) error
	err     error
}

func (r *reader) start() error {
	if r.seen = *r.whole; r.seen != nil {
		r.Input.Schema = r.seen.Schema(&r.Rules)
	}
	width := len(r.Names)
	if r.Input.Schema != nil {
		width = widthOf(r.Input.Schema)
	}
	r.first = &slot{chunk: r.NewChunk()}
	r.first.fill(width)
	if r.Input.Schema != nil {
		return nil
	}
	r.seen = infer.NewRoot(r.Names)
	if err := cmp.Or(r.first.chunk.Parse(nil, r.seen), r.first.err, r.checkWidth()); err != nil {
		return err
	}
	r.Input.Schema, r.guessing = r.seen.Schema(&r.Rules), !r.first.last
	return nil
}

func (r *reader) checkWidth() error {
	if r.seen.Width() > record.MaxFields {
		return fmt.Errorf("the records have more than %d different fields", record.MaxFields)
	}
	return nil
}

func (r *reader) Schema() *record.Schema { return r.Input.Schema }
func (r *reader) Format() record.Format  { return r.Input.Format(r.seen) }

func (r *reader) Notes() map[string]string {
	notes := map[string]string{}
	if r.Input.Notes != nil {
		notes = r.Input.Notes()
	}
	r.Converter.Note(notes)
	return notes
}

func (r *reader) parse(s *slot, guessing bool) {
	var err error
	s.batch.Reset(r.Input.Schema)
	if s.seen = nil; guessing {
		s.seen = infer.NewRoot(r.Names)
	}
	if !r.refuted.Load() {
		err = s.chunk.Parse(&s.batch, s.seen)
	}
	if guessing && errors.Is(err, ErrMisfit) {
		r.refuted.Store(true)
	}
	if r.refuted.Load() {
		s.batch.Reset(r.Input.Schema)
		err = s.chunk.Parse(nil, s.seen)
	}
	s.err = cmp.Or(err, s.err)
}

// next returns the next parsed chunk. An input of one chunk starts no goroutine.
func (r *reader) next() *slot {
	if r.current != nil {
		r.pipe.free <- r.current
		r.current = r.pipe.next()
		return r.current
	}
	r.current = r.first
	r.parse(r.first, false)
	if !r.first.last && r.first.err == nil {
		width, guessing := widthOf(r.Input.Schema), r.guessing
		r.pipe = startPipe(r.NewChunk, func(s *slot) { s.fill(width) }, func(s *slot) { r.parse(s, guessing) })
	}
	return r.first
}

func (r *reader) Read() (*record.Batch, error) {
	for r.err == nil {
		s := r.next()
		if r.err = s.err; r.err == nil && s.seen != nil {
			r.err = r.checkGuess(s.seen)
		}
		if r.err == nil && !r.refuted.Load() {
			r.err = r.sift(s.chunk)
		}
		if r.err != nil {
			// A chunk of text knows its lines, but not how many records lie before it.
			if e, ok := errors.AsType[*record.Error](r.err); ok && e.Line > 0 && e.Record > 0 {
				e.Record += r.count
			}
			break
		}
		if s.last {
			r.err = r.finish()
		}
		if s.batch.Len > 0 && !r.refuted.Load() {
			s.batch.Before = r.count
			r.count += int64(s.batch.Len)
			return &s.batch, nil
		}
	}
	return nil, r.err
}

func (r *reader) checkGuess(seen *infer.Shape) error {
	r.seen.Merge(seen)
	if !r.refuted.Load() && !reflect.DeepEqual(r.seen.Schema(&r.Rules), r.Input.Schema) {
		r.refuted.Store(true)
	}
	return r.checkWidth()
}

func (r *reader) finish() error {
	if r.guessing {
		*r.whole = r.seen
	}
	if r.refuted.Load() {
		return record.ErrRestart
	}
	return io.EOF
}

func (r *reader) Close() error {
	if r.pipe != nil {
		r.pipe.close()
		r.pipe = nil
	}
	r.err = cmp.Or(r.err, io.ErrClosedPipe)
	return r.Closer.Close()
}
