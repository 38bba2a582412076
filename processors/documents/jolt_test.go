package documents_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weirflow/weir/processors/documents"
)

func joltSettings(transform, spec, more string) string {
	return "properties: {jolt-transform: " + transform + ", jolt-spec: '" + spec + "', " + more + "}"
}

func TestJoltTransformJSON(t *testing.T) {
	const rename = `{"a": "b"}`
	try(t, documents.JoltTransformJSON(), []trial{
		{name: "chain", settings: joltSettings("Chain", `[{"operation":"shift","spec":{"a":"b"}}, /* c */ {"operation":"default","spec":{"c":1}}]`, ""),
			input: `{"a": 1.0} // c`, to: "success", want: `{"b":1.0,"c":1}`, attributes: map[string]string{"mime.type": "application/json"}},
		{name: "sort", settings: "properties: {joltTransform: jolt-transform-sort, pretty_print: true, retainUnicodeEscapeSequences: true}",
			input: `{"b":"é😀","a":[]}`, to: "success", want: "{\n  \"a\" : [ ],\n  \"b\" : \"\\u00E9\\uD83D\\uDE00\"\n}"},
		{name: "cardinality", settings: joltSettings("jolt-transform-card", `{"a":"MANY"}`, ""), input: `{"a":1}`, to: "success", want: `{"a":[1]}`},
		{name: "remove", settings: joltSettings("Remove", `{"a":""}`, ""), input: `{"a":1}`, to: "success", want: `{}`},
		{name: "modify", settings: joltSettings("Modify - Overwrite", `{"a":"=toUpper"}`, ""), input: `{"a":"x"}`, to: "success", want: `{"a":"X"}`},
		{name: "lines", settings: joltSettings("Shift", rename, "jsonSource: JSON_LINES"), input: "{\"a\":1}\r\n\n{}", to: "success", want: "{\"b\":1}\nnull\n",
			attributes: map[string]string{"mime.type": "application/jsonl"}},
		{name: "bad line", settings: joltSettings("Shift", rename, "jsonSource: JSON_LINES"), input: "{}\n{", to: "failure", log: "line 2: the JSON is not valid: it is cut short",
			attributes: map[string]string{"mime.type": "-"}},
		{name: "attribute", settings: joltSettings("Shift", rename, "jsonSource: ATTRIBUTE, jsonSourceAttribute: j"), input: "x", given: map[string]string{"j": `{"a":1}`},
			to: "success", attributes: map[string]string{"j": `{"b":1}`, "mime.type": "-"}},
		{name: "no attribute", settings: joltSettings("Shift", rename, "jsonSource: ATTRIBUTE, jsonSourceAttribute: j"), input: "x", to: "failure", log: "the attribute j"},
		{name: "values stay data", settings: joltSettings("Default", `{"s\"": "${s}", /* "${s} */ "n": ${n}}`, ""), given: map[string]string{"s": `C:\t", "x": "`, "n": "[1]"},
			input: "{}", to: "success", want: `{"s\"":"C:\\t\", \"x\": \"","n":[1]}`},
		{name: "whole spec", settings: joltSettings("Shift", "${spec}", ""), given: map[string]string{"spec": rename}, input: `{"a":1}`, to: "success", want: `{"b":1}`},
		{name: "bad spec", settings: joltSettings("Shift", "${spec}", ""), input: "{}", to: "failure", log: "specification is not valid"},
		{name: "not JSON", settings: joltSettings("Shift", rename, ""), input: "<a/>", to: "failure", log: "JSON is not valid"},
	})
	refuses(t, documents.JoltTransformJSON(), map[string]string{
		"properties: {}":                                       "joltSpecification",
		joltSettings("Chain", rename, ""):                      "set joltTransform",
		joltSettings("Shift", rename, "jsonSource: ATTRIBUTE"): "jsonSourceAttribute",
	})
}

func TestJoltSpecificationInAFile(t *testing.T) {
	outer := t.TempDir()
	inner := filepath.Join(outer, "specs")
	for _, folder := range []string{inner, outer} {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(folder+"/s.json", []byte(`{"a": "b"}`), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	chosen := joltSettings("Shift", inner+"/${kind}.json", "")
	try(t, documents.JoltTransformJSON(), []trial{
		{name: "fixed", settings: joltSettings("Shift", inner+"/s.json", ""), input: `{"a":1}`, to: "success", want: `{"b":1}`},
		{name: "chosen", settings: chosen, given: map[string]string{"kind": "s"}, input: `{"a":1}`, to: "success", want: `{"b":1}`},
		{name: "outside", settings: chosen, given: map[string]string{"kind": "../s"}, input: "{}", to: "failure", log: "escapes"},
		{name: "no folder", settings: joltSettings("Shift", "${p}", ""), given: map[string]string{"p": outer + "/s.json"}, input: "{}", to: "failure", log: "fixed folder"},
	})
}
