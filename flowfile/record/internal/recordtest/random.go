package recordtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// Scalars are the kinds that have a column of their own.
var Scalars = []record.Kind{
	record.Boolean, record.Int, record.Long, record.Date, record.Time, record.Timestamp, record.LocalTimestamp,
	record.Float, record.Double, record.Decimal, record.String, record.Bytes,
}

// Random makes values that are awkward for some format.
type Random struct{ *rand.Rand }

// Seeded returns a Random that always makes the same values.
func Seeded(seed uint64) Random { return Random{rand.New(rand.NewPCG(seed, 0))} }

// Text returns a short text, which may be empty.
func (r Random) Text() string {
	parts := []string{"a", "Z", "7", " ", ",", ";", "|", "\t", "\n", "\r", `"`, `\`, "<", "&", "]]>", "[1]", "é", "客", "😀", "\u00a0", "_x", "0020", "_"}
	var b strings.Builder
	for range r.IntN(6) {
		b.WriteString(parts[r.IntN(len(parts))])
	}
	return b.String()
}

// Value returns a value of t.
func (r Random) Value(t *record.Type) record.Value {
	if t.Kind == record.Null || t.Nullable && r.IntN(6) == 0 {
		return record.Value{}
	}
	if t.Kind.IsScalar() {
		return r.scalar(t)
	}
	var names []string
	var items []record.Value
	switch t.Kind {
	case record.Union:
		return r.Value(t.Branches[r.IntN(len(t.Branches))])
	case record.Record:
		for _, f := range t.Fields {
			names, items = append(names, f.Name), append(items, r.Value(f.Type))
		}
		return record.RecordOf(names, items)
	}
	for i := range r.IntN(3) {
		names, items = append(names, fmt.Sprint(i, r.Text())), append(items, r.Value(t.Elem))
	}
	if t.Kind == record.Map {
		return record.MapOf(names, items)
	}
	return record.ArrayOf(items)
}

func (r Random) scalar(t *record.Type) record.Value {
	n := int64(r.Uint64()) >> r.IntN(64)
	switch t.Kind {
	case record.Boolean:
		n &= 1
	case record.Int:
		n = int64(int32(n))
	case record.Date:
		n %= 100_000
	case record.Time:
		n = r.Int64N(86_400_000)
	case record.Timestamp, record.LocalTimestamp:
		n %= 9e12
	case record.Float:
		return t.OfFloat(float64(float32(r.NormFloat64() * math.Pow10(r.IntN(60)-30))))
	case record.Double:
		return t.OfFloat(r.NormFloat64() * math.Pow10(r.IntN(60)-30))
	case record.Decimal:
		return t.OfText(fmt.Sprintf("%d.%02d", n, r.IntN(100)))
	case record.String, record.Bytes:
		if t.Symbols != nil {
			return t.OfText(t.Symbols[r.IntN(len(t.Symbols))])
		} else if t.Size > 0 {
			return t.OfText(fmt.Sprintf("%064b", uint64(n))[64-t.Size:])
		}
		return t.OfText(r.Text())
	}
	return t.OfInt(n)
}

// Rows returns n records of a schema.
func (r Random) Rows(schema *record.Schema, n int) []record.Value {
	rows := make([]record.Value, n)
	for i := range rows {
		rows[i] = r.Value(&record.Type{Kind: record.Record, Fields: schema.Fields})
	}
	return rows
}
