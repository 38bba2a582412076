package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/flow/internal/bridge"
)

const (
	// maxDeal is how many FlowFiles of one connection are dealt in one commit.
	maxDeal = 4000
	// A shared connection's lane holds no more than this, since it would wait there if NATS failed.
	maxUnsentCount, maxUnsentBytes = maxPassengers, 64 << 20
	// settleTime lets nodes that are started together all get partitions.
	settleTime = 3 * time.Second
	// No event tells that a long queue's tail has become durable.
	tailRecheck = 10 * time.Millisecond
)

// A router gives each FlowFile in an outbox its node. That is a commit, and final.
type router struct {
	node *Node
	wake bell
	crew sync.WaitGroup
	// turns has the node that each shared connection served last, and idleAt when this one last kept up with it.
	turns  map[string]string
	idleAt map[string]time.Time
	// members is how many there have been since grown.
	members    int
	grown      time.Time
	isClaiming atomic.Bool
	// owners is what keepHouse last saw of the partitions.
	owners map[int]string

	mu    sync.Mutex
	lanes map[bridge.Lane]*lane
}

func newRouter(n *Node) *router {
	return &router{node: n, wake: newBell(), owners: n.roster.get().Value.Owners, turns: map[string]string{}, idleAt: map[string]time.Time{}, lanes: map[bridge.Lane]*lane{}}
}

func (r *router) run(ctx context.Context) {
	n := r.node
	defer r.crew.Wait()
	// The stored roster may be stale. Whoever started the node reports a name that is taken.
	_, _ = n.Await(ctx)
	r.crew.Go(func() { r.keepHouse(ctx) })
	for ctx.Err() == nil {
		engineChanged, rosterChanged, peersChanged := n.engine.Changed(), n.roster.changed(), n.peers.changed()
		if members := len(n.roster.get().Value.Members); members != r.members {
			r.members, r.grown = members, time.Now()
		}
		pause := pulseInterval
		for _, l := range n.engine.Plan().Links {
			if bridge.Crosses(l) {
				pause = min(pause, r.route(ctx, l))
			}
		}
		select {
		case <-ctx.Done():
		case <-engineChanged:
		case <-rosterChanged:
		case <-peersChanged:
		case <-r.wake:
		case <-time.After(pause):
		}
	}
}

// lane opens one if need be.
func (r *router) lane(ctx context.Context, name bridge.Lane) (*lane, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.lanes[name]; l != nil {
		return l, nil
	}
	l, err := r.node.openLane(name, r.wake)
	if err == nil {
		r.lanes[name] = l
		r.crew.Go(func() { l.run(ctx) })
		r.crew.Go(func() { l.keepAsking(ctx) })
	}
	return l, err
}
