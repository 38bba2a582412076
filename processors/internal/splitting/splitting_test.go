package splitting_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/splitting"
	"github.com/weirflow/weir/processors/proctest"
)

// words makes a part of each word, with *suffix after it. "bad" is a failure.
func words(suffix *string, cuts *atomic.Int64) *processors.Type {
	spec := processors.Spec{Type: "Words", Pure: true, Relationships: []processors.Relationship{{Name: "parts"}, {Name: "original"}, {Name: processors.Failure}}}
	return processors.Define(spec, func(struct{}) (processors.Processor, error) {
		return splitting.Splitter{Parts: "parts", Original: "original", FirstIndex: 1, Cut: func(_ context.Context, j *splitting.Job) error {
			cuts.Add(1)
			in, err := j.Session.Open(j.FlowFile)
			if err != nil {
				return err
			}
			scanner := bufio.NewScanner(in)
			for scanner.Split(bufio.ScanWords); scanner.Scan(); {
				if scanner.Text() == "bad" {
					return errors.New("a bad word")
				}
				_, _ = j.Write(scanner.Bytes())
				_ = j.Add([]byte(*suffix), flowfile.Attributes{}.With("word", scanner.Text()))
			}
			j.Shared = j.Shared.With("total", strconv.Itoa(j.Count()))
			_, _ = j.Write([]byte("never ended"))
			return scanner.Err()
		}}, nil
	})
}

func numbers(name string, n int, end string) proctest.File {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, i+1)
	}
	return proctest.Named(name, text.String()+end)
}

// wantParts checks that each input gave all its parts, once and in order.
func wantParts(t *testing.T, parts, originals []proctest.File, counts map[string]int) {
	t.Helper()
	ids, seen := map[string]string{}, map[string]int{}
	for _, f := range originals {
		name := f.Attributes["filename"]
		if ids[name] = f.Attributes["fragment.identifier"]; f.Attributes["fragment.count"] != strconv.Itoa(counts[name]) {
			t.Errorf("the original has %v", f.Attributes)
		}
	}
	for _, f := range parts {
		a, name := f.Attributes, f.Attributes["segment.original.filename"]
		seen[name]++
		index, count := strconv.Itoa(seen[name]), strconv.Itoa(counts[name])
		if f.Content != index || a["word"] != index || a["fragment.index"] != index || a["fragment.count"] != count || a["total"] != count || a["fragment.identifier"] != ids[name] {
			t.Fatalf("part %s is %v", index, f)
		}
	}
	for name, count := range counts {
		if seen[name] != count || ids[name] == "" {
			t.Errorf("%s gave %d parts and the id %q, want %d parts", name, seen[name], ids[name], count)
		}
	}
}

func spools(s processors.Session) []string {
	found, _ := filepath.Glob(filepath.Join(s.TempDir(), "parts", "*"))
	return found
}

func TestSizes(t *testing.T) {
	for _, settings := range []string{"", "schedule: {concurrentTasks: 3}"} {
		counts := map[string]int{"none": 0, "one": 1, "run": 1000, "more": 1001, "runs": 3000}
		files := []proctest.File{numbers("early", 3, "bad"), numbers("late", 1500, "bad")}
		for name, n := range counts {
			files = append(files, numbers(name, n, ""))
		}
		var cuts atomic.Int64
		h := proctest.New(t, words(new(""), &cuts), settings)
		result := h.Run(files...)
		wantParts(t, result.Files["parts"], result.Files["original"], counts)
		if len(result.Files[processors.Failure]) != 2 || cuts.Load() != int64(len(files)) {
			t.Errorf("%d failures and %d cuts", len(result.Files[processors.Failure]), cuts.Load())
		}
		h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
			if states, _ := s.States(); len(states) > 0 {
				t.Errorf("state is left: %s", states)
			}
			return p.Process(ctx, s)
		}
		h.Run(numbers("one", 1, ""))
	}
}

func TestTrouble(t *testing.T) {
	lose := func(s processors.Session, _ *string) error { return os.Remove(spools(s)[0]) }
	edit := func(_ processors.Session, suffix *string) error { *suffix = "!"; return nil }
	for _, c := range []struct {
		name    string
		session int
		after   func(s processors.Session, suffix *string) error
		cuts    int64
		failure string
	}{
		{name: "the first session rolls back", session: 1, cuts: 2, after: func(processors.Session, *string) error { return errors.New("oops") }},
		{name: "a later one does", session: 2, cuts: 1, after: func(processors.Session, *string) error { return errors.New("oops") }},
		{name: "the last one does", session: 4, cuts: 1, after: func(processors.Session, *string) error { return errors.New("oops") }},
		{name: "the spool is lost", session: 2, cuts: 2, after: lose},
		{name: "the spool is cut short", session: 1, cuts: 2, after: func(s processors.Session, _ *string) error { return os.Truncate(spools(s)[0], 100) }},
		{name: "an edit", session: 1, cuts: 1, after: edit},
		{name: "an edit and a restart", session: 2, cuts: 2, failure: "cut it differently; 2000 of its 3500 parts were sent", after: func(s processors.Session, suffix *string) error {
			return errors.Join(lose(s, suffix), edit(s, suffix))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var cuts atomic.Int64
			suffix, session := new(""), 0
			h := proctest.New(t, words(suffix, &cuts), "")
			h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
				err := p.Process(ctx, s)
				if session++; session == c.session {
					return errors.Join(err, c.after(s, suffix))
				}
				return err
			}
			result := h.Run(numbers("a", 3500, ""))
			if cuts.Load() != c.cuts {
				t.Errorf("it was cut %d times, want %d", cuts.Load(), c.cuts)
			}
			if c.failure == "" {
				wantParts(t, result.Files["parts"], result.Files["original"], map[string]int{"a": 3500})
			} else if got := result.One(t, processors.Failure).Attributes[flowfile.Failure]; !strings.Contains(got, c.failure) || len(result.Files["parts"]) != 2000 {
				t.Errorf("%d parts and the reason %q", len(result.Files["parts"]), got)
			}
		})
	}
}

func TestRestart(t *testing.T) {
	h := proctest.New(t, words(new(""), new(atomic.Int64)), "")
	sessions := 0
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		if sessions++; sessions > 1 {
			s.Requeue(s.Next())
			return nil
		}
		return p.Process(ctx, s)
	}
	before := h.Run(numbers("a", 2500, "")).Files["parts"]
	h.Around = nil
	if after := h.Run(); len(before) != 1000 {
		t.Errorf("one session made %d parts", len(before))
	} else {
		wantParts(t, append(before, after.Files["parts"]...), after.Files["original"], map[string]int{"a": 2500})
	}
}
