package recordsets_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/recordsets"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

// A counter is a source of CSV files with one number each, which is also the attribute n. It goes on where it was stopped.
type counter struct {
	Total int `prop:"total" doc:"How many."`
}

func (c counter) Process(_ context.Context, s processors.Session) error {
	state, err := s.State("next")
	next, _ := strconv.Atoi(string(state))
	for end := min(next+10, c.Total); next < end; next++ {
		f := s.Create()
		f.Set(flowfile.Filename, "a.csv")
		f.Set("n", strconv.Itoa(next))
		w := s.Write(f)
		fmt.Fprintf(w, "n\n%d\n", next)
		err = errors.Join(err, w.Close())
		s.Transfer(f, processors.Success)
		s.SetState("next", []byte(strconv.Itoa(next+1)))
	}
	if next < c.Total {
		s.Continue(0)
	}
	return err
}

// A rig runs a counter and a MergeRecord, with a queue of 20 between them.
type rig struct {
	*engine.Engine
	t      testing.TB
	dir    string
	repo   *repo.Repo
	mu     sync.Mutex
	merged []output
	// refusal is what every commit of a merged FlowFile fails with.
	refusal error
}

type output struct{ content, reason string }

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func newRig(t testing.TB, dir string, total int, settings string) *rig {
	r := &rig{t: t, dir: dir}
	var err error
	r.repo, err = repo.Open(dir, repo.Options{})
	r.check(err)
	t.Cleanup(func() { r.check(r.repo.Close()) })
	r.Engine = engine.New(r.repo, engine.Options{MinFree: 1, OnTerminate: func(_, _ string, f flowfile.FlowFile, content io.Reader) error {
		text, err := io.ReadAll(content)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.merged = append(r.merged, output{string(text), f.Get("merge.completion.reason")})
		return errors.Join(err, r.refusal)
	}})
	r.check(r.Load(r.plan(total, settings)))
	return r
}

func (r *rig) plan(total int, settings string) *flow.Plan {
	spec := processors.Spec{Type: "Counter", Source: true, Relationships: []processors.Relationship{{Name: processors.Success}}}
	source := processors.Define(spec, func(c counter) (processors.Processor, error) { return c, nil })
	plan, err := flow.Load("flow", fmt.Appendf(nil, `version: 1
processors:
  in: {type: Counter, properties: {total: %d}}
  merge: {type: MergeRecord, terminate: merged, %s}
connections: [{id: queue, from: in, to: merge, backPressure: {count: 20}}]`, total, settings), processors.NewRegistry(source, recordsets.Merge()), nil)
	r.check(err)
	return plan
}

func (r *rig) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- r.Serve(ctx) }()
	r.t.Cleanup(func() {
		cancel()
		r.check(<-done)
	})
	r.check(r.Start())
}

func (r *rig) drain() {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	r.check(r.Drain(ctx))
}

func (r *rig) await(holds func(merge engine.ProcessorStatus, queue engine.QueueStatus) bool) {
	r.t.Helper()
	for limit := time.After(patience); ; {
		changed, status := r.Changed(), r.Status()
		if holds(status.Processors["merge"], status.Queues["queue"]) {
			return
		}
		select {
		case <-changed:
		case <-limit:
			r.t.Fatalf("still waiting: %+v", status)
		}
	}
}

func (r *rig) awaitQueued(count int64) {
	r.t.Helper()
	r.await(func(_ engine.ProcessorStatus, q engine.QueueStatus) bool { return q.Count == count && !q.Full })
}

// awaitMerged returns the merged contents, and why each bin was completed.
func (r *rig) awaitMerged(count int64) (contents, reasons []string) {
	r.t.Helper()
	r.await(func(m engine.ProcessorStatus, _ engine.QueueStatus) bool { return m.In == count })
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.merged {
		contents, reasons = append(contents, f.content), append(reasons, f.reason)
	}
	return contents, reasons
}

func TestBinsCompleteWithoutFurtherInput(t *testing.T) {
	for settings, reason := range map[string]string{
		"properties: {minimumNumberOfRecords: 100, maximumNumberOfRecords: 100}":                          "Bin is full",
		"properties: {minimumNumberOfRecords: 100, maximumNumberOfRecords: 100}, schedule: {every: 1 hr}": "Bin is full",
		"properties: {minimumNumberOfRecords: 100}":                                                       "Bin is full enough",
		"properties: {minimumNumberOfRecords: 1000, maxBinAge: 50 ms}":                                    "Bin has reached Max Bin Age",
	} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, t.TempDir(), 100, settings)
			r.serve()
			contents, reasons := r.awaitMerged(100)
			wantEachOnce(t, contents, 100)
			want(t, "reasons", slices.Compact(reasons), reason)
		})
	}
}

const waitsFor100 = "properties: {minimumNumberOfRecords: 100, maximumNumberOfRecords: 100}"

func TestWaitingFlowFilesOutlastACrash(t *testing.T) {
	before := newRig(t, t.TempDir(), 160, waitsFor100)
	before.serve()
	first, _ := before.awaitMerged(100)
	before.awaitQueued(60)
	before.check(before.repo.Update(func(c *repo.Commit) { c.SetState("test", "durable", []byte{1}) }))
	// A copy of the open folder is what a crash would leave.
	dir := t.TempDir()
	before.check(os.CopyFS(dir, os.DirFS(before.dir)))

	after := newRig(t, dir, 200, waitsFor100)
	after.serve()
	second, _ := after.awaitMerged(100)
	want(t, "merged", []string{strings.Join(first, "") + strings.Join(second, "")}, column(0, 100)+column(100, 200))
}

func column(from, to int) string {
	text := "n\n"
	for n := from; n < to; n++ {
		text += strconv.Itoa(n) + "\n"
	}
	return text
}

func TestAStopOrAnEditFillsTheBinsAnew(t *testing.T) {
	r := newRig(t, t.TempDir(), 60, waitsFor100)
	r.serve()
	r.awaitQueued(60)
	r.check(r.Stop("merge"))
	r.await(func(m engine.ProcessorStatus, q engine.QueueStatus) bool { return m.State == engine.Stopped && q.Full })
	r.check(r.Start("merge"))
	r.awaitQueued(60)
	r.check(r.Load(r.plan(60, "properties: {minimumNumberOfRecords: 30, maximumNumberOfRecords: 30}")))
	contents, _ := r.awaitMerged(60)
	want(t, "merged", contents, column(0, 30), column(30, 60))
}

func TestARunGivesUpOnABinThatCannotBeCommitted(t *testing.T) {
	for _, total := range []int{1, 50, 150} {
		r := newRig(t, t.TempDir(), total, waitsFor100+", schedule: {yield: 1 ms}")
		r.refusal = errors.New("the disk is full")
		r.drain()
		status := r.Status()
		if got := strings.Join(r.Unfinished(), "\n"); !strings.Contains(got, "the disk is full") || status.Queues["queue"].Count != status.Processors["in"].Out {
			t.Errorf("%d: %s\n%+v", total, got, status)
		}
		if tries := len(r.merged); tries > 20 {
			t.Errorf("%d: it was tried %d times", total, tries)
		}
	}
}

func TestAPreviewMergesItsOneInput(t *testing.T) {
	r := newRig(t, t.TempDir(), 0, waitsFor100)
	p, err := r.Preview(t.Context(), r.plan(0, waitsFor100).Steps[1], "a.csv", strings.NewReader("n\n1\n2\n"))
	if r.check(err); p.Probe.Outputs["merged"].Count != 2 {
		t.Errorf("got %+v", p)
	}
}

// BenchmarkWaiting reports the time per FlowFile with 100,000 waiting, over that with 10,000. Linear work gives 1.
func BenchmarkWaiting(b *testing.B) {
	for name, correlation := range map[string]string{"one bin": "none", "a bin each": "n"} {
		b.Run(name, func(b *testing.B) {
			perFile := func(total int) float64 {
				r := newRig(b, b.TempDir(), total, "properties: {maximumNumberOfRecords: 1000000, maximumNumberOfBins: 1000000, correlationAttributeName: "+correlation+"}")
				start := time.Now()
				r.drain()
				r.awaitMerged(int64(total))
				return time.Since(start).Seconds() / float64(total)
			}
			for b.Loop() {
				few, many := perFile(10_000), perFile(100_000)
				b.ReportMetric(many/few, "many/few")
				b.ReportMetric(1/many, "FlowFiles/s")
			}
		})
	}
}
