package aggregate

import (
	"testing"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
)

func TestExplainQuotesNamesAndTexts(t *testing.T) {
	condition := func(operator string, texts ...string) Condition {
		c := Condition{Operator: operator, Values: make([]expr.Template, len(texts))}
		for i, text := range texts {
			c.Values[i], _ = expr.Compile(text)
		}
		return c
	}
	input := &record.Schema{Fields: []record.Field{
		{Name: "order", Type: nullable(record.Long)}, {Name: "客戶", Type: nullable(record.String)}, {Name: "n", Type: nullable(record.Long)},
	}}
	o := Options{
		ReturnColumns: []ReturnColumn{{Term: Term{Source: Source{"客戶"}}}, {Term: Term{Source{"ORDER"}, "COUNT_DISTINCT"}, Alias: "orders"}},
		RowFilters:    []RowFilter{{Source{"客戶"}, condition("not in", "O'Neil", "7")}, {Source{"n"}, condition("is not null")}},
		GroupFilters:  []GroupFilter{{Term{Source: Source{"orders"}}, condition(">", "1")}},
		OrderBy:       []Order{{Term{Source: Source{"n"}}, "desc"}},
		Limit:         -1,
	}
	want := `SELECT "客戶", COUNT(DISTINCT "order") AS orders
FROM FLOWFILE
WHERE "客戶" NOT IN ('O''Neil', '7') AND n IS NOT NULL
GROUP BY "客戶"
HAVING COUNT(DISTINCT "order") > 1
ORDER BY MAX(n) DESC`
	if got := o.Explain(input); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
