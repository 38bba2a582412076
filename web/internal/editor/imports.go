package editor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// Supply gives a flow that is about to be imported what it lacks: parameters and secrets by
// their names, and properties by the id of their processor or service and their path.
func Supply(d *flow.Definition, parameters map[string]string, properties map[string]map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		if !hasParameter(d, name) && !mentions(d, true)[name] {
			// It may be a secret's name with a slip in it, and would be stored in the clear.
			return Refusal(fmt.Sprintf("The file has no parameter or secret %q.", name))
		}
		d.SetParameter(name, parameters[name])
	}
	components := map[string]*processors.Component{}
	for i := range d.Services {
		components[d.Services[i].ID] = &d.Services[i].Component
	}
	for i := range d.Processors {
		components[d.Processors[i].ID] = &d.Processors[i].Component
	}
	for id, values := range properties {
		c := components[id]
		if c == nil {
			return Refusal(fmt.Sprintf("The file has no processor or service %q.", id))
		}
		for _, path := range slices.Sorted(maps.Keys(values)) {
			c.Properties = withProperty(processors.Value{Fields: c.Properties}, path, values[path]).Fields
		}
	}
	return nil
}

// withProperty follows a path such as "recordReader.schemaText" into a service that is made in place.
func withProperty(properties processors.Value, path, value string) processors.Value {
	key, rest, _ := strings.Cut(path, ".")
	if service := properties.Get(key); rest != "" && service.Shape == processors.Object {
		return with(properties, key, with(service, "properties", withProperty(service.Get("properties"), rest, value)))
	}
	return with(properties, path, text(value))
}

// IsolateSecrets renames those of another tool's flow whose names have been used here. It would otherwise
// be handed a password that was meant for something else, or overwrite one that undo cannot bring back.
func (c *Change) IsolateSecrets(d *flow.Definition) error {
	stored, err := c.editor.repo.States(secretsScope)
	isUsed := func(name string) bool { return stored[name] != nil || hasParameter(c.Definition, name) }
	for i := range d.Secrets {
		if isUsed(d.Secrets[i].Name) {
			rename(d, &d.Secrets[i], isUsed)
		}
	}
	return err
}

// Enclose moves all of a flow into a new group that has its name.
func Enclose(d *flow.Definition) {
	nodes, taken := nodesOf(d), map[string]bool{}
	for _, n := range nodes {
		taken[n.id] = true
	}
	id := freeName("imported", func(id string) bool { return taken[id] })
	for _, n := range nodes {
		*n.group = cmp.Or(*n.group, id)
	}
	if nodes != nil {
		d.Groups = slices.Insert(d.Groups, 0, flow.Group{ID: id, Name: d.Name, Description: d.Description, Position: &flow.Point{}})
	}
}
