package jsonpath

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// A Stream reads one JSON value after another, and holds only one at a time. An array at the top stands for its elements.
type Stream struct {
	decoder *jsontext.Decoder
	// ahead is what the decoder has read past offset, which lies on line.
	ahead        bytes.Buffer
	offset, line int64
	parser       documentParser
}

// NewStream starts to read r, which is in UTF-8.
func NewStream(r io.Reader) *Stream {
	buffered := bufio.NewReaderSize(r, 16)
	if mark, _ := buffered.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = buffered.Discard(len(mark))
	}
	s := &Stream{line: 1}
	s.decoder = jsontext.NewDecoder(io.TeeReader(buffered, bounded{&s.ahead}))
	return s
}

type bounded struct{ *bytes.Buffer }

func (b bounded) Write(p []byte) (int, error) {
	if b.Len() > MaxSize {
		return 0, errTooLong
	}
	return b.Buffer.Write(p)
}

// Line returns the line on which the last value started.
func (s *Stream) Line() int64 { return s.line }

// InArray reports whether the last value was an element of an array.
func (s *Stream) InArray() bool { return s.decoder.StackDepth() > 0 }

// Next returns the next value, or io.EOF.
func (s *Stream) Next() (*Value, error) {
	for kind := s.decoder.PeekKind(); kind == ']' || kind == '[' && !s.InArray(); kind = s.decoder.PeekKind() {
		if _, err := s.token(); err != nil {
			return nil, s.explain(err)
		}
	}
	v, err := s.value()
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.explain(err)
	}
	return v, err
}

func (s *Stream) advance(to int64) {
	s.line += int64(bytes.Count(s.ahead.Next(int(max(0, to-s.offset))), []byte{'\n'}))
	s.offset = max(to, s.offset)
}

func (s *Stream) explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		s.advance(syntax.ByteOffset)
	} else if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return invalidAt(s.line, err)
}

func (s *Stream) token() (jsontext.Token, error) {
	s.advance(s.decoder.InputOffset())
	return s.decoder.ReadToken()
}

func (s *Stream) value() (*Value, error) {
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	s.advance(s.decoder.InputOffset() - int64(len(raw)))
	return s.parser.parse(string(raw))
}

// skip checks a value of any size.
func (s *Stream) skip() error {
	for depth := s.decoder.StackDepth(); ; {
		switch _, err := s.token(); {
		case err != nil, s.decoder.StackDepth() == depth:
			return err
		case s.decoder.StackDepth() > MaxDepth:
			return errTooDeep
		}
	}
}

// Each calls visit for each element of the array that Select would give for the document in r.
// If the path has only names, and perhaps a last wildcard, the document may be of any size.
// The document is checked as it is read, so an error may follow some visits.
func (p *Path) Each(r io.Reader, visit func(*Value) error) error {
	w := &walk{Stream: NewStream(r), visit: visit}
	steps := p.query.steps
	for len(steps) > 0 && !steps[0].scan && len(steps[0].names) == 1 {
		w.names, steps = append(w.names, steps[0].names[0]), steps[1:]
	}
	w.wildcard = len(steps) == 1 && steps[0].isWildcard()
	if len(steps) > 0 && !w.wildcard {
		return p.eachInMemory(w)
	}
	w.outcome = ErrNotFound
	switch err := w.end(w.descend(w.names)); {
	case w.refusal != nil:
		return w.refusal
	case err != nil:
		return err
	case w.outcome != nil:
		return p.blame(w.outcome)
	}
	return nil
}

func notArray(kind Kind) error { return fmt.Errorf("it gives %v, not an array", kind) }

func (p *Path) eachInMemory(w *walk) error {
	doc, err := w.value()
	if err = w.end(err); err != nil {
		return err
	}
	all, err := p.Select(doc)
	if err != nil {
		return err
	}
	if all.kind != Array {
		return p.blame(notArray(all.kind))
	}
	for _, v := range all.Items() {
		if err := w.visit(v); err != nil {
			return err
		}
	}
	return nil
}

// A walk follows names through a stream.
type walk struct {
	*Stream
	names    []string
	wildcard bool
	visit    func(*Value) error
	// outcome is what is wrong with the path if the document is valid, and refusal is visit's error.
	outcome, refusal error
}

// end checks that the stream had only one value.
func (w *walk) end(err error) error {
	if err == nil {
		if _, err = w.token(); errors.Is(err, io.EOF) {
			return nil
		} else if w.advance(w.decoder.InputOffset()); err == nil {
			err = errMore
		}
	}
	return w.explain(err)
}

func (w *walk) descend(names []string) error {
	if len(names) == 0 {
		return w.arrive()
	}
	if w.decoder.PeekKind() != '{' {
		return w.skip()
	}
	return w.members(func(key string) error {
		if key == names[0] {
			return w.descend(names[1:])
		}
		return w.skip()
	})
}

func (w *walk) arrive() error {
	w.outcome = nil
	switch kind := w.decoder.PeekKind(); {
	case kind == '[', kind == '{' && w.wildcard:
		return w.members(func(string) error {
			v, err := w.value()
			if err != nil {
				return err
			}
			w.refusal = w.visit(v)
			return w.refusal
		})
	case !w.wildcard:
		w.outcome = notArray(map[jsontext.Kind]Kind{'{': Object, '"': String, '0': Number, 't': Bool, 'f': Bool}[kind])
	}
	return w.skip()
}

// members calls read before each value of an object or an array.
func (w *walk) members(read func(key string) error) error {
	isObject := w.decoder.PeekKind() == '{'
	_, err := w.token()
	for err == nil && w.decoder.PeekKind() != '}' && w.decoder.PeekKind() != ']' {
		var key jsontext.Token
		if !isObject {
			err = read("")
		} else if key, err = w.token(); err == nil {
			err = read(key.String())
		}
	}
	if err == nil {
		_, err = w.token()
	}
	return err
}
