package record_test

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

var typeOf = recordtest.Type

func parse(t *testing.T, text string) record.Value {
	t.Helper()
	v, err := record.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func union(branches ...*record.Type) *record.Type {
	return &record.Type{Kind: record.Union, Nullable: true, Branches: branches}
}

func TestConvert(t *testing.T) {
	part := &record.Type{Kind: record.Record, Fields: recordtest.Schema(record.Long).Fields}
	parts := &record.Type{Kind: record.Array, Elem: part}
	zoned, _ := datefmt.Compile("yyyy-MM-dd HH:mmXXX")
	for _, c := range []struct {
		json      string
		to        *record.Type
		want, err string
	}{
		{`" 12.00 "`, typeOf(record.Int), "12", ""},
		{`2147483648`, typeOf(record.Int), "", "does not fit"},
		{`1e3`, typeOf(record.Long), "1000", ""},
		{`1.5`, typeOf(record.Long), "", "does not fit"},
		{`"1e-1000"`, typeOf(record.Long), "", "does not fit"},
		{`"-1e999"`, typeOf(record.Long), "", "does not fit"},
		{`9007199254740993`, typeOf(record.Double), "", "does not fit"},
		{`0.10000000000000001`, typeOf(record.Double), "0.1", ""},
		{`"1,5"`, typeOf(record.Double), "", `"1,5" is not a double`},
		{`"-Infinity"`, typeOf(record.Double), "-Infinity", ""},
		{`6.99`, typeOf(record.Float), "6.99", ""},
		{`16777217`, typeOf(record.Float), "", "does not fit"},
		{`1.2300`, typeOf(record.Decimal), "1.23", ""},
		{`1.234`, typeOf(record.Decimal), "", "decimal(30,2)"},
		{`1e28`, typeOf(record.Decimal), "", "does not fit"},
		{`"TRUE"`, typeOf(record.Boolean), "true", ""},
		{`1`, typeOf(record.Boolean), "", "not a boolean"},
		{`1.50`, typeOf(record.String), "1.50", ""},
		{`"C"`, &record.Type{Kind: record.String, Symbols: []string{"A"}}, "", "symbols"},
		{`"AQI="`, &record.Type{Kind: record.Bytes, Size: 3}, "", "it has 2 bytes"},
		{`null`, &record.Type{Kind: record.Long}, "", "requires one"},
		{`"1969-12-31"`, typeOf(record.Date), "1969-12-31", ""},
		{`"2024-01-01T00:00:01"`, typeOf(record.Date), "", "does not fit"},
		{`"01/02/2024"`, typeOf(record.Date), "", "set the reader's dateFormat"},
		{`"24:00"`, typeOf(record.Time), "", "not a time"},
		{`-1`, typeOf(record.Timestamp), "1969-12-31T23:59:59.999Z", ""},
		{`"2024-01-01T00:30:00.5+0100"`, typeOf(record.Timestamp), "2023-12-31T23:30:00.500Z", ""},
		{`"2024-01-01T00:00:00.0001Z"`, typeOf(record.Timestamp), "", "does not fit"},
		{`"2024-01-01 00:30+01:00"`, typeOf(record.LocalTimestamp), "", "not a local timestamp"},
		{`"[{\"A\":1}]"`, parts, `[{"a":1}]`, ""},
		{`[{"a":1},{"a":"x"}]`, parts, "", "column [1].a:"},
		{`"3"`, union(typeOf(record.Long), typeOf(record.String)), "3", ""},
		{`{"a":1,"z":2}`, union(typeOf(record.String), part), `{"a":1}`, ""},
	} {
		converter := record.Converter{Times: record.TimeFormats{Timestamp: zoned}}
		got, err := converter.Convert(parse(t, c.json), c.to)
		if c.err != "" && (err == nil || !strings.Contains(err.Error(), c.err)) || c.err == "" && (err != nil || got.String() != c.want) {
			t.Errorf("%s as %s: got %.40s, %v, want %s%s", c.json, c.to, got, err, c.want, c.err)
		}
	}
}

func TestNames(t *testing.T) {
	schema := recordtest.Schema(record.Long, record.Long, record.Long)
	if sources, unused := record.Match(schema.Fields, []string{"A", " B ", "a"}); !slices.Equal(sources, []int{2, 1, -1}) || !slices.Equal(unused, []string{"A"}) {
		t.Errorf("got %v, %v", sources, unused)
	}
	if at, err := schema.Find("B"); at != 1 || err != nil {
		t.Errorf("got %d, %v", at, err)
	}
	if _, err := schema.Find("cc"); err == nil || !strings.Contains(err.Error(), `the nearest is "c"`) {
		t.Errorf("got %v", err)
	}
}

func key(t *record.Type, v record.Value) []byte {
	var c record.Column
	c.Reset(t)
	c.Append(v)
	return c.AppendKey(nil, 0)
}

func compare(a, b record.Value) int {
	switch kind := a.Kind(); {
	case kind == record.Null || b.Kind() == record.Null:
		return cmp.Compare(kind, b.Kind())
	case kind.IsNumber():
		x, _ := new(big.Rat).SetString(a.String())
		y, _ := new(big.Rat).SetString(b.String())
		return x.Cmp(y)
	}
	return cmp.Or(cmp.Compare(a.Int(), b.Int()), cmp.Compare(a.Text(), b.Text()))
}

func TestKeysOrderAsValuesDo(t *testing.T) {
	r := recordtest.Seeded(1)
	types := []*record.Type{union(typeOf(record.Long), typeOf(record.Double), typeOf(record.Decimal))}
	for _, kind := range recordtest.Scalars {
		types = append(types, typeOf(kind))
	}
	for _, typ := range types {
		for range 1000 {
			a, b := r.Value(typ), r.Value(typ)
			x, y := key(typ, a), key(typ, b)
			if order := compare(a, b); bytes.Compare(x, y) != order || order != 0 && bytes.HasPrefix(x, y) {
				t.Fatalf("%s: %q and %q have the keys %x and %x", typ, a, b, x, y)
			}
		}
	}
}

func TestKeysOfMixedValues(t *testing.T) {
	huge := typeOf(record.Decimal).OfText
	ascending := []record.Value{
		{}, record.BoolOf(true), record.DoubleOf(math.Inf(-1)), parse(t, "-0.5"), parse(t, "0"), huge(strings.Repeat("1", 1500)),
		huge(strings.Repeat("2", 1500)), record.DoubleOf(math.Inf(1)), record.DoubleOf(math.NaN()), record.StringOf("a"),
		record.StringOf("a\x00"), parse(t, `{"a":1}`).InBranch(0), parse(t, `{"a":1}`).InBranch(1), parse(t, "[1]"), parse(t, "[1,0]"),
	}
	for i, v := range ascending[1:] {
		if bytes.Compare(key(union(), ascending[i]), key(union(), v)) >= 0 {
			t.Errorf("%.20s is not below %.20s", ascending[i], v)
		}
	}
	if !bytes.Equal(key(union(), parse(t, "[1,0]")), key(union(), parse(t, "[1.00,-0.0]"))) {
		t.Error("equal numbers have different keys")
	}
}

func TestSelectAndPack(t *testing.T) {
	schema := recordtest.Schema(recordtest.Scalars...)
	rows := recordtest.Seeded(1).Rows(schema, 50)
	var picked record.Batch
	picked.Select(recordtest.Batch(schema, rows), []int{49, 3, 3})
	for i, row := range []int{49, 3, 3} {
		got, err := record.Unpack(picked.Record(i).AppendPacked(nil))
		if err != nil || got.String() != rows[row].String() {
			t.Errorf("got %s, %v, want %s", got, err, rows[row])
		}
	}
}

// FuzzConvert requires that a number which is accepted as an exact type keeps its value.
func FuzzConvert(f *testing.F) {
	for _, text := range []string{"-1.50", "31e4", ".5", "9223372036854775808", "2024-02-29T10:00:00.5+01:00", `[{"a":1}]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = record.ParseJSON(text)
		for _, kind := range recordtest.Scalars {
			v, err := new(record.Converter).Convert(record.StringOf(text), typeOf(kind))
			isExact := kind == record.Int || kind == record.Long || kind == record.Decimal
			if err == nil && isExact && v.Kind() != record.Null && compare(v, record.StringOf(strings.TrimSpace(text))) != 0 {
				t.Errorf("%q became the %s %s", text, kind, v)
			}
		}
	})
}
