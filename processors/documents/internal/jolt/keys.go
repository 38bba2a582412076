package jolt

import (
	"cmp"
	"regexp"
	"strings"
)

// indexUnescaped returns where the first of some characters stands without a backslash before it, or -1.
func indexUnescaped(text, chars string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, text[i]) >= 0 {
			return i
		}
	}
	return -1
}

func has(text, chars string) bool { return indexUnescaped(text, chars) >= 0 }

func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		}
		plain = append(plain, text[i:min(i+1, len(text))]...)
	}
	return string(plain)
}

// A glob is a key in which each * stands for one or more characters, as few as will do. A lone * matches any key.
type glob struct {
	source string
	// pattern is nil for a lone *.
	pattern *regexp.Regexp
}

func compileGlob(source string) (g *glob, err error) {
	if g = (&glob{source: source}); source == "*" {
		return g, nil
	}
	pattern := ""
	for i := indexUnescaped(source, "*"); i >= 0; i = indexUnescaped(source, "*") {
		pattern, source = pattern+regexp.QuoteMeta(unescape(source[:i]))+"(.+?)", source[i+1:]
	}
	g.pattern, err = regexp.Compile("(?s)^" + pattern + regexp.QuoteMeta(unescape(source)) + "$")
	return g, err
}

// match returns the key and what each * stands for, or nil.
func (g *glob) match(key string) []string {
	if g.pattern == nil {
		return []string{key}
	}
	return g.pattern.FindStringSubmatch(key)
}

// bySpecificity orders the keys that are tried when no literal one matches.
func bySpecificity(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
