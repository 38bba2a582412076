package nifi

import (
	"cmp"
	"slices"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
	"github.com/weirflow/weir/processors"
)

const funnel = "Funnel"

// A scope is a process group, with the names that it gives meaning to.
type scope struct {
	*export.Group
	// id is empty for the root.
	id       string
	parent   *scope
	children []*scope
	sheet    sheet
	// starts and ends are what its connections can start and end at: by NiFi's id, and by that of a group within it and a port's.
	starts, ends map[export.End]*end
	services     map[string]*service
	own          []*service
	variables    map[string]*parameter
	context      *context
}

type service struct {
	*export.Component
	id string
	// isFolded says that other services have taken its settings over.
	isFolded bool
}

// declare names the groups, services and parameters, which anything may refer to.
func (im *importer) declare(g *export.Group, parent *scope) *scope {
	s := &scope{
		Group: g, parent: parent, sheet: newSheet(g, im.source.Generation),
		starts: map[export.End]*end{}, ends: map[export.End]*end{}, services: map[string]*service{},
	}
	if parent != nil {
		s.id = im.ids.id(g.Name, "group")
		im.Groups = append(im.Groups, flow.Group{
			ID: s.id, Name: g.Name, Description: g.Comments, Group: parent.id, Position: parent.sheet.place(g.Position, groupBox),
		})
	}
	im.declareParameters(s)
	for _, c := range g.Services {
		named := &service{Component: c, id: im.ids.id(c.Name, c.Type())}
		s.own = append(s.own, named)
		for _, id := range c.IDs {
			s.services[id], im.services[id] = named, cmp.Or(im.services[id], named)
		}
	}
	for _, child := range g.Groups {
		s.children = append(s.children, im.declare(child, s))
	}
	return s
}

// service prefers the nearest, since copies of a versioned group have the same ids.
func (im *importer) service(s *scope, id string) *service {
	for ; s != nil; s = s.parent {
		if found := s.services[id]; found != nil {
			return found
		}
	}
	return im.services[id]
}

func (im *importer) convert(s *scope) {
	im.checkGroup(s)
	for _, named := range s.own {
		e := im.newEntry(named.id, named.Name, named.Type(), true)
		if component, _ := im.component(s, e, named.Component); !named.isFolded {
			im.Services = append(im.Services, flow.Service{ID: named.id, Component: component})
		}
	}
	for _, port := range s.InputPorts {
		at := im.junction(s, port, flow.InputPort, portBox)
		if s.register(port.IDs, at, at); s.parent != nil {
			s.parent.registerPort(s.IDs, port.IDs, s.parent.ends, at)
		}
	}
	for _, c := range s.Processors {
		at := im.processor(s, c)
		s.register(c.IDs, at, at)
	}
	for _, c := range s.Funnels {
		at := im.junction(s, c, funnel, funnelBox)
		s.register(c.IDs, at, at)
	}
	for _, port := range s.OutputPorts {
		at := im.junction(s, port, flow.OutputPort, portBox)
		if s.register(port.IDs, at, at); s.parent != nil {
			s.parent.registerPort(s.IDs, port.IDs, s.parent.starts, at)
		}
	}
	for _, remote := range s.Remotes {
		im.remote(s, remote)
	}
	for _, child := range s.children {
		im.convert(child)
	}
	for _, c := range s.Connections {
		im.connect(s, c)
	}
	for _, l := range s.sheet.labels(s.Labels) {
		l.ID, l.Group = im.ids.unique("label"), s.id
		im.Labels = append(im.Labels, l)
	}
}

// register leaves out the side of a port that faces the group around it.
func (s *scope) register(ids []string, start, finish *end) {
	for _, id := range ids {
		if s.parent == nil || start.kind != flow.OutputPort {
			s.starts[export.End{ID: id}] = start
		}
		if s.parent == nil || finish.kind != flow.InputPort {
			s.ends[export.End{ID: id}] = finish
		}
	}
}

func (s *scope) registerPort(groupIDs, portIDs []string, side map[export.End]*end, port *end) {
	for _, id := range portIDs {
		side[export.End{ID: id}] = cmp.Or(side[export.End{ID: id}], port)
		for _, groupID := range groupIDs {
			side[export.End{ID: id, GroupID: groupID}] = port
		}
	}
}

// checkGroup lists a group among the services if it has settings that Weir's groups lack.
func (im *importer) checkGroup(s *scope) {
	var e entry
	if !slices.Contains([]string{"", "UNBOUNDED"}, s.Concurrency) {
		e.note("FlowFile Concurrency is %s, but any number of FlowFiles enter at once", s.Concurrency)
		if s.OutboundPolicy == "BATCH_OUTPUT" {
			e.note("Outbound Policy is BATCH_OUTPUT, but each FlowFile leaves when it is ready")
		}
	}
	if s.Engine == "STATELESS" {
		e.note("Execution Engine is STATELESS, but each processor commits on its own")
	}
	if s.Link != "" {
		e.note("it is empty, since the file only points to %s in a registry; import that into it", s.Link)
	}
	if e.Notes != nil {
		im.newEntry(cmp.Or(s.id, im.ids.unique("root")), s.Name, "ProcessGroup", true).Notes = e.Notes
	}
}

// add puts a processor in a group.
func (im *importer) add(s *scope, p flow.Processor, item export.Item) *end {
	if p.Group, p.Description = s.id, item.Comments; item.Name != p.ID {
		p.Name = item.Name
	}
	im.Processors = append(im.Processors, p)
	return &end{id: p.ID, index: len(im.Processors) - 1, kind: p.Type}
}

func (im *importer) junction(s *scope, c *export.Component, kind string, b box) *end {
	at := im.add(s, flow.Processor{
		ID: im.ids.id(c.Name, kind), Component: processors.Component{Type: kind}, Disabled: c.Disabled, Position: s.sheet.place(c.Position, b),
	}, c.Item)
	if at.only = processors.Success; c.IsPublic {
		im.newEntry(at.id, c.Name, kind, true).note("Allow Remote Access is true, but Weir does not speak NiFi's site-to-site protocol")
	}
	return at
}

// remote makes one placeholder, whose relationships are the remote output ports.
func (im *importer) remote(s *scope, remote *export.Remote) {
	e := im.newEntry(im.ids.id(remote.Name, remote.Class), remote.Name, remote.Class, true)
	component, _ := im.component(s, e, &remote.Component)
	e.Notes = []string{"Weir does not speak NiFi's site-to-site protocol"}
	at := im.add(s, flow.Processor{ID: e.ID, Component: component, Position: s.sheet.place(remote.Position, groupBox)}, remote.Item)
	for _, port := range remote.Ports {
		through := *at
		through.only, through.port = cmp.Or(port.Name, processors.Success), port.Name
		s.registerPort(remote.IDs, port.IDs, s.starts, &through)
		s.registerPort(remote.IDs, port.IDs, s.ends, &through)
	}
	// An export can lack the ports, which NiFi fetches from the other side.
	s.registerPort(remote.IDs, []string{""}, s.starts, at)
	s.registerPort(remote.IDs, []string{""}, s.ends, at)
}

func (im *importer) processor(s *scope, c *export.Component) *end {
	e := im.newEntry(im.ids.id(c.Name, c.Type()), c.Name, c.Type(), false)
	p := flow.Processor{ID: e.ID, Disabled: c.Disabled, PrimaryOnly: isPrimaryOnly(c), Position: s.sheet.place(c.Position, processorBox)}
	var t *processors.Type
	p.Component, t = im.component(s, e, c)
	at := im.add(s, p, c.Item)
	if e.source = c; t != nil {
		at.isSource, at.rule = t.Source, im.rules[c.Type()]
		t = t.Wired(slices.ContainsFunc(s.Connections, func(l *export.Connection) bool {
			return slices.Contains(c.IDs, l.To.ID) && !slices.Contains(c.IDs, l.From.ID)
		}))
	}
	added, schedule := &im.Processors[at.index], c.Schedule
	added.Terminate, schedule.Retried = append(at.rule.renamed(c.Terminated), at.rule.unused...), at.rule.renamed(schedule.Retried)
	im.schedule(site{scope: s, entry: e, hasParameters: true}, added, schedule, t)
	return at
}
