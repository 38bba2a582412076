package cluster

import (
	"context"
	"time"
)

// A Flow is what all nodes run. Its lists are shared, and must not be changed outside ChangeFlow.
type Flow struct {
	// Edit is made up anew with each change to the definition. It is empty until the cluster has a flow.
	Edit          string
	Revision      int64
	Time          time.Time
	User, Summary string
	// Text is the flow file. IsNew says that it replaces the one before, and is no change to that.
	Text  []byte
	IsNew bool
	// Secrets are encrypted, with a key that the cluster does not hold.
	Secrets map[string][]byte
	// IDs are all that have been given to processors.
	IDs     []string
	Running []string
	// Switched says that something has been started or stopped since the flow was loaded.
	Switched bool
}

// Flow returns the latest flow that this node has heard of, and a channel that is closed when it hears of another.
func (n *Node) Flow() (Flow, <-chan struct{}) {
	changed := n.flow.changed()
	return n.flow.get().Value, changed
}

// RecallFlow is for a node whose stored flow came from the cluster. It can then give that back to a NATS that has lost it. Call it before Run.
func (n *Node) RecallFlow() error { return n.flow.recall(n.repo) }

// FetchFlow asks NATS for the latest flow.
func (n *Node) FetchFlow(ctx context.Context) (Flow, error) {
	err := n.flow.refresh(ctx)
	return n.flow.get().Value, err
}

// FlowHistory returns the last few versions of the flow, oldest first.
func (n *Node) FlowHistory(ctx context.Context) ([]Flow, error) { return n.flow.history(ctx) }

// ChangeFlow changes the flow for every node. change may be called again, with a later one.
func (n *Node) ChangeFlow(ctx context.Context, change func(*Flow) error) error {
	return n.flow.update(ctx, func(v *version[Flow]) error { return change(&v.Value) })
}

// ReportFlow says why this node does not run the cluster's flow in full, or with nil that it does.
func (n *Node) ReportFlow(err error) { n.problems.set(flowTopic, err) }
