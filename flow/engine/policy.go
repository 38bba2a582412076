package engine

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// sweepInterval is the least time between two looks through a queue. An expired FlowFile is not handed out meanwhile.
const sweepInterval = 250 * time.Millisecond

type order = func(a, b *flowfile.FlowFile) int

func policyOf(q flow.Queue) repo.Policy {
	var orders []order
	for _, p := range q.Prioritizers {
		next := map[string]order{
			"oldestFirst":       func(a, b *flowfile.FlowFile) int { return a.Entered.Compare(b.Entered) },
			"newestFirst":       func(a, b *flowfile.FlowFile) int { return b.Entered.Compare(a.Entered) },
			"priorityAttribute": byPriority,
		}[p.Order]
		if next == nil {
			// First in, first out leaves no ties.
			break
		}
		orders = append(orders, next)
	}
	policy := repo.Policy{MaxAge: q.Expiration}
	if orders != nil {
		policy.Compare = func(a, b *flowfile.FlowFile) (result int) {
			for i := 0; i < len(orders) && result == 0; i++ {
				result = orders[i](a, b)
			}
			return result
		}
	}
	return policy
}

// byPriority puts whole numbers first, then other texts, and last the FlowFiles without the attribute.
func byPriority(a, b *flowfile.FlowFile) int {
	read := func(f *flowfile.FlowFile) (rank int, number int64, text string) {
		text, isSet := f.Attributes.Lookup("priority")
		if !isSet {
			return 2, 0, ""
		} else if number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
			return 0, number, ""
		}
		return 1, 0, text
	}
	rankA, numberA, textA := read(a)
	rankB, numberB, textB := read(b)
	return cmp.Or(rankA-rankB, cmp.Compare(numberA, numberB), strings.Compare(textA, textB))
}

// expire drops what has become too old in a connection, whether or not the processor
// after it runs. It returns when to look again, or zero. The caller holds the lock.
func (e *Engine) expire(l *link, now time.Time) time.Time {
	if l.Queue.Expiration == 0 {
		return time.Time{}
	}
	due := earliest(l.queue.Expiry(), l.entrance().Expiry())
	if rest := l.swept.Add(sweepInterval); !due.IsZero() && rest.After(due) {
		due = rest
	}
	if !isDue(due, now) {
		return due
	}
	l.swept = now
	taken := l.queue.TakeExpired(now)
	if l.outbox != nil {
		taken = append(taken, l.outbox.TakeExpired(now)...)
	}
	_, err := e.repo.Submit(func(c *repo.Commit) {
		for _, entry := range taken {
			c.Remove(entry)
			c.Record(repo.Event{Type: repo.Drop, Time: now, Processor: l.to.id, Detail: "expired in " + l.ID, Parents: []uint64{entry.Event}, FlowFile: entry.FlowFile})
		}
	})
	if err != nil {
		e.repo.Return(taken...)
		return time.Time{}
	}
	if len(taken) > 0 {
		e.expired[l.ID] += int64(len(taken))
		e.notify()
	}
	return now.Add(sweepInterval)
}
