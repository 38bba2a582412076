package editor

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// mentions returns the names that a flow's processors and connections may refer
// to, directly or not: those of parameters and secrets, and any text that could name a service.
func mentions(d *flow.Definition, alsoServices bool) map[string]bool {
	seen := map[string]bool{}
	var visit func(string)
	visitAll := func(settings ...[]processors.Setting) {
		walk(slices.Concat(settings...), func(text *string) { visit(*text) })
	}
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
				visitAll(s.Properties, s.Dynamic)
			}
		}
	}
	for _, p := range d.Processors {
		visitAll(p.Properties, p.Dynamic, p.Schedule, p.Retry)
	}
	for _, c := range d.Connections {
		visitAll(c.BackPressure, c.Queue)
		for _, name := range flow.References(c.LoadBalance.Attribute) {
			visit(name)
		}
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
// point. They get new ids where theirs are taken.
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
	c.pasteScope(d)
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
		connection.BackPressure, connection.Queue, connection.LoadBalance = old.BackPressure, old.Queue, old.LoadBalance
		for _, bend := range old.Bends {
			if levels[old.From] == "" {
				bend = shifted(bend)
			}
			connection.Bends = append(connection.Bends, bend)
		}
	}
}

// pasteScope adds d's parameters, secrets and services. One whose name the flow has
// with other settings gets a new name, so that what is pasted does what it did.
func (c *Change) pasteScope(d *flow.Definition) {
	// Renaming one changes those that refer to it, which may then differ as well.
	for again := true; again; {
		again = c.renameParameter(d) || c.renameService(d)
	}
	known := func(p flow.Parameter) bool { return hasParameter(c.Definition, p.Name) }
	c.Parameters = append(c.Parameters, slices.DeleteFunc(d.Parameters, known)...)
	c.Secrets = append(c.Secrets, slices.DeleteFunc(d.Secrets, known)...)
	c.Services = append(c.Services, slices.DeleteFunc(d.Services, func(s flow.Service) bool { return hasService(c.Definition, s.ID) })...)
}

func hasParameter(d *flow.Definition, name string) bool {
	return slices.ContainsFunc(slices.Concat(d.Parameters, d.Secrets), func(p flow.Parameter) bool { return p.Name == name })
}

func hasService(d *flow.Definition, id string) bool {
	return slices.ContainsFunc(d.Services, func(s flow.Service) bool { return s.ID == id })
}

func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

// renameParameter renames the first that clashes, and reports whether there was one.
func (c *Change) renameParameter(d *flow.Definition) bool {
	var clashing *flow.Parameter
	if i := slices.IndexFunc(d.Parameters, func(p flow.Parameter) bool {
		return hasParameter(c.Definition, p.Name) && !slices.Contains(c.Parameters, p)
	}); i >= 0 {
		clashing = &d.Parameters[i]
	} else if i = slices.IndexFunc(d.Secrets, func(s flow.Parameter) bool { return s.Value != "" && hasParameter(c.Definition, s.Name) }); i >= 0 {
		// Only an imported flow brings the value of a secret.
		clashing = &d.Secrets[i]
	} else {
		return false
	}
	rename(d, clashing, func(name string) bool { return hasParameter(c.Definition, name) })
	return true
}

// rename gives one of d's parameters or secrets a name that is free both there and elsewhere.
func rename(d *flow.Definition, clashing *flow.Parameter, isTaken func(name string) bool) {
	old := clashing.Name
	clashing.Name = freeName(old, func(name string) bool { return isTaken(name) || hasParameter(d, name) })
	reference := regexp.MustCompile(`#\{\s*['"]?` + regexp.QuoteMeta(old) + `['"]?\s*\}`)
	replace := func(text *string) { *text = reference.ReplaceAllLiteralString(*text, "#{"+clashing.Name+"}") }
	for j := range d.Parameters {
		replace(&d.Parameters[j].Value)
	}
	for _, s := range d.Services {
		walk(s.Properties, replace)
		walk(s.Dynamic, replace)
	}
	for _, p := range d.Processors {
		for _, settings := range [][]processors.Setting{p.Properties, p.Dynamic, p.Schedule, p.Retry} {
			walk(settings, replace)
		}
	}
	for i, connection := range d.Connections {
		walk(connection.BackPressure, replace)
		walk(connection.Queue, replace)
		replace(&d.Connections[i].LoadBalance.Attribute)
	}
}

func (c *Change) renameService(d *flow.Definition) bool {
	ours, theirs := c.Value().Get("services"), d.Value().Get("services")
	i := slices.IndexFunc(d.Services, func(s flow.Service) bool {
		return hasService(c.Definition, s.ID) && !ours.Get(s.ID).Equal(theirs.Get(s.ID))
	})
	if i < 0 {
		return false
	}
	old := d.Services[i].ID
	d.Services[i].ID = freeName(old, func(id string) bool { return hasService(c.Definition, id) || hasService(d, id) })
	rewriteProperties(d, c.editor.registry, func(p processors.Property, v *processors.Value) {
		if p.Kind == processors.ServiceKind && v.Text == old {
			v.Text = d.Services[i].ID
		}
	})
	return true
}
