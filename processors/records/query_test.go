package records_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func TestQueryRoutesEachResult(t *testing.T) {
	t.Parallel()
	const queries = "dynamic:\n  large: SELECT * FROM FLOWFILE WHERE n > ${least}\n  success: SELECT SUM(n) AS total FROM FLOWFILE\n  none: SELECT n FROM FLOWFILE WHERE n < 0"
	in := csvFile("k,n\n007,1\n008,5\n")
	in.Attributes["least"] = "2"
	result := proctest.New(t, records.Query(), queries).Run(in)
	for relationship, want := range map[string]struct{ content, count string }{
		"large": {"k,n\n008,5\n", "1"}, "success": {"total\n6\n", "1"}, "none": {"n\n", "0"}, "original": {in.Content, ""},
	} {
		got := result.One(t, relationship)
		if got.Content != want.content || got.Attributes["record.count"] != want.count || got.Attributes["QueryRecord.Route"] != relationship {
			t.Errorf("%s has %v, want %v", relationship, got, want)
		}
	}
	result = proctest.New(t, records.Query(), queries+"\nproperties: {Include Zero Record FlowFiles: false}").Run(in)
	if len(result.Files) != 3 || result.Files["none"] != nil {
		t.Errorf("got %v, want no empty result", result.Files)
	}
}

func TestQueryFailsAsAWhole(t *testing.T) {
	t.Parallel()
	in := csvFile("k,n\na,1\n")
	result := proctest.New(t, records.Query(), "dynamic: {good: SELECT k FROM FLOWFILE, bad: SELECT m FROM FLOWFILE}").Run(in)
	check(t, result, in, `!query bad: the input has no column "m"`)
	if got := result.One(t, processors.Failure).Attributes["QueryRecord.Route"]; got != processors.Failure {
		t.Errorf("the route is %q", got)
	}
}

func TestQuerySeesWhatComesLate(t *testing.T) {
	t.Parallel()
	in := jsonFile(strings.Repeat(`{"n": 1, "pad": "`+strings.Repeat("x", 1000)+`"}`+"\n", 1500) + `{"n": 2.5, "late": {"a": "b"}}`)
	for sql, want := range map[string]string{
		"SELECT n, RPATH(late, '/a') AS a FROM FLOWFILE WHERE n > 1": `{"n":2.5,"a":"b"}`,
		"SELECT * FROM FLOWFILE WHERE late.a = 'b'":                  `{"n":2.5,"pad":null,"late":{"a":"b"}}`,
		"SELECT MAX(n) AS n FROM FLOWFILE":                           `{"n":2.5}`,
	} {
		check(t, proctest.New(t, records.Query(), "dynamic:\n  success: "+sql).Run(in), in, want+"\n")
	}
}

func TestQueryNamesTheBadLine(t *testing.T) {
	t.Parallel()
	in := csvFile("k,n\na,1\nb,2,3\n")
	failed := proctest.New(t, records.Query(), "dynamic: {all: SELECT k FROM FLOWFILE LIMIT 1}").Run(in).One(t, processors.Failure)
	if reason := failed.Attributes[flowfile.Failure]; !strings.Contains(reason, "line 3") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestQuerySettings(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"properties: {}":                                                  "it needs a query",
		"dynamic: {a: SELECT FROM WHERE}":                                 "a: syntax error",
		"dynamic: {a: DROP TABLE FLOWFILE}":                               "a: a query must be one SELECT",
		"dynamic: {original: SELECT 1}":                                   "has a relationship of that name",
		"dynamic: {a: SELECT 1}\nproperties: {dbf-default-precision: 39}": "the most is 38",
		"dynamic: {a: SELECT 1}\nproperties: {defaultDecimalScale: 11}":   "cannot exceed",
	} {
		if err := proctest.New(t, records.Query(), settings).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", settings, err, want)
		}
	}
}

func TestQueryConcurrently(t *testing.T) {
	t.Parallel()
	var files []proctest.File
	for i := range 12 {
		// Each has a type of its own, and so needs another function in the database that they share.
		files = append(files, jsonFile(fmt.Sprintf(`{"a":{"f%d":%[1]d}}`+"\n", i)))
		files[i].Attributes["want"] = files[i].Content
	}
	const settings = "dynamic:\n  success: SELECT RPATH(a, '.') AS a FROM FLOWFILE\nschedule: {concurrentTasks: 4}\n"
	writer := "properties: {recordWriter: " + service("JsonRecordSetWriter", "outputGrouping: output-oneline") + "}"
	results := proctest.New(t, records.Query(), settings+writer).Run(files...).Files[processors.Success]
	if len(results) != len(files) || slices.ContainsFunc(results, func(f proctest.File) bool { return f.Content != f.Attributes["want"] }) {
		t.Errorf("got %v", results)
	}
}

func TestQueryReportsABadRecordOnce(t *testing.T) {
	t.Parallel()
	settings := "dynamic:\n  picked: SELECT * FROM FLOWFILE WHERE n > 1\n  total: SELECT SUM(n) AS n FROM FLOWFILE\nproperties: {recordReader: "
	result := proctest.New(t, records.Query(), settings+service("CSVReader", "onBadRecord: fail-record")+"}").Run(csvFile("k,n\na,1\nb,2,3\nc,4\n"))
	for relationship, want := range map[string]string{"picked": "k,n\nc,4\n", "total": "n\n5\n", processors.Failure: "b,2,3\n"} {
		if got := result.One(t, relationship); !strings.HasSuffix(got.Content, want) || got.Attributes["QueryRecord.Route"] != relationship {
			t.Errorf("%s has %v, want %q", relationship, got, want)
		}
	}
}
