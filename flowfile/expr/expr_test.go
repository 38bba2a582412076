package expr

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
)

var filled = map[string]string{
	"": "", "$5 {a}": "$5 {a}", "out/${a}/${ 'b c' }": "out/1/2", "${unset}": "",
	"$${a}": "${a}", "$$${a}": "$1", " ${a} \n": " 1 \n", "${a\r\n}": "1",
}

func TestEval(t *testing.T) {
	var f flowfile.FlowFile
	f.Set("a", "1")
	f.Set("b c", "2")
	for source, want := range filled {
		template, err := Compile(source)
		if got, _ := template.Eval(&f); err != nil || got != want {
			t.Errorf("%q: got %q, %v, want %q", source, got, err, want)
		}
	}
}

func TestRefused(t *testing.T) {
	for source, reason := range map[string]string{
		"${a": "not closed", "${'a}": "not closed", "${a:trim()}": "functions", "${}": "expected", "${a b}": "expected",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v", source, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for source := range filled {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		template, err := Compile(source)
		if !strings.Contains(source, "${") && (err != nil || !template.Constant() || template.Text() != source) {
			t.Errorf("plain text %q was changed: %v", source, err)
		}
	})
}
