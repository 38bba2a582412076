package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/weirflow/weir/flow/internal/bridge"
)

const (
	fetchLimit = 3 * time.Second
	// A run that takes longer than ackWait may be delivered again, which its receipt makes harmless.
	ackWait = 3 * time.Second
	// scanInterval is how often a node looks for mail that nobody has told it of, and mailboxIdle how long it then goes on looking there.
	scanInterval = 5 * time.Second
	mailboxIdle  = time.Minute
	// consumerIdle is when NATS forgets a consumer. Its messages stay.
	consumerIdle = 24 * time.Hour
)

// A mailbox is the subject with the runs for one queue at one address.
type mailbox struct{ address, token string }

func mailboxOf(l bridge.Lane) mailbox { return mailbox{l.Address, token(l.Queue)} }

func (m mailbox) String() string { return m.address + "." + m.token }

// The post reads a node's mailboxes.
type post struct {
	node *Node
	wake bell
	// delivering is held for reading while a run is taken in.
	delivering sync.RWMutex

	mu sync.Mutex
	// expected is when mail was last announced.
	expected map[mailbox]time.Time
	open     map[mailbox]bool
}

func newPost(n *Node) *post {
	return &post{node: n, wake: newBell(), expected: map[mailbox]time.Time{}, open: map[mailbox]bool{}}
}

// addresses returns this node's own and those that it has inherited.
func (n *Node) addresses() []string {
	m, _ := n.self()
	all := []string{m.Address}
	for address, f := range n.roster.get().Value.Former {
		if f.Heir == n.name {
			all = append(all, address)
		}
	}
	return all
}

// reads is false from the start of a drain, so that the receipts that go to the heir are final.
func (p *post) reads(address string) bool {
	m, joined := p.node.self()
	return joined && m.State == Active && (address == m.Address || p.node.roster.get().Value.Former[address].Heir == p.node.name)
}

// flush returns once every delivery that has begun has ended.
func (p *post) flush() {
	p.delivering.Lock()
	defer p.delivering.Unlock()
}

func (p *post) expect(box mailbox) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.expected[box] = time.Now(); !p.open[box] {
		p.wake.ring()
	}
}

func (p *post) run(ctx context.Context) {
	var readers sync.WaitGroup
	defer readers.Wait()
	var scanned time.Time
	var known stamp
	for wait(ctx, pulseInterval, p.wake) {
		n := p.node
		m, joined := n.self()
		if !joined || m.State != Active {
			continue
		}
		// A consumer takes a moment to make, so the first FlowFiles would pass this node by.
		for _, l := range n.engine.Plan().Links {
			if bridge.Crosses(l) {
				p.expect(mailboxOf(bridge.Lane{Address: m.Address, Queue: l.ID}))
			}
		}
		if now := n.roster.get().stamp; now != known || time.Since(scanned) > scanInterval {
			known, scanned = now, time.Now()
			readers.Go(func() { p.scan(ctx) })
		}
		p.mu.Lock()
		for box := range p.expected {
			if !p.open[box] {
				p.open[box] = true
				readers.Go(func() { p.read(ctx, box) })
			}
		}
		p.mu.Unlock()
	}
}

// scan leaves its errors to attend, which meets the same.
func (p *post) scan(ctx context.Context) {
	b := p.node.broker
	s, err := b.ready()
	if err != nil {
		return
	}
	subjects, _, _ := b.subjects(ctx, s.runs, b.subject("runs", ">"))
	for subject := range subjects {
		address, token, _ := strings.Cut(strings.TrimPrefix(subject, b.subject("runs", "")), ".")
		if p.reads(address) {
			p.expect(mailbox{address, token})
		}
	}
}

// staysOpen closes a mailbox that is another node's, or has long been empty.
func (p *post) staysOpen(box mailbox) bool {
	reads := p.reads(box.address)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !reads || time.Since(p.expected[box]) > mailboxIdle {
		delete(p.expected, box)
		delete(p.open, box)
	}
	return p.open[box]
}

func (p *post) read(ctx context.Context, box mailbox) {
	n, topic := p.node, "mailbox "+box.String()
	defer n.problems.set(topic, nil)
	d := delivery{node: n, box: box}
	var consumer jetstream.Consumer
	for failing := time.Now(); ctx.Err() == nil && p.staysOpen(box); {
		var err error
		switch {
		case n.local.Demand("").NoSpace:
			// The engine says why.
			wait(ctx, pulseInterval, nil)
		case consumer == nil:
			consumer, err = p.subscribe(ctx, &d)
		default:
			err = p.next(ctx, consumer, &d)
		}
		if err == nil {
			if consumer != nil && !d.isStuck {
				failing = time.Now()
				n.problems.set(topic, nil)
			}
			continue
		}
		if _, isNATS := errors.AsType[Unreachable](err); isNATS {
			consumer = nil
		}
		// NATS takes some seconds to replace a server.
		if time.Since(failing) > 2*downAfter && ctx.Err() == nil {
			n.problems.set(topic, fmt.Errorf("FlowFiles from other nodes cannot be taken in: %w", err))
		}
		wait(ctx, retryPause, nil)
	}
}

func (p *post) subscribe(ctx context.Context, d *delivery) (jetstream.Consumer, error) {
	b := p.node.broker
	s, err := b.ready()
	if err == nil {
		err = d.inherit(ctx)
	}
	if err != nil {
		return nil, err
	}
	name := d.box.address + "-" + d.box.token
	consumer, err := s.runs.Consumer(ctx, name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		// With one run out at a time, FlowFiles keep their order through any failure.
		consumer, err = s.runs.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: name, FilterSubject: b.subject("runs", d.box.String()), AckWait: ackWait, MaxAckPending: 1, InactiveThreshold: consumerIdle,
		})
	}
	return consumer, b.explain(err)
}

// next takes in one run, if one comes.
func (p *post) next(ctx context.Context, consumer jetstream.Consumer, d *delivery) error {
	limited, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	m, err := consumer.Next(jetstream.FetchContext(limited))
	if errors.Is(err, nats.ErrTimeout) {
		return nil
	} else if err != nil {
		return p.node.broker.explain(err)
	}
	p.expect(d.box)
	p.delivering.RLock()
	defer p.delivering.RUnlock()
	// An answer that does not reach NATS only delays the next delivery.
	if !p.reads(d.box.address) {
		_ = m.Nak()
		return nil
	}
	err = d.take(ctx, m.Data())
	if d.isStuck = err != nil; d.isStuck {
		_ = m.Nak()
		return err
	}
	_ = m.Ack()
	return nil
}
