package repo

import (
	"cmp"
	"container/heap"
	"iter"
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

// An Entry is a FlowFile's place in a queue. It must not be changed once it has been added.
type Entry struct {
	FlowFile flowfile.FlowFile
	// Queued is when the entry was added.
	Queued time.Time
	// NotBefore is when its penalty ends, or zero.
	NotBefore time.Time
	// Event is the ID of the FlowFile's latest provenance event.
	Event uint64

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
	count, bytes int64
	// last is the newest sequence number, written the newest durable one, and
	// loaded the newest that has been in memory.
	last, written, loaded uint64
	head                  []*Entry
	delayed               byDue
	damage                error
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

// Err describes entries that could not be read from disk. They still count,
// and those behind them are served as usual.
func (q *Queue) Err() error {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	return q.damage
}

// Ready reports whether Take would return an entry. If not, next is when a
// delayed entry falls due, or zero.
func (q *Queue) Ready(now time.Time, durableOnly bool) (ready bool, next time.Time) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	if q.peek(now, durableOnly) != nil {
		return true, time.Time{}
	}
	if len(q.delayed) > 0 && q.delayed[0].due.After(now) {
		return false, q.delayed[0].due
	}
	return false, time.Time{}
}

// Peek returns the next FlowFile without taking it, with a hold on its content that the caller releases.
func (q *Queue) Peek(now time.Time) (f flowfile.FlowFile, found bool) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	e := q.peek(now, false)
	if e == nil && len(q.delayed) > 0 {
		e = q.delayed[0]
	}
	if e == nil {
		return f, false
	}
	return e.FlowFile, q.repo.content.Hold(e.FlowFile.Content) == nil
}

// Take hands out the next entry that is due, or nil. The caller either removes
// it in a commit or gives it back.
func (q *Queue) Take(now time.Time, durableOnly bool) *Entry {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	e := q.peek(now, durableOnly)
	if len(q.delayed) > 0 && e == q.delayed[0] {
		heap.Pop(&q.delayed)
	} else if e != nil {
		q.dropFirst()
	}
	return e
}

func (q *Queue) dropFirst() {
	q.head[0] = nil
	q.head = q.head[1:]
}

func (q *Queue) peek(now time.Time, durableOnly bool) *Entry {
	usable := func(e *Entry) bool { return !durableOnly || e.ticket <= q.repo.durable }
	if len(q.delayed) > 0 && !q.delayed[0].due.After(now) && usable(q.delayed[0]) {
		return q.delayed[0]
	}
	for len(q.head) > 0 || q.load() {
		e := q.head[0]
		if !e.due.After(now) {
			if usable(e) {
				return e
			}
			break
		}
		heap.Push(&q.delayed, e)
		q.dropFirst()
	}
	return nil
}

// load refills the empty head from disk, and reports whether it found anything.
func (q *Queue) load() bool {
	if q.loaded >= q.written || len(q.delayed) >= headLimit {
		return false
	}
	p, err := q.readPage(q.loaded, q.written, pageSize)
	if q.damage = cmp.Or(err, p.damage, q.damage); err != nil {
		return false
	}
	q.head, q.loaded = p.entries, p.end
	return len(q.head) > 0
}

// push gives a new entry its sequence number. It stays in memory only if all
// before it are there too, and there is room.
func (q *Queue) push(e *Entry) {
	q.last++
	e.seq = q.last
	q.count++
	q.bytes += e.FlowFile.Content.Size
	if q.loaded == e.seq-1 && len(q.head)+len(q.delayed) < headLimit {
		q.head, q.loaded = append(q.head, e), e.seq
	}
}

// Return gives taken entries back to their queues, in their old places.
func (r *Repo) Return(entries ...*Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	touched := map[*Queue]bool{}
	for _, e := range entries {
		e.queue.head = append(e.queue.head, e)
		touched[e.queue] = true
	}
	for q := range touched {
		slices.SortFunc(q.head, func(a, b *Entry) int { return cmp.Compare(a.seq, b.seq) })
	}
}

// Delay gives a taken entry back, not to be taken again before until. Unlike a
// penalty, a delay does not outlast the process.
func (r *Repo) Delay(e *Entry, until time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.due = until
	e.delays++
	heap.Push(&e.queue.delayed, e)
}

// Delays returns how often a taken entry has been delayed.
func (e *Entry) Delays() int { return e.delays }

// All yields copies of the durable entries in order, taken ones too, without
// taking them. An error describes entries that had to be passed over.
func (q *Queue) All() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		q.repo.mu.Lock()
		upTo := q.written
		q.repo.mu.Unlock()
		for after := uint64(0); after < upTo; {
			p, err := q.readPage(after, upTo, pageSize)
			if err = cmp.Or(err, p.damage); err != nil && !yield(Entry{}, err) {
				return
			}
			for _, e := range p.entries {
				if !yield(*e, nil) {
					return
				}
			}
			after = p.end
		}
	}
}

// byDue is a heap of entries, the earliest due first.
type byDue []*Entry

func (h byDue) Len() int      { return len(h) }
func (h byDue) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byDue) Push(e any)   { *h = append(*h, e.(*Entry)) }

func (h byDue) Less(i, j int) bool {
	return cmp.Or(h[i].due.Compare(h[j].due), cmp.Compare(h[i].seq, h[j].seq)) < 0
}

func (h *byDue) Pop() any {
	old, last := *h, len(*h)-1
	e := old[last]
	old[last], *h = nil, old[:last]
	return e
}
