// Package aggregate compiles the options of AggregateRecord into one SQL query.
// No text from the user reaches the SQL: columns go by position, numbers are
// checked digit by digit, and values are bound.
package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

// Options are the five panels, and Distinct.
type Options struct {
	ReturnColumns []ReturnColumn `prop:"returnColumns" panel:"Return columns" doc:"The columns of the result. Without any, all of the input's."`
	RowFilters    []RowFilter    `prop:"rowFilters" panel:"Row filters" doc:"Conditions that a record must all meet."`
	GroupFilters  []GroupFilter  `prop:"groupFilters" panel:"Group filters" when:"returnColumns.function!=" otherwise:"There are no groups until a return column has a function, such as SUM." doc:"Conditions that a group must all meet. They need an aggregate among the return columns."`
	OrderBy       []Order        `prop:"orderBy" panel:"Ordering" doc:"What to order by, the first entry first."`
	Limit         int64          `prop:"limit" panel:"Limit" default:"-1" min:"-1" doc:"The most rows to return; -1 is no limit."`
	Distinct      bool           `prop:"distinct" panel:"Limit" default:"false" doc:"Whether to drop repeated result rows."`
}

// Source is a column, or arithmetic over columns.
type Source struct {
	Column string `prop:"column,required" widget:"column" doc:"A column's name, an alias, or arithmetic such as price * quantity."`
}

// Term is a Source with an optional aggregate.
type Term struct {
	Source
	Function string `prop:"function" choices:"COUNT|COUNT_DISTINCT|SUM|AVG:Average|MIN|MAX|MEDIAN|STDDEV" doc:"An aggregate over the group. COUNT also takes * as its column. STDDEV is that of a sample."`
}

// A ReturnColumn is one column of the result.
type ReturnColumn struct {
	Term
	Alias string `prop:"alias" doc:"Its name in the result."`
}

// A Condition is what a filter asks of its column.
type Condition struct {
	Operator string          `prop:"operator,required" choices:"=:==|<>:!=|<|<=|>|>=|like|not like|in|not in|between|is null|is not null" doc:"How to compare. In a like pattern, % is any text and _ any character."`
	Values   []expr.Template `prop:"value" aka:"values" when:"operator!=is null|is not null" doc:"What to compare with: a list for in, not in and between."`
}

// A RowFilter is a condition on records.
type RowFilter struct {
	Source
	Condition
}

// A GroupFilter is a condition on groups.
type GroupFilter struct {
	Term
	Condition
}

// An Order is one entry of the ordering. In a result with groups, a column that
// is not returned counts with each group's least value, or its greatest if descending.
type Order struct {
	Term
	Direction string `prop:"direction" default:"asc" choices:"asc:Ascending|desc:Descending" doc:"Which way."`
}

const everything = "*"

// name returns the column's name in the result, unless it is a plain column of the input.
func (c ReturnColumn) name() string {
	switch {
	case c.Alias != "" || c.Function == "":
		return cmp.Or(c.Alias, c.Column)
	case c.Column == everything:
		return "count"
	}
	return strings.ToLower(c.Function) + "_" + c.Column
}

func (o *Options) groups() bool {
	return slices.ContainsFunc(o.ReturnColumns, func(c ReturnColumn) bool { return c.Function != "" })
}

// KeepsAll reports whether the result is the input as it is.
func (o *Options) KeepsAll() bool {
	return len(o.ReturnColumns)+len(o.RowFilters)+len(o.OrderBy) == 0 && o.Limit < 0 && !o.Distinct
}

// Check finds the faults that do not depend on the input.
func (o *Options) Check() error {
	var problems []error
	note := func(property string, i int, err error) {
		if err != nil {
			problems = append(problems, processors.Invalid(fmt.Sprintf("%s[%d]", property, i+1), "%v", err))
		}
	}
	seen := map[string]bool{}
	for i, c := range o.ReturnColumns {
		note("returnColumns", i, c.check())
		if seen[c.name()] {
			note("returnColumns", i, fmt.Errorf("two columns are named %q; give one an alias", c.name()))
		}
		seen[c.name()] = true
	}
	for i, f := range o.RowFilters {
		note("rowFilters", i, cmp.Or(Term{Source: f.Source}.check(), f.check()))
	}
	for i, f := range o.GroupFilters {
		note("groupFilters", i, cmp.Or(f.Term.check(), f.Condition.check()))
	}
	if len(o.GroupFilters) > 0 && !o.groups() {
		problems = append(problems, processors.Invalid("groupFilters", "they need an aggregate, such as function: SUM, among the returnColumns; to filter records, use rowFilters"))
	}
	for i, order := range o.OrderBy {
		if note("orderBy", i, order.check()); order.Function != "" && !o.groups() {
			note("orderBy", i, errors.New("a function needs an aggregate among the returnColumns"))
		}
	}
	return errors.Join(problems...)
}

func (t Term) check() error {
	if t.Column == everything && t.Function != "COUNT" {
		return errors.New("* goes only with function: COUNT; leave returnColumns out to return all columns")
	}
	return nil
}

func (c Condition) check() error {
	switch n := len(c.Values); c.Operator {
	case "is null", "is not null":
		if n > 1 || n == 1 && c.Values[0].String() != "" {
			return fmt.Errorf("%s takes no value", c.Operator)
		}
	case "in", "not in":
		if n == 0 {
			return fmt.Errorf("%s needs a list of values, such as [1, 2]", c.Operator)
		}
	case "between":
		if n != 2 {
			return errors.New("between needs a list of two values, such as [1, 10]")
		}
	default:
		if n != 1 {
			return fmt.Errorf("%s needs one value", c.Operator)
		}
	}
	return nil
}
