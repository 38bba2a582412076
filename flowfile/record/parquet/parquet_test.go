package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

func source(content string) record.Source { return NewSource(recordtest.Open(content)) }

func codecs() []Codec { return []Codec{"", "SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4_RAW"} }

func randomType(r recordtest.Random, depth int) *record.Type {
	t := recordtest.Type(recordtest.Scalars[r.IntN(len(recordtest.Scalars))])
	switch r.IntN(4 + 4*depth) {
	case 0:
		t = &record.Type{Kind: record.Array, Elem: randomType(r, depth+1)}
	case 1:
		t = &record.Type{Kind: record.Map, Elem: randomType(r, depth+1)}
	case 2:
		t = &record.Type{Kind: record.Record, Fields: randomFields(r, r.IntN(4), depth+1)}
	case 3:
		t = &record.Type{Kind: record.Union, Branches: []*record.Type{t, {Kind: record.Array, Elem: randomType(r, depth+1)}}}
	}
	t.Nullable = r.IntN(2) == 0 || t.Kind == record.Union
	return t
}

func randomFields(r recordtest.Random, n, depth int) (fields []record.Field) {
	for i := range n {
		fields = append(fields, record.Field{Name: fmt.Sprint(r.Text(), i), Type: randomType(r, depth)})
	}
	return fields
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(60) {
		r := recordtest.Seeded(seed)
		schema := recordtest.Schema(recordtest.Scalars...)
		schema.Fields = append(schema.Fields, randomFields(r, 4, 0)...)
		rows := r.Rows(schema, r.IntN(60))
		format := Format{Codec: codecs()[seed%6], RowGroupSize: int64(seed%2) << 12, NoDictionary: seed%5 == 0, Version2: seed%7 < 3}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			want := recordtest.Want{Rows: recordtest.JSON(rows), Types: recordtest.Result{Schema: schema}.Types()}
			want.Check(t, source(recordtest.Write(t, format, schema, rows)))
		})
	}
}

func TestManyPagesGiveTheSameBytesOnAnyNumberOfCores(t *testing.T) {
	schema := recordtest.Schema(record.Long, record.String, record.Decimal)
	schema.Fields = append(schema.Fields, record.Field{Name: "list", Type: &record.Type{Kind: record.Array, Elem: recordtest.Type(record.Double)}})
	rows := recordtest.Seeded(1).Rows(schema, 25_000)
	content := recordtest.Write(t, Format{Codec: "ZSTD"}, schema, rows)
	recordtest.Want{Rows: recordtest.JSON(rows)}.Check(t, source(content))
	want, err := recordtest.Copy(source(content), nil)
	if err != nil {
		t.Fatal(err)
	}
	recordtest.CheckCopies(t, func() record.Source { return source(content) }, want)
}

func TestValuesBeyondTheirDictionary(t *testing.T) {
	for seed := range uint64(4) {
		r := recordtest.Seeded(seed)
		schema := recordtest.Schema(recordtest.Scalars...)
		schema.Fields = append(schema.Fields, randomFields(r, 4, 0)...)
		rows := r.Rows(schema, 2000)
		format := Format{RowGroupSize: 128 << 10, PageSize: 1 << 10, DictionarySize: 1 << 10, Version2: seed%2 == 0}
		recordtest.Want{Rows: recordtest.JSON(rows)}.Check(t, source(recordtest.Write(t, format, schema, rows)))
	}
}

func TestADictionaryTellsZerosApart(t *testing.T) {
	for _, kind := range []record.Kind{record.Float, record.Double} {
		schema := recordtest.Schema(kind)
		var rows []record.Value
		for _, f := range []float64{0, math.Copysign(0, -1), math.NaN(), 0, math.NaN()} {
			rows = append(rows, record.RecordOf(schema.Names(), []record.Value{schema.Fields[0].Type.OfFloat(f)}))
		}
		recordtest.Want{Rows: recordtest.JSON(rows)}.Check(t, source(recordtest.Write(t, Format{}, schema, rows)))
	}
}

func TestExtremes(t *testing.T) {
	decimal := func(precision, scale int) *record.Type {
		return &record.Type{Kind: record.Decimal, Precision: precision, Scale: scale}
	}
	for _, c := range []struct {
		typ   *record.Type
		value record.Value
	}{
		{decimal(9, 2), decimal(9, 2).OfText("-9999999.99")},
		{decimal(18, 18), decimal(18, 18).OfText("0.000000000000000001")},
		{decimal(19, 0), decimal(19, 0).OfText("-9999999999999999999")},
		{decimal(100, 1), decimal(100, 1).OfText(strings.Repeat("9", 99) + ".9")},
		{recordtest.Type(record.Long), record.LongOf(math.MinInt64)},
		{recordtest.Type(record.Double), record.DoubleOf(math.NaN())},
		{recordtest.Type(record.Double), record.DoubleOf(math.Copysign(0, -1))},
		{&record.Type{Kind: record.Timestamp, Scale: 9}, (&record.Type{Kind: record.Timestamp, Scale: 9}).OfInt(-1)},
		{&record.Type{Kind: record.Time, Scale: 6}, (&record.Type{Kind: record.Time, Scale: 6}).OfInt(86_399_999_999)},
		{&record.Type{Kind: record.Bytes, Size: 2}, recordtest.Type(record.Bytes).OfText("\x00\xff")},
		{&record.Type{}, record.Value{}},
	} {
		schema := &record.Schema{Fields: []record.Field{{Name: "a", Type: c.typ}}}
		rows := []record.Value{record.RecordOf(schema.Names(), []record.Value{c.value})}
		recordtest.Want{Rows: recordtest.JSON(rows)}.Check(t, source(recordtest.Write(t, Format{}, schema, rows)))
	}
}

func TestWhatCannotBeWritten(t *testing.T) {
	tree := &record.Type{Kind: record.Record, Nullable: true}
	tree.Fields = []record.Field{{Name: "next", Type: tree}}
	for want, err := range map[string]error{
		"column next: its type contains itself": second(Format{}.NewWriter(io.Discard, &record.Schema{Fields: tree.Fields})),
		"the Parquet codec LZO is not":          second(Format{Codec: "LZO"}.NewWriter(io.Discard, recordtest.Schema(record.Long))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func second(_ record.Writer, err error) error { return err }

func small(t testing.TB, codec Codec) string {
	r := recordtest.Seeded(3)
	schema := recordtest.Schema(record.Long, record.String, record.Boolean, record.Decimal)
	schema.Fields = append(schema.Fields, randomFields(r, 2, 0)...)
	return recordtest.Write(t, Format{Codec: codec}, schema, r.Rows(schema, 5))
}

func TestEveryCutFails(t *testing.T) {
	content := small(t, "SNAPPY")
	for size := range len(content) {
		recordtest.Want{Err: "cut short"}.Check(t, source(content[:size]))
	}
}

func TestDamageNeverGivesFewerRecords(t *testing.T) {
	content := small(t, "LZ4_RAW")
	for at := range len(content) {
		damaged := []byte(content)
		damaged[at] ^= 1 << (at % 8)
		if got, ok := recordtest.Survives(t, source(string(damaged))); ok && len(got.Rows) != 5 {
			t.Errorf("a change at byte %d gives %d records", at, len(got.Rows))
		}
	}
}

func TestExpansionIsLimited(t *testing.T) {
	var out bytes.Buffer
	w := parquet.NewWriter(&out, parquet.NewSchema("r", parquet.Group{"a": parquet.Int(64)}), parquet.Compression(&parquet.Snappy))
	_, err := w.WriteRows([]parquet.Row{{parquet.Int64Value(1)}})
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	// The first page's header has its type, and then its size when decompressed. This claims 128 MB.
	content := out.String()
	recordtest.Want{Err: "expands to more than 100 MB"}.Check(t, source(content[:7]+"\x80\x80\x80\x80\x01"+content[8:]))
}

func FuzzRead(f *testing.F) {
	for _, codec := range codecs() {
		f.Add(small(f, codec))
	}
	for _, c := range foreignFiles(f) {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		got, ok := recordtest.Survives(t, source(content))
		if !ok || len(got.Schema.Fields) == 0 {
			return
		}
		again, err := recordtest.Copy(source(content), Format{})
		if err != nil {
			t.Fatal(err)
		}
		recordtest.Want{Rows: recordtest.JSON(got.Rows)}.Check(t, source(again))
	})
}
