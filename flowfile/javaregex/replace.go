package javaregex

import (
	"errors"
	"fmt"
	"strings"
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
	return r.replace(text, maxBytes, true)
}

// First is All for the first match alone.
func (r *Replacement) First(text string, maxBytes int) (string, error) {
	return r.replace(text, maxBytes, false)
}

func (r *Replacement) replace(text string, maxBytes int, all bool) (string, error) {
	var out strings.Builder
	var failure error
	copied, found := 0, false
	write := func(s string) {
		if out.Len()+len(s) <= maxBytes {
			out.WriteString(s)
		} else if failure == nil {
			failure = fmt.Errorf("replacing %s makes more than %d MB of text", excerpt(r.pattern.source), maxBytes>>20)
		}
	}
	err := r.pattern.Each(text, func(at []int) bool {
		write(text[copied:at[0]])
		for _, p := range r.pieces {
			if write(p.text); p.group >= 0 && at[2*p.group] >= 0 {
				write(text[at[2*p.group]:at[2*p.group+1]])
			}
		}
		copied, found = at[1], true
		return all && failure == nil
	})
	switch {
	case err != nil:
		return "", err
	case !found:
		return text, nil
	}
	write(text[copied:])
	return out.String(), failure
}
