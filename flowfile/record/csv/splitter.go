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

// next fills buf with whole rows of at most size bytes and mostLines lines, or with one longer row.
// With the last ones it returns io.EOF.
func (s *splitter) next(buf []byte, size, mostLines int) (piece []byte, line int64, err error) {
	line = s.line
	// After a long row much is left over, and copying all of it each time would take quadratic time.
	inPlace := len(s.rest) > size
	text := s.rest
	if !inPlace {
		buf = append(buf[:0], s.rest...)
		text = buf
	}
	end := 0
	for limit := size; end == 0; limit = min(2*limit, record.MaxRecordSize) {
		if text, err = s.readUpTo(text, limit); err != nil {
			return buf[:0], line, err
		}
		if end = len(text); !s.ended || end > limit {
			end = s.dialect.lastRowEnd(text[:limit])
		} else if end == 0 {
			break
		}
		if end == 0 && limit == record.MaxRecordSize {
			return buf[:0], line, &record.Error{Line: line, Err: fmt.Errorf(
				"the row is longer than %d MB; a quote may have been left open", record.MaxRecordSize>>20)}
		}
	}
	lines := s.dialect.countLines(text[:end])
	if lines > mostLines {
		end = s.dialect.endWithin(text[:end], mostLines)
		lines = s.dialect.countLines(text[:end])
	}
	if inPlace {
		buf = append(buf[:0], text[:end]...)
		piece, s.rest = buf, text[end:]
	} else {
		piece, s.rest = text[:end], append(s.rest[:0], text[end:]...)
	}
	if s.line += int64(lines); s.ended && len(s.rest) == 0 {
		return piece, line, io.EOF
	}
	return piece, line, nil
}

func (d *dialect) countLines(text []byte) int { return bytes.Count(text, []byte{d.eol}) }

// endWithin returns where the last row within the first lines of text ends, or else the first row.
func (d *dialect) endWithin(text []byte, lines int) int {
	rest, blank := text, " \t\r\n"+string(d.separator)
	for range lines {
		// Blank rows make no records, so any number of them fit.
		if _, rest, _ = bytes.Cut(bytes.TrimLeft(rest, blank), []byte{d.eol}); len(rest) == 0 {
			return len(text)
		}
	}
	if end := d.lastRowEnd(text[:len(text)-len(rest)]); end > 0 {
		return end
	}
	t := tokenizer{dialect: d, text: text}
	if _, err := t.row(); err == nil || errors.Is(err, errStrayQuote) {
		return t.at
	}
	return len(text)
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
		case errors.Is(err, errUnclosedQuote), !t.more():
			// The final line break may be quoted or escaped.
			return end
		case err != nil && !errors.Is(err, errStrayQuote):
			// The parser will find the same fault, and report it.
			return len(t.text)
		}
		end = t.at
	}
	return end
}
