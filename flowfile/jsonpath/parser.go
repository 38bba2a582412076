package jsonpath

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits of a path.
const (
	maxLength  = 64 << 10
	maxNesting = 100
)

const spaces = " \t\r\n"

type parser struct {
	rest  string
	depth int
}

func parse(source string) (*query, error) {
	switch {
	case source == "":
		return nil, errors.New("it is empty")
	case len(source) > maxLength:
		return nil, fmt.Errorf("it is longer than %d KB", maxLength>>10)
	case !utf8.ValidString(source):
		return nil, errors.New("it is not UTF-8")
	case source[0] != '$' && source[0] != '@':
		source = "$." + source
	}
	p := &parser{rest: source}
	q, err := p.query("")
	if err == nil && p.rest != "" {
		err = p.expected("a dot or a bracket; write a name with spaces as ['a b']")
	}
	return q, err
}

func (p *parser) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("at its end, expected %s", what)
	}
	return fmt.Errorf("at %.20q, expected %s", p.rest, what)
}

// take passes over a prefix, if it is there.
func (p *parser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// token is take after any spaces.
func (p *parser) token(prefix string) bool {
	p.rest = strings.TrimLeft(p.rest, spaces)
	return p.take(prefix)
}

func (p *parser) isAt(chars string) bool {
	return p.rest != "" && strings.IndexByte(chars, p.rest[0]) >= 0
}

// until takes the text before the first of some characters.
func (p *parser) until(chars string) (text string) {
	end := strings.IndexAny(p.rest, chars)
	if end < 0 {
		end = len(p.rest)
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	return text
}

func (p *parser) descend() error {
	if p.depth++; p.depth > maxNesting {
		return fmt.Errorf("it is nested more than %d deep", maxNesting)
	}
	return nil
}

// query parses from a $ or @ up to a space or one of ends.
func (p *parser) query(ends string) (*query, error) {
	if err := p.descend(); err != nil {
		return nil, err
	}
	defer func() { p.depth-- }()
	q := &query{fromRoot: p.rest[0] == '$'}
	p.rest = p.rest[1:]
	for p.rest != "" && !p.isAt(ends+spaces) {
		if len(q.steps) == 0 && !p.isAt(".[") {
			return nil, p.expected("a dot or a bracket")
		}
		scan := p.take("..")
		if !scan {
			p.take(".")
		}
		s, err := p.step(ends)
		if err != nil {
			return nil, err
		}
		if s.scan = scan; s.call != nil && scan {
			return nil, errors.New("a function cannot follow a scan (..)")
		}
		if s.call != nil && len(q.steps) > 0 && q.steps[0].scan {
			// After a leading scan, a function takes all the matches together, and not each.
			s.call.subject, q.steps = (&query{q.fromRoot, q.steps}).operand(forValue), nil
		}
		q.steps = append(q.steps, s)
	}
	return q, nil
}

func (p *parser) step(ends string) (step, error) {
	switch {
	case p.take("*"):
		return wildcardStep(), nil
	case p.isAt("["):
		return p.brackets()
	}
	name := p.until(".[(" + spaces + ends)
	switch {
	case name == "":
		return step{}, p.expected("a name")
	case p.take("("):
		c, err := p.call(name)
		return step{call: c}, err
	}
	return nameStep(name), nil
}

func (p *parser) brackets() (step, error) {
	start := p.rest
	if p.take("["); !p.token("?") {
		p.rest = start
		text, err := p.balanced()
		if err != nil {
			return step{}, err
		}
		return parseSelector(text)
	}
	filter, err := p.anyOf()
	if err == nil && !p.token("]") {
		err = p.expected("an operator or the end of the filter")
	}
	return step{filter: filter}, err
}

// balanced takes a quoted string, or brackets with all that is in them.
func (p *parser) balanced() (text string, err error) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote && c != 0:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
		if depth == 0 && quote == 0 {
			text, p.rest = p.rest[:i+1], p.rest[i+1:]
			return text, nil
		}
	}
	return "", fmt.Errorf("%.20q is never closed", p.rest)
}

// operand parses a path or a literal.
func (p *parser) operand() (operand, error) {
	if p.token(""); p.isAt("$@") {
		q, err := p.query(operandEnds)
		if err != nil {
			return nil, err
		}
		return q.operand(forValue), nil
	}
	v, err := p.literal()
	return func(*evaluation, *Value) (*Value, error) { return v, nil }, err
}

const operandEnds = "<>=!~&|,)]"

func (p *parser) literal() (v *Value, err error) {
	start, text := *p, ""
	if p.isAt(`'"[{`) {
		if text, err = p.balanced(); err != nil {
			return nil, err
		}
	} else {
		text = p.until(operandEnds + spaces)
	}
	if v, err = Parse(strictQuotes(text)); err != nil {
		return nil, start.expected("a path, a number, a quoted string, true, false, null or a list")
	}
	return v, nil
}

// strictQuotes turns the strings in a literal into JSON's. They may have single quotes, and escape any character.
func strictQuotes(text string) string {
	var out []byte
	quote := byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\' && i+1 < len(text):
			if i++; strings.IndexByte(`"\bfnrtu`, text[i]) >= 0 {
				out = append(out, c)
			}
			out = append(out, text[i])
		case quote == 0 && (c == '\'' || c == '"'), quote != 0 && c == quote:
			quote ^= c
			out = append(out, '"')
		case quote != 0 && (c == '"' || c < ' '):
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return string(out)
}
