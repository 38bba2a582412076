package editor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

func (c *Change) connection(id string) *flow.Connection {
	if i := slices.IndexFunc(c.Connections, func(other flow.Connection) bool { return other.ID == id }); i >= 0 {
		return &c.Connections[i]
	}
	return nil
}

// connectionID passes over the id of a deleted connection that still holds FlowFiles.
func (c *Change) connectionID(from, to string) string {
	id := from + "->" + to
	for n := 2; c.connection(id) != nil || c.status.Queues[id].Count > 0; n++ {
		id = fmt.Sprintf("%s->%s:%d", from, to, n)
	}
	return id
}

func (c *Change) link(from, to string, relationships []string) *flow.Connection {
	c.Connections = append(c.Connections, flow.Connection{ID: c.connectionID(from, to), From: from, To: to, Relationships: unlessDefault(relationships)})
	return &c.Connections[len(c.Connections)-1]
}

func unlessDefault(relationships []string) []string {
	if slices.Equal(relationships, []string{processors.Success}) {
		return nil
	}
	return relationships
}

// unterminate stops dropping the relationships that a connection takes.
func (c *Change) unterminate(connection *flow.Connection) {
	taken := connection.Relationships
	if len(taken) == 0 {
		taken = []string{processors.Success}
	}
	if p := c.processor(connection.From); p != nil {
		p.Terminate = slices.DeleteFunc(slices.Clone(p.Terminate), func(name string) bool { return names.Index(name, taken) >= 0 })
	}
}

// Connect adds a connection.
func (c *Change) Connect(from, to string, relationships []string) {
	connection := c.link(from, to, relationships)
	c.unterminate(connection)
	c.Summary, c.Created = fmt.Sprintf("Connect %s to %s", c.nameOf(from), c.nameOf(to)), []string{connection.ID}
}

// reattach gives a connection other ends. It keeps its id, and so its queue, if that may hold FlowFiles.
func (c *Change) reattach(connection *flow.Connection, from, to string) {
	if c.status.Queues[connection.ID].Count == 0 && c.status.Processors[connection.From].State != engine.Running {
		connection.ID = c.connectionID(from, to)
	}
	connection.From, connection.To, connection.Bends = from, to, nil
}

// Insert puts a processor into a connection. What is queued there then goes to that processor.
// Load balancing stays in front of it, which places the FlowFiles for what follows as well.
func (c *Change) Insert(id, connectionID string) error {
	p, connection := c.processor(id), c.connection(connectionID)
	if p == nil || connection == nil {
		return NotFound("such processor or connection")
	}
	_, t, _ := (&processors.Builder{Registry: c.editor.registry}).Processor(p.Component)
	if t == nil || t.Source || len(t.Relationships) == 0 || connection.From == id || connection.To == id {
		return Refusal(c.nameOf(id) + " cannot go into that connection.")
	}
	to := connection.To
	c.Summary = fmt.Sprintf("Insert %s between %s and %s", c.nameOf(id), c.nameOf(connection.From), c.nameOf(to))
	c.makeRoom(p, c.processor(connection.From), c.processor(to))
	c.reattach(connection, connection.From, id)
	limits := connection.BackPressure
	onward := c.link(id, to, []string{t.Relationships[0].Name})
	onward.BackPressure = limits
	c.unterminate(onward)
	return nil
}

// The distances between the corners of neighbouring nodes.
const columnWidth, rowHeight = 400, 120

// makeRoom moves what lies after a processor to the right, if it was dropped between two that are too close for it.
func (c *Change) makeRoom(p, from, to *flow.Processor) {
	var ends box
	ends.add(from.Position)
	ends.add(to.Position)
	if p.Position == nil || from.Position == nil || to.Position == nil || from.Group != p.Group || to.Group != p.Group {
		return
	}
	gap, border := to.Position.X-from.Position.X, to.Position.X
	if gap <= columnWidth/2 || gap >= 2*columnWidth || ends.max.Y-ends.min.Y > 2*rowHeight {
		return
	}
	for _, n := range nodesOf(c.Definition) {
		if at := *n.position; *n.group == p.Group && at != nil && at.X >= border {
			*n.position = &flow.Point{X: at.X + 2*columnWidth - gap, Y: at.Y}
		}
	}
	p.Position = &flow.Point{X: from.Position.X + columnWidth, Y: snapped((ends.min.Y + ends.max.Y) / 2)}
	if t, err := c.editor.registry.Lookup(p.Type); err == nil && t.Junction {
		// It is half as high as the others.
		p.Position.Y += grid
	}
}

// Group makes a group in parent from things that lie there, which may be none. It
// adds a port for each processor that a connection leads to across the new border.
func (c *Change) Group(ids []string, name, parent string, at *flow.Point) error {
	inside, err := within(c.Definition, ids)
	newID, idErr := c.idMaker()
	if err = cmp.Or(err, idErr); err != nil {
		return err
	}
	g := flow.Group{ID: newID("group"), Name: name, Group: parent, Position: at}
	var area box
	for _, n := range nodesOf(c.Definition) {
		if !slices.Contains(ids, n.id) {
			continue
		}
		if p := c.processor(n.id); *n.group != parent || p != nil && parent != "" && isPort(p) {
			return Refusal(n.name + " cannot be grouped: it is a port, or lies in another group.")
		}
		*n.group = g.ID
		area.add(*n.position)
	}
	if g.Position == nil && area.filled {
		g.Position = &flow.Point{X: snapped((area.min.X + area.max.X) / 2), Y: snapped((area.min.Y + area.max.Y) / 2)}
	}
	c.Groups = append(c.Groups, g)
	c.Summary, c.Created = "Group "+c.describe(ids), []string{g.ID}
	if len(ids) == 0 {
		c.Summary = "Add a group"
	}
	c.addPorts(g.ID, inside, area, newID)
	return nil
}

func isPort(p *flow.Processor) bool {
	return names.Index(p.Type, []string{flow.InputPort, flow.OutputPort}) >= 0
}

// addPorts keeps each old queue on the way to its old end, so that its FlowFiles go where they were going.
func (c *Change) addPorts(group string, inside map[string]bool, area box, newID func(string) string) {
	// Connections share a port only if they are balanced alike, which the way from the port then does for all.
	type way struct {
		to      string
		balance flow.LoadBalance
	}
	ports, rows := map[way]string{}, map[string]int{}
	for i := range len(c.Connections) {
		old := c.Connections[i]
		if inside[old.From] == inside[old.To] {
			continue
		}
		onward := way{old.To, old.LoadBalance}
		port, exists := ports[onward]
		if !exists {
			kind, x := flow.OutputPort, area.max.X+columnWidth
			if inside[old.To] {
				kind, x = flow.InputPort, area.min.X-columnWidth
			}
			p := flow.Processor{ID: newID(slug(kind)), Name: "To " + c.nameOf(old.To), Component: processors.Component{Type: kind}, Group: group}
			if area.filled {
				p.Position = &flow.Point{X: x, Y: area.min.Y + rows[kind]*rowHeight + grid}
			}
			rows[kind]++
			port, ports[onward], c.Processors = p.ID, p.ID, append(c.Processors, p)
		}
		if exists {
			c.reattach(&c.Connections[i], old.From, port)
			c.Connections[i].LoadBalance = flow.LoadBalance{}
			continue
		}
		c.reattach(&c.Connections[i], port, old.To)
		c.Connections[i].Relationships = nil
		c.link(old.From, port, old.Relationships).BackPressure = old.BackPressure
	}
}

// A box is the extent of some positions.
type box struct {
	min, max flow.Point
	filled   bool
}

func (b *box) add(p *flow.Point) {
	if p == nil {
		return
	}
	if !b.filled {
		*b = box{*p, *p, true}
	}
	b.min = flow.Point{X: min(b.min.X, p.X), Y: min(b.min.Y, p.Y)}
	b.max = flow.Point{X: max(b.max.X, p.X), Y: max(b.max.Y, p.Y)}
}

const grid = 20

func snapped(n int) int { return n / grid * grid }
