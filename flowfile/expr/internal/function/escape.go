package function

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func escapeFunctions() (list []Function) {
	for _, format := range []struct {
		name, doc        string
		escape, unescape func(string) (string, error)
	}{
		{"Json", "Escaped for a string of JSON, in ASCII.", escapeJSON, unescapeJSON},
		{"Xml", "Escaped for XML.", escapeXML, xmlEntities.unescape},
		{"Csv", "As a field of CSV, in quotes if it needs them.", escapeCSV, unescapeCSV},
		{"Html3", "With the entities of HTML 3.", html3Entities.escape, html3Entities.unescape},
		{"Html4", "With the entities of HTML 4.", html4Entities.escape, html4Entities.unescape},
	} {
		escape, unescape := change("escape"+format.name, format.doc, format.escape), change("unescape"+format.name, "Undoes escape"+format.name+".", format.unescape)
		escape.IfNull, unescape.IfNull = TextOf(""), TextOf("")
		list = append(list, escape, unescape)
	}
	return list
}

// escapeEach replaces the characters for which escape returns something.
func escapeEach(text string, escape func(rune) string) (string, error) {
	if !utf8.ValidString(text) {
		return "", errors.New("it is not text in UTF-8")
	}
	var out strings.Builder
	for _, r := range text {
		if escaped := escape(r); escaped == "" {
			out.WriteRune(r)
		} else if out.WriteString(escaped); out.Len() > MaxText {
			return "", ErrTooLong
		}
	}
	return out.String(), nil
}

const (
	controls       = "\b\f\n\r\t"
	controlLetters = "bfnrt"
)

func escapeJSON(text string) (string, error) {
	return escapeEach(text, func(r rune) string {
		switch at := strings.IndexRune(controls, r); {
		case r == '"', r == '\\', r == '/':
			return `\` + string(r)
		case at >= 0:
			return `\` + controlLetters[at:at+1]
		case r >= ' ' && r <= '~':
			return ""
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			return fmt.Sprintf(`\u%04X\u%04X`, high, low)
		}
		return fmt.Sprintf(`\u%04X`, r)
	})
}

// javaEscape matches Java's escapes, which NiFi undoes in the name of JSON.
var javaEscape = regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\[0-3][0-7]{0,2}|\\[4-7][0-7]?|\\.?`)

func unescapeJSON(text string) (_ string, err error) {
	text = javaEscape.ReplaceAllStringFunc(text, func(escape string) string {
		rest := escape[1:]
		if code, notOctal := strconv.ParseUint(rest, 8, 8); notOctal == nil {
			return string(rune(code))
		} else if at := strings.Index(controlLetters, rest); at >= 0 && rest != "" {
			return controls[at : at+1]
		} else if !strings.HasPrefix(rest, "u") {
			return rest
		}
		var units []uint16
		for digits := range strings.SplitSeq(escape[2:], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16)
			units = append(units, uint16(unit))
		}
		runes := utf16.Decode(units)
		if rest == "u" || !slices.Equal(utf16.Encode(runes), units) {
			err = fmt.Errorf(`%s is not a whole character`, Shorten(escape))
		}
		return string(runes)
	})
	return text, err
}

func escapeXML(text string) (string, error) {
	if at := strings.IndexFunc(text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff }); at >= 0 {
		r, _ := utf8.DecodeRuneInString(text[at:])
		return "", fmt.Errorf(`XML cannot hold the character %U; remove such characters first, with replaceAll('[\x00-\x08\x0B\x0C\x0E-\x1F]', '')`, r)
	}
	entities := xmlEntities()
	return escapeEach(text, func(r rune) string {
		if r >= 0x7f && r <= 0x9f && r != 0x85 {
			return fmt.Sprintf("&#%d;", r)
		}
		return entities.byCharacter[r]
	})
}

func escapeCSV(text string) (string, error) {
	if strings.ContainsAny(text, ",\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text, nil
}

func unescapeCSV(text string) (string, error) {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return text, nil
}
