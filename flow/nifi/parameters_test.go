package nifi_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

func TestParametersAndVariablesKeepTheirScopes(t *testing.T) {
	t.Setenv("REGION", "north")
	const contexts = `"parameterContexts": {
		"base": {"name": "base", "parameters": [{"name": "p", "value": "base"}, {"name": "shared", "value": "it's"}]},
		"own": {"name": "own", "inheritedParameterContexts": ["base"], "parameters": [{"name": "p", "value": "own"}]}}`
	for text, want := range map[string][2]string{
		"#{p} #{'shared'}":            {"base it's", "own it's"},
		"${#{p}:append(#{shared})}":   {"baseit's", "ownit's"},
		"##{p} $${v}":                 {"#{p} ${v}", "#{p} ${v}"},
		"${v}/${top}":                 {"outer/1", "inner/1"},
		"${v:toUpper():append(${v})}": {"OUTERouter", "INNERinner"},
		"${filename} ${REGION}":       {"a.csv north", "a.csv north"},
		"${raw}":                      {"${v}#{p}", "${v}#{p}"},
	} {
		processor := listOf("processors", component("set", "UpdateAttribute", `"a": `+strconv.Quote(text)))
		im := importText(t, `{`+contexts+`, "flowContents": {"parameterContextName": "base", `+processor+`,
			"variables": {"v": "outer", "top": "1", "filename": "hidden", "raw": "${v}#{p}"},
			"processGroups": [{"name": "g", "parameterContextName": "own", "variables": {"v": "inner"}, `+processor+`}]}}`)
		b := &processors.Builder{Parameters: map[string]string{}}
		for _, p := range im.Parameters {
			b.Parameters[p.Name] = p.Value
		}
		f := &flowfile.FlowFile{}
		f.Set(flowfile.Filename, "a.csv")
		for i, p := range im.Definition.Processors {
			var config struct {
				Value expr.Template `prop:"a"`
			}
			problems := processors.Decode(b, &config, p.Dynamic, 0)
			if got, err := config.Value.Eval(f); got != want[i] || err != nil || problems != nil {
				t.Errorf("%s became %s, which gives %q, %v, %v; want %q", text, p.Dynamic[0].Value.Text, got, err, problems, want[i])
			}
		}
	}
}

func TestWhatTheFileLacksIsAskedFor(t *testing.T) {
	t.Setenv("REGION", "north")
	const flow = `{"parameterContexts": {"c": {"name": "c", "parameters": [
		{"name": "in", "value": "/data"}, {"name": "unset"}, {"name": "key", "sensitive": true}, {"name": "pattern", "value": "${a}"}]}},
		"flowContents": {"parameterContextName": "c", "variables": {"out": "/results", "mark": ";"}, %s}}`
	for _, c := range []struct {
		list, kind, properties string
		want                   []string
	}{
		{"processors", "GetFile", `"Input Directory": "#{in}"`, []string{"{folder in p inputDirectory /data"}},
		{"processors", "PutFile", `"Directory": "${out}"`, []string{"{folder out p directory /results"}},
		{"processors", "GetFile", `"Input Directory": "#{unset}/#{unknown}"`, []string{"{parameter unset p", "{parameter unknown p", "p is supported"}},
		{"processors", "GetFile", `"Input Directory": "${base.dir}/${REGION}"`, []string{"#{base.dir}/${REGION}", "{parameter base.dir p", "p is supported"}},
		{"processors", "GetFile", `"Input Directory": "${base:replaceNull('in')}"`, []string{"!{parameter", "p is supported"}},
		{"processors", "GetFile", `"Input Directory": "in", "File Filter": "a\\${1}"`, []string{`a\$${1}`, "p is supported"}},
		{"processors", "GetFile", `"Input Directory": "in", "File Filter": "#{pattern}"`, []string{"p is partial [fileFilter takes the parameter pattern as plain text"}},
		{"controllerServices", "ExcelReader", `"password": "#{key}"`, []string{"secrets: [key]", "{secret key p password", "p is supported"}},
		{"controllerServices", "ExcelReader", `"password": "enc{00ff}"`, []string{"{secret p.password p password", "!00ff"}},
		{"controllerServices", "CSVReader", `"Value Separator": "${mark}"`, []string{"#{mark}", "p is supported"}},
		{"controllerServices", "CSVReader", `"Value Separator": "${csv.mark}"`, []string{`p is partial [Value Separator is "${csv.mark}", but Weir does not evaluate it for each FlowFile]`}},
	} {
		importText(t, fmt.Sprintf(flow, listOf(c.list, component("p", c.kind, c.properties)))).has(t, c.want...)
	}
}

func TestWhatPredatesParametersIsText(t *testing.T) {
	importText(t, definition(listOf("processors",
		component("p", "UpdateAttribute", `"a": "#{b}"`, `"bundle": {"group": "org.apache.nifi", "version": "1.9.2"}`),
	))).has(t, "##{b}", "!{parameter")
}
