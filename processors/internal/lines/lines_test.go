package lines_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/weirflow/weir/processors/internal/lines"
)

var line = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)

func FuzzScanner(f *testing.F) {
	for _, padding := range []uint16{0, 16383, 16384, 32767, 32768, 65535} {
		for _, text := range []string{"", "a", "\r\n\r\r\n\n", "\rb", "x\r\nb\n", "\xff\x80\x80\x80\x80", "😀"} {
			f.Add(text, padding)
		}
	}
	f.Fuzz(func(t *testing.T, text string, padding uint16) {
		long := strings.Repeat("é", int(padding))
		want := line.FindAllString("."+text, -1)
		want[0] = long + want[0]
		text = long + "." + text

		var pieced, whole []string
		for s := lines.NewScanner(iotest.HalfReader(strings.NewReader(text)), 0); s.Scan(); {
			if s.Starts {
				pieced = append(pieced, "")
			}
			if pieced[s.Number-1] += string(s.Text) + string(s.Ending); utf8.ValidString(text) && !utf8.Valid(s.Text) {
				t.Error("a character is cut")
			}
			if s.Ends != (pieced[s.Number-1] == want[s.Number-1]) {
				t.Errorf("line %d ends at the wrong piece", s.Number)
			}
		}
		for s := lines.NewScanner(strings.NewReader(text), int64(len(text))); s.Scan(); {
			whole = append(whole, string(s.Line(1<<30, "")))
		}
		if !slices.Equal(pieced, want) || !slices.Equal(whole, want) {
			t.Errorf("got %d and %d lines, or other ones than the %d wanted", len(pieced), len(whole), len(want))
		}
	})
}
