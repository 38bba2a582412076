// Package datefmt reads and writes dates and times in patterns such as
// "dd.MM.yyyy HH:mm", the notation of Java and so of NiFi. It imports nothing
// else from Weir.
package datefmt

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A Pattern is a compiled date pattern. Month and day names are English.
type Pattern struct {
	source string
	pieces []piece
	// shape has a group for each piece that is a field.
	shape *regexp.Regexp
	// start is shape for the start of a text.
	start     func() *regexp.Regexp
	isLenient bool
}

// A piece is literal text or a field.
type piece struct {
	literal string
	field
}

// Compile parses a pattern. Text between single quotes is literal, and what stands in square brackets may be absent from a text.
// It refuses the usual slips, such as hh without a, and reads only what it would write.
func Compile(source string) (*Pattern, error) { return compiled(&Pattern{source: source}) }

// CompileLenient is Compile as NiFi's expressions have it. It takes any pattern that Java takes, and also reads
// numbers of other widths or after spaces, names in full or abbreviated, and zones in any form. A day must still exist.
func CompileLenient(source string) (*Pattern, error) {
	return compiled(&Pattern{source: source, isLenient: true})
}

func compiled(p *Pattern) (*Pattern, error) {
	if err := p.compile(); err != nil {
		return nil, fmt.Errorf("the date pattern %.100q %w", p.source, err)
	}
	return p, nil
}

func (p *Pattern) compile() (err error) {
	const maxLength = 1000
	if len(p.source) > maxLength {
		return fmt.Errorf("has more than %d bytes", maxLength)
	}
	var shape, letters string
	quoted, brackets, afterNumber := false, 0, false
	literal := func(text string) {
		p.pieces, shape = append(p.pieces, piece{literal: text}), shape+regexp.QuoteMeta(text)
		afterNumber = false
	}
	for rest := p.source; rest != ""; {
		c, run := rest[0], 1
		switch isLetter := c|0x20 >= 'a' && c|0x20 <= 'z'; {
		case strings.HasPrefix(rest, "''"):
			run = 2
			literal("'")
		case c == '\'':
			quoted = !quoted
		case !quoted && c == '[':
			shape, brackets = shape+"(?:", brackets+1
		case !quoted && c == ']' && brackets > 0:
			shape, brackets = shape+")?", brackets-1
		case quoted || !isLetter:
			literal(rest[:1])
		default:
			run = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			f, known := fieldFor(c, run)
			if p.isLenient {
				f, known = lenientField(c, run, afterNumber || isNumber(rest[run:]))
			}
			if afterNumber = f.digits > 0; !known {
				return fmt.Errorf("has %q, which is not supported; use G y Y M d D w W F Q E e H k h K a m s S n A N Z X x O z VV, and put other letters in single quotes", rest[:run])
			}
			if p.isLenient {
				// Such as syslog pad a number with spaces.
				shape += " *"
			}
			p.pieces, shape, letters = append(p.pieces, piece{field: f}), shape+"("+f.match+")", letters+rest[:1]
		}
		rest = rest[run:]
	}
	if quoted {
		return errors.New("has a quote that is not closed")
	} else if err := slipIn(letters); err != nil && !p.isLenient {
		return err
	}
	shape = "^" + shape + strings.Repeat(")?", brackets)
	if p.shape, err = regexp.Compile(shape + "$"); err != nil {
		return errors.New("is not UTF-8")
	}
	p.start = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(shape + `(?:\D|$)`) })
	return nil
}

// slipIn finds the usual mistakes in a pattern's letters.
func slipIn(letters string) error {
	switch has := func(some string) bool { return strings.ContainsAny(letters, some) }; {
	case has("Y") && !has("w"):
		return errors.New("has the year of the week, which differs around New Year; use yyyy")
	case has("hK") && !has("a"):
		return errors.New("cannot tell morning from afternoon; use HH for 24 hours, or add a for AM and PM")
	case has("m") && has("dy") && !has("MLDHkhK"):
		return errors.New("has minutes but no month; use MM for the month")
	case has("D") && has("ML") && !has("d"):
		return errors.New("has the day of the year beside a month; use dd for the day of the month")
	}
	return nil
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

// Append writes t in the pattern, as a clock in t's own zone shows it.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	for i := range p.pieces {
		if piece := &p.pieces[i]; piece.literal != "" {
			dst = append(dst, piece.literal...)
		} else {
			dst = piece.write(dst, t)
		}
	}
	return dst
}

// Parse reads a text that matches the whole pattern. Without a zone it is in UTC.
func (p *Pattern) Parse(text string) (t time.Time, ok bool) { return p.ParseIn(text, time.UTC) }

// ParseIn is Parse for a text that is in the given zone unless it names its own.
// What the pattern lacks is as at the start of 1970.
func (p *Pattern) ParseIn(text string, zone *time.Location) (t time.Time, ok bool) {
	return p.read(p.shape.FindStringSubmatch(text), reading{zone: zone, usualYear: 1970})
}

// ParseStart is ParseIn for a text that may go on after the pattern, though not with a digit.
func (p *Pattern) ParseStart(text string, zone *time.Location) (t time.Time, ok bool) {
	return p.read(p.start().FindStringSubmatch(text), reading{zone: zone, usualYear: 1970})
}

// Fits reports whether a text is a date in the pattern. Without a year, the 29th of February is one.
func (p *Pattern) Fits(text string, zone *time.Location) bool {
	_, ok := p.read(p.shape.FindStringSubmatch(text), reading{zone: zone, usualYear: 2000})
	return ok
}

func (p *Pattern) read(groups []string, r reading) (t time.Time, ok bool) {
	if groups == nil {
		return t, false
	}
	for i := range p.pieces {
		if piece := &p.pieces[i]; piece.literal == "" {
			if groups = groups[1:]; groups[0] != "" && !piece.read(&r, groups[0]) {
				return t, false
			}
		}
	}
	return r.time()
}
