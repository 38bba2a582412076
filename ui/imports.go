package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// A proposal is another tool's flow that has not been added yet.
type proposal struct {
	Flow
	report *flow.Report
	// converted has the report's processors and services by their ids.
	converted map[string]flow.Converted
	// canAdd is set if there is a flow already.
	canAdd bool
}

// ImportReport is the form that comes before an import. f is the flow that would be added to current.
func ImportReport(f Flow, report *flow.Report, current *flow.Definition) templ.Component {
	p := &proposal{f, report, map[string]flow.Converted{}, len(current.Processors)+len(current.Groups)+len(current.Labels) > 0}
	for _, c := range slices.Concat(report.Processors, report.Services) {
		p.converted[c.ID] = c
	}
	return importView(p)
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (p *proposal) summary() string {
	parts := []string{counted(len(p.report.Processors), "processor"), counted(p.report.Connections, "connection")}
	if n := len(p.Definition.Groups); n > 0 {
		parts = append(parts, counted(n, "group"))
	}
	return p.Definition.File + " · " + strings.Join(parts, ", ")
}

// scenes returns the top of the flow, and then every group.
func (p *proposal) scenes() []*scene {
	list := []*scene{newScene(p.Flow, "")}
	for _, g := range p.Definition.Groups {
		list = append(list, newScene(p.Flow, g.ID))
	}
	return list
}

// isLarge says whether it is better added as a group than loose.
func (p *proposal) isLarge() bool {
	const few = 4
	top := newScene(p.Flow, "")
	return len(top.steps)+len(top.groups)+len(top.labels) > few
}

// supports are the degrees of support, the worst first.
func supports() []flow.Support { return []flow.Support{flow.Unsupported, flow.Partial, flow.Supported} }

func withSupport(list []flow.Converted, status flow.Support) []flow.Converted {
	return slices.DeleteFunc(slices.Clone(list), func(c flow.Converted) bool { return c.Status != status })
}

// supportOf returns the worst status in a group, and says how many processors have it.
func (p *proposal) supportOf(g *groupNode) (flow.Support, string) {
	counts := map[flow.Support]int{}
	for _, id := range g.members {
		counts[p.converted[id].Status]++
	}
	for _, status := range supports() {
		if counts[status] > 0 {
			return status, fmt.Sprintf("%d of %d %s", counts[status], len(g.members), status)
		}
	}
	return "", "No processors"
}

// typeOf is empty where the name or a note tells the type.
func typeOf(c flow.Converted) string {
	switch {
	case c.Was != "":
		return c.Was + " → " + c.Type
	case c.Name == c.Type, c.Status == flow.Unsupported && strings.Contains(strings.Join(c.Notes, ""), c.Type):
		return ""
	}
	return c.Type
}

// A caution is the warnings of one kind.
type caution struct {
	title    string
	warnings []flow.Warning
}

func (c caution) hosts() string {
	var all []string
	for _, w := range c.warnings {
		all = append(all, w.Hosts...)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), ", ")
}

func (p *proposal) cautions() (list []caution) {
	for _, kind := range []struct {
		flow.WarningKind
		title string
	}{{flow.RunsCommands, "Once started, it runs commands or code"}, {flow.ContactsHosts, "Once started, it talks to other hosts"}} {
		if warnings := slices.DeleteFunc(slices.Clone(p.report.Warnings), func(w flow.Warning) bool { return w.Kind != kind.WarningKind }); len(warnings) > 0 {
			list = append(list, caution{kind.title, warnings})
		}
	}
	return list
}

// A question is a need that a line of text can meet.
type question struct {
	flow.Need
	label, help string
}

// questions returns the fields of the form, and the things to do that none of them covers.
func (p *proposal) questions() (list []question, todo []string) {
	asked := map[string]bool{}
	for _, need := range p.report.Needs {
		user := cmp.Or(p.converted[need.Component].Name, need.Component)
		q := question{need, need.Name, "For " + user + "."}
		if need.Name == "" {
			q.label = title(need.Property[strings.LastIndex(need.Property, ".")+1:])
		}
		switch {
		case need.Kind == flow.NeedSecret:
			q.help += " It is stored encrypted."
		case need.Kind == flow.NeedFolder:
			q.help += " Check that it is right for Weir's machine."
		case need.Kind == flow.NeedService, need.Kind == flow.NeedProperty && !p.takesText(need):
			continue
		}
		list, asked[need.Text] = append(list, q), true
	}
	return list, slices.DeleteFunc(slices.Clone(p.report.Todo), func(line string) bool { return asked[line] })
}

func (p *proposal) takesText(need flow.Need) bool {
	t, err := p.Registry.Lookup(p.converted[need.Component].Type)
	if err != nil {
		return false
	}
	i := processors.FindProperty(t.Properties, need.Property)
	return i >= 0 && t.Properties[i].Kind == processors.TextKind && t.Properties[i].Widget == ""
}
