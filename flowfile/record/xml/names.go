package xml

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A character that XML forbids in a name is written as _xHHHH_, as SQL/XML does,
// so "unit price" becomes unit_x0020_price and is restored on reading.
var escapedCharacter = regexp.MustCompile(`_x([0-9A-F]{4,6})?_`)

func legalName(name string) string {
	if name == "" {
		return "_x_"
	}
	var b strings.Builder
	for i, r := range name {
		if isNameCharacter(r, i == 0) && (r != '_' || !startsEscape(name[i:])) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "_x%04X_", r)
		}
	}
	return b.String()
}

// startsEscape is generous, since what follows may itself turn into an escape.
func startsEscape(s string) bool {
	rest, found := strings.CutPrefix(s, "_x")
	after := strings.TrimLeft(rest, "0123456789ABCDEF")
	next, _ := utf8.DecodeRuneInString(after)
	return found && after != "" && (next == '_' || !isNameCharacter(next, false))
}

func isNameCharacter(r rune, first bool) bool {
	if r < utf8.RuneSelf {
		return r == '_' || r|0x20 >= 'a' && r|0x20 <= 'z' || !first && (r == '-' || r == '.' || r >= '0' && r <= '9')
	}
	// The parser's tables are not exported, so ask it.
	tag := "<a" + string(r) + "/>"
	if first {
		tag = "<" + tag[2:]
	}
	_, err := xml.NewDecoder(strings.NewReader(tag)).RawToken()
	return err == nil
}

func originalName(name string) string {
	if !strings.Contains(name, "_x") {
		return name
	}
	return escapedCharacter.ReplaceAllStringFunc(name, func(escape string) string {
		code, err := strconv.ParseInt(escape[2:len(escape)-1], 16, 32)
		switch {
		case name == "_x_":
			return ""
		case err != nil || !utf8.ValidRune(rune(code)):
			return escape
		}
		return string(rune(code))
	})
}
