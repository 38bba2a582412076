package engine

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

const (
	// maxGrouped is how many of a quarantine's FlowFiles Failures looks at, and maxGroups how many reasons it tells apart.
	maxGrouped = 20_000
	maxGroups  = 50
	maxReason  = 500
)

// Quarantine returns the name of the queue that is a processor's quarantine.
func Quarantine(processor string) string { return quarantinePrefix + processor }

var (
	placeInReason = regexp.MustCompile(`^(?:line|record) \d+(?:, |: )| \(and \d+ more in [\w.]+\)$`)
	valueInReason = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{16,}\b|\b\d+\b`)
)

// reasonOf returns why a FlowFile failed, without what differs from one to the next: its name, the place, and values.
func reasonOf(f *flowfile.FlowFile) string {
	reason := f.Get(flowfile.Failure)
	reason = placeInReason.ReplaceAllString(strings.ToValidUTF8(reason[:min(len(reason), maxReason)], ""), "")
	if name := f.Get(flowfile.Filename); strings.Contains(name, ".") {
		reason = strings.ReplaceAll(reason, name, "…")
	} else {
		reason = strings.ReplaceAll(reason, "/"+name, "/…")
	}
	return cmp.Or(valueInReason.ReplaceAllString(reason, "…"), "no reason was given")
}

// A FailureGroup is the quarantined FlowFiles that failed alike.
type FailureGroup struct {
	Reason       string
	Count, Bytes int64
	// First is the one that has waited longest, and Latest when the newest came.
	First  repo.Entry
	Latest time.Time
}

// Failures groups a processor's quarantine by reason, the largest group first. rest counts the FlowFiles in none.
func (e *Engine) Failures(processor string) (groups []FailureGroup, rest int64, err error) {
	q, err := e.Queue(Quarantine(processor))
	if err == nil {
		err = e.repo.Update(nothing)
	}
	if err != nil {
		return nil, 0, err
	}
	rest, _ = q.Size()
	byReason, seen := map[string]int{}, 0
	for entry, damage := range q.All() {
		if seen++; seen > maxGrouped {
			break
		} else if damage != nil {
			continue
		}
		reason := reasonOf(&entry.FlowFile)
		at, known := byReason[reason]
		if !known && len(groups) == maxGroups {
			continue
		} else if !known {
			at, byReason[reason] = len(groups), len(groups)
			groups = append(groups, FailureGroup{Reason: reason, First: entry})
		}
		g := &groups[at]
		g.Count, g.Bytes, g.Latest, rest = g.Count+1, g.Bytes+entry.FlowFile.Content.Size, entry.Queued, rest-1
	}
	slices.SortStableFunc(groups, func(a, b FailureGroup) int { return cmp.Compare(b.Count, a.Count) })
	return groups, max(rest, 0), nil
}

// Replay moves the quarantined FlowFiles of the given processors, or of all if
// none is given, back to their input, and returns how many it moved. With
// repo.ErrDamaged, it has moved all that could be read.
func (e *Engine) Replay(ids ...string) (moved int64, err error) {
	return e.eachQuarantine(ids, func(id string) (int64, error) {
		count, err := e.ReplaySome(id, Selection{}, "")
		if _, hasNoInput := errors.AsType[Refusal](err); hasNoInput && len(ids) == 0 {
			return 0, nil
		}
		return count, err
	})
}

// DropQuarantine is like Replay, but drops the FlowFiles for good.
func (e *Engine) DropQuarantine(ids ...string) (dropped int64, err error) {
	return e.eachQuarantine(ids, func(id string) (int64, error) {
		count, _, err := e.Drop(Quarantine(id), Selection{}, "")
		return count, err
	})
}

func (e *Engine) eachQuarantine(ids []string, do func(id string) (int64, error)) (total int64, err error) {
	e.mu.Lock()
	nodes, err := e.find(ids)
	e.mu.Unlock()
	for _, n := range nodes {
		count, failure := do(n.id)
		if total += count; failure != nil {
			return total, failure
		}
		err = errors.Join(err, n.quarantine.Err())
	}
	return total, err
}

// ReplaySome is Replay for a part of one quarantine. user is named in the provenance.
func (e *Engine) ReplaySome(processor string, which Selection, user string) (moved int64, err error) {
	return e.replay(processor, which, "from the quarantine"+by(user), nil)
}

// ReplayWith replays one quarantined FlowFile with other content.
func (e *Engine) ReplayWith(processor string, number uint64, content io.Reader, user string) error {
	if _, err := e.Entry(Quarantine(processor), number); err != nil {
		return err
	}
	corrected, err := e.store("", content)
	if err != nil {
		return err
	}
	defer e.repo.Content().Release(corrected.Content)
	_, err = e.replay(processor, Selection{Number: number}, "from the quarantine with corrected content"+by(user), &corrected.Content)
	return err
}

func (e *Engine) replay(processor string, which Selection, detail string, content *flowfile.Claim) (moved int64, err error) {
	// An edit must not take the input away meanwhile.
	e.loading.Lock()
	defer e.loading.Unlock()
	input, err := e.inputOf(processor)
	if err != nil {
		return 0, err
	}
	moved, _, err = e.takeOut(input.to.quarantine, which, input.to, func(c *repo.Commit, entry *repo.Entry) {
		f := entry.FlowFile
		if content != nil {
			f.Content = *content
		}
		requeue(c, input.queue, repo.Event{Processor: processor, Detail: detail, Parents: []uint64{entry.Event}, FlowFile: f})
	})
	return moved, err
}

// inputOf returns the connection by which a replay reaches a processor.
func (e *Engine) inputOf(processor string) (*link, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	nodes, err := e.find([]string{processor})
	if err != nil {
		return nil, err
	} else if len(nodes[0].in) == 0 {
		return nil, Refusal("No connection leads to " + processor + ", so nothing can be replayed to it.")
	}
	return nodes[0].in[0], nil
}

// requeue records a replay, and queues its FlowFile without what is left of its failure. It returns the event's ID.
func requeue(c *repo.Commit, q *repo.Queue, replay repo.Event) uint64 {
	f := &replay.FlowFile
	replay.Type, replay.Time, f.Attributes = repo.Replay, time.Now(), f.Attributes.Without(flowfile.Failure)
	// It would otherwise expire at once in a queue with a time limit.
	f.Created = replay.Time
	id := c.Record(replay)
	c.Add(q, repo.Entry{FlowFile: *f, Queued: replay.Time, Event: id})
	return id
}
