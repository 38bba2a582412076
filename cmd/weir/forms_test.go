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
