package json

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

type want = recordtest.Want

func source(text string) record.Source { return NewSource(recordtest.Open(text), ReadOptions{}) }

func with(text string, o record.ReadOptions) record.Source {
	return NewSource(recordtest.Open(text), ReadOptions{ReadOptions: o})
}

var inputs = map[string]want{
	"":                                      {},
	"\ufeff[{\"a\":1},{\"b\":\"\\u00e9\"}]": {Rows: `{"a":1,"b":null} {"a":null,"b":"é"}`, Types: "long, string"},
	`{"a":1}{"a":1.50}`:                     {Rows: `{"a":1} {"a":1.50}`, Types: "double"},
	`{"a":9007199254740993}{"a":0.5}`:       {Rows: `{"a":9007199254740993} {"a":0.5}`, Types: "decimal(18,1)"},
	`{"a":1}{"a":"1"}{"a":[true]}`:          {Rows: `{"a":1} {"a":"1"} {"a":[true]}`, Types: "long or string or array"},
	`{"a":"[1]"}{"a":[1]}`:                  {Rows: `{"a":"[1]"} {"a":[1]}`},
	`{"a":1,"A":2}{"A":3}`:                  {Rows: `{"a":1,"A":2} {"a":null,"A":3}`},
	`{"a":{"x":1}}{"a":{"y":[]}}`:           {Rows: `{"a":{"x":1,"y":null}} {"a":{"x":null,"y":[]}}`},
	`{"a":1e-1000}`:                         {Rows: `{"a":0.` + strings.Repeat("0", 999) + `1}`},
	`{"a":1e9999}`:                          {Err: "too many digits"},
	"{}\n{\"a\":1,\"a\":2}":                 {Err: `line 2: an object has the name "a" twice`},
	"[{},\n7]":                              {Err: "line 2: a record must be a JSON object"},
	"{}\n{\"a\":\"\xe9\"}":                  {Err: "line 2: the text does not decode"},
	"{}\n\n{'a':1}":                         {Err: "line 3: this is not valid JSON"},
	`{"a":"\ud800"}`:                        {Err: "not valid JSON"},
	`{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}": {Err: "nested more than 200 deep"},
}

func TestRead(t *testing.T) {
	for text, w := range inputs {
		t.Run(text[:min(len(text), 40)], func(t *testing.T) { w.Check(t, source(text)) })
	}
}

func TestEveryCutOfAnArrayFails(t *testing.T) {
	const text = `[{"a":12}, {"a":"x"}]`
	for end := 1; end < len(text); end++ {
		want{Err: "cut short"}.Check(t, source(text[:end]))
	}
}

func TestDateAmongNumbersStaysADate(t *testing.T) {
	days, _ := datefmt.Compile("yyyyMMdd")
	want{Rows: `{"a":1} {"a":"2024-01-31"}`}.Check(t, with(`{"a":1}{"a":"20240131"}`, record.ReadOptions{Times: record.TimeFormats{Date: days}}))
}

func TestGivenSchema(t *testing.T) {
	o := record.ReadOptions{Schema: recordtest.Schema(record.Long, record.String)}
	o.Schema.Fields[1].Default = record.StringOf("none")
	want{Rows: `{"a":1,"b":"none"} {"a":null,"b":null}`, Notes: map[string]string{record.DroppedFields: "z"}}.Check(t, with(`{"A":"1","z":0}{"b":null}`, o))
	want{Err: "line 2, column a: true is not a long"}.Check(t, with("{}\n{\"a\":true}", o))
}

func TestLateChanges(t *testing.T) {
	start := strings.Repeat(`{"a":1,"n":{"x":1}}`+"\n", 2000)
	for _, last := range []string{`{"a":"1"}`, `{"a":0.5}`, `{"A":2}`, `{"n":{"y":2}}`, `{"n":[]}`, `{"n":"{}"}`, `{"z":null}`} {
		text := start + last + "\n"
		if got, err := recordtest.Copy(source(text), Format{Lines: true, JSONStyle: record.JSONStyle{OmitMissing: true}}); err != nil || got != text {
			t.Errorf("%s: got …%s, %v", last, got[max(len(got)-60, 0):], err)
		}
	}
	recordtest.CheckCopies(t, func() record.Source { return source(start + `{"a":"x"}`) }, start+`{"a":"x","n":null}`+"\n")
}

func keyed(n, keys int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "{\"a\":{\"k%d\":1}}\n", i%keys)
	}
	return b.String()
}

func TestManyKeysMakeAMap(t *testing.T) {
	text := keyed(600, 600)
	want{Rows: strings.Join(strings.Fields(text), " "), Types: "map"}.Check(t, source(text))
}

func TestSparseRecordsStayInSmallBatches(t *testing.T) {
	const keys = 250
	err := source(keyed(3000, keys)).Scan(func(r record.Reader) error {
		return record.Each(r, func(b *record.Batch) error {
			if b.Len*keys > scan.ChunkCells {
				t.Errorf("a batch has %d records", b.Len)
			}
			return nil
		})
	})
	if err != nil {
		t.Error(err)
	}
	var full strings.Builder
	for i := range 499 {
		fmt.Fprintf(&full, `"k%d":1,`, i)
	}
	want{Err: "leave out more than"}.Check(t, source(`{"a":[{`+full.String()+`"z":1}`+strings.Repeat(",{}", 20_000)+"]}"))
}

func TestWrite(t *testing.T) {
	for expected, style := range map[string]record.JSONStyle{
		`[{"a":null,"b":[1]},{"a":null,"b":null}]`: {},
		`[{"a":null,"b":[1]},{}]`:                  {OmitMissing: true},
		"[ {\n  \"b\" : [ 1 ]\n}, { } ]":           {OmitNull: true, Pretty: true},
	} {
		if got, err := recordtest.Copy(source(`{"a":null,"b":[1]}{}`), Format{JSONStyle: style}); err != nil || got != expected {
			t.Errorf("got %q, %v, want %q", got, err, expected)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(50) {
		r, schema := recordtest.Seeded(seed), recordtest.Schema(recordtest.Scalars...)
		item := &record.Type{Kind: record.Record, Fields: schema.Fields}
		schema.Fields = append(schema.Fields, record.Field{Name: "list" + r.Text(), Type: &record.Type{Kind: record.Array, Elem: item}})
		rows := r.Rows(schema, 10)
		text := recordtest.Write(t, Format{Lines: seed%2 == 0}, schema, rows)
		want{Rows: recordtest.JSON(rows)}.Check(t, with(text, record.ReadOptions{Schema: schema}))
		want{Rows: recordtest.JSON(rows)}.Check(t, source(text))
	}
}

func TestCoresGiveTheSameBytes(t *testing.T) {
	recordtest.CheckCores(t, Format{Lines: true}, with)
}

func TestLimits(t *testing.T) {
	want{Err: "line 2: the record has more than 16384 fields"}.Check(t, source("{}\n{"+recordtest.Numbered(`"%d":1,`, record.MaxFields)+`"a":1}`))
	want{Err: "more than 16384 different fields"}.Check(t, source("{"+recordtest.Numbered(`"%d":1,`, record.MaxFields-1)+`"a":1}{"b":1}`))
	want{Err: "line 1: values are nested more than 200 deep"}.Check(t, NewSource(recordtest.Endless("", `{"a":`), ReadOptions{}))
}

func TestAReadErrorIsNotBlamedOnTheJSON(t *testing.T) {
	cause := errors.New("the archive is damaged")
	for _, start := range []string{"", "[", `{"a":"x`, "{}\n", `{"a":{"b":[1`} {
		for _, o := range []ReadOptions{{}, {Field: "b"}, {ReadOptions: record.ReadOptions{Sift: true}}} {
			_, err := recordtest.Read(NewSource(func() (io.ReadCloser, error) {
				return io.NopCloser(io.MultiReader(strings.NewReader("    "+start), iotest.ErrReader(cause))), nil
			}, o))
			if err == nil || err.Error() != cause.Error() {
				t.Errorf("after %q: got %v", start, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range inputs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		recordtest.CheckOtherReadings(t, source(text), with(text, record.ReadOptions{Sift: true}))
		recordtest.Survives(t, NewSource(recordtest.Open(text), ReadOptions{Field: "a"}))
		if got, ok := recordtest.Survives(t, source(text)); ok {
			again, err := recordtest.Read(source(recordtest.Write(t, Format{}, got.Schema, got.Rows)))
			if err != nil || recordtest.JSON(again.Rows) != recordtest.JSON(got.Rows) {
				t.Errorf("%s is read back as %s, %v", recordtest.JSON(got.Rows), recordtest.JSON(again.Rows), err)
			}
		}
	})
}
