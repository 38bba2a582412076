package repo

import (
	"cmp"
	"time"
)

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

func (h byDue) first() *Entry {
	if len(h) == 0 {
		return nil
	}
	return h[0]
}

func (h byDue) next() time.Time {
	if len(h) == 0 {
		return time.Time{}
	}
	return h[0].due
}
