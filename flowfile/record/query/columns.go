package query

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// expressionName matches what DuckDB calls a column that has no name: its SQL.
var expressionName = regexp.MustCompile(`[('\[$]|^-?[\d.]|^(?i:null|true|false)$`)

// open gives the stored result of a Select its schema, and starts to fetch it.
func (r *run) open(ctx context.Context, res *result, types *typeSystem) error {
	rows, err := res.conn.QueryContext(ctx, "SELECT column_name, column_type FROM (DESCRIBE weir_result)")
	if err != nil {
		return err
	}
	defer rows.Close()
	input, sources := res.feed.in.Schema(), map[string]int{}
	for i, name := range res.feed.names {
		sources[strings.ToLower(name)] = i
	}
	res.schema = &record.Schema{}
	var list []string
	position := 0
	for ; rows.Next(); position++ {
		var name, sqlType string
		if err := rows.Scan(&name, &sqlType); err != nil {
			return err
		}
		_, isAlias := r.aliases[strings.ToLower(name)]
		if len(input.Fields) == 0 && r.stars > 0 && !r.picksRows && !isAlias && (name == res.feed.rowNumber || r.columns[strings.ToLower(name)] != nil) {
			// It stood in for a column that the input does not have.
			continue
		}
		s, _, err := types.parse(sqlType)
		if err != nil {
			return &record.Error{Field: name, Err: err}
		}
		field := r.field(name, position, s, res.feed, sources)
		res.schema.Fields, res.shapes = append(res.schema.Fields, field), append(res.shapes, s)
		list = append(list, fmt.Sprintf("CAST(#%d AS %s)", position+1, s.sql))
	}
	for i, name := range record.UniqueNames(res.schema.Names(), func(name string) string { return name }) {
		res.schema.Fields[i].Name = name
	}
	if slices.EqualFunc(res.schema.Fields, input.Fields, func(a, b record.Field) bool { return a.Name == b.Name && a.Type == b.Type }) {
		res.schema = input
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return res.fetch(ctx, cmp.Or(strings.Join(list, ", "), "1"), position)
}

// field names and types a column of the result. One that is a column of the input keeps what SQL has no words for, such as an enum's symbols.
func (r *run) field(name string, position int, s *shape, f *feed, sources map[string]int) record.Field {
	field, key := record.Field{Name: name, Type: s.typ}, strings.ToLower(name)
	source, isAlias := r.aliases[key]
	if !isAlias {
		source = key
	}
	i, isInput := sources[source]
	switch {
	case isInput && !isAlias:
		field.Name = f.in.Schema().Fields[i].Name
	case !isAlias && r.columns[key] == nil && expressionName.MatchString(name) && !f.hasNested(name):
		field.Name = unnamed(position)
	}
	if isInput && !r.derived && f.shapes[i].sql == s.sql {
		field.Type = f.in.Schema().Fields[i].Type
	}
	return field
}

// hasNested reports whether a name is that of a field inside some column, which unnest can bring out.
func (f *feed) hasNested(name string) bool {
	return slices.ContainsFunc(f.shapes, func(s *shape) bool { return strings.Contains(s.sql, quoteName(name)) })
}
