package processors_test

import (
	"context"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

type routerConfig struct {
	Mode   string               `prop:"mode" default:"one" choices:"one|two:Two Ways" doc:"A choice."`
	Routes []processors.Dynamic `prop:",dynamic" doc:"Anything."`
}

// router sends each record to every route as a FlowFile of its own.
func router() *processors.Type {
	spec := processors.Spec{Type: "Router", Routes: "Each record.", Relationships: []processors.Relationship{
		{Name: "single", When: "mode=one"}, {Name: "left", When: "mode=two"}, {Name: "right", When: "mode=two"}, {Name: processors.Failure},
	}}
	return processors.Define(spec, func(c routerConfig) (processors.Processor, error) {
		return processors.EachRecordSet(processors.RecordIO{}, func(_ context.Context, j *processors.RecordJob) error {
			return record.Each(j.In, func(b *record.Batch) error {
				var one record.Batch
				for i := range b.Len * len(c.Routes) {
					one.Select(b, []int{i / len(c.Routes)})
					if err := j.Part(c.Routes[i%len(c.Routes)].Name, b.Schema).Write(&one); err != nil {
						return err
					}
				}
				return nil
			})
		}), nil
	})
}

func TestSettingsDecideTheRelationships(t *testing.T) {
	for settings, want := range map[string]string{
		"properties: {}":                    "single failure",
		"properties: {Mode: two ways}":      "left right failure",
		"dynamic: {b: x, a: x}":             "b a single failure",
		"dynamic: {\"名 字\": x, success: x}": "名 字 success single failure",
	} {
		var got []string
		for _, r := range proctest.New(t, router(), settings).Run().Relationships {
			got = append(got, r.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, want %s", settings, got, want)
		}
	}
	if err := proctest.New(t, router(), "dynamic: {Failure: x}").Problems(); err == nil || !strings.Contains(err.Error(), "a relationship of that name already") {
		t.Errorf("a route named like a relationship gives %v", err)
	}
}

func TestPartsGoOnInOrderOrNotAtAll(t *testing.T) {
	h := proctest.New(t, router(), "dynamic: {out: x}")
	result := h.Run(proctest.Named("good.csv", "n\n1\n2\n"), proctest.Named("bad.json", `{"n":3} {"n":`))
	if parts := result.Files["out"]; len(parts) != 2 || parts[0].Content+parts[1].Content != "n\n1\nn\n2\n" || parts[1].Attributes["record.count"] != "1" {
		t.Errorf("got %v", parts)
	}
	result.One(t, processors.Failure)
}
