package web_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

const balancedFlow = `parameters: {key: shop, other: x}
processors:
  a: {type: GenerateFlowFile, primaryOnly: true}
  b: {type: GenerateFlowFile}
  c: {type: GenerateFlowFile}
  log: {type: LogAttribute, terminate: [success]}
connections:
  - {from: a, to: log, loadBalance: {attribute: "#{key}"}}
  - {from: b, to: log, loadBalance: {attribute: "#{key}"}}
  - {from: c, to: log}`

func TestAnEditKeepsTheClusterSettingsThatItDoesNotMention(t *testing.T) {
	c := newClient(t, balancedFlow)
	c.edit(http.StatusOK, "PATCH connections/c->log", `"settings": {"loadBalance": "roundRobin"}`)
	c.edit(http.StatusOK, "PATCH connections/c->log", `"settings": {"backPressure": {"count": 5}}`)
	c.edit(http.StatusOK, "PATCH processors/a", `"settings": {"name": "First"}`)
	c.wants(c.yaml(), "{from: c, to: log, loadBalance: roundRobin, backPressure", "primaryOnly: true")
	c.wants(c.edit(http.StatusUnprocessableEntity, "PATCH connections/c->log", `"settings": {"loadBalance": "random"}`), "roundRobin, singleNode")

	before := c.yaml()
	c.edit(http.StatusOK, "PATCH connections/c->log", `"settings": {"loadBalance": null}`)
	c.edit(http.StatusOK, "PATCH processors/a", `"settings": {"primaryOnly": false}`)
	c.wants(c.yaml(), "!roundRobin", "!primaryOnly")
	last := c.revision()
	for _, revision := range []int{last - 1, last} {
		c.edit(http.StatusOK, "POST revisions/"+strconv.Itoa(revision)+"/revert", "")
	}
	if after := c.yaml(); after != before {
		t.Errorf("before:\n%s\nafter the undo:\n%s", before, after)
	}
}

func TestGroupingAndInsertingPlaceFlowFilesAsBefore(t *testing.T) {
	c := newClient(t, balancedFlow)
	before := c.yaml()
	c.edit(http.StatusOK, "POST groups", `"ids": ["log"]`)
	c.wants(c.yaml(), "{from: a, to: input-port}", "{from: b, to: input-port}", "{from: input-port, to: log, loadBalance: {attribute:",
		"{from: c, to: input-port-2}", "{from: input-port-2, to: log}")
	c.edit(http.StatusOK, "POST revisions/"+strconv.Itoa(c.revision())+"/revert", "")
	if after := c.yaml(); after != before {
		t.Errorf("before:\n%s\nafter the undo:\n%s", before, after)
	}
	c.edit(http.StatusOK, "POST processors", `"type": "UpdateAttribute", "connection": "a->log"`)
	c.wants(c.yaml(), "{from: a, to: update-attribute, loadBalance: {attribute:", "{from: update-attribute, to: log}")
}

func TestACopyTakesItsClusterSettingsAndTheirParameter(t *testing.T) {
	c := newClient(t, balancedFlow)
	copied := c.send(http.StatusOK, "POST flow/export", `{"ids": ["a", "log"]}`)
	c.wants(copied, "key: shop", "!other")

	other := newClient(t, "parameters: {key: region}\nprocessors: {z: {type: Funnel}}")
	other.edit(http.StatusOK, "POST flow/import", yamlMember(strings.TrimPrefix(copied, "version: 1\n")))
	other.wants(other.yaml(), "primaryOnly: true", "key-2: shop", "#{key-2}")
}
