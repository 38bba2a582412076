package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// A Replacement puts other text in the place of a pattern's matches.
type Replacement struct {
	pattern *Pattern
	pieces  []piece
}

// A piece is text and then a group, or no group if that is negative.
type piece struct {
	text  string
	group int
}

// Replacement parses text in which $1 and ${name} stand for groups, and a backslash makes the next character ordinary.
func (p *Pattern) Replacement(text string) (*Replacement, error) {
	r := &Replacement{pattern: p}
	var plain []byte
	for rest := text; rest != ""; {
		var err error
		switch {
		case rest == `\`:
			err = errors.New(`it ends in a backslash; write \\ for that character`)
		case rest[0] == '\\':
			plain, rest = append(plain, rest[1]), rest[2:]
		case rest[0] != '$':
			plain, rest = append(plain, rest[0]), rest[1:]
		default:
			var group int
			group, rest, err = p.reference(rest[1:])
			r.pieces, plain = append(r.pieces, piece{string(plain), group}), nil
		}
		if err != nil {
			return nil, fmt.Errorf("the replacement %s is not valid: %w", excerpt(text), err)
		}
	}
	r.pieces = append(r.pieces, piece{string(plain), -1})
	return r, nil
}

// reference reads what follows a dollar sign. It takes as many digits as still name a group.
func (p *Pattern) reference(text string) (group int, rest string, err error) {
	if inner, named := strings.CutPrefix(text, "{"); named {
		name, rest, closed := strings.Cut(inner, "}")
		if !closed || p.names[name] == 0 {
			return 0, "", fmt.Errorf("the regular expression has no group named %s", excerpt(name))
		}
		return p.names[name], rest, nil
	}
	if text == "" || !isDigit(rune(text[0])) {
		return 0, "", errors.New(`$ starts a group, as in $1; write \$ for that character`)
	}
	if group, rest = groupNumber(text, p.groups); group > p.groups {
		return 0, "", fmt.Errorf("the regular expression has no group %d", group)
	}
	return group, rest, nil
}

// All replaces every match. It fails as soon as the result has more than maxBytes.
func (r *Replacement) All(text string, maxBytes int) (string, error) {
	var out strings.Builder
	var failure error
	var deadline time.Time
	copied, count := 0, 0
	write := func(s string) {
		if out.Len()+len(s) <= maxBytes {
			out.WriteString(s)
		} else if failure == nil {
			failure = fmt.Errorf("replacing %s makes more than %d MB of text", excerpt(r.pattern.source), maxBytes>>20)
		}
	}
	each, isLinear := r.pattern.eachByTrial, r.pattern.isLinearOn(text)
	if isLinear {
		each = r.pattern.eachLinear
	}
	err := each(text, func(at []int) bool {
		write(text[copied:at[0]])
		for _, p := range r.pieces {
			if write(p.text); p.group >= 0 && at[2*p.group] >= 0 {
				write(text[at[2*p.group]:at[2*p.group+1]])
			}
		}
		// Each search is bounded, but there can be one for each character. The clock is too slow to read for all.
		if copied, count = at[1], count+1; count == 2 {
			deadline = time.Now().Add(r.pattern.timeLimit)
		} else if count > 2 && (!isLinear || count%16 == 0) && time.Now().After(deadline) {
			failure = r.pattern.gaveUp()
		}
		return failure == nil
	})
	switch {
	case err != nil:
		return "", r.pattern.gaveUp()
	case count == 0:
		return text, nil
	}
	write(text[copied:])
	return out.String(), failure
}

// eachLinear gives use the offsets of each match's groups. regexp's own
// iteration passes over an empty match that follows another, and Java's does not.
func (p *Pattern) eachLinear(text string, use func(at []int) bool) (err error) {
	for from := 0; from <= len(text); {
		re, start := p.anywhere, from
		if p.seesBack && from > 0 {
			_, size := utf8.DecodeLastRuneInString(text[:from])
			start -= size
			if re, err = p.resumed(); err != nil {
				return err
			}
		}
		at := findFrom(re, text, start)
		if at == nil {
			break
		}
		if at = at[len(at)-2*(p.groups+1):]; !use(at) {
			break
		}
		if from = at[1]; at[0] == at[1] {
			_, size := utf8.DecodeRuneInString(text[from:])
			from += max(size, 1)
		}
	}
	return nil
}

func findFrom(re *regexp.Regexp, text string, start int) []int {
	at := re.FindStringSubmatchIndex(text[start:])
	for i := range at {
		if at[i] >= 0 {
			at[i] += start
		}
	}
	return at
}

func (p *Pattern) eachByTrial(text string, use func(at []int) bool) error {
	re, err := p.backtracking()
	if err != nil {
		return err
	}
	runes := []rune(text)
	var offsets []int32
	if len(runes) < len(text) {
		for offset := range text + "." {
			offsets = append(offsets, int32(offset))
		}
	}
	at := make([]int, 2*(p.groups+1))
	return re.FindRunesMatches(runes, -1, func(m regexp2.MatchView) bool {
		for group := range p.groups + 1 {
			start, length, took := m.GroupRange(group)
			end := start + length
			if !took {
				start = -1
			} else if offsets != nil {
				start, end = int(offsets[start]), int(offsets[end])
			}
			at[2*group], at[2*group+1] = start, end
		}
		return use(at)
	})
}
