package query_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
)

const batchRows = 1000

// counter gives the column n, counting from 0. It calls beforeBatch, if set, with the rows so far.
type counter struct {
	rows, next  int64
	beforeBatch func(int64) error
	batch       record.Batch
}

func (*counter) Schema() *record.Schema {
	return &record.Schema{Fields: []record.Field{{Name: "n", Type: &record.Type{Kind: record.Long}}}}
}

func (c *counter) Read() (*record.Batch, error) {
	if c.beforeBatch != nil {
		if err := c.beforeBatch(c.next); err != nil {
			return nil, err
		}
	}
	if c.next == c.rows {
		return nil, io.EOF
	}
	c.batch.Reset(c.Schema())
	for c.batch.Before = c.next; c.next < c.rows && c.batch.Len < batchRows; c.next++ {
		c.batch.Columns[0].AppendInt(c.next)
		c.batch.Len++
	}
	return &c.batch, nil
}

func newEngine(t *testing.T) *query.Engine {
	e := query.New(128 << 20)
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

// run returns the values of a query's one column.
func run(ctx context.Context, e *query.Engine, dir string, q query.Query, in *counter) (values []string, err error) {
	q.Result = []record.Field{{Name: "x"}}
	err = e.Run(ctx, dir, q, in, func(result record.Batches) error {
		return record.Each(result, func(b *record.Batch) error {
			for row := range b.Len {
				values = append(values, b.Columns[0].Value(row).String())
			}
			return nil
		})
	})
	return values, err
}

func TestLockedDown(t *testing.T) {
	dir := t.TempDir()
	secret := filepath.Join(t.TempDir(), "secret.csv")
	if err := os.WriteFile(secret, []byte("a\nsecret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	e := newEngine(t)
	for sql, want := range map[string]string{
		"SELECT content FROM read_text('" + secret + "')":         "disabled",
		"SELECT a FROM '" + secret + "'":                          "",
		"SELECT file FROM glob('" + secret + "')":                 "disabled",
		"SELECT 1; COPY (SELECT 1) TO '" + secret + "'; SELECT 1": "one SELECT",
		"SELECT 1; SET enable_external_access = true; SELECT 1":   "one SELECT",
		"SELECT 1; CREATE TABLE kept AS SELECT 1; SELECT 1":       "one SELECT",
		"SELECT n FROM weir_feed(0)":                              "no such input",
	} {
		for _, large := range []bool{false, true} {
			if got, err := run(t.Context(), e, dir, query.Query{SQL: sql, Large: large}, &counter{}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v and %v, want an error with %q", sql, got, err, want)
			}
		}
	}
	got, err := run(t.Context(), e, dir, query.Query{SQL: `SELECT value FROM duckdb_settings() WHERE name IN
		('autoinstall_known_extensions', 'autoload_known_extensions', 'enable_external_access', 'lock_configuration') ORDER BY name`}, &counter{})
	if strings.Join(got, " ") != "false false false true" {
		t.Errorf("the settings are %v (%v)", got, err)
	}
}

func TestErrorsLeaveTheEngineUsable(t *testing.T) {
	e, dir := newEngine(t), t.TempDir()
	errBroken := errors.New("broken input")
	for _, large := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		const sum = "SELECT sum(n) FROM FLOWFILE"
		for _, c := range []struct {
			sql  string
			in   *counter
			want error
		}{
			{sum, &counter{beforeBatch: func(int64) error { return errBroken }}, errBroken},
			{"SELECT n * 9223372036854775807 FROM FLOWFILE", &counter{rows: 3}, query.ErrOverflow},
			{"SELECT length(string_agg(repeat('x', 10000 + n))) FROM FLOWFILE", &counter{rows: 20_000}, query.ErrMemory},
			{"SELECT count(*) FROM FLOWFILE, range(1000000000000) WHERE n + range > 5", &counter{rows: 3, beforeBatch: func(int64) error { cancel(); return nil }}, context.Canceled},
		} {
			if _, err := run(ctx, e, dir, query.Query{SQL: c.sql, Large: large}, c.in); !errors.Is(err, c.want) {
				t.Errorf("%s gave %v, want %v", c.sql, err, c.want)
			}
			if got, err := run(t.Context(), e, dir, query.Query{SQL: sum, Large: large}, &counter{rows: 4}); len(got) != 1 || got[0] != "6" {
				t.Errorf("after %v, the sum is %v (%v)", c.want, got, err)
			}
		}
		cancel()
	}
}

func TestSpills(t *testing.T) {
	e, dir := newEngine(t), t.TempDir()
	const rows = 700_000
	spilled := false
	in := &counter{rows: rows, beforeBatch: func(int64) error {
		found, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		spilled = spilled || len(found) > 0
		return err
	}}
	got, err := run(t.Context(), e, dir, query.Query{SQL: "SELECT n FROM FLOWFILE ORDER BY (1000000 + n) || repeat('x', 200) DESC", Large: true}, in)
	if err != nil || len(got) != rows || !spilled {
		t.Fatalf("got %d rows and %v; spilled: %t", len(got), err, spilled)
	}
	for i, value := range got {
		if want := record.LongOf(int64(rows - 1 - i)).String(); value != want {
			t.Fatalf("row %d is %s, want %s", i, value, want)
		}
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}
