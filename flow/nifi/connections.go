package nifi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// An end is a processor, as connections see it.
type end struct {
	id, kind string
	// index is its place among the flow's processors.
	index    int
	isSource bool
	rule     rule
	// only is the relationship that every connection from it has, if it has no others.
	only string
	// port is the name of a remote port.
	port string
}

func (im *importer) connect(s *scope, c *export.Connection) {
	from, to := im.end(s, s.starts, c.From), im.end(s, s.ends, c.To)
	relationships := from.rule.renamed(c.Relationships)
	if from.only != "" || relationships == nil {
		relationships = []string{cmp.Or(from.only, processors.Success)}
	}
	if slices.Contains(c.Relationships, "incompatible") && from.rule.relationships["incompatible"] != "" {
		im.byID[from.id].note("it has no relationship incompatible: the bad records themselves go to failure, which leads to %s instead", to.id)
	}
	if to.isSource {
		im.byID[to.id].note("it takes no input, so what comes from %s waits at a funnel", from.id)
		to = im.newFunnel(s, "Input of "+to.id)
	}
	if to.port != "" {
		remote := &im.Processors[to.index]
		remote.Description = strings.TrimSpace(fmt.Sprintf("%s\n%s leads to its port %s.", remote.Description, from.id, to.port))
	}
	// In NiFi a connection overrides the termination.
	source := &im.Processors[from.index]
	source.Terminate = slices.DeleteFunc(source.Terminate, func(name string) bool { return slices.Contains(relationships, name) })
	connection := flow.Connection{Bends: s.sheet.bends(c.Bends)}
	if slices.ContainsFunc(relationships, func(name string) bool { return im.taken[route(from, to, name)] }) {
		// Weir takes a second such connection for a slip. Here each FlowFile is meant to arrive twice.
		via := im.newFunnel(s, "Second copy")
		im.link(flow.Connection{}, from, via, relationships)
		from, relationships = via, []string{processors.Success}
	}
	for _, note := range queue(&connection, c) {
		im.blame(from, to, c).note("from %s to %s, %s", from.id, to.id, note)
	}
	im.link(connection, from, to, relationships)
	im.report.Connections++
}

// blame returns the entry that answers for a connection's settings. Between junctions, that is one of its own.
func (im *importer) blame(from, to *end, c *export.Connection) *entry {
	id := from.id + "->" + to.id
	if e := cmp.Or(im.byID[to.id], im.byID[from.id], im.byID[id]); e != nil {
		return e
	}
	return im.newEntry(id, c.Name, "Connection", true)
}

func route(from, to *end, relationship string) string {
	return from.id + "/" + to.id + "/" + names.Fold(relationship)
}

func (im *importer) link(c flow.Connection, from, to *end, relationships []string) {
	c.From, c.To, c.ID = from.id, to.id, from.id+"->"+to.id
	if im.taken[c.ID] {
		c.ID = im.ids.unique(c.ID + ":" + slug(strings.Join(relationships, " ")))
	}
	im.taken[c.ID] = true
	for _, name := range relationships {
		im.taken[route(from, to, name)] = true
	}
	if !slices.Equal(relationships, []string{processors.Success}) {
		c.Relationships = relationships
	}
	im.Connections = append(im.Connections, c)
}

// end puts a funnel in the place of something that the file lacks.
func (im *importer) end(s *scope, side map[export.End]*end, e export.End) *end {
	plain := export.End{ID: e.ID}
	found := side[export.End{ID: e.ID, GroupID: e.GroupID}]
	if e.ID != "" {
		found = cmp.Or(found, side[plain], side[export.End{GroupID: e.GroupID}])
	}
	if found == nil {
		found = im.newFunnel(s, strings.TrimSpace("Missing "+e.Name))
		if e.ID != "" {
			s.starts[plain], s.ends[plain] = cmp.Or(s.starts[plain], found), cmp.Or(s.ends[plain], found)
		}
		im.todo("Replace the funnel %s: it stands for the end of a connection that the file lacks", found.id)
	}
	return found
}

func (im *importer) newFunnel(s *scope, name string) *end {
	return im.junction(s, &export.Component{Item: export.Item{Name: name}}, funnel, funnelBox)
}
