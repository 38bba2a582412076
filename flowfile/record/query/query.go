// Package query runs SQL over a stream of records on embedded DuckDB, which is
// locked away from files, the network and extensions. It is the only package
// that imports DuckDB, and it imports only recordpath and layers 0 and 1.
package query

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/weirflow/weir/flowfile/record"
)

// Errors that a caller can do something about.
var (
	// ErrOverflow is a number that has outgrown its type. If that is a sum's long, run the query again with Wide.
	ErrOverflow = errors.New("a number is too large")
	// ErrLarge is an input whose result may not fit in memory. Run the query again with Large.
	ErrLarge = errors.New("the input is too large for a query in memory")
	// ErrMemory is work that neither fits the memory limit nor can be spilled.
	ErrMemory = errors.New("the query needs more memory")

	errBroken = errors.New("the database failed")
)

// A Query is one SELECT over the table FLOWFILE.
type Query struct {
	// SQL must not start with WITH. Each ? in it is bound to one of Args, as text.
	SQL  string
	Args []string
	// RowNumber, if set, names one more column that counts the input's records.
	RowNumber string
	// Result names the result's columns. A nil Type is derived from the SQL. A
	// column that SQLType calls opaque comes back only if its type is given.
	Result []record.Field
	// Wide gives sums of whole numbers as decimals.
	Wide bool
	// Large keeps the result in a table that can spill to disk. That costs about a millisecond.
	Large bool
	// Alone waits until the query can have all of the engine's memory.
	Alone bool
}

const connection = "?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1"

// An Engine is a database that is opened on first use. It is safe for concurrent
// use. Each query runs on one thread, so that the same input gives the same sums.
type Engine struct {
	memoryLimit int64
	feeds       feeds
	// running is held exclusively by a query that needs all of the memory, and to replace the database.
	running sync.RWMutex
	// spent says that the database is broken, or has gathered too many functions.
	spent atomic.Bool

	mu       sync.Mutex
	db       *sql.DB
	spillDir string
	// functions names the RPATH function for each kind of result.
	functions map[pathResult]string
}

// New returns an engine whose queries together spill to disk past memoryLimit bytes.
func New(memoryLimit int64) *Engine { return &Engine{memoryLimit: memoryLimit} }

func (e *Engine) open(ctx context.Context, tempDir string) (_ *sql.DB, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.db != nil {
		return e.db, nil
	}
	spillDir, err := os.MkdirTemp(tempDir, "query")
	if err != nil {
		return nil, err
	}
	connector, err := duckdb.NewConnector(connection, nil)
	if err != nil {
		return nil, errors.Join(err, os.Remove(spillDir))
	}
	db := sql.OpenDB(connector)
	if err := e.prepare(ctx, db, spillDir); err != nil {
		return nil, errors.Join(err, db.Close(), os.Remove(spillDir))
	}
	e.db, e.spillDir, e.functions = db, spillDir, map[pathResult]string{}
	return db, nil
}

func (e *Engine) prepare(ctx context.Context, db *sql.DB, spillDir string) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, setting := range []string{
		fmt.Sprintf("memory_limit = '%d B'", e.memoryLimit),
		"temp_directory = " + quoteText(spillDir),
		// Otherwise these two follow the machine's.
		"TimeZone = 'UTC'",
		"Calendar = 'gregorian'",
		// These two are how NiFi's SQL behaves.
		"integer_division = true",
		"default_null_order = 'nulls_last_on_asc_first_on_desc'",
		"enable_external_access = false",
		"lock_configuration = true",
	} {
		if _, err := conn.ExecContext(ctx, "SET GLOBAL "+setting); err != nil {
			return err
		}
	}
	if _, err := conn.ExecContext(ctx, "CREATE MACRO "+nullFunction+"(value, path) AS NULL"); err != nil {
		return err
	}
	return e.feeds.register(conn)
}

// Close frees the database. A later query opens it again.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.db == nil {
		return nil
	}
	db := e.db
	e.db = nil
	return errors.Join(db.Close(), os.RemoveAll(e.spillDir))
}

// connect calls use with a connection of its own.
func (e *Engine) connect(ctx context.Context, tempDir string, alone bool, use func(*sql.Conn) error) error {
	lock := e.running.RLocker()
	if alone = alone || e.spent.Load(); alone {
		lock = &e.running
	}
	lock.Lock()
	defer lock.Unlock()
	if alone && e.spent.Swap(false) {
		if err := e.Close(); err != nil {
			return err
		}
	}
	db, err := e.open(ctx, tempDir)
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err = use(conn); errors.Is(err, errBroken) {
		e.spent.Store(true)
	}
	return err
}

// Run runs a query over in, and calls use with the result. Scratch files go under
// tempDir. An error from in is returned as it is.
func (e *Engine) Run(ctx context.Context, tempDir string, q Query, in record.Batches, use func(record.Batches) error) error {
	f := &feed{in: in, names: in.Schema().Names(), rowNumber: q.RowNumber, large: q.Large}
	for _, field := range in.Schema().Fields {
		f.shapes = append(f.shapes, flatShape(field.Type))
	}
	defer e.feeds.remove(e.feeds.add(f))
	text := fmt.Sprintf("WITH FLOWFILE AS NOT MATERIALIZED (FROM %s(%d)) %s", feedFunction, f.id, q.SQL)
	args := make([]any, len(q.Args))
	for i, arg := range q.Args {
		args[i] = arg
	}
	return e.connect(ctx, tempDir, q.Alone, func(conn *sql.Conn) (err error) {
		if err := checkSingle(conn, text); err != nil {
			return err
		}
		r := &result{feed: f}
		defer r.close(ctx)
		if !q.Large {
			r.rows, err = conn.QueryContext(ctx, text, args...) //nolint:rowserrcheck // result.Read checks them.
		} else if err = r.store(ctx, conn, text, args); err == nil {
			err = r.fetch(ctx, "*", len(q.Result))
		}
		if err != nil {
			return cmp.Or(ctx.Err(), f.err, explain(err))
		}
		if err := r.describe(q.Result, &typeSystem{wide: q.Wide}); err != nil {
			return err
		}
		return use(r)
	})
}

// checkSingle is needed because the driver runs every statement in a text. Its plain Prepare runs none.
func checkSingle(conn *sql.Conn, text string) error {
	if !strings.Contains(text, ";") {
		return nil
	}
	return conn.Raw(func(raw any) error {
		statement, err := raw.(*duckdb.Conn).Prepare(text)
		if err != nil {
			return fmt.Errorf("a query must be one SELECT: %w", explain(err))
		}
		return statement.Close()
	})
}

// explain keeps the first line of DuckDB's message, since the rest is about SQL that the user never wrote.
func explain(err error) error {
	failure, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}
	message, _, _ := strings.Cut(failure.Msg, "\n")
	switch failure.Type {
	case duckdb.ErrorTypeOutOfMemory:
		return ErrMemory
	case duckdb.ErrorTypeOutOfRange, duckdb.ErrorTypeDecimal:
		return fmt.Errorf("%w: %s", ErrOverflow, message)
	case duckdb.ErrorTypeConversion:
		if strings.Contains(message, "DECIMAL") {
			return fmt.Errorf("%w: %s", ErrOverflow, message)
		}
	case duckdb.ErrorTypeInternal, duckdb.ErrorTypeFatal:
		return fmt.Errorf("%w: %s", errBroken, message)
	case duckdb.ErrorTypeIO:
		return &os.PathError{Op: "spill", Path: "the query", Err: errors.New(message)}
	}
	return errors.New(message)
}
