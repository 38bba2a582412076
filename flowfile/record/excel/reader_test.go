package excel

import (
	"archive/zip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

type (
	want  = recordtest.Want
	notes = map[string]string
)

const (
	divideByZero = `<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`
	noResult     = `<c><f>1+1</f><v/></c>`
	sharedTexts  = `<sst><si><t>007</t></si><si><r><t>東</t></r><r><rPr><b/></rPr><t xml:space="preserve">京 </t></r><rPh><t>トウキョウ</t></rPh></si></sst>`
)

type cellCase struct{ cell, format, json, typ string }

func cellCases() []cellCase {
	styled := func(serial string) string { return `<c s="1"><v>` + serial + `</v></c>` }
	return []cellCase{
		{cell: "'007", json: `"007"`},
		{cell: "'12", json: `"12"`},
		{cell: " a_x000D__x005F_x0041__xD83D__xDE00__xD83D_ ", json: `" a\r_x0041_😀_xD83D_ "`},
		{cell: `<c t="s"><v>0</v></c>`, json: `"007"`},
		{cell: `<c t="s"><v>1</v></c>`, json: `"東京 "`},
		{cell: `<c t="b"><v>1</v></c>`, json: `true`},
		{cell: "0.10000000000000001", json: `0.1`, typ: "double"},
		{cell: "7.0000000000000007E-2", json: `0.07`},
		{cell: "3.0", json: `3`, typ: "long"},
		{cell: "1.23456789012345E+17", json: `123456789012345000`, typ: "long"},
		{cell: "9007199254740993", json: `9007199254740993`, typ: "long"},
		{cell: "12345678901234567890123", json: `12345678901234567890123`},
		{cell: "0.123456789012345678901", json: `0.123456789012345678901`, typ: "decimal(38,21)"},
		{cell: `<c><f>1+1</f><v>2</v></c>`, json: `2`},
		{cell: `<c t="str"><f>"a"</f><v>a</v></c>`, json: `"a"`},
		{cell: `<c t="str"><f>""</f><v></v></c>`, json: `null`},
		{cell: `<c t="d"><v>2024-03-15T00:00:00</v></c>`, json: `"2024-03-15"`, typ: "date"},
		{cell: `<c t="d"><v>2024-03-15T10:00:00Z</v></c>`, json: `"2024-03-15T10:00:00"`, typ: "local timestamp"},
		{styled("123"), "00000", `"00123"`, "string"},
		{styled("123456"), "00000", `"123456"`, "string"},
		{styled("12345678"), `000\-00\-0000`, `"012-34-5678"`, "string"},
		{styled("612345678"), `0#" "##" "##" "##" "##`, `"06 12 34 56 78"`, "string"},
		{styled("171234"), `"0"0`, `"0171234"`, "string"},
		{styled("12"), `[$-409]"№-"0000;@`, `"№-0012"`, "string"},
		{styled("-12"), "0000", `-12`, "long"},
		{styled("1.5"), "0000", `1.5`, "double"},
		{styled("5"), `00" kg"`, `5`, "long"},
		{styled("5"), `"$"0`, `5`, "long"},
		{styled("5"), "00.00", `5`, "long"},
		{styled("1200"), `#\ ##0`, `1200`, "long"},
		{styled("1200"), `0,000`, `1200`, "long"},
		{styled("1200"), `0_);\(0\)`, `1200`, "long"},
		{styled("0.256"), "0.0%", `0.256`, "double"},
		{styled("1200"), `#,##0 "days"`, `1200`, "long"},
		{styled("1200"), `[Red]0.00E+00\h`, `1200`, "long"},
		{styled("1200"), `[$USD-409] General`, `1200`, "long"},
		{styled("45366"), "14", `"2024-03-15"`, "date"},
		{styled("45366"), "31", `"2024-03-15"`, "date"},
		{styled("45366"), `[$-407]DD\.MM\.YYYY;@`, `"2024-03-15"`, "date"},
		{styled("45366"), `yyyy"年"m"月"`, `"2024-03-15"`, "date"},
		{styled("45366"), `mmmm`, `"2024-03-15"`, "date"},
		{styled("45366.5"), "14", `"2024-03-15T12:00:00"`, "local timestamp"},
		{styled("45366"), "22", `"2024-03-15T00:00:00"`, "local timestamp"},
		{styled("45366.416666666664"), "m/d/yy h:mm AM/PM", `"2024-03-15T10:00:00"`, "local timestamp"},
		{styled("0.39583333333333331"), "hh:mm", `"09:30:00"`, "time"},
		{styled("1.5208333333333333"), "[h]:mm", `"36:30:00"`, "string"},
		{styled("59"), "14", `"1900-02-28"`, "date"},
		{styled("60"), "14", `60`, "long"},
		{styled("61"), "14", `"1900-03-01"`, "date"},
		{styled("0"), "14", `0`, "long"},
		{styled("-1"), "14", `-1`, "long"},
		{styled("20240315"), "14", `20240315`, "long"},
	}
}

func (c cellCase) book() parts {
	return book(grid("a|b", c.cell+"|1")).with("xl/texts.xml", sharedTexts).formatted(c.format)
}

func TestCells(t *testing.T) {
	for _, c := range cellCases() {
		t.Run(c.cell+c.format, func(t *testing.T) {
			w := want{Rows: `{"a":` + c.json + `,"b":1}`}
			if c.typ != "" {
				w.Types = c.typ + ", long"
			}
			w.Check(t, source(c.book().zip(t), ReadOptions{}))
		})
	}
}

type sheetCase struct {
	name    string
	book    parts
	options ReadOptions
	want    want
}

func sheetCases() []sheetCase {
	const table = `{"id":1,"name":"a"} {"id":2,"name":"b"}`
	rows := grid("id|name", "1|a", "2|b")
	titled := func(header, titles string) notes {
		return notes{"excel.header.row": header, "excel.skipped.title.rows": titles}
	}
	given := func(names ...string) record.ReadOptions {
		schema := recordtest.Schema(record.String, record.String)
		schema.Fields[0].Name, schema.Fields[1].Name = names[0], names[1]
		return record.ReadOptions{Schema: schema}
	}
	var none, timestamp ReadOptions
	timestamp.Schema = recordtest.Schema(record.Timestamp)
	return []sheetCase{
		{"empty", book(""), none, want{}},
		{"only a header", book(grid("a|b")), none, want{Types: "string, string"}},
		{"title", book(grid("Report") + rows), none, want{Rows: table, Notes: titled("2", "1")}},
		{"titles and a gap", book(grid("Report", "Made|2024", "", "id|name|x|y", "1|a|b|c")), none, want{Rows: `{"id":1,"name":"a","x":"b","y":"c"}`, Notes: titled("4", "2")}},
		{"title above text", book(grid("Staff", "a|b", "c|d")), none, want{Rows: `{"a":"c","b":"d"}`, Notes: titled("2", "1")}},
		{"title above years", book(grid("Sales", "land|2023|2024", "DE|1|2")), none, want{Rows: `{"land":"DE","2023":1,"2024":2}`, Notes: titled("2", "1")}},
		{"groups above the header", book(grid("|Q1||Q2", "id|a|b|c|d", "1|2|3|4|5")), none, want{Rows: `{"id":1,"a":2,"b":3,"c":4,"d":5}`, Notes: titled("2", "1")}},
		{"first column without a name", book(grid("|city", "ann|Oslo", "bo|Rome")), none, want{Rows: `{"column_1":"ann","city":"Oslo"} {"column_1":"bo","city":"Rome"}`}},
		{"too few names", book(grid("a|b", "c|d|e|f", "g|h|i|j")), none, want{
			Rows: `{"a":"c","b":"d","column_3":"e","column_4":"f"} {"a":"g","b":"h","column_3":"i","column_4":"j"}`}},
		{"a list with a remark", book(grid("name", "a|check", "b")), none, want{Rows: `{"name":"a","column_2":"check"} {"name":"b","column_2":null}`}},
		{"starts at B3", book(grid("", "", "|id| name ", "|1|a", "|2|b")), none, want{Rows: table, Notes: notes{"excel.header.row": "3"}}},
		{"blank rows", book(grid("id|name", "1|a", "|'") + `<row r="9"><c r="A9"><v>2</v></c><c r="B9" t="str"><v>b</v></c></row>` + grid("")), none, want{
			Rows: table, Notes: notes{"excel.skipped.blank.rows": "6"}}},
		{"repeated name", book(grid("a|a||a", "1|2|3|4")), none, want{Rows: `{"a":1,"a_2":2,"column_3":3,"a_3":4}`}},
		{"repeated header", book(grid("id|name", "1|a", "id|name", "2|b")), none, want{Rows: table, Notes: notes{"excel.skipped.header.rows": "1"}}},
		{"numbers among text", book(grid("a", "12", "'007")), none, want{Rows: `{"a":12} {"a":"007"}`, Types: "long or string"}},
		{"1904", book(grid("a", `<c s="1"><v>43904</v></c>`, `<c s="1"><v>0</v></c>`)).formatted("14").in1904(), none, want{Rows: `{"a":"2024-03-15"} {"a":"1904-01-01"}`}},
		{"error as text", book(grid("a", "1", divideByZero)), none, want{Rows: `{"a":1} {"a":"#DIV/0!"}`, Notes: notes{"excel.error.cells": "1"}}},
		{"errors as null", book(grid("a", "1", divideByZero, noResult)), ReadOptions{ErrorCells: ErrorsAsNull}, want{
			Rows: `{"a":1} {"a":null} {"a":null}`, Types: "long", Notes: notes{"excel.error.cells": "2"}}},
		{"error fails", book(grid("a", "1", divideByZero)), ReadOptions{ErrorCells: ErrorsFail}, want{Err: `sheet "S1": line 3, column a: the cell shows the error "#DIV/0!"`}},
		{"formula without a result", book(grid("a", noResult)), none, want{Err: "line 2, column a: a formula was saved without its result"}},
		{"starting row", book(grid("x|y", "3|4") + rows), ReadOptions{StartingRow: 3}, want{Rows: table, Notes: notes{"excel.header.row": "3"}}},
		{"no header", book(rows), ReadOptions{StartingRow: 3, NoHeader: true}, want{Rows: `{"column_0":2,"column_1":"b"}`}},
		{"schema by name", book(rows), ReadOptions{ReadOptions: given("Name", "ID")}, want{Rows: `{"Name":"a","ID":"1"} {"Name":"b","ID":"2"}`}},
		{"schema by position", book(grid("x|y", "1|a|more")), ReadOptions{ReadOptions: given("x", "y"), NoHeader: true}, want{
			Rows: `{"x":"1","y":"a"}`, Notes: notes{"excel.skipped.header.rows": "1", record.DroppedFields: "column_2"}}},
		{"sheets", book(grid("Read me"), grid("id|name", "1|a"), "", grid("name|late|id", "b|c|2")), none, want{
			Rows: `{"id":1,"name":"a","late":null} {"id":2,"name":"b","late":"c"}`, Notes: notes{"excel.sheets": "S2, S4"}}},
		{"hidden sheet", book(grid("x", "1"), rows).hiding("S1"), none, want{Rows: table, Notes: notes{"excel.sheets": "S2", "excel.skipped.hidden.sheets": "S1"}}},
		{"only a hidden sheet", book(rows).hiding("S1"), none, want{Err: "all sheets are hidden"}},
		{"chosen hidden sheet", book(rows).hiding("S1"), ReadOptions{Sheets: []string{"S1"}}, want{Rows: table}},
		{"dates among other things", book(grid("a", `<c s="1"><v>45366</v></c>`, "7", "open")).formatted("14"), none, want{Rows: `{"a":"2024-03-15"} {"a":7} {"a":"open"}`}},
		{"dates and times", book(grid("a", `<c s="1"><v>45366</v></c>`, `<c s="1"><v>45366.5</v></c>`)).formatted("14"), none, want{
			Rows: `{"a":"2024-03-15T00:00:00"} {"a":"2024-03-15T12:00:00"}`, Types: "local timestamp"}},
		{"date without its format", book(grid("a", "45366")), timestamp, want{Err: "line 2, column a: the cell has the number 45366"}},
		{"milliseconds since 1970", book(grid("a", "1710496800000")), timestamp, want{Rows: `{"a":"2024-03-15T10:00:00Z"}`}},
		{"unrelated sheets", book(rows, grid("x", "1")), none, want{Err: `the sheets "S1" and "S2" have no column in common`}},
		{"chosen sheet", book(grid("x", "1"), rows), ReadOptions{Sheets: []string{"s2", "S2"}}, want{Rows: table, Notes: notes{"excel.sheets": "S2"}}},
		{"absent sheet", book(rows), ReadOptions{Sheets: []string{"S11"}}, want{Err: `no sheet "S11"; the nearest is "S1"`}},
		{"absent text", book(grid("a", `<c t="s"><v>0</v></c>`)), none, want{Err: "cell A2 refers to a text that the workbook lacks"}},
		{"no number", book(grid("a", `<c><v>x</v></c>`)), none, want{Err: `cell A2 has the value "x"`}},
		{"rows out of order", book(rows + `<row r="2"/>`), none, want{Err: "row 2 follows row 3"}},
		{"beyond the last column", book(`<row><c r="XFE1"><v>1</v></c></row>`), none, want{Err: "more than 16384 columns"}},
		{"sheet cut short", book("").with("xl/S1.xml", "<worksheet><sheetData>"+rows), none, want{Err: "damaged"}},
		{"deep XML", book(strings.Repeat("<a>", 300)), none, want{Err: "more than 200 levels"}},
		{"other zip", parts{"a.csv": "a\n1\n"}, none, want{Err: "not an Excel workbook"}},
		{"OpenDocument", parts{"mimetype": "", "content.xml": ""}, none, want{Err: "OpenDocument"}},
	}
}

func TestSheets(t *testing.T) {
	for _, c := range sheetCases() {
		t.Run(c.name, func(t *testing.T) { c.want.Check(t, source(c.book.zip(t), c.options)) })
	}
}

func TestChoices(t *testing.T) {
	table := grid("id|name", "1|a")
	for _, c := range []struct {
		book    parts
		options ReadOptions
		want    string
	}{
		{book(table), ReadOptions{}, `{sheet "S1" It is the only one.} {header in row 1 It is the first row that is not blank.} {types inferred`},
		{book("", table, table), ReadOptions{}, `{sheet "S2" and 1 more It is the first with a table`},
		{book(table, table), ReadOptions{Sheets: []string{"S2"}, NoHeader: true}, `{sheet "S2" requiredSheets names it.} {no header`},
		{book(grid("Report") + table), ReadOptions{}, "row 2 The row above it is passed over as a title, since this row has a name above numbers"},
		{book(grid("Report", "May", "") + table), ReadOptions{}, "row 4 The 2 rows above it are passed over as titles, since a blank row"},
		{book(grid("Staff", "a|b", "c|d")), ReadOptions{}, "since a single cell is no header"},
		{book(grid("x|y") + table), ReadOptions{StartingRow: 2}, "row 2 It is the first row from startingRow on"},
	} {
		var got string
		err := source(c.book.zip(t), c.options).Scan(func(r record.Reader) error {
			got = fmt.Sprint(r.(record.Chooser).Choices())
			return nil
		})
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("got %s, %v, want %s", got, err, c.want)
		}
	}
}

func TestLateValuesWidenTheSchema(t *testing.T) {
	lines := slices.Concat([]string{"a|b"}, slices.Repeat([]string{"1|2"}, chunkCells/2+9), []string{"1.5|'007|note"})
	got, err := recordtest.Read(source(book(grid(lines...)).zip(t), ReadOptions{}))
	if err != nil || len(got.Rows) != len(lines)-1 || got.Passes != 2 {
		t.Fatalf("got %d rows in %d passes, and the error %v", len(got.Rows), got.Passes, err)
	}
	if last := got.Rows[len(got.Rows)-1].String(); last != `{"a":1.5,"b":"007","column_3":"note"}` {
		t.Errorf("the last row is %s", last)
	}
}

func TestEveryCutFails(t *testing.T) {
	// Excel stores an embedded workbook without compression, index and all.
	inner := book(grid("inner", "1")).zip(t)
	content := book(grid("a", "1", "2")).with("xl/embeddings/inner.xlsx", inner).zip(t)
	want{Rows: `{"a":1} {"a":2}`}.Check(t, source(content, ReadOptions{}))
	for size := range len(content) {
		want{Err: "cut short"}.Check(t, source(content[:size], ReadOptions{}))
	}
}

func TestAChangedByteFailsItsChecksum(t *testing.T) {
	content := book(grid("a", "12345")).zip(t)
	want{Err: "checksum"}.Check(t, source(strings.Replace(content, "12345", "12346", 1), ReadOptions{}))
}

func encrypted(t testing.TB) string {
	content, err := excelize.Encrypt([]byte(book(grid("a", "1")).with("padding", strings.Repeat(" ", 4096)).zip(t)), &excelize.Options{Password: "right"})
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestOtherContainers(t *testing.T) {
	locked := encrypted(t)
	for _, c := range []struct {
		content, password string
		want              want
	}{
		{locked, "right", want{Rows: `{"a":1}`}},
		{locked, "wrong", want{Err: "the password does not open"}},
		{locked, "", want{Err: "has a password"}},
		{locked[:len(locked)-1024], "right", want{Err: "cut short"}},
		{strings.ReplaceAll(locked, "E\x00n\x00c", "W\x00o\x00r"), "", want{Err: "an old .xls file"}},
		{"<html><table>", "", want{Err: "not an .xlsx file"}},
	} {
		c.want.Check(t, source(c.content, ReadOptions{Password: c.password}))
	}
}

func TestLimits(t *testing.T) {
	want{Err: "longer than 4 MB"}.Check(t, source(book(grid(strings.Repeat("x", maxToken+1<<16))).zip(t), ReadOptions{}))

	var out strings.Builder
	archive := zip.NewWriter(&out)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	if err = errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	want{Err: "expands to more than 100 MB"}.Check(t, source(out.String(), ReadOptions{}))
}

func TestASharedTextCannotBeRepeatedWithoutEnd(t *testing.T) {
	rows := grid("a|b") + strings.Repeat(grid(`1|<c t="s"><v>0</v></c>`), 20_000)
	content := book(rows).with("xl/texts.xml", "<sst><si><t>"+strings.Repeat("x", 3<<20)+"</t></si></sst>").zip(t)
	// Leaving the column out spares the test from copying it.
	options := ReadOptions{ReadOptions: record.ReadOptions{Schema: recordtest.Schema(record.Long)}}
	want{Err: "values expand to more than 2 GB"}.Check(t, source(content, options))
}

func checkAny(t *testing.T, content string, options ReadOptions) {
	options.ErrorCells = ErrorsAsNull
	got, _ := recordtest.Survives(t, source(content, options))
	for _, row := range got.Rows {
		if text := fmt.Sprint(row.Names(), row.Items()); strings.ToValidUTF8(text, "") != text {
			t.Fatalf("%q is not UTF-8", text)
		}
	}
}

// FuzzSheet changes the XML, which in a whole file would only ever fail its checksum.
func FuzzSheet(f *testing.F) {
	for _, c := range cellCases() {
		f.Add(grid("a|b", c.cell+"|1"), c.format, sharedTexts, false)
	}
	for _, c := range sheetCases() {
		f.Add(c.book["xl/S1.xml"], "14", "", true)
	}
	f.Fuzz(func(t *testing.T, rows, format, texts string, flag bool) {
		p := book(rows).formatted(format).with("xl/texts.xml", texts)
		if flag {
			p.in1904()
		}
		checkAny(t, p.zip(t), ReadOptions{NoHeader: flag && len(rows)%2 == 0})
	})
}

func FuzzFile(f *testing.F) {
	f.Add(cellCases()[3].book().zip(f), "")
	f.Add(encrypted(f), "right")
	f.Fuzz(func(t *testing.T, content, password string) { checkAny(t, content, ReadOptions{Password: password}) })
}
