package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// A splitter cuts the input into pieces that end where a row ends.
type splitter struct {
	r       io.Reader
	dialect *dialect
	// rest has been read but not handed out, and starts on line.
	rest  []byte
	line  int64
	ended bool
}

// readUpTo reads until buf has size bytes or the input ends.
func (s *splitter) readUpTo(buf []byte, size int) ([]byte, error) {
	for len(buf) < size && !s.ended {
		if len(buf) == cap(buf) {
			// Growing in steps keeps a small input cheap.
			buf = slices.Grow(buf, min(size-len(buf), max(8*len(buf), 4<<10)))
		}
		n, err := s.r.Read(buf[len(buf):min(cap(buf), size)])
		if buf, s.ended = buf[:len(buf)+n], errors.Is(err, io.EOF); err != nil && !s.ended {
			return buf, err
		}
	}
	return buf, nil
}

// next fills buf with whole rows of about size bytes. With the last ones it returns io.EOF.
func (s *splitter) next(buf []byte, size int) (piece []byte, line int64, err error) {
	buf = append(buf[:0], s.rest...)
	for ; ; size *= 2 {
		if buf, err = s.readUpTo(buf, size); err != nil {
			return buf[:0], s.line, err
		}
		if s.ended && len(buf) <= size {
			s.rest = nil
			return buf, s.line, io.EOF
		}
		if end := s.dialect.lastRowEnd(buf[:size]); end > 0 {
			line, s.rest = s.line, append(s.rest[:0], buf[end:]...)
			s.line += int64(bytes.Count(buf[:end], []byte{s.dialect.eol}))
			return buf[:end], line, nil
		}
		if size >= record.MaxRecordSize {
			return buf[:0], s.line, &record.Error{Line: s.line, Err: fmt.Errorf(
				"the row is longer than %d MB; a quote may have been left open", record.MaxRecordSize>>20)}
		}
	}
}

// lastRowEnd returns where the last whole row in text ends, or 0. It skips from
// quote to quote, which is far quicker than tokenizing.
func (d *dialect) lastRowEnd(text []byte) (end int) {
	if d.escape != 0 || d.comment != 0 || len(d.separator) > 1 {
		return d.lastRowEndByTokens(text)
	}
	for at := 0; ; {
		stretch, _, found := bytes.Cut(text[at:], []byte{d.quote})
		if i := bytes.LastIndexByte(stretch, d.eol); i >= 0 {
			end = at + i + 1
		}
		if !found {
			return end
		}
		before := at + len(stretch)
		for at = before + 1; before > 0 && d.blanks[text[before-1]]; {
			before--
		}
		// A quote in the middle of an unquoted cell is an ordinary character.
		for open := before == 0 || d.stops[text[before-1]]; open; {
			i := bytes.IndexByte(text[at:], d.quote)
			if i < 0 {
				return end
			}
			if at += i + 1; at < len(text) && text[at] == d.quote {
				at++
			} else {
				open = false
			}
		}
	}
}

func (d *dialect) lastRowEndByTokens(text []byte) (end int) {
	t := tokenizer{dialect: d, text: text[:bytes.LastIndexByte(text, d.eol)+1]}
	for t.more() {
		_, err := t.row()
		switch {
		case errors.Is(err, errUnclosedQuote), err == nil && !t.more():
			// The final line break may be quoted or escaped.
			return end
		case err != nil:
			// The parser will find the same fault, and report it.
			return len(t.text)
		}
		end = t.at
	}
	return end
}
