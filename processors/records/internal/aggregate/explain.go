package aggregate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
)

// Explain returns the SQL that the options amount to on input of the given schema, as QueryRecord takes it.
// The query that runs here also checks its conversions, and keeps the input's order among ties.
func (o *Options) Explain(input *record.Schema) string {
	e := explainer{compiler{Options: o}}
	e.input, e.readable = input, query.ColumnNames(input.Names())
	var selected, values, groups, where, having, order []string
	for _, c := range o.ReturnColumns {
		value := e.term(c.Term, passed)
		if values = append(values, value.sql); c.Function == "" && o.groups() {
			groups = append(groups, value.sql)
		}
		if c.Alias != "" || value.name == "" {
			value.sql += " AS " + identifier(c.name())
		}
		selected = append(selected, value.sql)
	}
	for _, f := range o.RowFilters {
		t := Term{Source: f.Source}
		if _, err := input.Find(f.Column); err != nil {
			t, _ = e.resolve(t)
		}
		where = append(where, e.condition(t, f.Condition))
	}
	for _, f := range o.GroupFilters {
		t, _ := e.resolve(f.Term)
		having = append(having, e.condition(t, f.Condition))
	}
	for _, entry := range o.OrderBy {
		order = append(order, e.sortKey(entry)+" "+strings.ToUpper(entry.Direction))
	}
	sql, qualify := "SELECT ", ""
	if o.Distinct && values != nil && slices.ContainsFunc(o.OrderBy, func(entry Order) bool { _, returned := e.resolve(entry.Term); return !returned }) {
		// DISTINCT would order each row by any one of its repeats.
		qualify = fmt.Sprintf("\nQUALIFY ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) = 1", strings.Join(values, ", "), strings.Join(order, ", "))
	} else if o.Distinct {
		sql += "DISTINCT "
	}
	sql += cmp.Or(strings.Join(selected, ", "), everything) + "\nFROM FLOWFILE" + clause("\nWHERE ", where, " AND ") +
		clause("\nGROUP BY ", groups, ", ") + clause("\nHAVING ", having, " AND ") + qualify + clause("\nORDER BY ", order, ", ")
	if o.Limit >= 0 {
		sql += fmt.Sprintf("\nLIMIT %d", o.Limit)
	}
	return sql
}

type explainer struct{ compiler }

func identifier(name string) string { return expr.Literal(query.Name(name)) }

// readableColumn names a column for people, and spells out a conversion that Plan.Input would make.
func readableColumn(field record.Field, fed *record.Type) string {
	sql := identifier(field.Name)
	if field.Type.Kind == fed.Kind {
		return sql
	}
	if field.Type.Kind != record.String {
		// By way of its digits, the float 6.99 becomes the double 6.99.
		sql = "CAST(" + sql + " AS VARCHAR)"
	}
	if fed.Kind != record.String {
		sql = "CAST(" + sql + " AS " + query.SQLType(fed) + ")"
	}
	return sql
}

// source is that of the compiler, but takes what it refuses for a column's name.
func (e *explainer) source(text string, u use) operand {
	if text == everything {
		return operand{sql: text}
	}
	value, err := e.compiler.source(text, u)
	if err != nil {
		return operand{sql: identifier(text), name: text}
	}
	return value
}

func (e *explainer) term(t Term, u use) operand {
	switch t.Function {
	case "":
		return e.source(t.Column, u)
	case "COUNT_DISTINCT":
		return operand{sql: "COUNT(DISTINCT " + e.source(t.Column, passed).sql + ")"}
	case "COUNT":
		return operand{sql: "COUNT(" + e.source(t.Column, passed).sql + ")"}
	case "MIN", "MAX":
		if u != computed {
			u = passed
		}
		value := e.source(t.Column, u)
		return operand{sql: t.Function + "(" + value.sql + ")", typ: value.typ}
	}
	value := e.source(t.Column, computed)
	if t.Function == "MEDIAN" && !value.isDouble {
		if value.name == "" {
			value.sql = "(" + value.sql + ")"
		}
		value.sql += " * 1.0"
	}
	return operand{sql: t.Function + "(" + value.sql + ")"}
}

func (e *explainer) sortKey(entry Order) string {
	t, returned := e.resolve(entry.Term)
	if e.groups() && !returned {
		t.Function = cmp.Or(t.Function, map[string]string{"asc": "MIN", "desc": "MAX"}[entry.Direction])
	}
	value := e.term(t, passed)
	if value.name != "" && slices.ContainsFunc(e.ReturnColumns, func(c ReturnColumn) bool { return strings.EqualFold(c.Alias, value.name) }) {
		// Here an alias would count before the column.
		return "FLOWFILE." + value.sql
	}
	return value.sql
}

func (e *explainer) condition(t Term, c Condition) string {
	operator := " " + strings.ToUpper(c.Operator)
	if strings.HasPrefix(c.Operator, "is ") {
		return e.term(t, passed).sql + operator
	}
	values := make([]string, len(c.Values))
	for i, template := range c.Values {
		values[i] = template.String()
	}
	subject := e.term(t, compared)
	switch isText := subject.typ != nil && subject.typ.Kind == record.String; {
	case strings.HasSuffix(c.Operator, "like") && !isText:
		subject = operand{sql: "CAST(" + e.term(t, passed).sql + " AS VARCHAR)", typ: nullable(record.String)}
	case isText && comparesSizes(c.Operator, values):
		subject = e.term(t, computed)
	}
	for i, text := range values {
		values[i] = literal(text, subject.typ == nil || subject.typ.Kind.IsNumber() || query.SQLType(subject.typ) == "")
	}
	if strings.HasSuffix(c.Operator, "in") {
		return subject.sql + operator + " (" + strings.Join(values, ", ") + ")"
	}
	return subject.sql + operator + " " + strings.Join(values, " AND ")
}

// templatePart is an escaped "${", an attribute, or a quote outside both.
var templatePart = regexp.MustCompile(`\$\$|\$\{(?:'[^']*'|"[^"]*"|[^}])*\}|'`)

// literal writes a filter's value, which is a template. A number in quotes would be rounded to the type of its column.
func literal(text string, forNumber bool) string {
	if _, isNumber := record.NumberOf(strings.TrimSpace(text)); forNumber && (isNumber || strings.HasPrefix(text, "${") && templatePart.FindString(text) == text) {
		return strings.TrimSpace(text)
	}
	return "'" + templatePart.ReplaceAllStringFunc(text, func(part string) string { return cmp.Or(map[string]string{"'": "''"}[part], part) }) + "'"
}
