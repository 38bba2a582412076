package main

import (
	"os"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

func TestLimit(t *testing.T) {
	result := proctest.New(t, Limit(), "properties: {count: 2}").Run(proctest.Named("a.csv", "n\n1\n2\n3\n"))
	if got := result.One(t, processors.Success).Content; got != "n\n1\n2\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheGuideShowsThisCode(t *testing.T) {
	var code string
	for _, name := range []string{"limit.go", "limit_test.go", "main.go"} {
		text, _ := os.ReadFile(name)
		code += string(text)
	}
	guide, _ := os.ReadFile("../writing-a-processor.md")
	blocks := strings.Split(string(guide), "```go\n")[1:]
	for _, block := range blocks {
		if block, _, _ = strings.Cut(block, "```"); !strings.Contains(code, block) {
			t.Errorf("the guide has code that is not here:\n%s", block)
		}
	}
	if len(blocks) != 3 {
		t.Errorf("the guide has %d blocks of code, want 3", len(blocks))
	}
}
