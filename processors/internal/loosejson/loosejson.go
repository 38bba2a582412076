// Package loosejson turns the looser JSON that NiFi can be told to accept into strict JSON
// with the same lines. What it cannot mend it passes on, for the parser to refuse.
// It also has the limit on strings that goes with those settings, and imports only layer 0.
package loosejson

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// maxWord bounds an unquoted key or a number.
const maxWord = 64 << 10

const spaces = " \t\r\n"

// WithoutComments takes out comments that start with // or /*.
func WithoutComments(r io.Reader) io.Reader { return &mender{in: bufio.NewReader(r)} }

// Lenient also mends # comments, single quotes, unquoted keys, control characters in strings,
// numbers such as +1, 007 and 1., trailing commas, and missing elements, which become null.
func Lenient(r io.Reader) io.Reader { return &mender{in: bufio.NewReader(r), lenient: true} }

// Uncomment is WithoutComments for a text.
func Uncomment(text string) (string, error) {
	if !strings.Contains(text, "//") && !strings.Contains(text, "/*") {
		return text, nil
	}
	var out strings.Builder
	_, err := io.Copy(&out, WithoutComments(strings.NewReader(text)))
	return out.String(), err
}

type mender struct {
	in      *bufio.Reader
	lenient bool
	out     bytes.Buffer
	err     error

	// quote is the mark that ends the open string, and commentEnd the text that ends the open comment.
	quote      byte
	commentEnd string
	// open has the brackets that are open, and last is the first byte of the last token.
	// A comma is held back until it is known not to trail.
	open []byte
	last byte
}

func (m *mender) Read(p []byte) (int, error) {
	for m.out.Len() < len(p) && m.err == nil {
		var c byte
		switch c, m.err = m.in.ReadByte(); {
		case errors.Is(m.err, io.EOF) && m.commentEnd == "*/":
			m.err = errors.New("a comment is never closed")
		case errors.Is(m.err, io.EOF) && m.last == ',':
			m.out.WriteByte(',')
		case m.err != nil:
		case m.commentEnd != "":
			m.inComment(c)
		case m.quote != 0:
			m.inString(c)
		default:
			m.between(c)
		}
	}
	if m.out.Len() == 0 {
		return 0, m.err
	}
	return m.out.Read(p)
}

// take passes over the next byte if it is c.
func (m *mender) take(c byte) bool {
	next, _ := m.in.Peek(1)
	if len(next) == 0 || next[0] != c {
		return false
	}
	_, _ = m.in.Discard(1)
	return true
}

func (m *mender) inComment(c byte) {
	if c == '\n' {
		m.out.WriteByte(c)
	}
	if m.commentEnd == "\n" && (c == '\n' || c == '\r') || m.commentEnd == "*/" && c == '*' && m.take('/') {
		m.commentEnd = ""
		m.out.WriteByte(' ')
	}
}

func (m *mender) inString(c byte) {
	switch {
	case c == m.quote:
		m.quote = 0
		m.out.WriteByte('"')
	case c == '\\' && m.lenient && m.take('\''):
		m.out.WriteByte('\'')
	case c == '\\':
		m.out.WriteByte(c)
		if c, m.err = m.in.ReadByte(); m.err == nil {
			m.out.WriteByte(c)
		}
	case m.lenient && (c < ' ' || c == '"'):
		fmt.Fprintf(&m.out, `\u%04x`, c)
	default:
		m.out.WriteByte(c)
	}
}

func (m *mender) between(c byte) {
	switch {
	case c == '/' && m.take('*'):
		m.commentEnd = "*/"
	case c == '/' && m.take('/'), c == '#' && m.lenient:
		m.commentEnd = "\n"
	case m.lenient && strings.IndexByte(spaces, c) < 0:
		m.token(c)
	default:
		if m.out.WriteByte(c); c == '"' {
			m.quote = c
		}
	}
}

func (m *mender) token(c byte) {
	before, inside := m.last, byte(0)
	if len(m.open) > 0 {
		inside = m.open[len(m.open)-1]
	}
	if before == ',' && c != ']' && c != '}' {
		m.out.WriteByte(',')
	}
	switch m.last = c; c {
	case ',':
		if inside == '[' && (before == '[' || before == ',') {
			m.out.WriteString("null")
		}
	case '[', '{':
		m.open = append(m.open, c)
		m.out.WriteByte(c)
	case ']', '}':
		m.open = m.open[:max(0, len(m.open)-1)]
		m.out.WriteByte(c)
	case ':':
		m.out.WriteByte(c)
	case '"', '\'':
		m.quote = c
		m.out.WriteByte('"')
	default:
		m.word(c, inside == '{' && (before == '{' || before == ','))
	}
}

var looseNumber = regexp.MustCompile(`^(?:\+|(-))?0*(\d+)(?:(\.\d+)|\.)?([eE][-+]?\d+)?$`)

func (m *mender) word(first byte, isKey bool) {
	word := []byte{first}
	for len(word) < maxWord {
		next, _ := m.in.Peek(1)
		if len(next) == 0 || strings.IndexByte(spaces+`,:[]{}"'/#`, next[0]) >= 0 {
			break
		}
		word = append(word, next[0])
		_, _ = m.in.Discard(1)
	}
	switch {
	case len(word) == maxWord:
		m.err = fmt.Errorf("a number or an unquoted key is longer than %d KB", maxWord>>10)
	case isKey:
		fmt.Fprintf(&m.out, `"%s"`, word)
	default:
		m.out.Write(looseNumber.ReplaceAll(word, []byte("$1$2$3$4")))
	}
}
