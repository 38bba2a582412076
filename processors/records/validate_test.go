package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func contentAt(result proctest.Result, relationship string) (content string) {
	for _, f := range result.Files[relationship] {
		content += strings.NewReplacer("\n", " ", `"`, "'").Replace(f.Content)
	}
	return strings.TrimSpace(content)
}

func TestValidate(t *testing.T) {
	flat := schemaText("n", `"int"`, "s", `["null", "string"]`)
	nested := schemaText("r", `{"type": "record", "name": "in", "fields": [{"name": "n", "type": "int"}]}`)
	given := func(typ, properties string) string { return "recordReader: " + service(typ, properties) }
	xmlFile := func(content string) proctest.File { return proctest.Named("in.xml", "<r>"+content+"</r>") }
	mixed := jsonFile(`{"n":1,"s":"x"} {"n":"2","s":3} {"n":2.5}`)
	for name, c := range map[string]struct {
		properties             string
		in                     proctest.File
		valid, invalid, reason string
	}{
		"text is kept as written": {flat, csvFile("N,s\n1,TRUE\n1.50,false\n,true\n"), "{'n':1,'s':'TRUE'}", "{'N':'1.50','s':'false'} {'N':null,'s':'true'}", `line 3, column n: "1.50" does not fit the type int without being changed (the first of 2`},
		"the reader's schema":     {given("CSVReader", flat), csvFile("s;n;x\n007;1,0;a\nb;c;d\n"), "{'n':1,'s':'007','x':'a'}", "{'s':'b','n':'c','x':'d'}", "line 3, column n"},
		"no header":               {given("CSVReader", flat+", treatFirstLineAsHeader: false"), csvFile("x,y\n1,z\n"), "{'n':1,'s':'z'}", "{'n':'x','s':'y'}", "line 1, column n"},
		"the reader's dates":      {schemaText("d", `{"type": "int", "logicalType": "date"}`) + ", " + given("CSVReader", "dateFormat: dd.MM.yyyy"), csvFile("d\n01.02.2024\n30.02.2024\n"), "{'d':'2024-02-01'}", "{'d':'30.02.2024'}", "dd.MM.yyyy"},
		"thousands":               {schemaText("n", `"double"`, "s", `"string"`), csvFile("n;s\n1,5;a\n1.200;b\n"), "{'n':1.5,'s':'a'}", "{'n':'1.200','s':'b'}", "thousands separator"},
		"no schema":               {"allowExtraFields: false", csvFile("n\n1\n"), "{'n':1}", "", ""},
		"no records":              {flat, csvFile("n,s\n"), "", "", ""},
		"strict":                  {flat, mixed, "{'n':1,'s':'x'}", "{'n':'2','s':3} {'n':2.5,'s':null}", `"2" is not an int, but of the type string`},
		"not strict":              {flat + ", strictTypeChecking: false", mixed, "{'n':1,'s':'x'} {'n':2,'s':'3'}", "{'n':2.5,'s':null}", "does not fit"},
		"not forced":              {given("JsonTreeReader", flat), mixed, "{'n':1,'s':'x'}", "{'n':'2','s':3} {'n':2.5,'s':null}", "is not an int"},
		"forced":                  {given("JsonTreeReader", flat) + ", coerce-types: true", mixed, "{'n':1,'s':'x'} {'n':2,'s':'3'}", "{'n':2.5,'s':null}", "does not fit"},
		"strict union":            {schemaText("u", `["int", "string"]`), jsonFile(`{"u":1} {"u":"1"} {"u":1.5} {"u":[1]}`), "{'u':1} {'u':'1'}", "{'u':1.5} {'u':[1]}", "column u"},
		"extra field":             {flat + ", allowExtraFields: false", jsonFile(`{"n":1} {"n":2,"x":null} {"N":3}`), "{'n':1,'s':null} {'n':3,'s':null}", "{'n':2,'x':null,'N':null}", "column x: the schema has no such field"},
		"alike extra fields":      {flat, jsonFile(`{"n":1,"x":1} {"n":2,"X":"a"}`), "{'n':1,'s':null,'x':1,'X':null} {'n':2,'s':null,'x':null,'X':'a'}", "", ""},
		"nested extra field":      {nested + ", allowExtraFields: false", jsonFile(`{"r":{"n":1}} {"r":{"n":2,"x":3}}`), "{'r':{'n':1}}", "{'r':{'n':2,'x':3}}", "column r.x"},
		"map":                     {schemaText("m", `{"type": "map", "values": "int"}`), jsonFile(`{"m":{"a":1}} {"m":{"b":2}}`), "{'m':{'a':1}} {'m':{'b':2}}", "", ""},
		"default":                 {schemaText("n", `"int", "default": 7`, "s", `"string"`), jsonFile(`{"s":"x"} {"n":1}`), "{'n':7,'s':'x'}", "{'s':null,'n':1}", "column s: it has no value"},
		"repeated element":        {flat, xmlFile("<x><n>1</n><s>01</s></x><x><n>2</n><s>a</s><s>b</s></x>"), "{'n':1,'s':'01'}", "{'n':'2','s':['a','b']}", "column s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := run(t, records.Validate(), toLines+", "+c.properties, c.in)
			if valid, invalid := contentAt(result, "valid"), contentAt(result, "invalid"); valid != c.valid || invalid != c.invalid || result.Files[processors.Failure] != nil {
				t.Fatalf("got %s and %s\n%s", valid, invalid, result.Log)
			}
			if c.reason != "" && !strings.Contains(result.One(t, "invalid").Attributes["record.error.message"], c.reason) {
				t.Errorf("got %q", result.One(t, "invalid"))
			}
		})
	}
}

func TestValidateNamesWhatItLeavesOut(t *testing.T) {
	schema := schemaText("r", `{"type": "record", "name": "in", "fields": [{"name": "n", "type": "int"}]}`)
	got := run(t, records.Validate(), schema, jsonFile(`{"r":{"n":1,"x":2}}`)).One(t, "valid")
	if got.Attributes["record.dropped.fields"] != "x" {
		t.Errorf("got %q", got)
	}
}

func TestValidateWritersAndDetails(t *testing.T) {
	schema := schemaText("n", `"int"`)
	in := csvFile("n\n1\n客\ny\nz\n")
	properties := schema + ", validationDetailsAttributeName: why, maximumValidationDetailsLength: 50, recordWriter: " +
		service("AvroRecordSetWriter", schema+", schemaWriteStrategy: no-schema")
	result := run(t, records.Validate(), properties, in)
	bad := result.One(t, "invalid")
	if got := result.One(t, "valid"); got.Content != "\x02" || got.Attributes["record.count"] != "1" || got.Attributes["why"] != "" {
		t.Errorf("valid has %q", got)
	}
	if bad.Attributes["why"] != "line 3, column n: \"客\" is not an int\nline 4, colum…" || bad.Attributes["record.count"] != "3" {
		t.Errorf("invalid has %q", bad)
	}
	// The invalid records are an Avro file of their own, which can be checked again.
	again := run(t, records.Validate(), "invalid-record-writer: {type: CSVRecordSetWriter}, recordReader: "+service("AvroReader", schema), bad)
	if got := contentAt(again, "invalid"); got != "n 客 y z" {
		t.Errorf("got %q", again.Files)
	}
}

// The input spans several chunks, and a late field overturns the inferred schema.
func TestValidateSendsEveryRecordOneWay(t *testing.T) {
	var in strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&in, [...]string{"{\"n\":%d}\n", "{\"n\":\"%d\"}\n", "{\"n\":%d\n"}[i%3], i)
	}
	properties := schemaText("n", `"int"`) + ", allowExtraFields: false, recordReader: " + service("JsonTreeReader", "onBadRecord: fail-record")
	result := run(t, records.Validate(), properties, jsonFile(in.String()+`{"n":1,"late":2}`))
	for relationship, want := range map[string]string{"valid": "1000", "invalid": "1001", processors.Failure: "1000"} {
		if got := result.One(t, relationship).Attributes["record.count"]; got != want {
			t.Errorf("%s has %s records, want %s", relationship, got, want)
		}
	}
}
