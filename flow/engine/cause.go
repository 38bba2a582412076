package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weirflow/weir/flowfile"
)

// A cause is why a processor does not take its input.
type cause struct {
	node     *node
	severity Severity
	kind     Kind
	// what follows the processor's name. detail may quote a FlowFile.
	what, detail string
}

// graver returns the first of two that matter alike. It may be nil.
func graver(a, b *cause) *cause {
	if a == nil || b.severity.Rank() < a.severity.Rank() || a.kind == Bottleneck && b.kind != Bottleneck {
		return b
	}
	return a
}

func (c *cause) finding(behind []*link) Finding {
	f := Finding{Severity: c.severity, Kind: c.kind, Processor: c.node.id}
	var full, waiting int64
	for _, l := range behind {
		count, _ := readable(append(l.leaving(), l.queue)...)
		if c.kind == OfCluster && l.to == c.node {
			count, _ = readable(l.leaving()...)
		}
		if f.Behind, waiting = append(f.Behind, l.ID), waiting+count; l.isFull() || c.kind == Bottleneck {
			full++
		}
	}
	var end string
	switch {
	case full > 1:
		end = fmt.Sprintf(", and %d queues are full behind it", full)
	case full == 1:
		end = ", and 1 queue is full behind it"
	case waiting > 1:
		end = ", and " + flowFiles(waiting) + " wait for it"
	case waiting == 1:
		end = ", and 1 FlowFile waits for it"
	}
	start := cmp.Or(c.node.Definition.Name, c.node.id) + " " + c.what
	if f.Text, f.Redacted = start+end, start+end; c.detail != "" {
		f.Text = start + ": " + c.detail + end
	}
	return f
}

// stallOf returns what keeps a connection's FlowFiles from reaching their nodes, or nil.
func (d *diagnosis) stallOf(l *link) *cause {
	why := d.engine.cluster.stalls[l.ID]
	if count, _ := readable(l.leaving()...); why == "" || count == 0 {
		return nil
	}
	return &cause{l.to, Severe, OfCluster, "does not get all of its input, because " + why, ""}
}

// troubleOf returns what keeps a processor from taking any input whatever lies ahead of it, or nil.
func (d *diagnosis) troubleOf(n *node) *cause {
	for s := range n.sessions {
		if quiet := d.now.Sub(s.began) - time.Duration(s.active.Load()); quiet >= d.engine.options.HangsAfter {
			return &cause{n, Serious, Hanging, "seems to hang, having read and written nothing for " + quiet.Round(time.Second).String(), s.inHand()}
		}
	}
	switch problem := cmp.Or(n.problem, n.unresolved); {
	case n.isInvalid():
		return &cause{n, Severe, NotValid, "is invalid: " + n.Problems[0].Error(), ""}
	case n.Definition.Disabled:
		return &cause{n, Serious, NotRunning, "is disabled", ""}
	case n.IsDeadEnd():
		return &cause{n, Serious, DeadEnd, "leads nowhere", ""}
	case !n.shouldRun():
		return &cause{n, Serious, NotRunning, "is stopped", ""}
	case d.engine.cluster.paused:
		return &cause{n, Mild, Waiting, "rests while its node is drained", ""}
	case !d.engine.cluster.allows(n):
		return &cause{n, Mild, Waiting, "runs only on the primary node", ""}
	case problem != "":
		return &cause{n, Severe, Failing, "is stuck", problem}
	case n.isInOutage():
		return &cause{n, Severe, Unavailable, "has been waiting for an outside system since " + n.outage.since.Format(time.TimeOnly), n.outage.reason}
	case n.looping != "" && n.hasLoopInput():
		return &cause{n, Serious, Failing, "fails at every try, and its failures come back to it", n.looping}
	}
	return nil
}

func (n *node) hasLoopInput() bool {
	for _, l := range n.loop {
		if count, _ := l.queue.Readable(); count > 0 {
			return true
		}
	}
	return false
}

// inHand names the FlowFile that a session took last, if any. The caller holds the engine's lock.
func (s *session) inHand() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := cmp.Or(s.lastTaken(), s.first); entry != nil {
		return "it is at " + entry.FlowFile.Get(flowfile.Filename)
	}
	return ""
}

// waitOf says why a connection's FlowFiles wait for a processor that runs and has room.
func (d *diagnosis) waitOf(l *link) *cause {
	n := l.to
	what := ""
	switch ready, next := l.queue.Ready(d.now, false); {
	case d.engine.hasCron(n):
		what = "runs only at the times of its cron schedule"
	case *n.Schedule.Every > 0:
		what = "runs only every " + n.Schedule.Every.String()
	case !ready && len(n.shelf.items) > 0:
		what = "holds its input back until it has enough"
	case len(n.sessions) > 0:
	case !ready && !next.IsZero():
		what = "has put its input off until " + next.Format(time.TimeOnly)
	case n.restsAt == n.arrivals:
		what = "has no use for its input until more arrives"
	case n.pausedUntil.After(d.now):
		what = "has paused itself until " + n.pausedUntil.Format(time.TimeOnly)
	}
	if what == "" {
		return &cause{n, Mild, Bottleneck, "works, but is slower than its input", ""}
	}
	return &cause{n, Mild, Waiting, what, ""}
}
