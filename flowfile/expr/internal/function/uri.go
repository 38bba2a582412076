package function

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

var (
	schemeShape = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*$`)
	hostShape   = regexp.MustCompile(`^(?:[\w.-]+|\[[\w:.%]+\])$`)
)

// uri escapes as Java does, which leaves more characters alone than net/url.
func uri(_ Value, a []Value) (_ Value, err error) {
	scheme, user, host, port, path, query, fragment := a[0], a[1], a[2], a[3], a[4], a[5], a[6]
	if strings.Contains(host.text, ":") && !strings.HasPrefix(host.text, "[") {
		host.text = "[" + host.text + "]"
	}
	switch {
	case !scheme.IsNull() && !schemeShape.MatchString(scheme.text):
		return Value{}, fmt.Errorf("%s is not a scheme", Excerpt(scheme.text))
	case !host.IsNull() && !hostShape.MatchString(host.text):
		return Value{}, fmt.Errorf("%s is not a host", Excerpt(host.text))
	case port.IsNull() || port.number < -1:
		return Value{}, errors.New("the port must be a number, or -1 for none")
	case path.text != "" && path.text[0] != '/' && (!scheme.IsNull() || !host.IsNull()):
		return Value{}, fmt.Errorf("the path %s must start with a slash", Excerpt(path.text))
	}
	part := func(before string, v Value, allowed, after string) string {
		if v.IsNull() {
			return ""
		}
		text, partErr := escapeEach(v.text, func(r rune) string {
			if strings.ContainsRune("-_.!~*'();:&=+$,"+allowed, r) || unicode.In(r, unicode.Letter, unicode.Digit) ||
				r > unicode.MaxASCII && !unicode.IsControl(r) && !unicode.IsSpace(r) {
				return ""
			}
			return strings.ReplaceAll(url.QueryEscape(string(r)), "+", "%20")
		})
		err = cmp.Or(err, partErr)
		return before + text + after
	}
	text := part("", scheme, "", ":")
	if !host.IsNull() {
		if text += "//" + part("", user, "", "@") + host.text; port.number >= 0 {
			text += ":" + port.String()
		}
	}
	text += part("", path, "@/", "") + part("?", query, "@/?[]", "") + part("#", fragment, "@/?[]", "")
	return TextOf(text), err
}
