package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// A hand is what one node gets in one deal.
type hand struct {
	name string
	// lane is nil for this node.
	lane      *lane
	room      room
	isAwaited bool
	entries   []*repo.Entry
}

func (r *router) handOf(ctx context.Context, members *roster, name string, l *flow.Link) (h *hand, err error) {
	// While it was cut off, another may have taken this node's name, and its partitions with that.
	m, found := members.Members[name]
	if h = (&hand{name: name}); found && m.Folder != r.node.folder {
		h.lane, err = r.lane(ctx, bridge.Lane{Address: m.Address, Queue: l.ID})
	}
	return h, err
}

// route deals once, and returns how soon it needs another look without any event.
func (r *router) route(ctx context.Context, l *flow.Link) time.Duration {
	n, now := r.node, time.Now()
	outbox := n.repo.Queue(bridge.Outbox + l.ID)
	if ready, next := outbox.Ready(now, false); !ready {
		if count, _ := outbox.Readable(); count > int64(outbox.PutOff()) {
			return tailRecheck
		} else if !next.IsZero() {
			return next.Sub(now)
		}
		return pulseInterval
	}
	deal := r.share
	if isPartitioned(l) {
		deal = r.sort
	}
	hands, pause, err := deal(ctx, l, outbox)
	if hands = slices.DeleteFunc(hands, func(h *hand) bool { return len(h.entries) == 0 }); len(hands) > 0 {
		err = r.commit(l, hands)
	}
	n.problems.set("route "+l.ID, err)
	return pause
}

// share deals in turns, and passes over the nodes that are busy.
func (r *router) share(ctx context.Context, l *flow.Link, outbox *repo.Queue) (hands []*hand, pause time.Duration, err error) {
	n, now := r.node, time.Now()
	members := n.roster.get().Value
	names := n.takers(&members)
	if _, found := members.Members[n.name]; !found {
		names = []string{n.name}
	}
	if l.To.Definition.PrimaryOnly {
		names = slices.DeleteFunc(names, func(name string) bool { return name != n.lease.primary() })
	}
	for _, name := range names {
		h, err := r.handOf(ctx, &members, name, l)
		if err != nil {
			return nil, pulseInterval, err
		}
		r.measure(h, l)
		hands = append(hands, h)
	}
	at, isThere := slices.BinarySearch(names, r.turns[l.ID])
	if isThere {
		at++
	}
	for circle, dealt := slices.Clone(hands), 0; len(circle) > 0 && dealt < maxDeal; {
		at %= len(circle)
		h := circle[at]
		if h.room.none() && h.isAwaited {
			return hands, patience / 5, nil
		} else if h.room.none() {
			circle = slices.Delete(circle, at, at+1)
			continue
		}
		e := outbox.Take(now, false)
		if e == nil {
			break
		}
		h.entries, h.room, r.turns[l.ID] = append(h.entries, e), h.room.less(1, e.FlowFile.Content.Size), h.name
		at, dealt = at+1, dealt+1
	}
	return hands, pulseInterval, nil
}

func (r *router) measure(h *hand, l *flow.Link) {
	n := r.node
	if h.lane == nil {
		o := n.offerTo(&ask{Lane: bridge.Lane{Queue: l.ID}, Mode: shared, IsStopped: true})
		if o.IsIdle {
			r.idleAt[l.ID] = time.Now()
		}
		h.room, h.isAwaited = room{o.Count, o.Bytes}, time.Since(r.idleAt[l.ID]) < patience
		return
	}
	h.lane.credit.need()
	// Read first: a run that is confirmed in between is then counted twice, and not overlooked.
	count, bytes := h.lane.queue.Readable()
	left := h.lane.credit.left()
	h.room = room{min(left.count, maxUnsentCount), min(left.bytes, maxUnsentBytes)}.less(count, bytes)
	h.isAwaited = h.lane.credit.isWorthWaitingFor(count > 0)
	if count == 0 {
		h.lane.credit.dealt()
	}
}

// sort gives each FlowFile to the owner of its partition, up or not.
func (r *router) sort(ctx context.Context, l *flow.Link, outbox *repo.Queue) (hands []*hand, pause time.Duration, err error) {
	n, now := r.node, time.Now()
	if r.isClaiming.Load() {
		return nil, pulseInterval, nil
	}
	members, byName := n.roster.get().Value, map[string]*hand{}
	var back []*repo.Entry
	var unowned []int
	for range maxDeal {
		e := outbox.Take(now, false)
		if e == nil {
			break
		}
		partition := partitionIn(l, &e.FlowFile)
		owner := members.Owners[partition]
		if owner != "" && byName[owner] == nil {
			if byName[owner], err = r.handOf(ctx, &members, owner, l); err != nil {
				back = append(back, e)
				break
			}
			hands = append(hands, byName[owner])
		}
		if owner == "" {
			back, unowned = append(back, e), append(unowned, partition)
		} else {
			byName[owner].entries = append(byName[owner].entries, e)
		}
	}
	if n.repo.Return(back...); unowned != nil {
		r.claim(ctx, unowned)
	}
	return hands, pulseInterval, err
}

// claim has the cluster give owners to partitions. The FlowFiles wait meanwhile, and keepHouse says why if that lasts.
func (r *router) claim(ctx context.Context, wanted []int) {
	n, settled := r.node, r.grown.Add(settleTime)
	r.isClaiming.Store(true)
	r.crew.Go(func() {
		defer r.wake.ring()
		defer r.isClaiming.Store(false)
		if pause := time.Until(settled); pause > 0 && len(n.roster.get().Value.Owners) == 0 {
			wait(ctx, pause, nil)
			return
		}
		err := n.roster.update(ctx, func(v *version[roster]) error {
			takers := n.takers(&v.Value)
			if _, joined := n.self(); !joined || takers == nil {
				return errNoTaker
			}
			v.Value.assign(wanted, takers)
			return nil
		})
		if err != nil {
			wait(ctx, retryPause, nil)
		}
	})
}

func (r *router) commit(l *flow.Link, hands []*hand) error {
	n := r.node
	own, name := n.repo.Queue(l.ID), ""
	_, err := n.repo.Submit(func(c *repo.Commit) {
		for _, h := range hands {
			for _, e := range h.entries {
				next := repo.Entry{FlowFile: e.FlowFile, Queued: e.Queued, Event: e.Event}
				if c.Remove(e); h.lane != nil {
					c.Add(h.lane.queue, next)
					continue
				}
				next.FlowFile.Set(flowfile.Node, n.name)
				c.Add(own, next)
				name = l.ID
			}
		}
	})
	for _, h := range hands {
		if err != nil {
			n.repo.Return(h.entries...)
		} else if h.lane != nil {
			h.lane.wake.ring()
		}
	}
	if err == nil {
		n.local.Moved(name)
	}
	return err
}
