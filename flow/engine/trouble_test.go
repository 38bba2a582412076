package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

func takeAll(s processors.Session) (list []*flowfile.FlowFile) {
	for f := s.Next(); f != nil; f = s.Next() {
		list = append(list, f)
	}
	return list
}

// rejecting causes an error for the numbers below bad, with one FlowFile in hand or with a whole batch.
func rejecting(bad int, batched bool) processors.Processor {
	handle := func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
		if n, _ := strconv.Atoi(f.Get(flowfile.Filename)); n < bad {
			return errors.New("it is poison")
		}
		s.Transfer(f, processors.Success)
		return nil
	}
	if !batched {
		return processors.Each(handle)
	}
	return process(func(ctx context.Context, s processors.Session) error {
		for _, f := range takeAll(s) {
			if err := handle(ctx, s, f); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestFlowFilesThatCauseErrorsDoNotStarveTheOthers(t *testing.T) {
	for _, bad := range []int{5, 50} {
		for _, batched := range []bool{false, true} {
			t.Run(fmt.Sprint(bad, batched), func(t *testing.T) {
				r := simpleRig(t, chain, types{"Source": counter(bad+1, bad+1), "Subject": rejecting(bad, batched)})
				if left := r.drain(); !strings.Contains(left, "it is poison") || !strings.HasSuffix(left, fmt.Sprintf("holds %d FlowFiles", bad)) {
					t.Errorf("got %s", left)
				}
				r.wantInOrder("it.success", strconv.Itoa(bad))

				text := strings.Replace(chain, "yield: 1 ms", "yield: 1 hour, penalty: 1 ms", 1)
				r = simpleRig(t, text, types{"Source": counter(bad+500, 10), "Subject": rejecting(bad, batched)})
				r.serve()
				r.check(r.Start())
				r.await("the good ones have passed", func(s engine.Status) bool { return s.Processors["it"].Out == 500 })
			})
		}
	}
}

func TestABrokenProcessorIsGivenUpOnLongBeforeTheEndOfItsQueue(t *testing.T) {
	r := simpleRig(t, chain, types{"Source": counter(3000, 3000), "Subject": rejecting(3000, false)})
	if left, errs := r.drain(), r.Status().Processors["it"].Errors; errs > 300 || !strings.Contains(left, "it is stuck") {
		t.Errorf("after %d errors: %s", errs, left)
	}
}

func TestABusyQueueDoesNotStarveWhatWaits(t *testing.T) {
	for name, putOff := range map[string]func(processors.Session, *flowfile.FlowFile) error{
		"an error": func(processors.Session, *flowfile.FlowFile) error { return errors.New("not yet") },
		"a penalty": func(s processors.Session, f *flowfile.FlowFile) error {
			s.Penalize(f)
			s.Requeue(f)
			return nil
		},
	} {
		var tries atomic.Int32
		r := simpleRig(t, strings.Replace(chain, "yield: 1 ms", "every: 1 ms, penalty: 1 ms", 1), types{
			"Source": counter(1<<30, 500),
			"Subject": processors.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
				if f.Get(flowfile.Filename) != "0" {
					s.Drop(f)
				} else if s.Transfer(f, processors.Success); tries.Add(1) == 1 {
					return putOff(s, f)
				}
				return nil
			}),
		})
		stop := r.serve()
		r.check(r.Start())
		r.await("it has passed after "+name, func(s engine.Status) bool { return s.Processors["it"].Out == 1 })
		stop()
	}
}

func TestABinFillsWhateverTheBatch(t *testing.T) {
	for _, test := range []struct{ size, errors int }{{5, 1}, {5, 3}, {2500, 0}} {
		calls := 0
		r := simpleRig(t, chain, types{"Source": counter(test.size, test.size), "Subject": process(func(_ context.Context, s processors.Session) error {
			bin := takeAll(s)
			if calls++; calls <= test.errors {
				return errors.New("not yet")
			}
			for _, f := range bin {
				if s.Requeue(f); len(bin) == test.size {
					s.Transfer(f, processors.Success)
				}
			}
			return nil
		})})
		if left := r.drain(); left != "" {
			t.Errorf("%+v: %s", test, left)
		}
	}
}

func TestTheEndOfAPenaltyEndsARest(t *testing.T) {
	penalized := false
	r := simpleRig(t, strings.Replace(chain, "yield", "penalty", 1), types{"Source": counter(2, 2), "Subject": process(func(_ context.Context, s processors.Session) error {
		bin := takeAll(s)
		for _, f := range bin {
			if s.Requeue(f); penalized && len(bin) == 2 {
				s.Transfer(f, processors.Success)
			}
		}
		if !penalized {
			s.Penalize(bin[0])
			penalized = true
		}
		return nil
	})})
	if left := r.drain(); left != "" {
		t.Error(left)
	}
}

// A quotaFS loses a byte of its quota to each content file. A deletion ends only after the space has been measured twice.
type quotaFS struct {
	disk.OS
	measured chan struct{}
}

const quota = 1 << 40

func (fs quotaFS) Free(dir string) (int64, error) {
	files, _ := fs.List(filepath.Join(dir, "content"))
	select {
	case fs.measured <- struct{}{}:
	default:
	}
	return quota - int64(len(files)), nil
}

func (fs quotaFS) Remove(path string) error {
	for range 2 {
		<-fs.measured
	}
	return fs.OS.Remove(path)
}

func TestASingleRunWaitsForSpaceThatIsBeingFreed(t *testing.T) {
	r := simpleRig(t, chain, types{"Source": counter(5, 1), "Subject": pass()})
	fs := quotaFS{measured: make(chan struct{})}
	slow, err := repo.Open(t.TempDir(), repo.Options{FS: fs})
	r.check(err)
	var log bytes.Buffer
	r.Engine = engine.New(slow, engine.Options{MinFree: quota, Log: slog.New(slog.NewTextHandler(&log, nil))})
	r.check(r.Load(r.draft(chain)))
	if left := r.drain(); left != "" || r.Status().Processors["it"].In != 5 || strings.Count(log.String(), "the sources are paused") != 1 {
		t.Errorf("got %q, and the log\n%s", left, &log)
	}
	close(fs.measured)
	r.check(slow.Close())
}

func failing() processors.Processor {
	return each(func(s processors.Session, f *flowfile.FlowFile) { s.Fail(f, errors.New("it is odd")) })
}

// damageRuns closes the rig and spoils every stored run of FlowFiles.
func (r *rig) damageRuns() {
	r.close()
	path := filepath.Join(r.repo.Dir(), "weir.db")
	stored, err := os.ReadFile(path)
	r.check(err)
	r.check(os.WriteFile(path, bytes.ReplaceAll(stored, []byte(flowfile.Filename), []byte("fileName")), 0o600))
}

func TestADamagedQueueIsReportedAndTakesNoRoom(t *testing.T) {
	dir, text := t.TempDir(), strings.Replace(chain, "to: it", "to: it, backPressure: {count: 3}", 1)
	r := newRig(t, dir, engine.Options{}, text, types{"Source": counter(3, 3), "Subject": each(processors.Session.Requeue)})
	r.drain()
	r.damageRuns()
	r = newRig(t, dir, engine.Options{}, text, types{"Source": counter(5, 1), "Subject": pass()})
	if left := r.drain(); !strings.HasPrefix(left, "in->it still holds 3 FlowFiles: FlowFiles 1 to 3 of queue in->it cannot be read") {
		t.Errorf("got %s", left)
	}
	r.wantInOrder("it.success", "3", "4")
}

func TestADamagedQuarantineIsReported(t *testing.T) {
	dir, given := t.TempDir(), types{"Source": counter(3, 3), "Subject": failing()}
	r := newRig(t, dir, engine.Options{}, chain, given)
	r.drain()
	r.damageRuns()
	r = newRig(t, dir, engine.Options{}, chain, given)
	if problem := r.Status().Processors["it"].Problem; !strings.Contains(problem, "quarantine/it cannot be read") {
		t.Errorf("the problem is %q", problem)
	}
	if _, err := r.Replay(); !errors.Is(err, repo.ErrDamaged) || !strings.Contains(r.drain(), "the quarantine of it is damaged") {
		t.Errorf("got %v and %q", err, r.Unfinished())
	}
}

func TestAQuarantineCanBeDropped(t *testing.T) {
	r := simpleRig(t, chain, types{"Source": counter(1500, 500), "Subject": failing()})
	r.drain()
	if _, err := r.DropQuarantine("nobody"); !errors.Is(err, engine.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if n, err := r.DropQuarantine("it"); n != 1500 || err != nil || r.Status().Processors["it"].Quarantined != 0 {
		t.Errorf("dropped %d, %v", n, err)
	}
	r.wantNoContent()
}

func (r *rig) wantNoContent() {
	r.t.Helper()
	r.close()
	if left, _ := os.ReadDir(filepath.Join(r.repo.Dir(), "content")); len(left) > 0 {
		r.t.Errorf("%d content files are left", len(left))
	}
}
