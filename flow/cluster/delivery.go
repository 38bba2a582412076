package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// missingLimit is how long a run's objects are looked for. A replica that lags does not have them yet.
const missingLimit = 2 * time.Minute

// A delivery takes in the runs of one mailbox.
type delivery struct {
	node *Node
	box  mailbox
	// will has the receipts of the node that had the mailbox before, if that was drained.
	will        map[string]receipts
	isInherited bool
	// isStuck says that the last run could not be taken, and missingSince since when its objects have not been found.
	isStuck      bool
	missingSince time.Time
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

// take returns nil once a run's FlowFiles are durable on this node, whenever they became so.
func (d *delivery) take(ctx context.Context, message []byte) error {
	n := d.node
	r, body, err := parseRun(message)
	if err != nil {
		return err
	}
	had, err := loadReceipts(n.repo, d.box.address, r.Lane)
	if err != nil {
		return err
	}
	if had = had.joined(d.will[r.Lane]); !had.of(r.Span).covers(stretch{r.After, r.Last}) {
		err = d.admit(ctx, &r, body, had)
	}
	if !errors.Is(err, jetstream.ErrObjectNotFound) {
		d.missingSince = time.Time{}
	} else if d.missingSince.IsZero() {
		d.missingSince = time.Now()
	} else if time.Since(d.missingSince) > missingLimit {
		d.reportLoss(&r)
		d.missingSince, err = time.Time{}, nil
	}
	if err == nil {
		// What is left is swept.
		_ = n.broker.discard(ctx, &r)
	}
	return err
}

func (d *delivery) admit(ctx context.Context, r *run, inline []byte, had receipts) error {
	n, receipt := d.node, had.of(r.Span)
	body := io.NopCloser(bytes.NewReader(inline))
	if r.Parts > 0 {
		var err error
		if body, err = n.broker.download(ctx, r); err != nil {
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
	queue, now, detail := n.repo.Queue(r.Queue), time.Now(), bridge.Arrival{Node: r.From, Queue: r.Queue}.String()
	ticket, err := n.repo.Submit(func(c *repo.Commit) {
		c.Expect(len(passengers))
		for _, p := range passengers {
			event := c.Record(repo.Event{Type: repo.Receive, Time: now, Detail: detail, FlowFile: p.file})
			c.Add(queue, repo.Entry{FlowFile: p.file, Queued: now, Event: event})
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
		d.reportLoss(r)
	}
	return n.repo.Wait(ticket)
}

func (d *delivery) reportLoss(r *run) {
	d.node.problems.set("loss "+r.From+" "+r.Queue, fmt.Errorf(
		"FlowFiles that node %s sent into %s are missing, because NATS or this data folder has lost data; replay them from the provenance of %[1]s, "+
			"and see that NATS has sync_interval: always and three replicas", r.From, r.Queue))
}
