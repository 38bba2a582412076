package cluster

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// Another node takes the lease once it has seen no renewal for leaseTime. Its holder counts on only
	// termTime from before it asked, so clocks need not agree, and may run at rates that differ by a quarter.
	leaseTime     = 10 * time.Second
	termTime      = 8 * time.Second
	renewInterval = time.Second
)

var errDeposed = errors.New("this node is no longer the primary")

// A tenure is the value of the lease. A commit of state is a write to it, so none can succeed for a former primary.
type tenure struct {
	// Node is empty while there is no primary.
	Node, Boot string
	// Epoch grows with each change of hands, also back to the same ones.
	Epoch uint64
	// Heads has the end of each processor's chain.
	Heads map[string]head
	// Accepted has the last intent that came from each data folder.
	Accepted map[string]string
}

// A lease makes one node the primary.
type lease struct {
	*register[tenure]
	node *Node
	// turn has a token in it during a commit of state, so a node has one intent at most.
	turn chan struct{}
	// seen is the last version that run has met, since seenAt.
	seen   stamp
	seenAt time.Time

	termMu sync.Mutex
	term   *term
}

func newLease(n *Node) *lease {
	return &lease{register: newRegister[tenure](n.broker, "lease"), node: n, turn: make(chan struct{}, 1)}
}

func (l *lease) current() *term {
	l.termMu.Lock()
	defer l.termMu.Unlock()
	return l.term
}

// primary names the node that is the primary as far as this one knows, or is empty.
func (l *lease) primary() string {
	holder := l.get().Value.Node
	if holder == l.node.name && l.current() == nil {
		return ""
	}
	return holder
}

func (l *lease) run(ctx context.Context) {
	n := l.node
	select {
	case <-ctx.Done():
		return
	case <-n.seat.taken:
	}
	for ctx.Err() == nil {
		changed := n.peers.changed()
		m, joined := n.self()
		isFit := joined && m.State == Active
		// Failures of NATS are reported by attend, and end a term by its timer.
		switch t := l.current(); {
		case t == nil:
			_, _, err := l.fetch(ctx)
			if err == nil && l.settleInTurn(ctx) == nil && isFit {
				_ = l.campaign(ctx)
			}
			if held := l.get().Value; err == nil && !isFit && held.Boot == n.boot {
				l.resign(ctx, held.Epoch)
			}
		case !isFit && (!joined || n.local.IsQuiet()):
			l.end(t)
			continue
		default:
			_ = t.renew(ctx, func(*tenure) {})
		}
		wait(ctx, renewInterval, changed)
	}
	if t := l.current(); t != nil {
		l.end(t)
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		l.resign(last, t.epoch)
	}
}

// campaign takes the lease if it is free, has run out, or is this process's own.
func (l *lease) campaign(ctx context.Context) error {
	mayTake := func(v version[tenure]) bool {
		if v.stamp != l.seen || l.seenAt.IsZero() {
			l.seen, l.seenAt = v.stamp, time.Now()
		}
		// An earlier start of this node waits like any other, since it may be a copy that still runs.
		return v.Value.Node == "" || v.Value.Boot == l.node.boot || time.Since(l.seenAt) > leaseTime
	}
	if !mayTake(l.get()) {
		return nil
	}
	var t *term
	err := l.update(ctx, func(v *version[tenure]) error {
		if t = nil; !mayTake(*v) {
			return errUnchanged
		}
		if v.Value.Heads == nil {
			v.Value.Heads, v.Value.Accepted = map[string]head{}, map[string]string{}
		}
		v.Value.Node, v.Value.Boot, v.Value.Epoch = l.node.name, l.node.boot, v.Value.Epoch+1
		t = newTerm(l, v.Value.Epoch)
		return nil
	})
	if err == nil && t != nil {
		// The new epoch decides the intent that the last one may have left.
		err = l.settleInTurn(ctx)
	}
	if err == nil && t != nil {
		l.begin(t)
	}
	return err
}

func (l *lease) begin(t *term) {
	l.termMu.Lock()
	defer l.termMu.Unlock()
	l.term = t
	t.expiry = time.AfterFunc(t.left(), func() { l.end(t) })
	l.node.local.Lead(t)
	l.node.log.Info("this node is the primary", "epoch", t.epoch)
}

// end stops the primary's processors. The lease stays with this node until it is taken.
func (l *lease) end(t *term) {
	l.termMu.Lock()
	defer l.termMu.Unlock()
	if l.term != t {
		return
	}
	l.term = nil
	t.isOver.Store(true)
	t.expiry.Stop()
	l.node.local.Lead(nil)
	l.node.log.Info("this node is no longer the primary", "epoch", t.epoch)
}

// resign spares the others the wait for the lease to run out.
func (l *lease) resign(ctx context.Context, epoch uint64) {
	_ = l.update(ctx, func(v *version[tenure]) error {
		if v.Value.Epoch != epoch || v.Value.Boot != l.node.boot {
			return errUnchanged
		}
		v.Value.Node, v.Value.Boot, v.Value.Epoch = "", "", epoch+1
		return nil
	})
}

func (l *lease) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case l.turn <- struct{}{}:
		return func() { <-l.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
