package flow

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/processors"
)

// Marshal writes the flow file. Keys come in a fixed order and everything else in
// the definition's, so a diff shows only what changed. Comments are not kept.
func (d *Definition) Marshal() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(toNode(d.Value(), false)), encoder.Close())
	return out.Bytes(), err
}

// Value returns what Marshal writes, as a tree.
func (d *Definition) Value() processors.Value {
	var parameters, services, groups, steps, labels object
	secrets := texts()
	for _, s := range d.Secrets {
		secrets.Items = append(secrets.Items, text(s.Name))
	}
	for _, g := range d.Groups {
		groups.set(g.ID, g.value())
	}
	for _, l := range d.Labels {
		labels.set(l.ID, l.value())
	}
	for _, p := range d.Parameters {
		parameters.set(p.Name, text(p.Value))
	}
	for _, s := range d.Services {
		var o object
		o.setText("type", s.Type)
		o.setSettings(s.Component)
		services.set(s.ID, o.value())
	}
	for _, p := range d.Processors {
		steps.set(p.ID, p.value())
	}
	connections := processors.Value{Shape: processors.List}
	for _, c := range d.Connections {
		connections.Items = append(connections.Items, c.value())
	}
	var root object
	root.setText("version", strconv.Itoa(version))
	root.setText("name", d.Name)
	root.setText("description", d.Description)
	root.setFilled("parameters", parameters.value())
	root.setFilled("secrets", secrets)
	root.setFilled("services", services.value())
	root.setFilled("groups", groups.value())
	root.setFilled("processors", steps.value())
	root.setFilled("connections", connections)
	root.setFilled("labels", labels.value())
	return root.value()
}

func (g Group) value() processors.Value {
	var o object
	o.setText("name", g.Name)
	o.setText("description", g.Description)
	o.setText("group", g.Group)
	o.setFilled("position", g.Position.value())
	return o.value()
}

func (l Label) value() processors.Value {
	var o object
	o.setText("text", l.Text)
	o.setText("group", l.Group)
	o.setFilled("position", l.Position.value())
	o.setFilled("size", l.Size.value())
	if l.FontSize > 0 {
		o.setText("fontSize", strconv.Itoa(l.FontSize))
	}
	o.setText("color", l.Color)
	return o.value()
}

func (p *Point) value() processors.Value {
	if p == nil {
		return processors.Value{}
	}
	return texts(strconv.Itoa(p.X), strconv.Itoa(p.Y))
}

func (p Processor) value() processors.Value {
	var o object
	o.setText("type", p.Type)
	o.setText("name", p.Name)
	o.setText("description", p.Description)
	if p.Disabled {
		o.setText("disabled", "true")
	}
	if p.PrimaryOnly {
		o.setText("primaryOnly", "true")
	}
	o.setSettings(p.Component)
	o.setFilled("schedule", object(p.Schedule).value())
	o.setFilled("retry", object(p.Retry).value())
	o.setFilled("terminate", texts(p.Terminate...))
	o.setText("group", p.Group)
	o.setFilled("position", p.Position.value())
	return o.value()
}

func (c Connection) value() processors.Value {
	var o object
	o.setText("from", c.From)
	o.setFilled("relationships", texts(c.Relationships...))
	o.setText("to", c.To)
	if c.ID != c.defaultID() {
		o.setText("id", c.ID)
	}
	if c.LoadBalance.Strategy != "" {
		o.set("loadBalance", c.LoadBalance.value())
	}
	o.setFilled("backPressure", object(c.BackPressure).value())
	o.setFilled("queue", object(c.Queue).value())
	bends := texts()
	for _, bend := range c.Bends {
		bends.Items = append(bends.Items, bend.value())
	}
	o.setFilled("bends", bends)
	return o.value()
}

type object []processors.Setting

func (o object) value() processors.Value {
	return processors.Value{Shape: processors.Object, Fields: o}
}

func (o *object) set(key string, v processors.Value) {
	*o = append(*o, processors.Setting{Key: key, Value: v})
}

func (o *object) setText(key, s string) {
	if s != "" {
		o.set(key, text(s))
	}
}

func (o *object) setFilled(key string, v processors.Value) {
	if len(v.Items)+len(v.Fields) > 0 {
		o.set(key, v)
	}
}

func (o *object) setSettings(c processors.Component) {
	o.setFilled("properties", object(c.Properties).value())
	o.setFilled("dynamic", object(c.Dynamic).value())
}

func text(s string) processors.Value { return processors.Value{Shape: processors.Scalar, Text: s} }

func texts(list ...string) processors.Value {
	v := processors.Value{Shape: processors.List}
	for _, s := range list {
		v.Items = append(v.Items, text(s))
	}
	return v
}

// toNode puts a list of plain values on one line, and likewise each row of any other list.
func toNode(v processors.Value, oneLine bool) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	switch v.Shape {
	case processors.Unset:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "~"}
	case processors.Scalar:
		return textNode(v.Text)
	case processors.List:
		node.Kind = yaml.SequenceNode
		oneLine = oneLine || !slices.ContainsFunc(v.Items, func(item processors.Value) bool { return item.Shape > processors.Scalar })
	}
	for _, item := range v.Items {
		node.Content = append(node.Content, toNode(item, true))
	}
	for _, field := range v.Fields {
		node.Content = append(node.Content, textNode(field.Key), toNode(field.Value, oneLine))
	}
	if oneLine {
		node.Style = yaml.FlowStyle
	}
	return node
}

// textNode leaves numbers and booleans bare, since every scalar is read as its text.
func textNode(s string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	// The library's block style does not survive space or line breaks at the start.
	if node.ShortTag() == "!!null" || s == "<<" || strings.TrimLeft(s, " \t\n") != s || strings.ContainsAny(s, "\t\r\u0085\u2028\u2029") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
