package nifi_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
)

const inNiFi2 = `"bundle": {"group": "org.apache.nifi", "version": "2.1.0"}`

func TestDatePatternsWriteAsInTheirNiFi(t *testing.T) {
	for pattern, want := range map[string][2]string{
		"[yyyy-MM-dd]":   {"[1970-01-01]", "1970-01-01"},
		"['at' HH]'h'":   {"[at 09]h", "at 09h"},
		"'[it''s]'[dd]":  {"[it's][01]", "[it's]01"},
		"''[dd]''":       {"'[01]'", "'01'"},
		"HH ZZZZ 'ZZZZ'": {"09 +0900 ZZZZ", "09 GMT+09:00 ZZZZ"},
		"ss.sss.SSS":     {"03.003.040", "03.003.040"},
	} {
		text := strconv.Quote(`${literal(${literal(3040):format("` + pattern + `", 'Asia/Tokyo')})}`)
		for i, more := range [][]string{nil, {inNiFi2}} {
			got := run(t, proctest.Named("a", ""), component("p", "UpdateAttribute", `"a": `+text, more...)).One(t, processors.Success)
			if got.Attributes["a"] != want[i] {
				t.Errorf("%s of NiFi %d gave %q, want %q", pattern, i+1, got.Attributes["a"], want[i])
			}
		}
	}
}

func TestExpressionsThatMayDifferAreNamed(t *testing.T) {
	const hidden, spliced = "finds attributes but not variables", "where it may stand for SQL"
	for _, c := range [][3]string{
		{"UpdateAttribute", "${now():format('ss.SS')}", "in which SS means"},
		{"UpdateAttribute", "${a:append('${b:toDate(\"uu\")}')}", "in which uu means"},
		{"UpdateAttribute", "${now():format(\"u 'S' SSS\"):append('SS')}", ""},
		{"UpdateAttribute", "${${env:append('.host')}}", hidden},
		{"UpdateAttribute", "${a:append(${'${env}.host'})}", hidden},
		{"UpdateAttribute", "${a:evaluateELString()}", hidden},
		{"UpdateAttribute", "${allAttributes('a', 'v'):join('-')}", hidden},
		{"UpdateAttribute", "${allAttributes('a', 'b'):join('${v}')}", ""},
		{"QueryRecord", "select * from flowfile where ${c} = 'x'", spliced},
		{"QueryRecord", "select * from flowfile where a = 'it''s' and a in (${c})", spliced},
		{"QueryRecord", "select * from flowfile where a = ${v:trim()} and ${v:trim()}", spliced},
		{"QueryRecord", "select '${c:append('x')}', ${v} from flowfile where a > ${c} and b between ${c} and ${d} limit ${n}", ""},
	} {
		im := importText(t, definition(`"variables": {"v": "a"}`, listOf("processors", component("p", c[0], `"q": `+strconv.Quote(c[1])))))
		if notes := strings.Join(im.Report.Processors[0].Notes, "; "); !strings.Contains(notes, c[2]) || c[2] == "" && notes != "" {
			t.Errorf("%s has the notes %q, want %q", c[1], notes, c[2])
		}
	}
	importText(t, definition(listOf("processors", component("p", "UpdateAttribute", `"q": "${${a}:format('SS')}"`, inNiFi2)))).has(t, "p is supported")
}

func TestAVariableIsPartOfItsQuery(t *testing.T) {
	importText(t, definition(`"variables": {"c": "a"}`, listOf("processors", component("p", "QueryRecord", `"q": "select ${c} from flowfile"`)))).
		has(t, "select #{c} from flowfile", "p is supported")
}
