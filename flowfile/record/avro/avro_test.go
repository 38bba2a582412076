package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

type want = recordtest.Want

var codecs = []Codec{Null, Deflate, Snappy, Zstandard}

const everything = `{"type":"record","name":"R","namespace":"n","fields":[
	{"name":"b","type":"boolean"}, {"name":"i","type":"int"}, {"name":"l","type":["long","null"]},
	{"name":"f","type":"float"}, {"name":"d","type":["null","double"]}, {"name":"s","type":"string"}, {"name":"y","type":"bytes"},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}}, {"name":"x","type":{"type":"fixed","name":"X","size":3}},
	{"name":"day","type":{"type":"int","logicalType":"date"}}, {"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"sum","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
	{"name":"u","type":["null","long","string",{"type":"array","items":"double"}]},
	{"name":"m","type":{"type":"map","values":{"type":"record","name":"Link","fields":[
		{"name":"v","type":"long"}, {"name":"next","type":["null","Link"]}]}}}]}`

func source(file string) record.Source { return NewSource(recordtest.Open(file)) }

func parse(t testing.TB, text string) *record.Schema {
	t.Helper()
	schema, err := ParseSchema(text)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func oneField(typ string) string {
	return `{"type":"record","name":"R","fields":[{"name":"a","type":` + typ + `}]}`
}

// container frames the bytes of one block by hand.
func container(schema string, codec Codec, count int64, data string) string {
	file := binary.AppendVarint([]byte(Magic), 2)
	for _, text := range []string{"avro.schema", schema, "avro.codec", string(codec)} {
		file = appendBytes(file, text)
	}
	marker := strings.Repeat("m", markerSize)
	return string(file) + "\x00" + marker + string(appendBytes(binary.AppendVarint(nil, count), data)) + marker
}

// native returns a value as goavro has it.
func native(v record.Value, n *node) any {
	if v.Kind() == record.Null {
		return nil
	}
	if n.wire == wireUnion {
		at := slices.IndexFunc(n.children, func(branch *node) bool { return branch.typ.Kind == v.Kind() })
		return goavro.Union(strings.Replace(v.Kind().String(), "record", "n.Link", 1), native(v, n.children[at]))
	}
	switch v.Kind() {
	case record.Boolean:
		return v.Int() == 1
	case record.Int:
		return int32(v.Int())
	case record.Long:
		return v.Int()
	case record.Float:
		return float32(v.Float())
	case record.Double:
		return v.Float()
	case record.String:
		return v.Text()
	case record.Bytes:
		return []byte(v.Text())
	case record.Decimal:
		exact, _ := new(big.Rat).SetString(v.Text())
		return exact
	case record.Date, record.Timestamp:
		return v.Time()
	}
	list, members := []any{}, map[string]any{}
	for i, item := range v.Items() {
		if list = append(list, native(item, n.children[min(i, len(n.children)-1)])); v.Kind() != record.Array {
			members[v.Names()[i]] = list[i]
		}
	}
	if v.Kind() == record.Array {
		return list
	}
	return members
}

func natives(schema *record.Schema, rows []record.Value) (list []any) {
	_, root, _ := compile(schema.Avro)
	for _, row := range rows {
		list = append(list, native(row, root))
	}
	return list
}

func readWithGoavro(file string, use func(any)) error {
	r, err := goavro.NewOCFReader(strings.NewReader(file))
	for err == nil && r.Scan() {
		var datum any
		datum, err = r.Read()
		use(datum)
	}
	if err != nil {
		return err
	}
	return r.Err()
}

func writeWithGoavro(schema string, codec Codec, data []any) (string, error) {
	var out bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &out, Schema: schema, CompressionName: string(codec)})
	for block := range slices.Chunk(data, 4096) {
		if err == nil {
			err = w.Append(block)
		}
	}
	return out.String(), err
}

// withPlainSum spells out the decimal, whose equal values differ in their innards.
func withPlainSum(datum any) any {
	members := datum.(map[string]any)
	members["sum"] = members["sum"].(*big.Rat).String()
	return members
}

func TestAgreesWithGoavro(t *testing.T) {
	schema := parse(t, everything)
	for seed, codec := range codecs {
		rows := recordtest.Seeded(uint64(seed)).Rows(schema, 300)
		file := recordtest.Write(t, Format{Codec: codec}, schema, rows)
		want{Rows: recordtest.JSON(rows)}.Check(t, source(file))
		if codec == Zstandard {
			continue
		}
		var theirs []any
		err := readWithGoavro(file, func(datum any) { theirs = append(theirs, datum) })
		written, writeErr := writeWithGoavro(everything, codec, natives(schema, rows))
		ours, readErr := recordtest.Read(source(written))
		if err := errors.Join(err, writeErr, readErr); err != nil || len(theirs) != len(rows) || len(ours.Rows) != len(rows) {
			t.Fatalf("%s: %d and %d records, %v", codec, len(theirs), len(ours.Rows), err)
		}
		read := natives(schema, ours.Rows)
		for i, expected := range natives(schema, rows) {
			withPlainSum(expected)
			if !reflect.DeepEqual(withPlainSum(theirs[i]), expected) || !reflect.DeepEqual(withPlainSum(read[i]), expected) {
				t.Fatalf("%s: goavro read %v, Weir read %v, want %v", codec, theirs[i], read[i], expected)
			}
		}
	}
}

func TestRenderedSchemasRoundTrip(t *testing.T) {
	recursive := &record.Schema{Fields: parse(t, everything).Fields}
	for seed := range uint64(30) {
		r, schema := recordtest.Seeded(seed), recordtest.Schema(recordtest.Scalars...)
		names := record.UniqueNames([]string{r.Text(), r.Text(), "a b", "a_b", "客戶"}, strings.Clone)
		for i, name := range names {
			schema.Fields[i].Name = name
		}
		schema.Fields = append(schema.Fields, record.Field{Name: "empty", Type: &record.Type{Kind: record.Record}})
		for _, schema := range []*record.Schema{schema, recursive, {}} {
			rows := r.Rows(schema, 5)
			want{Rows: recordtest.JSON(rows)}.Check(t, source(recordtest.Write(t, Format{}, schema, rows)))
		}
	}
}

func TestAnyUnionCanBeWritten(t *testing.T) {
	union := &record.Type{Kind: record.Union, Nullable: true, Branches: []*record.Type{{Kind: record.Time, Scale: 9}}}
	for _, f := range recordtest.Schema(recordtest.Scalars...).Fields {
		branch := *f.Type
		branch.Nullable = false
		union.Branches = append(union.Branches, &branch)
	}
	schema := &record.Schema{Fields: []record.Field{{Name: "a", Type: union}}}
	rows := recordtest.Seeded(1).Rows(schema, 200)
	file := recordtest.Write(t, Format{}, schema, rows)
	want{Rows: recordtest.JSON(rows), Types: union.String()}.Check(t, source(file))
	recordtest.CheckCopies(t, func() record.Source { return source(file) }, file)
}

func TestCoresGiveTheSameBytes(t *testing.T) {
	schema := recordtest.Schema(record.Long, record.String)
	rows := recordtest.Seeded(1).Rows(schema, 5*4096)
	for _, codec := range codecs {
		file := recordtest.Write(t, Format{Codec: codec}, schema, rows)
		recordtest.CheckCopies(t, func() record.Source { return source(file) }, file)
	}
}

func TestLikeBranchesStayApart(t *testing.T) {
	const id = `"fields":[{"name":"id","type":"long"}]}`
	schema := oneField(`[{"type":"record","name":"Created",` + id + `,{"type":"record","name":"Deleted",` + id +
		`,"string",{"type":"enum","name":"E","symbols":["A"]}]`)
	const data = "\x00\x02" + "\x02\x02" + "\x04\x02A" + "\x06\x00"
	in := source(container(schema, Null, 4, data))
	for _, s := range []record.Source{in, in.As(parse(t, schema))} {
		if got, err := recordtest.Copy(s, nil); err != nil || !strings.HasSuffix(got[:len(got)-markerSize], data) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestBlockLargerThanABatch(t *testing.T) {
	const width, count = 2000, 600
	fields := make([]record.Field, width)
	for i, name := range record.UniqueNames(make([]string, width), strings.Clone) {
		fields[i] = record.Field{Name: name, Type: &record.Type{Kind: record.Null}}
	}
	fields[0].Type = &record.Type{Kind: record.Long}
	var data []byte
	for i := range int64(count) {
		data = binary.AppendVarint(data, i)
	}
	var next int64
	schema := withLegalNames(must(record.ParseJSON(schemaText(&record.Schema{Fields: fields})))).String()
	err := source(container(schema, Null, count, string(data))).Scan(func(r record.Reader) error {
		return record.Each(r, func(b *record.Batch) error {
			for row := range b.Len {
				if b.Len < count && b.Columns[0].Int(row) == next {
					next++
				}
			}
			return nil
		})
	})
	if err != nil || next != count {
		t.Errorf("got %d records in order, %v", next, err)
	}
}

func must(v record.Value, err error) record.Value {
	if err != nil {
		panic(err)
	}
	return v
}

var blocks = []struct {
	typ, data string
	want      want
}{
	{`{"type":"array","items":"int"}`, "\x01\x02\x06\x02\x08\x00", want{Rows: `{"a":[3,4]}`}},
	{`{"type":"fixed","name":"D","size":2,"logicalType":"decimal","precision":4,"scale":3}`, "\xff\xfb", want{Rows: `{"a":-0.005}`}},
	{`{"type":"long","logicalType":"timestamp-nanos"}`, "\x01", want{Rows: `{"a":"1969-12-31T23:59:59.999999999Z"}`}},
	{`{"type":"string","logicalType":"unknown"}`, "\x02x", want{Rows: `{"a":"x"}`}},
	{`{"type":"bytes","logicalType":"decimal","precision":2,"scale":1}`, "\x02\x64", want{Err: "10.0 has too many digits"}},
	{`{"type":"int","logicalType":"time-millis"}`, "\x01", want{Err: "not a time of day"}},
	{`"string"`, "\x02\xff", want{Err: "record 1, column a: the string is not valid UTF-8"}},
	{`"string"`, "\xfe\xff\xff\xff\x0f", want{Err: "damaged"}},
	{`"int"`, "\x80\x80\x80\x80\x10", want{Err: "damaged"}},
	{`"int"`, "\x02\x02", want{Err: "damaged"}},
	{`["null","int"]`, "\x04", want{Err: "damaged"}},
	{`{"type":"array","items":"null"}`, "\xfe\xff\xff\xff\xff\x0f\x00", want{Err: "more values than"}},
	{`"R"`, "", want{Err: "nested more than 200 deep"}},
	{`"Unknown"`, "", want{Err: "schema is not valid"}},
}

func TestBlocks(t *testing.T) {
	for _, c := range blocks {
		c.want.Check(t, source(container(oneField(c.typ), Null, 1, c.data)))
	}
	want{Err: `"bzip2" is not supported`}.Check(t, source(container(oneField(`"int"`), "bzip2", 1, "")))
	want{Err: "damaged"}.Check(t, source(container(oneField(`"int"`), Snappy, 1, "\xff\xff\xff\x1fcrc!")))
}

func TestABlockPastTheLimitIsRefusedUnread(t *testing.T) {
	header := recordtest.Write(t, Format{}, recordtest.Schema(record.String), nil)
	start := header + "\x02" + string(binary.AppendVarint(nil, record.MaxRecordSize+1))
	want{Err: "128 MB"}.Check(t, NewSource(recordtest.Endless(start, "x")))
}

func TestSmallBlocksShareOneAllowance(t *testing.T) {
	nulls := string(binary.AppendVarint(nil, freeValues-1)) + "\x00"
	file := container(oneField(`{"type":"array","items":"null"}`), Null, 1, nulls)
	want{Err: "more values than"}.Check(t, source(file+file[len(file)-markerSize-len(nulls)-2:]))
}

func TestEveryCutFails(t *testing.T) {
	schema := recordtest.Schema(record.Long, record.String)
	for _, codec := range codecs {
		// A file that ends exactly after its header or a block is a valid file.
		header := len(recordtest.Write(t, Format{Codec: codec}, schema, nil))
		file := recordtest.Write(t, Format{Codec: codec}, schema, recordtest.Seeded(1).Rows(schema, 5))
		for end := range len(file) {
			if _, err := recordtest.Read(source(file[:end])); (err == nil) != (end == header) {
				t.Errorf("%s cut to %d of %d bytes: %v", codec, end, len(file), err)
			}
		}
	}
}

func TestReaderSchema(t *testing.T) {
	in := source(container(oneField(`"int"`), Null, 1, "\x06"))
	schema := parse(t, `{"type":"record","name":"R","fields":[{"name":"A","type":"string"},
		{"name":"unit price","type":"double","default":1.5}, {"name":"d","type":{"type":"int","logicalType":"date"},"default":1}]}`)
	want{Rows: `{"A":"3","unit price":1.5,"d":"1970-01-02"}`}.Check(t, in.As(schema))
	want{Err: "record 1, column a: 3 is not a boolean"}.Check(t, in.As(parse(t, oneField(`"boolean"`))))
}

func FuzzRead(f *testing.F) {
	for i, c := range blocks {
		f.Add(c.typ, c.data, byte(i))
	}
	schema := recordtest.Schema(record.Long)
	f.Add("", recordtest.Write(f, Format{Codec: Zstandard}, schema, recordtest.Seeded(1).Rows(schema, 2)), byte(0))
	f.Add(strings.Replace(everything, `"R"`, `"S"`, 1), strings.Repeat("\x00", 23), byte(0))
	f.Fuzz(func(t *testing.T, typ, data string, choice byte) {
		recordtest.Survives(t, source(data))
		if schema, err := ParseSchema(oneField(typ)); err == nil {
			recordtest.Survives(t, NewSourceOr(recordtest.Open(data), schema))
		}
		recordtest.Survives(t, source(container(oneField(typ), codecs[choice%4], 1, data)))
		if got, ok := recordtest.Survives(t, source(container(oneField(typ), Null, 1, data))); ok {
			want{Rows: recordtest.JSON(got.Rows)}.Check(t, source(recordtest.Write(t, Format{}, got.Schema, got.Rows)))
		}
	})
}

// compare reports how many times as fast as the baseline ours is.
func compare(b *testing.B, ours, baseline func() error) {
	var spent [2]time.Duration
	for b.Loop() {
		for i, run := range []func() error{ours, baseline} {
			start := time.Now()
			if err := run(); err != nil {
				b.Fatal(err)
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-goavro")
}

func BenchmarkCodec(b *testing.B) {
	const flat = `{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"name","type":"string"},
		{"name":"item","type":["null","string"]},{"name":"count","type":"int"},{"name":"price","type":["null","double"]}]}`
	for name, text := range map[string]string{"flat": flat, "nested": everything} {
		schema := parse(b, text)
		rows := recordtest.Seeded(1).Rows(schema, 30_000)
		batch, data, file := recordtest.Batch(schema, rows), natives(schema, rows), recordtest.Write(b, Format{}, schema, rows)
		b.Run(name+"/read", func(b *testing.B) {
			compare(b, func() error { return source(file).Scan(func(record.Reader) error { return nil }) },
				func() error { return readWithGoavro(file, func(any) {}) })
		})
		b.Run(name+"/write", func(b *testing.B) {
			compare(b, func() error {
				w, err := Format{}.NewWriter(&bytes.Buffer{}, schema)
				if err != nil {
					return err
				}
				return w.Write(batch)
			}, func() error {
				_, err := writeWithGoavro(text, Null, data)
				return err
			})
		})
	}
}
