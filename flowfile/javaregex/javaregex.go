// Package javaregex runs regular expressions and replacements in the notation of
// Java, and so of NiFi. It imports nothing else from Weir.
//
// A pattern is translated with every class spelled out, since the engines
// disagree with Java even about "." and "\s". Go's regexp runs it in linear time
// where it can, and a backtracking engine with a time limit where it cannot.
package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// Limits, each far above real use.
const (
	maxLength  = 64 << 10
	maxNesting = 100
	// maxTranslated bounds a translation, in which one \p{L} takes 10 KB.
	maxTranslated = 4 << 20
	// maxStack bounds what the backtracking engine remembers, in words.
	maxStack = 16 << 20
	maxTime  = 5 * time.Second
	// bytesPerLimit is how much text earns a search for all matches another maxTime.
	bytesPerLimit = 4 << 20
)

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	source string
	traits
	timeLimit time.Duration

	// anywhere is nil if only backtracking will do.
	anywhere *regexp.Regexp
	// resumed takes one character before the match, which is how regexp can be shown what precedes a search.
	whole, resumed             func() (*regexp.Regexp, error)
	backtracking, wholeByTrial func() (*regexp2.Regexp, error)
}

// Compile parses a pattern.
func Compile(source string) (*Pattern, error) {
	p := &Pattern{source: source, timeLimit: maxTime}
	if err := p.compile(); err != nil {
		return nil, fmt.Errorf("the regular expression %s is not valid: %w", excerpt(source), err)
	}
	return p, nil
}

func (p *Pattern) compile() error {
	full, traits, err := translate(p.source, false)
	if err != nil {
		return err
	}
	p.traits, p.backtracking, p.wholeByTrial = traits, p.byTrial(full), p.byTrial(`\A(?:`+full+`)\z`)
	if !p.backtracks {
		linear, _, _ := translate(p.source, true)
		p.whole, p.resumed = lazily(`\A(?:`+linear+`)\z`), lazily(`(?s:.)(`+linear+`)`)
		// regexp refuses counts above 1000, which the other engine takes.
		if p.anywhere, err = regexp.Compile(linear); err == nil {
			return nil
		}
	}
	if _, err := p.backtracking(); err != nil {
		return errors.New("it is too complex")
	}
	return nil
}

func lazily(text string) func() (*regexp.Regexp, error) {
	return sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(text) })
}

func (p *Pattern) byTrial(text string) func() (*regexp2.Regexp, error) {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(text, regexp2.OptionMaxBacktrackingStackSize(maxStack))
		if err == nil {
			re.MatchTimeout = p.timeLimit
		}
		return re, err
	})
}

func excerpt(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("'%.*s…'", most, text)
	}
	return "'" + text + "'"
}

// isLinearOn reports whether regexp gives Java's answer for a text. It knows only
// \n as the end of a line, and treats one that ends the text differently.
func (p *Pattern) isLinearOn(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	switch {
	case p.anywhere == nil, p.seesLastLine && strings.ContainsRune(lineEnds, last):
		return false
	case p.seesLines:
		return text != "" && !strings.ContainsAny(text, lineEnds[1:])
	}
	return true
}

// gaveUp does not pass on the engine's message, which holds the whole text.
func (p *Pattern) gaveUp() error {
	return fmt.Errorf("the regular expression %s needs more than %v or %d MB for one text; avoid nested repeats such as (a+)+",
		excerpt(p.source), p.timeLimit, maxStack*8>>20)
}

// Matches reports whether the pattern matches all of text. The only error is a limit.
func (p *Pattern) Matches(text string) (bool, error) {
	if p.isLinearOn(text) {
		if re, err := p.whole(); err == nil {
			return re.MatchString(text), nil
		}
	}
	return p.try(p.wholeByTrial, text)
}

// OccursIn reports whether the pattern matches some part of text. The only error is a limit.
func (p *Pattern) OccursIn(text string) (bool, error) {
	if p.isLinearOn(text) {
		return p.anywhere.MatchString(text), nil
	}
	return p.try(p.backtracking, text)
}

func (p *Pattern) try(engine func() (*regexp2.Regexp, error), text string) (found bool, err error) {
	re, err := engine()
	if err == nil {
		found, err = re.MatchString(text)
	}
	if err != nil {
		return false, p.gaveUp()
	}
	return found, nil
}
