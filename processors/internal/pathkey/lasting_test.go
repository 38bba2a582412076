package pathkey_test

import (
	"testing"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/pathkey"
)

// Datasets that users already have depend on these bytes.
func TestLastingKeysNeverChange(t *testing.T) {
	mixed := &record.Type{Kind: record.Union, Nullable: true}
	schema := &record.Schema{Fields: []record.Field{{Name: "b", Type: mixed}, {Name: "c", Type: mixed}, {Name: "a", Type: mixed}}}
	var b record.Batch
	b.Reset(schema)
	b.Columns[0].Append(record.ArrayOf([]record.Value{
		record.DoubleOf(1.5), {}, record.BoolOf(true), (&record.Type{Kind: record.Timestamp, Scale: 3}).OfInt(1500),
	}))
	b.Columns[1].Append(record.Value{})
	b.Columns[2].Append(record.StringOf("007"))
	b.Len = 1
	path, _ := expr.Compile("/a")
	for want, properties := range map[string][]processors.Dynamic{
		"os\x01as\x03007s\x01bls\x031.5ns\x04trues\x181970-01-01T00:00:01.500Zee": nil,
		"s\x02idls\x03007e": {{Name: "id", Value: path}},
	} {
		paths, _ := pathkey.New(properties)
		key, _ := paths.For(nil, schema)
		if got, err := key.AppendLasting(nil, &b, 0); string(got) != want || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}
