package text_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/text"
)

func TestConvert(t *testing.T) {
	sets := func(from, to string) string { return "inputCharacterSet: " + from + ", outputCharacterSet: " + to }
	checkChanges(t, text.Convert(), []change{
		{properties: sets("Windows-1251", "UTF-8"), input: "\xf7\xe0\xe9", want: "чай"},
		{properties: sets("UTF-8", "GBK"), input: "a" + strings.Repeat("茶", 100_000), want: "a" + strings.Repeat("\xb2\xe8", 100_000)},
		{properties: sets("IBM037", "US-ASCII"), input: "\xa3\x85\x81", want: "tea"},
		{properties: sets("UTF-8", "ISO-2022-JP"), input: "茶", want: "\x1b$BCc\x1b(B"},
		{properties: sets("UTF-8", "UTF-8"), input: "", want: ""},
		{properties: sets("UTF-16", "UTF-8"), input: "\xff\xfea\x00\xfd\xff", want: "a\ufffd"},
		{properties: sets("UTF-8", "UTF-8"), input: "\ufeffa\ufffd", want: "\ufeffa\ufffd"},
		{properties: sets("UTF-8", "UTF-16LE"), input: "\ufeffa", want: "\xff\xfea\x00"},
		{properties: sets("UTF-8", "UTF-16"), input: "\ufeffa", want: "\xfe\xff\x00a"},
		{properties: sets("UTF-8", "ISO-8859-1"), input: "\ufeffé", want: "\xe9"},
		{properties: sets("UTF8", "Cp1252"), input: "€", want: "\x80"},
		{properties: sets("ISO8859_1", "UTF-32"), input: "\x80", want: "\x00\x00\x00\x80"},
		{properties: sets("UTF-32", "MS932"), input: "\xff\xfe\x00\x00\x36\x83\x00\x00", want: "\x92\x83"},
		{properties: sets("UTF-32LE", "UTF-8"), input: "\xfd\xff\x00\x00", want: "\ufffd"},
		{properties: sets("UTF-8", "ASCII"), input: "é", failure: "U+00E9"},
		{properties: sets("UTF-8", "latin1"), input: "a\n€", failure: "line 2 would have U+20AC"},
		{properties: sets("UTF-8", "cp1250"), input: "茶", failure: "which the outputCharacterSet lacks"},
		{properties: sets("UTF-8", "UTF-16"), input: "a\n\xe9", failure: "line 2 does not decode; set inputCharacterSet"},
		{properties: sets("UTF-8", "UTF-8"), input: strings.Repeat("a\n", 100_000) + "\xc3", failure: "line 100001 does not decode"},
		{properties: sets("UTF-16LE", "UTF-8"), input: "a\x00b", failure: "line 1 does not decode"},
		{properties: sets("GBK", "UTF-8"), input: "\xb2", failure: "line 1 does not decode"},
		{properties: sets("'${item}'", "UTF-8"), input: "a", failure: "inputCharacterSet: unknown character set"},
		{properties: sets("'UTF-8${none}'", "'UTF-16BE${none}'"), input: "a", want: "\x00a"},
	})
	checkProblems(t, text.Convert(), map[string]string{"properties: {" + sets("UTF-8", "runes") + "}": "outputCharacterSet: unknown"})
}
