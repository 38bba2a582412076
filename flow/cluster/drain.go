package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/repo"
)

// An UnknownNode is a name that the cluster does not have, in words for the user.
type UnknownNode string

func (u UnknownNode) Error() string { return string(u) }

func refusalf(format string, args ...any) error { return engine.Refusal(fmt.Sprintf(format, args...)) }

// changeMember changes the roster for a node that it has.
func (n *Node) changeMember(ctx context.Context, name string, change func(*roster, member) error) error {
	return n.roster.update(ctx, func(v *version[roster]) error {
		if m, found := v.Value.Members[name]; found {
			return change(&v.Value, m)
		}
		return UnknownNode(fmt.Sprintf("The cluster has no node %q%s", name, names.Hint(name, v.Value.names(func(string, member) bool { return true }))))
	})
}

// heirOf chooses one node for all that another has, so that FlowFiles which belong together stay so.
func (n *Node) heirOf(r *roster, name string) (string, error) {
	others := slices.DeleteFunc(n.takers(r), func(other string) bool { return other == name })
	if len(others) == 0 {
		return "", refusalf("No other node is up to take over from %s.", name)
	}
	return leastOwning(others, r.owned()), nil
}

// Drain has a node stop its processors, and hand its FlowFiles and partitions to the others. It does not wait for that.
func (n *Node) Drain(ctx context.Context, name string) error {
	return n.changeMember(ctx, name, func(r *roster, m member) error {
		if m.State != Active {
			return errUnchanged
		} else if !n.isUp(m) {
			return refusalf("Node %s is down, and only it has its FlowFiles. Start it first, or remove it if it will never return.", name)
		}
		heir, err := n.heirOf(r, name)
		if err == nil {
			r.beginDrain(name, heir)
		}
		return err
	})
}

// Resume has a node that is draining or drained take work again. It does not get its partitions back.
func (n *Node) Resume(ctx context.Context, name string) error {
	return n.changeMember(ctx, name, func(r *roster, m member) error {
		switch m.State {
		case Draining:
			r.setState(name, Active, "")
		case Drained:
			m.Address, m.State = newID(), Active
			r.Members[name] = m
		default:
			return errUnchanged
		}
		return nil
	})
}

// Remove forgets a node that is down. Another gets its partitions and what was on its way to it, but not what it had taken.
func (n *Node) Remove(ctx context.Context, name string) error {
	return n.changeMember(ctx, name, func(r *roster, m member) error {
		// This node may only just have found NATS again, and not have heard a pulse yet.
		if n.isUp(m) || n.ping(ctx, m.Boot, greetLimit) {
			return refusalf("Node %s is up. Drain it and stop it first.", name)
		}
		heir, err := n.heirOf(r, name)
		if m.State == Draining {
			// That one has its partitions already.
			heir = m.Heir
		} else if err != nil && m.State != Drained {
			return err
		}
		r.remove(name, heir)
		return nil
	})
}

// Rebalance spreads the partitions evenly over the nodes that are up, and returns how many it has moved. No state moves with them.
func (n *Node) Rebalance(ctx context.Context) (moved int, err error) {
	err = n.roster.update(ctx, func(v *version[roster]) error {
		if takers := n.takers(&v.Value); takers == nil {
			moved = 0
		} else if moved = v.Value.rebalance(takers); moved > 0 {
			return nil
		}
		return errUnchanged
	})
	return moved, err
}

// drain takes one step in this node's leaving, if it is.
func (r *router) drain(ctx context.Context) error {
	n := r.node
	m, joined := n.self()
	if !joined || m.State == Active || !n.local.IsQuiet() {
		return nil
	}
	n.post.flush()
	members := n.roster.get().Value
	heir := m.Heir
	if m.State == Drained {
		heir = members.Former[m.Address].Heir
	}
	for _, q := range n.repo.Queues() {
		if strings.HasPrefix(q.Name(), bridge.Outbox) && q.PutOff() > 0 {
			if err := n.pardon(q, q); err != nil {
				return err
			}
		}
		if !isEmpty(q) && !bridge.IsOnItsWay(q.Name()) && !strings.HasPrefix(q.Name(), bridge.Unsent) {
			if err := r.handOver(ctx, q, members.Members[heir].Address); err != nil {
				return err
			}
		}
	}
	if m.State == Drained || n.lease.current() != nil || !n.holdsNothing() {
		return nil
	}
	return n.leave(ctx)
}

// holdsNothing can be trusted while FlowFiles move from queue to queue: each move counts as one that has passed.
func (n *Node) holdsNothing() bool {
	var passed [2]int64
	for look := range passed {
		for _, q := range n.repo.Queues() {
			if !isEmpty(q) && !strings.HasPrefix(q.Name(), bridge.Unsent) {
				return false
			}
			passed[look] += q.Passed()
		}
	}
	return passed[0] == passed[1]
}

func (r *router) handOver(ctx context.Context, q *repo.Queue, heir string) error {
	n := r.node
	if entrance := n.entrance(q.Name()); entrance != q.Name() {
		return n.move(q, entrance)
	}
	l, err := r.lane(ctx, bridge.Lane{Address: heir, Queue: q.Name()})
	if err != nil {
		return err
	}
	defer l.wake.ring()
	return n.pardon(q, l.queue)
}

// pardon moves FlowFiles without their penalties. A drain must not wait for those, and a lane has to keep its order.
func (n *Node) pardon(from, to *repo.Queue) error {
	defer n.local.Moved("")
	return n.local.TakeOut(from, func(c *repo.Commit, e *repo.Entry) {
		c.Add(to, repo.Entry{FlowFile: e.FlowFile, Queued: e.Queued, Event: e.Event})
	})
}

// leave gives the heir this node's mailboxes, with the receipts that tell it what is a repeat.
func (n *Node) leave(ctx context.Context) error {
	// What has been sent must not come back after a crash.
	if err := n.sync(); err != nil {
		return err
	}
	before := n.roster.get()
	for _, address := range n.addresses() {
		if err := n.bequeathReceipts(ctx, address); err != nil {
			return err
		}
	}
	n.seat.hasLeft.Store(true)
	err := n.roster.update(ctx, func(v *version[roster]) error {
		// The drain may have been called off and begun again, with deliveries in between.
		if v.stamp == before.stamp && v.Value.Members[n.name].State == Draining {
			v.Value.endDrain(n.name)
			return nil
		}
		return errUnchanged
	})
	if m, _ := n.self(); m.State == Drained {
		n.log.Info("this node is drained, and can be stopped")
	}
	return err
}
