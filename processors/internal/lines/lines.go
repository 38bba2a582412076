// Package lines reads text line by line, in memory that does not depend on the length of a line.
package lines

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/weirflow/weir/processors"
)

// pieceSize is the length from which a line may come in pieces.
const pieceSize = 32 << 10

// A Scanner gives the lines of a text, which end in \n, \r\n or \r. A long line comes in
// pieces, cut between characters. What it gives is valid until the next call.
type Scanner struct {
	// Text is the piece, and Ending what follows it. Only the last line can do without one.
	Text, Ending []byte
	// Starts and Ends say that the piece is the first and the last of its line.
	Starts, Ends bool
	// Number is that of the line, from 1.
	Number int64

	pieces *bufio.Scanner
	joined []byte
	err    error
}

// NewScanner reads r, which is expected to have about size bytes.
func NewScanner(r io.Reader, size int64) *Scanner {
	s := &Scanner{pieces: bufio.NewScanner(r), Ends: true}
	s.pieces.Buffer(make([]byte, min(size+1, 2*pieceSize)), 4*pieceSize)
	s.pieces.Split(s.split)
	return s
}

func (s *Scanner) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end, next := bytes.IndexAny(data, "\r\n"), 0
	switch {
	case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
		next = end + 2
	case end >= 0 && (data[end] == '\n' || end+1 < len(data) || atEOF):
		next = end + 1
	case atEOF && len(data) > 0:
		end, next = len(data), len(data)
	case len(data) > pieceSize:
		// Something is always held back, so that a last piece can end the line.
		for end = len(data) - 1; end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]); {
			end--
		}
		next = end
	default:
		return 0, nil, nil
	}
	s.Text, s.Ending, s.Starts, s.Ends = data[:end], data[end:next], s.Ends, next > end || next == len(data)
	if s.Starts {
		s.Number++
	}
	return next, data[:next], nil
}

// Scan moves to the next piece. It returns false at the end, or after an error.
func (s *Scanner) Scan() bool { return s.err == nil && s.pieces.Scan() }

// Line joins the piece in hand with the rest of its line, ending included. It returns
// nil after an error, such as that there are more than limit bytes, which advice then follows.
func (s *Scanner) Line(limit processors.Size, advice string) []byte {
	line := s.pieces.Bytes()
	if !s.Ends {
		for s.joined = append(s.joined[:0], line...); !s.Ends && len(s.joined) <= int(limit) && s.Scan(); {
			s.joined = append(s.joined, s.pieces.Bytes()...)
		}
		line = s.joined
	}
	if len(line) > int(limit) {
		s.err = fmt.Errorf("line %d has more than %s; %s", s.Number, limit, advice)
		return nil
	}
	return line
}

// Err returns what ended the scan early.
func (s *Scanner) Err() error {
	if s.err != nil {
		return s.err
	}
	return s.pieces.Err()
}
