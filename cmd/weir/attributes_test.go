package main

import (
	"net/http"
	"strings"
	"testing"
)

const counted = `version: 1
processors:
  make: {type: GenerateFlowFile, properties: {batchSize: 3}, position: [0, 0]}
  tag:
    type: UpdateAttribute
    properties:
      rules: [{name: all, conditions: ["${uuid:notNull()}"], actions: [{attribute: kind, value: "<b>orders"}]}]
    position: [0, 200]
  count: {type: UpdateCounter, properties: {counterName: "${kind}", delta: 500}, terminate: [success], position: [0, 400]}
connections: [{from: make, to: tag}, {from: tag, to: count}]
`

func TestCountersAppearInTheSidePanel(t *testing.T) {
	_, s := serveFlow(t, counted)
	b := openBrowser(t, s)
	b.click(node("count"))
	b.sees("#inspector .settings")
	s.call(http.MethodPost, "processors/count/start", "", nil)
	s.call(http.MethodPost, "processors/tag/start", "", nil)
	s.call(http.MethodPost, "processors/make/start", "", nil)
	b.sees(".counters dt|<b>orders")
	b.sees(".counters dd|1,500")
	b.screenshots("counters")
}

func TestRulesAreEditedInTheForm(t *testing.T) {
	_, s := serveFlow(t, counted)
	b := openBrowser(t, s)
	b.doubleClick(node("tag"))
	b.click(`[data-tab="advanced"]`)
	// The form may still move until its first preview has come.
	b.sees(".preview .changed|kind")
	b.click(`[data-key="actions"] [data-row="add"]`)
	b.fill(`[data-key="actions"] li:last-child [data-key="attribute"] input`, "size")
	b.fill(`[data-key="actions"] li:last-child [data-key="value"] input`, "large")
	b.sees(".preview .changed|sizelarge")
	b.sees(".preview .outputs|The content is empty")
	b.screenshots("rules")
	b.apply()
	text := s.yaml()
	for _, want := range []string{"${uuid:notNull()}", "<b>orders", "attribute: size", "value: large"} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is missing from\n%s", want, text)
		}
	}
}
