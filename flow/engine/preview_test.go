package engine_test

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/all"
)

func (r *rig) preview(text, id string, content io.Reader) (*engine.Preview, error) {
	steps := r.draft(text).Steps
	step := steps[slices.IndexFunc(steps, func(s *flow.Step) bool { return s.Definition.ID == id })]
	return r.Preview(r.t.Context(), step, "given.csv", content)
}

func TestAPreviewFindsItsInputAndChangesNothing(t *testing.T) {
	const text = `processors:
  in: {type: Source}
  a: {type: PureMark}
  b: {type: PureMark}
  out: {type: Pass, terminate: success}
connections: [{from: in, to: a}, {from: a, to: b}, {from: b, to: out}]`
	r := newRig(t, t.TempDir(), engine.Options{KeepSamples: true}, text, types{
		"Source": counter(0, 0),
		"PureMark": each(func(s processors.Session, f *flowfile.FlowFile) {
			content, _ := s.Open(f)
			old, _ := io.ReadAll(content)
			write(s, f, string(old)+"+")
			s.SetState("seen", old)
			s.Transfer(f, processors.Success)
		}),
	})
	want := func(id string, content io.Reader, origin engine.Origin, output string) {
		t.Helper()
		before := r.Status().Queues
		p, err := r.preview(text, id, content)
		r.check(err)
		if got := string(p.Outputs[processors.Success].Start); p.Origin != origin || got != output || !maps.Equal(before, r.Status().Queues) {
			t.Errorf("%s gave %q from %s input, and the queues went from %v to %v", id, got, p.Origin, before, r.Status().Queues)
		}
	}
	if _, err := r.preview(text, "b", nil); !errors.Is(err, engine.ErrNoInput) {
		t.Errorf("got %v", err)
	}
	r.inject("in->a", "x")
	want("a", nil, engine.Queued, "x+")
	want("b", nil, engine.Upstream, "x++")
	want("b", strings.NewReader("y"), engine.Given, "y+")
	if p, err := r.preview(text, "out", nil); !errors.Is(err, engine.ErrInvalid) || string(p.Input.Start) != "x++" {
		t.Errorf("a processor with outside effects gives %+v, %v", p, err)
	}
	if seen, _ := r.repo.State("processor/a", "seen"); seen != nil {
		t.Errorf("the state is %q", seen)
	}

	stop := r.serve()
	r.check(r.Start())
	r.awaitIn("out", 1)
	want("b", nil, engine.Passed, "x++")
	stop()
	r.wantInOrder("out.success", "x++")
	r.wantNoContent()
}

func TestAPreviewIsPartialPastItsLimit(t *testing.T) {
	r := simpleRig(t, "", types{})
	r.registry = all.Registry()
	for records, partial := range map[int]bool{10_000: false, 10_001: true, 200_000: true} {
		p, err := r.preview("processors: {it: {type: ConvertRecord}}", "it", strings.NewReader("a,b\n"+strings.Repeat("1,2\n", records)))
		r.check(err)
		if out := p.Probe.Outputs[processors.Success]; p.Partial != partial || out.Count != 10_000 || len(out.Rows) != 50 {
			t.Errorf("of %d records, %d came out in %d rows, and partial is %v", records, out.Count, len(out.Rows), p.Partial)
		}
	}
	r.wantNoContent()
}
