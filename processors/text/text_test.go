package text_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

// file returns an input with some attributes for expressions.
func file(content string) proctest.File {
	return proctest.File{Content: content, Attributes: map[string]string{"filename": "a.txt", "item": "tea", "odd": `$1.\`}}
}

// A change is a case for a processor that gives new content, or fails with a reason.
type change struct{ properties, input, want, failure string }

func checkChanges(t *testing.T, typ *processors.Type, cases []change) {
	for _, c := range cases {
		t.Run(c.properties, func(t *testing.T) {
			result := proctest.New(t, typ, "properties: {"+c.properties+"}").Run(file(c.input))
			if c.failure != "" {
				wantFailure(t, result, c.input, c.failure)
			} else if got := result.One(t, processors.Success).Content; got != c.want {
				t.Errorf("got %.200q, want %.200q", got, c.want)
			}
		})
	}
}

func wantFailure(t *testing.T, result proctest.Result, input, reason string) {
	t.Helper()
	if result.One(t, processors.Failure).Content != input || len(result.Files) > 1 || !strings.Contains(result.Log, reason) {
		t.Errorf("want only the input to fail, with %q; the log is %s", reason, result.Log)
	}
}

// checkProblems takes what validation must say, by settings.
func checkProblems(t *testing.T, typ *processors.Type, cases map[string]string) {
	for settings, want := range cases {
		if err := proctest.New(t, typ, settings).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func wantSplits(t *testing.T, result proctest.Result, input string, want []string) {
	t.Helper()
	var got []string
	for _, f := range result.Files["splits"] {
		got = append(got, f.Content)
	}
	if !slices.Equal(got, want) || result.One(t, "original").Content != input {
		t.Errorf("%.80q: got %.80q, want %.80q and the original", input, got, want)
	}
}
