package engine

import (
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// Replay moves the quarantined FlowFiles of the given processors, or of all if
// none is given, back to their input, and returns how many it moved.
func (e *Engine) Replay(ids ...string) (moved int64, err error) {
	e.mu.Lock()
	nodes, err := e.find(ids)
	e.mu.Unlock()
	for _, n := range nodes {
		// What fails again comes back behind these, and must not be taken a second time.
		left, _ := n.quarantine.Size()
		for left > 0 && len(n.in) > 0 && err == nil {
			var count int64
			if count, err = e.replaySome(n, min(left, maxBatch)); count == 0 {
				break
			}
			left, moved = left-count, moved+count
		}
	}
	return moved, err
}

func (e *Engine) replaySome(n *node, most int64) (int64, error) {
	now := time.Now()
	var taken []*repo.Entry
	for int64(len(taken)) < most {
		entry := n.quarantine.Take(now, false)
		if entry == nil {
			break
		}
		taken = append(taken, entry)
	}
	ticket, err := e.repo.Submit(func(c *repo.Commit) {
		for _, entry := range taken {
			f := entry.FlowFile
			f.Attributes = f.Attributes.Without(flowfile.Failure)
			c.Remove(entry)
			event := c.Record(repo.Event{Type: repo.Replay, Time: now, Processor: n.id, Parents: []uint64{entry.Event}, FlowFile: f})
			c.Add(n.in[0].queue, repo.Entry{FlowFile: f, Queued: now, Event: event})
		}
	})
	if err != nil {
		e.repo.Return(taken...)
		return 0, err
	}
	e.mu.Lock()
	n.arrivals++
	e.notify()
	e.mu.Unlock()
	return int64(len(taken)), e.repo.Wait(ticket)
}
