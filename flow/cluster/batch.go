package cluster

import (
	"bytes"
	"context"
	"io"
	"math"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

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
	b := &batch{run: run{Format: format, From: n.name, Lane: l.ledger.ID, Queue: l.Queue}}
	if link := n.engine.Plan().Link(l.Queue); link != nil && !link.To.Definition.PrimaryOnly && n.repo.HasStates(bridge.StateScope(link.To.Definition.ID)) {
		b.Processor = link.To.Definition.ID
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
		p := passenger{number: e.Number(), file: e.FlowFile}
		if b.Processor != "" {
			var err error
			if p.progress, err = n.repo.State(bridge.StateScope(b.Processor), p.file.Get(flowfile.UUID)); err != nil {
				n.repo.Return(append(b.entries, e)...)
				return nil, err
			}
		}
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
	// Only the last span can then be sent again, and the other end need not remember the others.
	if b.Opens {
		if err := n.sync(); err != nil {
			return err
		}
	}
	var body bytes.Buffer
	if b.isInline {
		body.Grow(int(b.size) + headerSize)
		err = write(&body)
	} else {
		err = l.upload(ctx, b, write)
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishLimit)
	defer cancel()
	_, err = n.broker.publish(ctx, &nats.Msg{Subject: n.broker.subject("runs", box.String()), Data: b.message(body.Bytes())})
	// After any other failure, the message may be there all the same.
	if isRefusal(err) {
		_ = n.broker.discard(ctx, b.objects)
	}
	return err
}

// upload keeps a large run's objects in the ledger for as long as no message can refer to them. Left to the sweep, they could fill NATS meanwhile.
func (l *lane) upload(ctx context.Context, b *batch, write func(io.Writer) error) error {
	b.objects = newObjects(mailboxOf(l.Lane))
	l.ledger.Unfinished = objects{b.Object, int(b.size/partSize) + 1}
	// One part is not worth two syncs.
	isLarge := b.size >= partSize
	if isLarge {
		if err := l.node.repo.Update(l.store); err != nil {
			return err
		}
	}
	if err := l.node.broker.upload(ctx, &b.objects, write); err != nil {
		_ = l.abandon(ctx)
		return err
	}
	if l.ledger.Unfinished = (objects{}); !isLarge {
		return nil
	}
	return l.node.repo.Update(l.store)
}

// abandon deletes what is left of an upload that was not finished.
func (l *lane) abandon(ctx context.Context) error {
	err := l.node.broker.discard(ctx, l.ledger.Unfinished)
	if err == nil {
		l.ledger.Unfinished = objects{}
	}
	return l.node.broker.explain(err)
}

// confirm ends the lives of a run's FlowFiles on this node.
func (l *lane) confirm(b *batch) error {
	n, now := l.node, time.Now()
	l.credit.sent(flight{room{int64(b.Count), b.content}, b.Last, now})
	l.ledger.Sent = b.Last
	r := n.roster.get().Value
	name, _ := r.readerOf(l.Address)
	detail := bridge.Departure(name, l.Queue)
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
