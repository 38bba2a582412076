package flow

import (
	"strings"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// A Strategy says to which node of a cluster a connection takes each FlowFile.
type Strategy string

// The strategies. The empty one leaves each FlowFile on its node.
const (
	RoundRobin  Strategy = "roundRobin"
	SingleNode  Strategy = "singleNode"
	ByAttribute Strategy = "attribute"
)

// LoadBalance spreads a connection's FlowFiles over a cluster. Outside one it has no effect.
type LoadBalance struct {
	Strategy Strategy
	// Attribute is the name of the one whose value decides, for ByAttribute.
	Attribute string
}

func (b LoadBalance) value() processors.Value {
	if b.Strategy == ByAttribute {
		return object{{Key: string(ByAttribute), Value: text(b.Attribute)}}.value()
	}
	return text(string(b.Strategy))
}

func (p *parser) loadBalance(where string, v processors.Value) LoadBalance {
	switch v.Shape {
	case processors.Unset:
		return LoadBalance{}
	case processors.Object:
		before := len(p.problems)
		name := p.text(where, "loadBalance.attribute", p.pick(where, v, string(ByAttribute))[0])
		if len(p.problems) > before {
			// Compile would report the name as missing too.
			return LoadBalance{}
		}
		return LoadBalance{ByAttribute, name}
	}
	known := []string{string(RoundRobin), string(SingleNode), "none"}
	switch i := names.Index(v.Text, known); {
	case i < 0:
		hint := ""
		if nearest, likely := names.Nearest(v.Text, known); likely {
			hint = "; did you mean " + nearest + "?"
		}
		p.addf(where, v.Line, "loadBalance is roundRobin, singleNode or {attribute: NAME}%s", hint)
	case known[i] != "none":
		return LoadBalance{Strategy: Strategy(known[i])}
	}
	return LoadBalance{}
}

func (c *compiler) loadBalance(l *Link, where string) {
	l.LoadBalance = l.Definition.LoadBalance
	if l.LoadBalance.Strategy != ByAttribute {
		return
	}
	line := l.Definition.Line
	name, err := c.builder.Expand(l.LoadBalance.Attribute)
	switch l.LoadBalance.Attribute = name; {
	case err != nil:
		c.blame(l.From, where, "loadBalance.attribute", problemf(line, "%v", err))
	case strings.TrimSpace(name) == "":
		c.blame(l.From, where, "loadBalance.attribute", problemf(line, "it is required"))
	case strings.Contains(name, "${"):
		c.blame(l.From, where, "loadBalance.attribute", problemf(line, "give an attribute's name, not an expression; UpdateAttribute can work one out first"))
	}
}
