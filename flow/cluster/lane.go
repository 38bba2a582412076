package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

const (
	ledgersScope = scope + "/lanes"
	// maxInline and maxPassengers bound a run that is one message, of which its header may take headerSize.
	maxInline     = 1 << 20
	maxPassengers = 5000
	headerSize    = 4 << 10
	// publishLimit allows for a disk that is busy.
	publishLimit = 2 * requestLimit
)

// A ledger is what a lane stores. An entry is known to the other end by its span and its number in the lane's queue.
type ledger struct {
	ID string
	// Spans has one for each start of the process. A data folder that is put back to an earlier
	// state gives out numbers a second time, and those FlowFiles must not be taken for repeats.
	Spans []span
	// Sent is the last number that NATS has confirmed.
	Sent uint64
}

// A span has the numbers above After, up to the next span's.
type span struct {
	ID    string
	After uint64
}

// A lane sends the FlowFiles for one queue to one address, one run at a time and in order.
type lane struct {
	bridge.Lane
	node  *Node
	queue *repo.Queue
	// wake is its own, and router that of whoever fills it.
	wake, router bell
	credit       credit
	id           string
	// ledger belongs to run.
	ledger ledger
	// trouble is why it cannot send, if it has tried for a while.
	trouble atomic.Pointer[error]
}

// openLane must come before anything is added to the lane's queue.
func (n *Node) openLane(name bridge.Lane, router bell) (*lane, error) {
	l := &lane{Lane: name, node: n, queue: n.local.Lane(name), wake: newBell(), router: router, credit: credit{wanted: newBell()}, ledger: ledger{ID: newID()}}
	if err := load(n.repo, ledgersScope, name.Name(), &l.ledger); err != nil {
		return nil, err
	}
	last := l.queue.Last()
	l.id, l.ledger.Spans = l.ledger.ID, slices.DeleteFunc(l.ledger.Spans, func(s span) bool { return s.After >= last })
	l.ledger.Spans = append(l.ledger.Spans, span{newID(), last})
	_, err := n.repo.Submit(l.store)
	return l, err
}

func (l *lane) store(c *repo.Commit) { c.SetState(ledgersScope, l.Name(), encoded(l.ledger)) }

func linkOf(plan *flow.Plan, queue string) *flow.Link {
	if i := slices.IndexFunc(plan.Links, func(l *flow.Link) bool { return l.ID == queue }); i >= 0 {
		return plan.Links[i]
	}
	return nil
}

func (l *lane) mode() mode {
	switch link := linkOf(l.node.engine.Plan(), l.Queue); {
	case l.node.isLeaving() || link == nil || !bridge.Crosses(link):
		return handedOver
	case bridge.IsShared(link):
		return shared
	}
	return assigned
}

// allowance is how much may be sent now.
func (l *lane) allowance() (room, error) {
	n := l.node
	if _, err := n.broker.ready(); err != nil {
		return room{}, err
	}
	r := n.roster.get().Value
	name, isFormer := r.readerOf(l.Address)
	m := r.Members[name]
	switch {
	case name == "":
		return room{}, nil
	case isFormer, m.State != Active, l.mode() == shared, n.isLeaving() && !n.isUp(m):
		// Nobody would answer, or the room has been granted already.
		return room{math.MaxInt64, math.MaxInt64}, nil
	case !n.isUp(m):
		return room{}, fmt.Errorf("node %s is down", name)
	}
	l.credit.need()
	return l.credit.left(), nil
}

func (l *lane) run(ctx context.Context) {
	for working := time.Now(); ctx.Err() == nil; {
		sent, err := l.step(ctx)
		if err == nil {
			working = time.Now()
			l.trouble.Store(nil)
		} else if time.Since(working) > retryPause {
			l.trouble.Store(&err)
		}
		if err != nil {
			wait(ctx, retryPause, nil)
		} else if !sent {
			wait(ctx, time.Hour, l.wake)
			working = time.Now()
		}
	}
}

// step sends one run if it can. On any failure the same entries are sent again, and the receipts sort that out.
func (l *lane) step(ctx context.Context) (sent bool, err error) {
	n := l.node
	if count, _ := l.queue.Readable(); count == 0 {
		return false, nil
	}
	allowed, err := l.allowance()
	if err != nil || allowed.none() {
		return false, err
	}
	// A number that is not durable could be given out again.
	if ready, _ := l.queue.Ready(time.Now(), true); !ready {
		if err := n.repo.Update(func(*repo.Commit) {}); err != nil {
			return false, err
		}
	}
	b, err := l.board(allowed)
	if err != nil || len(b.entries) == 0 {
		return false, err
	}
	defer n.local.Moved("")
	err = l.publish(ctx, b)
	if damaged, isDamaged := errors.AsType[unreadable](err); isDamaged {
		n.log.Error("a FlowFile cannot be sent to another node: "+err.Error(), "uuid", b.passengers[damaged.index].file.Get(flowfile.UUID))
		entry := b.entries[damaged.index]
		n.repo.Return(slices.Delete(b.entries, damaged.index, damaged.index+1)...)
		return true, l.divert(entry, n.repo.Queue(bridge.Unsent+l.Queue))
	} else if err != nil {
		n.repo.Return(b.entries...)
		return false, err
	}
	return true, l.confirm(b)
}

func (l *lane) divert(e *repo.Entry, to *repo.Queue) error {
	_, err := l.node.repo.Submit(func(c *repo.Commit) {
		c.Remove(e)
		c.Add(to, *e)
	})
	return err
}

// A batch is a run on the sender's side.
type batch struct {
	run
	entries    []*repo.Entry
	passengers []passenger
	// size is no less than that of the body, and content counts only the FlowFiles' own bytes.
	size, content int64
	isInline      bool
}

// board takes entries of one span, for one message if the first fits into that, and else for one object or so.
func (l *lane) board(allowed room) (*batch, error) {
	n, now := l.node, time.Now()
	b := &batch{run: run{Format: format, From: n.name, Lane: l.id, Queue: l.Queue}}
	var progress map[string][]byte
	if link := linkOf(n.engine.Plan(), l.Queue); link != nil && n.isLeaving() && !link.To.Definition.PrimaryOnly {
		var err error
		b.Processor = link.To.Definition.ID
		if progress, err = n.repo.States(bridge.StateScope(b.Processor)); err != nil {
			return nil, err
		}
	}
	most, end := int64(min(n.broker.payload(), maxInline)-headerSize), uint64(math.MaxUint64)
	for len(b.entries) < maxPassengers && !allowed.less(int64(len(b.entries)), b.content).none() {
		e := l.queue.Take(now, true)
		if e == nil {
			break
		} else if e.Number() <= l.ledger.Sent {
			// It could not be read at its turn, and would now pass for a repeat.
			l.wake.ring()
			if err := l.divert(e, l.queue); err != nil {
				n.repo.Return(b.entries...)
				return nil, err
			}
			continue
		}
		p := passenger{e.Number(), e.FlowFile, progress[e.FlowFile.Get(flowfile.UUID)]}
		size := p.size()
		if len(b.entries) == 0 {
			if end, b.isInline = l.begin(&b.run, e.Number()), size <= most; !b.isInline {
				most = partSize - 1
			}
		} else if b.size+size > most || e.Number() > end {
			n.repo.Return(e)
			break
		}
		b.entries, b.passengers = append(b.entries, e), append(b.passengers, p)
		b.size, b.content, b.Last, b.Count = b.size+size, b.content+e.FlowFile.Content.Size, e.Number(), b.Count+1
	}
	return b, nil
}

// begin places a run in the span of its first entry, and returns the last number of that span.
func (l *lane) begin(r *run, first uint64) (end uint64) {
	spans := l.ledger.Spans
	for len(spans) > 1 && spans[1].After < first {
		spans = spans[1:]
	}
	l.ledger.Spans = spans
	r.Span, r.After, r.Opens = spans[0].ID, max(l.ledger.Sent, spans[0].After), l.ledger.Sent <= spans[0].After
	if len(spans) > 1 {
		return spans[1].After
	}
	return math.MaxUint64
}

func (l *lane) publish(ctx context.Context, b *batch) (err error) {
	n, box := l.node, mailboxOf(l.Lane)
	write := func(to io.Writer) (err error) {
		b.Checksum, err = writeBody(to, n.repo.Content(), b.passengers)
		return err
	}
	var body bytes.Buffer
	if b.isInline {
		body.Grow(int(b.size) + headerSize)
		err = write(&body)
	} else {
		err = n.broker.upload(ctx, box, &b.run, write)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishLimit)
	defer cancel()
	_, err = n.broker.publish(ctx, &nats.Msg{Subject: n.broker.subject("runs", box.String()), Data: b.message(body.Bytes())})
	return err
}

// confirm ends the lives of a run's FlowFiles on this node.
func (l *lane) confirm(b *batch) error {
	n, now := l.node, time.Now()
	l.credit.sent(flight{room{int64(b.Count), b.content}, b.Last, now})
	l.ledger.Sent = b.Last
	r := n.roster.get().Value
	name, _ := r.readerOf(l.Address)
	detail := bridge.Departure{Node: name, Queue: l.Queue}.String()
	_, err := n.repo.Submit(func(c *repo.Commit) {
		c.Expect(len(b.entries))
		for i, e := range b.entries {
			c.Remove(e)
			c.Record(repo.Event{Type: repo.Send, Time: now, Detail: detail, Parents: []uint64{e.Event}, FlowFile: e.FlowFile})
			if b.passengers[i].progress != nil {
				c.SetState(bridge.StateScope(b.Processor), e.FlowFile.Get(flowfile.UUID), nil)
			}
		}
		l.store(c)
	})
	return err
}
