package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func TestSheetsApart(t *testing.T) {
	book := excelize.NewFile()
	for _, sheet := range []struct{ name, cells string }{{"Sheet1", ""}, {"March", "id;1;2"}, {"Notes", "text;é"}} {
		_, _ = book.NewSheet(sheet.name)
		for row, cell := range strings.FieldsFunc(sheet.cells, func(r rune) bool { return r == ';' }) {
			_ = book.SetCellDefault(sheet.name, fmt.Sprint("A", row+1), cell)
		}
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	run := func(reader, writer, content string) proctest.Result {
		settings := fmt.Sprintf("properties: {sheets: apart, recordReader: %s, recordWriter: %s}", service("ExcelReader", reader), service("CSVRecordSetWriter", writer))
		return proctest.New(t, records.Convert(), settings).Run(proctest.Named("orders.xlsx", content))
	}
	for reader, want := range map[string]string{
		"":                      "orders_March.csv March 2 id\n1\n2\norders_Notes.csv Notes 1 text\né\n",
		"requiredSheets: notes": "orders_Notes.csv Notes 1 text\né\n",
	} {
		result, got := run(reader, "", content.String()), ""
		for _, f := range result.Files[processors.Success] {
			got += fmt.Sprint(f.Attributes["filename"], " ", f.Attributes["sheetname"], " ", f.Attributes["numrows"], " ", f.Content)
		}
		if got != want || result.One(t, "original").Content != content.String() {
			t.Errorf("%q gave %q\n%s", reader, got, result.Log)
		}
	}
	for name, result := range map[string]proctest.Result{
		"a later sheet": run("", "characterSet: US-ASCII", content.String()), "no workbook": run("", "", "a,b\n"),
	} {
		if result.One(t, processors.Failure); len(result.Files) != 1 {
			t.Errorf("with %s failing, %v came out", name, result.Files)
		}
	}
	if err := proctest.New(t, records.Convert(), "properties: {sheets: apart}").Problems(); err == nil || !strings.Contains(err.Error(), "needs an ExcelReader") {
		t.Errorf("without a reader: %v", err)
	}
}
