package text_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/text"
)

const entire = ", evaluationMode: Entire text"

func TestReplaceByPattern(t *testing.T) {
	checkChanges(t, text.Replace(), []change{
		{properties: "", input: "a\r\nb\n\n", want: "a\r\nb\n\n"},
		{properties: "replacementValue: '[$1]'", input: "a\nb", want: "[a\n][b]"},
		{properties: "replacementValue: '[$1]'" + entire, input: "a\nb\n", want: "[a\nb\n]"},
		{properties: "replacementValue: new", input: "", want: ""},
		{properties: "replacementValue: new" + entire, input: "", want: "new"},
		{properties: "replacementValue: '', maximumBufferSize: 1 B" + entire, input: "long", want: ""},
		{properties: "searchValue: '.*', replacementValue: $1", input: "a\r\nb", want: "$1\r\n$1"},
		{properties: "Regular Expression: '[aeiou]', replacementValue: ''", input: "tea\nrice", want: "t\nrc"},
		{properties: `searchValue: '\n', replacementValue: ','`, input: "a\nb\n", want: "a,b,"},
		{properties: `searchValue: '^\w', replacementValue: '<$0>'`, input: "ab\ncd", want: "<a>b\n<c>d"},
		{properties: `searchValue: '^\w', replacementValue: '<$0>'` + entire, input: "ab\ncd", want: "<a>b\ncd"},
		{properties: `searchValue: '(?<=é)(\w)\1', replacementValue: $1`, input: "éaa bb", want: "éa bb"},
		{properties: `searchValue: 'x*', replacementValue: '-'`, input: "axé", want: "-a--é-"},
		{properties: `searchValue: '(a)|(b)', replacementValue: '[$2]'`, input: "ab", want: "[][b]"},
		{properties: `searchValue: (a), replacementValue: '$12 $8 \$1 \\ \n'`, input: "a", want: `a2 $8 $1 \ n`},
		{properties: `searchValue: (a), replacementValue: '$x \n $1'`, input: "a", want: `$x \n $1`},
		{properties: `searchValue: '(\d)', replacementValue: "${item}${'$1'}$1"`, input: "1 2", want: "tea11 tea22"},
		{properties: `searchValue: '(\w)(\w*)', replacementValue: "${'$1':toUpper()}$2"`, input: "green tea", want: "Green Tea"},
		{properties: `searchValue: '(a)|b', replacementValue: "${'$1':isNull()}${'$1'};"`, input: "aba", want: "falsea;true;falsea;"},
		{properties: `replacementValue: "\"${'$1':escapeJson()}\""` + entire, input: "\"$1\"\n", want: `"\"$1\"\n"`},
		{properties: `searchValue: '(\d)', replacementValue: "${'$1':plus(${'$1'}):append(${item})}"`, input: "1 2", want: "2tea 4tea"},
		{properties: `searchValue: (a), replacementValue: '${odd}$1'`, input: "a", want: `$1.\a`},
		{properties: `searchValue: '${odd}+', replacementValue: x`, input: `$1.\\ $1a\`, want: `x $1a\`},
		{properties: `searchValue: b, replacementValue: x`, input: "\xffb\xfe", want: "\xffx\xfe"},
		{properties: `searchValue: '(.+)', replacementValue: "${'$1'}"`, input: "a\n\xff", failure: "line 2: replacementValue: $1 is not UTF-8"},
		{properties: `searchValue: '${none}', replacementValue: '$1'`, input: "a", failure: "no group for $1"},
		{properties: "maximumBufferSize: 3 B", input: "ab\nabc\n", failure: "line 2 has more than 3 B"},
		{properties: "maximumBufferSize: 3 B" + entire, input: "a\nb\n", failure: "raise maximumBufferSize"},
	})
}

func TestReplaceStrategies(t *testing.T) {
	const strategy = "replacementStrategy: "
	long := strings.Repeat("é", 1<<20)
	checkChanges(t, text.Replace(), []change{
		{properties: strategy + `Literal Replace, searchValue: ., replacementValue: '$1\'`, input: "a.b.\n.", want: "a$1\\b$1\\\n$1\\"},
		{properties: strategy + `Literal Replace, searchValue: "a\nb", replacementValue: '${item}'` + entire, input: "a\nb!", want: "tea!"},
		{properties: strategy + `Literal Replace, searchValue: '${none}'`, input: "a", failure: "searchValue is empty"},
		{properties: strategy + "Always Replace, replacementValue: '${item}'", input: "a\r\n\n" + long, want: "tea\r\ntea\ntea"},
		{properties: strategy + "Always Replace, replacementValue: '${item}'" + entire, input: long, want: "tea"},
		{properties: strategy + "Prepend, replacementValue: '>'", input: "a\r" + long + "\n", want: ">a\r>" + long + "\n"},
		{properties: strategy + "Prepend, replacementValue: '>'" + entire, input: "a\nb", want: ">a\nb"},
		{properties: strategy + "Append, replacementValue: ;", input: "a\r\n\nb", want: "a;\r\n;\nb;"},
		{properties: strategy + "Append, replacementValue: ;" + entire, input: long + "\n", want: long + "\n;"},
		{properties: strategy + "Surround, textToPrepend: '${item}(', textToAppend: )", input: "a\nb", want: "tea(a)\ntea(b)"},
		{properties: strategy + "Surround, textToPrepend: (, textToAppend: )" + entire, input: "", want: "()"},
		{properties: strategy + "Substitute Variables", input: "${item} ${no} ${no:-x}\n$${item} ${", want: "tea ${no} x\n${item} ${"},
	})
}

func TestReplaceChoosesLines(t *testing.T) {
	var cases []change
	for mode, want := range map[string][2]string{
		"All":               {">a\n>b\n>c\n", ">a"},
		"First-Line":        {">a\nb\nc\n", ">a"},
		"Last-Line":         {"a\nb\n>c\n", ">a"},
		"Except-First-Line": {"a\n>b\n>c\n", "a"},
		"Except-Last-Line":  {">a\n>b\nc\n", "a"},
	} {
		properties := "replacementValue: '>$1', lineByLineEvaluationMode: " + mode
		cases = append(cases, change{properties: properties, input: "a\nb\nc\n", want: want[0]}, change{properties: properties, input: "a", want: want[1]})
	}
	checkChanges(t, text.Replace(), cases)
}

func TestReplaceKeepsTheEncoding(t *testing.T) {
	checkChanges(t, text.Replace(), []change{
		{properties: "characterSet: ISO-8859-1, searchValue: é, replacementValue: ü", input: "\xe9\xe0", want: "\xfc\xe0"},
		{properties: "characterSet: UTF-16LE, replacementStrategy: Append, replacementValue: ;", input: "a\x00\n\x00", want: "a\x00;\x00\n\x00"},
		{properties: "characterSet: UTF-16, replacementStrategy: Append, replacementValue: ;" + entire, input: "\xfe\xff\x00a", want: "\xfe\xff\x00a\x00;"},
		{properties: "characterSet: ISO-8859-1, searchValue: b, replacementValue: €", input: "a\nb", failure: "line 2 would have U+20AC"},
		{properties: "characterSet: US-ASCII", input: "a\n\xe9", failure: "line 2 does not decode"},
	})
}

func TestReplaceProblems(t *testing.T) {
	checkProblems(t, text.Replace(), map[string]string{
		"properties: {searchValue: (}":                       "searchValue",
		"properties: {searchValue: a}":                       "no group for $1",
		`properties: {searchValue: a, replacementValue: b\}`: "ends in a backslash",
		"properties: {replacementStrategy: Surround}":        "textToPrepend",
	})
}
