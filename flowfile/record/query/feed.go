package query

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/big"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

const (
	feedFunction = "weir_feed"
	// MaxPrecision is the most digits that a decimal can have in SQL.
	MaxPrecision = 38
	// Up to this precision, DuckDB keeps a decimal in 64 bits.
	shortPrecision = 18
	// pageSize is about how many bytes of a result are in memory at once. The
	// driver keeps a whole result there, beyond the database's limit.
	pageSize = 8 << 20
	// maxPageRows bounds a page's rows, and valueSize is what a value takes beside its text.
	maxPageRows = 16384
	valueSize   = 16
)

var sqlTypes = map[record.Kind]struct {
	name string
	id   duckdb.Type
}{
	record.Boolean: {"BOOLEAN", duckdb.TYPE_BOOLEAN},
	// An int is widened, so that arithmetic on it does not overflow early.
	record.Int: {"BIGINT", duckdb.TYPE_BIGINT}, record.Long: {"BIGINT", duckdb.TYPE_BIGINT},
	record.Float: {"FLOAT", duckdb.TYPE_FLOAT}, record.Double: {"DOUBLE", duckdb.TYPE_DOUBLE},
	record.Date: {"DATE", duckdb.TYPE_DATE}, record.Time: {"TIME", duckdb.TYPE_TIME},
	record.Timestamp: {"TIMESTAMP", duckdb.TYPE_TIMESTAMP}, record.LocalTimestamp: {"TIMESTAMP", duckdb.TYPE_TIMESTAMP},
	record.String: {"VARCHAR", duckdb.TYPE_VARCHAR}, record.Bytes: {"BLOB", duckdb.TYPE_BLOB},
}

// SQLType returns the type that a column has in SQL. It returns "" for an opaque
// one: a query can pass its values through and group by them, but not look inside.
func SQLType(t *record.Type) string {
	switch {
	case t.Kind == record.Decimal && t.Precision <= MaxPrecision:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Kind.IsTemporal() && t.Scale == 9:
		return "TIMESTAMP_NS"
	}
	return sqlTypes[t.Kind].name
}

func typeInfo(t *record.Type) (duckdb.TypeInfo, error) {
	switch {
	case SQLType(t) == "":
		return duckdb.NewTypeInfo(duckdb.TYPE_BLOB)
	case t.Kind == record.Decimal:
		return duckdb.NewDecimalInfo(uint8(t.Precision), uint8(t.Scale))
	case t.Scale == 9:
		return duckdb.NewTypeInfo(duckdb.TYPE_TIMESTAMP_NS)
	}
	return duckdb.NewTypeInfo(sqlTypes[t.Kind].id)
}

// feeds lets the one table function find the input of each running query.
type feeds struct {
	mu     sync.Mutex
	lastID int64
	byID   map[int64]*feed
}

func (all *feeds) add(f *feed) int64 {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID == nil {
		all.byID = map[int64]*feed{}
	}
	all.lastID++
	f.id, all.byID[all.lastID] = all.lastID, f
	return f.id
}

func (all *feeds) remove(id int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, id)
}

func (all *feeds) register(conn *sql.Conn) error {
	idType, err := duckdb.NewTypeInfo(duckdb.TYPE_BIGINT)
	if err != nil {
		return err
	}
	return duckdb.RegisterTableUDF(conn, feedFunction, duckdb.ChunkTableFunction{
		Config: duckdb.TableFunctionConfig{Arguments: []duckdb.TypeInfo{idType}},
		BindArguments: func(_ map[string]any, args ...any) (duckdb.ChunkTableSource, error) {
			all.mu.Lock()
			defer all.mu.Unlock()
			id, _ := args[0].(int64)
			if f := all.byID[id]; f != nil {
				return f, f.bind(idType)
			}
			return nil, errors.New("there is no such input")
		},
	})
}

// A feed hands batches to DuckDB, one chunk of rows at a time.
type feed struct {
	id        int64
	in        record.Batches
	rowNumber string
	columns   []duckdb.ColumnInfo
	batch     *record.Batch
	next      int
	scratch   []byte
	large     bool
	// rows and size count what has been fed.
	rows, size int64
	// err is kept because DuckDB hands on only its text.
	err error
}

func (f *feed) bind(long duckdb.TypeInfo) error {
	f.columns = nil
	for _, field := range f.in.Schema().Fields {
		info, err := typeInfo(field.Type)
		if err != nil {
			return err
		}
		f.columns = append(f.columns, duckdb.ColumnInfo{Name: field.Name, T: info})
	}
	if f.rowNumber != "" {
		f.columns = append(f.columns, duckdb.ColumnInfo{Name: f.rowNumber, T: long})
	}
	return nil
}

func (f *feed) ColumnInfos() []duckdb.ColumnInfo     { return f.columns }
func (f *feed) Cardinality() *duckdb.CardinalityInfo { return nil }
func (f *feed) Init()                                {}

func (f *feed) FillChunk(chunk duckdb.DataChunk) (err error) {
	defer func() {
		// A panic cannot unwind through DuckDB's frames.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the query's input panicked: %v", cause)
		}
		f.err = err
	}()
	if f.batch == nil || f.next == f.batch.Len {
		if f.batch, err = f.in.Read(); errors.Is(err, io.EOF) {
			return chunk.SetSize(0)
		} else if err != nil {
			return err
		}
		f.next = 0
	}
	b, first := f.batch, f.next
	count := min(b.Len-first, duckdb.GetDataChunkCapacity())
	f.next += count
	f.rows += int64(count)
	for i := range f.columns {
		if _, err := chunk.GetVector(i); err != nil {
			// The query does not use this column, and setting it anyway is very slow.
			continue
		}
		f.size += int64(count) * valueSize
		for row := range count {
			if i == len(b.Columns) {
				err = duckdb.SetChunkValue(chunk, i, row, b.Before+int64(first+row))
			} else {
				err = f.set(chunk, i, row, &b.Columns[i], first+row)
			}
			if err != nil {
				return b.ErrorAt(first+row, "", err)
			}
		}
	}
	if !f.large && f.size > 2*pageSize {
		return ErrLarge
	}
	return chunk.SetSize(count)
}

// pageRows takes the result's rows to be about as large as the input's.
func (f *feed) pageRows() int64 { return min(pageSize/(f.size/(f.rows+1)+1)+1, maxPageRows) }

func (f *feed) set(chunk duckdb.DataChunk, i, at int, c *record.Column, row int) error {
	switch t := c.Type(); {
	case c.IsNull(row):
		return chunk.SetValue(i, at, nil)
	case t.Kind == record.Int, t.Kind == record.Long:
		return duckdb.SetChunkValue(chunk, i, at, c.Int(row))
	case t.Kind == record.Double:
		return duckdb.SetChunkValue(chunk, i, at, c.Float(row))
	case t.Kind == record.String, t.Kind == record.Bytes:
		if f.size += int64(len(c.Text(row))); len(c.Text(row)) == 0 {
			// A nil slice would be taken for null.
			return duckdb.SetChunkValue(chunk, i, at, "")
		}
		return duckdb.SetChunkValue(chunk, i, at, c.Text(row))
	case t.Kind == record.Boolean:
		return duckdb.SetChunkValue(chunk, i, at, c.Int(row) != 0)
	case t.Kind == record.Float:
		return duckdb.SetChunkValue(chunk, i, at, float32(c.Float(row)))
	case t.Kind.IsTemporal():
		return duckdb.SetChunkValue(chunk, i, at, c.Value(row).Time())
	case t.Kind == record.Decimal && t.Precision <= shortPrecision:
		n, _ := number.Scan(c.Text(row))
		unscaled, _ := n.Unscaled()
		for range t.Scale - n.Scale() {
			unscaled *= 10
		}
		return duckdb.SetChunkValue(chunk, i, at, unscaled)
	case t.Kind == record.Decimal && t.Precision <= MaxPrecision:
		return duckdb.SetChunkValue[*big.Int](chunk, i, at, decimal.RequireFromString(string(c.Text(row))).Shift(int32(t.Scale)).BigInt())
	}
	f.scratch = c.Value(row).AppendPacked(f.scratch[:0])
	f.size += int64(len(f.scratch))
	return duckdb.SetChunkValue(chunk, i, at, f.scratch)
}
