package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

// run gives one file to a processor with the properties, which are the inside of a YAML map.
func run(t *testing.T, typ *processors.Type, properties string, in proctest.File) proctest.Result {
	t.Helper()
	return proctest.New(t, typ, "properties: {"+properties+"}").Run(in)
}

// check wants the output, or for "!reason" the input unchanged at failure.
func check(t *testing.T, result proctest.Result, in proctest.File, want string) {
	t.Helper()
	reason, fails := strings.CutPrefix(want, "!")
	if !fails {
		if got := result.One(t, processors.Success).Content; got != want {
			t.Errorf("got %.500q, want %.500q", got, want)
		}
		return
	}
	failed := result.One(t, processors.Failure)
	if got := failed.Attributes[flowfile.Failure]; !strings.Contains(got, reason) {
		t.Errorf("the reason is %q, want %q", got, reason)
	}
	if failed.Content != in.Content || len(result.Files) != 1 {
		t.Errorf("want only the unchanged input, got %v", result.Files)
	}
}

// schemaText returns that property, for pairs of a field's name and its type in JSON.
func schemaText(pairs ...string) string {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %s}`, pairs[i], pairs[i+1]))
	}
	return `schemaText: '{"type": "record", "name": "r", "fields": [` + strings.Join(fields, ", ") + `]}'`
}

func service(typ, properties string) string {
	return "{type: " + typ + ", properties: {" + properties + "}}"
}

func csvFile(content string) proctest.File  { return proctest.Named("in.csv", content) }
func jsonFile(content string) proctest.File { return proctest.Named("in.json", content) }
