// Package syntax parses text with expressions in it. It knows no function by name.
package syntax

import (
	"fmt"
	"regexp"
	"strings"
)

const maxNesting = 100

// A Span is a range of bytes in the text that was parsed. Within a String, that text is its Inner.
type Span struct{ Start, End int }

// A Part is text as it is meant, or else an expression.
type Part struct {
	Span
	Text       string
	Expression *Expression
}

// An Expression is "${subject:call():call()}".
type Expression struct {
	Span
	Subject Term
	Calls   []Term
}

// Kind is the sort of a Term.
type Kind uint8

// The kinds. A Word is a name, a number, true, false or null.
const (
	Word Kind = iota
	String
	Parameter
	Nested
	Call
)

// A Term is a subject, a call or an argument.
type Term struct {
	Span
	Kind Kind
	// Text is a Word, or the name of a Call or a Parameter.
	Text string
	// Inner is what a String has between its quotes, with every escape but \\ undone. Parts are made from it.
	Inner      string
	Parts      []Part
	Expression *Expression
	Arguments  []Term
}

// An Error is a fault at a byte of the text.
type Error struct {
	At      int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(at int, format string, args ...any) error {
	return &Error{at, fmt.Sprintf(format, args...)}
}

// Parse cuts a text into parts. With an error, it returns those before the faulty expression.
func Parse(text string) ([]Part, error) { return (&parser{text: text}).parts(false) }

// Leading parses the expression that a text starts with.
func Leading(text string) (*Expression, error) { return (&parser{text: text}).expression() }

func (p *parser) parts(inString bool) (parts []Part, err error) {
	var plain strings.Builder
	start, lastBrace := 0, strings.LastIndexByte(p.text, '}')
	flush := func() {
		text := plain.String()
		if inString {
			text = strings.ReplaceAll(text, `\\`, `\`)
		}
		if plain.Reset(); p.at > start {
			parts = append(parts, Part{Span: Span{start, p.at}, Text: text})
		}
	}
	for {
		before, _, found := strings.Cut(p.rest(), "${")
		if p.at += len(before); !found {
			plain.WriteString(before)
			flush()
			return parts, nil
		}
		bare := strings.TrimRight(before, "$")
		dollars := len(before) - len(bare) + 1
		plain.WriteString(before[:len(bare)+dollars/2])
		switch {
		case dollars%2 == 0:
			p.at++
		case inString && lastBrace < p.at:
			plain.WriteByte('$')
			p.at++
		default:
			flush()
			e, err := p.expression()
			if err != nil {
				return parts, err
			}
			parts, start = append(parts, Part{Span: e.Span, Expression: e}), p.at
		}
	}
}

var opening = regexp.MustCompile(`(\$+)\{`)

// Literal returns what parses as text itself.
func Literal(text string) string { return opening.ReplaceAllString(text, "$1$1{") }

// Quote returns a String that stands for text.
func Quote(text string) string { return Enclose(Literal(strings.ReplaceAll(text, `\`, `\\`)), "'") }

// Enclose returns the String that has the given Inner.
func Enclose(inner, quote string) string {
	return quote + strings.NewReplacer(quote, `\`+quote, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(inner) + quote
}
