package cache_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/cache"
	"github.com/weirflow/weir/processors/proctest"
)

type attributes = map[string]string

// keyed gives a FlowFile for each word, which is its content and its attribute key.
func keyed(words string) (files []proctest.File) {
	for word := range strings.FieldsSeq(words) {
		files = append(files, proctest.File{Content: word, Attributes: attributes{"key": strings.Trim(word, "_")}})
	}
	return files
}

func expect(t *testing.T, r proctest.Result, want string) {
	t.Helper()
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		parts = append(parts, name+":")
		for _, f := range r.Files[name] {
			parts = append(parts, f.Content)
		}
	}
	if got := strings.Join(parts, " "); got != want {
		t.Errorf("got %q, want %q\n%s", got, want, r.Log)
	}
}

func byKey(more string) string { return `properties: {cacheEntryIdentifier: "${key}", ` + more + "}" }

func TestDetectDuplicate(t *testing.T) {
	long := strings.Repeat("k", 40_000)
	h := proctest.New(t, cache.DetectDuplicate(), byKey(`flowFileDescription: "${filename}"`))
	first := h.Run(keyed("a b a _")...)
	expect(t, first, "duplicate: a failure: _ non-duplicate: a b")
	again := h.Run(keyed("a c")...)
	if got := again.One(t, "duplicate").Attributes["original.flowfile.description"]; got != first.Files["non-duplicate"][0].Attributes["filename"] {
		t.Errorf("after a restart, the description is %q", got)
	}
	expect(t, h.Run(keyed(long+"1 "+long+"2 "+long+"1")...), "duplicate: "+long+"1 non-duplicate: "+long+"1 "+long+"2")
	expect(t, h.Beside(cache.DetectDuplicate(), byKey("cacheTheEntryIdentifier: false")).Run(keyed("b d d")...), "duplicate: b non-duplicate: d d")
	expect(t, h.Beside(cache.DetectDuplicate(), byKey("ageOffDuration: 1 ns")).Run(keyed("a")...), "non-duplicate: a")
	other := "distributedCacheService: {type: MapCacheClientService, properties: {serverPort: 4558}}"
	expect(t, h.Beside(cache.DetectDuplicate(), byKey(other)).Run(keyed("b")...), "non-duplicate: b")
}

func TestARollbackLeavesNoEntry(t *testing.T) {
	h, failed := proctest.New(t, cache.DetectDuplicate(), byKey("")), false
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		err := p.Process(ctx, s)
		if !failed {
			failed, err = true, errors.New("the commit failed")
		}
		return err
	}
	expect(t, h.Run(keyed("a")...), "non-duplicate: a")
}

func TestConcurrentTasksAgree(t *testing.T) {
	result := proctest.New(t, cache.DetectDuplicate(), byKey("")+"\nschedule: {concurrentTasks: 4}").Run(keyed(strings.Repeat("a b c ", 2000))...)
	if got := len(result.Files["non-duplicate"]); got != 3 {
		t.Errorf("%d are new", got)
	}
}

func TestEviction(t *testing.T) {
	for strategy, want := range map[string]string{
		"First In, First Out":   "duplicate: b c non-duplicate: a",
		"Least Recently Used":   "duplicate: b c non-duplicate: a",
		"Least Frequently Used": "duplicate: a c non-duplicate: b",
	} {
		service := `distributedCacheService: {type: MapCacheClientService, properties: {maximumCacheEntries: 2, evictionStrategy: "` + strategy + `"}}`
		h := proctest.New(t, cache.DetectDuplicate(), byKey(service))
		h.Run(keyed(map[bool]string{true: "a b a c", false: "b a a a b c"}[strings.HasPrefix(strategy, "First")])...)
		expect(t, h.Beside(cache.DetectDuplicate(), byKey(service+", cacheTheEntryIdentifier: false")).Run(keyed("a b c")...), want)
	}
}

func TestPutAndFetch(t *testing.T) {
	put := proctest.New(t, cache.Put(), byKey("maxCacheSize: 8 B"))
	expect(t, put.Run(keyed("a a_ é__ too-large-")...), "failure: too-large- success: a a_ é__")
	kept := put.Beside(cache.Put(), byKey("cacheUpdateStrategy: Keep original")).Run(keyed("a__ b")...)
	if expect(t, kept, "failure: a__ success: b"); kept.One(t, processors.Failure).Attributes["cached"] != "false" {
		t.Errorf("got %v", kept.Files)
	}
	expect(t, put.Beside(cache.Fetch(), byKey("")).Run(keyed("a z a,b")...), "failure: a,b not-found: z success: a_")
	fetched := put.Beside(cache.Fetch(), byKey("putCacheValueInAttribute: v, maxLengthToPutInAttribute: 2")).Run(keyed("b,é")...)
	if got := fetched.One(t, processors.Success); got.Attributes["v.b"] != "b" || got.Attributes["v.é"] != "é_" || got.Content != "b,é" || !strings.Contains(fetched.Log, "was cut") {
		t.Errorf("got %v\n%s", got, fetched.Log)
	}
	put.Run(proctest.File{Content: "\xff", Attributes: attributes{"key": "bytes"}})
	expect(t, put.Beside(cache.Fetch(), byKey("putCacheValueInAttribute: v")).Run(keyed("bytes")...), "failure: bytes")
}

func bySignal(more string) string {
	return `properties: {releaseSignalIdentifier: "${key}", ` + more + "}"
}

func TestWaitAndNotify(t *testing.T) {
	for _, c := range []struct{ name, notify, signals, wait, in, want string }{
		{"a signal is used up", "", "a", "", "a b a_", "success: a wait: b a_"},
		{"too few", "", "a a b", "targetSignalCount: 2", "a b", "success: a wait: b"},
		{"twice enough", "signalCounterDelta: 2", "a a", "targetSignalCount: 2", "a a_ a__", "success: a a_ wait: a__"},
		{"several for one", "", "a", "releasableFlowFileCount: 2", "a a_ a__", "success: a a_ wait: a__"},
		{"an open gate", "", "a", "releasableFlowFileCount: 0", "a a_ b", "success: a a_ wait: b"},
		{"a closed gate", "signalCounterDelta: 0", "a", "releasableFlowFileCount: 0", "a", "wait: a"},
		{"its own counter", "signalCounterName: x", "a", "signalCounterName: x", "a", "success: a"},
		{"another counter", "signalCounterName: x", "a", "signalCounterName: y", "a", "wait: a"},
		{"no signal's name", "", "a", "", "_", "failure: _"},
		{"expiry in the queue", "", "a", "waitMode: keep, expirationDuration: 30 ms", "a b", "expired: b success: a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			notify := proctest.New(t, cache.Notify(), bySignal(c.notify))
			notify.Run(keyed(c.signals)...)
			expect(t, notify.Beside(cache.Wait(), bySignal(c.wait)).Run(keyed(c.in)...), c.want)
		})
	}
}

func TestASignalBringsAttributes(t *testing.T) {
	notify := proctest.New(t, cache.Notify(), bySignal(`attributeCacheRegularExpression: "x.*"`))
	for mode, want := range map[string]string{"keeporiginal": "own", "replace": "given"} {
		notify.Run(proctest.File{Attributes: attributes{"key": "a", "x1": "given", "x2": "given", "y": "given"}})
		in := proctest.File{Attributes: attributes{"key": "a", "x1": "own"}}
		got := notify.Beside(cache.Wait(), bySignal("attributeCopyMode: "+mode)).Run(in).One(t, processors.Success).Attributes
		if got["x1"] != want || got["x2"] != "given" || got["y"] != "" || got["wait.counter.total"] != "1" || got["wait.start.timestamp"] != "" {
			t.Errorf("%s: got %v", mode, got)
		}
	}
}

func TestWaitingGoesOnRoundALoop(t *testing.T) {
	h := proctest.New(t, cache.Wait(), bySignal("expirationDuration: 1 hour"))
	waiting := h.Run(keyed("a")...).One(t, "wait")
	if again := h.Run(waiting).One(t, "wait"); waiting.Attributes["wait.start.timestamp"] == "" || again.Attributes["wait.start.timestamp"] != waiting.Attributes["wait.start.timestamp"] {
		t.Errorf("got %v, then %v", waiting, again)
	}
	waiting.Attributes["wait.start.timestamp"] = "1000"
	expect(t, h.Run(waiting), "expired: a")
}
