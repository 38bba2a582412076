package aggregate

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

var (
	plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	keyword   = regexp.MustCompile(`^(all|and|as|asc|by|case|column|default|desc|distinct|end|false|from|group|having|in|is|like|limit|not|null|offset|on|or|order|select|table|to|true|when|where)$`)
)

// Explain returns the SQL that the options amount to, for people to read. The
// query that runs has more to it: bound values, exact conversions and a stable order.
func (o *Options) Explain(input *record.Schema) string {
	e := explainer{compiler{Options: o}}
	e.input = input
	var selected, groups, where, having, order []string
	for _, c := range o.ReturnColumns {
		if c.Function == "" && o.groups() {
			groups = append(groups, e.term(c.Term))
		}
		if selected = append(selected, e.term(c.Term)); c.Alias != "" || c.Function != "" {
			selected[len(selected)-1] += " AS " + identifier(c.name())
		}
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
		t, returned := e.resolve(entry.Term)
		if o.groups() && !returned {
			t.Function = cmp.Or(t.Function, map[string]string{"asc": "MIN", "desc": "MAX"}[entry.Direction])
		}
		order = append(order, e.term(t)+" "+strings.ToUpper(entry.Direction))
	}
	sql := "SELECT "
	if o.Distinct {
		sql += "DISTINCT "
	}
	sql += cmp.Or(strings.Join(selected, ", "), everything) + "\nFROM FLOWFILE" + clause("\nWHERE ", where, " AND ") +
		clause("\nGROUP BY ", groups, ", ") + clause("\nHAVING ", having, " AND ") + clause("\nORDER BY ", order, ", ")
	if o.Limit >= 0 {
		sql += fmt.Sprintf("\nLIMIT %d", o.Limit)
	}
	return sql
}

type explainer struct{ compiler }

func identifier(name string) string {
	if plainName.MatchString(name) && !keyword.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func (e *explainer) term(t Term) string {
	source := t.Column
	if i, err := e.input.Find(source); err == nil {
		source = identifier(e.input.Fields[i].Name)
	}
	switch t.Function {
	case "":
		return source
	case "COUNT_DISTINCT":
		return "COUNT(DISTINCT " + source + ")"
	}
	return t.Function + "(" + source + ")"
}

func (e *explainer) condition(t Term, c Condition) string {
	i, err := e.input.Find(t.Column)
	isText := err == nil && !e.input.Fields[i].Type.Kind.IsNumber() && (t.Function == "" || t.Function == "MIN" || t.Function == "MAX")
	values := make([]string, len(c.Values))
	for i, template := range c.Values {
		values[i] = template.String()
		if _, isNumber := record.NumberOf(values[i]); !isNumber || isText || strings.HasSuffix(c.Operator, "like") {
			values[i] = "'" + strings.ReplaceAll(values[i], "'", "''") + "'"
		}
	}
	sql := e.term(t) + " " + strings.ToUpper(c.Operator)
	switch {
	case strings.HasPrefix(c.Operator, "is "):
		return sql
	case strings.HasSuffix(c.Operator, "in"):
		return sql + " (" + strings.Join(values, ", ") + ")"
	}
	return sql + " " + strings.Join(values, " AND ")
}
