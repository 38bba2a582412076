package api

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/web/internal/audit"
	"github.com/weirflow/weir/web/internal/auth"
	"github.com/weirflow/weir/web/internal/editor"
)

const errNoCluster = editor.NotFound("cluster; this server was started without --cluster")

// Rebalanced is how many partitions have a new owner.
type Rebalanced struct {
	Moved int `json:"moved"`
}

// countedOnAll is counted for what all nodes have done.
func countedOnAll(ctx context.Context, o cluster.Outcome) *JSON[Count] {
	nodes := "all nodes"
	if len(o.Missed) > 0 {
		var missed []string
		for _, m := range o.Missed {
			missed = append(missed, m.Node)
		}
		nodes += " but " + english.WordSeries(missed, "and")
	}
	audit.Detail(ctx, "%s, on %s", english.Plural(int(o.Count), "FlowFile", ""), nodes)
	return &JSON[Count]{Count{o.Count, o.Busy, o.Missed}}
}

// inCluster refuses a request to a server that is no node.
func inCluster[I, O any](a *API, handle func(context.Context, *I) (*O, error)) func(context.Context, *I) (*O, error) {
	return func(ctx context.Context, in *I) (*O, error) {
		if a.Cluster == nil {
			return nil, errNoCluster
		}
		return handle(ctx, in)
	}
}

func (a *API) addCluster() {
	route(a, auth.Viewer, "GET /cluster", "cluster", "Get each node with its state, its load and its queues",
		inCluster(a, func(context.Context, *struct{}) (*JSON[cluster.Overview], error) {
			return &JSON[cluster.Overview]{a.Cluster.Overview()}, nil
		}))
	route(a, auth.Viewer, "GET /cluster/outboxes", "outboxes", "List this node's queues of FlowFiles that wait to cross; each name serves as a connection's id in the routes for FlowFiles",
		inCluster(a, func(context.Context, *struct{}) (*JSON[[]cluster.Outbox], error) {
			return &JSON[[]cluster.Outbox]{append([]cluster.Outbox{}, a.Cluster.Outboxes()...)}, nil
		}))
	for _, r := range []struct {
		pattern, id, summary string
		change               func(context.Context, string) error
	}{
		{"POST /cluster/nodes/{id}/drain", "drain-node", "Have a node hand its FlowFiles and partitions to the others, without waiting for that", a.Cluster.Drain},
		{"POST /cluster/nodes/{id}/resume", "resume-node", "Have a node that is draining or drained take work again", a.Cluster.Resume},
		{"DELETE /cluster/nodes/{id}", "remove-node", "Forget a node that is down, and give its partitions to another", a.Cluster.Remove},
	} {
		route(a, auth.Administrator, r.pattern, r.id, r.summary, inCluster(a, func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, r.change(ctx, in.ID)
		}))
	}
	route(a, auth.Administrator, "POST /cluster/rebalance", "rebalance", "Spread the partitions evenly over the nodes that are up; no state moves with them",
		inCluster(a, func(ctx context.Context, _ *struct{}) (*JSON[Rebalanced], error) {
			moved, err := a.Cluster.Rebalance(ctx)
			audit.Detail(ctx, "%s", english.Plural(moved, "partition", ""))
			return &JSON[Rebalanced]{Rebalanced{moved}}, err
		}))
}
