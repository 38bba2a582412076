package route_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/route"
)

func TestOnAttribute(t *testing.T) {
	var files []proctest.File
	for _, name := range []string{"0", "a", "b", "ab"} {
		f := proctest.Named(name, "")
		for _, letter := range name {
			f.Attributes[string(letter)] = "true"
		}
		files = append(files, f)
	}
	const conditions = "\ndynamic: {matched: '${a}', other: '${b}'}"
	for settings, want := range map[string]map[string]string{
		conditions: {"matched": "a ab ", "other": "b ab ", "unmatched": "0 "},
		"":         {"unmatched": "0 a b ab "},
		`properties: {routingStrategy: "Route to 'match' if all match"}` + conditions:     {"matched": "ab ", "unmatched": "0 a b "},
		`properties: {routingStrategy: "Route to 'matched' if any matches"}` + conditions: {"matched": "a b ab ", "unmatched": "0 "},
	} {
		result, got := proctest.New(t, route.OnAttribute(), settings).Run(files...), map[string]string{}
		for _, r := range result.Relationships {
			got[r.Name] = ""
			for _, f := range result.Files[r.Name] {
				if got[r.Name] += f.Attributes["filename"] + " "; f.Attributes["RouteOnAttribute.Route"] != r.Name {
					t.Errorf("%v went to %s", f.Attributes, r.Name)
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestOnAttributeRefusesWhatIsNoCondition(t *testing.T) {
	if err := proctest.New(t, route.OnAttribute(), "dynamic: {big: size > 3}").Problems(); err == nil || !strings.Contains(err.Error(), "big") {
		t.Errorf("got %v", err)
	}
	result := proctest.New(t, route.OnAttribute(), "dynamic: {big: '${filename}'}").Run(proctest.Named("perhaps", ""))
	if len(result.Files) > 0 || !strings.Contains(strings.Join(result.Unfinished, ""), "big: ") {
		t.Errorf("got %v and %v", result.Files, result.Unfinished)
	}
}
