package text_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/text"
)

func TestCount(t *testing.T) {
	const all = "countNonEmptyLines: true, countWords: true, countCharacters: true"
	// want is the lines, those that are not empty, the words and the characters.
	for _, c := range []struct{ properties, input, want string }{
		{"", "a b\nc", "2,,,"},
		{"text-line-count: false, text-word-count: true", "a b\nc", ",,3,"},
		{all, "", "0,0,0,0"},
		{all, "a  b\r\n \t\n\nc-d.e_f\r", "4,2,3,13"},
		{all + ", splitWordsOnSymbols: true", "c-d.e_f,g --", "1,1,4,12"},
		{all, "é😀\xff\n\u2003\n\u00a0\na\u2003b", "4,3,3,9"},
		{all, strings.Repeat("éé ", 50_000), "1,1,50000,150000"},
		{all + ", characterEncoding: UTF-16", "\xff\xfea\x00\n\x00b\x00", "2,2,2,2"},
	} {
		out := proctest.New(t, text.Count(), "properties: {"+c.properties+"}").Run(file(c.input)).One(t, processors.Success)
		var got []string
		for _, name := range []string{"line", "line.nonempty", "word", "character"} {
			got = append(got, out.Attributes["text."+name+".count"])
		}
		if strings.Join(got, ",") != c.want || out.Content != c.input {
			t.Errorf("%.40q with %s: got %q, want %s", c.input, c.properties, got, c.want)
		}
	}
}

func TestCountAddsToCounters(t *testing.T) {
	got := proctest.New(t, text.Count(), "properties: {countWords: true}").Run(file("a b\nc"), file("d")).Counters
	if want := map[string]int64{"Lines Counted": 3, "Words Counted": 4}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
