package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// Replay moves the quarantined FlowFiles of the given processors, or of all if
// none is given, back to their input, and returns how many it moved. With
// repo.ErrDamaged, it has moved all that could be read.
func (e *Engine) Replay(ids ...string) (moved int64, err error) {
	// An edit must not take the input away meanwhile.
	e.loading.Lock()
	defer e.loading.Unlock()
	e.mu.Lock()
	nodes, err := e.find(ids)
	e.mu.Unlock()
	for _, n := range nodes {
		// What fails again comes back behind these, and must not be taken a second time.
		left, _ := n.quarantine.Size()
		for left > 0 && len(n.in) > 0 && err == nil {
			var count int64
			count, err = e.takeOut(n.quarantine, min(left, maxBatch), func(c *repo.Commit, entry *repo.Entry) {
				f, now := entry.FlowFile, time.Now()
				f.Attributes = f.Attributes.Without(flowfile.Failure)
				event := c.Record(repo.Event{Type: repo.Replay, Time: now, Processor: n.id, Parents: []uint64{entry.Event}, FlowFile: f})
				c.Add(n.in[0].queue, repo.Entry{FlowFile: f, Queued: now, Event: event})
			})
			if e.arrived(n); count == 0 {
				break
			}
			left, moved = left-count, moved+count
		}
	}
	return moved, cmp.Or(err, quarantineDamage(nodes))
}

func quarantineDamage(nodes []*node) (err error) {
	for _, n := range nodes {
		err = errors.Join(err, n.quarantine.Err())
	}
	return err
}

// DropQuarantine is like Replay, but drops the FlowFiles for good.
func (e *Engine) DropQuarantine(ids ...string) (dropped int64, err error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	e.mu.Lock()
	nodes, err := e.find(ids)
	e.mu.Unlock()
	for _, n := range nodes {
		count, err := e.empty(n.quarantine, n.id)
		if dropped += count; err != nil {
			return dropped, err
		}
	}
	return dropped, cmp.Or(err, quarantineDamage(nodes))
}

// empty drops what a queue holds now, and spares what arrives meanwhile.
func (e *Engine) empty(q *repo.Queue, processor string) (dropped int64, err error) {
	defer e.arrived(nil)
	total, _ := q.Size()
	for count := int64(1); count > 0 && dropped < total && err == nil; dropped += count {
		count, err = e.takeOut(q, min(total-dropped, maxBatch), func(c *repo.Commit, entry *repo.Entry) {
			c.Record(repo.Event{
				Type: repo.Drop, Time: time.Now(), Processor: processor, Detail: "dropped from " + q.Name(),
				Parents: []uint64{entry.Event}, FlowFile: entry.FlowFile,
			})
		})
	}
	return dropped, err
}

// takeOut durably removes some of a queue's entries, penalized ones too, and lets each add to the commit.
func (e *Engine) takeOut(q *repo.Queue, most int64, each func(*repo.Commit, *repo.Entry)) (int64, error) {
	var taken []*repo.Entry
	for never := time.Now().AddDate(100, 0, 0); int64(len(taken)) < most; {
		entry := q.Take(never, false)
		if entry == nil {
			entry = q.TakeDelayed(never, false)
		}
		if entry == nil {
			break
		}
		taken = append(taken, entry)
	}
	ticket, err := e.repo.Submit(func(c *repo.Commit) {
		for _, entry := range taken {
			c.Remove(entry)
			each(c, entry)
		}
	})
	if err != nil {
		e.repo.Return(taken...)
		return 0, err
	}
	return int64(len(taken)), e.repo.Wait(ticket)
}

func (e *Engine) arrived(n *node) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if n != nil {
		n.arrivals++
	}
	e.notify()
}

// DropOrphans empties a queue that the flow no longer has, and returns how many FlowFiles it dropped.
func (e *Engine) DropOrphans(id string) (dropped int64, err error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	if !e.Status().Queues[id].Orphaned {
		return 0, fmt.Errorf("%w that was deleted with FlowFiles in it: %q", ErrNotFound, id)
	}
	q := e.repo.Queue(id)
	dropped, err = e.empty(q, "")
	return dropped, cmp.Or(err, q.Err())
}

// MoveOrphans gives a connection the FlowFiles of a queue that the flow no longer has, if it has any.
func (e *Engine) MoveOrphans(id, connection string) error {
	e.loading.Lock()
	defer e.loading.Unlock()
	l, err := e.findLink(connection)
	if _, inUse := e.findLink(id); err != nil || inUse == nil {
		return err
	}
	defer e.arrived(l.to)
	for count := int64(1); count > 0 && err == nil; {
		count, err = e.takeOut(e.repo.Queue(id), maxBatch, func(c *repo.Commit, entry *repo.Entry) { c.Add(l.queue, *entry) })
	}
	return err
}

func (e *Engine) findLink(id string) (*link, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.IndexFunc(e.links, func(l *link) bool { return l.ID == id }); i >= 0 {
		return e.links[i], nil
	}
	return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
}

// store makes a FlowFile with a hold on its content, which the caller releases.
func (e *Engine) store(filename string, content io.Reader) (f flowfile.FlowFile, err error) {
	w := e.repo.Content().Create()
	defer w.Abort()
	if _, err := io.Copy(w, content); err != nil {
		return f, err
	}
	f.Created = time.Now()
	f.Entered = f.Created
	f.Set(flowfile.UUID, uuid.NewString())
	f.Set(flowfile.Filename, cmp.Or(filename, f.Get(flowfile.UUID)))
	f.Set(flowfile.Path, "./")
	f.Content, err = w.Finish()
	return f, err
}

// Inject puts a new FlowFile into a connection, and returns its UUID once it is durable.
func (e *Engine) Inject(connection, filename string, content io.Reader) (string, error) {
	if _, err := e.findLink(connection); err != nil {
		return "", err
	}
	f, err := e.store(filename, content)
	if err != nil {
		return "", err
	}
	defer e.repo.Content().Release(f.Content)
	// An edit may have taken the connection away during the upload.
	e.loading.Lock()
	defer e.loading.Unlock()
	l, err := e.findLink(connection)
	if err != nil {
		return "", err
	}
	defer e.arrived(l.to)
	return f.Get(flowfile.UUID), e.repo.Update(func(c *repo.Commit) {
		event := c.Record(repo.Event{Type: repo.Receive, Time: f.Entered, Detail: "uploaded to " + l.ID, FlowFile: f})
		c.Add(l.queue, repo.Entry{FlowFile: f, Queued: f.Entered, Event: event})
	})
}
