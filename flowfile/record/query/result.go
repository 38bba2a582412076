package query

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"math/big"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/record"
)

// A result reads a query's rows into batches.
type result struct {
	rows *sql.Rows
	// nextPage is set for a large result. It returns nil after the last.
	nextPage func() (*sql.Rows, error)
	feed     *feed
	wide     bool
	schema   *record.Schema
	batch    record.Batch
	count    int64
	values   []any
	targets  []any
	err      error
}

func (r *result) openTable(ctx context.Context, conn *sql.Conn, text string, args []any, width int) (err error) {
	columns := make([]string, width)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d", i)
	}
	var total, fetched int64
	create := fmt.Sprintf("CREATE OR REPLACE TEMP TABLE result(%s) AS %s", strings.Join(columns, ", "), text)
	if err := conn.QueryRowContext(ctx, create, args...).Scan(&total); err != nil {
		return err
	}
	r.nextPage = func() (*sql.Rows, error) {
		if fetched >= max(total, 1) {
			return nil, nil
		}
		from := fetched
		fetched += r.feed.pageRows()
		return conn.QueryContext(ctx, fmt.Sprintf("FROM result WHERE rowid >= %d AND rowid < %d", from, fetched))
	}
	r.rows, err = r.nextPage() //nolint:rowserrcheck // Read checks them.
	return err
}

func (r *result) describe(fields []record.Field) error {
	columns, err := r.rows.ColumnTypes()
	if err != nil {
		return err
	}
	if len(columns) != len(fields) {
		return fmt.Errorf("the query has %d columns, not %d", len(columns), len(fields))
	}
	r.schema, r.values = &record.Schema{}, make([]any, len(fields))
	for i, field := range fields {
		if field.Type == nil {
			if field.Type, err = r.typeOf(columns[i].DatabaseTypeName()); err != nil {
				return &record.Error{Field: field.Name, Err: err}
			}
		}
		r.schema.Fields, r.targets = append(r.schema.Fields, field), append(r.targets, &r.values[i])
	}
	return nil
}

func (r *result) typeOf(sqlType string) (*record.Type, error) {
	t := &record.Type{Nullable: true}
	switch sqlType {
	case "HUGEINT":
		if t.Kind = record.Long; r.wide {
			t.Kind, t.Precision = record.Decimal, MaxPrecision
		}
	case "INTEGER", "BIGINT":
		t.Kind = record.Long
	case "DOUBLE":
		t.Kind = record.Double
	case "VARCHAR":
		t.Kind = record.String
	default:
		if _, err := fmt.Sscanf(sqlType, "DECIMAL(%d,%d)", &t.Precision, &t.Scale); err != nil {
			return nil, fmt.Errorf("a result of the SQL type %s is not supported", sqlType)
		}
		t.Kind = record.Decimal
	}
	return t, nil
}

func (r *result) Schema() *record.Schema { return r.schema }

func (r *result) Read() (*record.Batch, error) {
	b := &r.batch
	b.Reset(r.schema)
	b.Before = r.count
	for most := int(r.feed.pageRows()); r.err == nil && b.Len < most; {
		if r.rows.Next() {
			r.err = r.appendRow(b)
		} else if r.err = explain(r.rows.Err()); r.err == nil {
			r.err = r.turnPage()
		}
	}
	if r.count += int64(b.Len); b.Len == 0 || r.err != nil && r.err != io.EOF { //nolint:errorlint // It is turnPage's own.
		return nil, r.err
	}
	return b, nil
}

func (r *result) turnPage() error {
	if r.nextPage == nil {
		return io.EOF
	}
	rows, err := r.nextPage() //nolint:rowserrcheck // Read checks them.
	switch {
	case err != nil:
		return explain(err)
	case rows == nil:
		return io.EOF
	}
	r.rows = rows
	return nil
}

func (r *result) close() { _ = r.rows.Close() }

func (r *result) appendRow(b *record.Batch) error {
	if err := r.rows.Scan(r.targets...); err != nil {
		return err
	}
	for i, raw := range r.values {
		v, err := valueOf(raw, b.Columns[i].Type())
		if err != nil {
			return b.ErrorAt(b.Len, r.schema.Fields[i].Name, err)
		}
		b.Columns[i].Append(v)
	}
	b.Len++
	return nil
}

// hasTooManyDigits is needed because DuckDB lets a sum fill all of its 128 bits.
func hasTooManyDigits(n *big.Int) bool {
	return n.BitLen() > 126 && len(strings.TrimPrefix(n.String(), "-")) > MaxPrecision
}

// valueOf takes a value as the driver gives it.
func valueOf(raw any, t *record.Type) (record.Value, error) {
	switch raw := raw.(type) {
	case nil:
		return record.Value{}, nil
	case bool:
		return record.BoolOf(raw), nil
	case int32:
		return t.OfInt(int64(raw)), nil
	case int64:
		return t.OfInt(raw), nil
	case float32:
		return t.OfFloat(float64(raw)), nil
	case float64:
		return t.OfFloat(raw), nil
	case string:
		return t.OfText(raw), nil
	case []byte:
		if SQLType(t) == "" {
			return record.Unpack(raw)
		}
		return t.OfText(string(raw)), nil
	case duckdb.Decimal:
		if hasTooManyDigits(raw.Value) {
			return record.Value{}, ErrOverflow
		}
		return t.OfText(decimal.NewFromBigInt(raw.Value, -int32(raw.Scale)).StringFixed(int32(raw.Scale))), nil
	case *big.Int:
		if t.Kind == record.Decimal && !hasTooManyDigits(raw) {
			return t.OfText(raw.String()), nil
		}
		if !raw.IsInt64() {
			return record.Value{}, ErrOverflow
		}
		return t.OfInt(raw.Int64()), nil
	case time.Time:
		v, _ := t.OfTime(raw)
		return v, nil
	}
	return record.Value{}, fmt.Errorf("a result of the Go type %T is not supported", raw)
}
