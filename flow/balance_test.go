package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors/all"
)

func balanced(processor, connection string) string {
	return fmt.Sprintf(`version: 1
parameters: {key: customer, blank: " ", formula: "${a}"}
secrets: [password]
processors:
  make: {type: GenerateFlowFile, %s}
  log: {type: LogAttribute, terminate: [success]}
connections:
  - {from: make, to: log, %s}`, processor, connection)
}

func TestLoadBalanceIsReadAsTypedAndWrittenBack(t *testing.T) {
	byCustomer := flow.LoadBalance{Strategy: flow.ByAttribute, Attribute: "customer"}
	for _, test := range []struct {
		typed, written string
		want           flow.LoadBalance
	}{
		{"loadBalance: roundRobin", ", loadBalance: roundRobin", flow.LoadBalance{Strategy: flow.RoundRobin}},
		{"Load Balance: Round robin", ", loadBalance: roundRobin", flow.LoadBalance{Strategy: flow.RoundRobin}},
		{"load_balance: ROUND_ROBIN", ", loadBalance: roundRobin", flow.LoadBalance{Strategy: flow.RoundRobin}},
		{"loadbalance: single-node", ", loadBalance: singleNode", flow.LoadBalance{Strategy: flow.SingleNode}},
		{"loadBalance: {Attribute: customer}", ", loadBalance: {attribute: customer}", byCustomer},
		{`loadBalance: {attribute: "#{key}"}`, `, loadBalance: {attribute: '#{key}'}`, byCustomer},
		{"loadBalance: {attribute: 007}", ", loadBalance: {attribute: 007}", flow.LoadBalance{Strategy: flow.ByAttribute, Attribute: "007"}},
		{"loadBalance: None", "", flow.LoadBalance{}},
		{"loadBalance: ~", "", flow.LoadBalance{}},
	} {
		plan, err := load(balanced("", test.typed))
		if err != nil {
			t.Errorf("%s: %v", test.typed, err)
			continue
		}
		text, _ := plan.Definition.Marshal()
		if got := plan.Links[0].LoadBalance; got != test.want || !strings.Contains(strings.ReplaceAll(string(text), `"`, "'"), "{from: make, to: log"+test.written+"}") {
			t.Errorf("%s gave %+v, and is written as\n%s", test.typed, got, text)
		}
		if again, err := load(string(text)); err != nil || again.Links[0].LoadBalance != test.want {
			t.Errorf("%s does not survive writing: %v\n%s", test.typed, err, text)
		}
	}
}

func TestPrimaryOnlyIsReadAsTypedAndWrittenBack(t *testing.T) {
	for typed, want := range map[string]bool{"primaryOnly: true": true, "Primary Only: True": true, "primary_only: false": false, "": false} {
		plan, err := load(balanced(typed, ""))
		if err != nil {
			t.Errorf("%s: %v", typed, err)
			continue
		}
		text, _ := plan.Definition.Marshal()
		if plan.Steps[0].Definition.PrimaryOnly != want || strings.Contains(string(text), "primaryOnly") != want {
			t.Errorf("%s is written as\n%s", typed, text)
		}
	}
}

func TestABadClusterSettingIsReportedOnce(t *testing.T) {
	for _, test := range []struct{ processor, connection, want string }{
		{"primaryOnly: perhaps", "", ":5: processor make: primaryOnly"},
		{"primaryOnly: [true]", "", ":5: processor make: primaryOnly"},
		{"", "loadBalance: roundRobbin", "did you mean roundRobin?"},
		{"", "loadBalance: true", "is roundRobin, singleNode or {attribute: NAME}"},
		{"", "loadBalance: attribute", "is roundRobin, singleNode or {attribute: NAME}"},
		{"", "loadBalance: [roundRobin]", "is roundRobin, singleNode or {attribute: NAME}"},
		{"", "loadBalance: {atribute: a}", `did you mean "attribute"?`},
		{"", "loadBalance: {attribute: [a, b]}", "must be one value"},
		{"", "loadBalance: {}", ":8: connection make->log: loadBalance.attribute: it is required"},
		{"", `loadBalance: {attribute: "#{blank}"}`, "it is required"},
		{"", `loadBalance: {attribute: "#{kye}"}`, "kye"},
		{"", `loadBalance: {attribute: "#{password}"}`, "secret"},
		{"", `loadBalance: {attribute: "${customer}"}`, "not an expression"},
		{"", `loadBalance: {attribute: "#{formula}"}`, "not an expression"},
	} {
		_, err := load(balanced(test.processor, test.connection))
		if text := fmt.Sprint(err); !strings.Contains(text, test.want) || strings.Contains(text, "\n") {
			t.Errorf("%s%s gave %s, want %s", test.processor, test.connection, text, test.want)
		}
	}
}

func TestADraftKeepsAnAttributeThatIsNotNamedYet(t *testing.T) {
	d, _ := flow.Parse("f", []byte(balanced("", `loadBalance: {attribute: ""}`)))
	again, err := flow.FromValue("f", d.Value())
	if err != nil {
		t.Fatal(err)
	}
	if plan, err := flow.Draft(again, all.Registry()); err != nil || plan.Steps[0].Problems == nil || plan.Links[0].LoadBalance.Strategy != flow.ByAttribute {
		t.Errorf("got %v, %+v", err, plan)
	}
}
