package records_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func sifting(typ, properties string) string {
	return toLines + ", recordReader: " + service(typ, "onBadRecord: fail-record, "+properties)
}

func TestBadRecordsFailOnTheirOwn(t *testing.T) {
	const good = "{\"a\":1,\"b\":\"x\"}\n{\"a\":3,\"b\":\"z\"}\n"
	typed := schemaText("a", `"int"`, "b", `"string"`)
	for name, c := range map[string]struct {
		typ, properties, in, bad string
		reasons                  []string
	}{
		"long row":       {"CSVReader", "", "a,b\n1,x\n007,y,y\n3,z\n", "a,b\n007,y,y\n", []string{"line 3: the row has 3 cells"}},
		"title and CRLF": {"CSVReader", typed, "Sales\r\n\r\na;b\r\n1;x\r\nq;\"y\r\ny\"\r\n3;z\r\n4;", "a;b\r\nq;\"y\r\ny\"\r\n4;", []string{`line 5, column a: "q" is not an int`, "line 8, column b: it has no value"}},
		"stray quotes":   {"CSVReader", "", "a,b\n2,\"5\" disk\"\n1,x\n\"Bob\" S,y\n3,\"z\"\n", "a,b\n2,\"5\" disk\"\n\"Bob\" S,y\n", []string{"line 2: cell 2 goes on", "line 4: cell 1 goes on"}},
		"open quote":     {"CSVReader", "", "a,b\n1,x\n3,z\n4,\"cut\n5,y", "a,b\n4,\"cut\n5,y", []string{"line 4: a quote is opened"}},
		"no header":      {"CSVReader", typed + ", treatFirstLineAsHeader: false", "1;x\n2,5;y\n3;z\n", "sep=;\n2,5;y\n", []string{"line 2, column a"}},
		"character set":  {"CSVReader", typed + ", characterSet: GBK", "a,b\n1,x\n\xbf\xcd,y\n3,z\n", "\ufeffa,b\n客,y\n", []string{`line 3, column a: "客"`}},
		"lines": {
			"JsonTreeReader", "", "{\"a\":[\n{\"a\":1,\"b\":\"x\"}\n\n{\"c\":1},\"b\":2}\n{\"a\":3,\n \"b\":\"z\"}\n{\"a\":1,\"a\":2}\n{\"a\":4",
			"{\"a\":[\n{\"c\":1},\"b\":2}\n{\"a\":1,\"a\":2}\n{\"a\":4\n",
			[]string{"line 1: the JSON is cut short", "line 4: this is not valid JSON", `line 7: an object has the name "a" twice`, "line 8: the JSON is cut short"},
		},
		"no object": {"JsonTreeReader", "", "{\"a\":1,\"b\":\"x\"}\nnull\n{\"a\":3,\n\"b\":\"z\"}", "null\n", []string{"line 2: a record must be a JSON object"}},
		"log text":  {"JsonTreeReader", "", "{\"a\":1,\"b\":\"x\"}\r\npanic\r\n  {\"in\":1}\r\n{\"a\":3,\"b\":\"z\"}", "panic\r\n  {\"in\":1}\n", []string{"line 2: this is not valid JSON"}},
		"array":     {"JsonTreeReader", typed, `[5, {"a":1,"b":"x"}, {"a":2}, {"a":3,"b":"z"}]`, "[\n5,\n{\"a\":2}\n]\n", []string{"must be a JSON object", "column b"}},
		"nested": {
			"JsonTreeReader", typed + ", startingFieldStrategy: NESTED_FIELD, startingFieldName: r", `{"r":[{"a":1,"b":"x"},{"a":2},{"a":3,"b":"z"}]}`,
			"{\"r\":[\n{\"a\":2}\n]}\n", []string{"column b"},
		},
		"XML": {
			"XMLReader", typed, "<n:r xmlns:n='u'><x a='1' b='x'/>\n<n:x a='2.5'><b>&lt;</b></n:x><x a='3' b='z'/></n:r>",
			"<n:r xmlns:n='u'>\n<n:x a='2.5'><b>&lt;</b></n:x>\n</n:r>\n", []string{"line 2, column a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := run(t, records.Convert(), sifting(c.typ, c.properties), proctest.Named("in.txt", c.in))
			count, passed, bad := fmt.Sprint(len(c.reasons)), result.One(t, processors.Success), result.One(t, processors.Failure)
			if passed.Content != good || passed.Attributes["record.bad.count"] != count || passed.Attributes[flowfile.Filename] != "in.txt" {
				t.Errorf("success has %q", passed)
			}
			reasons := strings.Split(bad.Attributes["record.error.details"], "\n")
			if bad.Content != c.bad || bad.Attributes[flowfile.Filename] != "in.bad.txt" || !slices.EqualFunc(reasons, c.reasons, strings.Contains) {
				t.Errorf("failure has %q", bad)
			}
			// Replayed without a repair, they fail again and nothing else comes out.
			check(t, run(t, records.Convert(), sifting(c.typ, c.properties), bad), bad, "!"+c.reasons[0][strings.LastIndexAny(c.reasons[0], ":,")+1:])
		})
	}
}

func TestBadBinaryRecordsKeepTheirSchema(t *testing.T) {
	for _, format := range []string{"Avro", "Parquet"} {
		in := run(t, records.Convert(), "recordWriter: {type: "+format+"RecordSetWriter}", csvFile("a,b\n1,x\n2.5,y\n3,z\n")).One(t, processors.Success)
		result := run(t, records.Convert(), sifting(format+"Reader", schemaText("a", `"int"`)), in)
		bad := result.One(t, processors.Failure)
		if got := result.One(t, processors.Success).Content; got != "{\"a\":1}\n{\"a\":3}\n" || !strings.HasPrefix(bad.Attributes["record.error.details"], "record 2, column a") {
			t.Errorf("got %q", result.Files)
		}
		check(t, run(t, records.Convert(), toLines, bad), bad, "{\"a\":2.5,\"b\":\"y\"}\n")
	}
}

func TestWhatCannotBePassedOverFailsTheFlowFile(t *testing.T) {
	for _, c := range []struct{ typ, properties, in, want string }{
		{"CSVReader", "", "a,b\n1,x\n2,\"say \"hi\" and\n3,more\n4,end\"\n", "line 3: a cell goes on after its closing quote"},
		{"CSVReader", "", "a,b\n1,x\n2,\"say \"hi\" and\n3,more\n\"\n", "it may reach to line 5"},
		{"CSVReader", "", "a,b\n1,x\n2,\xe9\n", "line 3: the text does not decode"},
		{"CSVReader", "maxBadRecords: 1", "a,b\n1,x\n1,2,3\n1,2,3\n", "maxBadRecords, 1"},
		{"JsonTreeReader", "", "{\"a\":1}\n{\"a\":\"\xe9\"}\n", "line 2: the text does not decode"},
		{"JsonTreeReader", "", "[\n{\"a\":1}\n", "cut short"},
		{"JsonTreeReader", "", "{\"all\":[\n{\"a\":oops},\n{\"a\":1}\n]}", "line 2: this is not valid JSON"},
		{"XMLReader", "", "<r><x a='1'/><x></r>", "not valid XML"},
	} {
		in := proctest.Named("in", c.in)
		check(t, run(t, records.Convert(), sifting(c.typ, c.properties), in), in, "!"+c.want)
	}
}

func TestGoodInputIsReadTheSame(t *testing.T) {
	for _, text := range []string{
		"{\"all\":[\n{\"a\":1}\n]}", "{\"all\":[\n" + strings.Repeat("{\"a\":1}\n,\n", 60) + "{}\n]}",
		"{\"a\":1}\n{\n\"a\":2\n}", "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n", "\n[\n{\"a\":1}\n]", " ",
	} {
		in := proctest.Named("in.json", text)
		want := run(t, records.Convert(), toLines, in).One(t, processors.Success)
		check(t, run(t, records.Convert(), sifting("JsonTreeReader", ""), in), in, want.Content)
	}
}

func rescanner() *processors.Type {
	spec := processors.Spec{Type: "Rescan", Summary: "Reads twice.", Relationships: []processors.Relationship{{Name: processors.Success}, {Name: processors.Failure}}}
	return processors.Define(spec, func(c struct{ processors.RecordIO }) (processors.Processor, error) {
		return processors.EachRecordSet(c.RecordIO, func(_ context.Context, j *processors.RecordJob) error {
			return j.Rescan(func(in record.Batches) error { return record.Each(in, j.Output(processors.Success, in.Schema()).Write) })
		}), nil
	})
}

// The input spans several chunks, and its last row overturns the inferred schema.
func TestEveryRecordGoesOneWayOnce(t *testing.T) {
	for _, c := range []struct{ typ, head, good, bad, last string }{
		{"CSVReader", "n,s\n", "%d,some text\n", "%d,a,b\n", "last,x\n"},
		{"JsonTreeReader", "", "{\"n\":%d,\"s\":1}\n", "{\"n\":%d,\n", "{\"n\":\"last\",\"s\":1}\n"},
	} {
		r := rand.New(rand.NewPCG(1, 1))
		var in, good, bad strings.Builder
		var lines []string
		for i := range 9000 {
			row, side := fmt.Sprintf(c.good, i), &good
			if r.IntN(6) == 0 {
				row, side = fmt.Sprintf(c.bad, i), &bad
				lines = append(lines, fmt.Sprint("line ", i+1+strings.Count(c.head, "\n")))
			}
			in.WriteString(row)
			side.WriteString(row)
		}
		result := run(t, rescanner(), "recordReader: "+service(c.typ, "onBadRecord: fail-record"), proctest.Named("in.x", c.head+in.String()+c.last))
		var failed string
		var names, places []string
		for _, f := range result.Files[processors.Failure] {
			failed, names = failed+strings.TrimPrefix(f.Content, c.head), append(names, f.Attributes[flowfile.Filename])
			for reason := range strings.Lines(f.Attributes["record.error.details"]) {
				place, _, _ := strings.Cut(reason, ":")
				places = append(places, place)
			}
		}
		if result.One(t, processors.Success).Content != c.head+good.String()+c.last || failed != bad.String() {
			t.Errorf("%s: the records are not those that went in", c.typ)
		}
		if !slices.Equal(places, lines) || fmt.Sprint(names) != "[in.bad.x in.bad-2.x]" {
			t.Errorf("%s: got %v with %d reasons, want %d", c.typ, names, len(places), len(lines))
		}
	}
}
