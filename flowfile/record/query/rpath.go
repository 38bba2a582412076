package query

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/recordpath"
)

const (
	untypedPath = "RPATH"
	// nullFunction stands in for a call that selects nothing in the whole input.
	nullFunction = "weir_path_null"
	// maxFunctions is how many a database may gather before it is replaced, since none can be dropped.
	maxFunctions = 1000
	// maxPaths bounds the compiled paths of one query, which can take them from its data.
	maxPaths = 1000
)

var pathTypes = map[string]string{
	"RPATH_STRING": "VARCHAR", "RPATH_INT": "INTEGER", "RPATH_LONG": "BIGINT",
	"RPATH_DATE": "BIGINT", "RPATH_DOUBLE": "DOUBLE", "RPATH_FLOAT": "FLOAT",
}

// A pathResult is one of the RPATH functions, and the SQL type that it returns.
type pathResult struct{ function, sql string }

// pathFunction returns the name under which the database knows an RPATH function, registering it at first use.
func (e *Engine) pathFunction(ctx context.Context, conn *sql.Conn, function string, returns *shape) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := pathResult{function, returns.sql}
	if name := e.functions[key]; name != "" {
		return name, nil
	}
	name := fmt.Sprintf("weir_path_%d", len(e.functions))
	anything, anyErr := duckdb.NewTypeInfo(duckdb.TYPE_ANY)
	text, textErr := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	info, err := returns.info()
	if err := errors.Join(anyErr, textErr, err); err != nil {
		return "", err
	}
	config := duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{anything, text, text}, ResultTypeInfo: info}
	if err = duckdb.RegisterScalarUDF(conn, name+"_of", &pathFunction{key, config}); err == nil {
		// Being cancelled now would leave the name taken.
		_, err = conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("CREATE MACRO %s(value, path) AS %[1]s_of(value, typeof(value), path)", name))
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", errBroken, err)
	}
	if e.functions[key] = name; len(e.functions) > maxFunctions {
		e.spent.Store(true)
	}
	return name, nil
}

type pathFunction struct {
	pathResult
	config duckdb.ScalarFuncConfig
}

func (f *pathFunction) Config() duckdb.ScalarFuncConfig { return f.config }

func (f *pathFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowContextExecutor: func(ctx context.Context, args []driver.Value) (_ any, err error) {
		p, ok := ctx.Value(pathsKey{}).(*paths)
		if !ok {
			return nil, errors.New("it was called outside a query")
		}
		subjectType, _ := args[1].(string)
		path, _ := args[2].(string)
		defer func() {
			// A panic cannot unwind through DuckDB's frames.
			if cause := recover(); cause != nil {
				err = fmt.Errorf("it panicked: %v", cause)
			}
			if err != nil {
				err = fmt.Errorf("%s(…, %s): %w", f.function, record.StringOf(path).Quoted(), err)
			}
		}()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return p.call(f.pathResult, args[0], subjectType, path)
	}}
}

type pathsKey struct{}

// paths is what the RPATH functions keep during one query.
type paths struct {
	types    *typeSystem
	compiled map[string]*recordpath.Path
	shapes   map[string]*shape
}

func newPaths(types *typeSystem) *paths {
	return &paths{types, map[string]*recordpath.Path{}, map[string]*shape{}}
}

func (p *paths) shape(sqlType string) (*shape, error) {
	if s := p.shapes[sqlType]; s != nil {
		return s, nil
	}
	s, recast, err := p.types.parse(sqlType)
	if err != nil || recast {
		return nil, fmt.Errorf("it cannot look into the type %s", sqlType)
	}
	p.shapes[sqlType] = s
	return s, nil
}

func (p *paths) call(result pathResult, raw driver.Value, subjectType, path string) (any, error) {
	subject, subjectErr := p.shape(subjectType)
	returns, err := p.shape(result.sql)
	if err := errors.Join(subjectErr, err); err != nil {
		return nil, err
	}
	v, err := subject.decode(raw)
	if err == nil {
		v, err = p.evaluate(result.function, v, path)
	}
	if err == nil {
		v, err = (&record.Converter{Strict: true, LiteralText: true}).Convert(v, returns.typ)
	}
	if err != nil {
		return nil, err
	}
	return returns.encode(v)
}

// evaluate applies a path to a value, or to each item of an array, as NiFi does.
func (p *paths) evaluate(function string, subject record.Value, text string) (v record.Value, err error) {
	path := p.compiled[text]
	if path == nil {
		if path, err = recordpath.Compile(text); err != nil {
			return v, err
		} else if len(p.compiled) < maxPaths {
			p.compiled[text] = path
		}
	}
	roots := []record.Value{subject}
	if subject.Kind() == record.Array {
		roots = subject.Items()
	}
	var found []record.Value
	for _, root := range roots {
		if root.Kind() == record.Null {
			continue
		}
		matches, err := path.Select(root)
		if err != nil {
			return v, err
		}
		for _, m := range matches {
			found = append(found, m.Value)
		}
	}
	if function != untypedPath {
		found = slices.DeleteFunc(found, func(v record.Value) bool { return v.Kind() == record.Null })
	}
	switch {
	case len(found) == 0:
		return v, nil
	case len(found) > 1 && function == untypedPath:
		return record.ArrayOf(found), nil
	case len(found) > 1:
		return v, fmt.Errorf("the path selects %d values; narrow it, or use RPATH for an array", len(found))
	case function == "RPATH_DATE" && !found[0].Kind().IsNumber(), function == "RPATH_LONG" && found[0].Kind().IsTemporal():
		return millis(found[0])
	}
	return found[0], nil
}

// millis returns a date or a time as NiFi does: in milliseconds since 1970.
func millis(v record.Value) (record.Value, error) {
	if !v.Kind().IsTemporal() {
		when, err := new(record.Converter).Convert(v, &record.Type{Kind: record.Timestamp, Scale: 6})
		if _, isNumber := record.NumberOf(v.Text()); err != nil || isNumber {
			return v, fmt.Errorf("%s is not a date in ISO 8601; read it with toDate in the path", v.Quoted())
		}
		v = when
	}
	if v.Time().Nanosecond()%int(time.Millisecond) != 0 {
		return v, fmt.Errorf("%s is finer than milliseconds; RPATH keeps all of it", v.Quoted())
	}
	return record.LongOf(v.Time().UnixMilli()), nil
}
