package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

func (r *reader) item(n *node) Item {
	if r.items++; r.items > maxItems {
		r.err = fmt.Errorf("the flow has more than %d components and connections; import its groups one at a time", maxItems)
	}
	item := Item{Name: n.text("name"), Comments: n.text("comments", "comment")}
	for _, key := range []string{"id", "identifier", "instanceIdentifier", "versionedComponentId", "targetId"} {
		if id := n.word(key); id != "" {
			item.IDs = append(item.IDs, id)
		}
	}
	if at := n.child("position"); at != nil {
		item.Position = new(point(at, "x", "y"))
	}
	return item
}

func point(n *node, x, y string) Point {
	coordinate := func(key string) float64 {
		const farthest = 1e8
		if f, _ := strconv.ParseFloat(n.word(key), 64); math.Abs(f) < farthest {
			return f
		}
		return 0
	}
	return Point{coordinate(x), coordinate(y)}
}

// each reads the children with any of the names, in reading order on the canvas. NiFi's own order differs from export to export.
func each[T any](r *reader, n *node, read func(*node) T, names ...string) (list []T) {
	type placed struct {
		*node
		at       Point
		name, id string
	}
	var all []placed
	for _, child := range n.all(names...) {
		all = append(all, placed{child, point(child.child("position"), "x", "y"), child.text("name"), child.word("id", "identifier")})
	}
	slices.SortStableFunc(all, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.at.Y, b.at.Y), cmp.Compare(a.at.X, b.at.X), cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id))
	})
	for i := 0; i < len(all) && r.err == nil; i++ {
		list = append(list, read(all[i].node))
	}
	return list
}

func (r *reader) group(n *node, parent *Group, depth int) *Group {
	if depth > maxGroupDepth {
		r.err = fmt.Errorf("its groups nest more than %d deep", maxGroupDepth)
	}
	g := &Group{
		Item: r.item(n), Parent: parent, Context: cmp.Or(n.text("parameterContextName", "parameterContextId"), n.child("parameterContext").word("id")),
		Concurrency: n.word("flowFileConcurrency", "flowfileConcurrency"), OutboundPolicy: n.word("flowFileOutboundPolicy", "flowfileOutboundPolicy"),
		Engine: n.word("executionEngine"),
	}
	for _, p := range slices.Concat(r.pairs(n.child("variables")), pairs(n.all("variable"))) {
		g.Variables = append(g.Variables, Parameter{Name: p.Key, Value: p.Value, IsSet: p.IsSet})
	}
	before := r.items
	in := cmp.Or(n.child("contents"), n)
	g.Processors = each(r, in, r.component, "processors", "processor")
	g.Services = each(r, in, r.component, "controllerServices", "controllerService")
	g.InputPorts = each(r, in, r.component, "inputPorts", "inputPort")
	g.OutputPorts = each(r, in, r.component, "outputPorts", "outputPort")
	g.Funnels = each(r, in, r.component, "funnels", "funnel")
	g.Remotes = each(r, in, r.remote, "remoteProcessGroups", "remoteProcessGroup")
	g.Connections = each(r, in, r.connection, "connections", "connection")
	g.Labels = each(r, in, r.label, "labels", "label")
	g.Groups = each(r, in, func(child *node) *Group { return r.group(child, g, depth+1) }, "processGroups", "processGroup")
	if link := n.child("versionedFlowCoordinates"); link != nil && r.items == before {
		g.Link = fmt.Sprintf("version %s of the flow %s", link.word("version"), link.word("flowId"))
	}
	return g
}

func (r *reader) label(n *node) *Label {
	l := &Label{Item: r.item(n), Text: n.text("label", "value"), Size: point(cmp.Or(n.child("size"), n), "width", "height")}
	style := map[string]string{}
	for _, p := range r.pairs(n.child("style")) {
		style[p.Key] = p.Value
	}
	for _, entry := range n.child("styles").all("style") {
		style[entry.text("name")] = entry.value
	}
	l.Color = style["background-color"]
	l.FontSize, _ = strconv.Atoi(strings.TrimSuffix(style["font-size"], "px"))
	return l
}

func (r *reader) connection(n *node) *Connection {
	end := func(side string) End {
		if e := n.child(side); e != nil {
			return End{e.word("id"), e.word("groupId"), e.text("name")}
		}
		return End{ID: n.word(side + "Id"), GroupID: n.word(side + "GroupId")}
	}
	c := &Connection{
		Item: r.item(n), From: end("source"), To: end("destination"),
		Relationships: n.words("selectedRelationships", "relationship"), Prioritizers: n.words("prioritizers", "queuePrioritizerClass"),
		MaxCount: n.word("backPressureObjectThreshold", "maxWorkQueueSize"), MaxSize: n.word("backPressureDataSizeThreshold", "maxWorkQueueDataSize"),
		Expiry: n.word("flowFileExpiration"), Balance: n.word("loadBalanceStrategy"), BalanceAttribute: n.text("partitioningAttribute", "loadBalancePartitionAttribute"),
	}
	slices.Sort(c.Relationships)
	for _, bend := range slices.Concat(n.all("bends"), n.child("bendPoints").all("bendPoint")) {
		c.Bends = append(c.Bends, point(bend, "x", "y"))
	}
	return c
}

func (r *reader) remote(n *node) *Remote {
	remote := &Remote{Component: Component{Item: r.item(n), Class: "RemoteProcessGroup"}}
	for _, keys := range [][]string{
		{"targetUris", "targetUri", "urls", "url"}, {"transportProtocol"}, {"communicationsTimeout", "timeout"},
		{"proxyHost"}, {"proxyPort"}, {"proxyUser"}, {"proxyPassword"}, {"localNetworkInterface", "networkInterface"},
	} {
		if value := n.word(keys...); value != "" {
			remote.Properties = append(remote.Properties, Property{Key: keys[0], Value: value, IsSet: true})
		}
	}
	remote.Ports = each(r, cmp.Or(n.child("contents"), n), r.item, "inputPorts", "outputPorts", "inputPort", "outputPort")
	return remote
}

func (r *reader) component(n *node) *Component {
	config := cmp.Or(n.child("config"), n)
	c := &Component{
		Item: r.item(n), Class: n.word("class", "type"), Annotation: config.text("annotationData"), HasParameters: r.hasParameters,
		Disabled: n.word("scheduledState", "state") == "DISABLED", IsPublic: n.word("allowRemoteAccess") == "true",
		Terminated: config.words("autoTerminatedRelationships", "autoTerminatedRelationship"),
		Schedule: Schedule{
			Strategy: config.word("schedulingStrategy"), Period: config.word("schedulingPeriod"),
			Tasks:   config.word("concurrentlySchedulableTaskCount", "maxConcurrentTasks"),
			Penalty: config.word("penaltyDuration", "penalizationPeriod"), Yield: config.word("yieldDuration", "yieldPeriod"),
			Retried: config.words("retriedRelationships", "retriedRelationship"), Retries: config.word("retryCount"),
			Backoff: config.word("backoffMechanism"), MaxBackoff: config.word("maxBackoffPeriod"), Node: config.word("executionNode"),
		},
	}
	c.Comments = cmp.Or(c.Comments, config.text("comments"))
	for _, relationship := range n.all("relationships") {
		name := relationship.text("name")
		if c.Relationships = append(c.Relationships, name); relationship.word("autoTerminate") == "true" {
			c.Terminated = append(c.Terminated, name)
		}
		if relationship.word("retry") == "true" {
			c.Schedule.Retried = append(c.Schedule.Retried, name)
		}
	}
	for _, list := range []*[]string{&c.Terminated, &c.Schedule.Retried} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	if bundle := n.child("bundle"); bundle.word("group") == "org.apache.nifi" {
		major, minor := version(bundle.word("version"))
		if c.InfersSchemas = major > 1 || minor >= 9; r.isJSON {
			r.Generation, c.HasParameters = max(r.Generation, min(major, 2)), major != 1 || minor >= 10
		}
	}
	c.Properties = r.properties(config)
	r.components = append(r.components, c)
	return c
}
