package expr

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
)

func TestReference(t *testing.T) {
	page, err := os.ReadFile("../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range Functions() {
		if !strings.Contains(string(page), "`"+f.Signature+"`") && f.Signature != "math(method)" {
			t.Errorf("it lacks %s", f.Signature)
		}
	}
	examples := cases{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]*\\$\\{[^`]*)` \\| `([^`]*)` \\|$").FindAllStringSubmatch(string(page), -1) {
		examples[row[1]] = row[2]
	}
	if len(examples) == 0 {
		t.Error("it has no examples")
	}
	f := flowfile.FlowFile{Content: flowfile.Claim{Size: 2048}}
	f.Set(flowfile.Filename, "Orders.csv")
	examples.check(t, func(t Template) (string, error) { return t.Eval(&f) })
}
