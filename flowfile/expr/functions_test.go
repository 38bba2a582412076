package expr

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

const (
	dns     = "'6ba7b810-9dad-11d1-80b4-00c04fd430c8'"
	utcDay  = "${day:toDate('yyyy-MM-dd', 'UTC')"
	instant = "${ms:toInstant()"
)

var functionCases = map[string]cases{
	"isNull":           {"${unset:isNull()} ${empty:isNull()}": "true false"},
	"notNull":          {"${unset:notNull()} ${empty:notNull()}": "false true"},
	"isEmpty":          {"${unset:isEmpty()} ${blank:isEmpty()} ${a:isEmpty()}": "true true false"},
	"equals":           {"${a:equals(1)} ${a:equals('1.0')} ${unset:equals(${other})} ${yes:equals(true)}": "true false false true"},
	"equalsIgnoreCase": {"${which:equalsIgnoreCase('FILE')} ${unset:equalsIgnoreCase('')}": "true false"},
	"in":               {"${n:in(1, ${unset}, '7')} ${n:in('70')} ${unset:in('')}": "true false false"},
	"gt":               {"${n:gt(7)} ${n:gt(6.9)} ${file:gt(0)} ${literal(9007199254740993):gt(9007199254740992)}": "false true false true"},
	"ge":               {"${n:ge(7)} ${n:ge('10')} ${unset:ge(0)}": "true false false"},
	"lt":               {"${n:lt(7)} ${d:lt(${n})}": "false true"},
	"le":               {"${n:le(7.0)} ${n:le(-7)}": "true false"},
	"and":              {"${yes:and(${no})} ${yes:and('TRUE')} ${no:and(${a:divide(0):gt(1)})}": "false true false"},
	"or":               {"${no:or(${yes})} ${no:or(false)} ${unset:or(true)} ${yes:or(${a:divide(0):gt(1)})}": "true false true true"},
	"not":              {"${yes:not()} ${file:not()} ${unset:not()}": "false true "},
	"ifElse":           {"${yes:ifElse('y', ${a:divide(0)})} ${no:ifElse('y', 2)} ${unset:ifElse('y', 'n')}": "y 2 n"},
	"replaceNull":      {"${unset:replaceNull(${n})}|${empty:replaceNull('x')}": "7|"},
	"replaceEmpty":     {"${blank:replaceEmpty('x')} ${unset:replaceEmpty('x')} ${a:replaceEmpty('x')}": "x x 1"},

	"toUpper":             {"${literal('straße'):toUpper()} ${unset:toUpper():isNull()}": "STRASSE true"},
	"toLower":             {"${literal('ÄB'):toLower()}": "äb"},
	"trim":                {`${literal(' \ta b\n'):trim()}`: "a b"},
	"toString":            {"${n:plus(1):toString():length()}": "1"},
	"length":              {"${file:length()} ${emoji:length()} ${unset:length()}": "15 4 0"},
	"substring":           {"${file:substring(7, 11)} ${file:substring(12)} ${emoji:substring(1, 3)}|${file:substring(3, 99)}|${file:substring(-1)}": "2024 csv 😀||"},
	"substringBefore":     {"${file:substringBefore('.')} ${which:substringBefore('-')} ${which:substringBefore('')}": "report file file"},
	"substringBeforeLast": {"${file:substringBeforeLast('.')} ${which:substringBeforeLast('-')}": "report.2024 file"},
	"substringAfter":      {"${file:substringAfter('.')} ${which:substringAfter('-')}": "2024.csv file"},
	"substringAfterLast":  {"${file:substringAfterLast('.')} ${which:substringAfterLast('-')} ${which:substringAfterLast('')}": "csv file file"},
	"append":              {"${a:append(2)} ${unset:append('x')} ${a:append(${unset})}": "12 x 1"},
	"prepend":             {"${a:prepend('x')} ${unset:prepend('x')}": "x1 x"},
	"padLeft":             {"${n:padLeft(3)} ${n:padLeft(4, 'ab')} ${which:padLeft(2)} ${unset:padLeft(2)}": "__7 aba7 file "},
	"padRight":            {"${n:padRight(3, 0)} ${n:padRight(-1)}": "700 7"},
	"repeat":              {"${n:repeat(3)} ${n:repeat(2, 3):matches('777?')}": "777 true", "${n:repeat(0)}": "!at least 1", "${n:repeat(3, 2)}": "!no more than"},
	"evaluateELString":    {"${again:evaluateELString()}": "8", "${literal('$${a:x()}'):evaluateELString()}": "!unknown function"},

	"startsWith":       {"${file:startsWith('rep')} ${file:startsWith('csv')} ${unset:startsWith('')}": "true false false"},
	"endsWith":         {"${file:endsWith('rep')} ${file:endsWith('csv')}": "false true"},
	"contains":         {"${file:contains(2024)} ${file:contains('r.p')}": "true false"},
	"find":             {`${file:find('(?<=\.)\d+')} ${which:find(${regex})} ${unset:find('')}`: "true false false"},
	"matches":          {`${file:matches('.*\.csv')} ${file:matches('csv')}`: "true false", "${a:matches(${regex:substring(1)})}": "!${a:matches("},
	"indexOf":          {"${file:indexOf('.')} ${emoji:indexOf('b')} ${file:indexOf('x')} ${unset:indexOf('x')}": "6 3 -1 -1"},
	"lastIndexOf":      {"${file:lastIndexOf('.')} ${file:lastIndexOf('x')}": "11 -1"},
	"replace":          {"${file:replace('.', '$1')} ${n:replace('', '-')}": "report$12024$1csv -7-", "${a:replace('1', ${unset})}": "!replacement is not set"},
	"replaceFirst":     {`${file:replaceFirst('\.(.)', '-$1')}`: "report-2024.csv"},
	"replaceAll":       {`${file:replaceAll(${regex}, '<$1\$>')} ${a:replaceAll('x', '$')}`: "report.<2024$>.csv 1", "${a:replaceAll('1', '$2')}": "!group"},
	"replaceByPattern": {"${file:replaceByPattern('.*json:J, .*csv:C:D')} ${a:replaceByPattern('2:x')}": "C:D 1", "${a:replaceByPattern('x')}": "!lacks a colon"},

	"getDelimitedField": {
		`${literal('a,"b,c",d\,e'):getDelimitedField(2)} ${literal('a,"b,c",d\,e'):getDelimitedField(3, ',', '"', '\\', true)}`: `"b,c" d,e`,
		"${file:getDelimitedField(2, '.')}|${file:getDelimitedField(9, '.')}":                                                   "2024|", "${a:getDelimitedField(1, '--')}": "!single characters",
	},
	"unique":               {"${literal('b,a,b,c,a'):unique(',')}": "b,a,c"},
	"compactDelimitedList": {"${list:compactDelimitedList(',')}": "x,y,z"},
	"trimDelimitedList":    {"${list:prepend(',,'):trimDelimitedList(',')}": "x,y,,z"},

	"escapeJson":    {`${literal('"é/\n😀'):escapeJson()}`: `\"\u00E9\/\n\uD83D\uDE00`},
	"unescapeJson":  {`${literal('\\"\u00e9\\n\uD83D\uDE00'):unescapeJson()}`: "\"é\n😀", `${literal('\uD83D'):unescapeJson()}`: "!whole character"},
	"escapeXml":     {`${literal('<é&\'>'):escapeXml()}`: "&lt;é&amp;&apos;&gt;", "${literal('\x01'):escapeXml()}": "!U+0001"},
	"unescapeXml":   {"${literal('&amp;lt;&#233;&#x41;&nbsp;'):unescapeXml()}": "&lt;éA&nbsp;"},
	"escapeCsv":     {`${a:escapeCsv()} ${literal('a,"b"'):escapeCsv()}`: `1 "a,""b"""`},
	"unescapeCsv":   {`${literal('"a,""b"""'):unescapeCsv()}`: `a,"b"`},
	"escapeHtml3":   {"${literal('<é€'):escapeHtml3()}": "&lt;&eacute;€"},
	"unescapeHtml3": {"${literal('&eacute;&euro;'):unescapeHtml3()}": "é&euro;"},
	"escapeHtml4":   {"${literal('<é€'):escapeHtml4()}": "&lt;&eacute;&euro;"},
	"unescapeHtml4": {"${literal('&eacute;&euro;'):unescapeHtml4()}": "é€"},
	"urlEncode":     {"${literal('a b/é*~'):urlEncode()}": "a+b%2F%C3%A9*%7E"},
	"urlDecode":     {"${literal('a+b%2F%C3%A9'):urlDecode()}": "a b/é", "${literal('%zz'):urlDecode()}": "!%zz"},
	"base64Encode":  {"${which:base64Encode()}": "ZmlsZQ=="},
	"base64Decode":  {"${literal('ZmlsZQ'):base64Decode()}": "file", "${literal('/w=='):base64Decode()}": "!UTF-8"},
	"hash": {
		"${literal('abc'):hash('MD5')}": "900150983cd24fb0d6963f7d28e17f72", "${literal('abc'):hash('MD2')}": "da853b0d3f88d99b30283a69e6ded6bb",
		"${literal('abc'):hash('SHA')}": "a9993e364706816aba3e25717850c26c9cd0d89d", "${a:hash('CRC')}": "!choose from",
	},
	"UUID3": {"${literal('python.org'):UUID3(" + dns + ")}": "6fa459ea-ee8a-3ca4-894e-db77e160355e"},
	"UUID5": {"${literal('python.org'):UUID5(" + dns + ")}": "886313e1-3b8a-5372-9b90-0c9aee199e5d", "${a:UUID5('x')}": "!not a UUID"},

	"isJson":         {"${json:isJson()} ${a:isJson()} ${unset:isJson()} ${literal('{'):isJson()}": "true false false false"},
	"jsonPath":       {"${json:jsonPath('$.name')} ${json:jsonPath('$.tags')} ${json:jsonPath('$.x')}": `Ada ["x","y"] `, "${file:jsonPath('$')}": "!not JSON"},
	"jsonPathDelete": {"${json:jsonPathDelete('$.tags')}": `{"name":"Ada","n":1.50,"none":null}`},
	"jsonPathSet":    {"${json:jsonPathSet('$.tags', ${n})}": `{"name":"Ada","tags":"7","n":1.50,"none":null}`},
	"jsonPathAdd":    {"${json:jsonPathAdd('$.tags', 3):jsonPath('$.tags')}": `["x","y",3]`},
	"jsonPathPut":    {"${literal('{}'):jsonPathPut('$', 'k', true)}": `{"k":true}`},

	"toNumber":  {"${d:toNumber()} ${literal(' 0x1F '):toNumber()} ${literal('010'):toNumber()} ${file:toNumber()}": "2 31 10 ", "${n:repeat(20):toNumber()}": "!64 bits"},
	"toDecimal": {"${n:toDecimal()} ${literal(12345678):toDecimal()} ${literal('1e-4'):toDecimal()}": "7.0 1.2345678E7 1.0E-4"},
	"plus":      {"${n:plus(1)} ${n:plus(${d})} ${unset:plus(1)}": "8 9.5 ", "${n:plus(9223372036854775807)}": "!64 bits"},
	"minus":     {"${n:minus(9)} ${d:minus(0.5)}": "-2 2.0", "${n:minus(-9223372036854775807)}": "!64 bits"},
	"multiply":  {"${n:multiply(-2)} ${d:multiply(2)}": "-14 5.0", "${ms:multiply(${ms})}": "!64 bits"},
	"divide":    {"${n:divide(2)} ${n:divide(2.0)} ${d:divide(0)}": "3 3.5 Infinity", "${n:divide(0)}": "!division by zero"},
	"mod":       {"${n:mod(4)} ${literal(-7):mod(4)} ${d:mod(1)}": "3 -3 0.5", "${n:mod(0)}": "!division by zero"},
	"math": {
		"${n:math('pow', 2)} ${literal(-7):math('abs')} ${d:math('round')} ${d:math('floor')} ${n:math('max', 9)} ${literal(-7):math('floorMod', 4)}": "49.0 7 3 2.0 9 1",
		"${math('random'):lt(1)}": "true", "${n:math('pow')}": "!second number",
	},
	"toRadix":   {"${literal(255):toRadix(16)} ${n:toRadix(2, 6)}": "ff 000111", "${n:toRadix(37)}": "!from 2 to 36"},
	"fromRadix": {"${literal('FF'):fromRadix(16)}": "255", "${n:fromRadix(2)}": "!in base 2"},

	"toDate": {
		utcDay + ":toNumber()}": "1706659200000", "${literal('2024-1-5 and more'):toDate('yyyy-MM-dd'):format('dd MMM')}": "05 Jan",
		"${ms:toDate():toNumber()}": "1709210096789", "${literal('2023-02-29'):toDate('yyyy-MM-dd')}": "!not a date in the pattern",
	},
	"toInstant": {"${literal('2024-01-31 01:00:00.000000123'):toInstant('yyyy-MM-dd HH:mm:ss.SSSSSSSSS', 'Europe/Oslo')}": "2024-01-31T00:00:00.000000123Z"},
	"format": {
		`${ms:format("EEE d MMMM yyyy'T'HH:mm:ss.SSS XXX", 'Asia/Kolkata')}`: "Thu 29 February 2024T18:04:56.789 +05:30",
		"${unset:format('yyyy')}": "", "${file:format('yyyy')}": "!not a date",
	},
	"formatInstant":        {"${literal('2024-01-31T00:00:00.000001Z'):formatInstant('HH:mm SSSSSS', 'GMT+2')}": "02:00 000001"},
	"toMicros":             {instant + ":toMicros()}": "1709210096789000"},
	"toNanos":              {instant + ":toNanos()}": "1709210096789000000"},
	"plusDuration":         {utcDay + ":plusDuration('1 month', 'UTC'):format('MM-dd', 'UTC')}": "02-29", "${ms:plusDuration('1 eon')}": "!the units are"},
	"minusDuration":        {"${literal(1711886400000):minusDuration('1 day', 'Europe/Oslo'):format('dd HH', 'UTC')}": "30 13"},
	"plusInstantDuration":  {instant + ":plusInstantDuration('1 year')}": "2025-02-28T12:34:56.789Z"},
	"minusInstantDuration": {instant + ":minusInstantDuration('1 nanosecond')}": "2024-02-29T12:34:56.788999999Z"},
	"isValidDate":          {"${day:isValidDate('yyyy-MM-dd')} ${day:isValidDate('yyyy-MM')} ${unset:isValidDate('yyyy')} ${literal('29.2'):isValidDate('d.M')}": "true false false true"},
	"isValidInstant":       {"${literal('2024-01-31T00:00:00+01:00'):isValidInstant()} ${day:isValidInstant()}": "true false"},

	"literal":       {"${literal(2):gt(1)} ${literal('a b')} ${literal(1.50)}": "true a b 1.5"},
	"UUID":          {"${UUID():matches('[-0-9a-f]{36}')} ${UUID():equals(${UUID()})}": "true false"},
	"nextInt":       {"${nextInt():minus(${nextInt()})}": "-1"},
	"random":        {"${random():ge(0)} ${random():equals(${random()})}": "true false"},
	"getStateValue": {"${getStateValue('a'):isNull()}": "true"},
	"getUri": {
		"${getUri('https', 'a:b', 'example.org', 8443, '/a b', 'q=%', 'top')}": "https://a:b@example.org:8443/a%20b?q=%25#top",
		"${getUri('http', null, '::1', -1, null, null, null)}":                 "http://[::1]", "${getUri('http', null, 'a/b', -1, null, null, null)}": "!not a host",
	},

	"anyAttribute":          {"${anyAttribute('a', 'n'):gt(5)} ${anyAttribute('a', 'unset'):isNull()} ${anyAttribute('a', 'n'):gt(5):not()}": "true true true"},
	"allAttributes":         {"${allAttributes('a', 'n'):gt(5)} ${allAttributes('a', 'n'):gt(0)}": "false true"},
	"anyMatchingAttribute":  {"${anyMatchingAttribute('.'):equals(7)} ${anyMatchingAttribute('fil'):notNull()}": "true false"},
	"allMatchingAttributes": {"${allMatchingAttributes('.'):lt(8)} ${allMatchingAttributes('none'):notNull()}": "true false"},
	"anyDelineatedValue":    {"${anyDelineatedValue(${list}, ','):equals('z')} ${anyDelineatedValue(${unset}, ','):equals('')}": "true false"},
	"allDelineatedValues":   {`${allDelineatedValues('${file}', '\.'):length():gt(2)} ${allDelineatedValues(${list}, ','):isEmpty():not()}`: "true false"},
	"join":                  {"${allDelineatedValues(${list}, ','):toUpper():join('-'):append('.')} ${allAttributes('n', 'a'):join('')}": "X-Y--Z. 71"},
	"count":                 {"${allAttributes('a', 'unset', 'no'):count()} ${allAttributes('a', 'n'):gt(5):count():plus(10)}": "2 11"},
}

func machineCases(t *testing.T) map[string]cases {
	host, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	addresses, _ := net.InterfaceAddrs()
	own := strings.NewReplacer("[", " ", "/", " ").Replace(fmt.Sprint(addresses))
	return map[string]cases{
		"now":      {fmt.Sprintf("${now():minus(%d):divide(600000)}", time.Now().UnixMilli()): "0"},
		"hostname": {"${hostname()} ${hostname(true):startsWith(${hostname()})}": host + " true"},
		"ip":       {"${literal('" + own + "'):contains(' ${ip()} ')}": "true"},
		"thread":   {"${thread()}": fmt.Sprint("weir-", os.Getpid())},
	}
}

func TestFunctions(t *testing.T) {
	machine := machineCases(t)
	for _, f := range Functions() {
		t.Run(f.Name, func(t *testing.T) {
			if len(functionCases[f.Name])+len(machine[f.Name]) == 0 {
				t.Error("it has no case")
			}
			functionCases[f.Name].check(t, onSample)
			machine[f.Name].check(t, onSample)
		})
	}
}
