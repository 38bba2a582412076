package documents_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

// A trial is one FlowFile through one processor.
type trial struct {
	name, settings, input string
	given                 map[string]string
	// to is the relationship. Its FlowFiles have the contents want, joined by bars, or else the input.
	to, want string
	// attributes are those of the last FlowFile, with "-" for one that is not set.
	attributes map[string]string
	// log is a part of what is logged, such as the reason of a failure.
	log string
}

func try(t *testing.T, typ *processors.Type, trials []trial) {
	for _, c := range trials {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			in := proctest.Named("in", c.input)
			maps.Copy(in.Attributes, c.given)
			result := proctest.New(t, typ, c.settings).Run(in)
			files := result.Files[c.to]
			if len(files) == 0 || len(result.Files) > 1 && c.to != "split" || result.Unfinished != nil {
				t.Fatalf("got %v, want %s\n%s", result.Files, c.to, result.Log)
			}
			var contents []string
			for _, f := range files {
				contents = append(contents, f.Content)
			}
			if c.want == "" {
				c.want = c.input
			}
			if got := strings.Join(contents, "|"); got != c.want {
				t.Errorf("got  %.500s\nwant %.500s", got, c.want)
			}
			for name, want := range c.attributes {
				if got, isSet := files[len(files)-1].Attributes[name]; isSet != (want != "-") || isSet && got != want {
					t.Errorf("%s: got %q, want %q", name, got, want)
				}
			}
			if !strings.Contains(result.Log, c.log) {
				t.Errorf("the log lacks %q:\n%s", c.log, result.Log)
			}
		})
	}
}

// refuses checks that each of some settings has a problem that includes a text.
func refuses(t *testing.T, typ *processors.Type, problems map[string]string) {
	for settings, want := range problems {
		if err := proctest.New(t, typ, settings).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
