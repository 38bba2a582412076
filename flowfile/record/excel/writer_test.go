package excel

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

// randomTable has a first column that is never null, since a row of only nulls is a blank one.
func randomTable(seed uint64, n int) (*record.Schema, []record.Value) {
	r := recordtest.Seeded(seed)
	schema := recordtest.Schema(recordtest.Scalars...)
	schema.Fields[0].Type.Nullable = false
	schema.Fields = append(schema.Fields, record.Field{Name: "<" + r.Text() + ">", Type: &record.Type{Kind: record.Array, Elem: recordtest.Type(record.Long)}})
	return schema, r.Rows(schema, n)
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(20) {
		schema, rows := randomTable(seed, 50)
		content := recordtest.Write(t, Format{}, schema, rows)
		got, err := recordtest.Read(source(content, ReadOptions{ReadOptions: record.ReadOptions{Schema: schema}}))
		if err != nil || len(got.Rows) != len(rows) {
			t.Fatalf("seed %d: got %d rows and the error %v", seed, len(got.Rows), err)
		}
		for i, row := range rows {
			for j, v := range row.Items() {
				again, wanted := got.Rows[i].Items()[j].String(), v.String()
				if v.Kind() == record.Decimal {
					again, wanted = shortest(again), shortest(wanted)
				}
				if again != wanted || got.Rows[i].Items()[j].Kind() != v.Kind() && wanted != "" {
					t.Errorf("seed %d: the %s %q came back as %q", seed, v.Kind(), wanted, again)
				}
			}
		}
	}
}

func shortest(decimal string) string {
	if strings.Contains(decimal, ".") {
		return strings.TrimSuffix(strings.TrimRight(decimal, "0"), ".")
	}
	return decimal
}

func TestTheSameBytesOnAnyNumberOfCores(t *testing.T) {
	schema := recordtest.Schema(record.Boolean, record.Int, record.Date)
	schema.Fields[0].Type.Nullable, schema.Fields[1].Type.Kind = false, record.Long
	content := recordtest.Write(t, Format{Sheet: "Own name"}, schema, recordtest.Seeded(1).Rows(schema, 12_000))
	want, err := recordtest.Copy(source(content, ReadOptions{}), nil)
	if err != nil {
		t.Fatal(err)
	}
	recordtest.CheckCopies(t, func() record.Source { return source(content, ReadOptions{Sheets: []string{"Own name"}}) }, want)
}

func TestCellsAsTheLibrarySeesThem(t *testing.T) {
	const number, text = excelize.CellTypeUnset, excelize.CellTypeInlineString
	decimal := recordtest.Type(record.Decimal).OfText
	at := func(kind record.Kind, iso string) record.Value {
		v, err := new(record.Converter).Convert(record.StringOf(iso), &record.Type{Kind: kind, Scale: 6})
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	for _, c := range []struct {
		value record.Value
		typ   excelize.CellType
		shown string
	}{
		{record.StringOf("=1+1"), text, "=1+1"},
		{record.StringOf("007"), text, "007"},
		{record.StringOf(" <a>&\r\n\x01_x0041_ _x0041\x02"), text, " <a>&\r\n\x01_x0041_ _x0041\x02"},
		{record.BoolOf(true), excelize.CellTypeBool, "TRUE"},
		{record.LongOf(999_999_999_999_999), number, "999999999999999"},
		{record.LongOf(1_000_000_000_000_001), text, "1000000000000001"},
		{decimal("12.50"), number, "12.50"},
		{decimal("12345678901234.56"), text, "12345678901234.56"},
		{record.DoubleOf(0.1), number, "0.1"},
		{record.DoubleOf(math.NaN()), text, "NaN"},
		{at(record.Date, "2024-03-15"), number, "2024-03-15"},
		{at(record.Date, "1899-12-31"), text, "1899-12-31"},
		{at(record.Time, "09:30:00"), number, "09:30:00"},
		{at(record.Timestamp, "2024-03-15T10:00:00Z"), number, "2024-03-15 10:00:00"},
		{at(record.LocalTimestamp, "2024-03-15T10:00:00.000001"), text, "2024-03-15T10:00:00.000001"},
	} {
		schema := recordtest.Schema(c.value.Kind())
		if t := schema.Fields[0].Type; t.Scale == 3 {
			t.Scale = 6
		}
		content := recordtest.Write(t, Format{Sheet: "Out"}, schema, []record.Value{record.RecordOf(schema.Names(), []record.Value{c.value})})
		f, err := excelize.OpenReader(strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		typ, _ := f.GetCellType("Out", "A2")
		formula, _ := f.GetCellFormula("Out", "A2")
		if shown, err := f.GetCellValue("Out", "A2"); err != nil || shown != c.shown || typ != c.typ || formula != "" {
			t.Errorf("%s shows as %q with the type %d and the formula %q: %v", c.value.Quoted(), shown, typ, formula, err)
		}
	}
}

func TestWhatExcelCannotHold(t *testing.T) {
	schema := recordtest.Schema(record.String)
	write := func(format Format, schema *record.Schema, before int, texts ...string) error {
		w, err := format.NewWriter(io.Discard, schema)
		if err != nil {
			return err
		}
		var rows []record.Value
		for _, text := range texts {
			rows = append(rows, record.RecordOf(schema.Names(), []record.Value{record.StringOf(text)}))
		}
		w.(*writer).rows += before
		return w.Write(recordtest.Batch(schema, rows))
	}
	for want, err := range map[string]error{
		"record 2, column a: the text has 32768 characters": write(Format{}, schema, 0, strings.Repeat("é", 32_767), strings.Repeat("😀", 16_384)),
		"record 2: an Excel sheet holds at most 1048576":    write(Format{}, schema, excelize.TotalRows-2, "last", "too many"),
		"at most 16384 columns":                             write(Format{}, &record.Schema{Fields: make([]record.Field, 16_385)}, 0),
		`"a/b" cannot name a sheet`:                         write(Format{Sheet: "a/b"}, schema, 0),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("_x005F_x000D_\r\x00\uffff ")
	f.Fuzz(func(t *testing.T, text string) {
		column := column{letters: "A"}
		text = strings.ToValidUTF8(text, "")
		cell, err := column.appendText(nil, 1, text)
		if p := newPart(strings.NewReader(string(cell))); err == nil && (!p.next(0) || p.richText() != text) {
			t.Errorf("%q does not come back from %s: %v", text, cell, p.err)
		}
	})
}

// BenchmarkRead includes inference, which the library's stream of raw text does without.
func BenchmarkRead(b *testing.B) {
	schema := recordtest.Schema(record.Int, record.String, record.Date, record.Boolean, record.Int)
	content := recordtest.Write(b, Format{}, schema, recordtest.Seeded(1).Rows(schema, 50_000))
	own := func() error { return source(content, ReadOptions{}).Scan(func(record.Reader) error { return nil }) }
	library := func() error {
		f, err := excelize.OpenReader(strings.NewReader(content), excelize.Options{RawCellValue: true, TmpDir: b.TempDir()})
		if err != nil {
			return err
		}
		if rows, _ := f.GetRows(defaultSheet); len(rows) < 50_000 {
			return fmt.Errorf("the baseline read %d rows", len(rows))
		}
		return f.Close()
	}
	var spent [2]time.Duration
	for b.Loop() {
		for i, read := range []func() error{own, library} {
			start := time.Now()
			if err := read(); err != nil {
				b.Fatal(err)
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-excelize")
}
