package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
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

func (t *tenure) prepare() {
	if t.Heads == nil {
		t.Heads, t.Accepted = map[string]head{}, map[string]string{}
	}
}

// pass gives the lease to a process, or to none. The serial number leaps, so that no renewal which NATS has lost can outrank this.
func pass(v *version[tenure], node, boot string) {
	v.Value.prepare()
	v.Value.Node, v.Value.Boot, v.Value.Epoch = node, boot, v.Value.Epoch+1
	v.Serial = v.Value.Epoch << 32
}

// A lease makes one node the primary.
type lease struct {
	*register[tenure]
	node *Node
	// turn has a token in it during a commit of state, so a node has one intent at most.
	turn chan struct{}

	seenMu sync.Mutex
	// seen is the latest version that this node has heard of, first at seenAt.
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
	// The last renewal before a primary dies may not be readable until NATS has replaced a server that died with it.
	n.broker.listen(ctx, n.broker.subject("renewed"), func(m *nats.Msg) {
		var s stamp
		if json.Unmarshal(m.Data, &s) == nil {
			l.sight(s)
		}
	})
	// That wakes this loop, among others.
	n.broker.listen(ctx, n.broker.subject("resigned"), func(*nats.Msg) { n.peers.raise() })
	var restoring sync.WaitGroup
	defer restoring.Wait()
	select {
	case <-ctx.Done():
		return
	case <-n.seat.taken:
	}
	for outdone := 0; ctx.Err() == nil; {
		changed, pause := n.peers.changed(), renewInterval
		m, joined := n.self()
		if outdone++; !n.isOutdone() {
			outdone = 0
		}
		// During an edit, the nodes differ for a moment.
		isFit := joined && m.State == Active && (outdone == 0 || outdone < 3 && l.current() != nil)
		// Failures of NATS are reported by attend, and end a term by its timer.
		switch t := l.current(); {
		case t == nil:
			_, _, err := l.fetch(ctx)
			if err == nil && l.settleInTurn(ctx) == nil && isFit {
				_ = l.campaign(ctx)
			}
			if t := l.current(); t != nil {
				restoring.Go(func() { t.restoreStopped(ctx) })
			}
			if held := l.get().Value; err == nil && !isFit && held.Boot == n.boot {
				l.resign(ctx, held.Epoch)
			}
			if left := leaseTime - l.sight(l.get().stamp); left > 0 {
				pause = min(pause, left)
			} else if err != nil {
				pause = retryPause
			}
		case !isFit && (!n.isLeaving() || n.local.IsQuiet()):
			l.end(t)
			continue
		default:
			_ = t.renew(ctx, func(*tenure) {})
		}
		wait(ctx, pause, changed)
	}
	if t := l.current(); t != nil {
		l.end(t)
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		l.resign(last, t.epoch)
	}
}

// sight notes a version, and returns how long it is since this node has heard of a new one.
func (l *lease) sight(s stamp) time.Duration {
	l.seenMu.Lock()
	defer l.seenMu.Unlock()
	if l.seen.isBehind(s) || l.seenAt.IsZero() {
		l.seen, l.seenAt = s, time.Now()
	}
	return time.Since(l.seenAt)
}

func (l *lease) announce() {
	_ = l.broker.conn.Publish(l.broker.subject("renewed"), encoded(l.get().stamp))
}

// lacks counts the primaryOnly processors that cannot run on this node, as for want of a key or of --allow-commands.
func (n *Node) lacks() (count int) {
	if n.problems.get(flowTopic) != "" {
		count++
	}
	for _, s := range n.engine.Plan().Steps {
		if s.Definition.PrimaryOnly && s.Problems != nil {
			count++
		}
	}
	return count
}

// isOutdone reports whether another node would make a better primary.
func (n *Node) isOutdone() bool {
	lacks, members := n.lacks(), n.roster.get().Value
	return lacks > 0 && slices.ContainsFunc(n.takers(&members), func(name string) bool {
		return name != n.name && n.peers.last(members.Members[name].Boot).Lacks < lacks
	})
}

// campaign takes the lease if it is free, has run out, or is this process's own.
func (l *lease) campaign(ctx context.Context) error {
	mayTake := func(v version[tenure]) bool {
		// An earlier start of this node waits like any other, since it may be a copy that still runs.
		return v.Value.Node == "" || v.Value.Boot == l.node.boot || l.sight(v.stamp) >= leaseTime
	}
	if !mayTake(l.get()) {
		return nil
	}
	var t *term
	err := l.update(ctx, func(v *version[tenure]) error {
		if t = nil; !mayTake(*v) {
			return errUnchanged
		}
		pass(v, l.node.name, l.node.boot)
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
		pass(v, "", "")
		return nil
	})
	_ = l.broker.conn.Publish(l.broker.subject("resigned"), nil)
}

func (l *lease) takeTurn(ctx context.Context) (done func(), err error) {
	select {
	case l.turn <- struct{}{}:
		return func() { <-l.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
