package replacement_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors/text/internal/replacement"
)

func written(write func(*bufio.Writer)) string {
	var out strings.Builder
	w := bufio.NewWriter(&out)
	write(w)
	_ = w.Flush()
	return out.String()
}

// FuzzFiller checks that an attribute comes out as it is, whatever stands around it.
func FuzzFiller(f *testing.F) {
	f.Add(`$1\$2$3 `, `$1 \ $x`)
	f.Add(`$x\`, `\`)
	f.Fuzz(func(t *testing.T, around, value string) {
		template, err := expr.Compile(around + " ${a} " + around)
		if err != nil || strings.ContainsAny(around, "{}") || strings.Contains(around, "\xff") {
			t.Skip()
		}
		var file flowfile.FlowFile
		file.Set("a", value)
		got := written(func(w *bufio.Writer) {
			err = replacement.NewFiller(template, 2, &file).Write(w, "xy", []int{0, 2, 0, 1, -1, -1})
		})
		if err == nil && !strings.Contains(got, " "+value+" ") {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzVariables(f *testing.F) {
	f.Add("${a} ${ ${b} $ {")
	f.Add("${${${")
	f.Fuzz(func(t *testing.T, text string) {
		got := written(func(w *bufio.Writer) { replacement.Variables(w, text, flowfile.Attributes{}) })
		if got != text && !strings.Contains(text, "$${") && !strings.Contains(text, ":-") {
			t.Errorf("without attributes it gives %q", got)
		}
	})
}
