package route_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/route"
)

func TestOnContent(t *testing.T) {
	const contains = "matchRequirement: content must contain match"
	for _, c := range []struct{ properties, routes, input, want string }{
		{"", "a: t.., b: t, c: .*a", "tea", "a c"},
		{"", "a: tea", "tea\n", "unmatched"},
		{"", "a: .*", "", "a"},
		{"", "", "tea", "unmatched"},
		{contains, "a: e, b: ^e, c: '(?<=t)e'", "tea", "a c"},
		{contains, "a: '^${filename}'", "a.txt", "a"},
		{contains, "a: '^${filename}'", "a-txt", "unmatched"},
		{"contentBufferSize: 2 B", "a: te, b: tea", "tea", "a"},
		{"characterSet: Windows-1251", "a: чай", "\xf7\xe0\xe9", "a"},
		{contains, "success: ok, failure: error", "error", "failure"},
		{contains, "Success: ok, Failure: error", "error", "Failure"},
	} {
		result := proctest.New(t, route.OnContent(), "properties: {"+c.properties+"}\ndynamic: {"+c.routes+"}").Run(proctest.Named("a.txt", c.input))
		got, want := map[string]string{}, map[string]string{}
		for name := range result.Files {
			f := result.One(t, name)
			got[name] = f.Attributes["RouteOnContent.Route"] + f.Content
		}
		for name := range strings.FieldsSeq(c.want) {
			want[name] = name + c.input
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s on %q: got %q, want %q", c.routes, c.input, got, want)
		}
	}
}

func TestOnContentRefusesABrokenPattern(t *testing.T) {
	if err := proctest.New(t, route.OnContent(), "dynamic: {broken: (}").Problems(); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
	result := proctest.New(t, route.OnContent(), "dynamic: {fine: a, broken: '(${filename}'}").Run(proctest.Named("a", "a"))
	if result.One(t, processors.Failure); len(result.Files) > 1 || !strings.Contains(result.Log, "broken: ") {
		t.Errorf("got %v and %s", result.Files, result.Log)
	}
}
