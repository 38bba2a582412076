package main

import (
	"strings"
	"testing"
)

func TestLoadBalancingAndThePrimaryNodeAreSetInFormsAndShown(t *testing.T) {
	_, s := serveFlow(t, `version: 1
processors:
  make: {type: GenerateFlowFile, position: [0, 0]}
  log: {type: LogAttribute, terminate: [success], position: [400, 0]}
connections: [{from: make, to: log}]`)
	const strategy, attribute = `[data-key="strategy"] select`, `[data-key="attribute"]`
	b := openBrowser(t, s)
	has := func(want string) {
		t.Helper()
		if got := s.yaml(); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	b.doubleClick(queue("make->log"))
	b.sees(strategy)
	b.misses(attribute)
	b.choose(strategy, "attribute")
	b.sees(attribute + " .error|required")
	b.fill(attribute+" input", "shop")
	b.screenshots("balance")
	b.apply()
	has("loadBalance: {attribute: shop}")
	b.sees(queue("make->log") + ` .mark[title$="attribute shop"]`)

	b.doubleClick(node("make"))
	b.click(`[data-tab="general"]`)
	b.click(`[data-key="primaryOnly"] input`)
	b.screenshots("primary")
	b.apply()
	has("primaryOnly: true")
	b.sees(node("make") + ` .mark[title="Only on the primary node"]`)
	b.click(node("make"))
	b.sees("#inspector .settings|primaryOnly")
	b.sees("#inspector .settings|attribute shop")
	b.screenshots("marks")

	b.doubleClick(queue("make->log"))
	b.fill(`[data-key="expiration"] input`, "5 min")
	b.apply()
	has("loadBalance: {attribute: shop}")
	for _, step := range [][2]string{{"roundRobin", "to: log, loadBalance: roundRobin, queue"}, {"none", "to: log, queue"}} {
		b.doubleClick(queue("make->log"))
		b.choose(strategy, step[0])
		b.apply()
		has(step[1])
	}
	b.misses(queue("make->log") + " .mark")
}

func TestValidateWarnsOnlyOfAFlowThatIsMeantForACluster(t *testing.T) {
	const text = `version: 1
processors:
  read: {type: GetFile, properties: {inputDirectory: in}}
  once: {type: DetectDuplicate, terminate: [duplicate, non-duplicate]}
connections: [{from: read, to: once, loadBalance: roundRobin}]`
	f := newFolder(t)
	for balance, want := range map[string]string{"roundRobin": "Warning, in a cluster: flow.yaml:4: processor once: its input is spread round robin", "none": ""} {
		f.write("flow.yaml", strings.Replace(text, "roundRobin", balance, 1))
		var warnings strings.Builder
		c := f.command("validate", "flow.yaml")
		c.Stderr = &warnings
		if err := c.Run(); err != nil || !strings.HasPrefix(warnings.String(), want) || (want == "") != (warnings.Len() == 0) {
			t.Errorf("%s gave %v\n%s", balance, err, &warnings)
		}
	}
}
