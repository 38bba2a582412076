package web_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow/importer"
)

const template = `<template encoding-version="1.3"><name>Logins</name><snippet>
<processors><id>1</id><name>login</name><type>org.apache.nifi.Login</type><state>RUNNING</state><config>
  <properties><entry><key>Password</key><value>#{word}</value></entry><entry><key>Host</key><value>#{host}</value></entry></properties>
</config></processors>
<processors><id>2</id><name>read</name><type>org.apache.nifi.GetFile</type></processors>
</snippet></template>`

func withTemplate(members string) string {
	return `"filename": "logins.xml", "content": "` + base64.StdEncoding.EncodeToString([]byte(template)) + `", ` + members
}

func TestAReportChangesNothing(t *testing.T) {
	c := newClient(t, editable)
	before := c.revision()
	c.wants(c.send(http.StatusOK, "POST flow/import/report?filename=logins.xml", template),
		`"name":"Logins"`, `"kind":"secret","name":"word"`, `"kind":"parameter","name":"host"`, `"component":"read","property":"inputDirectory"`)
	for text, want := range map[string]string{
		"a,b": "no format that can be imported", template[:100]: "cut short", "<" + strings.Repeat(" ", importer.MaxSize): "larger than 64 MB",
	} {
		c.wants(c.send(http.StatusUnprocessableEntity, "POST flow/import/report", text), want)
	}
	for members, want := range map[string]string{
		`"parameters": {"wrod": "x"}`: "no parameter or secret", `"properties": {"raed": {"a": "b"}}`: "no processor or service", `"yaml": "a"`: "not both",
	} {
		c.wants(c.edit(http.StatusUnprocessableEntity, "POST flow/import", withTemplate(members)), want)
	}
	if c.revision() != before {
		t.Error("the flow has changed")
	}
	c.wants(c.send(http.StatusOK, "GET openapi.json", ""), "/flow/import/report", `"asGroup"`)
}

func TestAnImportTakesWhatIsMissing(t *testing.T) {
	c := newClient(t, editable)
	c.wants(c.edit(http.StatusOK, "POST flow/import",
		withTemplate(`"asGroup": true, "parameters": {"word": "hidden", "host": "here"}, "properties": {"read": {"inputDirectory": "in"}}`)), `"created":["imported"]`, "!hidden")
	c.wants(c.yaml(), "host: here", "inputDirectory: in", "name: Logins", "group: imported", "!hidden")
	c.wants(c.send(http.StatusOK, "GET status", ""), `"login":{"state":"stopped"`)
	c.wants(c.send(http.StatusOK, "GET revisions", ""), "Import logins.xml")
	if *c.password != "hidden" {
		t.Errorf("the password is %q", *c.password)
	}
}

func TestAnImportNeitherGetsNorOverwritesAStoredSecret(t *testing.T) {
	for _, members := range []string{`"replace": false`, `"replace": true`, `"replace": true, "parameters": {"word": "second"}`} {
		c := newClient(t, "")
		c.edit(http.StatusOK, "POST flow/import", withTemplate(`"parameters": {"word": "first", "host": "here"}`))
		c.edit(http.StatusOK, "POST flow/import", withTemplate(members))
		c.wants(c.yaml(), "#{word-2}")
		*c.password = ""
		if c.edit(http.StatusOK, "POST revisions/3/revert", ""); *c.password != "first" {
			t.Errorf("after %s and undo, the password is %q", members, *c.password)
		}
	}
}

func TestAnImportSetsAPropertyOfAServiceInPlace(t *testing.T) {
	c := newClient(t, "")
	c.edit(http.StatusOK, "POST flow/import", `"properties": {"convert": {"recordReader.valueSeparator": "x"}}, `+
		yamlMember("processors: {convert: {type: ConvertRecord, properties: {recordReader: {type: CSVReader}}}}"))
	c.wants(c.send(http.StatusOK, "GET flow", ""), `"recordReader":{"type":"CSVReader","properties":{"valueSeparator":"x"}}`)
}

func TestALabelsStyleIsChecked(t *testing.T) {
	c := newClient(t, `labels: {note: {text: a, fontSize: 18, color: "#0f0"}}`)
	c.wants(c.send(http.StatusOK, "GET /parts/canvas/", ""), `data-font-size="18"`, `data-color="#0f0"`)
	for settings, want := range map[string]string{`"fontSize": "big"`: "from 6 to 200", `"color": "#0f0; top: 0"`: "hexadecimal"} {
		c.wants(c.edit(http.StatusUnprocessableEntity, "PATCH labels/note", `"settings": {`+settings+`}`), want)
	}
}
