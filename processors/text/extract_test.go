package text_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/text"
)

func TestExtract(t *testing.T) {
	type found = map[string]string
	const groupsOnly = "includeCaptureGroup0: false, "
	for _, c := range []struct {
		properties, pattern, input string
		want                       found
		warning, failure           string
	}{
		{pattern: `(\w)=(\d)`, input: "a=1 b=2", want: found{"x": "a", "x.0": "a=1", "x.1": "a", "x.2": "1"}},
		{pattern: `\d+`, input: "a12", want: found{"x.0": "12"}},
		{pattern: `(z)?(y*)(a)`, input: "a", want: found{"x.0": "a", "x.3": "a"}},
		{pattern: `(z)`, input: "a"},
		{pattern: `(.*)`, input: ""},
		{pattern: `[${](\d)`, input: "$1", want: found{"x": "1", "x.0": "$1", "x.1": "1"}},
		{properties: groupsOnly, pattern: `(?<=é)(\d)`, input: "1é2", want: found{"x": "2", "x.1": "2"}},
		{properties: "extract-text-enable-repeating-capture-group: true", pattern: `(\w)=(\d)?`, input: "a= b=2",
			want: found{"x": "a", "x.0": "a=", "x.1": "a", "x.3": "b", "x.4": "2"}},
		{properties: "enableRepeatingCaptureGroup: true, enableNamedGroups: true", pattern: `(?<k>\w)=(?<v>\d)`, input: "a=1 b=2",
			want: found{"x": "a=1", "x.k": "a", "x.v": "1", "x.k.1": "b", "x.v.1": "2"}},
		{properties: "enableNamedGroups: true, maximumCaptureGroupLength: 1", pattern: `(?<k>\w)=`, input: "a=", want: found{"x": "a=", "x.k": "a"}},
		{properties: "maximumCaptureGroupLength: 2", pattern: `(.+)`, input: "é😀b", want: found{"x": "é😀", "x.0": "é😀", "x.1": "é😀"}, warning: "cut to 2 characters"},
		{properties: groupsOnly + "maximumBufferSize: 4 B", pattern: `(.+)`, input: "aéé", want: found{"x": "aé", "x.1": "aé"}, warning: "may go on after the first 4 B"},
		{properties: "maximumBufferSize: 1 B", pattern: `b`, input: "ab"},
		{properties: "characterSet: Windows-1251", pattern: `ч..`, input: "\xf7\xe0\xe9", want: found{"x.0": "чай"}},
		{properties: "enableCaseInsensitiveMatching: true", pattern: `a|é`, input: "ÉA", want: found{"x.0": "A"}},
		{properties: "enableCaseInsensitiveMatching: true, enableUnicodeAwareCaseFolding: true", pattern: `a|é`, input: "ÉA", want: found{"x.0": "É"}},
		{properties: "enableDotallMode: true", pattern: `.+`, input: "a\nb", want: found{"x.0": "a\nb"}},
		{properties: "enableMultilineMode: true", pattern: `^b$`, input: "a\nb\nc", want: found{"x.0": "b"}},
		{properties: "enableUnixLinesMode: true", pattern: `.+`, input: "a\r\n", want: found{"x.0": "a\r"}},
		{properties: "enableUnicodePredefinedCharacterClasses: true", pattern: `\w+`, input: "чай", want: found{"x.0": "чай"}},
		{properties: "permitWhitespaceAndCommentsInPattern: true", pattern: `a b # both`, input: "ab", want: found{"x.0": "ab"}},
		{properties: "enableLiteralParsingOfThePattern: true", pattern: `${a:(.}`, input: "${a:(.}", want: found{"x.0": "${a:(.}"}},
		{properties: "enableCanonicalEquivalence: true", pattern: `é.`, input: "a\u0300e\u0301b", want: found{"x.0": "e\u0301b"}},
		{pattern: `b`, input: "\xffb", want: found{"x.0": "b"}},
		{pattern: `b.`, input: "a\nb\xff", failure: "x: what it found in line 2 does not decode"},
		{properties: "enableRepeatingCaptureGroup: true", pattern: `(a)`, input: strings.Repeat("a", 100_001), failure: "more than 100,000 groups"},
	} {
		t.Run(c.properties+c.pattern, func(t *testing.T) {
			result := proctest.New(t, text.Extract(), "properties: {"+c.properties+"}\ndynamic: {x: '"+c.pattern+"'}").Run(file(c.input))
			if c.failure != "" {
				wantFailure(t, result, c.input, c.failure)
				return
			}
			got := result.One(t, map[bool]string{true: "matched", false: "unmatched"}[c.want != nil])
			maps.DeleteFunc(got.Attributes, func(name, _ string) bool { return !strings.HasPrefix(name, "x") })
			if !maps.Equal(got.Attributes, c.want) || got.Content != c.input {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if strings.Contains(result.Log, "WARN") != (c.warning != "") || !strings.Contains(result.Log, c.warning) {
				t.Errorf("want the warning %q in %s", c.warning, result.Log)
			}
		})
	}
}

func TestExtractKeepsOtherAttributes(t *testing.T) {
	got := proctest.New(t, text.Extract(), `dynamic: {item: '(\w+)', filename: (z)}`).Run(file("rice")).One(t, "matched").Attributes
	if got["item"] != "rice" || got["filename"] != "a.txt" {
		t.Errorf("got %q", got)
	}
}

func TestExtractProblems(t *testing.T) {
	checkProblems(t, text.Extract(), map[string]string{
		"dynamic: {broken: (}": "broken",
		"dynamic: {x: a}\nproperties: {includeCaptureGroup0: false}": "no group",
		"dynamic: {x: (a)}\nproperties: {enableNamedGroups: true}":   "needs a name",
	})
}
