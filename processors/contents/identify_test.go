package contents_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents"
	"github.com/weirflow/weir/processors/proctest"
)

func TestIdentify(t *testing.T) {
	const table, workbook = "a,b\n1,2\n3,4\n", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	plainZip := zipOf(entry{name: "a"}).Content
	tests := []struct{ filename, content, mimeType, extension, charset string }{
		{"a", "hello", "text/plain", ".txt", "UTF-8"},
		{"a", "caf\xe9 noir", "text/plain", ".txt", "ISO-8859-1"},
		{"a", "\xff\xfeh\x00i\x00", "text/plain", ".txt", "UTF-16LE"},
		{"a", table, "text/plain", ".txt", "UTF-8"},
		{"a.CSV", table, "text/csv", ".csv", "UTF-8"},
		{"a.csv", table + "caf\xe9,5\n", "text/csv", ".csv", "ISO-8859-1"},
		{"a.csv", strings.Repeat("счёт,счёт\n", 1000), "text/csv", ".csv", "UTF-8"},
		{"a", `{"a": 1}`, "text/plain", ".txt", "UTF-8"},
		{"a.json", `{"a": 1}`, "application/json", ".json", ""},
		{"a.yml", "a: 1", "text/x-yaml", ".yaml", "UTF-8"},
		{"a", `<?xml version="1.0"?><a/>`, "application/xml", ".xml", ""},
		{"a.xml", "<item/>", "application/xml", ".xml", ""},
		{"a", "<!DOCTYPE html><html></html>", "text/html", ".html", "UTF-8"},
		{"a.xhtml", "<!DOCTYPE html><html></html>", "application/xhtml+xml", ".xhtml", ""},
		{"a.csv", gzipped(1, table), "application/gzip", ".gz", ""},
		{"a.gz", "hello", "text/plain", ".txt", "UTF-8"},
		{"a", plainZip, "application/zip", ".zip", ""},
		{"a.xlsx", plainZip, workbook, ".xlsx", ""},
		{"a", zipOf(entry{name: "[Content_Types].xml"}, entry{name: "xl/workbook.xml"}).Content, workbook, ".xlsx", ""},
		{"a", tarOf(entry{name: "a"}).Content, "application/x-tar", ".tar", ""},
		{"a.tar", tarOf(entry{name: "flowfile.attributes"}).Content, "application/flowfile-v1", "", ""},
		{"a", "NiFiFF3<html>", "application/flowfile-v3", "", ""},
		{"a", avroFile(`"int"`, "null", "k", "v", 1).Content, "application/avro-binary", ".avro", ""},
		{"a", "PAR1\x15\x04", "application/x-parquet", ".parquet", ""},
		{"a.txt", "%PDF-1.7", "application/pdf", ".pdf", ""},
		{"a", "\x89PNG\r\n\x1a\n", "image/png", ".png", ""},
		{"a", "\x01\x02\x03\x00\x04", "application/octet-stream", ".bin", ""},
		{"a", "", "application/octet-stream", ".bin", ""},
		{"a.csv", "", "text/csv", ".csv", ""},
	}
	var in []proctest.File
	for _, test := range tests {
		in = append(in, file(test.content, "filename", test.filename, "mime.charset", "stale"))
	}
	out := run(t, contents.Identify(), "", in...).Files[processors.Success]
	for i, test := range tests {
		t.Run(test.filename, func(t *testing.T) {
			wantAttributes(t, out[i], "mime.type", test.mimeType, "mime.extension", test.extension, "mime.charset", test.charset)
		})
	}
	f := run(t, contents.Identify(), "use-filename-in-detection: false", file(table, "filename", "a.csv")).One(t, processors.Success)
	wantAttributes(t, f, "mime.type", "text/plain")
}
