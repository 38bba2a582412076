package recordsets_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
	"github.com/weirflow/weir/processors/recordsets"
)

func contents(files []proctest.File) (list []string) {
	for _, f := range files {
		list = append(list, f.Content)
	}
	return list
}

func attribute(files []proctest.File, name string) (list []string) {
	for _, f := range files {
		list = append(list, f.Attributes[name])
	}
	return list
}

func want(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %.300q, want %.300q", what, got, want)
	}
}

// wantFailures expects one failed FlowFile for each part of a reason.
func wantFailures(t *testing.T, result proctest.Result, parts ...string) {
	t.Helper()
	reasons := attribute(result.Files[processors.Failure], "record.error.message")
	if !slices.EqualFunc(reasons, parts, strings.Contains) || result.Unfinished != nil {
		t.Errorf("failures: got %q, want %q; unfinished: %q", reasons, parts, result.Unfinished)
	}
}

func convert(t *testing.T, properties string, files ...proctest.File) []proctest.File {
	t.Helper()
	result := proctest.New(t, records.Convert(), "properties: {"+properties+"}").Run(files...)
	wantFailures(t, result)
	return result.Files[processors.Success]
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		size, name, input string
		want              []string
		failure           string
	}{
		{size: "2", name: "a.csv", input: "id\n007\n7\n8\n", want: []string{"id\n007\n7\n", "id\n8\n"}},
		{size: "2", name: "a.csv", input: "a;b\n1,5;x\n2;y\n", want: []string{"a;b\n1,5;x\n2;y\n"}},
		{size: "1", name: "a.json", input: `[{"a":1},{"b":2}]`, want: []string{`[{"a":1,"b":null}]`, `[{"a":null,"b":2}]`}},
		{size: "5000", name: "a.jsonl", input: `{"a":1}`, want: []string{"{\"a\":1}\n"}},
		{size: "1", name: "a.csv", input: "id\n"},
		{size: "1", name: "a.csv", input: "a,b\n1,2\n3,4,5\n", failure: "line 3"},
		{size: "1000", name: "a.csv", input: "a,b\n" + strings.Repeat("1,2\n", 200_000) + "3,4,5\n", failure: "line 200002"},
		{size: "1", name: "a.csv", input: "a\n" + strings.Repeat("1\n", 1200), want: slices.Repeat([]string{"a\n1\n"}, 1200)},
		{size: "${filename}", name: "a.csv", input: "a\n1\n", failure: `recordsPerSplit: "a.csv" is not a whole number`},
	} {
		result := proctest.New(t, recordsets.Split(), fmt.Sprintf("properties: {recordsPerSplit: %q}", c.size)).Run(proctest.Named(c.name, c.input))
		want(t, "splits", contents(result.Files["splits"]), c.want...)
		if c.failure != "" {
			wantFailures(t, result, c.failure)
		} else if f := result.One(t, "original"); f.Content != c.input || f.Attributes["fragment.count"] != strconv.Itoa(len(c.want)) {
			t.Errorf("the original is %v", f)
		}
	}
	if proctest.New(t, recordsets.Split(), "properties: {recordsPerSplit: 0}").Problems() == nil {
		t.Error("0 records per split are accepted")
	}
}

func TestSplitSendsBadRecordsOnceThoughItCutsTwice(t *testing.T) {
	h := proctest.New(t, recordsets.Split(), "properties: {recordsPerSplit: 1, recordReader: {type: CSVReader, properties: {onBadRecord: fail-record}}}")
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		return errors.Join(os.RemoveAll(filepath.Join(s.TempDir(), "parts")), p.Process(ctx, s))
	}
	input := proctest.Named("a.csv", "a,b\n1,2\n3,4,5\n"+strings.Repeat("1,2\n", 1000))
	input.Attributes["record.error.message"] = "an old one"
	result := h.Run(input)
	wantFailures(t, result, "line 3")
	for name, value := range map[string]string{"record.bad.count": "1", "record.error.message": "", "mime.type": "text/csv"} {
		want(t, name, attribute(result.Files["splits"], name), slices.Repeat([]string{value}, 1001)...)
	}
}

func TestSplitNumbersItsParts(t *testing.T) {
	result := proctest.New(t, recordsets.Split(), "properties: {recordsPerSplit: 2}").Run(proctest.Named("a.csv", "n\n1\n2\n3\n"))
	id := result.One(t, "original").Attributes["fragment.identifier"]
	if id == "" {
		t.Error("the original has no identifier")
	}
	for name, values := range map[string][]string{
		"fragment.identifier": {id, id}, "fragment.index": {"0", "1"}, "fragment.count": {"2", "2"},
		"segment.original.filename": {"a.csv", "a.csv"}, "record.count": {"2", "1"}, "mime.type": {"text/csv", "text/csv"},
	} {
		want(t, name, attribute(result.Files["splits"], name), values...)
	}
}

// randomTable has columns that look like one type in most stretches, and need not be.
func randomTable(random *rand.Rand, rows int) string {
	cells := [][]string{
		{"7", "-12", "0"}, {"007", "+49"}, {"1.50", "2.25"}, {"TRUE", "false"}, {"2024-03-15"},
		{"100000000000000000001"}, {"31e4"}, {"tea", `"a,b"`}, {""},
	}
	var usual, rare [4]int
	for i := range usual {
		usual[i], rare[i] = random.IntN(len(cells)), random.IntN(len(cells))
	}
	var text strings.Builder
	text.WriteString("n,a,b,c,d\n")
	for row := range rows {
		text.WriteString(strconv.Itoa(row))
		for i, kind := range usual {
			if random.IntN(8) == 0 {
				kind = rare[i]
			}
			text.WriteString("," + cells[kind][random.IntN(len(cells[kind]))])
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func TestSplitThenMergeGivesTheInput(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 1))
	for _, writer := range []string{"CSVRecordSetWriter", "JsonRecordSetWriter", "XMLRecordSetWriter", "AvroRecordSetWriter"} {
		var inputs []proctest.File
		for i := range 12 {
			f := proctest.Named(fmt.Sprintf("%02d.csv", i), randomTable(random, 1+random.IntN(30)))
			f.Attributes["size"] = strconv.Itoa(1 + random.IntN(6))
			inputs = append(inputs, f)
		}
		inputs = convert(t, "recordWriter: {type: "+writer+"}", inputs...)
		parts := proctest.New(t, recordsets.Split(), `properties: {recordsPerSplit: "${size}"}`).Run(inputs...).Files["splits"]
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		result := proctest.New(t, recordsets.Merge(), "properties: {mergeStrategy: Defragment, maximumNumberOfBins: 12}").Run(parts...)
		wantFailures(t, result)
		got := result.Files["merged"]
		slices.SortFunc(got, func(a, b proctest.File) int {
			return strings.Compare(a.Attributes["filename"], b.Attributes["filename"])
		})
		if writer == "AvroRecordSetWriter" {
			// The blocks differ.
			got, inputs = convert(t, "recordWriter: {type: JsonRecordSetWriter}", got...), convert(t, "recordWriter: {type: JsonRecordSetWriter}", inputs...)
		}
		want(t, writer, contents(got), contents(inputs)...)
	}
}
