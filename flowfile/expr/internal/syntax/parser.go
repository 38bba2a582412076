package syntax

import (
	"errors"
	"strings"
)

const spaces = " \t\r\n"

type parser struct {
	text      string
	at, depth int
}

func (p *parser) rest() string { return p.text[p.at:] }

// skip passes over white space and comments.
func (p *parser) skip() {
	for {
		rest := strings.TrimLeft(p.rest(), spaces)
		if p.at = len(p.text) - len(rest); !strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "#{") {
			return
		}
		comment, _, _ := strings.Cut(rest, "\n")
		p.at += len(comment)
	}
}

func (p *parser) take(token string) bool {
	p.skip()
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) expected(what string) error {
	if p.skip(); p.at == len(p.text) {
		return Errorf(p.at, `"${" is not closed; write "$${" for those characters themselves`)
	}
	return Errorf(p.at, "expected %s", what)
}

func (p *parser) enter() error {
	if p.depth++; p.depth > maxNesting {
		return Errorf(p.at, "expressions can nest at most %d deep", maxNesting)
	}
	return nil
}

func (p *parser) expression() (e *Expression, err error) {
	e = &Expression{Span: Span{Start: p.at}}
	if !p.take("$") || !p.take("{") {
		return nil, Errorf(e.Start, `expected "${"; put a name that has a $ in quotes`)
	}
	if e.Subject, err = p.term("an attribute's name, as in ${filename} or ${'any name'}"); err != nil {
		return nil, err
	}
	for p.take(":") {
		const function = "a function after the colon, such as toUpper(); put a name that has a colon in quotes"
		call, err := p.term(function)
		if err != nil {
			return nil, err
		} else if call.Kind != Call {
			return nil, Errorf(call.Start, "expected %s", function)
		}
		e.Calls = append(e.Calls, call)
	}
	if !p.take("}") {
		if e.Calls == nil && e.Subject.Kind == Word {
			return nil, p.expected(`":" or "}"; put a name that has spaces or punctuation in quotes, as in ${'any name'}`)
		}
		return nil, p.expected(`":" or "}"`)
	}
	e.End = p.at
	return e, nil
}

func (p *parser) term(what string) (t Term, err error) {
	if err := p.enter(); err != nil {
		return t, err
	}
	p.skip()
	t.Start = p.at
	switch rest := p.rest(); {
	case strings.HasPrefix(rest, "'"), strings.HasPrefix(rest, `"`):
		err = p.quoted(&t)
	case strings.HasPrefix(rest, "#{"):
		name, _, closed := strings.Cut(rest[2:], "}")
		if !closed {
			return t, Errorf(p.at, `"#{" is not closed`)
		}
		t.Kind, t.Text, p.at = Parameter, name, p.at+len(name)+3
	case strings.HasPrefix(rest, "$"):
		t.Kind = Nested
		t.Expression, err = p.expression()
	default:
		length := strings.IndexAny(rest, "${}()[],:;/*'"+spaces)
		if length < 0 {
			p.at = len(p.text)
		}
		if length <= 0 {
			return t, p.expected(what)
		}
		t.Text, p.at = rest[:length], p.at+length
		if p.take("(") {
			t.Kind = Call
			t.Arguments, err = p.arguments()
		} else {
			p.at = t.Start + length
		}
	}
	t.End = p.at
	p.depth--
	return t, err
}

func (p *parser) arguments() (arguments []Term, err error) {
	for !p.take(")") {
		if arguments != nil && !p.take(",") {
			return nil, p.expected(`"," or ")"`)
		}
		argument, err := p.term("an argument, such as 'text', 5 or ${name}")
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, argument)
	}
	return arguments, nil
}

// quoted leaves unknown escapes as they are, so that '\d' and '\\d' are the same regular expression.
func (p *parser) quoted(t *Term) (err error) {
	var inner []byte
	quote := p.text[p.at]
	for p.at++; p.at < len(p.text) && p.text[p.at] != quote; p.at++ {
		c := p.text[p.at]
		if c == '\\' && p.at+1 < len(p.text) {
			p.at++
			if i := strings.IndexByte(`nrt'"`, p.text[p.at]); i >= 0 {
				c = "\n\r\t'\""[i]
			} else {
				inner, c = append(inner, c), p.text[p.at]
			}
		}
		inner = append(inner, c)
	}
	if p.at == len(p.text) {
		return Errorf(t.Start, "the quote is not closed")
	}
	p.at++
	t.Kind, t.Inner = String, string(inner)
	t.Parts, err = (&parser{text: t.Inner, depth: p.depth}).parts(true)
	return t.Locate(err)
}

// Locate moves an error from a String's Inner to the text around it. It is early by one for each escape.
func (t *Term) Locate(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.At += t.Start + 1
	}
	return err
}
