package query

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
)

// rowColumn numbers the records for a query that only picks some.
const rowColumn = "weir row"

// An Input is the FlowFile that a Select runs over.
type Input struct {
	// Scan calls use with all the records. It is called as often as needed, but never from within use.
	Scan     func(use func(record.Batches) error) error
	FlowFile *flowfile.FlowFile
	// TempDir takes scratch files.
	TempDir string
}

// A bindError is a query that does not fit the input's columns and types.
type bindError struct{ error }

// A run is a Select at work on one input. Each of its flags is set when a try has shown the need.
type run struct {
	*Select
	engine *Engine
	in     Input
	survey *survey
	// values are those of the parameters, which have to be the same for every try.
	values []string
	// loose makes what has no values a NULL, which fits any use, in place of text.
	loose bool
	// materialized reads the input into the database first.
	materialized bool
	// derived takes no column's type over from the input.
	derived     bool
	wide, alone bool
}

// Select runs a query and calls use with the result. If it calls use again, what
// that has made so far is void. An error from the input is returned as it is.
func (e *Engine) Select(ctx context.Context, s *Select, in Input, use func(record.Batches) error) error {
	if s.projection != nil {
		err := in.Scan(func(records record.Batches) error {
			result, err := s.projection.over(records)
			if err != nil {
				return err
			}
			return use(result)
		})
		if !errors.Is(err, errUnclear) {
			return err
		}
	}
	r := &run{Select: s, engine: e, in: in, materialized: s.reads > 1}
	for _, t := range s.statement.values() {
		value, err := t.value.Eval(in.FlowFile)
		if err != nil {
			return err
		} else if !utf8.ValidString(value) {
			return fmt.Errorf("%s is not text in UTF-8", t.value)
		}
		r.values = append(r.values, value)
	}
	for {
		if r.survey == nil && (r.loose || len(s.calls) > 0) {
			if err := in.Scan(func(records record.Batches) (err error) {
				r.survey, err = s.survey(ctx, records, in.FlowFile)
				return err
			}); err != nil {
				return err
			}
		}
		err := e.connect(ctx, in.TempDir, r.alone, func(conn *sql.Conn) error { return r.try(ctx, conn, use) })
		if remedy := r.remedy(err); remedy != nil && !*remedy {
			*remedy = true
			continue
		}
		return err
	}
}

// remedy returns the flag that may help against an error.
func (r *run) remedy(err error) *bool {
	switch _, unbound := errors.AsType[bindError](err); {
	case unbound:
		return &r.loose
	case errors.Is(err, errScannedTwice):
		return &r.materialized
	case errors.Is(err, errMisfit):
		return &r.derived
	case errors.Is(err, ErrOverflow):
		return &r.wide
	case errors.Is(err, ErrMemory), errors.Is(err, errBroken):
		// What other queries happen to be doing must not decide a FlowFile's fate.
		return &r.alone
	}
	return nil
}

func (r *run) try(ctx context.Context, conn *sql.Conn, use func(record.Batches) error) error {
	types, res := &typeSystem{wide: r.wide}, &result{}
	ctx = context.WithValue(ctx, pathsKey{}, newPaths(types))
	defer res.close(ctx)
	err := r.in.Scan(func(records record.Batches) (err error) {
		if res.feed, err = r.feed(records, types); err != nil {
			return err
		}
		defer r.engine.feeds.remove(r.engine.feeds.add(res.feed))
		text, args, err := r.render(ctx, conn, res.feed, types)
		if err != nil {
			return err
		}
		if err := res.store(ctx, conn, text, args); err != nil {
			return cmp.Or(ctx.Err(), res.feed.err, explainSelect(err, res.feed.names))
		}
		return nil
	})
	if err != nil {
		return err
	}
	switch err := r.open(ctx, res, types); {
	case err != nil:
		return cmp.Or(ctx.Err(), explain(err))
	case r.picksRows:
		return r.in.Scan(func(records record.Batches) error { return use(&picker{in: records, numbers: res}) })
	}
	return use(res)
}

func (r *run) feed(in record.Batches, types *typeSystem) (*feed, error) {
	fields := in.Schema().Fields
	f := &feed{in: in, names: ColumnNames(in.Schema().Names()), large: true}
	if r.picksRows || len(fields) == 0 {
		f.rowNumber = ColumnNames(append(slices.Clip(f.names), rowColumn))[len(fields)]
	}
	for i, field := range fields {
		if spellings := r.columns[strings.ToLower(field.Name)]; f.names[i] != field.Name && slices.Contains(spellings, field.Name) &&
			!slices.Contains(f.names, field.Name) {
			return nil, fmt.Errorf("SQL cannot tell the column %q from another that differs only in case; call it %s", field.Name, quoteName(f.names[i]))
		}
		nanosWereInstants := types.nanosAreInstants
		s, err := types.shapeOf(field.Type)
		if r.stars == 0 && r.columns[strings.ToLower(f.names[i])] == nil {
			// A column that the query does not use has no say in its result.
			types.nanosAreInstants = nanosWereInstants
		}
		if err != nil {
			return nil, err
		}
		f.shapes = append(f.shapes, s)
	}
	return f, r.checkRounding(fields, f.names)
}

// render returns the whole SQL, with the table FLOWFILE in front.
func (r *run) render(ctx context.Context, conn *sql.Conn, f *feed, types *typeSystem) (_ string, args []any, err error) {
	body, args := r.statement.render(r.values, func(at int) string {
		name, nameErr := r.function(ctx, conn, at, types)
		err = cmp.Or(err, nameErr)
		return name
	})
	var nulls []string
	for i, name := range f.names {
		if r.loose && r.survey.blank[i] {
			nulls = append(nulls, "NULL AS "+quoteName(name))
		}
	}
	columns, outer, kept := "*", "*", "NOT MATERIALIZED"
	switch {
	case len(f.names) == 0:
		// An input without records has no columns either, and so stands for any.
		for _, name := range slices.Sorted(maps.Keys(r.columns)) {
			columns += ", NULL AS " + quoteName(r.columns[name][0])
		}
	case nulls != nil:
		columns += " REPLACE (" + strings.Join(nulls, ", ") + ")"
	}
	if r.materialized {
		kept = "MATERIALIZED"
	}
	if r.picksRows {
		// A subquery in the filter can become a join, which keeps no order.
		outer, body = quoteName(f.rowNumber), "("+body+") ORDER BY 1"
	} else {
		body = "(" + body + ")"
	}
	return fmt.Sprintf("WITH FLOWFILE AS %s (SELECT %s FROM %s(%d)) SELECT %s FROM %s", kept, columns, feedFunction, f.id, outer, body), args, err
}

// function returns what to call for the RPATH function at a place in the statement.
func (r *run) function(ctx context.Context, conn *sql.Conn, at int, types *typeSystem) (_ string, err error) {
	name := r.statement[at].text
	var returns *shape
	switch use := r.calls[at]; {
	case use == nil:
		returns, _, err = types.parse(cmp.Or(pathTypes[name], "VARCHAR"))
	case r.loose && r.survey.found[use].Branches == nil:
		return nullFunction, nil
	default:
		returns, err = types.shapeOf(settle(r.survey.found[use]))
	}
	if err != nil {
		return "", err
	}
	return r.engine.pathFunction(ctx, conn, name, returns)
}

var (
	missingColumn = regexp.MustCompile(`(?:Referenced column|does not have a column named) "(.*?)"(?: not found|$|\n)`)
	suggestion    = regexp.MustCompile(`(?m)^(?:Did you mean|Candidate (?:Entries|bindings)).*`)
	errorKind     = regexp.MustCompile(`^[\w ]+ Error: (?:database/sql/driver: API error: )?`)
	pathName      = regexp.MustCompile(`weir_path_\d+(?:_of)?`)
)

// explainSelect words an error for someone who wrote the SQL.
func explainSelect(err error, columns []string) error {
	failure, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}
	message, _, _ := strings.Cut(failure.Msg, "\n")
	message = pathName.ReplaceAllString(errorKind.ReplaceAllString(message, ""), untypedPath)
	if hint := suggestion.FindString(failure.Msg); hint != "" {
		message += " " + hint
	}
	if found := missingColumn.FindStringSubmatch(failure.Msg); found != nil {
		schema := &record.Schema{}
		for _, name := range columns {
			schema.Fields = append(schema.Fields, record.Field{Name: name})
		}
		if _, err := schema.Find(found[1]); err != nil {
			return err
		}
	}
	// DuckDB's advice is to change a setting.
	if fault, _, found := strings.Cut(message, " Use TRY(...)"); found {
		message = fault + " For null instead, divide by NULLIF(x, 0)."
	}
	if strings.Contains(message, opaqueValue) {
		message = strings.TrimSuffix(message, " You might need to add explicit type casts.")
		message = strings.TrimSuffix(message, ".") + "; SQL cannot look into this value, but RPATH_STRING(column, '.') and its siblings can"
	}
	if failure.Type == duckdb.ErrorTypeBinder {
		return bindError{errors.New(message)}
	}
	return explain(&duckdb.Error{Type: failure.Type, Msg: message})
}
