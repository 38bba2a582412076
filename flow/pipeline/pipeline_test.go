package pipeline_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/pipeline"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/all"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func importNodes(t *testing.T, nodes string) (*flow.Definition, *flow.Report) {
	t.Helper()
	d, report, err := pipeline.Import("p.json", []byte(`{"nodes": [`+nodes+`]}`), all.Registry())
	if err != nil {
		t.Fatal(err)
	}
	return d, report
}

func TestNodesInSQL(t *testing.T) {
	const input = "a,unit price,n\n007,1.50,1\nx,2,2\n#{p}${q},3,3\n"
	for node, want := range map[string]string{
		`"project", "parameters": {"cost \"€\"": "unit price", "${id}": "A", "n": "n"}`:      "\"cost \"\"€\"\"\",${id},n\n1.50,007,1\n2,x,2\n3,#{p}${q},3\n",
		`"extend", "parameters": {"N": "n * 10 -- tens", "more": "n + 1", "a": "length(a)"}`: "a,unit price,N,more\n3,1.5,10,11\n1,2.0,20,21\n8,3.0,30,31\n",
		`"where", "parameters": {"filter": "n < 2 OR a = '#{p}${q}'"}`:                       "a,unit price,n\n007,1.50,1\n#{p}${q},3,3\n",
		`"limit", "parameters": {"n": "1"}`:                                                  "a,unit price,n\n007,1.50,1\n",
		`"limit", "parameters": {"n": 0}`:                                                    "a,unit price,n\n",
	} {
		t.Run(node, func(t *testing.T) {
			t.Parallel()
			d, _ := importNodes(t, `{"type": `+node+`}`)
			settings := "dynamic: {success: " + strconv.Quote(d.Processors[1].Dynamic[0].Value.Text) + "}"
			result := proctest.New(t, records.Query(), settings).Run(proctest.Named("a.csv", input), proctest.Named("empty.csv", ""))
			if got := result.Files[processors.Success]; len(got) != 2 || got[0].Content != want {
				t.Errorf("got %v, want %q\n%s", got, want, result.Log)
			}
		})
	}
}

func TestReport(t *testing.T) {
	for node, want := range map[string]string{
		`{"type": "dedup-fuzzy", "parameters": {"field": "q", "threshold": "3"}}`: "DedupFuzzy supported [] []",
		`{"type": "dedup-exact", "parameters": {"field": "q", "colour": 1}}`:      `DedupExact partial [unknown property "colour"`,
		`{"type": "dedup-fuzzy", "parameters": {"field": "q", "threshold": "x"}}`: "DedupFuzzy partial [threshold",
		`{"type": "dedup-exact"}`:                                  "DedupExact supported [] [Complete processor dedup-exact: field",
		`{"type": "dedup-semantic", "parameters": {"field": "q"}}`: "DedupSemantic supported [] [Complete processor",
		`{"type": "dedup-exact", "parameters": {"field": "q", "global": true, "workspace": "w", "dataset": "d"}}`:   "DedupExact supported [] [Create the dataset w/d",
		`{"type": "dedup-exact", "parameters": {"field": "q", "Global": "True", "workspace": "w", "dataset": "d"}}`: "DedupExact supported [] [Create the dataset w/d",
		`{"type": "dedup-exact", "parameters": {"field": "q", "workspace": "w", "dataset": "d"}}`:                   "DedupExact supported [] [Set global to true",
		`{"type": "project", "parameters": {"a": "x", "A": "y"}}`:                                                   `project unsupported [SQL cannot tell the columns "a" and "A" apart`,
		`{"type": "limit", "parameters": {"n": 1}, "disabled": true}`:                                               `QueryRecord partial [the key "disabled" is left out]`,
		`{"type": "where", "parameters": {"filter": "a >"}}`:                                                        "QueryRecord partial [success: syntax error",
		`{"type": "where", "parameters": {"filter": "a", "mode": "b"}}`:                                             `where unsupported [it takes only the parameter filter, not "mode"]`,
		`{"type": "limit", "parameters": {"n": -1}}`:                                                                "limit unsupported [n must be a whole number",
		`{"type": "project", "parameters": {"a": null}}`:                                                            `project unsupported [the parameter "a" must be text`,
		`{"type": "dedup-exakt"}`: `dedup-exakt unsupported [Weir has no node of the type "dedup-exakt"; did you mean "dedup-exact"?]`,
	} {
		_, report := importNodes(t, node)
		p := report.Processors[1]
		if got := fmt.Sprintf("%s %s %v %v", p.Type, p.Status, p.Notes, report.Todo); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s, want %s", node, got, want)
		}
	}
}

func TestASingleNodeIsAPipeline(t *testing.T) {
	text := []byte(`{"id": "n2", "type": "dedup-exact", "parameters": {"field": "q"}}`)
	d, report, err := pipeline.Import("p.json", text, all.Registry())
	if !pipeline.Matches(text) || err != nil || d.Processors[1].Type != "DedupExact" || len(report.Todo) > 0 {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestAPlaceholderKeepsItsSettingsAndCannotStart(t *testing.T) {
	// The type's name is that of a processor, which it must not be taken for.
	d, _ := importNodes(t, `{"id": "read", "type": "funnel", "parameters": {"rules": [{"n": 1.50}], "api_key": "hidden"}}, {"id": "a/b", "type": "x"}`)
	text, err := d.Marshal()
	if err == nil {
		d, err = flow.Parse("flow.yaml", text)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := d.Processors[1]
	if p.ID != "read-2" || p.Name != "read" || p.Properties[0].Value.Items[0].Get("n").Text != "1.50" || strings.Contains(string(text), "hidden") {
		t.Errorf("the flow is\n%s", text)
	}
	if _, err := flow.Compile(d, all.Registry()); err == nil || !strings.Contains(err.Error(), `processor read-2: it is a placeholder for "funnel"`) {
		t.Errorf("compiling gave %v", err)
	}
}

func TestUnreadablePipelines(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF{\"nodes\": [\n{\"type\": \"x\",}]}":          "p.json:2: this is not valid JSON",
		`{"nodes": [{"type": "x"`:                            "cut short",
		`{"nodes": {}}`:                                      "nodes must be a list",
		`{"name": {"a": 1}, "nodes": [7]}`:                   "node 1 must be an object with a type",
		`{"nodes": [{"type": "x", "parameters": []}]}`:       "node 1 must be",
		`{"nodes": [` + strings.Repeat("{},", 1000) + `{}]}`: "at most 1000 nodes",
	} {
		_, _, err := pipeline.Import("p.json", []byte(text), all.Registry())
		if !pipeline.Matches([]byte(text)) || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{"", "version: 1", `{"version": 1, "processors": {"nodes": {}}}`, `["nodes"]`, `{"version": 1, "parameters": {}}`} {
		if pipeline.Matches([]byte(text)) {
			t.Errorf("%s is taken for a pipeline", text)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(`{"nodes": [{"id": "..", "type": "dedup-exact", "parameters": {"field": "#{a}", "token": "t"}}, {"type": "mask", "parameters": {"": [null]}}]}`)
	registry := all.Registry()
	f.Fuzz(func(t *testing.T, text string) {
		d, report, err := pipeline.Import("p.json", []byte(text), registry)
		if d == nil {
			return
		}
		written, _ := d.Marshal()
		again, parseErr := flow.Parse("flow.yaml", written)
		if err != nil || parseErr != nil || len(again.Processors) != len(report.Processors) {
			t.Errorf("%s gave %v, %v and\n%s", text, err, parseErr, written)
		}
	})
}
