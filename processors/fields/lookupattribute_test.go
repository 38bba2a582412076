package fields_test

import (
	"os"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/fields"
	"github.com/weirflow/weir/processors/proctest"
)

func TestLookupAttribute(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("teams.csv", []byte("file,team\na,007\nblank,\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, service := range []string{
		"{type: SimpleKeyValueLookupService, dynamic: {a: '007', blank: ' '}}",
		"{type: SimpleCsvFileLookupService, properties: {csvFile: teams.csv, lookupKeyColumn: file, lookupValueColumn: team}}",
	} {
		for _, c := range []struct{ key, includeEmpty, route, want string }{
			{"a", "false", "matched", "007"},
			{"blank", "false", "unmatched", "old"},
			{"other", "false", "unmatched", "old"},
			{"blank", "true", "matched", ""},
			{"other", "true", "matched", "null"},
		} {
			in := proctest.Named(c.key, "")
			in.Attributes["team"] = "old"
			settings := "properties: {lookupService: " + service + ", includeEmptyValues: " + c.includeEmpty + "}\ndynamic: {team: '${filename}', never: '${team}'}"
			if got := proctest.New(t, fields.LookupAttribute(), settings).Run(in).One(t, c.route).Attributes["team"]; got != c.want {
				t.Errorf("%s, %v: got %q", service, c, got)
			}
		}
	}
}

func TestLookupAttributeProblems(t *testing.T) {
	for settings, want := range map[string]string{
		"properties: {lookupService: {type: SimpleKeyValueLookupService}}":                                                           "needs a dynamic property",
		"properties: {lookupService: {type: CSVRecordLookupService, properties: {csvFile: a, lookupKeyColumn: b}}}\ndynamic: {a: b}": "it gives records",
	} {
		if err := proctest.New(t, fields.LookupAttribute(), settings).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
