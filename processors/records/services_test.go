package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

const (
	toLines     = "recordWriter: {type: JsonRecordSetWriter, properties: {outputGrouping: output-oneline}}"
	timeFormats = "dateFormat: dd.MM.yyyy, timeFormat: 'HH-mm', timestampFormat: 'yyyy/MM/dd HH:mm'"
)

func TestReaders(t *testing.T) {
	text := schemaText("a", `"string"`)
	for _, c := range []struct{ typ, properties, in, want string }{
		{"CSVReader", "valueSeparator: '::'", "a::b\n1,2::3\n", `{"a":"1,2","b":3}`},
		{"CSVReader", "valueSeparator: tab", "a\tb\n1\t2\n", `{"a":1,"b":2}`},
		{"CSVReader", `quoteCharacter: "'"`, "a,b\n'x,y',2\n", `{"a":"x,y","b":2}`},
		{"CSVReader", `escapeCharacter: '\'`, "a,b\nx\\,y,2\n", `{"a":"x,y","b":2}`},
		{"CSVReader", "commentMarker: '#'", "a\n#x\n1\n", `{"a":1}`},
		{"CSVReader", "treatFirstLineAsHeader: false", "1,2\n", `{"column_1":1,"column_2":2}`},
		{"CSVReader", "ignoreCsvHeaderColumnNames: true, " + text, "x\n1\n", `{"a":"1"}`},
		{"CSVReader", "trimFields: false", "a\n x \n", `{"a":" x "}`},
		{"CSVReader", "nullString: NA", "a,b\nNA,1\n", `{"a":null,"b":1}`},
		{"CSVReader", "schemaAccessStrategy: csv-header-derived", "a\n1\n", `{"a":"1"}`},
		{"CSVReader", "schemaAccessStrategy: schema-text-property", "a\n1\n", `{"a":"1"}`},
		{"CSVReader", "schemaText: '${none}'", "a\n1\n", "!the schema ${none} is empty"},
		{"CSVReader", "characterSet: windows-1251", "a\n\xe4\xe0\n", `{"a":"да"}`},
		{"CSVReader", "", "a\n\xe4\xe0\n", "!characterSet"},
		{"CSVReader", timeFormats, "d,t,s\n31.05.2024,14-02,2024/05/31 14:02\n", `{"d":"2024-05-31","t":"14:02:00","s":"2024-05-31T14:02:00Z"}`},
		{"JsonTreeReader", text, `{"a":1}`, `{"a":"1"}`},
		{"JsonTreeReader", "characterSet: windows-1251", "{\"a\":\"\xe4\xe0\"}", `{"a":"да"}`},
		{"JsonTreeReader", "dateFormat: dd.MM.yyyy", `{"a":"31.05.2024"}`, `{"a":"2024-05-31"}`},
		{"XMLReader", text, "<r><x><a>1</a></x></r>", `{"a":"1"}`},
		{"XMLReader", "characterSet: windows-1251", "<r><x><a>\xe4\xe0</a></x></r>", `{"a":"да"}`},
		{"XMLReader", "dateFormat: dd.MM.yyyy", "<r><x><a>31.05.2024</a></x></r>", `{"a":"2024-05-31"}`},
		{"XMLReader", "expectRecordsAsArray: false, parseXmlAttributes: false", `<r b="2"><a>1</a></r>`, `{"a":1}`},
		{"XMLReader", "attributePrefix: _, fieldNameForContent: text", `<r><x><a b="2">1</a></x></r>`, `{"a":{"_b":2,"text":1}}`},
	} {
		t.Run(c.typ+" "+c.properties, func(t *testing.T) {
			in := proctest.Named("in", c.in)
			in.Attributes["avro.schema"] = strings.Trim(strings.TrimPrefix(text, "schemaText: "), "'")
			if c.want[0] != '!' {
				c.want += "\n"
			}
			check(t, run(t, records.Convert(), "recordReader: "+service(c.typ, c.properties)+", "+toLines, in), in, c.want)
		})
	}
}

func TestNiFisWaysToWrite(t *testing.T) {
	times := schemaText("d", `{"type":"int","logicalType":"date"}`, "t", `{"type":"int","logicalType":"time-millis"}`, "s", `{"type":"long","logicalType":"timestamp-micros"}`)
	const iso, millis, bare = "d,t,s\n1970-01-03,00:00:01,1970-01-01T00:00:00.0015Z\n", "unformattedDates: milliseconds, ", "wrapSingleRecord: false, "
	for _, c := range []struct{ reader, writer, properties, in, want string }{
		{times, "JsonRecordSetWriter", millis, iso, `[{"d":172800000,"t":1000,"s":1.5}]`},
		{times, "JsonRecordSetWriter", "unformattedDates: avro", iso, `[{"d":2,"t":1000,"s":1500}]`},
		{times, "CSVRecordSetWriter", millis + "dateFormat: dd.MM.", iso, "d,t,s\n03.01.,1000,1.5\n"},
		{millis + times, "CSVRecordSetWriter", "", "d,t,s\n172800000,1000,2\n", "d,t,s\n1970-01-03,00:00:01,1970-01-01T00:00:00.002Z\n"},
		{millis + times, "CSVRecordSetWriter", "", "d,t,s\n5,1000,2\n", "!without being changed"},
		{millis + times, "CSVRecordSetWriter", "", "d,t,s\n0,86400001,2\n", "!without being changed"},
		{"unformattedDates: avro, " + times, "CSVRecordSetWriter", "", "d,t,s\n2,1000,1500\n", "d,t,s\n1970-01-03,00:00:01,1970-01-01T00:00:00.001500Z\n"},
		{millis, "JsonRecordSetWriter", millis, "a\n2024-03-15\n", `[{"a":"2024-03-15"}]`},
		{"", "JsonRecordSetWriter", bare, "a\n", `{}`},
		{"", "JsonRecordSetWriter", bare, "a\n1\n", `{"a":1}`},
		{"", "JsonRecordSetWriter", bare, "a\n1\n2\n", `[{"a":1},{"a":2}]`},
		{"", "CSVRecordSetWriter", `escapeCharacter: '\', trimFields: true`, "a,b\nx\\y,\" z \"\n", "a,b\n\"x\\\\y\",z\n"},
		{"", "CSVRecordSetWriter", `escapeCharacter: '\', quoteMode: NONE`, "a,b\n\"x,\ny\",z\n", "a,b\nx\\,\\ny,z\n"},
	} {
		t.Run(c.properties+c.in, func(t *testing.T) {
			in := csvFile(c.in)
			check(t, run(t, records.Convert(), "recordReader: "+service("CSVReader", c.reader)+", recordWriter: "+service(c.writer, c.properties), in), in, c.want)
		})
	}
}

func TestInferDecimals(t *testing.T) {
	for typ, in := range map[string]string{
		"CSVReader": "a\n0.1\n0.2\n", "JsonTreeReader": `[{"a":0.1},{"a":0.2}]`, "XMLReader": "<r><x><a>0.1</a></x><x><a>0.2</a></x></r>",
	} {
		checkQuery(t, proctest.Named("in", in), "returnColumns: [{column: a, function: SUM}], recordReader: "+service(typ, "inferDecimals: true"), "sum_a\n0.3\n")
	}
}

func TestWriters(t *testing.T) {
	plain, sparse := csvFile("a,b,c\n1,=д,\n"), jsonFile(`[{"a":null},{"b":1}]`)
	times := run(t, records.Convert(), "recordReader: "+service("CSVReader", timeFormats)+", recordWriter: {type: AvroRecordSetWriter}",
		csvFile("d,t,s\n31.05.2024,14-02,2024/05/31 14:02\n")).One(t, processors.Success)
	const bare = "omitXmlDeclaration: true, "
	for _, c := range []struct {
		typ, properties string
		in              proctest.File
		want            string
	}{
		{"CSVRecordSetWriter", `valueSeparator: ';', recordSeparator: '\r\n', nullString: NA, includeHeaderLine: false`, plain, "1;=д;NA\r\n"},
		{"CSVRecordSetWriter", `quoteMode: ALL, quoteCharacter: "'"`, plain, "'a','b','c'\n'1','=д',\n"},
		{"CSVRecordSetWriter", "quoteMode: NON_NUMERIC, includeHeaderLine: false", plain, "1,\"=д\",\n"},
		{"CSVRecordSetWriter", "quoteMode: NONE, valueSeparator: '='", plain, "!column b"},
		{"CSVRecordSetWriter", "escapeFormulas: true, characterSet: windows-1251", plain, "a,b,c\n1,'=\xe4,\n"},
		{"CSVRecordSetWriter", "characterSet: ISO-8859-1", plain, "!characterSet has no 'д'"},
		{"CSVRecordSetWriter", timeFormats, times, "d,t,s\n31.05.2024,14-02,2024/05/31 14:02\n"},
		{"JsonRecordSetWriter", timeFormats, times, `[{"d":"31.05.2024","t":"14-02","s":"2024/05/31 14:02"}]`},
		{"JsonRecordSetWriter", "suppressNullValues: suppress-missing", sparse, `[{"a":null},{"b":1}]`},
		{"JsonRecordSetWriter", "suppressNullValues: always-suppress, prettyPrintJson: true", plain, "[ {\n  \"a\" : 1,\n  \"b\" : \"=д\"\n} ]"},
		{"XMLRecordSetWriter", bare + "nameOfRootTag: r, nameOfRecordTag: x, suppressNullValues: always-suppress", plain, "<r><x><a>1</a><b>=д</b></x></r>"},
		{"XMLRecordSetWriter", bare + timeFormats, times, "<root><record><d>31.05.2024</d><t>14-02</t><s>2024/05/31 14:02</s></record></root>"},
	} {
		t.Run(c.typ+" "+c.properties, func(t *testing.T) {
			check(t, run(t, records.Convert(), "recordWriter: "+service(c.typ, c.properties), c.in), c.in, c.want)
		})
	}
}

func TestAvroCompression(t *testing.T) {
	for format, codec := range map[string]string{"DEFLATE": "deflate", "SNAPPY": "snappy", "ZSTD": "zstandard"} {
		avro := run(t, records.Convert(), "recordWriter: "+service("AvroRecordSetWriter", "compressionFormat: "+format), csvFile("a\n1\n")).One(t, processors.Success)
		if !strings.Contains(avro.Content, codec) {
			t.Errorf("%q does not name the codec %s", avro.Content, codec)
		}
		check(t, run(t, records.Convert(), "recordReader: "+service("AvroReader", schemaText("a", `"string"`))+", "+toLines, avro), avro, "{\"a\":\"1\"}\n")
	}
}

func TestConvert(t *testing.T) {
	lines := jsonFile("{\"a\":1}\n{\"a\":2}\n")
	check(t, run(t, records.Convert(), "", lines), lines, lines.Content)
	unknown := proctest.Named("in.txt", "a\n1\n")
	check(t, run(t, records.Convert(), "", unknown), unknown, "!set recordReader")
	unknown.Attributes["mime.type"] = "Text/CSV; charset=utf-8"
	check(t, run(t, records.Convert(), toLines, unknown), unknown, "{\"a\":1}\n")
	if result := run(t, records.Convert(), "includeZeroRecordFlowFiles: false", csvFile("a\n")); len(result.Files) != 0 {
		t.Errorf("an empty input gave %v", result.Files)
	}
	narrowed := run(t, records.Convert(), "recordWriter: "+service("CSVRecordSetWriter", schemaText("a", `"long"`)), csvFile("a,b\n1,2\n")).One(t, processors.Success)
	if narrowed.Content != "a\n1\n" || narrowed.Attributes["record.dropped.fields"] != "b" {
		t.Errorf("a narrower schema gave %v", narrowed)
	}
}

func TestServicesRefuseSettings(t *testing.T) {
	reader := func(typ, properties string) string { return "recordReader: " + service(typ, properties) }
	writer := func(typ, properties string) string { return "recordWriter: " + service(typ, properties) }
	for blamed, properties := range map[string]string{
		"valueSeparator":             reader("CSVReader", `valueSeparator: '"'`),
		"quoteCharacter":             reader("CSVReader", `quoteCharacter: '\u0000'`),
		"escapeCharacter":            reader("CSVReader", "valueSeparator: ';', escapeCharacter: ';'"),
		"ignoreCsvHeaderColumnNames": reader("CSVReader", "ignoreCsvHeaderColumnNames: true"),
		"inferDecimals":              reader("JsonTreeReader", "inferDecimals: true, "+schemaText("a", `"double"`)),
		"compressionFormat":          writer("AvroRecordSetWriter", "compressionFormat: SNAPPY, schemaWriteStrategy: no-schema"),
		"nullString":                 writer("CSVRecordSetWriter", "nullString: 'a,b'"),
		"recordSeparator":            writer("CSVRecordSetWriter", "recordSeparator: ','"),
		"prettyPrintJson":            writer("JsonRecordSetWriter", "prettyPrintJson: true, outputGrouping: output-oneline"),
	} {
		if err := proctest.New(t, records.Convert(), "properties: {"+properties+"}").Problems(); !strings.Contains(fmt.Sprint(err), "."+blamed+":") {
			t.Errorf("%s: got %v", properties, err)
		}
	}
}
