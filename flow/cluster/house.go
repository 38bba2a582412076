package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

var (
	errNoTaker   = errors.New("no node is up to take it")
	errNoPrimary = errors.New("no node is the primary just now")
)

// keepHouse does the router's chores, for which a second is soon enough.
func (r *router) keepHouse(ctx context.Context) {
	n := r.node
	n.problems.set("unsent", n.retryUnsent())
	for ctx.Err() == nil {
		changed, pause := n.roster.changed(), pulseInterval
		if n.local.Pause(n.isLeaving()); n.isLeaving() {
			pause = drainInterval
		}
		err := errors.Join(n.local.Tidy(), r.tendLanes(ctx), n.followPrimary(), r.followPartitions(), r.drain(ctx))
		if ctx.Err() == nil {
			n.problems.set("chores", err)
		}
		r.explainStalls()
		n.survey.sampleCPU()
		wait(ctx, pause, changed)
	}
}

// entrance names the queue in which a FlowFile for another gets its node anew.
func (n *Node) entrance(queue string) string {
	if l := n.engine.Plan().Link(queue); l != nil && bridge.Crosses(l) {
		return bridge.Outbox + queue
	}
	return queue
}

// retryUnsent gives damaged FlowFiles another try, in case their content has been restored.
func (n *Node) retryUnsent() (err error) {
	for _, q := range n.repo.Queues() {
		if name, isUnsent := strings.CutPrefix(q.Name(), bridge.Unsent); isUnsent && !isEmpty(q) {
			err = errors.Join(err, n.move(q, n.entrance(name)))
		}
	}
	return err
}

func isEmpty(q *repo.Queue) bool {
	count, _ := q.Readable()
	return count == 0
}

// tendLanes wakes those that have FlowFiles, and takes back the ones for an address that this cluster has never had.
func (r *router) tendLanes(ctx context.Context) error {
	n := r.node
	for _, q := range n.repo.Queues() {
		name, isLane := bridge.LaneOf(q.Name())
		if !isLane || isEmpty(q) {
			continue
		}
		l, err := r.lane(ctx, name)
		if err != nil {
			return err
		}
		l.wake.ring()
		_, joined := n.self()
		members := n.roster.get().Value
		if reader, _ := members.readerOf(name.Address); joined && reader == "" {
			if err := n.move(q, n.entrance(name.Queue)); err != nil {
				return err
			}
		}
	}
	return nil
}

// followPrimary sends on what waits here for a processor that now runs elsewhere.
func (n *Node) followPrimary() (err error) {
	if primary := n.lease.primary(); primary == "" || primary == n.name {
		return nil
	}
	for _, l := range n.engine.Plan().Links {
		if q := n.repo.Queue(l.ID); l.To.Definition.PrimaryOnly && !isEmpty(q) {
			err = errors.Join(err, n.move(q, bridge.Outbox+l.ID))
		}
	}
	return err
}

// followPartitions has what waits here sorted again, once this node has lost a partition.
func (r *router) followPartitions() (err error) {
	n := r.node
	owners, hasLost := n.roster.get().Value.Owners, false
	for partition, owner := range r.owners {
		hasLost = hasLost || owner == n.name && owners[partition] != n.name
	}
	r.owners = owners
	for _, l := range n.engine.Plan().Links {
		if hasLost && isPartitioned(l) {
			err = errors.Join(err, n.move(n.repo.Queue(l.ID), bridge.Outbox+l.ID))
		}
	}
	return err
}

func (r *router) explainStalls() {
	r.mu.Lock()
	lanes := slices.SortedFunc(maps.Values(r.lanes), func(a, b *lane) int { return cmp.Compare(a.Name(), b.Name()) })
	r.mu.Unlock()
	troubles := map[string]error{}
	for _, l := range lanes {
		if trouble := l.trouble.Load(); trouble != nil && !isEmpty(l.queue) {
			troubles[l.Queue] = cmp.Or(troubles[l.Queue], *trouble)
		}
	}
	var other error
	for _, l := range r.node.engine.Plan().Links {
		why := ""
		if err := cmp.Or(troubles[l.ID], r.node.outboxTrouble(l)); err != nil {
			why = err.Error()
		}
		r.node.local.Stall(l.ID, why)
		delete(troubles, l.ID)
	}
	for _, queue := range slices.Sorted(maps.Keys(troubles)) {
		other = cmp.Or(other, errors.New("the FlowFiles for "+queue+" cannot be sent, because "+troubles[queue].Error()))
	}
	r.node.problems.set("lanes", other)
}

// outboxTrouble says why a connection's FlowFiles cannot be given a node, unless that is back pressure.
func (n *Node) outboxTrouble(l *flow.Link) error {
	staysHere := l.LoadBalance.Strategy == flow.RoundRobin && !l.To.Definition.PrimaryOnly && !n.isLeaving()
	if !bridge.Crosses(l) || staysHere || isEmpty(n.repo.Queue(bridge.Outbox+l.ID)) {
		return nil
	}
	members := n.roster.get().Value
	switch trouble := n.problems.get(natsTopic); {
	case trouble != "":
		return errors.New(trouble)
	case n.takers(&members) == nil:
		return errNoTaker
	case l.To.Definition.PrimaryOnly && !n.isUp(members.Members[n.lease.primary()]):
		return errNoPrimary
	}
	return nil
}

// drainInterval is how often a node that leaves looks at what is left.
const drainInterval = 200 * time.Millisecond
