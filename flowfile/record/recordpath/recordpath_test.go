package recordpath

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
)

const purchase = `{"id": 41, "buyer": "Mira Okafor", "note": null, "code": "007", "unit price": 2.50, "paid": true,
	"blank": " \t", "empty": "", "home": "NO", "placed": "2024-03-05",
	"bill": {"city": "Oslo", "country": "NO", "zip": "0150"},
	"ship": {"city": "Lund", "country": "SE", "geo": {"zip": "22100"}, "floor": null},
	"lines": [{"sku": "pen", "n": 2}, {"sku": "ink", "n": 10}, {"sku": "pad", "n": null}],
	"sizes": [10, 11, 12, 13, 14], "grid": [[1, 2], [3]]}`

// sample returns the purchase, with a field of each kind that JSON lacks.
func sample(t testing.TB) record.Value {
	t.Helper()
	v, err := record.ParseJSON(purchase)
	if err != nil {
		t.Fatal(err)
	}
	return record.RecordOf(append(v.Names(), "tags", "at", "day", "raw", "total", "weight"), append(v.Items(),
		record.MapOf([]string{"gift", "via"}, []record.Value{record.StringOf("yes"), record.StringOf("web")}),
		(&record.Type{Kind: record.Timestamp, Scale: 3}).OfInt(1709681400120),
		(&record.Type{Kind: record.Date}).OfInt(19787),
		(&record.Type{Kind: record.Bytes}).OfText("caf\xe9"),
		(&record.Type{Kind: record.Decimal}).OfText("12345678901234567890.10"),
		(&record.Type{Kind: record.Float}).OfFloat(float64(float32(0.1))),
	))
}

// batchOf holds a record in columns that take any value.
func batchOf(v record.Value) *record.Batch {
	schema := &record.Schema{}
	for _, name := range v.Names() {
		schema.Fields = append(schema.Fields, record.Field{Name: name, Type: &record.Type{Kind: record.Union}})
	}
	b := &record.Batch{}
	b.Reset(schema)
	for i, item := range v.Items() {
		b.Columns[i].Append(item)
	}
	b.Len = 1
	return b
}

func show(matches []Match, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	shown := make([]string, len(matches))
	for i, m := range matches {
		shown[i] = string(new(record.JSONStyle).Append(nil, m.Value, 0))
	}
	return strings.Join(shown, " ")
}

// check compares each path's matches, as JSON, both on the record and on its row in a batch.
func check(t *testing.T, cases map[string]string) {
	t.Helper()
	root := sample(t)
	for text, want := range cases {
		p, err := Compile(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		got := show(p.Select(root))
		if reason, isError := strings.CutPrefix(want, "error: "); got != want && (!isError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, reason)) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
		if inRow := show(p.SelectRow(batchOf(root), 0)); inRow != got {
			t.Errorf("%s gives %s on a row and %s on a record", text, inRow, got)
		}
	}
}

var steps = map[string]string{
	`/buyer`: `"Mira Okafor"`, `/BUYER`: `"Mira Okafor"`, `/bill/CITY`: `null`, ` / bill / city `: `"Oslo"`,
	`/'unit price'`: `2.50`, `/"unit price"`: `2.50`,
	`/note`: `null`, `/nothing`: `null`, `/nothing/deeper`: `null`, `/buyer/deeper`: `null`,
	`//zip`: `"0150" "22100"`, `/ship//zip`: `"22100"`, `//sku`: `"pen" "ink" "pad"`, `//n`: `2 10`, `//via`: `"web"`, `//nothing`: ``,
	`/ship/*`: `"Lund" "SE" {"zip":"22100"}`, `/ship//*`: `"Lund" "SE" {"zip":"22100"} "22100"`, `/*/city` + `[. != '']`: `"Oslo" "Lund"`,
	`/bill/city/../zip`: `"0150"`, `/bill/../id`: `41`, `/bill/./city`: `"Oslo"`, `./id`: `41`, `..`: ``, `/../id`: ``,
	`/lines[0]/../../id`: `41`, `//sku[. = 'pen']/../../id`: `41`,

	`/sizes[0]`: `10`, `/sizes[-1]`: `14`, `/sizes[-5]`: `10`, `/sizes[5]`: ``, `/sizes[-6]`: ``, `/sizes[3, 0]`: `13 10`,
	`/sizes[1..2]`: `11 12`, `/sizes[0..-1]`: `10 11 12 13 14`, `/sizes[0, 3..-1, 9]`: `10 13 14`, `/sizes[-2..99]`: `13 14`,
	`/sizes[3..1]`: ``, `/sizes[-99..0]`: `10`, `/sizes[*]`: `10 11 12 13 14`, `/grid[*][-1]`: `2 3`, `/buyer[0]`: ``, `/note[*]`: ``,
	`/lines[*]/n`: `2 10 null`,

	`/tags['gift']`: `"yes"`, `/tags['via', "gift"]`: `"web" "yes"`, `/tags[*]`: `"yes" "web"`, `/tags['no']`: `null`, `/tags[0]`: ``,
	`/tags/gift`: `"yes"`, `/bill['city']`: `"Oslo"`, `/sizes['a']`: ``,
}

func TestSteps(t *testing.T) { check(t, steps) }

var predicates = map[string]string{
	`/*[./country != 'NO']/city`: `"Lund"`, `/*[./country = /home]/city`: `"Oslo"`, `/*/city[../country='SE']`: `"Lund"`,
	`/lines[*][./n > 2]/sku`: `"ink"`, `/lines[*][./n >= 2]/sku`: `"pen" "ink"`, `/lines[*][./n < 10]/sku`: `"pen"`,
	`/lines[*][./n <= 10]/sku`: `"pen" "ink"`, `/lines[*][./n!=2]/sku`: `"ink"`, `/lines[*][not(./n = 2)]/sku`: `"ink" "pad"`,
	`/lines[*][./n > 1][./sku = 'ink']/n`: `10`, `/sizes[*][12 < .]`: `13 14`, `/id['NO' = ../home]`: `41`,
	`/id[/sizes[*] = 12]`: `41`, `/id[. = /note]`: ``, `/[./id = 41]/home`: `"NO"`,

	`/id = 41`: `true`, `/id = '41'`: `true`, `/id != 'x'`: `true`, `/id = 41.0`: `true`, `/'unit price' = 2.5`: `true`,
	`/code = 7`: `false`, `/code = '007'`: `true`, `/code < 8`: `true`, `/buyer > 'A'`: `false`, `/note = 'x'`: `false`,
	`/paid = 'true'`: `true`, `/paid = false`: `false`, `/weight = 0.1`: `true`, `9007199254740993 > 9007199254740992.0`: `true`,
	`/total > 12345678901234567890.09`: `true`, `/day = '2024-03-05'`: `true`, `/at > /day`: `true`,
	`/placed < '2024-03-06'`: `true`, `/at = 1709681400120`: `true`, `/at = '2024-03-06T00:30:00.12+01:00'`: `true`,

	`/buyer[contains(., 'a O')]`: `"Mira Okafor"`, `/buyer[contains(., 'z')]`: ``, `/id[contains(../bill/country, /home)]`: `41`,
	`contains(/note, '')`: `false`, `contains(/buyer, /note)`: `false`, `contains(/id, 1)`: `true`,
	`startsWith(/buyer, 'Mi')`: `true`, `startsWith(/buyer, 'for')`: `false`, `startsWith(/buyer, '')`: `true`,
	`endsWith(/buyer, 'for')`: `true`, `endsWith(/buyer, 'Mi')`: `false`, `endsWith(/buyer, '')`: `true`,
	`isEmpty(/empty)`: `true`, `isEmpty(/note)`: `true`, `isEmpty(/nothing)`: `true`, `isEmpty(/blank)`: `false`,
	`isBlank(/empty)`: `true`, `isBlank(/note)`: `true`, `isBlank(/blank)`: `true`, `isBlank(/id)`: `false`,
	`not(isBlank(/id))`: `true`, `not(not(isBlank(/id)))`: `false`, `/buyer[substringAfter(., ' ') = 'Okafor']`: `"Mira Okafor"`,
}

func TestPredicates(t *testing.T) { check(t, predicates) }
