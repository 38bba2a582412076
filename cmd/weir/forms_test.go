package main

import (
	"strings"
	"testing"
)

func TestApplyChangesOnlyTheFieldsThatWereTouched(t *testing.T) {
	_, s := serveFlow(t, `version: 1
parameters: {unique: "false"}
processors:
  make:
    type: GenerateFlowFile
    properties: {customText: "a\r\nb\r\n", mimeType: " two\nlines ", uniqueFlowFiles: "#{unique}"}
    dynamic: {note: "x\r\ny"}
    terminate: [success]
    position: [0, 0]`)
	before := s.yaml()
	b := openBrowser(t, s)
	b.doubleClick(node("make"))
	b.sees("#sheet .preview|a")
	b.screenshots("source")
	b.fill(`[data-key="batchSize"] input`, "2")
	b.apply()
	after, _ := strings.CutSuffix(s.yaml(), "\n")
	lines := strings.Split(after, "\n")
	for _, line := range lines {
		if !strings.Contains(before, line+"\n") && strings.TrimSpace(line) != "batchSize: 2" {
			t.Errorf("the line %q is new in\n%s", line, after)
		}
	}
	if len(lines) != strings.Count(before, "\n")+1 {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestRetryCronAndQueueOrderAreSetInForms(t *testing.T) {
	_, s := serveFlow(t, `version: 1
processors:
  make: {type: GenerateFlowFile, position: [0, 0]}
  log: {type: LogAttribute, terminate: [success], position: [400, 0]}
connections: [{from: make, to: log}]`)
	b := openBrowser(t, s)
	b.doubleClick(queue("make->log"))
	b.click(`[data-key="prioritizers"] [data-row="add"]`)
	b.choose(`[data-key="prioritizers"] li select`, "newestFirst")
	b.fill(`[data-key="expiration"] input`, "5 min")
	b.screenshots("queue")
	b.apply()
	b.doubleClick(node("log"))
	b.click(`[data-tab="general"]`)
	b.click(`[data-key="disabled"] input`)
	b.fill(`[data-key="cron"] input`, "0 30 6 ? * MON-FRI")
	b.click(`[data-key="retry"] input[value="success"]`)
	b.screenshots("schedule")
	b.apply()
	b.sees(node("log") + `[data-state="disabled"]`)
	b.screenshots("disabled")
	got := strings.Join(strings.Fields(s.yaml()), " ")
	for _, want := range []string{"disabled: true schedule: cron: 0 30 6 ? * MON-FRI retry: relationships: [success]", "queue: {prioritizers: [{order: newestFirst}], expiration: 5 min}"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}
