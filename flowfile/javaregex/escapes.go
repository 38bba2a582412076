package javaregex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// groupNumber reads one digit, and more for as long as they name one of the groups.
func groupNumber(text string, groups int) (n int, rest string) {
	n, rest = int(text[0]-'0'), text[1:]
	for rest != "" && isDigit(rune(rest[0])) && n*10+int(rest[0]-'0') <= groups {
		n, rest = n*10+int(rest[0]-'0'), rest[1:]
	}
	return n, rest
}

// escape translates what follows a backslash outside a class.
func (t *translator) escape() (canBeEmpty bool) {
	before := t.rest
	switch r := t.next(); {
	case r == 'b' && strings.HasPrefix(t.rest, "{g}"):
		t.fail(`\b{g} is not supported; \X matches one grapheme`)
	case strings.ContainsRune("AbBGzZ", r):
		t.anchor(r)
	case r == 'R':
		t.write(`(?:\r\n|` + t.predefined('v').String() + `)`)
		return false
	case r == 'X':
		t.backtracks = true
		t.write(`\X`)
		return false
	case r == 'k':
		if !t.takes("<") {
			t.fail(`\k takes the name of a group, as in \k<name>`)
		}
		name := t.until(">")
		if t.names[name] == 0 {
			t.fail("it has no group named %s", excerpt(name))
		}
		t.backReference(t.names[name])
	case isDigit(r) && r != '0':
		var n int
		n, t.rest = groupNumber(before, t.groups)
		t.backReference(n)
	default:
		t.rest = before
		s, isCharacter := t.escapedSet()
		if isCharacter {
			s = t.folded(s)
		}
		t.write(s.String())
		return false
	}
	return true
}

func (t *translator) backReference(group int) {
	t.backtracks, t.highestReference = true, max(t.highestReference, group)
	if t.flags.has('i') {
		t.write(fmt.Sprintf(`(?i:\%d)`, group))
	} else {
		t.write(fmt.Sprintf(`(?:\%d)`, group))
	}
}

// escapedSet reads what follows a backslash: a class, or one character in the case in which it is written.
func (t *translator) escapedSet() (s set, isCharacter bool) {
	if t.rest == "" {
		t.fail(`it ends in a backslash; write \\ for that character`)
	}
	r := t.next()
	switch letter := r | 0x20; {
	case letter == 'p':
		if s = t.property(); r == 'P' {
			s = s.negated()
		}
		return s, false
	case strings.ContainsRune("dhsvw", letter):
		if s = t.predefined(letter); r != letter {
			s = s.negated()
		}
		return s, false
	}
	r = t.character(r)
	return set{{r, r}}, true
}

var (
	octal       = regexp.MustCompile(`^(?:[0-3][0-7]{2}|[0-7]{1,2})`)
	hexByte     = regexp.MustCompile(`^(?:[[:xdigit:]]{2}|\{[[:xdigit:]]+\})`)
	hexUnit     = regexp.MustCompile(`^[[:xdigit:]]{4}`)
	secondOfTwo = regexp.MustCompile(`^\\u[dD][c-fC-F][[:xdigit:]]{2}`)
)

// character reads the rest of an escaped character that starts with r.
func (t *translator) character(r rune) rune {
	switch {
	case r == '0':
		return t.code(r, octal, 8)
	case r == 'x':
		return t.code(r, hexByte, 16)
	case r == 'u':
		if r = t.code(r, hexUnit, 16); r >= 0xd800 && r < 0xdc00 && secondOfTwo.MatchString(t.rest) {
			t.rest = t.rest[len(`\u`):]
			return utf16.DecodeRune(r, t.code('u', hexUnit, 16))
		}
	case r == 'c' && t.rest != "":
		return t.next() ^ 64
	case strings.ContainsRune("aefnrt", r):
		return rune("\a\x1b\f\n\r\t"[strings.IndexRune("aefnrt", r)])
	case r <= unicode.MaxASCII && (unicode.IsLetter(r) || isDigit(r)):
		t.fail(`\%c is not an escape that can stand here`, r)
	}
	return r
}

func (t *translator) code(escape rune, shape *regexp.Regexp, base int) rune {
	digits := shape.FindString(t.rest)
	t.rest = t.rest[len(digits):]
	n, err := strconv.ParseInt(strings.Trim(digits, "{}"), base, 32)
	if err != nil || n > unicode.MaxRune {
		t.fail(`\%c is not followed by the code of a character`, escape)
		return 0
	}
	return rune(n)
}
