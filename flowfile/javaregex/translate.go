package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// traits are what translating has shown of a pattern.
type traits struct {
	groups int
	names  map[string]int
	// backtracks says that regexp lacks something in it, or would capture other text.
	backtracks bool
	// These say that it looks at the character before a place, at every line end, and at one that ends the text.
	seesBack, seesLines, seesLastLine bool
}

// flags holds the letters of (?idmsuxU) that are on.
type flags string

func (f flags) has(letter rune) bool { return strings.ContainsRune(string(f), letter) }

// A translator rewrites a pattern as it reads it. After a fault nothing is left to read, so that every loop stops.
type translator struct {
	traits
	rest string
	out  strings.Builder
	err  error
	// linear says to write for regexp, and not for regexp2.
	linear  bool
	flags   flags
	nesting int
	// highestReference is checked at the end, since a reference may come before its group.
	highestReference int
}

func translate(source string, linear bool) (string, traits, error) {
	t := translator{rest: withoutQuotes(source), linear: linear, traits: traits{names: map[string]int{}}}
	if len(source) > maxLength {
		t.fail("it has more than %d bytes", maxLength)
	} else if !utf8.ValidString(source) {
		t.fail("it is not UTF-8")
	}
	if t.alternatives(); t.rest != "" {
		t.fail(`a ) has no (; write \) for that character`)
	} else if t.highestReference > t.groups {
		t.fail("it has no group %d", t.highestReference)
	}
	return t.out.String(), t.traits, t.err
}

var escapeOrQuote = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|\z)|\\.`)

// withoutQuotes escapes each character between \Q and \E.
func withoutQuotes(source string) string {
	return escapeOrQuote.ReplaceAllStringFunc(source, func(found string) string {
		quoted, isQuote := strings.CutPrefix(found, `\Q`)
		if !isQuote {
			return found
		}
		var out strings.Builder
		for _, r := range strings.TrimSuffix(quoted, `\E`) {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
		return out.String()
	})
}

func (t *translator) fail(format string, args ...any) {
	if t.rest = ""; t.err == nil {
		t.err = fmt.Errorf(format, args...)
	}
}

func (t *translator) write(text string) {
	if t.out.WriteString(text); t.out.Len() > maxTranslated {
		t.fail("it has too many large classes")
	}
}

// more passes over what (?x) ignores, and reports whether anything is left.
func (t *translator) more() bool {
	for t.flags.has('x') {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !strings.HasPrefix(t.rest, "#") {
			break
		}
		t.rest = strings.TrimLeftFunc(t.rest, func(r rune) bool { return !strings.ContainsRune(t.lineEnds(), r) })
	}
	return t.rest != ""
}

func (t *translator) sees(word string) bool { return t.more() && strings.HasPrefix(t.rest, word) }

func (t *translator) takes(word string) bool {
	found := t.sees(word)
	if found {
		t.rest = t.rest[len(word):]
	}
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// until reads up to a mark, and passes over it.
func (t *translator) until(mark string) string {
	text, rest, found := strings.Cut(t.rest, mark)
	if t.rest = rest; !found {
		t.fail("a %s is missing", mark)
	}
	return text
}

// enter counts a level of nesting until its result is called.
func (t *translator) enter() (leave func()) {
	if t.nesting++; t.nesting > maxNesting {
		t.fail("it is nested more than %d deep", maxNesting)
	}
	return func() { t.nesting-- }
}

// alternatives, like the functions that it calls, reports whether they can match empty text.
func (t *translator) alternatives() (canBeEmpty bool) {
	for {
		all := true
		for t.more() && !t.sees("|") && !t.sees(")") {
			all = t.repeated() && all
		}
		if canBeEmpty = canBeEmpty || all; !t.takes("|") {
			return canBeEmpty
		}
		t.write("|")
	}
}

func (t *translator) repeated() (canBeEmpty bool) {
	start := t.out.Len()
	if canBeEmpty = t.atom(); t.out.Len() == start {
		return true
	}
	least := 0
	switch {
	case t.takes("{"):
		least = t.counts()
	case t.sees("+"):
		least = 1
		fallthrough
	case t.sees("*"), t.sees("?"):
		t.write(string(t.next()))
	default:
		return canBeEmpty
	}
	t.backtracks = t.backtracks || canBeEmpty || t.sees("+")
	if t.sees("?") || t.sees("+") {
		t.write(string(t.next()))
	}
	return canBeEmpty || least == 0
}

func (t *translator) counts() (least int) {
	from, to, isRange := strings.Cut(t.until("}"), ",")
	low, err := strconv.ParseUint(from, 10, 30)
	text := strconv.FormatUint(low, 10)
	if isRange {
		text += ","
	}
	if to != "" {
		high, highErr := strconv.ParseUint(to, 10, 30)
		if err, text = errors.Join(err, highErr), text+strconv.FormatUint(high, 10); high < low {
			err = strconv.ErrRange
		}
	}
	if err != nil {
		t.fail(`a { starts a count, as in {2} or {2,5}; write \{ for that character`)
	}
	t.write("{" + text + "}")
	return int(low)
}

func (t *translator) atom() (canBeEmpty bool) {
	switch r := t.next(); r {
	case '(':
		return t.group()
	case '\\':
		return t.escape()
	case '^', '$':
		t.anchor(r)
		return true
	case '*', '+', '?', '{':
		t.fail(`a %c has nothing to repeat; write \%[1]c for that character`, r)
	case '[':
		t.write(t.class().String())
	case '.':
		excluded := t.lineEnds()
		if t.flags.has('s') {
			excluded = ""
		}
		t.write(setOf(excluded).negated().String())
	default:
		t.write(t.folded(set{{r, r}}).String())
	}
	return false
}

var (
	groupName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
	flagList  = regexp.MustCompile(`^([idmsuxU]*)(?:-([idmsuxU]*))?([:)])`)
)

func (t *translator) group() (canBeEmpty bool) {
	defer t.enter()()
	outer := t.flags
	opening := t.opening()
	if opening == "" {
		return true
	}
	t.write(opening)
	if canBeEmpty = t.alternatives(); !t.takes(")") {
		t.fail(`a ( is not closed; write \( for that character`)
	}
	t.write(")")
	t.flags = outer
	return canBeEmpty || strings.ContainsAny(opening, "=!")
}

// opening reads the start of a group and translates it. It is empty for flags that have no group.
func (t *translator) opening() string {
	for _, special := range []string{"?=", "?!", "?<=", "?<!", "?>"} {
		if t.takes(special) {
			t.backtracks = true
			return "(" + special
		}
	}
	if t.takes("?<") {
		name := t.until(">")
		if !groupName.MatchString(name) || t.names[name] != 0 {
			t.fail("the group name %s must be unique, start with a letter, and have only letters and digits", excerpt(name))
		}
		t.names[name] = t.groups + 1
	} else if t.takes("?") {
		return t.setFlags()
	}
	t.groups++
	return "("
}

func (t *translator) setFlags() (opening string) {
	found := flagList.FindStringSubmatch(t.rest)
	if found == nil {
		t.fail("(? must be followed by one of : = ! <= <! > <name>, or by the flags idmsuxU")
		return ""
	}
	on, off := string(t.flags)+strings.ReplaceAll(found[1], "U", "Uu"), strings.ReplaceAll(found[2], "U", "Uu")
	t.rest, t.flags = t.rest[len(found[0]):], ""
	for _, letter := range "idmsuxU" {
		if flags(on).has(letter) && !flags(off).has(letter) {
			t.flags += flags(letter)
		}
	}
	if found[3] == ":" {
		return "(?:"
	}
	return ""
}
