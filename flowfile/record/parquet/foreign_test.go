package parquet

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/pierrec/lz4/v4"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

type foreignFile struct {
	name, content string
	want          recordtest.Want
}

func byLibrary[T any](t testing.TB, rows []T, options ...parquet.WriterOption) string {
	var out strings.Builder
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// oneColumn writes the required column a, in pages of version 2.
func oneColumn(t testing.TB, node parquet.Node, e encoding.Encoding, values ...parquet.Value) string {
	var out strings.Builder
	w := parquet.NewWriter(&out, parquet.NewSchema("r", parquet.Group{"a": parquet.Encoded(node, e)}))
	_, err := w.ColumnWriters()[0].WriteRowValues(values)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func int96(julianDay uint32, nanos uint64) parquet.Value {
	return parquet.Int96Value(deprecated.Int96{uint32(nanos), uint32(nanos >> 32), julianDay})
}

// foreignFiles have the types, encodings and layouts that only other programs write.
func foreignFiles(t testing.TB) []foreignFile {
	type want = recordtest.Want
	type point struct{ X, Y int32 }
	type legacy struct {
		Tags   []string
		Points []point
	}
	type keyed struct{ M map[int32]bool }
	text := func(s string) parquet.Value { return parquet.ByteArrayValue([]byte(s)) }
	plain, spark := &parquet.Plain, parquet.Leaf(parquet.Int96Type)
	lastDay, fine := int96(5_373_484, 0), int96(2_440_588, 1)
	return []foreignFile{
		{"INT96", oneColumn(t, spark, plain, int96(2_460_385, 36e12+1000), lastDay), want{
			Rows: `{"a":"2024-03-15T10:00:00.000001Z"} {"a":"9999-12-31T00:00:00Z"}`, Types: "timestamp"}},
		{"INT96 in nanoseconds", oneColumn(t, spark, plain, fine), want{Rows: `{"a":"1970-01-01T00:00:00.000000001Z"}`}},
		{"INT96 beyond 64 bits", oneColumn(t, spark, plain, fine, lastDay), want{Err: "record 2, column a: 9999-12-31T00:00:00Z does not fit"}},
		{"time in nanoseconds", oneColumn(t, parquet.Time(parquet.Nanosecond), plain, parquet.Int64Value(1e9), parquet.Int64Value(1)), want{
			Rows: `{"a":"00:00:01"} {"a":"00:00:00.000000001"}`}},
		{"uint64", oneColumn(t, parquet.Uint(64), plain, parquet.Int64Value(-1)), want{Rows: `{"a":18446744073709551615}`, Types: "decimal(20,0)"}},
		{"uint32", oneColumn(t, parquet.Uint(32), plain, parquet.Int32Value(-1)), want{Rows: `{"a":4294967295}`, Types: "long"}},
		{"UUID", oneColumn(t, parquet.UUID(), plain, parquet.FixedLenByteArrayValue([]byte("0123456789abcdef"))), want{
			Rows: `{"a":"30313233-3435-3637-3839-616263646566"}`}},
		{"decimal in bytes", oneColumn(t, parquet.Decimal(2, 5, parquet.ByteArrayType), plain, text("\xff"), text("\x01\x00")), want{
			Rows: `{"a":-0.01} {"a":2.56}`}},
		{"decimal too long", oneColumn(t, parquet.Decimal(0, 2, parquet.Int32Type), plain, parquet.Int32Value(100)), want{Err: "does not fit the type decimal(2,0)"}},
		{"not UTF-8", oneColumn(t, parquet.String(), plain, text("a"), text("\xff")), want{Err: "record 2, column a: the text is not UTF-8"}},
		{"deltas", oneColumn(t, parquet.Int(64), &parquet.DeltaBinaryPacked, parquet.Int64Value(math.MaxInt64), parquet.Int64Value(-3), parquet.Int64Value(7)), want{
			Rows: `{"a":9223372036854775807} {"a":-3} {"a":7}`}},
		{"prefixes", oneColumn(t, parquet.String(), &parquet.DeltaByteArray, text("abc"), text("abd"), text("")), want{Rows: `{"a":"abc"} {"a":"abd"} {"a":""}`}},
		{"lengths", oneColumn(t, parquet.String(), &parquet.DeltaLengthByteArray, text("abc"), text("d")), want{Rows: `{"a":"abc"} {"a":"d"}`}},
		{"split bytes", oneColumn(t, parquet.Leaf(parquet.DoubleType), &parquet.ByteStreamSplit, parquet.DoubleValue(1.5), parquet.DoubleValue(-0.1)), want{
			Rows: `{"a":1.5} {"a":-0.1}`}},
		{"boolean runs", oneColumn(t, parquet.Leaf(parquet.BooleanType), &parquet.RLE, parquet.BooleanValue(true), parquet.BooleanValue(false)), want{
			Rows: `{"a":true} {"a":false}`}},
		{"repeated fields", byLibrary(t, []legacy{{[]string{"a", "b"}, nil}, {nil, []point{{1, 2}}}}), want{
			Rows: `{"Tags":["a","b"],"Points":[]} {"Tags":[],"Points":[{"X":1,"Y":2}]}`}},
		{"keys that are numbers", byLibrary(t, []keyed{{map[int32]bool{7: true}}}), want{Rows: `{"M":{"7":true}}`}},
		{"CSV", "id,name\n1,a\n", want{Err: "this is not a Parquet file"}},
		{"encrypted", "PARE........PARE", want{Err: "encrypted"}},
	}
}

func TestForeignFiles(t *testing.T) {
	for _, c := range foreignFiles(t) {
		t.Run(c.name, func(t *testing.T) { c.want.Check(t, source(c.content)) })
	}
}

func TestATimeHasNanosecondsOnlyIfItNeedsThem(t *testing.T) {
	got, err := recordtest.Read(source(oneColumn(t, parquet.Time(parquet.Nanosecond), &parquet.Plain, parquet.Int64Value(1000))))
	if err != nil || got.Schema.Fields[0].Type.Scale != 6 || recordtest.JSON(got.Rows) != `{"a":"00:00:00.000001"}` {
		t.Errorf("got %v and the error %v", got.Rows, err)
	}
}

func TestHadoopFrames(t *testing.T) {
	var page []byte
	for _, text := range []string{"first ", "second"} {
		block := make([]byte, lz4.CompressBlockBound(len(text)))
		n, err := lz4.CompressBlock([]byte(text), block, nil)
		if err != nil {
			t.Fatal(err)
		}
		page = append(append(page, 0, 0, 0, byte(len(text)), 0, 0, 0, byte(n)), block[:n]...)
	}
	into := make([]byte, 12)
	if !decodeFrames(page, into) || string(into) != "first second" || decodeFrames(page[:len(page)-1], into) {
		t.Errorf("got %q", into)
	}
}

type purchase struct {
	ID       int64
	Customer string `parquet:",dict"`
	Price    float64
}

// BenchmarkRead compares with the library's reader of structs.
func BenchmarkRead(b *testing.B) {
	rows := make([]purchase, 1_000_000)
	for i := range rows {
		rows[i] = purchase{int64(i), "customer " + string(rune('a'+i%26)), float64(i) / 4}
	}
	content := byLibrary(b, rows, parquet.Compression(&parquet.Snappy))
	own := func() error { return source(content).Scan(func(record.Reader) error { return nil }) }
	library := func() (err error) {
		r := parquet.NewGenericReader[purchase](strings.NewReader(content))
		for err == nil {
			_, err = r.Read(rows[:batchRows])
		}
		if errors.Is(err, io.EOF) {
			return r.Close()
		}
		return err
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
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-parquet-go")
}
