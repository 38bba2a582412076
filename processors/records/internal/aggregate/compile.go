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
	file *flowfile.FlowFile
}

// Compile makes the query for input of the given schema. The options must have passed Check.
// wide is for a second try after query.ErrOverflow.
func Compile(o *Options, input *record.Schema, f *flowfile.FlowFile, wide bool) (*Plan, error) {
	c := compiler{Options: o, file: f}
	c.input, c.RowNumber, c.wide, c.Wide = input, rowNumber, wide, wide
	selected, groupBy, err := c.selectList()
	where, whereErr := c.where()
	having, havingErr := c.having()
	order, orderErr := c.order()
	if err := cmp.Or(err, whereErr, havingErr, orderErr); err != nil {
		return nil, err
	}
	from := " FROM FLOWFILE" + clause(" WHERE ", where, " AND ") + clause(" GROUP BY ", groupBy, ", ") + clause(" HAVING ", having, " AND ")
	if o.Distinct {
		c.SQL = distinct(selected, from, order)
	} else {
		var list []string
		for _, value := range selected {
			list = append(list, value.sql)
		}
		c.SQL = clause("SELECT ", list, ", ") + from + clause(" ORDER BY ", order, ", ")
	}
	if o.Limit >= 0 {
		c.SQL += fmt.Sprintf(" LIMIT %d", o.Limit)
	}
	return &c.Plan, nil
}

// distinct keeps, of the rows that are the same, the first in order.
func distinct(selected []operand, from string, order []string) string {
	var inner, outer, keys []string
	for i, value := range selected {
		column := "c" + strconv.Itoa(i)
		key := column
		if inner = append(inner, value.sql+" AS "+column); value.key != "" {
			key, column = "k"+strconv.Itoa(i), "arg_min("+column+", place)"
			inner = append(inner, value.key+" AS "+key)
		}
		outer, keys = append(outer, column), append(keys, key)
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT %s, row_number() OVER (%s) AS place%s) GROUP BY %s ORDER BY min(place)",
		strings.Join(outer, ", "), strings.Join(inner, ", "), clause("ORDER BY ", order, ", "), from, strings.Join(keys, ", "))
}

func clause(keyword string, parts []string, separator string) string {
	if len(parts) == 0 {
		return ""
	}
	return keyword + strings.Join(parts, separator)
}

func (c *compiler) selectList() (selected []operand, groupBy []string, err error) {
	u := passed
	if c.Distinct || c.groups() {
		u = grouped
	}
	if len(c.ReturnColumns) == 0 {
		for i, field := range c.input.Fields {
			column, _ := c.feed(i, field, u)
			selected, c.Result = append(selected, column), append(c.Result, field)
		}
	}
	for i, column := range c.ReturnColumns {
		value, err := c.term(column.Term, u)
		if err != nil {
			return nil, nil, err
		}
		field := record.Field{Name: column.name(), Type: value.typ}
		if column.Function == "" {
			if field.Name = cmp.Or(column.Alias, value.name, column.Column); c.groups() {
				if groupBy = append(groupBy, cmp.Or(value.key, strconv.Itoa(i+1))); value.key != "" {
					value.sql = "arg_min(" + value.sql + ", " + rowNumber + ")"
				}
			}
		}
		if slices.ContainsFunc(c.Result, func(f record.Field) bool { return f.Name == field.Name }) {
			return nil, nil, fmt.Errorf("two return columns are named %q; give one an alias", field.Name)
		}
		selected, c.Result = append(selected, value), append(c.Result, field)
	}
	return selected, groupBy, nil
}

func (c *compiler) term(t Term, u use) (operand, error) {
	switch t.Function {
	case "":
		return c.source(t.Column, u)
	case "COUNT":
		if t.Column == everything {
			return operand{sql: "count(*)"}, nil
		}
		value, err := c.source(t.Column, passed)
		return operand{sql: "count(" + value.sql + ")"}, err
	case "COUNT_DISTINCT":
		value, err := c.source(t.Column, grouped)
		return operand{sql: "count(DISTINCT " + value.sortKey() + ")"}, err
	case "MIN", "MAX":
		return c.extreme(t, u)
	}
	value, err := c.source(t.Column, computed)
	if t.Function == "MEDIAN" && !value.isDouble {
		// The middle of two exact numbers needs one more digit, which the database would cut off.
		value.sql += " * 1.0"
	}
	function := cmp.Or(map[string]string{"STDDEV": "stddev_samp"}[t.Function], t.Function)
	return operand{sql: function + "(" + value.sql + ")", isDouble: value.isDouble || t.Function == "AVG" || t.Function == "STDDEV"}, err
}

// extreme picks the least or greatest value by the column's own order, whatever it is then used for.
func (c *compiler) extreme(t Term, u use) (operand, error) {
	order, err := c.source(t.Column, ordered)
	value := order
	if err == nil && u > ordered {
		value, err = c.source(t.Column, u)
	}
	if u == computed || value.sql == order.sortKey() {
		value.sql = t.Function + "(" + value.sql + ")"
	} else {
		value.sql = "arg_" + t.Function + "(" + value.sql + ", " + order.sortKey() + ")"
	}
	if value.key != "" {
		value.key = t.Function + "(" + value.key + ")"
	}
	if value.typ != nil {
		// Over no rows there is no least value.
		value.typ = new(*value.typ)
		value.typ.Nullable = true
	}
	return value, err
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
		if value.sql = extreme + "(" + value.sql + ")"; value.key != "" {
			value.key = extreme + "(" + value.key + ")"
		}
	}
	return value, err
}

func (c *compiler) having() (conditions []string, err error) {
	for _, f := range c.GroupFilters {
		t, returned := c.resolve(f.Term)
		if t.Function == "" && !returned {
			i, err := c.resultSchema().Find(f.Column)
			if err != nil {
				return nil, fmt.Errorf("a group filter needs a function, or one of the return columns: %s", strings.Replace(err.Error(), "input", "result", 1))
			}
			t = c.ReturnColumns[i].Term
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
		value, err := c.term(t, ordered)
		if c.groups() {
			value, err = c.inGroup(t, ordered, map[string]string{"asc": "min", "desc": "max"}[order.Direction])
		}
		if err != nil {
			return nil, c.suggestAlias(order.Column, err)
		}
		keys = append(keys, "("+value.sortKey()+") "+order.Direction)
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
