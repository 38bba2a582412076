package recordpath

import (
	"strings"
	"testing"
)

var texts = map[string]string{
	`substring(/buyer, 0, 4)`: `"Mira"`, `substring(/buyer, 5, -1)`: `"Okafor"`, `substring(/buyer, 0, -8)`: `"Mira"`, `substring(/buyer, 50, 60)`: `""`,
	`substring(/buyer, -50, -1)`: `""`, `substring('客戶😀x', 1, 3)`: `"戶😀"`, `substring(/note, 0, 1)`: ``, `substring(/buyer, 0, /buyer)`: `error: not a whole number`,
	`substringBefore(/buyer, 'a')`: `"Mir"`, `substringBeforeLast(/buyer, 'a')`: `"Mira Ok"`, `substringAfter(/buyer, 'a')`: `" Okafor"`,
	`substringAfterLast(/buyer, 'a')`: `"for"`, `substringAfter(/buyer, 'z')`: `"Mira Okafor"`, `substringBefore(/buyer, '')`: `"Mira Okafor"`,
	`replace(/buyer, 'a', /home)`: `"MirNO OkNOfor"`, `replace(/buyer, 'a', /note)`: `"Mira Okafor"`, `replace('a\\b', '\\', '\t')`: `"a\tb"`,
	`trim(/blank)`: `""`, `trim(/note)`: `null`, `toUpperCase('straße')`: `"STRASSE"`, `toLowerCase(//city)`: `"oslo" "lund"`,
	`padLeft(/id, 5, '0')`: `"00041"`, `padRight(/home, 5, 'xy')`: `"NOxyx"`, `padLeft(/home, 3)`: `"_NO"`, `padLeft(/buyer, 2, 'x')`: `"Mira Okafor"`,
	`padLeft(/id, 999999999)`:        `error: MB of text`,
	`concat(/home, '-', /note, /id)`: `"NO-41"`, `join('; ', /bill/*, /sizes[0])`: `"Oslo; NO; 0150; 10"`, `join('', /grid)`: `"123"`,

	`replaceRegex(/buyer, '(\w+) (?<last>\w+)', '${last}, $1')`: `"Okafor, Mira"`, `replaceRegex('a\\b.', '\\|\.', '\\\$')`: `"a\\$b\\$"`,
	`replaceRegex(/total, '\d(?=\d{2}\.)', 'x')`: `"12345678901234567x90.10"`, `replaceRegex('aNOb', /home, '<$0>')`: `"a<NO>b"`,
	`replaceRegex(/buyer, ' .*', /id)`: `"Mira41"`, `replaceRegex(/buyer, /note, 'x')`: `"Mira Okafor"`, `replaceRegex(/note, '.*', 'x')`: ``,
	`replaceRegex(/buyer, concat('('), '')`: `error: not closed`, `replaceRegex(/buyer, /home, '$1')`: `error: no group 1`,
	`matchesRegex(/buyer, 'Mira')`: `false`, `matchesRegex(/buyer, '(?i)mira .*')`: `true`, `containsRegex(/buyer, 'O[jk]')`: `true`,
	`containsRegex(/note, '')`: `false`, `/lines[*]/sku[matchesRegex(., 'p.+')]`: `"pen" "pad"`,
}

var structures = map[string]string{
	`replaceNull(/lines[*]/n, 0)`: `2 10 0`, `coalesce(/note, /nothing, /id, /home)`: `41`, `coalesce(/note)`: ``,
	`count(/lines[*])`: `3`, `count(//nothing)`: `0`, `/id[count(/lines[*]) = 3]`: `41`,
	`fieldName(//city/..)`: `"bill" "ship"`, `//city[not(startsWith(fieldName(..), 'b'))]`: `"Lund"`,
	`anchored(/bill, /city)`: `"Oslo"`, `anchored(/lines, concat(/sku, /n))`: `"pen2" "ink10" "pad"`, `anchored(/lines, concat(/sku[/n > 2]))`: `"" "ink" ""`,
	`arrayOf(/sizes[0..1], 'x')`: `[10,11,"x"]`, `arrayOf()`: `[]`, `mapOf('a', /id, /home, /note)`: `{"a":"41","NO":null}`,
	`recordOf('a', /id, 'b', /grid)`: `{"a":41,"b":[[1,2],[3]]}`, `recordOf(/note, 1)`: `error: is null`,
}

var encodings = map[string]string{
	`toString(/raw, 'ISO-8859-1')`: `"café"`, `toString(/raw, 'UTF-8')`: `error: not text in UTF-8`, `toString(/id, 'UTF-8')`: `"41"`,
	`toBytes('é', 'UTF-16')`: `"/v8A6Q=="`, `toString(toBytes('客戶', 'GBK'), 'GBK')`: `"客戶"`, `toBytes('客', 'US-ASCII')`: `error: lacks`,
	`toBytes('a', /note)`: `error: the character set is null`,
	`base64Encode('Zoë')`: `"Wm/Dqw=="`, `base64Decode('Wm/Dqw==')`: `"Zoë"`, `base64Decode('Wm/Dqw')`: `"Zoë"`, `base64Decode('a b')`: `error: not in base64`,
	`base64Decode('Y2Fm6Q==')`: `error: gives bytes`, `toString(base64Decode(base64Encode(/raw)), 'latin1')`: `"café"`,
	`escapeJson(/ship/geo)`: `"{\"zip\":\"22100\"}"`, `escapeJson(/home)`: `"\"NO\""`, `escapeJson(/total)`: `"12345678901234567890.10"`,
	`unescapeJson('{"a": [1.50, {"b": 12345678901234567890}]}')`: `{"a":[1.50,{"b":12345678901234567890}]}`, `unescapeJson('"x"')`: `"x"`,
	`unescapeJson(/buyer)`: `error: not JSON`, `unescapeJson(/empty)`: `null`, `unescapeJson(/id)`: `41`,

	`hash('abc', 'MD2')`: `"da853b0d3f88d99b30283a69e6ded6bb"`, `hash('abcdefghijklmnopqrstuvwxyz', 'MD2')`: `"4e8ddff3650292ab5a4108c3aa47940b"`,
	`hash('abc', 'md5')`: `"900150983cd24fb0d6963f7d28e17f72"`, `hash(toBytes('abc'), 'SHA')`: `"a9993e364706816aba3e25717850c26c9cd0d89d"`,
	`substring(hash('abc', 'SHA-256'), 0, 8)`: `"ba7816bf"`, `substring(hash('abc', 'SHA-512/256'), 0, 8)`: `"53048e26"`,
	`substring(hash('abc', 'SHA3-256'), 0, 8)`: `"3a985da7"`, `hash(/note, 'MD5')`: ``, `hash(/buyer, /note)`: `error: the algorithm is null`,
	`uuid5('python.org', '6ba7b810-9dad-11d1-80b4-00c04fd430c8')`: `"886313e1-3b8a-5372-9b90-0c9aee199e5d"`,
	`uuid5('')`: `"e129f27c-5103-5c5c-844b-cdf0a15e160d"`, `uuid5('', /note)`: `"e129f27c-5103-5c5c-844b-cdf0a15e160d"`,
	`uuid5(/note)`: `null`, `uuid5(/id, /home)`: `error: not a UUID`,
}

var dates = map[string]string{
	`toDate('05.03.2024', 'dd.MM.yyyy')`: `"2024-03-05T00:00:00Z"`, `toDate(20240305, 'yyyyMMdd', 'GMT+8:00')`: `"2024-03-04T16:00:00Z"`,
	`toDate(/day, 'yyyy-dd-MM')`: `"2024-05-03T00:00:00Z"`, `toDate(/day, 'MM/dd/yyyy', 'PST')`: `"2024-03-05T08:00:00Z"`,
	`toDate(/at, 'yyyy', 'PST')`: `"2024-03-05T23:30:00.120Z"`, `toDate('2024 +01', 'yyyy X', 'PST')`: `"2023-12-31T23:00:00Z"`,
	`toDate('2024 000000001', 'yyyy SSSSSSSSS')`: `"2024-01-01T00:00:00.000000001Z"`, `toDate('9024 000000001', 'yyyy SSSSSSSSS')`: `error: does not fit`,
	`toDate('30.02.2024', 'dd.MM.yyyy')`: `error: not a date`, `toDate(/empty, 'yyyy')`: `null`, `toDate(/placed, 'yyyy', /home)`: `error: no time zone`,
	`format(/at, "yyyy-MM-dd'T'HH:mm")`: `"2024-03-05T23:30"`, `format(/at, 'd MMM HH:mm Z', 'Europe/Oslo')`: `"6 Mar 00:30 +0100"`,
	`format(/day, 'dd XXX', 'PST')`: `"05 -08:00"`, `format(/placed, 'EEEE', 'PST')`: `"Tuesday"`, `format(86400000, 'yyyy-MM-dd')`: `"1970-01-02"`,
	`format('2024-03-05T23:30:00+01:00', 'HH')`: `"22"`, `format(/code, 'yyyy')`: `error: toDate`, `format(1.5, 'yyyy')`: `error: whole number`,
	`format(toDate('3/5/24', 'M/d/yy'), 'yyyy-MM-dd')`: `"2024-03-05"`, `format(/at, /note)`: `error: the date pattern is null`,
}

var sums = map[string]string{
	`toNumber(/code)`: `7`, `toNumber('7.80')`: `7.80`, `toNumber(/day)`: `1709596800000`, `toNumber(/note)`: `null`, `toNumber(/empty)`: `null`,
	`toNumber(/paid)`: `error: not a number`, `add(1, /buyer)`: `error: not a number`, `add(/note, 1)`: `null`, `add(1, /note)`: `null`,
	`add(/id, 1)`: `42`, `add('2.0', 2)`: `4.0`, `subtract(2, 5.5)`: `-3.5`, `multiply(/sizes[0..1], /id)`: `410 451`, `multiply(/weight, 2)`: `0.2`,
	`divide(-7, 2)`: `-3`, `divide(7, 2.0)`: `3.5`, `divide(/at, 300000)`: `5698938`, `divide(1, 0)`: `error: by zero`, `divide(1.5, 0.0)`: `error: by zero`,
	`add(9223372036854775807, 1)`: `9223372036854775808`, `divide(-9223372036854775808, -1)`: `9223372036854775808`,
	`add(9007199254740993, 0.5)`: `9007199254740993.5`, `add(/total, 0.9)`: `12345678901234567891.00`, `subtract(/total, /total)`: `0.00`,
	`multiply(/total, 2)`: `24691357802469135780.20`, `divide(/total, 4)`: `3086419725308641972.525`, `divide(/total, 7)`: `1763668414462081127.157142857142857`,
	`multiply('1e900', '1e900')`: `error: digits`, `multiply('1e300', '1e300') > 1`: `true`,
}

func TestFunctions(t *testing.T) {
	for _, cases := range []map[string]string{texts, structures, encodings, dates, sums} {
		check(t, cases)
	}
}

func TestUnescapedObjectsAreMapsOrRecords(t *testing.T) {
	for flags, want := range map[string]string{``: "map map", `, 'true'`: "record map", `, true, true`: "record record", `, false, true`: "map map"} {
		p, _ := Compile(`unescapeJson('[{"a": {}}]'` + flags + `)`)
		matches, _ := p.Select(sample(t))
		outer := matches[0].Value.Items()[0]
		if got := outer.Kind().String() + " " + outer.Items()[0].Kind().String(); got != want {
			t.Errorf("%s: got %s, want %s", flags, got, want)
		}
	}
}

var faults = map[string]string{
	``: "position 1: it ends", `name`: "write /name", `/unit price`: "goes in quotes", `/a/`: "a field's name", `/a[`: "it ends", `/a[1..]`: "last index",
	`/a['x]`: "not closed", `/a[./b]`: "expected a comparison", `not(/a)`: "expected a comparison", `toUppercase(/a)`: `did you mean "toUpperCase"`,
	`trim()`: "takes 1 argument", `padLeft(/a)`: "2 to 3 arguments", `mapOf('a')`: "even number", `substring(/a, 'x', 1)`: "position 15",
	`matchesRegex(/a, '(')`: "not closed", `replaceRegex(/a, '(', '$1')`: "not closed", `replaceRegex(/a, 'a', '$1')`: "no group 1",
	`format(/a, 'YYYY')`: "use yyyy", `toDate(/a, 'yyyy', 'Mars')`: "no time zone", `hash(/a, 'CRC')`: "choose from", `uuid5(/a, '')`: "not a UUID",
	`toBytes(/a, 'x')`: "no character set", `unescapeJson(/a, 'yes')`: "neither true nor false",
	strings.Repeat("trim(", 101): "deep", strings.Repeat("/a", maxLength): "bytes",
}

func TestFaultsShowBeforeAnyRecord(t *testing.T) {
	for text, reason := range faults {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.60s: got %v, want %s", text, err, reason)
		}
	}
}
