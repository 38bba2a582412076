package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	// MaxPrecision is the most digits that a decimal can have in SQL.
	MaxPrecision = 38
	// maxTypeDepth and maxTypeParts bound a column's type in SQL, which spells out what an Avro schema names once. The rest is opaque.
	maxTypeDepth = 32
	maxTypeParts = 4096

	instantType = "TIMESTAMP WITH TIME ZONE"
	// These name the two fields of an opaque value. The second is followed by the number of its type.
	opaqueKey   = "opaque"
	opaqueValue = "weir type "
)

var sqlTypes = map[record.Kind]string{
	// An int is widened, so that arithmetic on it does not overflow early.
	record.Int: "BIGINT", record.Long: "BIGINT", record.Float: "FLOAT", record.Double: "DOUBLE",
	record.Date: "DATE", record.Time: "TIME", record.Timestamp: "TIMESTAMP", record.LocalTimestamp: "TIMESTAMP",
	record.Boolean: "BOOLEAN", record.String: "VARCHAR", record.Bytes: "BLOB",
}

// scalarTypes are those that cross to and from the database as they are.
var scalarTypes = map[string]struct {
	id    duckdb.Type
	kind  record.Kind
	scale int
}{
	"BOOLEAN": {duckdb.TYPE_BOOLEAN, record.Boolean, 0},
	"INTEGER": {duckdb.TYPE_INTEGER, record.Int, 0}, "BIGINT": {duckdb.TYPE_BIGINT, record.Long, 0}, "HUGEINT": {duckdb.TYPE_HUGEINT, record.Long, 0},
	"FLOAT": {duckdb.TYPE_FLOAT, record.Float, 0}, "DOUBLE": {duckdb.TYPE_DOUBLE, record.Double, 0},
	"VARCHAR": {duckdb.TYPE_VARCHAR, record.String, 0}, "BLOB": {duckdb.TYPE_BLOB, record.Bytes, 0},
	"DATE": {duckdb.TYPE_DATE, record.Date, 0}, "TIME": {duckdb.TYPE_TIME, record.Time, 6},
	"TIMESTAMP": {duckdb.TYPE_TIMESTAMP, record.LocalTimestamp, 6}, "TIMESTAMP_NS": {duckdb.TYPE_TIMESTAMP_NS, record.LocalTimestamp, 9},
	instantType: {duckdb.TYPE_TIMESTAMP_TZ, record.Timestamp, 6},
}

// widerTypes gives what other types are cast to on their way out. Any that is in neither table becomes text.
var widerTypes = map[string]string{
	"TINYINT": "INTEGER", "SMALLINT": "INTEGER", "UTINYINT": "INTEGER", "USMALLINT": "INTEGER", "UINTEGER": "BIGINT",
	"UBIGINT": "HUGEINT", "UHUGEINT": "HUGEINT", "TIMESTAMP_S": "TIMESTAMP", "TIMESTAMP_MS": "TIMESTAMP",
}

// SQLType returns the type that a column has in a Query. It returns "" for an opaque
// one: a query can pass its values through and group by them, but not look inside.
func SQLType(t *record.Type) string {
	switch {
	case t.Kind == record.Decimal && t.Precision <= MaxPrecision:
		return decimalType(t.Precision, t.Scale)
	case t.Kind.IsTemporal() && t.Scale == 9:
		return "TIMESTAMP_NS"
	}
	return sqlTypes[t.Kind]
}

func decimalType(precision, scale int) string { return fmt.Sprintf("DECIMAL(%d,%d)", precision, scale) }

// A typeSystem translates the types of one run of a Select, both ways.
type typeSystem struct {
	// wide gives decimals all their digits, and makes sums of whole numbers decimals.
	wide bool
	// nanosAreInstants makes up for SQL having one type for both kinds of timestamp in nanoseconds.
	nanosAreInstants bool
	opaque           []*record.Type
	parts            int
}

func (ts *typeSystem) shapeOf(t *record.Type) (*shape, error) {
	ts.parts = 0
	s, _, err := ts.parse(ts.spell(t, nil))
	return s, err
}

// spell returns the SQL for a type that lies inside the given ones.
func (ts *typeSystem) spell(t *record.Type, outer []*record.Type) string {
	ts.parts++
	inner := append(slices.Clip(outer), t)
	var names, list []string
	var parts []*record.Type
	switch {
	case t.Kind == record.Null:
		return "VARCHAR"
	case t.Kind == record.Time && t.Scale == 9:
		// The driver has no such type, and as a timestamp it would come back with a date.
	case t.Kind == record.Timestamp && t.Scale < 9:
		return instantType
	case t.Kind == record.Decimal && t.Precision <= MaxPrecision && ts.wide:
		return decimalType(MaxPrecision, t.Scale)
	case SQLType(t) != "":
		ts.nanosAreInstants = ts.nanosAreInstants || t.Kind == record.Timestamp
		return SQLType(t)
	case len(outer) >= maxTypeDepth, ts.parts > maxTypeParts, slices.Contains(outer, t):
	case t.Kind == record.Array:
		return ts.spell(t.Elem, inner) + "[]"
	case t.Kind == record.Map:
		return "MAP(VARCHAR, " + ts.spell(t.Elem, inner) + ")"
	case t.Kind == record.Record:
		for _, f := range t.Fields {
			names, parts = append(names, f.Name), append(parts, f.Type)
		}
	case t.Kind == record.Union:
		// Two branches of numbers have the same name, and so make it opaque: SQL would order them by branch.
		for _, b := range t.Branches {
			names, parts = append(names, memberName(b.Kind)), append(parts, b)
		}
	}
	if len(names) == 0 || !slices.Equal(names, ColumnNames(names)) {
		if !slices.Contains(ts.opaque, t) {
			ts.opaque = append(ts.opaque, t)
		}
		return fmt.Sprintf("STRUCT(%s BLOB, %s BLOB)", opaqueKey, quoteName(opaqueValue+strconv.Itoa(slices.Index(ts.opaque, t))))
	}
	for i, part := range parts {
		list = append(list, quoteName(names[i])+" "+ts.spell(part, inner))
	}
	return map[record.Kind]string{record.Record: "STRUCT(", record.Union: "UNION("}[t.Kind] + strings.Join(list, ", ") + ")"
}

func memberName(k record.Kind) string {
	if k.IsNumber() {
		return "number"
	}
	return k.String()
}
