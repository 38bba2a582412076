package control_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/control"
	"github.com/weirflow/weir/processors/proctest"
)

type attributes = map[string]string

// letters gives a FlowFile for each letter, which is its content and its attribute letter.
func letters(text string) (files []proctest.File) {
	for _, letter := range strings.Split(text, "") {
		files = append(files, proctest.File{Content: letter, Attributes: attributes{"letter": letter}})
	}
	return files
}

// routes gives such as "1:ac 2:b".
func routes(r proctest.Result) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		part := name + ":"
		for _, f := range r.Files[name] {
			part += f.Content
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestRoutes(t *testing.T) {
	const exceeding = `rateExceededStrategy: "Route to 'rate exceeded'", timeDuration: 1 hour`
	for _, c := range []struct {
		typ                *processors.Type
		settings, in, want string
	}{
		{control.Distribute(), "properties: {numberOfRelationships: 3}", "abcdefg", "1:adg 2:be 3:cf"},
		{control.Distribute(), "properties: {numberOfRelationships: 2}\ndynamic: {1: 3}", "abcdefg", "1:abcefg 2:d"},
		{control.Distribute(), "properties: {numberOfRelationships: 2, distributionStrategy: next available}", "abc", "1:ac 2:b"},
		{control.Distribute(), "properties: {numberOfRelationships: 2, distributionStrategy: overflow}", "abc", "1:abc"},
		{control.Duplicate(), "properties: {numberOfCopies: 0}", "ab", "success:ab"},
		{control.Duplicate(), `properties: {numberOfCopies: "${letter}"}`, "2x1", "failure:x success:22211"},
		{control.Rate(), "properties: {maximumRate: 2 B, " + exceeding + "}", "abc", "rate exceeded:c success:ab"},
		{control.Rate(), "properties: {rateControlCriteria: flowfile count, maximumRate: 1, groupingAttribute: letter, " + exceeding + "}", "abab", "rate exceeded:ab success:ab"},
		{control.Rate(), "properties: {rateControlCriteria: attribute value, rateControlledAttribute: letter, maximumRate: 5, " + exceeding + "}", "3x041", "failure:x0 rate exceeded:1 success:34"},
		{control.Rate(), "properties: {rateControlCriteria: data rate or flowfile count, maximumDataRate: 1 KB, maximumFlowFileRate: 1, " + exceeding + "}", "ab", "rate exceeded:b success:a"},
		{control.Rate(), "properties: {rateControlCriteria: flowfile count, maximumRate: 2, timeDuration: 5 ms}", "abcdefg", "success:abcdefg"},
		{control.Rate(), "properties: {rateControlCriteria: flowfile count, maximumRate: 1, timeDuration: 5 ms, groupingAttribute: letter}", "aaaa", "success:aaaa"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			if got := routes(proctest.New(t, c.typ, c.settings).Run(letters(c.in)...)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestInvalidSettings(t *testing.T) {
	for _, c := range []struct {
		typ            *processors.Type
		settings, want string
	}{
		{control.Distribute(), "properties: {numberOfRelationships: 5000}", "the most is 1000"},
		{control.Distribute(), "dynamic: {2: 1}", "from 1 to 1"},
		{control.Distribute(), "dynamic: {1: 0}", "the least is 1"},
		{control.Duplicate(), "properties: {numberOfCopies: many}", "not a whole number"},
		{control.Rate(), "properties: {maximumRate: fast}", "a size such as"},
		{control.Rate(), "properties: {rateControlCriteria: flowfile count, maximumRate: 1 MB}", "a whole number"},
		{control.Rate(), "properties: {rateControlCriteria: attribute value, maximumRate: 1}", "rateControlledAttribute"},
		{control.Retry(), "properties: {maximumRetries: -1}", "the least is 0"},
	} {
		if err := proctest.New(t, c.typ, c.settings).Problems(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.settings, err, c.want)
		}
	}
}

func TestHeldFlowFilesWaitForThePeriod(t *testing.T) {
	start := time.Now()
	proctest.New(t, control.Rate(), "properties: {rateControlCriteria: flowfile count, maximumRate: 2, timeDuration: 100 ms}").Run(letters("abcde")...)
	if spent := time.Since(start); spent < 200*time.Millisecond {
		t.Errorf("five FlowFiles passed in %s", spent)
	}
}

func TestCopiesSpanCommits(t *testing.T) {
	files := proctest.New(t, control.Duplicate(), "properties: {numberOfCopies: 4500}").Run(letters("a")...).Files[processors.Success]
	ids, indexes := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		ids[f.Attributes[flowfile.UUID]], indexes[f.Attributes["copy.index"]] = true, true
	}
	if len(files) != 4501 || len(ids) != 4501 || len(indexes) != 4501 || !indexes["0"] || !indexes["4500"] {
		t.Errorf("got %d FlowFiles with %d UUIDs and %d indexes", len(files), len(ids), len(indexes))
	}
}

func TestRetry(t *testing.T) {
	const count, owner = "flowfile.retries", "flowfile.retries.uuid"
	for _, c := range []struct {
		settings     string
		in           attributes
		relationship string
		want         attributes
	}{
		{"", nil, "retry", attributes{count: "1", owner: "subject"}},
		{"", attributes{count: "2", owner: "subject"}, "retry", attributes{count: "3"}},
		{`dynamic: {why: "after ${flowfile.retries}"}`, attributes{count: "3", owner: "subject"}, "retries_exceeded", attributes{count: "", owner: "", "why": "after 3"}},
		{"", attributes{count: "x"}, "retry", attributes{count: "1"}},
		{"properties: {failOnNonnumericalOverwrite: true}", attributes{count: "x"}, "failure", attributes{count: "x"}},
		{"", attributes{count: "2", owner: "other"}, "failure", attributes{count: "2"}},
		{"properties: {reuseMode: Reset Reuse}", attributes{count: "3", owner: "other"}, "retry", attributes{count: "1", owner: "subject"}},
		{`properties: {retryAttribute: n, maximumRetries: "${most}"}`, attributes{"n": "3", "most": "4"}, "retry", attributes{"n": "4", count: ""}},
	} {
		got := proctest.New(t, control.Retry(), c.settings).Run(proctest.File{Attributes: c.in}).One(t, c.relationship).Attributes
		for name, want := range c.want {
			if got[name] != want {
				t.Errorf("%s with %v: %s is %q, want %q", c.settings, c.in, name, got[name], want)
			}
		}
	}
}

func TestMonitorReportsSilenceAndItsEnd(t *testing.T) {
	has := func(relationship string, n int) func(proctest.Result) bool {
		return func(r proctest.Result) bool { return len(r.Files[relationship]) >= n }
	}
	h := proctest.New(t, control.Monitor(), "properties: {thresholdDuration: 20 ms, continuallySendMessages: true, resetStateOnRestart: false, copyAttributes: true}")
	silence := h.RunUntil(has("inactive", 3)).Files["inactive"]
	first, second := silence[0].Attributes, silence[1].Attributes
	if lasted, _ := strconv.Atoi(second["inactivityDurationMillis"]); lasted < 40 || first["inactivityStartMillis"] != second["inactivityStartMillis"] {
		t.Errorf("got %v and %v", first, second)
	}
	if !strings.HasSuffix(silence[0].Content, "inactive for 0 minutes") {
		t.Errorf("got %q", silence[0].Content)
	}
	result := h.Run(letters("ab")...)
	if got := result.One(t, "activity.restored").Attributes; got["letter"] != "a" || got["inactivityStartMillis"] != first["inactivityStartMillis"] || len(result.Files[processors.Success]) != 2 {
		t.Errorf("got %v", result.Files)
	}
}

func TestMonitorWaitsForAFirstFlowFile(t *testing.T) {
	h := proctest.New(t, control.Monitor(), "properties: {thresholdDuration: 1 ms, waitForActivity: true}")
	result := h.RunUntil(func(r proctest.Result) bool { return r.Files["inactive"] != nil }, letters("a")...)
	if result.Files[processors.Success] == nil || result.Files["activity.restored"] != nil {
		t.Errorf("got %v", result.Files)
	}
}
