package editor

import (
	"slices"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// walk visits every text in some settings.
func walk(settings []processors.Setting, visit func(text string)) {
	for _, s := range settings {
		visit(s.Value.Text)
		walk(s.Value.Fields, visit)
		for _, item := range s.Value.Items {
			walk([]processors.Setting{{Value: item}}, visit)
		}
	}
}

// mentions returns the names that a flow's processors and connections may refer
// to, directly or not: those of parameters and secrets, and any text that could name a service.
func mentions(d *flow.Definition, alsoServices bool) map[string]bool {
	seen := map[string]bool{}
	var visit func(string)
	visit = func(text string) {
		if seen[text] {
			return
		}
		seen[text] = true
		for _, name := range flow.References(text) {
			visit(name)
		}
		for _, p := range d.Parameters {
			if p.Name == text {
				visit(p.Value)
			}
		}
		for _, s := range d.Services {
			if s.ID == text {
				walk(slices.Concat(s.Properties, s.Dynamic), visit)
			}
		}
	}
	for _, p := range d.Processors {
		walk(slices.Concat(p.Properties, p.Dynamic, p.Schedule), visit)
	}
	for _, c := range d.Connections {
		walk(c.BackPressure, visit)
	}
	for i := 0; alsoServices && i < len(d.Services); i++ {
		visit(d.Services[i].ID)
	}
	return seen
}

// Extract returns some things as a flow of their own, with the connections between
// them and the parameters and services that they use.
func Extract(whole *flow.Definition, ids []string) (*flow.Definition, error) {
	wanted, err := within(whole, ids)
	if err != nil {
		return nil, err
	}
	d := whole.Clone()
	d.Name, d.Description = "", ""
	keepOnly(d, func(id string) bool { return wanted[id] })
	for _, n := range nodesOf(d) {
		if !wanted[*n.group] {
			*n.group = ""
		}
	}
	used := mentions(d, false)
	unused := func(p flow.Parameter) bool { return !used[p.Name] }
	d.Parameters, d.Secrets = slices.DeleteFunc(d.Parameters, unused), slices.DeleteFunc(d.Secrets, unused)
	d.Services = slices.DeleteFunc(d.Services, func(s flow.Service) bool { return !used[s.ID] })
	return d, nil
}

// Replace makes the flow another one.
func (c *Change) Replace(d *flow.Definition, summary string) { c.Definition, c.Summary = d, summary }

// Paste adds another flow's things to a group, with their top left corner at a
// point. They get new ids where theirs are taken. A parameter or service whose
// name the flow has already is used as it is there.
func (c *Change) Paste(d *flow.Definition, group string, at *flow.Point) error {
	if _, err := flow.Draft(d, c.editor.registry); err != nil {
		return err
	}
	newID, err := c.idMaker()
	if err != nil {
		return err
	}
	nodes, renamed := nodesOf(d), map[string]string{"": group}
	if len(nodes) == 0 {
		return Refusal("There is nothing in that flow to paste.")
	}
	var area box
	for _, n := range nodes {
		if renamed[n.id] = newID(n.id); *n.group == "" {
			area.add(*n.position)
			c.Created = append(c.Created, renamed[n.id])
		}
	}
	shifted := func(p flow.Point) flow.Point {
		if at == nil {
			return p
		}
		return flow.Point{X: p.X + at.X - area.min.X, Y: p.Y + at.Y - area.min.Y}
	}
	c.pasteConnections(d, renamed, shifted)
	for _, n := range nodes {
		if *n.group == "" && *n.position != nil {
			*n.position = new(shifted(**n.position))
		}
		*n.group = renamed[*n.group]
	}
	for _, g := range d.Groups {
		g.ID = renamed[g.ID]
		c.Groups = append(c.Groups, g)
	}
	for _, p := range d.Processors {
		p.ID = renamed[p.ID]
		c.Processors = append(c.Processors, p)
	}
	for _, l := range d.Labels {
		l.ID = renamed[l.ID]
		c.Labels = append(c.Labels, l)
	}
	c.pasteScope(d)
	c.Summary = "Paste " + c.describe(c.Created)
	return nil
}

func (c *Change) pasteConnections(d *flow.Definition, renamed map[string]string, shifted func(flow.Point) flow.Point) {
	levels := map[string]string{}
	for i := range d.Processors {
		_, levels[d.Processors[i].ID] = d.Levels(&d.Processors[i])
	}
	for _, old := range d.Connections {
		connection := c.link(renamed[old.From], renamed[old.To], old.Relationships)
		connection.BackPressure = old.BackPressure
		for _, bend := range old.Bends {
			if levels[old.From] == "" {
				bend = shifted(bend)
			}
			connection.Bends = append(connection.Bends, bend)
		}
	}
}

func (c *Change) pasteScope(d *flow.Definition) {
	known := func(p flow.Parameter) bool {
		return slices.ContainsFunc(slices.Concat(c.Parameters, c.Secrets), func(own flow.Parameter) bool { return own.Name == p.Name })
	}
	c.Parameters = append(c.Parameters, slices.DeleteFunc(d.Parameters, known)...)
	c.Secrets = append(c.Secrets, slices.DeleteFunc(d.Secrets, known)...)
	for _, s := range d.Services {
		if !slices.ContainsFunc(c.Services, func(own flow.Service) bool { return own.ID == s.ID }) {
			c.Services = append(c.Services, s)
		}
	}
}
