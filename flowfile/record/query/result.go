package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// firstPageRows is how many rows are fetched before their size is known.
const firstPageRows = 128

// errMisfit is a value that does not fit the type which its column took over from the input.
var errMisfit = errors.New("a result does not fit its type")

// A result reads a query's rows into batches.
type result struct {
	rows *sql.Rows
	// conn and total are set for a result that is stored in a table, and nextPage once it is fetched. That returns nil after the last.
	conn     *sql.Conn
	total    int64
	nextPage func() (*sql.Rows, error)
	feed     *feed
	schema   *record.Schema
	// shapes say how each column comes. Where the schema has another type, its values are converted.
	shapes    []*shape
	converter record.Converter
	batch     record.Batch
	// count and size measure what has been read.
	count, size int64
	values      []any
	targets     []any
	err         error
}

// store runs a query into a table, which can spill to disk.
func (r *result) store(ctx context.Context, conn *sql.Conn, text string, args []any) error {
	r.conn = conn
	return conn.QueryRowContext(ctx, "CREATE OR REPLACE TEMP TABLE weir_result AS "+text, args...).Scan(&r.total)
}

// fetch starts to read a select list from the stored result, which has width columns.
func (r *result) fetch(ctx context.Context, list string, width int) (err error) {
	// The columns are renamed, because one named rowid would hide the table's own.
	names := make([]string, width)
	for i := range names {
		names[i] = fmt.Sprintf("c%d", i)
	}
	page := fmt.Sprintf("SELECT %s FROM weir_result AS stored(%s)", list, strings.Join(names, ", "))
	var fetched int64
	r.nextPage = func() (*sql.Rows, error) {
		if fetched >= max(r.total, 1) {
			return nil, nil
		}
		from := fetched
		fetched += r.pageRows()
		return r.conn.QueryContext(ctx, fmt.Sprintf("%s WHERE rowid >= %d AND rowid < %d", page, from, fetched))
	}
	r.rows, err = r.nextPage() //nolint:rowserrcheck // Read checks them.
	return err
}

// pageRows takes the rows to come to be about as large as those so far, or as the input's.
func (r *result) pageRows() int64 {
	return min(r.feed.pageRows(), pageSize/(r.size/(r.count+1)+1)+1, firstPageRows+16*r.count)
}

func (r *result) close(ctx context.Context) {
	if r.rows != nil {
		_ = r.rows.Close()
	}
	if r.conn != nil {
		// If this fails, the next result replaces the table.
		_, _ = r.conn.ExecContext(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS weir_result")
	}
}

// describe gives the result of a Query its schema.
func (r *result) describe(fields []record.Field, types *typeSystem) error {
	columns, err := r.rows.ColumnTypes()
	if err != nil {
		return err
	}
	if len(columns) != len(fields) {
		return fmt.Errorf("the query has %d columns, not %d", len(columns), len(fields))
	}
	r.schema = &record.Schema{}
	for i, field := range fields {
		if field.Type == nil {
			derived, _, err := types.parse(columns[i].DatabaseTypeName())
			if err != nil {
				return &record.Error{Field: field.Name, Err: err}
			}
			field.Type = derived.typ
		}
		r.schema.Fields, r.shapes = append(r.schema.Fields, field), append(r.shapes, flatShape(field.Type))
	}
	return nil
}

func (r *result) Schema() *record.Schema { return r.schema }

func (r *result) Read() (*record.Batch, error) {
	b := &r.batch
	b.Reset(r.schema)
	b.Before = r.count
	for most := int(r.pageRows()); r.err == nil && b.Len < most; {
		if r.rows.Next() {
			r.err = r.appendRow(b)
		} else if r.err = explain(r.rows.Err()); r.err == nil {
			r.err = r.turnPage()
		}
	}
	if b.Len == 0 || r.err != nil && r.err != io.EOF { //nolint:errorlint // It is turnPage's own.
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

func (r *result) appendRow(b *record.Batch) error {
	if r.values == nil {
		// SQL has no row without a column.
		r.values = make([]any, max(len(r.shapes), 1))
		for i := range r.values {
			r.targets = append(r.targets, &r.values[i])
		}
	}
	if err := r.rows.Scan(r.targets...); err != nil {
		return err
	}
	for i, s := range r.shapes {
		v, err := s.decode(r.values[i])
		if t := b.Columns[i].Type(); err == nil && t != s.typ {
			if v, err = r.converter.Convert(v, t); err != nil {
				err = errMisfit
			}
		}
		if err != nil {
			return b.ErrorAt(b.Len, r.schema.Fields[i].Name, err)
		}
		b.Columns[i].Append(v)
		r.size += valueSize + weight(v)
	}
	b.Len++
	r.count++
	return nil
}
