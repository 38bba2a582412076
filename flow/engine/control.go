package engine

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/repo"
)

// cancelGrace is how long Cancel waits for a processor to notice.
const cancelGrace = time.Second

// RunOnce gives a stopped processor one session, whatever its schedule. It does not wait for it.
// A processor that works on single FlowFiles gets one.
func (e *Engine) RunOnce(id string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	nodes, err := e.find([]string{id})
	if err != nil {
		return err
	}
	n := nodes[0]
	switch state := n.state(); {
	case state == Invalid:
		return fmt.Errorf("%w: %w", ErrInvalid, n.Problems[0])
	case state != Stopped || n.Type.Junction:
		return Refusal("Only a processor that is stopped can be run once.")
	case e.cluster.paused:
		return Refusal("This node is leaving the cluster.")
	case !e.cluster.allows(n):
		return Refusal("It runs only on the primary node. Run it once from there.")
	case n.roomAhead(false).none():
		return Refusal("A queue after it is full.")
	case n.Type.Source && e.diskProblem() != "":
		return Refusal("The disk is too full for a source to run.")
	case !n.Type.Source && !n.hasInput(time.Now(), false):
		return Refusal("No FlowFile is ready for it.")
	}
	n.startAfresh()
	n.single = true
	e.notify()
	return nil
}

func (n *node) hasInput(now time.Time, durableOnly bool) bool {
	for _, l := range n.in {
		ready, _ := l.queue.Ready(now, durableOnly)
		if _, delay := l.queue.Due(); ready || isDue(delay, now) {
			return true
		}
	}
	return false
}

// launchSingle is dispatchNode for a node that is to run once.
func (e *Engine) launchSingle(n *node, now time.Time) time.Time {
	switch {
	case n.tasks > 0:
	case n.started != n.processor:
		e.launchStart(n)
	case n.pausedUntil.After(now):
		return n.pausedUntil
	case !n.Type.Pure && !n.Type.Source && !e.repo.Settled() && !n.hasInput(now, true):
		// The commit that makes it durable brings the next look.
	default:
		s := e.newSession(n, now)
		e.takeFirst(s, now)
		s.isSingle, n.single = true, false
		e.launchSession(s, false)
	}
	return time.Time{}
}

// Cancel stops a processor, and rolls back its sessions at once. If one does not end, its
// FlowFiles are queued again all the same, it can never commit, and the processor of
// spare, which is the same step from a plan that is not loaded, takes its place.
func (e *Engine) Cancel(spare *flow.Step) error {
	id := spare.Definition.ID
	e.loading.Lock()
	defer e.loading.Unlock()
	if err := e.Stop(id); err != nil {
		return err
	}
	e.mu.Lock()
	n := e.byID[id]
	// A funnel runs even when it is stopped.
	n.held = true
	for s := range n.sessions {
		s.cancel()
	}
	e.mu.Unlock()
	e.awaitNodes(cancelGrace, func() bool { return n.tasks == 0 })
	n.overtake()

	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.notify()
	if n.held = false; n.tasks == 0 {
		return nil
	}
	for s := range n.sessions {
		s.abandon()
	}
	crew, old := n.crew, n.started
	n.shelf.empty()
	n.crew, n.tasks, n.started = new(sync.WaitGroup), 0, nil
	// Otherwise an edit has come between, and brought a new one.
	if spare.Fingerprint == n.Fingerprint {
		n.processor = &instance{spare.Processor}
	}
	go func() {
		if crew.Wait(); old == nil {
			return
		}
		if closer, ok := old.Processor.(io.Closer); ok {
			_ = guarded(closer.Close)
		}
	}()
	return nil
}

// overtake keeps the node's present sessions from committing.
func (n *node) overtake() {
	n.fence.Lock()
	defer n.fence.Unlock()
	n.generation.Add(1)
}

// awaitNodes waits until done holds, which is called with the lock held, or for limit.
func (e *Engine) awaitNodes(limit time.Duration, done func() bool) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		changed := e.Changed()
		e.mu.Lock()
		isDone := done()
		if e.mu.Unlock(); isDone {
			return
		}
		select {
		case <-changed:
		case <-timer.C:
			return
		}
	}
}

// abandon takes back what an overtaken session has in hand. The caller holds the engine's lock.
func (s *session) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.node.sessions, s)
	if s.abandoned = true; !s.submitted {
		s.engine.repo.Return(s.taken...)
	}
	if s.first != nil {
		s.engine.repo.Return(s.first)
	}
	if s.shared != nil {
		s.shared.unlock()
	}
}

// afterAbandoned is for a session that has ended after all. If it had committed, what it kept is still taken.
func (e *Engine) afterAbandoned(s *session, aside []*item) {
	back := make([]*repo.Entry, len(aside))
	for i, it := range aside {
		back[i] = it.entry
	}
	if e.repo.Return(back...); s.submitted {
		e.book(s.node, s.counts)
	}
	if s.submitted && s.lastInput != nil {
		e.repo.Content().Release(s.lastInput.Content)
	}
	for l := range s.fed {
		l.to.arrivals++
	}
}
