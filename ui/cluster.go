package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
)

const clusterPath = "cluster"

type clusterKey struct{}

// WithCluster returns a context in which pages are those of one node. The nodes' names, URLs and states are enough.
func WithCluster(ctx context.Context, o cluster.Overview) context.Context {
	return context.WithValue(ctx, clusterKey{}, o)
}

// clusterOf returns the zero value outside a cluster.
func clusterOf(ctx context.Context) cluster.Overview {
	o, _ := ctx.Value(clusterKey{}).(cluster.Overview)
	return o
}

func inCluster(ctx context.Context) bool { return clusterOf(ctx).Node != "" }

// here ends the name of something that is one node's own, and everywhere that of something done on all.
func here(ctx context.Context) string       { return ifCluster(ctx, " on "+clusterOf(ctx).Node) }
func everywhere(ctx context.Context) string { return ifCluster(ctx, ", on all nodes") }

func ifCluster(ctx context.Context, text string) string {
	if inCluster(ctx) {
		return text
	}
	return ""
}

// nodeAttributes tell scripts which node they are on.
func nodeAttributes(ctx context.Context) templ.Attributes {
	if !inCluster(ctx) {
		return nil
	}
	return templ.Attributes{"data-here": clusterOf(ctx).Node}
}

// urlOn returns the address of a page on a node, or "" if the cluster does not have that node.
func urlOn(ctx context.Context, node, path string) string {
	o := clusterOf(ctx)
	switch at := slices.IndexFunc(o.Nodes, func(n cluster.NodeStatus) bool { return n.Name == node }); {
	case at < 0 || o.Nodes[at].URL == "":
		return ""
	case node == o.Node:
		return path
	default:
		return o.Nodes[at].URL + "/" + strings.TrimPrefix(path, flowPath)
	}
}

// isOutOfSight holds for a node that may well be up, since it is this one that has lost NATS.
func isOutOfSight(o cluster.Overview, n cluster.NodeStatus) bool { return !n.IsUp && o.Problem != "" }

func stateOf(o cluster.Overview, n cluster.NodeStatus) (word, tone string) {
	if n.State == cluster.Down && isOutOfSight(o, n) {
		return "unknown", ""
	}
	return string(n.State), map[cluster.State]string{cluster.Active: "good", cluster.Draining: "warning", cluster.Joining: "warning", cluster.Down: "bad"}[n.State]
}

func hasReported(n cluster.NodeStatus) bool { return n.Processors != nil }

func recentlyProcessed(n cluster.NodeStatus) (count int64) {
	for _, p := range n.Processors {
		count += p.RecentIn
	}
	return count
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// A clusterSummary has the figures above the list of nodes.
type clusterSummary struct {
	up, down                    int
	primary                     string
	queued, crossing, processed int64
}

func summarize(o cluster.Overview) clusterSummary {
	s := clusterSummary{primary: "None"}
	if o.Problem != "" {
		s.primary = "Not known"
	}
	for _, n := range o.Nodes {
		if n.State == cluster.Down {
			s.down++
		}
		if n.IsPrimary {
			s.primary = n.Name
		}
		if n.IsUp {
			s.up, s.queued, s.processed = s.up+1, s.queued+n.Queued, s.processed+recentlyProcessed(n)
		}
		for _, q := range n.Queues {
			s.crossing += q.Crossing
		}
	}
	return s
}

// A holding is what one node has in one place.
type holding struct {
	Place
	node            string
	count, crossing int64
}

func holdingOf(n cluster.NodeStatus, p Place) holding {
	q := n.Queues[p.Queue()]
	if p.IsQuarantine {
		q.Count += n.Processors[p.ID].Quarantined
	}
	return holding{p, n.Name, q.Count, q.Crossing}
}

// holdingsOf lists a node's places that are not empty. rest counts what it has in none of them.
func holdingsOf(f Flow, n cluster.NodeStatus) (all []holding, rest int64) {
	var places []Place
	for name := range n.Queues {
		id, isQuarantine := strings.CutPrefix(name, engine.Quarantine(""))
		places = append(places, Place{ID: id, IsQuarantine: isQuarantine})
	}
	for id := range n.Processors {
		places = append(places, Place{ID: id, IsQuarantine: true})
	}
	rest = n.Queued
	for _, p := range places {
		if h := holdingOf(n, p); h.count > 0 {
			all, rest = append(all, h), rest-h.count
		}
	}
	slices.SortFunc(all, func(a, b holding) int {
		return strings.Compare(f.titleOf(a.Place)+a.Queue(), f.titleOf(b.Place)+b.Queue())
	})
	return all, rest
}

// A Spread is how the FlowFiles of one place lie among the nodes.
type Spread struct {
	Place
	Cluster cluster.Overview
	// Reason, unless empty, selects from Failures, which then has those of all nodes.
	Reason   string
	Failures []cluster.Failures
}

// holdings leaves out the nodes that have none.
func (s Spread) holdings() (all []holding) {
	for _, n := range s.Cluster.Nodes {
		h := holdingOf(n, s.Place)
		if s.Reason != "" {
			h.count = 0
			for _, f := range s.Failures {
				if f.Node == n.Name && f.Processor == s.ID && f.Reason == s.Reason {
					h.count = f.Count
				}
			}
		}
		if h.count > 0 {
			all = append(all, h)
		}
	}
	return all
}

// uncounted names the nodes that may have some too.
func (s Spread) uncounted() (names []string) {
	for _, n := range s.Cluster.Nodes {
		if !hasReported(n) && n.State != cluster.Drained {
			names = append(names, n.Name)
		}
	}
	return names
}
