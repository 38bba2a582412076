package main

import (
	"strings"
	"testing"
)

func TestFormsCompleteExpressionsAndShowTheirValues(t *testing.T) {
	_, s := serveFlow(t, `version: 1
processors:
  make: {type: GenerateFlowFile, properties: {customText: hello}, dynamic: {customer name: Ada, total: "41"}, position: [0, 0]}
  set:
    type: UpdateAttribute
    dynamic: {greeting: "", next: "${total:plus(1)}", slip: "${totl}", share: "${total:divide(0)}"}
    position: [350, 0]
  put: {type: PutFile, properties: {directory: out}, terminate: [success], position: [700, 0]}
connections: [{from: make, to: set}, {from: set, to: put}]`)
	const first = `[data-key="dynamic"] .pair:first-child `
	b := openBrowser(t, s)
	b.doubleClick(node("set"))
	b.sees(".evaluated code|42")
	b.sees(".evaluated|Not set here: totl")
	b.sees(".evaluated .failed|division by zero")
	b.fill(first+"textarea", "Dear ${cust")
	b.sees("#suggestions|customer nameAda")
	b.shortcut("Enter")
	b.press(":to")
	b.sees("#suggestions|toUpper()")
	b.screenshots("functions")
	b.press("Up")
	b.shortcut("Enter")
	b.press(":appe")
	b.shortcut("Enter")
	b.press("':")
	b.misses("#suggestions")
	b.press("'")
	b.sees(first + ".evaluated|Dear ADA:")
	b.screenshots("values")
	b.click(`[data-key="dynamic"] .pair:last-child [data-row="remove"]`)
	b.apply()
	if want := "Dear ${'customer name':toUpper():append(':')}"; !strings.Contains(s.yaml(), want) {
		t.Errorf("%s lacks %s", s.yaml(), want)
	}

	b.doubleClick(node("put"))
	b.fill(`[data-key="directory"] input`, "out/${ne")
	b.sees("#suggestions|next42")
	b.screenshots("attributes")
	b.click("#suggestions li|next42")
	b.sees(".evaluated code|out/42")
	b.press(":trm()")
	b.sees(`[data-key="directory"] .error|did you mean "trim"?`)
	b.misses(".evaluated")
}
