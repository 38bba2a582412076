package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/weirflow/weir/flow/engine"
)

// errandLimit is how long a node that stays up is waited for. A queue may hold millions.
const errandLimit = 10 * time.Minute

type verb string

const (
	dropVerb        verb = "drop"
	dropOrphansVerb verb = "dropOrphans"
	replayVerb      verb = "replay"
	failuresVerb    verb = "failures"
)

// An errand is what one node asks the others to do with their own queues.
type errand struct {
	Verb verb
	// ID is a queue's, or for a replay a processor's.
	ID, Reason, User string
	// Processors are those whose failures are wanted.
	Processors []string
}

type errandResult struct {
	Count, Busy int64
	Failures    []Failures
	// IsUnknown says that the node has no such queue, and Fault why it has not done all of the errand.
	IsUnknown bool
	Fault     string
}

// An Outcome is what all nodes together have done with a queue.
type Outcome struct {
	// Busy counts the FlowFiles that were spared, as for the engine's Drop.
	Count, Busy int64
	Missed      []Missed
}

// Missed is a node that may still have some of the FlowFiles.
type Missed struct {
	Node string `json:"node"`
	Why  string `json:"why"`
}

// Failures are the FlowFiles in one quarantine of one node that failed alike.
type Failures struct {
	Node, Processor, Reason string
	Count, Bytes            int64
}

// Drop is the engine's on every node that is up. reason, unless empty, is that of a FailureGroup.
func (n *Node) Drop(ctx context.Context, queue, reason, user string) (Outcome, error) {
	return n.everywhere(ctx, errand{Verb: dropVerb, ID: queue, Reason: reason, User: user})
}

// DropOrphans is the engine's on every node that is up.
func (n *Node) DropOrphans(ctx context.Context, queue, user string) (Outcome, error) {
	return n.everywhere(ctx, errand{Verb: dropOrphansVerb, ID: queue, User: user})
}

// Replay is the engine's ReplaySome on every node that is up.
func (n *Node) Replay(ctx context.Context, processor, reason, user string) (Outcome, error) {
	return n.everywhere(ctx, errand{Verb: replayVerb, ID: processor, Reason: reason, User: user})
}

// FailuresElsewhere groups the other nodes' quarantines by reason. It leaves out a node that is slow to answer.
func (n *Node) FailuresElsewhere(ctx context.Context, processors ...string) []Failures {
	members := n.roster.get().Value
	others := members.names(func(name string, m member) bool { return name != n.name && n.isUp(m) })
	found := make([][]Failures, len(others))
	var calls sync.WaitGroup
	for i, name := range others {
		calls.Go(func() {
			result, _ := n.callErrand(ctx, requestLimit, members.Members[name], errand{Verb: failuresVerb, Processors: processors})
			found[i] = result.Failures
		})
	}
	calls.Wait()
	return slices.Concat(found...)
}

// everywhere returns this node's own error only if no node has done anything.
func (n *Node) everywhere(ctx context.Context, e errand) (o Outcome, err error) {
	// A caller who goes away must not leave it done on some nodes only.
	ctx = context.WithoutCancel(ctx)
	members := n.roster.get().Value
	nodes := members.names(func(name string, m member) bool { return name != n.name && (m.State != Drained || n.isUp(m)) })
	results := make([]errandResult, len(nodes))
	var calls sync.WaitGroup
	for i, name := range nodes {
		calls.Go(func() { results[i] = n.sendErrand(ctx, members.Members[name], e) })
	}
	own, err := n.runErrand(e)
	calls.Wait()
	nodes, results = append(nodes, n.name), append(results, own)
	for i, r := range results {
		if o.Count, o.Busy = o.Count+r.Count, o.Busy+r.Busy; r.Fault != "" {
			o.Missed = append(o.Missed, Missed{nodes[i], r.Fault})
		}
	}
	if o.Count > 0 || own.IsUnknown && slices.ContainsFunc(results, func(r errandResult) bool { return !r.IsUnknown && r.Fault == "" }) {
		return o, nil
	}
	return o, err
}

// sendErrand waits for as long as the node is up.
func (n *Node) sendErrand(ctx context.Context, m member, e errand) errandResult {
	switch {
	case n.broker.offline() != nil:
		return errandResult{Fault: "NATS cannot be reached"}
	case !n.isUp(m):
		return errandResult{Fault: "it is down"}
	// An errand for a node that has just been cut off could reach it long after, and drop what has come since.
	case !n.ping(ctx, m.Boot, requestLimit):
		return errandResult{Fault: "it does not answer"}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for ctx.Err() == nil && n.isUp(m) {
			wait(ctx, pulseInterval, nil)
		}
	}()
	result, err := n.callErrand(ctx, errandLimit, m, e)
	if err != nil {
		return errandResult{Fault: "it was asked and has not answered, so it may have done it, or may yet"}
	}
	return result
}

func (n *Node) callErrand(ctx context.Context, limit time.Duration, m member, e errand) (result errandResult, err error) {
	reply, err := n.broker.call(ctx, limit, m.Boot, "errand", encoded(e))
	if err == nil {
		err = json.Unmarshal(reply, &result)
	}
	return result, err
}

func (n *Node) serveErrand(m *nats.Msg) {
	var e errand
	// What cannot be read has no verb, and is refused for that.
	_ = json.Unmarshal(m.Data, &e)
	result, _ := n.runErrand(e)
	_ = m.Respond(encoded(result))
}

// runErrand also puts its error into the result.
func (n *Node) runErrand(e errand) (r errandResult, err error) {
	switch which := (engine.Selection{Reason: e.Reason}); e.Verb {
	case dropVerb:
		r.Count, r.Busy, err = n.engine.Drop(e.ID, which, e.User)
	case dropOrphansVerb:
		r.Count, err = n.engine.DropOrphans(e.ID, e.User)
	case replayVerb:
		r.Count, err = n.engine.ReplaySome(e.ID, which, e.User)
	case failuresVerb:
		for _, id := range e.Processors {
			// What is in no group is still counted in the node's report.
			groups, _, _ := n.engine.Failures(id)
			for _, g := range groups {
				r.Failures = append(r.Failures, Failures{n.name, id, g.Reason, g.Count, g.Bytes})
			}
		}
	default:
		err = engine.Refusal("it runs another version of Weir")
	}
	if r.IsUnknown = errors.Is(err, engine.ErrNotFound); err != nil && !r.IsUnknown {
		refusal, isRefusal := errors.AsType[engine.Refusal](err)
		if r.Fault = cmp.Or(string(refusal), "it failed, and its log says why"); !isRefusal {
			n.log.Error("a request to all nodes failed on this one", "request", e.Verb, "id", e.ID, "error", err)
		}
	}
	return r, err
}
