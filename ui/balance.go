package ui

import (
	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

const primaryOnlyLabel = "Only on the primary node"

func primaryOnlyField(p *flow.Processor) field {
	f := switchField("primaryOnly", "In a cluster it runs on one node at a time, and its input is taken there.", p.PrimaryOnly)
	f.label = primaryOnlyLabel
	return f
}

// balanceFields are the two controls that the script joins into a connection's loadBalance.
func balanceFields(b flow.LoadBalance) []field {
	strategy := textField("strategy", "", "", string(b.Strategy))
	strategy.Kind, strategy.Default, strategy.Choices = processors.ChoiceKind, "none", []processors.Choice{
		{Value: "none", Label: "Stay on the node"},
		{Value: string(flow.RoundRobin), Label: "Round robin, to the nodes that have room"},
		{Value: string(flow.ByAttribute), Label: "By attribute"},
		{Value: string(flow.SingleNode), Label: "All to a single node"},
	}
	attribute := textField("attribute", "The name of an attribute. FlowFiles with the same value go to the same node.", "", b.Attribute)
	attribute.Required, attribute.When = true, "strategy="+string(flow.ByAttribute)
	return []field{strategy, attribute}
}

// balancing says where a link takes its FlowFiles in a cluster, or is empty if it has no loadBalance.
func balancing(l *flow.Link) string {
	switch b := l.LoadBalance; {
	case b.Strategy == "":
		return ""
	case l.To.Definition.PrimaryOnly:
		return "Not load balanced: it leads to a processor on the primary node"
	case b.Strategy == flow.ByAttribute:
		return "Load balanced by the attribute " + b.Attribute
	case b.Strategy == flow.SingleNode:
		return "Load balanced to a single node"
	}
	return "Load balanced round robin"
}
