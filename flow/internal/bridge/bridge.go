// Package bridge is what an engine and its node in a cluster know of each other: the
// queues between them, and two interfaces. None of it is a promise to other programs.
package bridge

import (
	"context"
	"errors"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/repo"
)

// An Engine is a clustered engine as its node sees it.
type Engine interface {
	// Lane returns a lane's queue, which from then on counts as part of its connection.
	Lane(Lane) *repo.Queue
	// Demand describes a connection's own queue. For any other, it has only NoSpace.
	Demand(queue string) Demand
	// Moved says that FlowFiles have entered a queue, or left on their way to it.
	Moved(queue string)
	// Stall says why a connection's FlowFiles cannot cross, or with "" that they can.
	Stall(connection, why string)
	// TakeOut durably removes all that no session has in hand from a queue, and lets each entry add to the commit.
	TakeOut(q *repo.Queue, each func(*repo.Commit, *repo.Entry)) error
	// Tidy moves on what has reached the queues of an earlier flow.
	Tidy() error
	// Lead runs the primaryOnly processors under a term. nil stops them at once.
	Lead(Term)
	// Pause stops every processor without changing what the user has started, or lets them run again.
	Pause(bool)
	// IsQuiet reports whether no processor is at work.
	IsQuiet() bool
}

// A Demand is how a processor gets on with one of its queues.
type Demand struct {
	// Count and Bytes are what back pressure still allows.
	Count, Bytes int64
	// Waiting counts those that the processor has yet to get through. Progress grows by one for each that it has.
	Waiting, Progress int64
	Tasks             int
	// Runs is false for a processor that is stopped or leads nowhere.
	Runs    bool
	NoSpace bool
}

// ErrUnconfirmed is a commit that is durable on this node, and of which the cluster may not know. Its term has ended.
var ErrUnconfirmed = errors.New("the cluster did not confirm the commit")

// A Term is one stretch of time as the primary.
type Term interface {
	// Holds reports whether no other node can be the primary just now.
	Holds() bool
	// Restore makes a processor's state what the cluster has.
	Restore(ctx context.Context, processor string) error
	// Commit gives the cluster a session's changes to its state. local submits the session with note as part of
	// it, and puts its FlowFiles into Held and Undo queues. Those move on, and the changes are made here, once the cluster has accepted them.
	Commit(ctx context.Context, processor string, changes map[string][]byte, local func(note func(*repo.Commit)) (repo.Ticket, error)) error
}

// Crosses reports whether a connection leads between nodes.
func Crosses(l *flow.Link) bool { return l.LoadBalance.Strategy != "" || l.To.Definition.PrimaryOnly }

// IsShared reports whether a connection's FlowFiles get their node only when that asks for them.
func IsShared(l *flow.Link) bool {
	return l.LoadBalance.Strategy == flow.RoundRobin || l.To.Definition.PrimaryOnly
}

// StateScope names a processor's state in the repository.
func StateScope(processor string) string { return "processor/" + processor }
