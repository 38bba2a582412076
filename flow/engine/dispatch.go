package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/processors"
)

const (
	// stopGrace is how long a session may go on after a stop, before its context is cancelled.
	stopGrace = 2 * time.Second
	// stopLimit is how long the engine waits for processors that ignore even that.
	stopLimit = 8 * time.Second
)

// Serve runs the processors that are started, each on its schedule, until ctx
// ends. It then stops them and returns nil. It returns early if the data folder
// cannot be written. Call it, or Drain, once.
func (e *Engine) Serve(ctx context.Context) error {
	e.dispatchUntil(ctx.Done(), func() bool { return e.repo.Err() != nil })
	return e.shutDown()
}

// Drain starts every processor for a single run: each source makes one pass, and
// the flow runs until nothing more can move. A processor that keeps failing is
// given up on. Unfinished then tells what is left. If ctx ends first, the error is its cause.
func (e *Engine) Drain(ctx context.Context) error {
	e.mu.Lock()
	e.once = true
	for _, n := range e.nodes {
		n.setRunning(true)
	}
	e.mu.Unlock()
	done := e.dispatchUntil(ctx.Done(), nil)
	if err := e.shutDown(); err != nil || done {
		return err
	}
	return context.Cause(ctx)
}

// dispatchUntil returns false if it was cancelled. Otherwise it runs until done
// holds, or if that is nil until there is nothing left to do.
func (e *Engine) dispatchUntil(cancel <-chan struct{}, done func() bool) bool {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		e.mu.Lock()
		next, idle := e.dispatch(time.Now())
		finished := done == nil && (idle || e.repo.Err() != nil) || done != nil && done()
		e.mu.Unlock()
		if finished {
			return true
		}
		if timer.Stop(); !next.IsZero() {
			timer.Reset(time.Until(next))
		}
		select {
		case <-e.wake:
		case <-e.repo.Changed():
		case <-timer.C:
		case <-cancel:
			return false
		}
	}
}

func (e *Engine) shutDown() error {
	e.mu.Lock()
	if slices.ContainsFunc(e.nodes, func(n *node) bool { return len(n.sessions) > 0 }) {
		e.interrupted = e.diagnose(time.Now(), e.repo.Usage()).findings
	}
	e.closing = true
	for _, n := range e.nodes {
		n.windDown()
	}
	e.mu.Unlock()
	var busy []string
	limit, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	e.dispatchUntil(limit.Done(), func() bool {
		busy = nil
		for _, n := range slices.Concat(e.nodes, e.retired) {
			if n.tasks > 0 {
				busy = append(busy, n.id)
			}
		}
		return busy == nil
	})
	e.mu.Lock()
	for _, n := range e.nodes {
		e.repo.Return(n.parked...)
		n.parked = nil
		e.keepInput(n, nil)
	}
	e.mu.Unlock()
	err := e.repo.Update(nothing)
	if busy != nil {
		err = errors.Join(err, fmt.Errorf("%s did not stop within %s; the FlowFiles in hand stay queued", strings.Join(busy, " and "), stopLimit))
	}
	return err
}

// dispatch launches all that can run. next is when something else falls due, or
// zero. idle says that nothing runs and nothing ever will. The caller holds the lock.
func (e *Engine) dispatch(now time.Time) (next time.Time, idle bool) {
	// Read first: input that turns durable after it was looked for must not pass for none.
	idle = e.repo.Settled()
	e.retired = slices.DeleteFunc(e.retired, func(n *node) bool {
		e.closeIfIdle(n)
		e.keepInput(n, nil)
		return n.tasks == 0
	})
	var expiry time.Time
	for _, l := range e.links {
		due := e.expire(l, now)
		expiry = earliest(expiry, due)
		// A single run does not wait for a FlowFile to expire, but does clear away those that have.
		if !e.once || !due.IsZero() && isDue(l.queue.Expiry(), now) {
			next = earliest(next, due)
		}
	}
	idle = idle && e.repo.Settled()
	for _, n := range e.nodes {
		next = earliest(next, e.dispatchNode(n, now))
		idle = idle && n.tasks == 0
	}
	if !next.IsZero() {
		// What a single run waits for may expire sooner.
		next = earliest(next, expiry)
	}
	if idle = idle && next.IsZero(); !idle || !e.once || e.closing {
		return next, idle
	}
	for _, n := range e.nodes {
		if _, flushes := n.processor.Processor.(processors.Flusher); flushes && n.started != nil && !n.flushed && !e.hasGivenUp(n) {
			e.launchSession(e.newSession(n, now), true)
			return next, false
		}
	}
	return next, true
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// dispatchNode returns when the node next needs a look without any event, or zero.
func (e *Engine) dispatchNode(n *node, now time.Time) time.Time {
	wanted := n.shouldRun() && !e.closing && e.cluster.allows(n)
	if !wanted || n.started != n.processor {
		e.closeIfIdle(n)
	}
	if !wanted || n.held {
		return time.Time{}
	}
	if n.single {
		return e.launchSingle(n, now)
	}
	if !e.hasCron(n) || n.started != n.processor || n.listens() {
		return e.launchTasks(n, now, n.Schedule.ConcurrentTasks)
	}
	if n.tasks >= n.Schedule.ConcurrentTasks {
		// The end of a task brings the next look, and any firing that was missed.
		return time.Time{}
	}
	next, fires := e.fires(n, now)
	if fires {
		next = earliest(next, e.launchTasks(n, now, n.tasks+1))
	}
	return next
}

// launchTasks gives a node up to most tasks, and returns what dispatchNode does.
func (e *Engine) launchTasks(n *node, now time.Time, most int) time.Time {
	for n.tasks < most && !e.hasGivenUp(n) {
		due, has := e.nextWork(n, now)
		switch {
		case !has:
			return due
		case n.pausedUntil.After(now):
			return n.pausedUntil
		case n.started != n.processor:
			if n.tasks == 0 {
				e.launchStart(n)
			}
			return time.Time{}
		}
		s := e.newSession(n, now)
		if e.takeFirst(s, now); s.first == nil && !n.Type.Source && !isDue(e.alarm(n), now) {
			s.cancel()
			break
		}
		if n.pausedUntil, n.cron.continues = now.Add(*n.Schedule.Every), false; n.listens() {
			n.pausedUntil = time.Time{}
			n.woken.Store(false)
		}
		e.launchSession(s, false)
	}
	return time.Time{}
}

// nextWork reports whether the node has something to do. If not, due is when it will, or zero.
func (e *Engine) nextWork(n *node, now time.Time) (due time.Time, has bool) {
	switch {
	case n.started != n.processor:
		return due, true
	case n.roomAhead(e.once).none(), n.Type.Source && e.once && (n.passDone || n.tasks > 0):
		return due, false
	case n.listens() && !n.woken.Load():
		return due, false
	case n.Type.Source:
		return e.awaitSpace(now)
	}
	if due = e.alarm(n); isDue(due, now) {
		return time.Time{}, true
	}
	mayEnter := !n.roomInLoop().none()
	for _, l := range n.in {
		if !mayEnter && !l.InLoop() {
			continue
		}
		retry := e.nextRetry(n, l)
		ready := false
		next, _ := l.queue.Due()
		if n.restsAt != n.arrivals || isDue(next, now) {
			ready, next = l.queue.Ready(now, !n.Type.Pure)
		}
		if ready || isDue(retry, now) {
			return time.Time{}, true
		}
		due = earliest(due, earliest(next, retry))
	}
	return due, false
}

// alarm is zero in a single run, whose bins then do not depend on how fast the input comes.
func (e *Engine) alarm(n *node) time.Time {
	if e.once {
		return time.Time{}
	} else if n.Type.Watches && !n.shelf.hasWoken {
		return time.Unix(0, 0)
	}
	return n.shelf.alarm
}

func isDue(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }
