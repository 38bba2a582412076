package records_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func checkQuery(t *testing.T, in proctest.File, properties, want string) {
	t.Helper()
	check(t, run(t, records.Aggregate(), "outputFormat: CSV, "+properties, in), in, want)
}

func TestAggregate(t *testing.T) {
	sales := csvFile("who,price,n\nB,2.5,1\nA,10,2\nB,4,3\nO'Neil,,4\n")
	sales.Attributes["who"], sales.Attributes["sql"] = "O'Neil", "x' OR '1'='1"
	odd := csvFile("unit price,a-b,\"say \"\"hi\"\"\",客戶,x,X\n2,3,4,甲,5,6\n")
	mixed := jsonFile(`[{"v":10},{"v":9.5},{"v":1.0},{"v":1},{"v":"x"},{"v":null},{}]`)
	numbers := jsonFile(`[{"v":10},{"v":9.5},{"v":1.0},{"v":1}]`)
	filter := func(f string) string { return "returnColumns: [n], rowFilters: [{" + f + "}]" }
	const total = "returnColumns: [who, {column: n, function: SUM, alias: total}], "
	union := "recordReader: " + service("JsonTreeReader", schemaText("v", `["long", "double"]`)) + ", "
	huge := strings.Repeat("9", 38)

	for _, c := range []struct {
		name             string
		in               proctest.File
		properties, want string
	}{
		{"groups in input order", sales, "returnColumns: [who, {column: '*', function: COUNT}, {column: price, function: COUNT}]", "who,count,count_price\nB,2,2\nA,1,1\nO'Neil,1,0\n"},
		{"<>", sales, filter("column: price, operator: '<>', value: 4"), "n\n1\n2\n"},
		{"<= with a fraction", sales, filter("column: n, operator: '<=', value: 1.5"), "n\n1\n"},
		{"between", sales, filter("column: price, operator: between, value: [2.5, 4]"), "n\n1\n3\n"},
		{"in", sales, filter("column: who, operator: in, value: [A, '${who}']"), "n\n2\n4\n"},
		{"like", sales, filter("column: who, operator: like, value: 'O_N%'"), "n\n4\n"},
		{"not like", sales, filter("column: who, operator: not like, value: _"), "n\n4\n"},
		{"is null", sales, filter("column: price, operator: is null"), "n\n4\n"},
		{"is not null", sales, filter("column: price * n, operator: is not null"), "n\n1\n2\n3\n"},
		{"a value stays text", sales, filter("column: who, operator: '=', value: '${sql}'"), "n\n"},
		{"an empty attribute", sales, filter("column: n, operator: '=', value: '${none}'"), `!the filter on "n": "" is not a number`},
		{"a column stays a name", sales, "returnColumns: ['n); DROP TABLE result; --']", `!expected one of`},
		{"alias in a row filter", sales, "returnColumns: [{column: n * 2, alias: d}], rowFilters: [{column: d, operator: '>', value: 6}]", "d\n8\n"},
		{"aggregate in a row filter", sales, total + "rowFilters: [{column: total, operator: '>', value: 6}]", "!belongs under groupFilters"},
		{"alias in a group filter and the order", sales, total + "groupFilters: [{column: total, operator: '>', value: 2}], orderBy: [total, {column: who, direction: desc}]", "who,total\nO'Neil,4\nB,4\n"},
		{"group filter in another case", sales, "returnColumns: [WHO, {column: n, function: SUM, alias: 'N'}], groupFilters: [{column: 'n', operator: '<', value: 3}]", "who,N\nA,2\n"},
		{"like on the greatest number", sales, "returnColumns: [{column: price, function: MAX}], groupFilters: [{column: max_price, operator: like, value: '10%'}]", "max_price\n10.0\n"},
		{"misspelt alias", sales, total + "orderBy: [totl]", `!no column "totl"; the nearest is "total"`},
		{"nulls sort highest", sales, "returnColumns: [n], orderBy: [{column: price, direction: desc}]", "n\n4\n2\n3\n1\n"},
		{"limit 0", sales, "limit: 0", "who,price,n\n"},
		{"distinct in order", sales, "returnColumns: [who], distinct: true, orderBy: [{column: n, direction: desc}], limit: 2", "who\nO'Neil\nB\n"},
		{"arithmetic", sales, "returnColumns: [n / 2, n / 2.0, n % 0, -(n + 1) * 2], limit: 1", "n / 2,n / 2.0,n % 0,-(n + 1) * 2\n0,0.5,,-4\n"},
		{"odd names", odd, `returnColumns: [客戶, {column: 'unit price * a-b + "say ""hi"""', alias: 总}, X, x]`, "客戶,总,X,x\n甲,10,6,5\n"},
		{"misspelt name with an operator", csvFile("unit-price\n1\n"), "returnColumns: [unit-prize]", `!no column "unit-prize"; the nearest is "unit-price"`},
		{"misspelt name in arithmetic", csvFile("price,quantity\n1,2\n"), "returnColumns: [price * quant]", `!no column "quant"; the nearest is "quantity"`},
		{"a missing column is no constant", csvFile("2024-02\n1\n"), "returnColumns: ['2024-01']", `!no column "2024-01"`},
		{"empty input", csvFile(""), "returnColumns: [{column: '*', function: COUNT}, {column: price (EUR), function: SUM, alias: s}]", "count,s\n0,\n"},
		{"only a header", csvFile("who,n\n"), total + "rowFilters: [{column: n, operator: '>', value: 1}], orderBy: [who]", "who,total\n"},
		{"a sum past a long", csvFile("n\n9223372036854775807\n1\n"), "returnColumns: [{column: n, function: SUM}]", "sum_n\n9223372036854775808\n"},
		{"a product past a long", csvFile("n\n9223372036854775807\n"), "returnColumns: [n * 2, n * 0.5]", "n * 2,n * 0.5\n18446744073709551614,4611686018427387903.5\n"},
		{"a product past 18 digits", csvFile("m\n1234567890123456.78\n"), "returnColumns: [m * m]", "m * m\n1524157875323883652796829976527.9684\n"},
		{"a sum past 38 digits", csvFile("m\n" + huge + "\n1\n"), "returnColumns: [{column: m, function: SUM}]", `!the numbers in "m" needs more than 38 digits`},
		{"order past 38 digits", csvFile("m\n1" + huge + "\n2\n-" + huge + "\n"), "orderBy: [m], rowFilters: [{column: m, operator: '>', value: 1.5}]", "m\n2\n1" + huge + "\n"},
		{"text that is no number", csvFile("n\n1\nn/a\n"), "returnColumns: [{column: n, function: SUM}]", `!line 3, column n: "n/a" is not a double`},
		{"a year is no timestamp", csvFile("n\n2020-01-02T03:04:05Z\n"), filter("column: n, operator: '>', value: 2024"), `!"2024" is not a timestamp`},
		{"mixed order", mixed, "orderBy: [v], distinct: true, rowFilters: [{column: v, operator: is not null}]", "v\n1.0\n9.5\n10\nx\n"},
		{"mixed groups", mixed, "returnColumns: [v, {column: '*', function: COUNT}]", "v,count\n10,1\n9.5,1\n1.0,2\nx,1\n,2\n"},
		{"mixed numbers", numbers, union + "returnColumns: [{column: v, function: MAX}, {column: v, function: COUNT_DISTINCT}]", "max_v,count_distinct_v\n10,3\n"},
		{"mixed numbers in a filter", numbers, union + "returnColumns: [{column: '*', function: COUNT}], rowFilters: [{column: v, operator: '=', value: 1}]", "count\n2\n"},
		{"the schema lacks a column", sales, total + schemaText("who", `"string"`, "totals", `["null", "long"]`), "!column total: the schema has no such field"},
		{"a value does not fit the schema", sales, "returnColumns: [price], " + schemaText("price", `["null", "long"]`), "!column price: 2.5 does not fit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			// QueryRecord refuses numbers that outgrow their types, and writes a double as 10.0.
			differs := []string{"a product past a long", "order past 38 digits", "mixed order", "mixed groups", "mixed numbers"}
			if strings.HasPrefix(c.want, "!") || slices.Contains(differs, c.name) {
				checkQuery(t, c.in, c.properties, c.want)
			} else {
				checkEquivalent(t, c.in, "outputFormat: CSV, "+c.properties, c.want)
			}
		})
	}
}

func TestAggregateOnEveryType(t *testing.T) {
	logical := func(base, name string) string { return fmt.Sprintf(`{"type": %q, "logicalType": %q}`, base, name) }
	decimal := func(precision, scale int) string {
		return fmt.Sprintf(`{"type": "bytes", "logicalType": "decimal", "precision": %d, "scale": %d}`, precision, scale)
	}
	for _, c := range []struct{ typ, low, high, sums string }{
		{`"int"`, "9", "10", "19,9.5,9.5"},
		{`"long"`, "-9", "10", "1,0.5,0.5"},
		{`"float"`, "0.1", "6.99", "7.09,3.545,3.545"},
		{`"double"`, "-2.25", "1.5", "-0.75,-0.375,-0.375"},
		{decimal(10, 2), "-2.50", "1.01", "-1.49,-0.745,-0.745"},
		{decimal(38, 2), "0.10", "0.20", "0.30,0.15,0.150"},
		{decimal(60, 40), "9.5", "10.5", "20.000000000000000000,10.0,10.0000000000000000000"},
		{`"string"`, "a", "é", "!is not a double"},
		{`"boolean"`, "false", "true", "!has the type boolean, which is not a number"},
		{`"bytes"`, "AQ==", "/w==", "!not a number"},
		{logical("int", "date"), "0001-01-01", "2024-01-02", "!not a number"},
		{logical("int", "time-millis"), "01:02:03.500", "23:00:00", "!not a number"},
		{logical("long", "timestamp-millis"), "1969-12-31T23:59:59.999Z", "2024-01-02T03:04:05Z", "!not a number"},
		{logical("long", "timestamp-nanos"), "2024-01-02T03:04:05.123456788Z", "2024-01-02T03:04:05.123456789Z", "!not a number"},
	} {
		t.Run(c.typ, func(t *testing.T) {
			in := csvFile("i,v\n1," + c.high + "\n2,\n3," + c.low + "\n")
			reader := "recordReader: " + service("CSVReader", schemaText("i", `"int"`, "v", `["null", `+c.typ+"]")) + ", "
			checkQuery(t, in, reader+"orderBy: [v], distinct: true", "i,v\n3,"+c.low+"\n1,"+c.high+"\n2,\n")
			checkQuery(t, in, reader+"returnColumns: [i], rowFilters: [{column: v, operator: not in, value: '"+c.high+"'}]", "i\n3\n")
			checkQuery(t, in, reader+"returnColumns: [{column: v, function: MIN}, {column: v, function: MAX}, {column: v, function: COUNT_DISTINCT}]",
				"min_v,max_v,count_distinct_v\n"+c.low+","+c.high+",2\n")
			want := c.sums
			if want[0] != '!' {
				want = "sum_v,avg_v,median_v\n" + want + "\n"
			}
			checkQuery(t, in, reader+"returnColumns: [{column: v, function: SUM}, {column: v, function: AVG}, {column: v, function: MEDIAN}]", want)
		})
	}
	nested := jsonFile(`[{"v":[1,2],"z":null},{"v":[3]},{"v":[1,2]}]`)
	checkQuery(t, nested, "returnColumns: [v, {column: z, function: MAX}, {column: z, function: SUM}]", "v,max_z,sum_z\n\"[1,2]\",,\n[3],,\n")
	checkQuery(t, nested, "orderBy: [v]", "!has the type array, which cannot be compared")
	checkQuery(t, csvFile("v\n1\n3\n5\n"), "returnColumns: [{column: v, function: STDDEV}]", "stddev_v\n2.0\n")
}

func TestAggregateKeepsOriginal(t *testing.T) {
	in := csvFile("n\n1\n2\n")
	result := run(t, records.Aggregate(), "outputFormat: CSV, limit: 1", in)
	if got := result.One(t, "original"); got.Content != in.Content || got.Attributes["record.count"] != "" {
		t.Errorf("the original is %v", got)
	}
	if got := result.One(t, processors.Success).Attributes; got["record.count"] != "1" || got["mime.type"] != "text/csv" {
		t.Errorf("the attributes are %v", got)
	}
}

func TestAggregateLargeInput(t *testing.T) {
	const rows = 30_000
	var lines []string
	for i := range rows {
		lines = append(lines, fmt.Sprintf("%d,%030d\n", i, rows-i))
	}
	// The last row turns n into text, after the query has begun.
	in := csvFile("n,code\n" + strings.Join(lines, "") + "late,0\n")
	checkQuery(t, in, "rowFilters: [{column: code, operator: is not null}]", in.Content)
	slices.Reverse(lines)
	checkQuery(t, in, "orderBy: [code], distinct: true", "n,code\nlate,0\n"+strings.Join(lines, ""))
	checkQuery(t, in, "rowFilters: [{column: n, operator: is null}]", "n,code\n")
}

func TestAggregateSmallInputThatInflates(t *testing.T) {
	in := csvFile("text\n" + strings.Repeat(strings.Repeat("x", 1<<16)+"\n", 270))
	packed := run(t, records.Convert(), "recordWriter: "+service("AvroRecordSetWriter", "compressionFormat: ZSTD"), in).One(t, processors.Success)
	checkQuery(t, packed, "returnColumns: [text]", in.Content)
}

func TestAggregateConcurrently(t *testing.T) {
	var files []proctest.File
	for i := range 40 {
		files = append(files, proctest.Named(fmt.Sprintf("%d.csv", 2*i), fmt.Sprintf("n\n%d\n%[1]d\n", i)))
	}
	result := proctest.New(t, records.Aggregate(),
		"properties: {outputFormat: CSV, returnColumns: [{column: n, function: SUM}]}\nschedule: {concurrentTasks: 4}").Run(files...)
	if got := len(result.Files[processors.Success]); got != len(files) {
		t.Errorf("got %d results, want %d", got, len(files))
	}
	for _, f := range result.Files[processors.Success] {
		if want := "sum_n\n" + strings.TrimSuffix(f.Attributes["filename"], ".csv") + "\n"; f.Content != want {
			t.Errorf("got %q, want %q", f.Content, want)
		}
	}
}

func TestAggregateRefusesSettings(t *testing.T) {
	for properties, want := range map[string]string{
		"returnColumns: [{column: '*', function: SUM}]":          "* goes only with",
		"returnColumns: [a, {column: b, alias: a}]":              "two columns are named",
		"rowFilters: [{column: a, operator: between, value: 1}]": "two values",
		"rowFilters: [{column: a, operator: '='}]":               "needs one value",
		"rowFilters: [{column: a, operator: in}]":                "needs a list",
		"rowFilters: [{column: a, operator: is null, value: 1}]": "takes no value",
		"groupFilters: [{column: a, operator: is null}]":         "need an aggregate",
		"orderBy: [{column: a, function: SUM}]":                  "needs an aggregate",
		"schemaText: nonsense":                                   "schemaText",
	} {
		if err := proctest.New(t, records.Aggregate(), "properties: {"+properties+"}").Problems(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", properties, err, want)
		}
	}
}
