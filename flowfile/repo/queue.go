package repo

import (
	"cmp"
	"container/heap"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/flowfile"
)

const (
	// headLimit is how many entries of one queue stay in memory. It lies above the
	// default back pressure, so that a queue within its limit is never read back.
	headLimit = 12_000
	pageSize  = 2_000
)

// An Entry is a FlowFile's place in a queue. Only Retries may be changed once it has been added.
type Entry struct {
	FlowFile flowfile.FlowFile
	// Queued is when the entry was added.
	Queued time.Time
	// NotBefore is when its penalty ends, or zero.
	NotBefore time.Time
	// Event is the ID of the FlowFile's latest provenance event.
	Event uint64
	// Retries is for whoever has taken the entry to count in. It lasts only as long as the process.
	Retries int

	queue  *Queue
	seq    uint64
	ticket Ticket
	// due and delays last only as long as the process.
	due    time.Time
	delays int
}

// A Queue is a durable first-in, first-out list of entries, of which only the
// head is in memory. An entry that was taken still counts, and comes back after
// a restart, until a commit removes it.
type Queue struct {
	repo *Repo
	name string

	// The rest is guarded by the repository's lock.
	count, bytes, passed int64
	// last is the newest sequence number, written the newest durable one, and
	// loaded the newest that has been in memory.
	last, written, loaded uint64
	head                  []*Entry
	penalized, delayed    byDue
	headsTurn             bool
	policy                Policy
	// expired have been passed over, and expiry is no later than the first expiry in memory.
	expired []*Entry
	expiry  time.Time
	// unread has not been in memory. What is left of it at the end of the queue is lost.
	unread, lost amount
	// picked are the entries that Pick has taken ahead of their turn to be read.
	picked map[uint64]bool
	damage error
}

type amount struct{ count, bytes int64 }

func (a *amount) add(e *Entry, sign int64) {
	a.count, a.bytes = a.count+sign, a.bytes+sign*e.FlowFile.Content.Size
}

// Queue returns the named queue, which is empty if it has never been used.
func (r *Repo) Queue(name string) *Queue {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queues[name] == nil {
		r.queues[name] = &Queue{repo: r, name: name}
	}
	return r.queues[name]
}

// Queues returns every known queue in order of name.
func (r *Repo) Queues() []*Queue {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.queues), func(a, b *Queue) int { return cmp.Compare(a.name, b.name) })
}

// Name returns the queue's name.
func (q *Queue) Name() string { return q.name }

// Size returns the number of entries and the bytes of their content.
func (q *Queue) Size() (count, bytes int64) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	return q.count, q.bytes
}

// Passed returns how many entries have left since the data folder was opened.
func (q *Queue) Passed() int64 {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	return q.passed
}

// Readable is Size without the entries that are known to be lost to damage.
// Those are counted once all the others have been read.
func (q *Queue) Readable() (count, bytes int64) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	if len(q.head) == 0 {
		q.load()
	}
	return q.count - q.lost.count, q.bytes - q.lost.bytes
}

// Err describes entries that could not be read from disk. They still count in
// Size, and those behind them are served as usual.
func (q *Queue) Err() error {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	if len(q.head) == 0 {
		q.load()
	}
	return q.damage
}

// Ready reports whether Take would return an entry. If not, next is when a
// penalty ends, or zero.
func (q *Queue) Ready(now time.Time, durableOnly bool) (ready bool, next time.Time) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	if q.peek(now, durableOnly) != nil {
		return true, time.Time{}
	}
	if next = q.penalized.next(); next.After(now) {
		return false, next
	}
	return false, time.Time{}
}

// Due returns when the first penalty and the first delay end, each zero if there is none.
func (q *Queue) Due() (penalty, delay time.Time) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	return q.penalized.next(), q.delayed.next()
}

// PutOff counts the entries that are known to wait for a penalty or a delay.
func (q *Queue) PutOff() int {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	return len(q.penalized) + len(q.delayed)
}

// Peek returns the next FlowFile without taking it, with a hold on its content that the caller releases.
func (q *Queue) Peek(now time.Time) (f flowfile.FlowFile, found bool) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	e := q.peek(now, false)
	if e = cmp.Or(e, q.penalized.first(), q.delayed.first()); e == nil {
		return f, false
	}
	return e.FlowFile, q.repo.content.Hold(e.FlowFile.Content) == nil
}

// Take hands out the next entry that is due and was not delayed, or nil. The
// caller either removes it in a commit or gives it back.
func (q *Queue) Take(now time.Time, durableOnly bool) *Entry {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	e := q.peek(now, durableOnly)
	if e == nil {
		return nil
	}
	if q.headsTurn = e == q.penalized.first(); q.headsTurn {
		heap.Pop(&q.penalized)
	} else {
		q.drop(slices.Index(q.head, e))
	}
	return e
}

// TakeDelayed is Take for the entries that were given to Delay.
func (q *Queue) TakeDelayed(now time.Time, durableOnly bool) *Entry {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	q.setAsideExpired(&q.delayed, now)
	e := q.usable(q.delayed.first(), now, durableOnly)
	if e != nil {
		heap.Pop(&q.delayed)
	}
	return e
}

// drop takes an entry out of the head, in which it lies near the front.
func (q *Queue) drop(at int) {
	copy(q.head[1:], q.head[:at])
	q.head[0] = nil
	q.head = q.head[1:]
}

// usable returns e if it can be taken, or nil.
func (q *Queue) usable(e *Entry, now time.Time, durableOnly bool) *Entry {
	if e == nil || e.due.After(now) || durableOnly && e.ticket > q.repo.durable {
		return nil
	}
	return e
}

// peek lets the head and the entries whose penalty is over take turns, so that neither starves the other.
func (q *Queue) peek(now time.Time, durableOnly bool) *Entry {
	// An order covers only what is in memory, so that must not wait until the head is empty.
	for more := q.policy.Compare != nil; more; {
		more = q.room() >= pageSize && q.load()
	}
	var first *Entry
	for at := 0; first == nil && (at < len(q.head) || at == 0 && q.load()); {
		switch e := q.head[at]; {
		case q.hasExpired(e, now):
			q.expired = append(q.expired, e)
			q.drop(at)
		case e.due.After(now):
			heap.Push(&q.penalized, e)
			q.drop(at)
		case q.policy.Compare != nil && q.usable(e, now, durableOnly) == nil:
			// Arrivals that go first, and are not durable yet, must not hold up the rest for ever.
			at++
		default:
			first = e
		}
	}
	q.setAsideExpired(&q.penalized, now)
	first, pardoned := q.usable(first, now, durableOnly), q.usable(q.penalized.first(), now, durableOnly)
	if q.headsTurn {
		return cmp.Or(first, pardoned)
	}
	return cmp.Or(pardoned, first)
}

// room is how many more entries may be in memory.
func (q *Queue) room() int {
	return headLimit - len(q.head) - len(q.penalized) - len(q.delayed) - len(q.expired)
}

// load adds a page from disk to the head, and reports whether it found anything.
func (q *Queue) load() bool {
	for q.loaded < q.written && q.room() > 0 {
		if q.loadPage() {
			return true
		}
	}
	return false
}

func (q *Queue) loadPage() bool {
	p, err := q.readPage(q.loaded, q.written, pageSize)
	p.entries = slices.DeleteFunc(p.entries, func(e *Entry) bool { return q.picked[e.seq] })
	q.head, q.loaded, q.damage = append(q.head, p.entries...), p.end, cmp.Or(err, p.damage, q.damage)
	for _, e := range p.entries {
		q.unread.add(e, -1)
	}
	slices.SortFunc(q.head, q.compare)
	q.watch(p.entries...)
	if q.loaded == q.last {
		if q.lost = q.unread; q.lost.count > 0 && q.damage == nil {
			q.damage = fmt.Errorf("%w: queue %s lacks %d of its FlowFiles", ErrDamaged, q.name, q.lost.count)
		}
	}
	return len(p.entries) > 0
}

// push gives a new entry its sequence number. It stays in memory only if all
// before it are there too, and there is room.
func (q *Queue) push(e *Entry) {
	q.last++
	e.seq = q.last
	q.count++
	q.bytes += e.FlowFile.Content.Size
	if q.loaded == e.seq-1 && q.room() > 0 {
		q.insert(e)
		q.loaded = e.seq
	} else {
		q.unread.add(e, 1)
	}
}

// Return gives taken entries back to their queues, in their old places.
func (r *Repo) Return(entries ...*Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	touched := map[*Queue]bool{}
	for _, e := range entries {
		e.queue.head = append(e.queue.head, e)
		e.queue.watch(e)
		touched[e.queue] = true
	}
	for q := range touched {
		slices.SortFunc(q.head, q.compare)
	}
}

// Penalize gives a taken entry back, not to be taken again before until. Unlike
// NotBefore, that does not outlast the process.
func (r *Repo) Penalize(e *Entry, until time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.due = until
	heap.Push(&e.queue.penalized, e)
	e.queue.watch(e)
}

// Delay is Penalize for an entry that has caused an error. Only TakeDelayed hands it out again.
func (r *Repo) Delay(e *Entry, until time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.due = until
	e.delays++
	heap.Push(&e.queue.delayed, e)
	e.queue.watch(e)
}

// Queue returns the queue that an entry was taken from.
func (e *Entry) Queue() *Queue { return e.queue }

// Delays returns how often a taken entry has been delayed.
func (e *Entry) Delays() int { return e.delays }

// WasPutOff reports whether a taken entry has had to wait for a penalty or a delay.
func (e *Entry) WasPutOff() bool { return !e.due.IsZero() }
