package recordsets_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/recordsets"
)

func merge(t *testing.T, properties string, files ...proctest.File) proctest.Result {
	t.Helper()
	return proctest.New(t, recordsets.Merge(), "properties: {"+properties+"}").Run(files...)
}

func named(name string, contents ...string) (files []proctest.File) {
	for _, content := range contents {
		files = append(files, proctest.Named(name, content))
	}
	return files
}

// with gives each file one of the values, unless that is empty.
func with(files []proctest.File, name string, values ...string) []proctest.File {
	for i, value := range values {
		if value != "" {
			files[i].Attributes[name] = value
		}
	}
	return files
}

func asFragments(files []proctest.File) []proctest.File {
	for i, f := range files {
		f.Attributes["fragment.identifier"], f.Attributes["fragment.index"], f.Attributes["fragment.count"] = "set", strconv.Itoa(i), strconv.Itoa(len(files))
	}
	return files
}

// rows returns CSV files with one number each.
func rows(count int) (files []proctest.File) {
	for n := range count {
		files = append(files, proctest.Named("a.csv", fmt.Sprintf("n\n%d\n", n)))
	}
	return files
}

func TestMergeChangesNoValue(t *testing.T) {
	long := strings.Repeat("{\"a\":1}\n", 1000)
	for name, c := range map[string]struct {
		inputs []proctest.File
		want   []string
	}{
		"a code after a number":  {named("a.csv", "id\n7\n", "id\n007\n"), []string{"id\n7\n007\n"}},
		"a word beside TRUE":     {named("a.csv", "v\nTRUE\n", "v\nmaybe\n"), []string{"v\nTRUE\nmaybe\n"}},
		"a long id and a double": {named("a.csv", "v\n9007199254740993\n", "v\n1.50\n"), []string{"v\n9007199254740993\n1.50\n"}},
		"columns in other order": {named("a.csv", "a,b\n1,x\n", "b;a\ny;02\n"), []string{"a,b\n1,x\n02,y\n"}},
		"decimal commas later":   {named("a.csv", "a;b\n1;x\n", "a;b\n1,5;y\n"), []string{"a;b\n1;x\n1,5;y\n"}},
		"other columns":          {named("a.csv", "a\n1\n", "a,b\n2,3\n", "a\n4\n"), []string{"a\n1\n4\n", "a,b\n2,3\n"}},
		"only a header":          {named("a.csv", "a\n", "a\n1\n", "a\n"), []string{"a\n1\n"}},
		"a late field":           {named("a.json", `[{"a":1}]`, `{"a":"007","b":{"c":1}}`, `{"b":{"d":2}}`), []string{`[{"a":1,"b":null},{"a":"007","b":{"c":1,"d":null}},{"a":null,"b":{"c":null,"d":2}}]`}},
		"names that look alike":  {named("a.json", `[{"a b":1}]`, `{"A_B":2}`), []string{`[{"a b":1,"A_B":null},{"a b":null,"A_B":2}]`}},
		"a field late in a file": {named("a.jsonl", `{"a":2}`, long+`{"b":3}`), []string{"{\"a\":2,\"b\":null}\n" + strings.ReplaceAll(long, "}", `,"b":null}`) + "{\"a\":null,\"b\":3}\n"}},
		"other formats":          {append(named("a.csv", "a\n1\n"), named("a.json", `[{"a":2}]`)...), []string{"a\n1\n", `[{"a":2}]`}},
	} {
		result := merge(t, "", c.inputs...)
		wantFailures(t, result)
		want(t, name, contents(result.Files["merged"]), c.want...)
	}
}

const toJSON = "recordWriter: {type: JsonRecordSetWriter}"

func avroFile(t *testing.T, fields, json string) proctest.File {
	t.Helper()
	schema := `{"type":"record","name":"r","fields":[` + fields + `]}`
	return convert(t, "recordWriter: {type: AvroRecordSetWriter, properties: {schemaText: '"+schema+"'}}", proctest.Named("a.json", json))[0]
}

func TestFragmentsGetASchemaThatHoldsAll(t *testing.T) {
	field := func(typ string) string { return `{"name":"v","type":` + typ + `}` }
	decimal := func(precision, scale int) string {
		return field(fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale))
	}
	for _, c := range []struct{ firstFields, first, secondFields, second, want string }{
		{field(`"long"`), `{"v":7}`, field(`"string"`), `{"v":"007"}`, `[{"v":7},{"v":"007"}]`},
		{field(`"int"`), `{"v":7}`, field(`["null","long"]`), `{"v":9007199254740993}{"v":null}`, `[{"v":7},{"v":9007199254740993},{"v":null}]`},
		{field(`"double"`), `{"v":0.5}`, field(`"long"`), `{"v":9007199254740993}`, `[{"v":0.5},{"v":9007199254740993}]`},
		{decimal(5, 0), `{"v":99999}`, decimal(3, 3), `{"v":0.125}`, `[{"v":99999.000},{"v":0.125}]`},
		{field(`"long"`), `{"v":1}`, `{"name":"w","type":"long"}`, `{"w":2}`, `[{"v":1,"w":null},{"v":null,"w":2}]`},
		{field(`{"type":"enum","name":"e","symbols":["a"]}`), `{"v":"a"}`, field(`{"type":"enum","name":"e","symbols":["b"]}`), `{"v":"b"}`, `[{"v":"a"},{"v":"b"}]`},
		{field(`{"type":"array","items":"long"}`), `{"v":[1]}`, field(`{"type":"array","items":"boolean"}`), `{"v":[true]}`, `[{"v":[1]},{"v":[true]}]`},
		{
			field(`["null","r"]`), `{"v":{"v":null}}`, field(`["null","r"]`) + `,{"name":"w","type":"long"}`, `{"v":{"v":null,"w":1},"w":2}`,
			`[{"v":{"v":null,"w":null},"w":null},{"v":{"v":null,"w":1},"w":2}]`,
		},
	} {
		files := asFragments([]proctest.File{avroFile(t, c.firstFields, c.first), avroFile(t, c.secondFields, c.second)})
		result := merge(t, "mergeStrategy: Defragment", files...)
		wantFailures(t, result)
		want(t, c.secondFields, contents(convert(t, toJSON, result.Files["merged"]...)), c.want)
	}
	mixed := asFragments(append(named("a.csv", "a\n7\n", "b,a\n1,007\n"), named("a.json", `{"a":true}`)...))
	want(t, "mixed formats", contents(merge(t, "mergeStrategy: Defragment, "+toJSON, mixed...).Files["merged"]), `[{"a":"7","b":null},{"a":"007","b":1},{"a":true,"b":null}]`)

	long, text := avroFile(t, field(`"long"`), `{"v":7}`), avroFile(t, field(`"string"`), `{"v":"007"}`)
	want(t, "bin-packing", contents(merge(t, toJSON, long, text, long).Files["merged"]), `[{"v":7},{"v":7}]`, `[{"v":"007"}]`)
}

func TestWhenABinIsComplete(t *testing.T) {
	const full, ended, tooMany = "Bin is full", "End of input", "Maximum number of bins has been exceeded"
	for _, c := range []struct {
		properties       string
		groups           []string
		numbers, reasons []string
	}{
		{"", nil, []string{"01234"}, []string{ended}},
		{"minimumNumberOfRecords: 1000", nil, []string{"01234"}, []string{ended}},
		{"max-records: 2", nil, []string{"01", "23", "4"}, []string{full, full, ended}},
		{"maximumBinSize: 9 B", nil, []string{"012", "34"}, []string{full, ended}},
		{"maximumNumberOfRecords: 1, minimumBinSize: 16 B", nil, []string{"0123", "4"}, []string{full, ended}},
		{"correlationAttributeName: g", []string{"a", "b", "", "a", "b"}, []string{"03", "14", "2"}, []string{ended, ended, ended}},
		{"correlationAttributeName: g, maximumNumberOfBins: 2", []string{"a", "b", "a", "c", "b"}, []string{"02", "14", "3"}, []string{tooMany, ended, ended}},
	} {
		result := merge(t, c.properties, with(rows(5), "g", c.groups...)...)
		var numbers []string
		for _, content := range contents(result.Files["merged"]) {
			numbers = append(numbers, strings.ReplaceAll(content[1:], "\n", ""))
		}
		want(t, c.properties, numbers, c.numbers...)
		want(t, c.properties, attribute(result.Files["merged"], "merge.completion.reason"), c.reasons...)
	}
	for _, properties := range []string{"minimumNumberOfRecords: 1001", "minimumBinSize: 2 MB, maximumBinSize: 1 MB"} {
		if proctest.New(t, recordsets.Merge(), "properties: {"+properties+"}").Problems() == nil {
			t.Errorf("%s is accepted", properties)
		}
	}
}

func TestMergedAttributes(t *testing.T) {
	for strategy, some := range map[string]string{"Keep Only Common Attributes": "", "Keep All Unique Attributes": "1"} {
		files := named("a.csv", "n,m\n1,1\n,\n2,2\n", "n,m\n,\n3,3\n")
		files = with(with(with(files, "same", "x", "x"), "differs", "x", "y"), "some", "", "1")
		result := merge(t, "attributeStrategy: "+strategy, files...)
		got := result.One(t, "merged").Attributes
		for name, value := range map[string]string{
			"same": "x", "differs": "", "some": some, "filename": "a.csv", "record.count": "3", "merge.count": "2", "mime.type": "text/csv", "csv.skipped.blank.rows": "2",
		} {
			want(t, strategy+": "+name, []string{got[name]}, value)
		}
		if _, err := strconv.Atoi(got["merge.bin.age"]); err != nil {
			t.Error(err)
		}
		want(t, "merge.uuid", attribute(result.Files["original"], "merge.uuid"), got["uuid"], got["uuid"])
		want(t, "originals", contents(result.Files["original"]), contents(files)...)
	}
}

const toLongs = `recordWriter: {type: CSVRecordSetWriter, properties: {schemaText: '{"type":"record","name":"r","fields":[{"name":"n","type":"long"}]}'}}`

func TestABadInputFailsWithoutItsBin(t *testing.T) {
	result := merge(t, toLongs, named("a.csv", "n,m\n1,a\n", "n,m\n1,2,3\n", "n,m\n2,b\nx,c\n", "n,m\n3,d\n")...)
	wantFailures(t, result, "line 2: the row has 3 cells", `line 3, column n: "x" is not a long`)
	want(t, "failed", contents(result.Files[processors.Failure]), "n,m\n1,2,3\n", "n,m\n2,b\nx,c\n")
	if f := result.One(t, "merged"); f.Content != "n\n1\n3\n" || f.Attributes["merge.count"] != "2" || f.Attributes["record.dropped.fields"] != "m" {
		t.Errorf("got %v", f)
	}
	wantFailures(t, merge(t, toLongs, named("a.csv", "n\nx\n", "n\ny\n")...), `"x" is not`, `"y" is not`)
}

func TestFaultySetsOfFragments(t *testing.T) {
	set := func(count int) []proctest.File { return asFragments(rows(count)) }
	for _, c := range []struct {
		properties string
		files      []proctest.File
		merged     int
		failures   []string
	}{
		{"", rows(1), 0, []string{"it has no fragment.identifier"}},
		{"", with(set(2), "fragment.count", " ", "2"), 1, nil},
		{"", with(set(1), "fragment.count", " "), 0, []string{"none of its fragments had a fragment.count"}},
		{"", with(set(1), "fragment.count", "-1"), 0, []string{`fragment.count is "-1"`}},
		{"", with(set(1), "fragment.count", "0"), 0, []string{"fragment.count is 0"}},
		{"", with(set(1), "fragment.count", "1000001"), 0, []string{"at most 1,000,000"}},
		{"", with(set(2), "fragment.count", "2", "3"), 0, []string{"an earlier fragment of its set says 2", "lacks fragment.index 1"}},
		{"", append(set(2)[:1], set(2)...), 1, []string{"already has a FlowFile with fragment.index 0"}},
		{"", set(6)[1:3], 0, []string{"at the end of the run: only 2 of its 6 fragments had come; it lacks fragment.index 0, 3-5", "0, 3-5"}},
		{"maximumNumberOfBins: 1", with(set(2), "fragment.identifier", "a", "b"), 0, []string{"more than maximumNumberOfBins", "the set b"}},
		{"", asFragments(named("a.csv", "a,b\n1,2\n", "a,b\n1,2,3\n")), 0, []string{"another fragment of its set failed, with fragment.index 1: line 2", "line 2"}},
	} {
		result := merge(t, "mergeStrategy: Defragment, "+c.properties, c.files...)
		if wantFailures(t, result, c.failures...); len(result.Files["merged"]) != c.merged {
			t.Errorf("%q: %d were merged", c.failures, len(result.Files["merged"]))
		}
	}
}

func TestARollbackLosesAndRepeatsNothing(t *testing.T) {
	const count = 2500
	h := proctest.New(t, recordsets.Merge(), "properties: {maximumNumberOfRecords: 700}")
	sessions := 0
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		err := p.Process(ctx, s)
		if sessions++; sessions == 2 || sessions == 9 {
			return errors.New("the commit failed")
		}
		return err
	}
	result := h.Run(rows(count)...)
	wantFailures(t, result)
	wantEachOnce(t, contents(result.Files["merged"]), count)
}

// wantEachOnce expects merged CSV files to have the numbers below count.
func wantEachOnce(t *testing.T, merged []string, count int) {
	t.Helper()
	seen := make([]int, count)
	for _, cell := range strings.Fields(strings.Join(merged, "")) {
		if n, err := strconv.Atoi(cell); err == nil {
			seen[n]++
		}
	}
	for n, times := range seen {
		if times != 1 {
			t.Fatalf("%d was merged %d times", n, times)
		}
	}
}
