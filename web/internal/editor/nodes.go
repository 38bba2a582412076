package editor

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// A node is a processor, group or label, by reference to where it is drawn.
type node struct {
	id, name string
	group    *string
	position **flow.Point
}

func nodesOf(d *flow.Definition) (nodes []node) {
	for i := range d.Groups {
		g := &d.Groups[i]
		nodes = append(nodes, node{g.ID, cmp.Or(g.Name, g.ID), &g.Group, &g.Position})
	}
	for i := range d.Processors {
		p := &d.Processors[i]
		nodes = append(nodes, node{p.ID, cmp.Or(p.Name, p.ID), &p.Group, &p.Position})
	}
	for i := range d.Labels {
		l := &d.Labels[i]
		nodes = append(nodes, node{l.ID, "a label", &l.Group, &l.Position})
	}
	return nodes
}

func (c *Change) nameOf(id string) string {
	for _, n := range nodesOf(c.Definition) {
		if n.id == id {
			return n.name
		}
	}
	return id
}

func (c *Change) describe(ids []string) string {
	if len(ids) == 1 {
		return c.nameOf(ids[0])
	}
	return fmt.Sprintf("%d items", len(ids))
}

func (c *Change) processor(id string) *flow.Processor {
	if i := slices.IndexFunc(c.Processors, func(p flow.Processor) bool { return p.ID == id }); i >= 0 {
		return &c.Processors[i]
	}
	return nil
}

// place passes over ids that are gone.
func (c *Change) place(positions map[string]flow.Point) {
	for _, n := range nodesOf(c.Definition) {
		if at, given := positions[n.id]; given {
			*n.position = &at
		}
	}
}

// Move places things, and replaces the bends of connections.
func (c *Change) Move(positions map[string]flow.Point, bends map[string][]flow.Point) {
	c.place(positions)
	var moved []string
	for id := range positions {
		moved = append(moved, id)
	}
	if c.Summary = "Move " + c.describe(moved); moved == nil {
		c.Summary = "Bend a connection"
	}
	for i := range c.Connections {
		if points, given := bends[c.Connections[i].ID]; given {
			c.Connections[i].Bends = points
		}
	}
}

var (
	wordStart    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	numberedTail = regexp.MustCompile(`-\d+$`)
)

// idMaker returns a function that gives ids which the flow has never had, like the one that it is given.
func (c *Change) idMaker() (func(like string) string, error) {
	used, err := c.editor.repo.States(idsScope)
	for _, n := range nodesOf(c.Definition) {
		used[n.id] = nil
	}
	last := map[string]int{}
	return func(like string) string {
		id, stem := like, numberedTail.ReplaceAllString(like, "")
		for _, taken := used[id]; taken; _, taken = used[id] {
			last[stem] = max(last[stem], 1) + 1
			id = fmt.Sprintf("%s-%d", stem, last[stem])
		}
		used[id], c.newIDs = nil, append(c.newIDs, id)
		return id
	}, err
}

func slug(typeName string) string {
	return strings.ToLower(wordStart.ReplaceAllString(typeName, "$1-$2"))
}

// AddProcessor adds one with no settings, and returns its id.
func (c *Change) AddProcessor(typeName, group string, at *flow.Point) (string, error) {
	t, err := c.editor.registry.Lookup(typeName)
	if err != nil || t.IsService() {
		return "", Refusal(fmt.Sprintf("%q is not a type of processor.", typeName))
	}
	newID, err := c.idMaker()
	id := newID(slug(t.Type))
	c.Processors = append(c.Processors, flow.Processor{ID: id, Component: processors.Component{Type: t.Type}, Group: group, Position: at})
	c.Summary, c.Created = "Add "+id, []string{id}
	return id, err
}

// AddLabel adds a label.
func (c *Change) AddLabel(text, group string, at *flow.Point) error {
	newID, err := c.idMaker()
	id := newID("label")
	c.Labels = append(c.Labels, flow.Label{ID: id, Text: text, Group: group, Position: at})
	c.Summary, c.Created = "Add a label", []string{id}
	return err
}

// within returns the given things and all that lies in the groups among them.
func within(d *flow.Definition, ids []string) (map[string]bool, error) {
	set, nodes := map[string]bool{}, nodesOf(d)
	children := map[string][]string{}
	for _, n := range nodes {
		children[*n.group], set[n.id] = append(children[*n.group], n.id), false
	}
	for rest := slices.Clone(ids); len(rest) > 0; rest = rest[1:] {
		done, exists := set[rest[0]]
		if !exists {
			return nil, NotFound(fmt.Sprintf("%q in the flow", rest[0]))
		}
		if set[rest[0]] = true; !done {
			rest = append(rest, children[rest[0]]...)
		}
	}
	return set, nil
}

// keepOnly removes every thing that keep refuses, with its connections.
func keepOnly(d *flow.Definition, keep func(id string) bool) {
	d.Groups = slices.DeleteFunc(d.Groups, func(g flow.Group) bool { return !keep(g.ID) })
	d.Processors = slices.DeleteFunc(d.Processors, func(p flow.Processor) bool { return !keep(p.ID) })
	d.Labels = slices.DeleteFunc(d.Labels, func(l flow.Label) bool { return !keep(l.ID) })
	d.Connections = slices.DeleteFunc(d.Connections, func(c flow.Connection) bool { return !keep(c.From) || !keep(c.To) })
}

// Delete removes things with their connections and contents, and other connections.
func (c *Change) Delete(ids, connections []string) error {
	doomed, err := within(c.Definition, ids)
	if err != nil {
		return err
	}
	for _, id := range connections {
		connection := c.connection(id)
		if connection == nil {
			return NotFound(fmt.Sprintf("connection %q", id))
		}
		c.Summary = fmt.Sprintf("Delete the connection from %s to %s", c.nameOf(connection.From), c.nameOf(connection.To))
	}
	if len(ids) > 0 || len(connections) > 1 {
		c.Summary = "Delete " + c.describe(slices.Concat(ids, connections))
	}
	for id, gone := range doomed {
		if gone {
			c.newIDs = append(c.newIDs, id)
		}
	}
	keepOnly(c.Definition, func(id string) bool { return !doomed[id] })
	c.Connections = slices.DeleteFunc(c.Connections, func(other flow.Connection) bool { return slices.Contains(connections, other.ID) })
	return nil
}

// ValidProcessors returns the ids of those in a group, however deep, and the invalid ones too if asked.
func (e *Editor) ValidProcessors(group string, alsoInvalid bool) (ids []string, err error) {
	plan := e.engine.Plan()
	inside, err := within(plan.Definition, []string{group})
	for _, s := range plan.Steps {
		if inside[s.Definition.ID] && (alsoInvalid || s.Problems == nil && !s.Definition.Disabled) {
			ids = append(ids, s.Definition.ID)
		}
	}
	return ids, err
}
