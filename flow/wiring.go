package flow

import (
	"maps"
	"slices"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// relationships returns the given ones in their type's own spelling.
func (c *compiler) relationships(where string, line int, s *Step, given []string) (list []string) {
	if s.Type.Properties == nil {
		// The type is unknown.
		return given
	}
	known := make([]string, len(s.Type.Relationships))
	for i, r := range s.Type.Relationships {
		known[i] = r.Name
	}
	for _, name := range given {
		if i := names.Index(name, known); i < 0 {
			c.blame(s, where, "", problemf(line, "%s has no relationship %q%s", s.Type.Type, name, names.Hint(name, known)))
			c.suspects = append(c.suspects, s)
		} else if !slices.Contains(list, known[i]) {
			list = append(list, known[i])
		}
	}
	return list
}

func (c *compiler) end(where string, line int, key, id string) *Step {
	if s := c.steps[id]; s != nil {
		return s
	}
	known := slices.Sorted(maps.Keys(c.steps))
	switch {
	case id == "":
		c.refuse(where, line, "%s is missing; a connection is written as {from: a, to: b}", key)
	case c.nodes[id]:
		c.refuse(where, line, "%s: %q is not a processor; connect to a group through one of its ports", key, id)
	default:
		c.refuse(where, line, "%s: unknown processor %q%s", key, id, names.Hint(id, known))
		if nearest, likely := names.Nearest(id, known); likely {
			c.suspects = append(c.suspects, c.steps[nearest])
		}
	}
	return nil
}

// link returns nil for a connection that lacks an end. ids holds the line of each id so far.
func (c *compiler) link(connection *Connection, ids map[string]int) *Link {
	line, where := connection.Line, "connection "+connection.defaultID()
	l := &Link{ID: connection.ID, Definition: connection, Relationships: connection.Relationships}
	if l.From, l.To = c.end(where, line, "from", connection.From), c.end(where, line, "to", connection.To); l.From == nil || l.To == nil {
		c.suspects = append(c.suspects, l.From, l.To)
		return nil
	}
	c.blame(l.From, where, "backPressure", processors.Decode(c.builder, &l.BackPressure, connection.BackPressure, line)...)
	c.blame(l.From, where, "queue", processors.Decode(c.builder, &l.Queue, connection.Queue, line)...)
	c.loadBalance(l, where)
	if len(l.Relationships) == 0 {
		l.Relationships = []string{processors.Success}
	}
	l.Relationships = c.relationships(where, line, l.From, l.Relationships)
	for _, name := range l.Relationships {
		if l.From.Terminated[name] {
			c.blame(l.From, where, "", problemf(line, "%s of %s is both connected and terminated; take it out of terminate", name, connection.From))
		}
	}
	if twin, name := twinOf(l); twin != nil {
		c.refuse(where, line, "another connection takes %s from %s to %s already, so each FlowFile would arrive twice; remove one", name, connection.From, connection.To)
	} else if other, taken := ids[l.ID]; taken {
		c.refuse(where, line, "the connection on line %d has the id %q too; give one of them another id", other, l.ID)
	} else if l.ID != connection.defaultID() {
		c.checkID(where, line, l.ID)
	}
	ids[l.ID] = line
	_, from := c.plan.Definition.Levels(l.From.Definition)
	if to, _ := c.plan.Definition.Levels(l.To.Definition); !l.To.Type.TakesInput() {
		c.refuse(where, line, "%s is a source and takes no input", l.To.Type.Type)
	} else if from != to {
		c.refuse(where, line, "its ends lie in different groups; a connection enters a group at an %s, and leaves it from an %s", InputPort, OutputPort)
	}
	l.From.Out, l.To.In = append(l.From.Out, l), append(l.To.In, l)
	return l
}

// twinOf returns an earlier link with the same ends, and a relationship that both take.
func twinOf(l *Link) (twin *Link, relationship string) {
	for _, other := range l.From.Out {
		for _, name := range l.Relationships {
			if other.To == l.To && slices.Contains(other.Relationships, name) {
				return other, name
			}
		}
	}
	return nil, ""
}

func (c *compiler) checkWiring(s *Step) {
	if d := c.plan.Definition; s.Type.Junction || d.lacksConnections || d.misread["processor "+s.Definition.ID] || slices.Contains(c.suspects, s) {
		return
	}
	p := s.Definition
	where := "processor " + p.ID
	if len(s.In) == 0 && !s.Type.Source {
		c.blame(s, where, "", problemf(p.Line, "nothing leads to it; add a connection to %s", p.ID))
	}
	for _, r := range s.Type.Relationships {
		connected := slices.ContainsFunc(s.Out, func(l *Link) bool { return slices.Contains(l.Relationships, r.Name) })
		if !connected && !s.Terminated[r.Name] && !r.Optional && r.Name != processors.Failure {
			c.blame(s, where, "", problemf(p.Line, "the relationship %s leads nowhere; connect it, or drop its FlowFiles with terminate: [%[1]s]", r.Name))
		}
	}
}
