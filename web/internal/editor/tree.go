package editor

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// The parts of a flow file that hold things by their ids.
const (
	Processors  = "processors"
	Connections = "connections"
	Groups      = "groups"
	Labels      = "labels"
	secrets     = "secrets"
)

func text(s string) processors.Value { return processors.Value{Shape: processors.Scalar, Text: s} }

// with returns an object with one key set, or removed if v is unset.
func with(object processors.Value, key string, v processors.Value) processors.Value {
	fields := slices.Clone(object.Fields)
	switch i := slices.IndexFunc(fields, func(s processors.Setting) bool { return s.Key == key }); {
	case v.Shape == processors.Unset && i >= 0:
		fields = slices.Delete(fields, i, i+1)
	case i >= 0:
		fields[i].Value = v
	case v.Shape != processors.Unset:
		fields = append(fields, processors.Setting{Key: key, Value: v})
	}
	return processors.Value{Shape: processors.Object, Fields: fields}
}

// keyed returns a flow as a tree in which every part is an object, so that each thing has a path.
func keyed(d *flow.Definition) processors.Value {
	root := d.Value()
	var connections, names []processors.Setting
	for i, item := range root.Get(Connections).Items {
		connections = append(connections, processors.Setting{Key: d.Connections[i].ID, Value: with(item, "id", processors.Value{})})
	}
	for _, s := range d.Secrets {
		names = append(names, processors.Setting{Key: s.Name, Value: text("")})
	}
	parts := map[string][]processors.Setting{Connections: connections, secrets: names}
	for _, part := range []string{"parameters", "services", Groups, Processors, Labels} {
		parts[part] = root.Get(part).Fields
	}
	for _, part := range []string{"parameters", secrets, "services", Groups, Processors, Connections, Labels} {
		root = with(root, part, processors.Value{Shape: processors.Object, Fields: parts[part]})
	}
	return root
}

// setKeyed is the reverse of keyed. A secret whose text is not empty gets that value.
func (c *Change) setKeyed(root processors.Value) error {
	connections, names := processors.Value{Shape: processors.List}, processors.Value{Shape: processors.List}
	for _, s := range root.Get(Connections).Fields {
		connections.Items = append(connections.Items, with(s.Value, "id", text(s.Key)))
	}
	given := root.Get(secrets)
	for _, s := range given.Fields {
		names.Items = append(names.Items, text(s.Key))
	}
	if given.Shape == processors.List {
		names = given
	}
	d, err := flow.FromValue("", with(with(root, Connections, connections), secrets, names))
	if err != nil {
		return err
	}
	for i, s := range given.Fields {
		d.Secrets[i].Value = s.Value.Text
	}
	c.Definition = d
	return nil
}

func patched(object, patch processors.Value) processors.Value {
	for _, s := range patch.Fields {
		object = with(object, s.Key, s.Value)
	}
	return object
}

// Update replaces the keys that patch has in one thing of a part, as they stand in a flow file. An unset one is removed.
func (c *Change) Update(part, id string, patch processors.Value) error {
	root := keyed(c.Definition)
	old := root.Get(part).Get(id)
	if old.Shape == processors.Unset {
		return NotFound(fmt.Sprintf("%q among the %s", id, part))
	}
	if err := c.setKeyed(with(root, part, with(root.Get(part), id, patched(old, patch)))); err != nil {
		return err
	}
	c.Summary = "Change " + c.nameOf(id)
	if newType := patch.Get("type").Text; newType != "" && newType != old.Get("type").Text {
		c.Summary = fmt.Sprintf("Turn %s into %s", c.nameOf(id), newType)
	}
	if part == Connections {
		connection := c.connection(id)
		c.Summary = fmt.Sprintf("Change the connection from %s to %s", c.nameOf(connection.From), c.nameOf(connection.To))
		connection.Relationships = unlessDefault(connection.Relationships)
		c.unterminate(connection)
	}
	return nil
}

// UpdateFlow is Update for the flow's own keys. secrets maps each name to a new value, or to "" to keep the old.
func (c *Change) UpdateFlow(patch processors.Value) error {
	if _, problems := patch.Pick("name", "description", "parameters", secrets, "services"); problems != nil {
		return Refusal(problems[0].Message)
	}
	c.Summary = "Change the flow's settings"
	return c.setKeyed(patched(keyed(c.Definition), patch))
}
