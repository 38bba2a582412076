package documents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/documents"
)

const order = `{"id": 12345678901234567890, "total": 1.10, "note": null, "to": {"z": "é\n", "a": true}, "items": [{"n": 1}, "two", null, [3]]}`

func TestEvaluateJSONPath(t *testing.T) {
	const attributes, paths = "properties: {destination: flowfile-attribute", "}\ndynamic: {id: $.id, total: total, note: $.note, no: $.no, z: $.to.z, n: $.items.length(), uuid: $.id}"
	try(t, documents.EvaluateJSONPath(), []trial{
		{name: "attributes", settings: attributes + paths, input: order, to: "matched",
			attributes: map[string]string{"id": "12345678901234567890", "total": "1.10", "note": "", "no": "", "z": "é\n", "n": "4"}},
		{name: "skip", settings: attributes + `, pathNotFoundBehavior: skip, Null Value Representation: "the string 'null'"` + paths, input: order, to: "matched",
			attributes: map[string]string{"note": "null", "no": "-"}},
		{name: "warn", settings: attributes + ", pathNotFoundBehavior: warn" + paths, input: order, to: "matched", attributes: map[string]string{"no": ""}, log: "path=$.no"},
		{name: "no scalar", settings: attributes + "}\ndynamic: {id: $.id, n: $..n}", input: order, to: "failure", attributes: map[string]string{"id": "-"}, log: "set returnType to json"},
		{name: "json attributes", settings: attributes + ", returnType: json}\ndynamic: {n: $..n, no: $..no}", input: order, to: "matched", attributes: map[string]string{"n": "[1]", "no": "[]"}},
		{name: "content", settings: "dynamic: {a: $.to}", input: order, to: "matched", want: `{"z":"é\n","a":true}`},
		{name: "string content", settings: "dynamic: {a: '$.items.[1]'}", input: order, to: "matched", want: "two"},
		{name: "scalar content", settings: "properties: {returnType: scalar}\ndynamic: {a: $.to}", input: order, to: "failure", log: "gives an object"},
		{name: "missing", settings: "dynamic: {a: $.no}", input: order, to: "unmatched"},
		{name: "broken", settings: "dynamic: {a: $.a}", input: "{\"a\":1,\n}", to: "failure", log: "not valid at line"},
		{name: "lines", settings: "dynamic: {a: $.a}", input: "{\"a\":1}\n{\"a\":2}", to: "failure", log: "more after the first value"},
		{name: "null", settings: "dynamic: {a: $.a}", input: "null", to: "failure", log: "only null"},
		{name: "long string", settings: "properties: {maxStringLength: 2 B}\ndynamic: {a: $.id}", input: order, to: "failure", log: "raise maxStringLength"},
	})
	refuses(t, documents.EvaluateJSONPath(), map[string]string{
		"dynamic: {a: $.a, b: $.b}": "exactly one", "dynamic: {a: $..}": "a: the JSONPath", "dynamic: {a: '$.${b}'}": "cannot refer to attributes",
	})
}

func TestSplitJSON(t *testing.T) {
	many := make([]string, 1100)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	at := func(path string) string { return "properties: {JsonPath Expression: '" + path + "'}" }
	try(t, documents.SplitJSON(), []trial{
		{name: "array", settings: at("$.items"), input: order, to: "split", want: `{"n":1}|two||[3]`,
			attributes: map[string]string{"fragment.index": "3", "fragment.count": "4", "segment.original.filename": "in"}},
		{name: "null", settings: `properties: {jsonPathExpression: $, nullValueRepresentation: "the string 'null'"}`, input: "[null, 1.0]", to: "split", want: "null|1.0"},
		{name: "members", settings: at("$.to.*"), input: order, to: "split", want: "é\n|true"},
		{name: "matches", settings: at("$.items[*].n"), input: order, to: "split", want: "1"},
		{name: "many", settings: at("$.[*]"), input: "[" + strings.Join(many, ",") + "]", to: "split", want: strings.Join(many, "|")},
		{name: "empty", settings: at("$"), input: "[]", to: "original", attributes: map[string]string{"fragment.count": "0"}},
		{name: "no array", settings: at("$.to"), input: order, to: "failure", log: "an object, not an array"},
		{name: "missing", settings: at("$.no[*]"), input: order, to: "failure", log: "no such path"},
		{name: "cut short", settings: at("$"), input: "[1,\n2,", to: "failure", log: "line 2: it is cut short"},
		{name: "long string", settings: "properties: {jsonPathExpression: $.items, maxStringLength: 2 B}", input: order, to: "failure", log: "raise maxStringLength"},
	})
	refuses(t, documents.SplitJSON(), map[string]string{at("$["): "never closed"})
}

func TestFlattenJSON(t *testing.T) {
	const nested = `{"a":{"b":[1.0,2],"c":[{"d":{"e":null}}],"f":{}},"g":[]}`
	var trials []trial
	for mode, flat := range map[string]string{
		"normal":                `{"a.b[0]":1.0,"a.b[1]":2,"a.c[0].d.e":null,"a.f":{},"g":[]}`,
		"keep arrays":           `{"a.b":[1.0,2],"a.c":[{"d.e":null}],"a.f":{},"g":[]}`,
		"dot notation":          `{"a.b.0":1.0,"a.b.1":2,"a.c.0.d.e":null,"a.f":{},"g":[]}`,
		"keep primitive arrays": `{"a.b":[1.0,2],"a.c[0].d.e":null,"a.f":{},"g":[]}`,
	} {
		trials = append(trials,
			trial{name: mode, settings: "properties: {flatten-mode: " + mode + "}", input: nested, to: "success", want: flat},
			trial{name: "undo " + mode, settings: "properties: {returnType: unflatten, flattenMode: " + mode + "}", input: flat, to: "success", want: nested})
	}
	const unflatten = "properties: {returnType: unflatten}"
	try(t, documents.FlattenJSON(), append(trials, []trial{
		{name: "reserved", input: `{"a":{"b.c":1}}`, to: "success", want: `{"a[\"b.c\"]":1}`},
		{name: "ignored", settings: "properties: {ignoreReservedCharacters: true}", input: `{"a":{"b.c":1}}`, to: "success", want: `{"a.b.c":1}`},
		{name: "collision", settings: "properties: {ignoreReservedCharacters: true}", input: `{"a":{"b":1},"a.b":2}`, to: "failure", log: "two values"},
		{name: "dotted key", settings: "properties: {flattenMode: dot notation}", input: `{"a.b":2}`, to: "failure", log: "has the separator"},
		{name: "separator", settings: "properties: {separator: '${s}'}", given: map[string]string{"s": "_"}, input: `[{"a":{"b":1}}]`, to: "success", want: `[{"a_b":1}]`},
		{name: "no separator", settings: "properties: {separator: '${s}'}", input: "{}", to: "failure", log: "one character"},
		{name: "pretty", settings: "properties: {prettyPrintJson: true}", input: nested, to: "success",
			want: "{\n  \"a.b\" : [ 1.0, 2 ],\n  \"a.c\" : [ {\n    \"d.e\" : null\n  } ],\n  \"a.f\" : { },\n  \"g\" : [ ]\n}"},
		{name: "character set", settings: "properties: {characterSet: ISO-8859-1}", input: "[\"\xe9\\u540d\"]", to: "success", want: `["\u00E9\u540D"]`},
		{name: "bad bytes", settings: "properties: {characterSet: US-ASCII}", input: "[\"\xe9\"]", to: "failure", log: "does not decode"},
		{name: "gaps", settings: unflatten, input: `{"a[2]":1,"a[0]":2,"b[x]":3}`, to: "success", want: `{"a":[2,null,1],"b[x]":3}`},
		{name: "taken", settings: unflatten, input: `{"a":null,"a.b":2}`, to: "failure", log: "in its place"},
		{name: "huge index", settings: unflatten, input: `{"a[999999999]":1}`, to: "failure", log: "elements empty"},
		{name: "deep key", settings: unflatten, input: `{"` + strings.Repeat("a.", 2000) + `":1}`, to: "failure", log: "nested more than"},
	}...))
	refuses(t, documents.FlattenJSON(), map[string]string{"properties: {separator: ab}": "one character"})
}
