package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// damageLimit is how long a run is tried that seems damaged. A replica that lags does not have its objects yet.
const damageLimit = 2 * time.Minute

// A delivery takes in the runs of one mailbox.
type delivery struct {
	node *Node
	box  mailbox
	// will has the receipts of the node that had the mailbox before, if that was drained.
	will        map[string]receipts
	isInherited bool
	// isStuck says that the last run could not be taken, and damagedSince since when it has seemed damaged.
	isStuck      bool
	damagedSince time.Time
}

func (d *delivery) inherit(ctx context.Context) error {
	if _, d.isInherited = d.node.roster.get().Value.Former[d.box.address]; !d.isInherited {
		return nil
	}
	will := d.node.will(d.box.address)
	_, _, err := will.fetch(ctx)
	d.will = will.get().Value
	return err
}

// take returns nil once a run's FlowFiles are durable on this node, or it is set aside as damaged.
func (d *delivery) take(ctx context.Context, message []byte) error {
	n := d.node
	r, body, err := parseRun(message)
	if err == nil {
		err = d.takeRun(ctx, &r, body)
	}
	switch {
	case !errors.Is(err, errMalformed) && !errors.Is(err, jetstream.ErrObjectNotFound) && !errors.Is(err, jetstream.ErrDigestMismatch):
		d.damagedSince = time.Time{}
	case d.damagedSince.IsZero():
		d.damagedSince = time.Now()
	case time.Since(d.damagedSince) > damageLimit:
		// It would hold up all that follow for ever. Nobody reads that subject.
		if _, err = n.broker.publish(ctx, &nats.Msg{Subject: n.broker.subject("runs", "damaged", d.box.token), Data: message}); err == nil {
			d.damagedSince = time.Time{}
			d.reportLoss(cmp.Or(r.From, "unknown"), cmp.Or(r.Queue, "a connection"))
		}
	}
	return err
}

func (d *delivery) takeRun(ctx context.Context, r *run, body []byte) error {
	n := d.node
	had, err := loadReceipts(n.repo, d.box.address, r.Lane)
	if err != nil {
		return err
	}
	if had = had.joined(d.will[r.Lane]); !had.of(r.Span).covers(stretch{r.After, r.Last}) {
		err = d.admit(ctx, r, body, had)
	} else {
		// The receipt can be read even if its commit has failed.
		err = n.sync()
	}
	if err == nil {
		// What is left is swept.
		_ = n.broker.discard(ctx, r.objects)
	}
	return err
}

func (d *delivery) admit(ctx context.Context, r *run, inline []byte, had receipts) error {
	n, receipt := d.node, had.of(r.Span)
	body := io.NopCloser(bytes.NewReader(inline))
	if r.Parts > 0 {
		var err error
		if body, err = n.broker.download(ctx, r.objects); err != nil {
			return err
		}
	}
	defer body.Close()
	passengers, err := readBody(body, r, n.repo, n.name, func(number uint64) bool { return !receipt.covers(stretch{number - 1, number}) })
	defer func() {
		for i := range passengers {
			n.repo.Content().Release(passengers[i].file.Content)
		}
	}()
	if err != nil {
		return err
	}
	queueOf, now, detail := n.arrivals(r.Queue), time.Now(), bridge.Arrival(r.From, r.Queue)
	ticket, err := n.repo.Submit(func(c *repo.Commit) {
		c.Expect(len(passengers))
		for _, p := range passengers {
			event := c.Record(repo.Event{Type: repo.Receive, Time: now, Detail: detail, FlowFile: p.file})
			c.Add(queueOf(&p.file), repo.Entry{FlowFile: p.file, Queued: now, Event: event})
			if p.progress != nil {
				c.SetState(bridge.StateScope(r.Processor), p.file.Get(flowfile.UUID), p.progress)
			}
		}
		c.SetState(receiptsScope(d.box.address), r.Lane, encoded(had.with(r.Span, stretch{r.After, r.Last})))
	})
	if err != nil {
		return err
	}
	n.local.Moved(r.Queue)
	// A node that was removed has left no receipts.
	if !r.Opens && r.After > receipt.highest() && (!d.isInherited || receipt.Stretches != nil) {
		d.reportLoss(r.From, r.Queue)
	}
	return n.repo.Wait(ticket)
}

// arrivals returns where each FlowFile for a queue goes. One whose partition has changed hands on its way is sent on.
func (n *Node) arrivals(name string) func(*flowfile.FlowFile) *repo.Queue {
	queue, l := n.repo.Queue(name), n.engine.Plan().Link(name)
	if l == nil || !isPartitioned(l) {
		return func(*flowfile.FlowFile) *repo.Queue { return queue }
	}
	outbox, owners := n.repo.Queue(bridge.Outbox+name), n.roster.get().Value.Owners
	return func(f *flowfile.FlowFile) *repo.Queue {
		if owner := owners[partitionIn(l, f)]; owner != "" && owner != n.name {
			return outbox
		}
		return queue
	}
}

func (d *delivery) reportLoss(from, queue string) {
	d.node.problems.set("loss "+from+" "+queue, fmt.Errorf(
		"FlowFiles that node %s sent into %s are missing, because NATS or this data folder has lost data; replay them from the provenance of %[1]s, "+
			"and see that NATS has sync_interval: always and three replicas", from, queue))
}
