package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"
)

const (
	// window is the most content of one lane that is in NATS at a time, apart from one large FlowFile.
	window = 256 << 20
	// An offer is not used after offerLife, since its node may have died.
	offerLife = 2 * shortWait
	// patience is how long a round robin waits for a node whose turn it is, if that has been keeping up.
	patience = 250 * time.Millisecond
	// flightLimit keeps a run that NATS has lost from taking up room for ever.
	flightLimit = 5 * time.Minute
)

// room is a number of FlowFiles, and their bytes. While any is left, one more fits whatever its size.
type room struct{ count, bytes int64 }

func (r room) none() bool { return r.count <= 0 || r.bytes <= 0 }

func (r room) less(count, bytes int64) room { return room{r.count - count, r.bytes - bytes} }

// A flight is a run that NATS has, and its node not yet.
type flight struct {
	room
	last uint64
	sent time.Time
}

// A credit is what a lane knows of the room at its other end.
type credit struct {
	// wanted wakes keepAsking.
	wanted bell

	mu        sync.Mutex
	isAsking  bool
	lastNeed  time.Time
	offer     offer
	offeredAt time.Time
	flights   []flight
	// idleAt is when the node last kept up, and movedAt when its FlowFiles last made headway.
	idleAt, movedAt time.Time
}

// need has the node asked for a while.
func (c *credit) need() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lastNeed = time.Now(); !c.isAsking {
		c.isAsking, c.idleAt = true, c.lastNeed
		c.wanted.ring()
	}
}

func (c *credit) left() room {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.offeredAt) > offerLife {
		return room{}
	}
	r := room{c.offer.Count, c.offer.Bytes}
	for _, f := range c.flights {
		r = r.less(f.count, f.bytes)
	}
	return r
}

func (c *credit) lacksSpace() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offer.LacksSpace
}

// isWorthWaitingFor reports whether the node is without room only because its FlowFiles, or the first answer, are on their way.
func (c *credit) isWorthWaitingFor(hasUnsent bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.idleAt) < patience && (!hasUnsent && len(c.flights) == 0 || time.Since(c.movedAt) < patience)
}

// dealt notes that FlowFiles have entered a lane that had none unsent.
func (c *credit) dealt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.flights) == 0 {
		c.movedAt = time.Now()
	}
}

func (c *credit) sent(f flight) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flights = append(c.flights, f)
	c.land()
}

// land forgets the flights that have arrived. The caller holds the lock.
func (c *credit) land() {
	c.flights = slices.DeleteFunc(c.flights, func(f flight) bool { return f.last <= c.offer.Received || time.Since(f.sent) > flightLimit })
}

// hear takes an answer, or nil for none. It reports whether more are needed.
func (c *credit) hear(o *offer, isFirst bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	switch {
	case o == nil, isFirst && !o.IsIdle:
		c.idleAt = time.Time{}
	case o.IsIdle:
		c.idleAt = now
	}
	if c.offeredAt = (time.Time{}); o != nil {
		if o.Received != c.offer.Received {
			c.movedAt = now
		}
		c.offer, c.offeredAt = *o, now
		c.land()
	}
	// A failure is not the end of the asking, or the next need would wait for this node again.
	c.isAsking = now.Sub(c.lastNeed) < 2*pulseInterval
	return c.isAsking
}

// keepAsking keeps a lane's credit fresh while it is needed.
func (l *lane) keepAsking(ctx context.Context) {
	n := l.node
	for wait(ctx, time.Hour, l.credit.wanted) {
		var known *offer
		for isFirst, goesOn := true, true; goesOn && ctx.Err() == nil; isFirst = false {
			a := ask{Lane: l.Lane, ID: l.ledger.ID, Mode: l.mode(), IsStopped: !n.local.Demand(l.Queue).Runs, Known: known, Wait: shortWait}
			if l.credit.left().none() {
				a.Wait = longWait
			}
			r := n.roster.get().Value
			name, _ := r.readerOf(l.Address)
			reply, err := n.broker.call(ctx, a.Wait+time.Second, r.Members[name].Boot, "ask", encoded(a))
			if known = new(offer); err != nil || json.Unmarshal(reply, known) != nil {
				known = nil
			}
			goesOn = l.credit.hear(known, isFirst)
			l.wake.ring()
			if l.router.ring(); known == nil {
				wait(ctx, retryPause, nil)
			}
		}
	}
}
