// Package datefmt reads and writes dates and times in patterns such as
// "dd.MM.yyyy HH:mm", the notation of Java and so of NiFi. It imports nothing
// else from Weir.
package datefmt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Pattern is a compiled date pattern. Month and day names are English.
type Pattern struct {
	source string
	pieces []piece
	// shape cuts a text into the fields that layout then parses. Go's layouts
	// cannot quote literal text, so none of it may reach them.
	shape  *regexp.Regexp
	layout string
	// hasDate says that the pattern names a day, against which a weekday can be checked.
	hasDate bool
}

type piece struct {
	literal string
	field
	fractionDigits int
}

// A field is a run of one pattern letter, as a Go layout and the text that it matches.
type field struct{ layout, match string }

const (
	oneOrTwo = `\d{1,2}`
	two      = `\d\d`
	word     = `[A-Za-z]+`
)

// fields gives each letter's meaning by its count. A longer run means the same as the last.
var fields = map[byte][]field{
	'y': {{"2006", `\d{4}`}, {"06", two}, {"2006", `\d{4}`}},
	'u': {{"2006", `\d{4}`}, {"06", two}, {"2006", `\d{4}`}},
	'M': {{"1", oneOrTwo}, {"01", two}, {"Jan", word}, {"January", word}},
	'd': {{"2", oneOrTwo}, {"02", two}},
	'E': {{"Mon", word}, {"Mon", word}, {"Mon", word}, {"Monday", word}},
	'H': {{"15", oneOrTwo}, {"15", two}},
	'h': {{"3", oneOrTwo}, {"03", two}},
	'a': {{"PM", `[AaPp][Mm]`}},
	'm': {{"4", oneOrTwo}, {"04", two}},
	's': {{"5", oneOrTwo}, {"05", two}},
	'Z': {{"-0700", `[+-]\d{4}`}},
	'X': {{"Z07", `Z|[+-]\d\d`}, {"Z0700", `Z|[+-]\d{4}`}, {"Z07:00", `Z|[+-]\d\d:\d\d`}},
}

// Compile parses a pattern. Text between single quotes is literal.
func Compile(source string) (*Pattern, error) {
	p := &Pattern{source: source}
	quoted := false
	var has [256]bool
	for rest := source; rest != ""; {
		c := rest[0]
		run := 1
		switch isLetter := c|0x20 >= 'a' && c|0x20 <= 'z'; {
		case strings.HasPrefix(rest, "''"):
			run = 2
			p.addLiteral("'")
		case c == '\'':
			quoted = !quoted
		case quoted || !isLetter:
			p.addLiteral(rest[:1])
		default:
			run = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if has[c] = true; c == 'S' && run <= 9 {
				p.pieces = append(p.pieces, piece{fractionDigits: run})
			} else if meanings := fields[c]; meanings != nil {
				p.pieces = append(p.pieces, piece{field: meanings[min(run, len(meanings))-1]})
			} else {
				return nil, fmt.Errorf("%q in the date pattern %q is not supported; use y M d E H h a m s S Z X, and put other letters in single quotes", rest[:run], source)
			}
		}
		rest = rest[run:]
	}
	switch {
	case quoted:
		return nil, fmt.Errorf("the date pattern %q has a quote that is not closed", source)
	case has['h'] && !has['a']:
		return nil, fmt.Errorf("the date pattern %q cannot tell morning from afternoon; use HH for 24 hours, or add a for AM and PM", source)
	case has['m'] && !has['M'] && (has['d'] || has['y']) && !has['H'] && !has['h']:
		return nil, fmt.Errorf("the date pattern %q has minutes but no month; use MM for the month", source)
	}
	p.hasDate = has['d'] && has['M'] && (has['y'] || has['u'])
	return p, p.compileShape()
}

func (p *Pattern) addLiteral(s string) {
	if last := len(p.pieces) - 1; last >= 0 && p.pieces[last].literal != "" {
		p.pieces[last].literal += s
	} else {
		p.pieces = append(p.pieces, piece{literal: s})
	}
}

func (p *Pattern) compileShape() (err error) {
	var shape strings.Builder
	for _, piece := range p.pieces {
		switch {
		case piece.literal != "":
			shape.WriteString("(" + regexp.QuoteMeta(piece.literal) + ")")
		case piece.fractionDigits > 0:
			fmt.Fprintf(&shape, `(\d{%d})`, piece.fractionDigits)
		default:
			shape.WriteString("(" + piece.match + ")")
			p.layout += piece.layout + "|"
		}
	}
	p.shape, err = regexp.Compile("^" + shape.String() + "$")
	return err
}

// UnmarshalText compiles a pattern, so that a config struct can hold one.
func (p *Pattern) UnmarshalText(text []byte) error {
	compiled, err := Compile(string(text))
	if err == nil {
		*p = *compiled
	}
	return err
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Append writes t in the pattern.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	for _, piece := range p.pieces {
		switch {
		case piece.literal != "":
			dst = append(dst, piece.literal...)
		case piece.fractionDigits > 0:
			dst = append(dst, strconv.Itoa(1e9 + t.Nanosecond())[1:1+piece.fractionDigits]...)
		case piece.field == fields['H'][0]:
			// Go has no layout for an hour without its leading zero.
			dst = strconv.AppendInt(dst, int64(t.Hour()), 10)
		default:
			dst = t.AppendFormat(dst, piece.layout)
		}
	}
	return dst
}

// Parse reads a text that matches the whole pattern. Without a zone it is in UTC.
func (p *Pattern) Parse(text string) (t time.Time, ok bool) {
	groups := p.shape.FindStringSubmatch(text)
	if groups == nil {
		return t, false
	}
	var values strings.Builder
	var nanos int
	var weekday string
	for i, piece := range p.pieces {
		if piece.fractionDigits > 0 {
			nanos, _ = strconv.Atoi((groups[i+1] + "00000000")[:9])
		} else if piece.literal == "" {
			values.WriteString(strings.ToUpper(groups[i+1]) + "|")
		}
		if p.hasDate && strings.HasPrefix(piece.layout, "Mon") {
			weekday = strings.ToLower(groups[i+1])
		}
	}
	t, err := time.Parse(p.layout, values.String())
	if !strings.HasPrefix(strings.ToLower(t.Weekday().String()), weekday) {
		return t, false
	}
	return t.Add(time.Duration(nanos)), err == nil
}
