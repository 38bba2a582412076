package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	ledgersScope = scope + "/lanes"
	// maxInline and maxPassengers bound a run that is one message, of which its header may take headerSize.
	maxInline     = 1 << 20
	maxPassengers = 5000
	headerSize    = 4 << 10
	// publishLimit allows for a disk that is busy.
	publishLimit = 2 * requestLimit
	longestPause = 8 * time.Second
)

// A ledger is what a lane stores. An entry is known to the other end by its span and its number in the lane's queue.
type ledger struct {
	ID string
	// Spans has one for each start of the process. A data folder that is put back to an earlier
	// state gives out numbers a second time, and those FlowFiles must not be taken for repeats.
	Spans []span
	// Sent is the last number that NATS has confirmed.
	Sent uint64
	// Unfinished is an upload that is under way, or was when it failed.
	Unfinished objects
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
	// ledger belongs to run, but for its ID, which never changes.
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
	l.ledger.Spans = slices.DeleteFunc(l.ledger.Spans, func(s span) bool { return s.After >= last })
	l.ledger.Spans = append(l.ledger.Spans, span{newID(), last})
	_, err := n.repo.Submit(l.store)
	return l, err
}

func (l *lane) store(c *repo.Commit) { c.SetState(ledgersScope, l.Name(), encoded(l.ledger)) }

func (l *lane) mode() mode {
	switch link := l.node.engine.Plan().Link(l.Queue); {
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
	if l.credit.need(); l.credit.lacksSpace() {
		return room{}, fmt.Errorf("node %s has less free disk space than its --min-free", name)
	}
	return l.credit.left(), nil
}

func (l *lane) run(ctx context.Context) {
	for working, pause := time.Now(), retryPause; ctx.Err() == nil; {
		sent, err := l.step(ctx)
		last := l.trouble.Load()
		wasRefused := last != nil && isRefusal(*last)
		switch {
		case isRefusal(err) && !wasRefused:
			l.node.log.Error(err.Error(), "queue", l.Queue)
			l.trouble.Store(&err)
		case err != nil && time.Since(working) > retryPause:
			l.trouble.Store(&err)
		case err == nil && (sent || !wasRefused || isEmpty(l.queue)):
			// Waiting for room between two refusals is not their end.
			pause = retryPause
			l.trouble.Store(nil)
		}
		if err == nil {
			working = time.Now()
		}
		switch {
		case isRefusal(err):
			// NATS is full, and each try may be a long upload.
			wait(ctx, pause, nil)
			pause = min(2*pause, longestPause)
		case err != nil:
			wait(ctx, retryPause, nil)
		case !sent:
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
		if err := n.sync(); err != nil {
			return false, err
		}
	}
	if err := l.abandon(ctx); err != nil {
		return false, err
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
		if n.repo.Return(b.entries...); isRefusal(err) {
			err = fmt.Errorf("%s cannot be sent: %w", processors.Size(b.content), err)
		}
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
