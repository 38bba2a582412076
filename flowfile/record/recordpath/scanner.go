package recordpath

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	spaces = " \t\r\n\f"
	digits = "0123456789"
	// nameEnds are the characters that a name can only have in quotes.
	nameEnds = spaces + `/[]()*"',=?<>`
)

// A scanner reads the words of a path. After a fault it stands at the end, so that every loop stops.
type scanner struct {
	text string
	at   int
	err  error
}

func excerpt(text string) string { return record.StringOf(text).Quoted() }

func (s *scanner) failAt(at int, err error) {
	if s.err == nil {
		s.err = fmt.Errorf("RecordPath %s, position %d: %w", excerpt(s.text), utf8.RuneCountInString(s.text[:at])+1, err)
	}
	s.at = len(s.text)
}

func (s *scanner) unexpected(wanted string) {
	found := "it ends"
	if s.skipSpace(); s.at < len(s.text) {
		r, _ := utf8.DecodeRuneInString(s.text[s.at:])
		found = fmt.Sprintf("found %q", string(r))
	}
	s.failAt(s.at, fmt.Errorf("%s, but expected %s", found, wanted))
}

func (s *scanner) skipSpace() { s.skip(spaces) }

// skip passes over any of the characters, and reports whether there was one.
func (s *scanner) skip(characters string) bool {
	start := s.at
	s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], characters))
	return s.at > start
}

func (s *scanner) sees(word string) bool {
	s.skipSpace()
	return strings.HasPrefix(s.text[s.at:], word)
}

func (s *scanner) takes(word string) bool {
	found := s.sees(word)
	if found {
		s.at += len(word)
	}
	return found
}

func (s *scanner) expect(word string) {
	if !s.takes(word) {
		s.unexpected(fmt.Sprintf("%q", word))
	}
}

// name reads a name without quotes, which is empty if there is none.
func (s *scanner) name() string {
	s.skipSpace()
	start := s.at
	for s.at < len(s.text) && strings.IndexByte(nameEnds, s.text[s.at]) < 0 && !strings.HasPrefix(s.text[s.at:], "!=") {
		s.at++
	}
	return s.text[start:s.at]
}

// number reads a number, which is empty if there is none. The dots of a range are not its point.
func (s *scanner) number() string {
	s.skipSpace()
	start := s.at
	if strings.HasPrefix(s.text[s.at:], "-") {
		s.at++
	}
	if !s.skip(digits) {
		s.at = start
	} else if rest := s.text[s.at:]; len(rest) > 1 && rest[0] == '.' && strings.IndexByte(digits, rest[1]) >= 0 {
		s.at++
		s.skip(digits)
	}
	return s.text[start:s.at]
}

// quoted reads text in quotes, or returns nil. A backslash that escapes nothing stays.
func (s *scanner) quoted() *literal {
	if !s.sees(`'`) && !s.sees(`"`) {
		return nil
	}
	start := s.at
	var text, raw []byte
	for s.at++; s.at < len(s.text); s.at++ {
		c := s.text[s.at]
		if c == s.text[start] {
			if s.at++; !utf8.Valid(text) {
				s.failAt(start, errors.New("the text is not UTF-8"))
			}
			return &literal{record.StringOf(string(text)), string(raw)}
		}
		if c == '\\' && s.at+1 < len(s.text) {
			if i := strings.IndexByte(`\'"nrt`, s.text[s.at+1]); i >= 0 {
				if c, s.at = "\\'\"\n\r\t"[i], s.at+1; c == '\\' {
					raw = append(raw, c)
				}
			}
		}
		text, raw = append(text, c), append(raw, c)
	}
	s.failAt(start, errors.New("the quote is not closed"))
	return nil
}
