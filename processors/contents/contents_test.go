package contents_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

// file takes attributes as names that are each followed by a value.
func file(content string, attributes ...string) proctest.File {
	f := proctest.File{Content: content, Attributes: map[string]string{}}
	for pair := range slices.Chunk(attributes, 2) {
		f.Attributes[pair[0]] = pair[1]
	}
	return f
}

func run(t *testing.T, typ *processors.Type, properties string, files ...proctest.File) proctest.Result {
	t.Helper()
	return proctest.New(t, typ, "properties: {"+properties+"}").Run(files...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantContents(t *testing.T, r proctest.Result, relationship string, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Files[relationship] {
		got = append(got, f.Content)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %.200q, want %.200q\n%s", relationship, got, want, r.Log)
	}
}

func wantAttributes(t *testing.T, f proctest.File, pairs ...string) {
	t.Helper()
	for name, want := range file("", pairs...).Attributes {
		if got := f.Attributes[name]; got != want {
			t.Errorf("%s is %.200q, want %.200q", name, got, want)
		}
	}
}

// wantFailures takes a part of each one's reason.
func wantFailures(t *testing.T, r proctest.Result, reasons ...string) {
	t.Helper()
	failed := r.Files[processors.Failure]
	if len(failed) != len(reasons) {
		t.Fatalf("%d failed, want %q\n%s%s", len(failed), reasons, r.Log, r.Unfinished)
	}
	for i, want := range reasons {
		if got := failed[i].Attributes["weir.failure"]; !strings.Contains(got, want) {
			t.Errorf("the reason is %q, want %q", got, want)
		}
	}
}

func wantProblem(t *testing.T, typ *processors.Type, properties, want string) {
	t.Helper()
	if err := proctest.New(t, typ, "properties: {"+properties+"}").Problems(); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", properties, err, want)
	}
}
