package records_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
	"github.com/weirflow/weir/processors/recordsets"
)

const (
	awkwardCSV   = "id,code,day\n9007199254740993,007,2024-03-15\n2,=1+1,\n"
	awkwardLines = `{"id":9007199254740993,"code":"007","day":"2024-03-15"}` + "\n" + `{"id":2,"code":"=1+1","day":null}` + "\n"
	// Excel has the long id as text.
	awkwardCells = `{"id":"9007199254740993","code":"007","day":"2024-03-15"}` + "\n" + `{"id":2,"code":"=1+1","day":null}` + "\n"
)

func written(t *testing.T, writer, properties string, in proctest.File) proctest.File {
	t.Helper()
	return run(t, records.Convert(), "recordWriter: "+service(writer, properties), in).One(t, processors.Success)
}

func compress(t *testing.T, content string) (asGzip, asZstd string) {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, content)
	encoder, zstdErr := zstd.NewWriter(nil)
	if err = errors.Join(err, w.Close(), zstdErr); err != nil {
		t.Fatal(err)
	}
	return out.String(), string(encoder.EncodeAll([]byte(content), nil))
}

func TestEveryFormatIsToldAndDecompressed(t *testing.T) {
	for _, c := range []struct{ writer, reader, extension, want string }{
		{"CSVRecordSetWriter", "CSVReader", ".csv", awkwardLines},
		{"JsonRecordSetWriter", "JsonTreeReader", ".json", awkwardLines},
		{"XMLRecordSetWriter", "XMLReader", ".xml", awkwardLines},
		{"AvroRecordSetWriter", "AvroReader", "", awkwardLines},
		{"ParquetRecordSetWriter", "ParquetReader", "", awkwardLines},
		{"ExcelRecordSetWriter", "ExcelReader", "", awkwardCells},
	} {
		t.Run(c.reader, func(t *testing.T) {
			t.Parallel()
			typed := written(t, c.writer, "", csvFile(awkwardCSV))
			asGzip, asZstd := compress(t, typed.Content)
			asServed := proctest.Named("in"+c.extension+".GZ", asGzip)
			asServed.Attributes[flowfile.MIMEType] = "application/gzip"
			result := proctest.New(t, records.Convert(), "properties: {"+toLines+"}").Run(
				typed, asServed, proctest.Named("in"+c.extension, typed.Content), proctest.Named("in"+c.extension+".zst", asZstd))
			for _, f := range result.Files[processors.Success] {
				if f.Content != c.want || strings.TrimSuffix(f.Attributes[flowfile.Filename], c.extension) != "in" && f.Attributes[flowfile.Filename] != "in.csv" {
					t.Errorf("got %q", f)
				}
			}
			if len(result.Files[processors.Success]) != 4 {
				t.Errorf("the failures are %q", result.Files[processors.Failure])
			}
			withReader := toLines + ", recordReader: " + service(c.reader, "")
			for content, want := range map[string]string{asZstd: c.want, asGzip[:len(asGzip)-1]: "!the gzip input is cut short"} {
				in := proctest.Named("in", content)
				check(t, run(t, records.Convert(), withReader, in), in, want)
			}
		})
	}
}

func TestFilesThatAreNotWhatTheySeem(t *testing.T) {
	parquet := written(t, "ParquetRecordSetWriter", "", csvFile(awkwardCSV)).Content
	excel := written(t, "ExcelRecordSetWriter", "", csvFile(awkwardCSV)).Content
	once, _ := compress(t, "<a/>")
	twice, _ := compress(t, once)
	for _, in := range []proctest.File{csvFile(parquet), csvFile(excel), written(t, "AvroRecordSetWriter", "", csvFile(awkwardCSV))} {
		check(t, run(t, records.Convert(), "recordReader: "+service("CSVReader", "characterSet: ISO-8859-1"), in), in, "!not text but")
	}
	for _, c := range []struct{ name, content, want string }{
		{"in.csv", parquet, awkwardLines},
		{"in.csv", "PAR1\n1\n", "{\"PAR1\":1}\n"},
		{"in.csv.gz", "a\n1\n", "{\"a\":1}\n"},
		{"in.csv.gz", "", "!cut short"},
		{"in.csv", "BZh91AY&SY\xff", "!not text but a bzip2 file"},
		{"in.json", "\xfd7zXZ\x00\x00", "!not text but an xz file"},
		{"in.xml.gz", twice, "!not text but a gzip file"},
		{"in.parquet", "", "!the Parquet file is cut short"},
		{"in", parquet[:len(parquet)-1], "!the Parquet file is cut short"},
		{"in.xlsx", "", "!the Excel file is cut short"},
		{"in", excel[:len(excel)-1], "!the Excel file is cut short"},
		{"in.xls", "a,b\n1,2\n", "!not an .xlsx file"},
	} {
		in := proctest.Named(c.name, c.content)
		check(t, run(t, records.Convert(), toLines, in), in, c.want)
	}
}

func TestEveryParquetSettingShowsInTheFile(t *testing.T) {
	var rows strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&rows, "{\"a\":%d}\n", i)
	}
	seen := map[string]string{}
	for _, properties := range []string{
		"", "compressionType: SNAPPY", "rowGroupSize: 1 KB", "pageSize: 1 KB", "pageSize: 1 KB, dictionaryPageSize: 1 KB",
		"enableDictionaryEncoding: false", "writerVersion: PARQUET_2_0",
	} {
		out := written(t, "ParquetRecordSetWriter", properties, jsonFile(rows.String()))
		if other, found := seen[out.Content]; found {
			t.Errorf("%q writes the same as %q", properties, other)
		}
		seen[out.Content] = properties
		check(t, run(t, records.Convert(), toLines, out), out, rows.String())
	}
}

func TestExcelSettings(t *testing.T) {
	in := written(t, "ExcelRecordSetWriter", "sheetName: Data, includeHeaderLine: false", jsonFile(`[{"x":"a"},{"x":"b"},{"x":"31.05.2024"}]`))
	in.Attributes["row"] = "2"
	for properties, want := range map[string]string{
		"requiredSheets: 'data, '":                             `{"a":"b"} {"a":"31.05.2024"} `,
		"requiredSheets: Dato":                                 `!the nearest is "Data"`,
		"startingRow: '${row}', dateFormat: dd.MM.yyyy":        `{"b":"2024-05-31"} `,
		"startingRow: '${filename}'":                           "!is not the number of a row",
		"startingRow: 3, schemaAccessStrategy: infer-schema":   `{"column_0":"31.05.2024"} `,
		"startingRow: 2, " + schemaText("B", `["null","int"]`): `!line 3, column B: "31.05.2024" is not an int`,
	} {
		if want[0] != '!' {
			want = strings.ReplaceAll(want, " ", "\n")
		}
		check(t, run(t, records.Convert(), toLines+", recordReader: "+service("ExcelReader", properties), in), in, want)
	}
	checkQuery(t, written(t, "ExcelRecordSetWriter", "", csvFile("a\n0.1\n0.2\n")),
		"returnColumns: [{column: a, function: SUM}], recordReader: "+service("ExcelReader", "inferDecimals: true"), "sum_a\n0.3\n")

	for blamed, properties := range map[string]string{
		"startingRow": "recordReader: " + service("ExcelReader", "startingRow: 0"),
		"password":    "recordReader: " + service("ExcelReader", "protectionType: PASSWORD"),
		"sheetName":   "recordWriter: " + service("ExcelRecordSetWriter", "sheetName: a/b"),
	} {
		if err := proctest.New(t, records.Convert(), "properties: {"+properties+"}").Problems(); !strings.Contains(fmt.Sprint(err), "."+blamed+":") {
			t.Errorf("%s: got %v", properties, err)
		}
	}
}

func TestErrorCells(t *testing.T) {
	content, err := os.ReadFile("testdata/error-cell.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	in := proctest.Named("in.xlsx", string(content))
	for properties, want := range map[string]string{
		"":                  "{\"a\":1}\n{\"a\":\"#DIV/0!\"}\n",
		"errorCells: empty": "{\"a\":1}\n{\"a\":null}\n",
		"errorCells: fail":  "!line 3, column a: the cell shows the error",
	} {
		check(t, run(t, records.Convert(), toLines+", recordReader: "+service("ExcelReader", properties), in), in, want)
	}
}

func TestBadParquetAndExcelRecordsKeepTheirValues(t *testing.T) {
	const bad = `{"a":2.5,"b":"2024-03-15"}` + "\n"
	for _, format := range []string{"Parquet", "Excel"} {
		in := written(t, format+"RecordSetWriter", "", csvFile("a,b\n1,\n2.5,2024-03-15\n3,\n"))
		result := run(t, records.Convert(), sifting(format+"Reader", schemaText("a", `"int"`)), in)
		if got := result.One(t, processors.Success).Content; got != "{\"a\":1}\n{\"a\":3}\n" {
			t.Errorf("%s: got %q", format, got)
		}
		failed := result.One(t, processors.Failure)
		check(t, run(t, records.Convert(), toLines, failed), failed, bad)
	}
}

func TestMergingSheetsKeepsEveryColumn(t *testing.T) {
	// The second has a value under no name.
	plain := written(t, "ExcelRecordSetWriter", "", csvFile("a,b\n1,2\n"))
	late := written(t, "ExcelRecordSetWriter", "includeHeaderLine: false",
		jsonFile(`{"x":"a","y":"b"}`+strings.Repeat(`{"x":1,"y":2}`, 60)+`{"x":3,"y":4,"z":"late"}`))
	result := proctest.New(t, recordsets.Merge(), "properties: {"+toLines+", minimumNumberOfRecords: 62}").Run(plain, late)
	if got := result.One(t, "merged").Content; !strings.HasSuffix(got, `{"a":3,"b":4,"column_3":"late"}`+"\n") {
		t.Errorf("got %s", got)
	}
}
