package attributes_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/attributes"
	"github.com/weirflow/weir/processors/proctest"
)

type values = map[string]string

func with(v values) proctest.File { return proctest.File{Content: "text", Attributes: v} }

// own leaves out the attributes that every FlowFile has.
func own(files []proctest.File) (list []values) {
	for _, f := range files {
		v := maps.Clone(f.Attributes)
		maps.DeleteFunc(v, func(name, _ string) bool { return name == "uuid" || name == "filename" || name == "path" })
		list = append(list, v)
	}
	return list
}

func wantProblems(t *testing.T, typ *processors.Type, cases values) {
	t.Helper()
	for settings, want := range cases {
		if err := proctest.New(t, typ, settings).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

const twoRules = `
dynamic: {size: none, all: "yes"}
properties:
  rules:
    - {name: one, conditions: ["${a}"], actions: [{attribute: size, value: "1${n}"}, {attribute: x, value: x}]}
    - {name: "${two}", conditions: ["${a}", "${b}"], actions: [{attribute: size, value: 2}], delete: n}
`

func TestUpdate(t *testing.T) {
	const rule = "UpdateAttribute.matchedRule"
	for name, c := range map[string]struct {
		settings string
		in       values
		want     []values
	}{
		"nothing to do":       {"", values{"a": "1"}, []values{{"a": "1"}}},
		"a swap":              {`dynamic: {a: "${b}", b: "${a}", c: "${none}", d: ""}`, values{"a": "1", "b": "2"}, []values{{"a": "2", "b": "1", "c": "", "d": ""}}},
		"whole names":         {"properties: {deleteAttributesExpression: a|b.}", values{"a": "", "ab": "", "b1": ""}, []values{{"ab": ""}}},
		"only what came in":   {"properties: {deleteAttributesExpression: .*}\ndynamic: {a: 2, b: '${a}'}", values{"a": "1"}, []values{{"b": "1"}}},
		"a computed pattern":  {"properties: {deleteAttributesExpression: '${p}'}", values{"p": "x.*", "xy": ""}, []values{{"p": "x.*"}}},
		"no rule":             {twoRules, values{"b": "true"}, []values{{"b": "true", "size": "none", "all": "yes"}}},
		"one rule":            {twoRules, values{"a": "true", "n": "0"}, []values{{"a": "true", "n": "0", "size": "10", "x": "x", "all": "yes", rule: "one"}}},
		"all on the original": {twoRules + "  flowFilePolicy: USE_ORIGINAL", values{"a": "true", "b": "true", "n": "0"}, []values{{"a": "true", "b": "true", "size": "2", "x": "x", "all": "yes", rule: "${two}"}}},
		"a clone for each": {twoRules, values{"a": "true", "b": "true", "n": "0"}, []values{
			{"a": "true", "b": "true", "n": "0", "size": "10", "x": "x", "all": "yes", rule: "one"},
			{"a": "true", "b": "true", "size": "2", "all": "yes", rule: "${two}"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			files := proctest.New(t, attributes.Update(), c.settings).Run(with(c.in)).Files[processors.Success]
			if got := own(files); !reflect.DeepEqual(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
			for _, f := range files {
				if f.Content != "text" || f.Attributes["filename"] == "" || f.Attributes["path"] == "" || f.Attributes["uuid"] == "" {
					t.Errorf("something is missing from %v", f)
				}
			}
			if len(files) == 2 && files[0].Attributes["uuid"] == files[1].Attributes["uuid"] {
				t.Error("the clone has its original's uuid")
			}
		})
	}
}

func TestUpdateLeavesOnlyTheFaultyFlowFileQueued(t *testing.T) {
	result := proctest.New(t, attributes.Update(), "properties: {deleteAttributesExpression: '${p}'}").Run(with(values{"p": "("}), with(values{"p": "p"}))
	if len(result.Files[processors.Success]) != 1 || !strings.Contains(strings.Join(result.Unfinished, "\n"), "deleteAttributesExpression") {
		t.Errorf("got %v and %v", result.Files, result.Unfinished)
	}
}

func TestUpdateProblems(t *testing.T) {
	wantProblems(t, attributes.Update(), values{
		"properties: {deleteAttributesExpression: (}":                                   "deleteAttributesExpression",
		"properties: {rules: [{name: a, conditions: [perhaps]}]}":                       "rules[1].conditions[1]",
		"properties: {rules: [{name: a, actions: [{value: 1}]}]}":                       "rules[1].actions[1].attribute",
		"properties: {storeState: Store state locally}\nschedule: {concurrentTasks: 2}": "one task at a time",
	})
	if err := proctest.New(t, attributes.Update(), "schedule: {concurrentTasks: 2}").Problems(); err != nil {
		t.Error(err)
	}
}
