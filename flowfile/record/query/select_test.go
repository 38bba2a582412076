package query_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/flowfile/record/csv"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
	"github.com/weirflow/weir/flowfile/record/json"
	"github.com/weirflow/weir/flowfile/record/query"
)

const people = `
{"name": "Ann", "age": 41, "home": {"city": "Oslo", "zip": "0150", "since": "2020-03-01"}, "tags": ["a", "b"],
 "addresses": [{"label": "home", "state": "NY"}, {"label": "work", "state": "NJ"}]}
{"name": "Bo", "age": 7, "home": {"city": "Lund", "zip": "22100", "floor": 2}, "tags": [],
 "addresses": [{"label": "home", "state": "CA"}, {"label": "work", "state": "CA"}]}
{"name": "O'Neil"}`

// A database runs queries over texts, and shows each result as JSON.
type database struct {
	t          *testing.T
	engine     *query.Engine
	dir        string
	attributes flowfile.Attributes
	schema     *record.Schema
	// result is the schema of the last one.
	result *record.Schema
}

func newDatabase(t *testing.T) *database {
	t.Parallel()
	dir := t.TempDir()
	return &database{t: t, dir: dir, engine: newEngine(t)}
}

// withSchema takes pairs of a field's name and its Avro type.
func (d *database) withSchema(pairs ...string) {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %s}`, pairs[i], pairs[i+1]))
	}
	var err error
	if d.schema, err = avro.ParseSchema(`{"type": "record", "name": "r", "fields": [` + strings.Join(fields, ", ") + `]}`); err != nil {
		d.t.Fatal(err)
	}
}

func (d *database) source(input string) record.Source {
	open := recordtest.Open(input)
	if strings.HasPrefix(strings.TrimSpace(input), "{") {
		return json.NewSource(open, json.ReadOptions{ReadOptions: record.ReadOptions{Schema: d.schema}})
	}
	return csv.NewSource(open, csv.ReadOptions{ReadOptions: record.ReadOptions{Schema: d.schema}})
}

func show(in record.Batches) (rows []string, err error) {
	err = record.Each(in, func(b *record.Batch) error {
		for row := range b.Len {
			rows = append(rows, b.Record(row).String())
		}
		return nil
	})
	return rows, err
}

func (d *database) run(ctx context.Context, source record.Source, sql string) (rows []string, err error) {
	s, err := new(query.Parser).Parse(sql, 10, 1)
	if err != nil {
		return nil, err
	}
	in := query.Input{FlowFile: &flowfile.FlowFile{Attributes: d.attributes}, TempDir: d.dir, Scan: func(use func(record.Batches) error) error {
		return source.Scan(func(r record.Reader) error { return use(r) })
	}}
	err = d.engine.Select(ctx, s, in, func(result record.Batches) (err error) {
		d.result = result.Schema()
		rows, err = show(result)
		return err
	})
	return rows, err
}

// check takes pairs of a query and its rows, or "!reason". Double quotes are left out of the rows.
func (d *database) check(input string, pairs ...string) {
	d.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		rows, err := d.run(d.t.Context(), d.source(input), pairs[i])
		got := strings.ReplaceAll(strings.Join(rows, " "), `"`, "")
		if reason, fails := strings.CutPrefix(pairs[i+1], "!"); fails && (err == nil || !strings.Contains(err.Error(), reason)) || !fails && (err != nil || got != reason) {
			d.t.Errorf("%.300s\n gave %.500s (%v)\n want %s", pairs[i], got, err, pairs[i+1])
		}
	}
}

func TestAnySelect(t *testing.T) {
	newDatabase(t).check("k,n,x\na,3,1.50\nb,,2\na,4,0.25\n",
		"select * from flowfile where n > 3; -- done", "{k:a,n:4,x:0.25}",
		"SELECT * FROM FLOWFILE f WHERE f.x > (SELECT AVG(x) FROM FLOWFILE) LIMIT 1 OFFSET 1", "{k:b,n:null,x:2}",
		"SELECT * FROM FLOWFILE WHERE k IN (SELECT 'b' UNION ALL SELECT 'a') LIMIT 2", "{k:a,n:3,x:1.50} {k:b,n:null,x:2}",
		"SELECT X AS version, K FROM FLOWFILE", "{version:1.50,k:a} {version:2,k:b} {version:0.25,k:a}",
		"SELECT k AS n, n AS k FROM FLOWFILE", "{n:a,k:3} {n:b,k:null} {n:a,k:4}",
		"SELECT k AS a, a AS b FROM FLOWFILE", "{a:a,b:a} {a:b,b:b} {a:a,b:a}",
		"SELECT DISTINCT k FROM FLOWFILE WHERE n > 0", "{k:a}",
		"SELECT N / 2 AS half FROM FLOWFILE ORDER BY n DESC", "{half:null} {half:2} {half:1}",
		"SELECT k, COUNT(*), SUM(n) FROM FLOWFILE GROUP BY k ORDER BY 1", "{k:a,EXPR$1:2,EXPR$2:7} {k:b,EXPR$1:1,EXPR$2:null}",
		"WITH t AS (SELECT n FROM FLOWFILE) SELECT a.n, b.n FROM t a JOIN t b ON a.n < b.n", "{n:3,n_1:4}",
		"WITH RECURSIVE t(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM t WHERE i < (SELECT MAX(n) FROM FLOWFILE)) SELECT i FROM t", "{i:2} {i:3} {i:4}",
		"(SELECT k FROM FLOWFILE) EXCEPT (SELECT 'a')", "{k:b}",
		"SELECT SUM(n) OVER (ORDER BY x) AS rowid FROM FLOWFILE ORDER BY x", "{rowid:4} {rowid:7} {rowid:7}",
		"SELECT nullif((SELECT MAX(n) FROM FLOWFILE), 0) AS top", "{top:4}",
		"SELECT CAST(x AS DECIMAL) AS a, x::numeric AS b, CAST(x AS DECIMAL(5,3)) AS decimal FROM FLOWFILE LIMIT 1", "{a:1.5,b:1.5,decimal:1.500}",
		"SELECT SUM(n + 9223372036854775000) AS s FROM FLOWFILE", "{s:18446744073709550007}",
		`SELECT 'a--b' AS a, /* it's /* nested */ */ $$;'$$ AS b, E'\'' AS c, '$${x}' AS "$${y}"`, "{a:a--b,b:;',c:',${y}:${x}}",
		`SELECT INTERVAL 1 DAY AS i, '{"n":12345678901234567890}'::JSON AS j, (1, 'a') AS t, [NULL] AS l, MAP {1: 2::TINYINT} AS m, 'x'::ENUM('x)', 'x') AS e, [1]::INT[1] AS f`,
		`{i:1 day,j:{\n\:12345678901234567890},t:{EXPR$0:1,EXPR$1:a},l:[null],m:{1:2},e:x,f:[1]}`,
		"SELECT * FROM FLOWFILE f WHERE len(json_keys(to_json(f))) <> 3", "",
		"SELECT 'infinity'::DATE", "!cannot be infinity",
		"SELECT '-infinity'::TIMESTAMP", "!cannot be infinity",
		"SELECT kk FROM FLOWFILE", `!the input has no column "kk"; the nearest is "k"`,
		"SELECT f.kk FROM FLOWFILE f", `!the input has no column "kk"; the nearest is "k"`,
		"SELECT uper(k) FROM FLOWFILE", `!Did you mean "upper"`,
		"SELECT n / 0 FROM FLOWFILE", "!(n // 0). For null instead, divide by NULLIF",
		"SELECT n * 9223372036854775807 FROM FLOWFILE", "!too large",
		"SELECT * FROM FLOWFILE WHERE k > 5", "!an explicit cast is required",
		"SELECT k n x FROM FLOWFILE", `!syntax error at or near "x"`,
	)
}

func TestNestedFields(t *testing.T) {
	newDatabase(t).check(people,
		"SELECT home.city, tags[1] AS first, addresses[2].state AS work FROM FLOWFILE WHERE age > 9", "{city:Oslo,first:a,work:NJ}",
		"SELECT home, tags FROM FLOWFILE ORDER BY age", "{home:{city:Lund,zip:22100,since:null,floor:2},tags:[]} {home:{city:Oslo,zip:0150,since:2020-03-01,floor:null},tags:[a,b]} {home:null,tags:null}",
		"SELECT name, tag FROM FLOWFILE CROSS JOIN UNNEST(FLOWFILE.tags) AS f(tag) ORDER BY tag", "{name:Ann,tag:a} {name:Ann,tag:b}",
		"SELECT {'z': count(*), 'all': list(name ORDER BY name)} AS s FROM FLOWFILE", "{s:{z:3,all:[Ann,Bo,O'Neil]}}",
	)
}

func TestRecordPaths(t *testing.T) {
	newDatabase(t).check(people,
		"SELECT name FROM FLOWFILE WHERE RPATH(addresses, '/state[/label = ''home'']') <> RPATH(addresses, '/state[/label = ''work'']')", "{name:Ann}",
		"SELECT rpath(home, '/floor') + 1 AS f, RPATH(f.addresses, '/state') AS s, RPATH(home, '/zip') FROM FLOWFILE f", "{f:null,s:[NY,NJ],EXPR$2:0150} {f:3,s:[CA,CA],EXPR$2:22100} {f:null,s:null,EXPR$2:null}",
		"SELECT RPATH(addresses, '/state[. != ''NJ'']') AS s FROM FLOWFILE", "{s:NY} {s:[CA,CA]} {s:null}",
		"SELECT RPATH(RPATH(addresses, '.[/label = ''work'']'), '/state') AS s, RPATH(addresses, '.[/label = ''work'']') AS a FROM FLOWFILE LIMIT 1", "{s:NJ,a:{label:work,state:NJ}}",
		"SELECT name FROM FLOWFILE WHERE RPATH(home, '/none') > 5", "",
		"SELECT RPATH(h, '/city') AS c, COUNT(*) AS n FROM (SELECT home AS h FROM FLOWFILE) GROUP BY RPATH(h, '/city') ORDER BY 1 LIMIT 1", "{c:Lund,n:1}",
		"SELECT name FROM FLOWFILE WHERE RPATH_STRING(home, '/city') LIKE 'L%'", "{name:Bo}",
		"SELECT RPATH_INT(home, '/floor') AS i, RPATH_LONG(home, '/zip') AS l, RPATH_DOUBLE(home, '/floor') AS d, RPATH_FLOAT(home, '/floor') AS f, RPATH_STRING(home, '/floor') AS s FROM FLOWFILE WHERE age = 7",
		"{i:2,l:22100,d:2.0,f:2.0,s:2}",
		"SELECT RPATH_DATE(home, 'toDate(/since, \"yyyy-MM-dd\")') AS a, RPATH_DATE(home, '/since') AS b FROM FLOWFILE LIMIT 1", "{a:1583020800000,b:1583020800000}",
		"SELECT RPATH_STRING(a, '/state') AS s FROM FLOWFILE, UNNEST(addresses) t(a) WHERE age = 41 ORDER BY 1", "{s:NJ} {s:NY}",
		"SELECT RPATH_STRING(MAP {'k': 'v'}, '.[''k'']') AS s", "{s:v}",
		"SELECT RPATH_STRING(addresses, '/state') FROM FLOWFILE", `!RPATH_STRING(…, "/state"): the path selects 2 values`,
		"SELECT RPATH_INT(home, '/city') FROM FLOWFILE", `!"Oslo" is not an int`,
		"SELECT RPATH_INT({'n': 1.5}, '/n')", "!1.5 does not fit the type int",
		"SELECT RPATH_DATE(home, '/zip') FROM FLOWFILE", "!read it with toDate",
		"SELECT RPATH(hom, '/zip') FROM FLOWFILE", `!no column "hom"`,
		"SELECT RPATH(addresses[1], '/state') FROM FLOWFILE", "!RPATH takes a column of FLOWFILE",
		"SELECT RPATH(home, '/zip[') FROM FLOWFILE", "!in RPATH(…, '/zip[')",
		"SELECT RPATH_INT(home) FROM FLOWFILE", "!RPATH_INT takes a column and a RecordPath",
	)
}

func TestAttributesStayValues(t *testing.T) {
	d := newDatabase(t)
	for name, value := range map[string]string{
		"who": "O'Neil", "trick": "x' OR '1'='1", "code": "1 OR true", "min": "7", "part": "7.5", "zip": "0150", "day": "2024-02-28",
		"field": "city", "it's": "a\x00\\b", "big": "123456789012345678901234567890", "minus": "-1", "broken": "\xff",
	} {
		d.attributes = d.attributes.With(name, value)
	}
	d.check(people,
		"SELECT name FROM FLOWFILE WHERE name = '${who}' AND name = ${who} AND name LIKE '%''N${none}%'", "{name:O'Neil}",
		"SELECT name FROM FLOWFILE WHERE name = '${trick}' OR name = ${trick}", "",
		"SELECT name FROM FLOWFILE WHERE age = ${code}", "!Could not convert string '1 OR true'",
		"SELECT name FROM FLOWFILE WHERE age > ${min} AND age > '${min}' AND home.zip = ${zip} LIMIT ${min}", "{name:Ann}",
		"SELECT name FROM FLOWFILE WHERE age < ${part}", "{name:Bo}",
		"SELECT age / ${min} AS a FROM FLOWFILE GROUP BY age / ${min} ORDER BY a LIMIT 1", "{a:1}",
		`SELECT ${zip} AS z, ${big} AS b, 1-${minus} AS m, '${"it's"}' AS s -- ${who}`, `{z:0150,b:123456789012345678901234567890,m:2,s:a\u0000\\b}`,
		"SELECT DATE '${day}' + INTERVAL '${min}' DAY AS a, DATE '${day}' + INTERVAL '${min} hours' AS b", "{a:2024-03-06T00:00:00,b:2024-02-28T07:00:00}",
		"SELECT RPATH(home, '/${field}') AS c FROM FLOWFILE LIMIT 1", "{c:Oslo}",
		"SELECT ${field} AS c FROM FLOWFILE LIMIT 1", "{c:city}",
		`SELECT "${field}" FROM FLOWFILE`, "!an attribute is a value",
		"SELECT * FROM ${field}", "!an attribute is a value",
		"SELECT * FROM FLOWFILE ${code}", "!an attribute is a value",
		"SELECT E'${who}'", "!an attribute is a value",
		"${code}", "!an attribute in it is a value",
		"SELECT '${broken}'", "!${broken} is not text in UTF-8",
		"SELECT $1", "!takes its values from attributes",
	)
}

func TestInputsWithoutValues(t *testing.T) {
	d := newDatabase(t)
	for _, input := range []string{"", "k,n\n"} {
		d.check(input,
			"SELECT * FROM FLOWFILE WHERE n > 1", "",
			"SELECT COUNT(*) AS c, SUM(n) AS s, MAX(k) AS m FROM FLOWFILE f WHERE f.n > 1 AND k LIKE 'a%'", "{c:0,s:null,m:null}",
			"SELECT RPATH(k, '/a') + 1 FROM FLOWFILE", "",
			"SELECT *, n + 1 AS more FROM FLOWFILE ORDER BY k", "",
		)
		if got, want := strings.Join(d.result.Names(), ","), strings.ReplaceAll(input, "\n", ",")+"more"; got != want {
			t.Errorf("the columns are %s, want %s", got, want)
		}
	}
	d.check("k,n\na,\n", "SELECT k, n * 2 AS twice FROM FLOWFILE WHERE n IS NULL OR n > 1", "{k:a,twice:null}")
	d.check("{} {}", "SELECT COUNT(*) AS c FROM FLOWFILE", "{c:2}", "SELECT * FROM FLOWFILE", "{} {}", "SELECT * FROM FLOWFILE ORDER BY 1", "{} {}")
}

func TestNamesThatSQLCannotTellApart(t *testing.T) {
	newDatabase(t).check(`{"a": 1, "A": 2, "": 3, "客 \"戶\"": {"x": 1, "X": 2}, "f(x)": {}, "weir row": 9}`,
		"SELECT * FROM FLOWFILE", `{a:1,A:2,:3,客 \戶\:{x:1,X:2},f(x):{},weir row:9}`,
		"SELECT * FROM FLOWFILE ORDER BY a", `{a:1,A:2,:3,客 \戶\:{x:1,X:2},f(x):{},weir row:9}`,
		`SELECT A_2, RPATH("客 ""戶""", '/X') AS x FROM FLOWFILE`, "{A:2,x:2}",
		`SELECT "A" FROM FLOWFILE`, `!call it "A_2"`,
	)
}

func TestMixedAndOpaqueValues(t *testing.T) {
	huge := strings.Repeat("9", 45)
	newDatabase(t).check(`{"m": "x", "h": 1`+huge+`} {"m": 10, "h": `+huge+`} {"m": [true], "h": -1} {"m": 9}`,
		"SELECT m FROM FLOWFILE ORDER BY m", "{m:9} {m:10} {m:x} {m:[true]}",
		"SELECT m.number + 1 AS n FROM FLOWFILE WHERE m = 10", "{n:11}",
		"SELECT h FROM FLOWFILE ORDER BY h LIMIT 3", "{h:-1} {h:"+huge+"} {h:1"+huge+"}",
		"SELECT RPATH_STRING(h, '.') AS s, RPATH(h, '.') AS h FROM FLOWFILE WHERE m = 10", "{s:"+huge+",h:"+huge+"}",
		"SELECT h + 1 FROM FLOWFILE", "!SQL cannot look into this value",
	)
}

func TestColumnsKeepTheirTypes(t *testing.T) {
	d := newDatabase(t)
	d.withSchema("i", `"int"`, "e", `{"type": "enum", "name": "e", "symbols": ["a"]}`, "t", `{"type": "long", "logicalType": "timestamp-millis"}`,
		"l", `{"type": "record", "name": "l", "fields": [{"name": "next", "type": ["null", "l"]}]}`, "u", `["int", "double"]`,
		"d", `{"type": "bytes", "logicalType": "decimal", "precision": 18, "scale": 2}`)
	const row = `{"i":2147483647,"e":"a","t":"2024-01-01T00:00:00.001Z","l":{"next":{"next":null}},"u":1,"d":1234567890123456.78}`
	d.check(row, "SELECT * FROM FLOWFILE ORDER BY i", strings.ReplaceAll(row, `"`, ""))
	if d.result != d.schema {
		t.Errorf("the schema is %v, not the input's", d.result)
	}
	d.check(row,
		"SELECT i + 1 AS i, upper(e) AS e, t + INTERVAL 1 MICROSECOND AS t FROM FLOWFILE", "{i:2147483648,e:A,t:2024-01-01T00:00:00.001001Z}",
		"SELECT i, e FROM FLOWFILE UNION ALL SELECT 3000000000, NULL", "{i:2147483647,e:a} {i:3000000000,e:null}",
		"SELECT d * d AS square FROM FLOWFILE", "{square:1524157875323883652796829976527.9684}",
		"SELECT i AS renamed FROM FLOWFILE", "{renamed:2147483647}",
	)
	if kind := d.result.Fields[0].Type.Kind; kind != record.Int {
		t.Errorf("a renamed int is a %s", kind)
	}
}

func TestNoTextIsRoundedForAComparison(t *testing.T) {
	d := newDatabase(t)
	d.attributes = d.attributes.With("part", "6.6")
	const rounded = "!would be rounded"
	d.check(people,
		"SELECT name FROM FLOWFILE WHERE age > '${part}'", "!'6.6' would be rounded for comparing it with age, which is of the type long; leave the quotes off",
		"SELECT name FROM FLOWFILE f WHERE '2.4' = f.home.floor", rounded,
		"SELECT name FROM FLOWFILE WHERE age NOT IN ('1', '7.2')", rounded,
		"SELECT name FROM (SELECT name, age AS a FROM FLOWFILE) WHERE a BETWEEN '7.4' AND 9", rounded,
		"SELECT name FROM FLOWFILE WHERE age > ${part} AND age < '7.5'::DOUBLE AND age = '7.0' AND name <> '1.5'", "{name:Bo}",
		"SELECT age FROM (SELECT age / 2.0 AS age FROM FLOWFILE) WHERE age = '3.5'", "{age:3.5}",
	)
	d.check("d,x\n2024-03-15,0.12345678901234567891\n",
		"SELECT d FROM FLOWFILE WHERE d >= '2024-03-15 10:00'", "!write TIMESTAMP before it",
		"SELECT d FROM FLOWFILE WHERE d < TIMESTAMP '2024-03-15 10:00' AND d = '2024-03-15 00:00'", "{d:2024-03-15}",
		"SELECT d FROM FLOWFILE WHERE x = '0.123456789012345678912'", rounded,
	)
}

func TestNanosecondsKeepTheirKind(t *testing.T) {
	d := newDatabase(t)
	nanos := func(kind string) string { return `{"type": "long", "logicalType": "` + kind + `-nanos"}` }
	d.withSchema("t", nanos("time"), "z", nanos("timestamp"), "l", nanos("local-timestamp"))
	d.check(`{"t":"00:00:00.000000001","z":"2024-01-01T00:00:00Z","l":"2024-01-01T00:00:00"}`,
		"SELECT l, z, t FROM FLOWFILE ORDER BY t", "{l:2024-01-01T00:00:00,z:2024-01-01T00:00:00Z,t:00:00:00.000000001}",
		"SELECT MAX(l) AS l, MAX(t) AS t FROM FLOWFILE", "{l:2024-01-01T00:00:00,t:00:00:00.000000001}",
		"SELECT MAX(z) AS z FROM FLOWFILE", "{z:2024-01-01T00:00:00Z}",
	)
}

// Each of these gives another result than in NiFi, as docs/sql.md says.
func TestDifferencesFromCalcite(t *testing.T) {
	newDatabase(t).check("x,d,s\n1.7,2024-03-17,Ann\n",
		"SELECT CAST(x AS INT) AS a, CAST(trunc(x) AS INT) AS b, CAST(s AS VARCHAR(2)) AS c FROM FLOWFILE", "{a:2,b:1,c:Ann}",
		"SELECT DAYOFWEEK(d) AS a, d + INTERVAL 1 DAY AS b, d + 1 AS c FROM FLOWFILE", "{a:0,b:2024-03-18T00:00:00,c:2024-03-18}",
		"SELECT s SIMILAR TO 'A%' AS a, s SIMILAR TO 'A.*' AS b FROM FLOWFILE", "{a:false,b:true}",
		`SELECT length(JSON_VALUE('["a"]', '$[0]')) AS a, '["a"]'::JSON ->> '$[0]' AS b`, "{a:3,b:a}",
	)
}

func TestLongResultsKeepTheirOrder(t *testing.T) {
	var input strings.Builder
	input.WriteString("n,text\n")
	const rows = 30_000
	for n := range rows {
		fmt.Fprintf(&input, "%d,%040d\n", n, n)
	}
	d := newDatabase(t)
	for sql, nth := range map[string]func(int) int{
		"SELECT * FROM FLOWFILE WHERE n % 3 = 1":                                     func(i int) int { return 3*i + 1 },
		"SELECT * FROM FLOWFILE WHERE n IN (SELECT 3 * n FROM FLOWFILE)":             func(i int) int { return 3 * i },
		"SELECT n, text FROM FLOWFILE WHERE n >= 2 * 10000 ORDER BY text DESC":       func(i int) int { return rows - 1 - i },
		"SELECT n, text FROM FLOWFILE WHERE n < (SELECT COUNT(*) / 3 FROM FLOWFILE)": func(i int) int { return i },
	} {
		got, err := d.run(t.Context(), d.source(input.String()), sql)
		if err != nil || len(got) != rows/3 {
			t.Fatalf("%s gave %d rows and %v", sql, len(got), err)
		}
		for i, row := range got {
			if want := fmt.Sprintf(`{"n":%d,"text":"%040[1]d"}`, nth(i)); row != want {
				t.Fatalf("%s: row %d is %s, want %s", sql, i, row, want)
			}
		}
	}
}

// cancelling calls cancel when the query first reads.
type cancelling struct {
	record.Reader
	cancel func()
}

func (c cancelling) Read() (*record.Batch, error) {
	c.cancel()
	return c.Reader.Read()
}

func TestSelectCanBeCancelled(t *testing.T) {
	d := newDatabase(t)
	for _, sql := range []string{
		"SELECT COUNT(*) FROM FLOWFILE, range(1000000000000) WHERE n + range > 5",
		"WITH RECURSIVE t(i) AS (SELECT n FROM FLOWFILE UNION ALL SELECT i FROM t) SELECT MAX(i) FROM t",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		source := func() (record.Reader, error) {
			r, err := d.source("n\n1\n")()
			return cancelling{r, cancel}, err
		}
		if _, err := d.run(ctx, source, sql); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", sql, err)
		}
		cancel()
		d.check("n\n1\n", "SELECT n + 1 AS n FROM FLOWFILE", "{n:2}")
	}
}
