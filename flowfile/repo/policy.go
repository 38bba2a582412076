package repo

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/weirflow/weir/flowfile"
)

// A Policy departs from first in, first out. It covers the entries that are in memory.
type Policy struct {
	// Compare, unless nil, puts entries in order. Those that tie keep theirs.
	Compare func(a, b *flowfile.FlowFile) int
	// MaxAge, unless 0, is the age from which only TakeExpired hands an entry out.
	MaxAge time.Duration
}

// SetPolicy lasts as long as the process.
func (q *Queue) SetPolicy(p Policy) {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	q.policy, q.head, q.expired, q.expiry = p, append(q.head, q.expired...), nil, time.Time{}
	slices.SortFunc(q.head, q.compare)
	for _, list := range [][]*Entry{q.head, q.penalized, q.delayed} {
		q.watch(list...)
	}
}

func (q *Queue) compare(a, b *Entry) int {
	if q.policy.Compare != nil {
		if order := q.policy.Compare(&a.FlowFile, &b.FlowFile); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.seq, b.seq)
}

// insert puts a new entry in its place in the head.
func (q *Queue) insert(e *Entry) {
	at := len(q.head)
	if q.policy.Compare != nil {
		at, _ = slices.BinarySearchFunc(q.head, e, q.compare)
	}
	q.head = slices.Insert(q.head, at, e)
	q.watch(e)
}

// watch notes when the first of some entries that have come into memory expires.
func (q *Queue) watch(entries ...*Entry) {
	if q.policy.MaxAge == 0 {
		return
	}
	for _, e := range entries {
		if end := e.FlowFile.Created.Add(q.policy.MaxAge); q.expiry.IsZero() || end.Before(q.expiry) {
			q.expiry = end
		}
	}
}

func (q *Queue) hasExpired(e *Entry, now time.Time) bool {
	return e != nil && q.policy.MaxAge > 0 && now.Sub(e.FlowFile.Created) >= q.policy.MaxAge
}

// setAsideExpired takes the expired entries off the top of a heap.
func (q *Queue) setAsideExpired(h *byDue, now time.Time) {
	for q.hasExpired(h.first(), now) {
		q.expired = append(q.expired, heap.Pop(h).(*Entry))
	}
}

// Expiry returns a time before which TakeExpired finds nothing, or zero if it never will as the queue is now.
func (q *Queue) Expiry() time.Time {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	if len(q.head) == 0 {
		q.load()
	}
	return q.expiry
}

// TakeExpired hands out all the entries in memory that are too old.
func (q *Queue) TakeExpired(now time.Time) []*Entry {
	q.repo.mu.Lock()
	defer q.repo.mu.Unlock()
	taken := q.expired
	q.expired, q.expiry = nil, time.Time{}
	take := func(e *Entry) bool {
		if !q.hasExpired(e, now) {
			q.watch(e)
			return false
		}
		taken = append(taken, e)
		return true
	}
	q.head, q.penalized, q.delayed = slices.DeleteFunc(q.head, take), slices.DeleteFunc(q.penalized, take), slices.DeleteFunc(q.delayed, take)
	heap.Init(&q.penalized)
	heap.Init(&q.delayed)
	return taken
}
