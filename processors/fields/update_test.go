package fields_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/fields"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

const (
	byPath  = "replacementValueStrategy: record-path-value"
	asLines = "recordWriter: {type: JsonRecordSetWriter, properties: {outputGrouping: output-oneline}}"
)

func settings(properties, dynamic string) string {
	return "properties: {" + properties + "}\ndynamic:\n  " + strings.ReplaceAll(dynamic, "\n", "\n  ")
}

// input takes text that starts with a brace for JSON, and any other for CSV.
func input(content string) proctest.File {
	file := proctest.Named("in.csv", content)
	if strings.HasPrefix(content, "{") {
		file = proctest.Named("in.jsonl", content)
	}
	file.Attributes["column"], file.Attributes["field.name"] = "a", "an attribute"
	return file
}

// expect takes a want that starts with "failure: " for a part of the reason.
func expect(t *testing.T, result proctest.Result, content, want string) {
	t.Helper()
	if reason, fails := strings.CutPrefix(want, "failure: "); fails {
		if got := result.One(t, processors.Failure); got.Content != content || !strings.Contains(got.Attributes["record.error.message"], reason) || len(result.Files) > 1 {
			t.Errorf("got %v, want the input and %s", result.Files, reason)
		}
	} else if got := strings.TrimSuffix(result.One(t, processors.Success).Content, "\n"); got != want {
		t.Errorf("got\n%.500s\nwant\n%.500s", got, want)
	}
}

func TestUpdate(t *testing.T) {
	for name, c := range map[string]struct{ properties, dynamic, input, want string }{
		"text and attributes": {"", "/b: ${filename}\n/c: ''\n/d: x", "a,b\n1.50,2\n", "a,b,c,d\n1.50,in.csv,\"\",x"},
		"variables": {"", "/*: ${record.index} ${field.name} ${field.type} ${field.value}", `{"a":1,"b":[true]}` + "\n" + `{"a":2,"c":"x"}`,
			`{"a":"1 a LONG 1","b":"1 b ARRAY [true]","c":null}` + "\n" + `{"a":"2 a LONG 2","b":null,"c":"2 c STRING x"}`},
		"text keeps the sort that it spells": {asLines, "/n: '42'\n/code: '042'\n/ok: 'false'\n/new: '7'\n/text: '7'", "n,code,ok,text\n1,2,true,x\n,,,y\n",
			strings.TrimSpace(strings.Repeat(`{"n":42,"code":"042","ok":false,"text":"7","new":"7"}`+"\n", 2))},
		"field.value alone changes nothing": {"", "/a: ${field.value}\n/b: ${field.value}\n/c/d: ${field.value}", `{"a":{"x":1.50},"b":null}`, `{"a":{"x":1.50},"b":null}`},
		"descendants":                       {"", "//pin: '****'", `{"pin":1,"l":[{"pin":"2","x":3},{"x":4}]}`, `{"pin":"****","l":[{"pin":"****","x":3},{"pin":null,"x":4}]}`},
		"nested fields are created":         {"", "/m/n/o: x\n/z: y", `{"a":1}`, `{"a":1,"m":{"n":{"o":"x"}},"z":"y"}`},
		"no records":                        {"", "/b: x", "a\n", "a,b"},

		"in order":              {byPath, "/t: /a\n/a: /b\n/b: /t", "a,b\n007,2\n", "a,b,t\n2,007,007"},
		"relative":              {byPath, "/l[*]/sum: multiply(../n, /rate)", `{"rate":2,"l":[{"n":1},{"n":1.5}]}`, `{"rate":2,"l":[{"n":1,"sum":2.0},{"n":1.5,"sum":3.0}]}`},
		"predicate":             {byPath, `"/l[*][./k = 'w']/v": toUpperCase(.)`, `{"l":[{"k":"h","v":"a"},{"k":"w","v":"b"}]}`, `{"l":[{"k":"h","v":"a"},{"k":"w","v":"B"}]}`},
		"path from attribute":   {byPath, "/b: /${column}", "a\n1\n", "a,b\n1,1"},
		"a name's case counts":  {byPath, "/A: concat(/a, 'x')", "a\n1\n", "a,A\n1,1x"},
		"several or no values":  {byPath, "/r: /o/*\n/l: //x\n/o: //y", `{"x":1,"o":{"x":2,"z":3}}`, `{"x":1,"o":null,"r":{"x":2,"z":3},"l":[1,2,2]}`},
		"the whole record":      {byPath, "/o/id: /id\n/t: /id\n/: /o\n/n: count(/*)", `{"id":1,"o":{"x":2}}`, `{"x":2,"id":1,"n":2}`},
		"the record from JSON":  {byPath, "/: unescapeJson(/j)", `{"j":"{\"a\":1}"}` + "\n" + `{"j":"{\"b\":[2]}"}`, `{"a":1,"b":null}` + "\n" + `{"a":null,"b":[2]}`},
		"the record from parts": {byPath, "/: /*[fieldName(.) != 'b']", "a,b,c\n1,2,3\n4,5,\n", "a,c\n1,3\n4,"},
		"numbers stay exact": {byPath, "/n: unescapeJson(/n)", `{"n":"0.1"}` + "\n" + `{"n":"9007199254740993"}` + "\n" + `{"n":"\"007\""}`,
			`{"n":0.1}` + "\n" + `{"n":9007199254740993}` + "\n" + `{"n":"007"}`},

		"a bad value":           {byPath, "/b: toDate(/a, 'dd.MM.yyyy')", "a\n01.01.2024\n32.01.2024\n", `failure: line 3: /b: "toDate(/a, 'dd.MM.yyyy')": toDate: "32.01.2024" is not a date`},
		"a field of a number":   {"", "/a/b: x", "a\n1\n", "failure: line 2: /a/b: \"a\" cannot take the field"},
		"a list for the record": {byPath, "/: /l[*]", `{"l":[1,2]}`, "failure: recordOf"},
		"a bad path":            {byPath, "/b: ${column}", "a\n1\n", "failure: /b: RecordPath"},
		"too large a record":    {byPath, "/s: padLeft('', 1000000)\n/l[*]: /s", `{"l":[` + strings.Repeat("0,", 2000) + `0]}`, "failure: MB of memory"},
		"too much text":         {"", "/l[*]: " + strings.Repeat("x", 100_000), `{"l":[` + strings.Repeat("0,", 3000) + `0]}`, "failure: more than 256 MB"},
		"too deep a record":     {"", "? " + strings.Repeat("/n", 300) + "\n: x", "a\n1\n", "failure: deep"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, proctest.New(t, fields.Update(), settings(c.properties, c.dynamic)).Run(input(c.input)), c.input, c.want)
		})
	}
}

func TestALateResultWidensTheSchema(t *testing.T) {
	var in, want strings.Builder
	const last = 3000
	for i := range last {
		padding := strings.Repeat("x", 300)
		fmt.Fprintf(&in, `{"j":"{\"a\":%d}","p":"%s"}`+"\n", i, padding)
		fmt.Fprintf(&want, `{"j":{"a":%d,"b":null},"p":"%s"}`+"\n", i, padding)
	}
	in.WriteString(`{"j":"{\"a\":\"007\",\"b\":true}","p":""}`)
	want.WriteString(`{"j":{"a":"007","b":true},"p":""}`)
	result := proctest.New(t, fields.Update(), settings(byPath, "/j: unescapeJson(., true)")).Run(input(in.String()))
	if expect(t, result, "", want.String()); result.One(t, processors.Success).Attributes["record.count"] != fmt.Sprint(last+1) {
		t.Error("record.count is wrong")
	}
}

func TestTypesChangeOnlyWhereTheyMust(t *testing.T) {
	const schema = `{"type":"record","name":"Part","fields":[{"name":"n","type":"int"},` +
		`{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}},` +
		`{"name":"o","type":{"type":"record","name":"O","fields":[{"name":"size","type":{"type":"enum","name":"E","symbols":["S","L"]}},{"name":"f","type":["null","float"]}]}}]}`
	avro := proctest.New(t, records.Convert(), "properties: {recordWriter: {type: AvroRecordSetWriter, properties: {schemaText: '"+schema+"'}}}").
		Run(input(`{"n":1,"price":2.50,"o":{"size":"S"}}`)).One(t, processors.Success)
	for dynamic, c := range map[string]struct {
		keepsSchema bool
		want        string
	}{
		"/n: add(., 1)\n/price: multiply(., 2)\n/o/size: concat('L')\n/o/f: 0.5": {true, "INT DECIMAL ENUM FLOAT 2 5.00"},
		"/n: add(., 3000000000)\n/price: multiply(., 1.001)":                     {false, "LONG DECIMAL ENUM FLOAT 3000000001 2.50250"},
		"/n: /nothing\n/o/size: concat('XL')":                                    {false, "INT DECIMAL STRING FLOAT  2.50"},
		"/n: toDate(2024, 'yyyy')\n/price: toString(.)":                          {false, "TIMESTAMP STRING ENUM FLOAT 2024-01-01T00:00:00Z 2.50"},
	} {
		updated := proctest.New(t, fields.Update(), settings(byPath, dynamic)).Run(avro).One(t, processors.Success)
		if strings.Contains(updated.Content, `"Part"`) != c.keepsSchema {
			t.Errorf("%s: wrote %q", dynamic, updated.Content)
		}
		values := proctest.New(t, fields.Update(), settings(byPath+", recordWriter: {type: CSVRecordSetWriter}", "/: recordOf('v', concat(/n, ' ', /price))")).Run(updated)
		types := proctest.New(t, fields.Update(), settings(asLines, "/n: ${field.type}\n/price: ${field.type}\n/o['size', 'f']: ${field.type}")).Run(updated)
		words := strings.Split(types.One(t, processors.Success).Content, `"`)
		value := strings.Trim(strings.TrimPrefix(values.One(t, processors.Success).Content, "v\n"), "\"\n")
		if got := strings.Join([]string{words[3], words[7], words[13], words[17], value}, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", dynamic, got, c.want)
		}
	}
}

// randomJSON makes values of mixed types, but no null in an object, where it cannot be told from an absent field.
func randomJSON(random *rand.Rand, depth int) string {
	scalars := []string{`1`, `-9007199254740993`, `0.25`, `123456789012345678901234567890`, `"007"`, `""`, `"[1]"`, `"true"`, `true`}
	var parts []string
	switch n := random.IntN(len(scalars) + 4*depth); {
	case n < len(scalars):
		return scalars[n]
	case n%2 == 0:
		for range random.IntN(3) {
			parts = append(parts, randomJSON(random, depth-1))
		}
		return "[" + strings.Join(append(parts, "null")[:len(parts)+random.IntN(2)], ",") + "]"
	}
	for _, name := range []string{"a", "A", "a b"} {
		if random.IntN(2) == 0 {
			parts = append(parts, strconv.Quote(name)+":"+randomJSON(random, depth-1))
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func withoutNulls(v record.Value) string {
	var parts []string
	for i, item := range v.Items() {
		if v.Kind() == record.Array {
			parts = append(parts, withoutNulls(item))
		} else if item.Kind() != record.Null {
			parts = append(parts, v.Names()[i]+":"+withoutNulls(item))
		}
	}
	switch {
	case v.Kind() == record.Array:
		return fmt.Sprint(parts)
	case v.Kind() == record.Record, v.Kind() == record.Map:
		return fmt.Sprint("object", slices.Sorted(slices.Values(parts)))
	case v.Kind().IsNumber():
		return decimal.RequireFromString(v.String()).String()
	}
	return v.Quoted()
}

func TestResultsOfAnyTypeSurviveAvro(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, flags := range []string{"false", "true, true"} {
		var files []proctest.File
		var want []string
		for range 100 {
			var content string
			for range 1 + random.IntN(4) {
				text := randomJSON(random, 3)
				content, want = content+`{"j":`+strconv.Quote(text)+"}\n", append(want, `{"j":`+text+`}`)
			}
			files = append(files, input(content))
		}
		result := proctest.New(t, fields.Update(), settings(byPath+", recordWriter: {type: AvroRecordSetWriter}", "/j: unescapeJson(., "+flags+")")).Run(files...)
		var got []string
		for _, file := range proctest.New(t, records.Convert(), "properties: {"+asLines+"}").Run(result.Files[processors.Success]...).Files[processors.Success] {
			got = slices.AppendSeq(got, strings.Lines(file.Content))
		}
		if len(got) != len(want) {
			t.Fatalf("got %d of %d records\n%s", len(got), len(want), result.Log)
		}
		for i := range want {
			a, _ := record.ParseJSON(got[i])
			if b, _ := record.ParseJSON(want[i]); withoutNulls(a) != withoutNulls(b) {
				t.Errorf("%s became %s", want[i], got[i])
			}
		}
	}
}

func TestAnAbsentFieldIsReported(t *testing.T) {
	for dynamic, warns := range map[string]bool{"/name: trim(/nmae)": true, "/t: /name\n/u: /t": false, "/t: coalesce(/nick, /name)": false} {
		log := proctest.New(t, fields.Update(), settings(byPath, dynamic)).Run(input("name\nx\n")).Log
		if strings.Contains(log, "the nearest is") != warns {
			t.Errorf("%s: logged %s", dynamic, log)
		}
	}
}

func TestUpdateProblems(t *testing.T) {
	for text, want := range map[string]string{
		"properties: {}":                "needs a dynamic property",
		settings("", "name: x"):         "write /name",
		settings("", "trim(/a): x"):     "computes a value",
		settings("", "/: x"):            "record-path-value",
		settings(byPath, "/a: trm(/a)"): `did you mean "trim"`,
	} {
		if err := proctest.New(t, fields.Update(), text).Problems(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
