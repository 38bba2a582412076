package attributes_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/attributes"
	"github.com/weirflow/weir/processors/proctest"
)

func TestUpdateCounterCountsOnlyWhatIsCommitted(t *testing.T) {
	var in []proctest.File
	for _, pair := range []string{"a 5", "a -7", "b 1", "a 1.5", "b 9223372036854775807"} {
		name, delta, _ := strings.Cut(pair, " ")
		in = append(in, with(values{"name": name, "n": delta}))
	}
	result := proctest.New(t, attributes.UpdateCounter(), "properties: {counterName: '${name}', delta: '${n}'}").Run(in...)
	if want := map[string]int64{"a": -2, "b": 1<<63 - 1}; !maps.Equal(result.Counters, want) || !strings.Contains(result.Log, "overflow") {
		t.Errorf("got %v, want %v and a warning\n%s", result.Counters, want, result.Log)
	}
	if got := strings.Join(result.Unfinished, ""); !strings.Contains(got, `"1.5" is not a whole number`) {
		t.Errorf("unfinished: %s", got)
	}
	wantProblems(t, attributes.UpdateCounter(), values{"properties: {counterName: a, delta: x}": "not a whole number"})
}

func TestCountersAreBounded(t *testing.T) {
	result := proctest.New(t, attributes.UpdateCounter(), "properties: {counterName: '${uuid}'}").Run(make([]proctest.File, 1003)...)
	if len(result.Counters) != 1001 || result.Counters["(others)"] != 3 {
		t.Errorf("got %d counters, and %d others", len(result.Counters), result.Counters["(others)"])
	}
}
