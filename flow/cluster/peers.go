package cluster

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	pulseInterval = time.Second
	// downAfter is the silence after which a node counts as down. That only steers work, and nothing is unsafe if it is wrong.
	downAfter  = 5 * time.Second
	greetLimit = 500 * time.Millisecond
)

// A pulse is what each node tells all others every second.
type pulse struct {
	Node, Boot string
	// Roster and Flow are the versions that it knows, so that one who is behind can tell.
	Roster, Flow stamp
	// Queued is how many FlowFiles it holds.
	Queued int64
	// Lacks is 0 if it could do all of the primary's work.
	Lacks int
	// Gone is set in the last one.
	Gone bool
}

type heard struct {
	pulse
	at time.Time
}

// peers has the latest pulse of each process. The zero value is ready.
type peers struct {
	signal
	mu     sync.Mutex
	byBoot map[string]heard
}

func (p *peers) last(boot string) heard {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byBoot[boot]
}

func (h heard) isRecent() bool { return !h.Gone && time.Since(h.at) < downAfter }

// isUp holds for this node also before it has reached NATS.
func (n *Node) isUp(m member) bool {
	return m.Folder == n.folder || n.peers.last(m.Boot).isRecent()
}

// takers lists the nodes that can be given work.
func (n *Node) takers(r *roster) []string {
	return r.names(func(_ string, m member) bool { return m.State == Active && n.isUp(m) })
}

func (n *Node) hear(data []byte) {
	var p pulse
	if json.Unmarshal(data, &p) != nil || p.Boot == n.boot {
		return
	}
	r := n.roster.get()
	n.peers.mu.Lock()
	if n.peers.byBoot == nil {
		n.peers.byBoot = map[string]heard{}
	}
	now := heard{p, time.Now()}
	if was := n.peers.byBoot[p.Boot]; was.isRecent() != now.isRecent() {
		defer n.peers.raise()
		for boot, old := range n.peers.byBoot {
			if !old.isRecent() && r.Value.Members[old.Node].Boot != boot {
				delete(n.peers.byBoot, boot)
			}
		}
	}
	n.peers.byBoot[p.Boot] = now
	n.peers.mu.Unlock()
	if r.isBehind(p.Roster) || n.flow.get().isBehind(p.Flow) {
		n.seat.nudge.ring()
	}
}

func (n *Node) pulse() pulse {
	p := pulse{Node: n.name, Boot: n.boot, Roster: n.roster.get().stamp, Flow: n.flow.get().stamp, Lacks: n.lacks()}
	for _, q := range n.repo.Queues() {
		count, _ := q.Size()
		p.Queued += count
	}
	return p
}

// Nothing here heeds an error in sending: a message that is lost is the same as silence.

func (n *Node) listenToPeers(ctx context.Context) {
	b := n.broker
	b.listen(ctx, b.subject("pulse"), func(m *nats.Msg) { n.hear(m.Data) })
	b.listen(ctx, b.subject("node", n.boot, "ping"), func(m *nats.Msg) {
		n.hear(m.Data)
		_ = m.Respond(encoded(n.pulse()))
	})
	b.listen(ctx, b.subject("node", n.boot, "report"), func(m *nats.Msg) { _ = m.Respond(n.packedReport()) })
	b.listen(ctx, b.subject("node", n.boot, "errand"), func(m *nats.Msg) { go n.serveErrand(m) })
	b.listen(ctx, b.subject("node", n.boot, "ask"), func(m *nats.Msg) { go n.answer(ctx, m) })
}

// beat also sends a pulse whenever a register has changed, which is how the others learn of that at once.
func (n *Node) beat(ctx context.Context) {
	for ctx.Err() == nil {
		rosterChanged, flowChanged := n.roster.changed(), n.flow.changed()
		_ = n.broker.conn.Publish(n.broker.subject("pulse"), encoded(n.pulse()))
		select {
		case <-ctx.Done():
		case <-rosterChanged:
		case <-flowChanged:
		case <-time.After(pulseInterval):
		}
	}
}

func (n *Node) sayGoodbye() {
	p := n.pulse()
	if p.Gone = true; n.broker.conn.Publish(n.broker.subject("pulse"), encoded(p)) == nil {
		_ = n.broker.conn.FlushTimeout(greetLimit)
	}
}

// ping reports whether a process answers.
func (n *Node) ping(ctx context.Context, boot string, limit time.Duration) bool {
	reply, err := n.broker.call(ctx, limit, boot, "ping", encoded(n.pulse()))
	if err == nil {
		n.hear(reply)
	}
	return err == nil
}

// greet learns who is up without waiting for their pulses.
func (n *Node) greet(ctx context.Context) {
	var calls sync.WaitGroup
	for name, m := range n.roster.get().Value.Members {
		if name != n.name {
			calls.Go(func() { n.ping(ctx, m.Boot, greetLimit) })
		}
	}
	calls.Wait()
}
