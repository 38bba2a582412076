package flow_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/all"
)

const grouped = `version: 1
secrets: [password]
groups:
  outer:
    name: Outer
    description: Holds another
    position: [0, 100]
  inner:
    group: outer
processors:
  make:
    type: GenerateFlowFile
  enter:
    type: InputPort
    group: outer
  join:
    type: Funnel
    group: outer
    position: [10, 20]
  leave:
    type: OutputPort
    group: outer
  log:
    type: LogAttribute
    terminate: [success]
connections:
  - {from: make, to: enter, bends: [[1, 2], [3, -4]]}
  - {from: enter, to: join, id: way in}
  - {from: join, to: leave}
  - {from: leave, to: log}
labels:
  note:
    text: |-
      Two
      lines
    group: inner
    position: [5, 6]
    size: [200, 80]
`

func TestGroupsLabelsBendsAndSecretsAreWrittenBackAsTheyWere(t *testing.T) {
	plan, err := load(grouped)
	if err != nil {
		t.Fatal(err)
	}
	again, err := flow.FromValue("f", plan.Definition.Clone().Value())
	if err != nil {
		t.Fatal(err)
	}
	if text, err := again.Marshal(); string(text) != grouped {
		t.Errorf("got %v\n%s", err, text)
	}
}

func TestADraftIsRefusedOnlyIfItDoesNotHoldTogether(t *testing.T) {
	for _, test := range []struct{ old, new, refusal, invalid string }{
		{old: "to: enter", new: "to: join", refusal: "its ends lie in different groups"},
		{old: "from: leave", new: "from: join", refusal: "its ends lie in different groups"},
		{old: "to: enter", new: "to: leave", refusal: "its ends lie in different groups"},
		{old: "to: enter", new: "to: outer", refusal: "connect to a group through one of its ports"},
		{old: "name: Outer", new: "group: inner", refusal: "it lies within itself"},
		{old: "group: inner", new: "group: iner", refusal: `unknown group "iner"`},
		{old: "note:", new: "log:", refusal: "has the same id"},
		{old: "secrets:", new: "parameters: {password: x}\nsecrets:", refusal: "both a parameter and a secret"},
		{old: "labels:", new: "  - {from: enter, to: join, relationships: Success}\nlabels:", refusal: "would arrive twice"},
		{old: "LogAttribute", new: "Unknown", invalid: "log"},
		{old: "    terminate: [success]\n", new: "", invalid: "log"},
		{old: "type: GenerateFlowFile", new: "type: GetFile", invalid: "make"},
		{old: "  - {from: join, to: leave}\n", new: ""},
	} {
		d, err := flow.Parse("f", []byte(strings.Replace(grouped, test.old, test.new, 1)))
		if err != nil {
			t.Fatal(err)
		}
		plan, err := flow.Draft(d, all.Registry())
		if (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("%q gives %v, want %q", test.new, err, test.refusal)
		}
		for i := 0; err == nil && i < len(plan.Steps); i++ {
			if s := plan.Steps[i]; (s.Problems != nil) != (s.Definition.ID == test.invalid) {
				t.Errorf("with %q, %s has the problems %v", test.new, s.Definition.ID, s.Problems)
			}
		}
	}
}

type subject struct {
	Text     string            `prop:"text" default:"unset" doc:"A text."`
	Number   int               `prop:"number" doc:"A number."`
	Password processors.Secret `prop:"password" doc:"A secret."`
}

func (subject) Process(context.Context, processors.Session) error { return nil }

const secret = "hunter2"

// loadSubject loads a flow whose last processor has the given properties.
func loadSubject(properties string) (*flow.Plan, error) {
	registry := processors.NewRegistry(processors.Define(processors.Spec{Type: "Subject", Source: true},
		func(s subject) (processors.Processor, error) { return s, nil }))
	return flow.Load("f", []byte(`version: 1
parameters: {outer: "<#{inner}##{inner}>", inner: x}
secrets: [key, blank]
processors:
  first: &first
    type: Subject
    properties: &base {text: inherited, number: 1}
  last:
    <<: *first
    properties:
      `+properties), registry, func(d *flow.Definition) error {
		d.SetParameter("key", secret)
		return nil
	})
}

func TestValuesAreReadAsTheyWereMeant(t *testing.T) {
	for properties, want := range map[string]string{
		"text: NULL":                   "NULL",
		"text: null":                   "null",
		"text: ~":                      "unset",
		"text:":                        "unset",
		"text: # none yet":             "unset",
		"text: '~'":                    "~",
		"text: '#'":                    "#",
		"text: x #":                    "x",
		"text: x #was #{f}":            "x",
		"text: x\n---\n":               "x",
		"text: '#{outer}'":             "<x#{inner}>",
		"<<: *base":                    "inherited",
		"{text: own, <<: *base}":       "own",
		"<<: [{text: earlier}, *base]": "earlier",
	} {
		plan, err := loadSubject(properties)
		if err != nil {
			t.Errorf("%q gives %v", properties, err)
			continue
		}
		written, _ := plan.Definition.Marshal()
		again, err := flow.Parse("f", written)
		if got := plan.Steps[1].Processor.(subject).Text; got != want || err != nil || !again.Value().Equal(plan.Definition.Value()) {
			t.Errorf("%q gives %q, want %q; written back it is %v\n%s", properties, got, want, err, written)
		}
	}
}

func TestASecretNeverShows(t *testing.T) {
	for properties, want := range map[string]string{
		"password: " + secret:              "must not hold a secret",
		"password: '" + secret + "#{key}'": "must not hold a secret",
		"password: [" + secret + "]":       "expected one value",
		"password: '#{inner}'":             "must not hold a secret",
		"password: '#{blank}'":             `the secret "blank" has no value`,
		"number: '#{key}'":                 `"key" is a secret`,
	} {
		if _, err := loadSubject(properties); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q gives %v, want %q", properties, err, want)
		}
	}
	plan, err := loadSubject("password: '#{key}'")
	if err != nil {
		t.Fatal(err)
	}
	built := plan.Steps[1].Processor.(subject)
	written, _ := plan.Definition.Marshal()
	if shown := fmt.Sprintf("%s %v %+v %#v", written, built, built, built); strings.Contains(shown, secret) || built.Password.Reveal() != secret {
		t.Errorf("got %s", shown)
	}
}

func TestParametersCannotExpandWithoutBound(t *testing.T) {
	text := "version: 1\nparameters:\n  p40: x\n"
	for i := range 40 {
		text += fmt.Sprintf("  p%d: '#{p%d}#{p%[2]d}'\n", i, i+1)
	}
	if _, err := load(text); err == nil || !strings.Contains(err.Error(), "expand to more than") {
		t.Errorf("got %v", err)
	}
}
