package aggregate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
)

const rowNumber = "n"

// A Plan is the query for one FlowFile. Run it over Input.
type Plan struct {
	query.Query
	columns
}

type compiler struct {
	*Options
	Plan
	attributes flowfile.Attributes
}

// Compile makes the query for input of the given schema. The options must have passed Check.
func Compile(o *Options, input *record.Schema, attributes flowfile.Attributes) (*Plan, error) {
	c := compiler{Options: o, attributes: attributes}
	c.input, c.RowNumber = input, rowNumber
	selected, groupBy, err := c.selectList()
	where, whereErr := c.where()
	having, havingErr := c.having()
	order, orderErr := c.order()
	if err := cmp.Or(err, whereErr, havingErr, orderErr); err != nil {
		return nil, err
	}
	from := " FROM FLOWFILE" + clause(" WHERE ", where, " AND ") + clause(" GROUP BY ", groupBy, ", ") + clause(" HAVING ", having, " AND ")
	if c.SQL = clause("SELECT ", selected, ", ") + from + clause(" ORDER BY ", order, ", "); o.Distinct {
		// Of the rows that are the same, the first in order stays.
		var outer []string
		for i := range selected {
			outer = append(outer, "c"+strconv.Itoa(i))
			selected[i] += " AS " + outer[i]
		}
		c.SQL = fmt.Sprintf("SELECT %[1]s FROM (SELECT %s, row_number() OVER (%s) AS place%s) GROUP BY %[1]s ORDER BY min(place)",
			strings.Join(outer, ", "), strings.Join(selected, ", "), clause("ORDER BY ", order, ", "), from)
	}
	if o.Limit >= 0 {
		c.SQL += fmt.Sprintf(" LIMIT %d", o.Limit)
	}
	return &c.Plan, nil
}

func clause(keyword string, parts []string, separator string) string {
	if len(parts) == 0 {
		return ""
	}
	return keyword + strings.Join(parts, separator)
}

func (c *compiler) selectList() (selected, groupBy []string, err error) {
	if len(c.ReturnColumns) == 0 {
		for i, field := range c.input.Fields {
			column, _ := c.feed(i, field, passed)
			selected, c.Result = append(selected, column.sql), append(c.Result, field)
		}
	}
	for i, column := range c.ReturnColumns {
		value, err := c.term(column.Term, passed)
		if err != nil {
			return nil, nil, err
		}
		field := record.Field{Name: column.name(), Type: value.typ}
		if column.Function == "" {
			if field.Name = cmp.Or(column.Alias, value.name, column.Column); c.groups() {
				groupBy = append(groupBy, strconv.Itoa(i+1))
			}
		}
		if slices.ContainsFunc(c.Result, func(f record.Field) bool { return f.Name == field.Name }) {
			return nil, nil, fmt.Errorf("two return columns are named %q; give one an alias", field.Name)
		}
		selected, c.Result = append(selected, value.sql), append(c.Result, field)
	}
	return selected, groupBy, nil
}

func (c *compiler) term(t Term, u use) (operand, error) {
	switch t.Function {
	case "":
		return c.source(t.Column, u)
	case "COUNT", "COUNT_DISTINCT":
		if t.Column == everything {
			return operand{sql: "count(*)"}, nil
		}
		value, err := c.source(t.Column, passed)
		return operand{sql: map[string]string{"COUNT": "count(", "COUNT_DISTINCT": "count(DISTINCT "}[t.Function] + value.sql + ")"}, err
	case "MIN", "MAX":
		value, err := c.source(t.Column, cmp.Or(u, compared))
		if value.sql = t.Function + "(" + value.sql + ")"; value.typ != nil {
			// Over no rows there is no least value.
			value.typ = new(*value.typ)
			value.typ.Nullable = true
		}
		return value, err
	}
	value, err := c.source(t.Column, computed)
	if t.Function == "MEDIAN" && !value.isDouble {
		// The middle of two exact numbers needs one more digit, which the database would cut off.
		value.sql += " * 1.0"
	}
	function := cmp.Or(map[string]string{"STDDEV": "stddev_samp"}[t.Function], t.Function)
	return operand{sql: function + "(" + value.sql + ")", isDouble: value.isDouble || t.Function == "AVG" || t.Function == "STDDEV"}, err
}

// resolve returns the return column that a term names, and whether there is one.
func (c *compiler) resolve(t Term) (Term, bool) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, column := range c.ReturnColumns {
			switch {
			case t.Function == "" && same(column.name(), t.Column):
				return column.Term, true
			case t.Function != "" && column.Function == "" && same(column.Alias, t.Column):
				return Term{column.Source, t.Function}, false
			}
		}
		if slices.Contains(c.input.Names(), t.Column) {
			break
		}
	}
	return t, slices.ContainsFunc(c.ReturnColumns, func(column ReturnColumn) bool { return column.Term == t })
}

func (c *compiler) where() (conditions []string, err error) {
	for _, f := range c.RowFilters {
		t := Term{Source: f.Source}
		if _, err := c.input.Find(f.Column); err != nil {
			if t, _ = c.resolve(t); t.Function != "" {
				return nil, fmt.Errorf("%q is an aggregate, so its filter belongs under groupFilters", f.Column)
			}
		}
		condition, err := c.condition(f.Column, f.Condition, func(u use) (operand, error) { return c.term(t, u) })
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

// inGroup evaluates a term for a group. A plain one takes the group's least or greatest value.
func (c *compiler) inGroup(t Term, u use, extreme string) (operand, error) {
	value, err := c.term(t, u)
	if t.Function == "" {
		value.sql = extreme + "(" + value.sql + ")"
	}
	return value, err
}

func (c *compiler) having() (conditions []string, err error) {
	for _, f := range c.GroupFilters {
		t, returned := c.resolve(f.Term)
		if t.Function == "" && !returned {
			_, err := c.resultSchema().Find(f.Column)
			return nil, fmt.Errorf("a group filter needs a function, or one of the return columns: %s", strings.Replace(fmt.Sprint(err), "input", "result", 1))
		}
		condition, err := c.condition(f.Column, f.Condition, func(u use) (operand, error) { return c.inGroup(t, u, "min") })
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

func (c *compiler) resultSchema() *record.Schema { return &record.Schema{Fields: c.Result} }

// order ends with the row number, so that the result never depends on how the database happens to work.
func (c *compiler) order() (keys []string, err error) {
	for _, order := range c.OrderBy {
		t, _ := c.resolve(order.Term)
		value, err := c.term(t, compared)
		if c.groups() {
			value, err = c.inGroup(t, compared, map[string]string{"asc": "min", "desc": "max"}[order.Direction])
		}
		if err != nil {
			return nil, c.suggestAlias(order.Column, err)
		}
		keys = append(keys, "("+value.sql+") "+order.Direction)
	}
	switch {
	case c.groups():
		return append(keys, "min("+rowNumber+")"), nil
	case len(keys) > 0 || c.Distinct:
		return append(keys, rowNumber), nil
	}
	return nil, nil
}

// suggestAlias looks among the result's names too, for one that the input lacks.
func (c *compiler) suggestAlias(name string, err error) error {
	both := &record.Schema{Fields: slices.Concat(c.input.Fields, c.Result)}
	if _, inputErr := c.input.Find(name); inputErr != nil && inputErr.Error() == err.Error() {
		_, bothErr := both.Find(name)
		return cmp.Or(bothErr, err)
	}
	return err
}
