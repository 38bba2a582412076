package records_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

// turnIntoQuery runs an AggregateRecord, and then the QueryRecord that it offers.
func turnIntoQuery(t *testing.T, in proctest.File, properties string) (aggregated, queried proctest.Result) {
	t.Helper()
	probe := &processors.Probe{MaxRecords: 1000}
	h := proctest.New(t, records.Aggregate(), "properties: {"+properties+"}")
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		return p.Process(probe.Context(ctx), s)
	}
	aggregated = h.Run(in)
	settings := ""
	for key, fields := range map[string][]processors.Setting{"properties": probe.Equivalent.Properties, "dynamic": probe.Equivalent.Dynamic} {
		text, _ := processors.Value{Shape: processors.Object, Fields: fields}.MarshalJSON()
		settings += key + ": " + string(text) + "\n"
	}
	return aggregated, proctest.New(t, records.Query(), settings).Run(in)
}

// checkEquivalent wants the same lines from both, which QueryRecord may give in another order.
func checkEquivalent(t *testing.T, in proctest.File, properties, want string) {
	t.Helper()
	aggregated, queried := turnIntoQuery(t, in, properties)
	check(t, aggregated, in, want)
	lines := func(text string) []string { return slices.Sorted(strings.Lines(text)) }
	if got := queried.One(t, processors.Success).Content; !slices.Equal(lines(got), lines(want)) {
		t.Errorf("as a QueryRecord it gave %q, want %q", got, want)
	}
}

func TestAggregateOffersTheSameAsQuery(t *testing.T) {
	in := csvFile("order,code,a,b,${x}\n1,010,1,2,it's\n2,009,2,1,${y}\n")
	in.Attributes["it's"], in.Attributes["half"] = "it's", "1.5"
	for _, properties := range []string{
		"outputFormat: JSON, returnColumns: [order, '${x}']",
		"outputFormat: XML, returnColumns: [{column: a, alias: b}, {column: b, alias: a}], orderBy: [a]",
		"outputFormat: CSV, returnColumns: [{column: code, function: SUM}, {column: a + b, function: MEDIAN}], " + schemaText("median_a_b", `"double"`, "sum_code", `"long"`),
		"outputFormat: CSV, rowFilters: [{column: code, operator: '>', value: 9}]",
		"outputFormat: CSV, rowFilters: [{column: a, operator: '>=', value: '${half}'}]",
		`outputFormat: CSV, rowFilters: [{column: '${x}', operator: in, value: ["${\"it's\"}", "$${y}", "'"]}]`,
	} {
		t.Run(properties, func(t *testing.T) {
			t.Parallel()
			aggregated, queried := turnIntoQuery(t, in, properties)
			if got, want := queried.One(t, processors.Success), aggregated.One(t, processors.Success); got.Content != want.Content {
				t.Errorf("got %q, want %q", got.Content, want.Content)
			}
		})
	}
}
