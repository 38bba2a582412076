package csv

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	want  = recordtest.Want
	notes = map[string]string
)

func source(text string, o ReadOptions) record.Source { return NewSource(recordtest.Open(text), o) }

func given(schema *record.Schema) ReadOptions {
	return ReadOptions{ReadOptions: record.ReadOptions{Schema: schema}}
}

func titled(titles, header string) notes {
	return notes{"csv.skipped.title.rows": titles, "csv.header.line": header}
}

const (
	clean   = `{"a":1,"b":"x"} {"a":2,"b":"y"}`
	allText = `{"a":"p","b":"q","c":"r"} {"a":"s","b":"t","c":"u"}`
)

var layouts = map[string]struct {
	text string
	want want
}{
	"no final break":        {"a,b\n1,x\n2,y", want{Rows: clean}},
	"CRLF":                  {"a,b\r\n1,x\r\n2,\"y\"\r\n", want{Rows: clean}},
	"CR":                    {"a,b\r1,x\r2,y\r", want{Rows: clean}},
	"CR and one CRLF":       {"b\rx\r\ny\r", want{Rows: `{"b":"x"} {"b":"y"}`}},
	"doubled CR":            {"a,b\r\r\n1,x\r\r\n2,y\r\r\n", want{Rows: clean}},
	"CRs in a cell":         {"a\n\"\r\r\r\"\n", want{Rows: `{"a":"\r\r\r"}`}},
	"LFs in a CR file":      {"a\r\"\n\n\n\"\r", want{Rows: `{"a":"\n\n\n"}`}},
	"BOM, tabs, padding":    {"\ufeff\"a\"\t b\n1\t x \n2\ty\n", want{Rows: clean}},
	"UTF-16":                {"\xff\xfea\x00\n\x00\xe9\x00", want{Rows: `{"a":"é"}`}},
	"UTF-32":                {"\xff\xfe\x00\x00a\x00\x00\x00\n\x00\x00\x00\xe9\x00\x00\x00", want{Rows: `{"a":"é"}`}},
	"UTF-16 without BOM":    {"a\x00\n\x00b\x00", want{Err: "UTF-16LE"}},
	"not UTF-8":             {"a\nx\ncaf\xe9\n", want{Err: "line 3: the text does not decode"}},
	"sep line":              {"sep=:\na:b\n1:x\n2:y\n", want{Rows: clean, Notes: notes{"csv.header.line": "2"}}},
	"trailing separators":   {"a|b|\n1|x|\n2|y||\n", want{Rows: clean}},
	"blank rows":            {"a,b\n\n1,x\n,\n2,y\n", want{Rows: clean, Notes: notes{"csv.skipped.blank.rows": "2"}}},
	"quotes":                {"a,b\n\"x\"\"\n,\",5\" disk\n\"\",\n", want{Rows: `{"a":"x\"\n,","b":"5\" disk"} {"a":"","b":null}`}},
	"short row":             {"a,b\n1\n", want{Rows: `{"a":1,"b":null}`}},
	"long row":              {"a,b\n\"\n\",x\n1,2,3\n", want{Err: "line 4: the row has 3 cells"}},
	"open quote":            {"a,b\n1,\"x\n2,y\n", want{Err: "line 2: a quote is opened"}},
	"text after quote":      {"a,b\n1,\"x\"y\n", want{Err: "line 2: cell 2 goes on"}},
	"odd names":             {"a,a,,a_2\n1,2,3,4\n", want{Rows: `{"a":1,"a_3":2,"column_3":3,"a_2":4}`}},
	"too wide":              {strings.Repeat("a,", record.MaxFields+1), want{Err: "more than 16384 cells"}},
	"empty":                 {"", want{}},
	"two separators":        {"a,b,c;d\n1,2,3;4\n", want{Err: "set the reader's valueSeparator"}},
	"mark in a quoted name": {"a,\"b;c\"\np;q,r\n", want{Rows: `{"a":"p;q","b;c":"r"}`}},
	"tabs in all values":    {"a,b\nx\ty,z\n1\t2,3\n", want{Err: "could be the separator"}},
	"decimal commas":        {"a;b\n1,5;1.234\n2;2.000\n", want{Rows: `{"a":1.5,"b":"1.234"} {"a":2,"b":"2.000"}`}},
	"title over numbers":    {"Report\na,b\n1,x\n2,y\n", want{Rows: clean, Notes: titled("1", "2")}},
	"title over a blank":    {"Report\n\na;b;c\np;q;r\ns;t;u\n", want{Rows: allText, Notes: titled("1", "3")}},
	"padded title":          {"Report,,\na,b,c\np,q,r\ns,t,u\n", want{Rows: allText, Notes: titled("1", "2")}},
	"remarks":               {"# one\n# two\na,b,c\np,q,r\ns,t,u\n", want{Rows: allText, Notes: titled("2", "3")}},
	"title with a comma":    {"Sales, May\n\na;b\n1,5;x\n", want{Rows: `{"a":1.5,"b":"x"}`, Notes: titled("1", "3")}},
	"title over years":      {"GDP\nland,2020\nx,5\n", want{Rows: `{"land":"x","2020":5}`, Notes: titled("1", "2")}},
	"groups of columns":     {"Who,,What,\na,b,c,d\np,q,1,2\n", want{Rows: `{"a":"p","b":"q","c":1,"d":2}`, Notes: titled("1", "2")}},
	"gaps in the header":    {"a,,c,\np,q,r,s\nt,u,v,w\n", want{Rows: `{"a":"p","column_2":"q","c":"r","column_4":"s"} {"a":"t","column_2":"u","c":"v","column_4":"w"}`}},
	"title or one column":   {"name\nNg, Li\nEk, Bo\nRoy, Al\n", want{Err: "could be a title"}},
	"too few names":         {"film\nAlien,1979\nUp,2009\n", want{Err: "could be a title"}},
	"header with a hash":    {"# a,b\np,q\nr,s\n", want{Rows: `{"# a":"p","b":"q"} {"# a":"r","b":"s"}`}},
	"unnamed second":        {"a,\np,q\nr,s\n", want{Rows: `{"a":"p","column_2":"q"} {"a":"r","column_2":"s"}`}},
	"marks in some values":  {"tags\na;b\nc\nd;e;f\n", want{Rows: `{"tags":"a;b"} {"tags":"c"} {"tags":"d;e;f"}`}},
}

func TestLayouts(t *testing.T) {
	for name, c := range layouts {
		t.Run(name, func(t *testing.T) { c.want.Check(t, source(c.text, ReadOptions{})) })
	}
}

func TestInferenceKeepsEveryCell(t *testing.T) {
	for cells, typ := range map[string]string{
		"1 -9223372036854775808": "long", "1 9223372036854775808": "decimal(38,0)", "1 1.50 2e-3": "double",
		"0.5 9007199254740993": "decimal(18,1)", "0.1234567890123456789": "decimal(38,19)",
		"1 007": "string", "+4917": "string", "12 31e4": "string", "1.5 NaN": "string", "1.": "string", "1.5 1e999": "string",
		"true false": "boolean", "true 1": "string", "2024-02-29": "date", "2023-02-29": "string", "01/02/2024": "string",
		"2024-02-29T10:00:00Z": "timestamp", "2024-02-29T10:00:00.123456": "local timestamp",
		"2024-02-29T10:00:00+01:00": "string", "2024-02-29T10:00:00.123456789Z": "string", "2024-02-29 2024-02-29T10:00:00": "string",
	} {
		text := "a\n" + strings.ReplaceAll(cells, " ", "\n") + "\n"
		got, err := recordtest.Read(source(text, ReadOptions{}))
		if err != nil || got.Types() != typ {
			t.Errorf("%s: got %s, %v, want %s", cells, got.Types(), err, typ)
		} else if again := recordtest.Write(t, Format{}, got.Schema, got.Rows); again != text {
			t.Errorf("%s: written as %q", cells, again)
		}
	}
}

func TestOptions(t *testing.T) {
	days, _ := datefmt.Compile("dd.MM.yyyy")
	schema := recordtest.Schema(record.Long, record.String)
	doubles, byPosition := recordtest.Schema(record.Double, record.Double), given(schema)
	byPosition.IgnoreHeader = true
	for name, c := range map[string]struct {
		text    string
		options ReadOptions
		want    want
	}{
		"no header":           {"1;x\n", ReadOptions{NoHeader: true}, want{Rows: `{"column_1":1,"column_2":"x"}`}},
		"no header, commas":   {"1,5;2,5\n3,5;4,5\n", ReadOptions{NoHeader: true}, want{Err: "valueSeparator"}},
		"no header, tabs":     {"1,5\t2,5\n", ReadOptions{NoHeader: true}, want{Rows: `{"column_1":"1,5","column_2":"2,5"}`}},
		"long separator":      {"a::b\n1::x\n2::y\n", ReadOptions{Separator: "::"}, want{Rows: clean}},
		"comments":            {"#\"\na,b\n1,x\n#,,,\n2,y\n", ReadOptions{Comment: '#'}, want{Rows: clean, Notes: notes{"csv.header.line": "2"}}},
		"escapes":             {"a,b\nx\\,\\n,'\\''\n", ReadOptions{Escape: '\\', Quote: '\''}, want{Rows: `{"a":"x,\n","b":"'"}`}},
		"null string":         {"a,b\nNA,\"NA\"\n", ReadOptions{NullString: "NA"}, want{Rows: `{"a":null,"b":"NA"}`}},
		"as typed":            {"a,b\n1, x \n", ReadOptions{AllText: true, KeepSpaces: true}, want{Rows: `{"a":"1","b":" x "}`}},
		"GBK":                 {"a\n\xbf\xcd\n", ReadOptions{Encoding: simplifiedchinese.GBK}, want{Rows: `{"a":"客"}`}},
		"not GBK":             {"a\n\xbf\n", ReadOptions{Encoding: simplifiedchinese.GBK}, want{Err: "line 2: the text does not decode"}},
		"decimals":            {"a\n1.10\n", ReadOptions{ReadOptions: record.ReadOptions{InferDecimals: true}}, want{Rows: `{"a":1.10}`, Types: "decimal(18,2)"}},
		"date format":         {"a\n31.01.2024\n", ReadOptions{ReadOptions: record.ReadOptions{Times: record.TimeFormats{Date: days}}}, want{Rows: `{"a":"2024-01-31"}`}},
		"schema by name":      {"B ,z,A\nx,,1\ny,,2\n", given(schema), want{Rows: clean, Notes: notes{record.DroppedFields: "z"}}},
		"by position":         {"p,q\n1,x\n2,y\n", byPosition, want{Rows: clean}},
		"wrong schema":        {"1,x\n", given(schema), want{Err: "line 1: none of its fields"}},
		"a thousand":          {"a;b\n1.000;x\n", given(schema), want{Err: `line 2, column a: "1.000" may have a thousands separator`}},
		"an English thousand": {"a;b\n12,000;x\n", given(schema), want{Err: "thousands separator"}},
		"beside commas":       {"a;b\n1.234;1,5\n", given(doubles), want{Err: "thousands separator"}},
		"beside points":       {"a;b\n1.234;1.5\n1,234;2\n", given(doubles), want{Rows: `{"a":1.234,"b":1.5} {"a":1.234,"b":2.0}`}},
		"bad value":           {"a,b\n1,x\n1.5,y\n", given(schema), want{Err: `line 3, column a: "1.5" does not fit`}},
	} {
		t.Run(name, func(t *testing.T) { c.want.Check(t, source(c.text, c.options)) })
	}
}

// manyRows fills several chunks with rows that span two lines each.
func manyRows(n int) string {
	var b strings.Builder
	b.WriteString("a,b\n")
	for i := range n {
		fmt.Fprintf(&b, "%d,\"%s\"\"\n,\"\n", i, strings.Repeat("x", i%200))
	}
	return b.String()
}

func TestLateValues(t *testing.T) {
	const n = 12_000
	text := manyRows(n)
	for last, typ := range map[string]string{"1": "long", "0.5": "double", "007": "string", "99999999999999999999": "decimal(38,0)"} {
		whole := text + last + ",x\n"
		got, err := recordtest.Read(source(whole, ReadOptions{}))
		if err != nil || got.Types() != typ+", string" || (got.Passes == 1) != (typ == "long") {
			t.Errorf("%s: got %s in %d passes, %v", last, got.Types(), got.Passes, err)
		}
		recordtest.CheckCopies(t, func() record.Source { return source(whole, ReadOptions{}) }, whole)
	}
	_, err := recordtest.Read(source(text+"x,x\n", given(recordtest.Schema(record.Long, record.String))))
	if e, ok := errors.AsType[*record.Error](err); !ok || e.Line != 2*n+2 || e.Record != n+1 || e.Field != "a" {
		t.Errorf("got %#v", e)
	}
}

func TestReadErrorIsNoEnd(t *testing.T) {
	_, err := recordtest.Read(NewSource(func() (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(manyRows(12_000)), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
	}, ReadOptions{}))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestRowsAfterALongOneStayInSmallBatches(t *testing.T) {
	const width, short = 200, 40_000
	text := strings.Repeat("a,", width) + "\n" + strings.Repeat("x", 1<<20+1) + "\n" + strings.Repeat("y\n", short)
	s := splitter{r: strings.NewReader(text), dialect: newDialect(",", '\n', &ReadOptions{})}
	for {
		piece, _, err := s.next(nil, 1<<16, 1<<9)
		if rows := strings.Count(string(piece), "\n"); rows > 1<<9 {
			t.Fatalf("a piece has %d rows", rows)
		}
		if err != nil {
			return
		}
	}
}

func TestWideRowsShareABatch(t *testing.T) {
	batches := 0
	err := source(strings.Repeat(strings.Repeat("12345,", 2000)+"\n", 40)+strings.Repeat(",\n", 1000)+"1\n", ReadOptions{}).Scan(func(r record.Reader) error {
		return record.Each(r, func(*record.Batch) error { batches++; return nil })
	})
	if err != nil || batches != 1 {
		t.Errorf("got %d batches, %v", batches, err)
	}
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	want{Err: "line 2: the row is longer than 128 MB"}.Check(t, NewSource(recordtest.Endless("a,b\n1,\"", "x"), ReadOptions{}))
}

func TestWrite(t *testing.T) {
	const text = "a,b,c\n=1,-1.5,\n\"\",2,é\n"
	for expected, format := range map[string]Format{
		text:                                      {},
		"\"=1\",\"-1.5\",\n\"\",\"2\",\"é\"\n":    {Quoting: QuoteAll, NoHeader: true},
		"\"=1\",-1.5,\n\"\",2,\"é\"\n":            {Quoting: QuoteNonNumeric, NoHeader: true},
		"a;b;c\r\n'=1;-1,5;NA\r\n\"\";2;\xe9\r\n": {Separator: ";", RecordSeparator: "\r\n", DecimalComma: true, NullString: "NA", EscapeFormulas: true, Encoding: charmap.Windows1252},
		"line 3, column c: the writer's characterSet has no 'é'": {Encoding: charmap.Windows1251},
		"line 2, column a: the value needs quotes, and th":       {Quoting: QuoteNone, Separator: "="},
	} {
		got, err := recordtest.Copy(source(text, ReadOptions{}), format)
		if err == nil && got != expected || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("got %q, %v, want %q", got, err, expected)
		}
	}
}

func TestLackingCharacterHasItsPlace(t *testing.T) {
	for text, expected := range map[string]string{
		"a,客\n": "column 客: the writer's characterSet has no '客', which is in the column's name",
		"a,b\n" + strings.Repeat("1,é\n", 5000) + "2,x客\n": "line 5002, column b: the writer's characterSet has no '客'",
	} {
		if _, err := recordtest.Copy(source(text, ReadOptions{}), Format{Encoding: charmap.Windows1252}); fmt.Sprint(err) != expected {
			t.Errorf("got %v, want %s", err, expected)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(200) {
		r := recordtest.Seeded(seed)
		// Each schema has a field that is never null, since a row of nulls is a blank row.
		schema, options := recordtest.Schema(record.String, record.String, record.String), ReadOptions{AllText: true}
		if schema.Fields = schema.Fields[:1+seed%3]; seed%4 == 0 {
			schema = recordtest.Schema(recordtest.Scalars...)
			options = given(schema)
		}
		schema.Fields[0].Type.Nullable = false
		rows := r.Rows(schema, 1+r.IntN(20))
		format := Format{Separator: []string{",", ";", "\t", "|"}[r.IntN(4)], RecordSeparator: []string{"\n", "\r\n", "\r"}[r.IntN(3)]}
		want{Rows: recordtest.JSON(rows)}.Check(t, source(recordtest.Write(t, format, schema, rows), options))
	}
}

func TestCoresGiveTheSameBytes(t *testing.T) {
	recordtest.CheckCores(t, Format{}, func(text string, o record.ReadOptions) record.Source {
		return source(text, ReadOptions{ReadOptions: o})
	})
}

func tokens(d *dialect, text []byte, line int64) (rows []string, err error) {
	for t := (tokenizer{dialect: d, text: text, line: line}); t.more(); {
		start := t.line
		cells, err := t.row()
		if err != nil {
			return rows, err
		}
		rows = append(rows, fmt.Sprint(start, cells))
	}
	return rows, nil
}

// checkCuts requires the same rows and the same fault, wherever the input is cut into pieces.
func checkCuts(t *testing.T, text string, d *dialect, size int) {
	whole, wholeErr := tokens(d, []byte(text), 1)
	var rows []string
	var err, end error
	for s := (splitter{r: strings.NewReader(text), dialect: d, line: 1}); err == nil && end == nil; {
		piece, line, readErr := s.next(nil, size, 1+size%4)
		more, parseErr := tokens(d, piece, line)
		rows, err, end = append(rows, more...), parseErr, readErr
	}
	if fmt.Sprint(rows, err) != fmt.Sprint(whole, wholeErr) {
		t.Fatalf("%q in pieces of %d gives\n%v, %v, and whole\n%v, %v", text, size, rows, err, whole, wholeErr)
	}
}

func dialectOf(choice byte) (ReadOptions, *dialect) {
	o := []ReadOptions{{}, {KeepSpaces: true}, {Escape: '\\'}, {Comment: '<', NoHeader: true}}[choice%4]
	return o, newDialect([]string{",", "\t", ";|"}[choice/4%3], "\n\r"[choice/12%2], &o)
}

func TestCutsDoNotMatter(t *testing.T) {
	r := recordtest.Seeded(1)
	for i := range 5000 {
		_, d := dialectOf(byte(i))
		checkCuts(t, r.Text()+"\n\""+r.Text()+"\",\""+r.Text()+"\"\r"+r.Text()+r.Text(), d, 1+r.IntN(12))
	}
}

// checkTextComesBack reads every cell as text, writes the rows and reads them again.
func checkTextComesBack(t *testing.T, text string) {
	options := ReadOptions{AllText: true}
	got, err := recordtest.Read(source(text, options))
	// A zero byte at the start is refused as a sign of UTF-16.
	if err != nil || len(got.Rows) == 0 || strings.Contains(got.Schema.Fields[0].Name, "\x00") {
		return
	}
	written := recordtest.Write(t, Format{}, got.Schema, got.Rows)
	again, err := recordtest.Read(source(written, options))
	if err != nil && strings.Contains(err.Error(), "could be the separator") {
		options.Separator = ","
		again, err = recordtest.Read(source(written, options))
	}
	if err != nil || recordtest.JSON(again.Rows) != recordtest.JSON(got.Rows) {
		t.Errorf("%s is written as %q and read back as %s, %v", recordtest.JSON(got.Rows), written, recordtest.JSON(again.Rows), err)
	}
}

func TestAColumnNamedLikeASeparatorLineComesBack(t *testing.T) {
	checkTextComesBack(t, "sep=,\nsep=;\nx\n")
}

func FuzzRead(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.text[:min(len(c.text), 100)], byte(0))
	}
	f.Fuzz(func(t *testing.T, text string, choice byte) {
		options, d := dialectOf(choice)
		sifting := options
		sifting.Sift = true
		recordtest.CheckOtherReadings(t, source(text, options), source(text, sifting))
		checkTextComesBack(t, text)
		checkCuts(t, text, d, 1+int(choice)/24)
	})
}
