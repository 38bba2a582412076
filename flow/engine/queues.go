package engine

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// A Refusal is a request that cannot be met as things are, in words for the user.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Selection is some of a queue's FlowFiles. The zero value is all of them.
type Selection struct {
	// Number, unless 0, is one entry's.
	Number uint64
	// Reason, unless empty, is that of a FailureGroup.
	Reason string
}

// Queue returns the queue of a connection, or the one that Quarantine names. The flow need not have it any more.
func (e *Engine) Queue(name string) (*repo.Queue, error) {
	all := e.repo.Queues()
	if i := slices.IndexFunc(all, func(q *repo.Queue) bool { return q.Name() == name }); i >= 0 {
		return all[i], nil
	}
	return nil, fmt.Errorf("%w: %q", ErrNotFound, strings.TrimPrefix(name, quarantinePrefix))
}

// Entry returns a copy of one of a queue's entries.
func (e *Engine) Entry(queue string, number uint64) (repo.Entry, error) {
	q, err := e.Queue(queue)
	if err != nil {
		return repo.Entry{}, err
	}
	var damage error
	for entry, err := range q.After(number - 1) {
		if damage = cmp.Or(damage, err); err == nil && entry.Number() == number {
			return entry, nil
		} else if err == nil {
			break
		}
	}
	return repo.Entry{}, cmp.Or(damage, ErrLeft)
}

// List returns up to limit of a queue's entries with numbers above after, in order of arrival. reason, unless
// empty, is that of a FailureGroup. next is the after with which to go on, or 0. Status tells of entries that are damaged.
func (e *Engine) List(queue, reason string, after uint64, limit int) (entries []repo.Entry, next uint64, err error) {
	q, err := e.Queue(queue)
	if err == nil {
		err = e.repo.Update(nothing)
	}
	if err != nil {
		return nil, 0, err
	}
	seen := 0
	for entry, damage := range q.After(after) {
		if damage != nil {
			continue
		} else if seen++; len(entries) == limit || seen > maxGrouped {
			return entries, after, nil
		}
		if after = entry.Number(); reason == "" || reasonOf(&entry.FlowFile) == reason {
			entries = append(entries, entry)
		}
	}
	return entries, 0, nil
}

// Drop ends the lives of FlowFiles that are in a queue now. All of a connection's include those that have yet to cross to
// another node. It spares those that a processor has in hand, and counts them as busy. user is named in the provenance.
func (e *Engine) Drop(queue string, which Selection, user string) (dropped, busy int64, err error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	q, err := e.Queue(queue)
	if err != nil {
		return 0, 0, err
	}
	processor, _ := strings.CutPrefix(queue, quarantinePrefix)
	queues := []*repo.Queue{q}
	if l, err := e.findLink(queue); err == nil {
		processor = l.to.id
		if e.mu.Lock(); which == (Selection{}) {
			queues = append(l.leaving(), q)
		}
		e.mu.Unlock()
	} else if processor == queue {
		processor = ""
	}
	for i := 0; i < len(queues) && err == nil; i++ {
		var count, inHand int64
		count, inHand, err = e.takeOut(queues[i], which, nil, func(c *repo.Commit, entry *repo.Entry) {
			c.Record(repo.Event{
				Type: repo.Drop, Time: time.Now(), Processor: processor, Detail: "dropped from " + queue + by(user),
				Parents: []uint64{entry.Event}, FlowFile: entry.FlowFile,
			})
		})
		dropped, busy = dropped+count, busy+inHand
	}
	return dropped, busy, err
}

func by(user string) string {
	if user == "" {
		return ""
	}
	return " by " + user
}

// takeOut durably removes a selection from a queue, and lets each entry add to the commit,
// for the node to if that is not nil. What arrives meanwhile stays. The caller holds loading.
func (e *Engine) takeOut(q *repo.Queue, which Selection, to *node, each func(*repo.Commit, *repo.Entry)) (count, busy int64, err error) {
	if err := e.repo.Update(nothing); err != nil {
		return 0, 0, err
	}
	after, upTo := uint64(0), q.Last()
	if which.Number > 0 {
		after, upTo = which.Number-1, which.Number
	}
	for after < upTo && err == nil {
		var taken []*repo.Entry
		var inHand int64
		taken, inHand, after, err = q.Pick(after, upTo, func(entry *repo.Entry) bool {
			return which.Reason == "" || reasonOf(&entry.FlowFile) == which.Reason
		})
		_, submitErr := e.repo.Submit(func(c *repo.Commit) {
			for _, entry := range taken {
				c.Remove(entry)
				each(c, entry)
			}
		})
		if submitErr != nil {
			e.repo.Return(taken...)
			return count, busy, submitErr
		}
		count, busy = count+int64(len(taken)), busy+inHand
		e.arrived(to)
	}
	if err = cmp.Or(err, e.repo.Update(nothing)); err == nil && which.Number > 0 && count+busy == 0 {
		err = ErrLeft
	}
	return count, busy, err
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
func (e *Engine) DropOrphans(id, user string) (dropped int64, err error) {
	if !e.Status().Queues[id].Orphaned {
		return 0, fmt.Errorf("%w that was deleted with FlowFiles in it: %q", ErrNotFound, id)
	}
	dropped, _, err = e.Drop(id, Selection{}, user)
	return dropped, cmp.Or(err, e.repo.Queue(id).Err())
}

// MoveOrphans gives a connection the FlowFiles of a queue that the flow no longer has, if it has any.
func (e *Engine) MoveOrphans(id, connection string) error {
	e.loading.Lock()
	defer e.loading.Unlock()
	l, err := e.findLink(connection)
	if _, inUse := e.findLink(id); err != nil || inUse == nil {
		return err
	}
	if e.mu.Lock(); e.cluster.joined {
		e.cluster.heirs[id] = connection
	}
	e.mu.Unlock()
	_, _, err = e.takeOut(e.repo.Queue(id), Selection{}, l.to, func(c *repo.Commit, entry *repo.Entry) { c.Add(l.entrance(), *entry) })
	return err
}

func (e *Engine) findLink(id string) (*link, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if l := e.linkByID[id]; l != nil {
		return l, nil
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

// uploadedTo comes before the connection in the event of an upload.
const uploadedTo = "uploaded to "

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
		event := c.Record(repo.Event{Type: repo.Receive, Time: f.Entered, Detail: uploadedTo + l.ID, FlowFile: f})
		c.Add(l.entrance(), repo.Entry{FlowFile: f, Queued: f.Entered, Event: event})
	})
}
