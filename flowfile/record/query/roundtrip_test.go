package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

func randomType(r recordtest.Random, depth int) *record.Type {
	t := &record.Type{Nullable: true}
	switch r.IntN(4 + depth*4) {
	case 0:
		t.Kind, t.Elem = record.Array, randomType(r, depth+1)
	case 1:
		t.Kind, t.Elem = record.Map, randomType(r, depth+1)
	case 2:
		t.Kind, t.Fields = record.Record, randomFields(r, 1+r.IntN(3), depth+1)
	case 3:
		t.Kind, t.Branches = record.Union, []*record.Type{recordtest.Type(record.String), recordtest.Type(record.Long)}
		t.Branches = append(t.Branches, []*record.Type{recordtest.Type(record.Double), {Kind: record.Array, Elem: randomType(r, depth+1)}}[r.IntN(2)])
	default:
		return recordtest.Type(recordtest.Scalars[r.IntN(len(recordtest.Scalars))])
	}
	return t
}

func randomFields(r recordtest.Random, count, depth int) (fields []record.Field) {
	for i := range count {
		fields = append(fields, record.Field{Name: fmt.Sprint(i, r.Text()), Type: randomType(r, depth)})
	}
	return fields
}

func TestValuesSurviveTheDatabase(t *testing.T) {
	d := newDatabase(t)
	for seed := range uint64(6) {
		r := recordtest.Seeded(seed)
		schema := &record.Schema{Fields: append(recordtest.Schema(recordtest.Scalars...).Fields, randomFields(r, 8, 0)...)}
		// The first has more rows than one of the database's chunks.
		rows := r.Rows(schema, []int{2500, 100}[min(seed, 1)])
		source := avro.NewSource(recordtest.Open(recordtest.Write(t, avro.Format{}, schema, rows)))
		want, err := recordtest.Read(source)
		if err != nil {
			t.Fatal(err)
		}
		// In the last, no column can take its type over from the input.
		for _, sql := range []string{"SELECT COLUMNS(*) FROM FLOWFILE", "SELECT whole AS r FROM FLOWFILE whole"} {
			got, err := d.run(t.Context(), source, sql)
			if err != nil || len(got) != len(rows) {
				t.Fatalf("seed %d: %s gave %d rows and %v", seed, sql, len(got), err)
			}
			for i, row := range want.Rows {
				if !slices.Contains([]string{row.String(), `{"r":` + row.String() + "}"}, got[i]) {
					t.Fatalf("seed %d: %s changed\n%s to\n%s", seed, sql, row, got[i])
				}
			}
		}
	}
}

func TestLargeMapsAreRefused(t *testing.T) {
	var entries []string
	for i := range 10_001 {
		entries = append(entries, fmt.Sprintf(`"k%d": 1`, i))
	}
	newDatabase(t).check(`{"n": 1, "m": {`+strings.Join(entries, ",")+`}}`,
		"SELECT m['k7'] FROM FLOWFILE", "!column m: a map in SQL can have at most 10000 entries",
		"SELECT n FROM FLOWFILE", "{n:1}",
	)
}
