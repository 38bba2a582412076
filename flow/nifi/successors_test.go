package nifi_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/all"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

// run imports a processor with the services that it names, and passes a file through it.
func run(t *testing.T, in proctest.File, processor string, services ...string) proctest.Result {
	t.Helper()
	im := importText(t, definition(listOf("processors", processor), listOf("controllerServices", services...)))
	p := im.Definition.Processors[0].Component
	for _, s := range im.Definition.Services {
		for i, setting := range p.Properties {
			if setting.Value.Text == s.ID {
				p.Properties[i].Value = processors.Value{Shape: processors.Object, Fields: []processors.Setting{
					{Key: "type", Value: processors.Value{Shape: processors.Scalar, Text: s.Type}},
					{Key: "properties", Value: processors.Value{Shape: processors.Object, Fields: s.Properties}},
				}}
			}
		}
	}
	kind, err := all.Registry().Lookup(p.Type)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := (&flow.Definition{Processors: []flow.Processor{{ID: "p", Component: p}}}).Marshal()
	_, settings, _ := strings.Cut(string(text), "type: "+p.Type)
	return proctest.New(t, kind, strings.ReplaceAll(settings, "\n    ", "\n")).Run(in)
}

func TestAvroProcessors(t *testing.T) {
	schema := `"Record schema": ` + strconv.Quote(`{"type": "record", "name": "order", "fields": [{"name": "id", "type": "long"}, {"name": "item", "type": "string"}]}`)
	toJSON := func(properties string, in proctest.File) string {
		return run(t, in, component("p", "ConvertAvroToJSON", properties)).One(t, processors.Success).Content
	}
	const tea, rice = `{"id":1,"item":"tea"}`, `{"id":2,"item":"rice"}`

	fromCSV := run(t, proctest.Named("a", "1;tea\nx;salt\n2;rice\n"), component("p", "ConvertCSVToAvro", schema+`, "CSV delimiter": ";"`))
	both := fromCSV.One(t, processors.Success)
	one := run(t, proctest.Named("a", tea), component("p", "ConvertJSONToAvro", schema)).One(t, processors.Success)
	splits := run(t, both, component("p", "SplitAvro", "")).Files["splits"]
	bare := run(t, one, component("p", "SplitAvro", `"Output Strategy": "Bare Record"`)).One(t, "splits")
	for _, c := range [][2]string{
		{fromCSV.One(t, processors.Failure).Content, "x;salt\n"},
		{toJSON("", both), "[" + tea + "," + rice + "]"},
		{toJSON(`"JSON container options": "none"`, both), tea + "\n" + rice},
		{toJSON("", one), tea},
		{toJSON(`"Wrap Single Record": "true"`, one), "[" + tea + "]"},
		{toJSON("", splits[len(splits)-1]), rice},
		{bare.Content, "\x02\x06tea"},
		{toJSON(`"Avro schema": `+strconv.Quote(bare.Attributes["avro.schema"]), bare), tea},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestContentProcessors(t *testing.T) {
	in := proctest.Named("a", "abc")
	for _, c := range []struct{ kind, properties, want string }{
		{"Base64EncodeContent", "", "YWJj\r\n"},
		{"EncodeContent", `"Line Output Mode": "SINGLE_LINE"`, "YWJj"},
		{"EncodeContent", `"Encoding": "base32"`, "MFRGG==="},
	} {
		if got := run(t, in, component("p", c.kind, c.properties)).One(t, processors.Success).Content; got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.kind, c.properties, got, c.want)
		}
	}
	if got := run(t, in, component("p", "HashContent", "")).One(t, processors.Success).Attributes["hash.value"]; got != "900150983cd24fb0d6963f7d28e17f72" {
		t.Errorf("hash.value is %q", got)
	}
}

func TestReadersAndWritersKeepNiFisDefaults(t *testing.T) {
	schema := `"schema-access-strategy": "schema-text-property", "schema-text": ` +
		strconv.Quote(`{"type": "record", "name": "r", "fields": [{"name": "a", "type": "string"}]}`)
	for name, c := range map[string]struct{ reader, readerSettings, writer, writerSettings, in, want string }{
		"no separator is guessed":     {"CSVReader", "", "JsonRecordSetWriter", "", "a;b\n1;2\n", `[{"a;b":"1;2"}]`},
		"a backslash escapes":         {"CSVReader", "", "JsonRecordSetWriter", "", "a\nx\\,y\n", `[{"a":"x,y"}]`},
		"a schema expects no header":  {"CSVReader", schema, "JsonRecordSetWriter", "", "x\ny\n", `[{"a":"x"},{"a":"y"}]`},
		"an unused schema is ignored": {"CSVReader", `"schema-text": "${avro.schema}"`, "JsonRecordSetWriter", "", "a\n1\n", `[{"a":1}]`},
		"dates are milliseconds":      {"CSVReader", `"Date Format": "yyyy-MM-dd"`, "JsonRecordSetWriter", "", "a\n1970-01-02\n", `[{"a":86400000}]`},
		"XML is one record":           {"XMLReader", "", "JsonRecordSetWriter", "", "<r><a>1</a><b>2</b></r>", `[{"a":1,"b":2}]`},
		"lines are only separated":    {"CSVReader", "", "JsonRecordSetWriter", `"output-grouping": "output-oneline"`, "a\n1\n2\n", "{\"a\":1}\n{\"a\":2}"},
		"a named format":              {"JsonTreeReader", "", "CSVRecordSetWriter", `"CSV Format": "tdf", "Value Separator": ";"`, `{"a":1,"b":2}`, "a\tb\r\n1\t2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, proctest.Named("a", c.in), component("p", "ConvertRecord", `"record-reader": "r", "record-writer": "w"`),
				component("r", c.reader, c.readerSettings), component("w", c.writer, c.writerSettings))
			if got := result.One(t, processors.Success).Content; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestExcelBecomesCSV(t *testing.T) {
	const table = "item,price\ntea,2\nrice,0.25\n"
	book := proctest.New(t, records.Convert(), "properties: {recordWriter: {type: ExcelRecordSetWriter, properties: {sheetName: May}}}").
		Run(proctest.Named("a.csv", table)).One(t, processors.Success)
	for properties, want := range map[string]string{"": table, `"excel-extract-first-row": "2", "Value Separator": ";"`: "rice;0.25\n"} {
		got := run(t, book, component("p", "ConvertExcelToCSVProcessor", properties)).One(t, processors.Success)
		if got.Content != want || got.Attributes["filename"] != "a_May.csv" {
			t.Errorf("%s gave %v", properties, got)
		}
	}
}
