package text_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/text"
)

func TestSplitText(t *testing.T) {
	const keeping = ", removeTrailingNewlines: false"
	long := strings.Repeat("é", 100_000)
	for _, c := range []struct {
		properties, input string
		want              []string
		failure           string
	}{
		{properties: "1", input: "a\nb\r\nc\rd", want: []string{"a", "b", "c", "d"}},
		{properties: "1", input: "\na\n\n\nb\n", want: []string{"a", "b"}},
		{properties: "1" + keeping, input: "a\r\n\nb", want: []string{"a\r\n", "\n", "b"}},
		{properties: "3", input: "a\n\nb\nc\n\n\n\n", want: []string{"a\n\nb", "c"}},
		{properties: "1", input: ""},
		{properties: "1", input: long + "\r\n\xff" + long, want: []string{long, "\xff" + long}},
		{properties: "1", input: strings.Repeat("a\n", 2500), want: slices.Repeat([]string{"a"}, 2500)},
		{properties: "2, headerLineCount: 2", input: "h\ni\na\nb\nc\n", want: []string{"h\ni\na\nb", "h\ni\nc"}},
		{properties: "1, headerLineCount: 1", input: "h\r\n\r\na", want: []string{"h", "h\r\na"}},
		{properties: "1, headerLineCount: 1", input: "h\n", want: []string{"h"}},
		{properties: "1, headerLineCount: 1" + keeping, input: "h\n", want: []string{"h\n"}},
		{properties: "1, headerLineCount: 1", input: ""},
		{properties: "1, headerLineMarkerCharacters: '#'", input: "#h\n#i\na\n#b\n", want: []string{"#h\n#i\na", "#h\n#i\n#b"}},
		{properties: "1, headerLineMarkerCharacters: '#'", input: "a\nb", want: []string{"a", "b"}},
		{properties: "1, headerLineMarkerCharacters: '#', headerLineCount: 1", input: "h\n#a", want: []string{"h\n#a"}},
		{properties: "0, maximumFragmentSize: 4 B" + keeping, input: "a\nb\nlonger\nc\n", want: []string{"a\nb\n", "longer\n", "c\n"}},
		{properties: "2, maximumFragmentSize: 7 B, headerLineCount: 1", input: "h\na\nb\nc\nddd\n", want: []string{"h\na\nb", "h\nc", "h\nddd"}},
		{properties: "1, headerLineCount: 3", input: "h\ni\n", failure: "it ends after line 2"},
		{properties: "1, headerLineCount: 1, maximumFragmentSize: 2 B", input: "head\na", failure: "its header alone"},
		{properties: "1, headerLineCount: 1", input: strings.Repeat("h", 16<<20+1), failure: "its header has more than 16 MB"},
	} {
		t.Run(c.properties, func(t *testing.T) {
			result := proctest.New(t, text.SplitText(), "properties: {lineSplitCount: "+c.properties+"}").Run(file(c.input))
			if c.failure != "" {
				wantFailure(t, result, c.input, c.failure)
			} else {
				wantSplits(t, result, c.input, c.want)
			}
		})
	}
}

func TestSplitTextDescribesItsSplits(t *testing.T) {
	result := proctest.New(t, text.SplitText(), "properties: {lineSplitCount: 3, headerLineCount: 1}").Run(file("h\na\n\nb\nc\n"))
	id := result.One(t, "original").Attributes["fragment.identifier"]
	for i, own := range [][2]string{{"2", "6"}, {"1", "3"}} {
		for name, want := range map[string]string{
			"fragment.identifier": id, "fragment.index": strconv.Itoa(i + 1), "fragment.count": "2",
			"segment.original.filename": "a.txt", "item": "tea", "text.line.count": own[0], "fragment.size": own[1],
		} {
			if got := result.Files["splits"][i].Attributes[name]; got != want || got == "" {
				t.Errorf("split %d has %s %q, want %q", i+1, name, got, want)
			}
		}
	}
}

func TestSplitTextNeedsALimit(t *testing.T) {
	checkProblems(t, text.SplitText(), map[string]string{"properties: {lineSplitCount: 0}": "maximumFragmentSize"})
}
