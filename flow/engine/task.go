package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	// The pauses after an error start here and double, up to the schedule's yield and penalty.
	firstBackOff = 25 * time.Millisecond
	firstDelay   = 100 * time.Millisecond
	// A single run gives up on a FlowFile, a source or a Start after maxTries, and
	// on a processor when maxErrorsInRow sessions have failed on whichever FlowFiles.
	maxTries       = 3
	maxErrorsInRow = 10
)

func nothing(*repo.Commit) {}

// A panicError is a panic in a processor's code.
type panicError struct {
	cause string
	stack []byte
}

func (p *panicError) Error() string { return "panic: " + p.cause }

func guarded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &panicError{fmt.Sprint(cause), debug.Stack()}
		}
	}()
	return do()
}

// launch runs work outside the lock, and then the function that it returns inside.
func (e *Engine) launch(n *node, work func() (finish func())) {
	n.tasks++
	go func() {
		finish := work()
		e.mu.Lock()
		defer e.mu.Unlock()
		finish()
		n.tasks--
		e.notify()
	}()
}

func (e *Engine) launchStart(n *node) {
	s := e.newSession(n, time.Now())
	n.sessions[s] = true
	e.launch(n, func() func() {
		var err error
		if starter, ok := s.processor.Processor.(processors.Starter); ok {
			err = s.report(guarded(func() error { return starter.Start(s.ctx) }))
		}
		return func() {
			if err == nil {
				n.started, n.errorsInRow, n.problem = s.processor, 0, ""
			}
			e.finish(s, err)
		}
	})
}

func (e *Engine) closeIfIdle(n *node) {
	if n.started == nil || n.tasks > 0 {
		return
	}
	closer, ok := n.started.Processor.(io.Closer)
	if n.started = nil; !ok {
		e.notify()
		return
	}
	e.launch(n, func() func() {
		if err := guarded(closer.Close); err != nil {
			n.log.Error("it could not be closed: " + err.Error())
		}
		return func() {}
	})
}

func (e *Engine) launchSession(s *session, flush bool) {
	n := s.node
	process := s.processor.Process
	if flush {
		process, s.limit, s.room = s.processor.Processor.(processors.Flusher).Flush, maxBatch, unlimited
	}
	n.sessions[s] = true
	e.launch(n, func() func() {
		err := s.run(process)
		return func() {
			if e.finish(s, err); err == nil {
				e.committed(s)
				n.flushed = flush && s.counts.In == 0
			}
		}
	})
}

// run does a session's work, and commits it or rolls it back.
func (s *session) run(process func(context.Context, processors.Session) error) error {
	err := guarded(func() error { return process(s.ctx, s) })
	s.closeStreams()
	if err = cmp.Or(s.spoiled(), err); err == nil {
		err = s.commit()
	}
	s.releaseContent()
	if err != nil {
		return s.report(err)
	}
	if len(s.afterCommit) > 0 && s.engine.repo.Wait(s.ticket) == nil {
		for _, do := range s.afterCommit {
			s.lateError = cmp.Or(s.report(guarded(do)), s.lateError)
		}
	}
	return nil
}

// report logs an error, unless it only comes from being stopped, and says which FlowFile was in hand.
func (s *session) report(err error) error {
	if err == nil || s.ctx.Err() != nil {
		return err
	}
	var details []any
	if p, ok := err.(*panicError); ok { //nolint:errorlint // guarded returns it unwrapped.
		details = append(details, "stack", string(p.stack))
	}
	if culprit := s.culprit(); culprit != nil && s.ticket == 0 {
		err = fmt.Errorf("%s: %w", culprit.FlowFile.Get(flowfile.Filename), err)
	}
	s.engine.mu.Lock()
	repeated := err.Error() == s.node.problem || err.Error() == s.node.unresolved
	s.engine.mu.Unlock()
	if !repeated {
		s.node.log.Error(err.Error(), details...)
	}
	return err
}

// culprit returns the FlowFile that was taken last, and so most likely caused an error.
func (s *session) culprit() *repo.Entry {
	if len(s.taken) == 0 {
		return nil
	}
	return s.taken[len(s.taken)-1]
}

// finish ends a session, and rolls it back after an error. The caller holds the lock.
func (e *Engine) finish(s *session, err error) {
	n, stopped := s.node, s.ctx.Err() != nil
	delete(n.sessions, s)
	s.cancel()
	if s.first != nil {
		e.repo.Return(s.first)
	}
	if err == nil {
		return
	}
	if stopped {
		e.repo.Return(s.taken...)
		return
	}
	now := time.Now()
	if culprit := s.culprit(); culprit != nil {
		e.repo.Return(s.taken[:len(s.taken)-1]...)
		if tries := culprit.Delays() + 1; e.once && tries >= maxTries {
			n.parked, n.unresolved = append(n.parked, culprit), err.Error()
		} else {
			e.repo.Delay(culprit, now.Add(doubled(firstDelay, tries, n.Schedule.Penalty)))
		}
	}
	n.counts.Errors++
	n.errorsInRow++
	n.batch, n.problem = 1, err.Error()
	n.pausedUntil = now.Add(doubled(firstBackOff, n.errorsInRow, n.Schedule.Yield))
}

// doubled returns the pause after a number of tries. It is never shorter than first, so nothing spins.
func doubled(first time.Duration, tries int, limit time.Duration) time.Duration {
	return max(first, min(first<<min(tries-1, 20), limit))
}

func (e *Engine) hasGivenUp(n *node) bool {
	if n.Type.Source || n.started == nil {
		return e.once && n.errorsInRow >= maxTries
	}
	return e.once && n.errorsInRow >= maxErrorsInRow
}

// committed books a session that has committed, and sets when the next may run. The caller holds the lock.
func (e *Engine) committed(s *session) {
	n, now := s.node, time.Now()
	n.counts.add(s.counts)
	n.recent.add(now, s.counts)
	if s.lastInput != nil {
		e.keepInput(n, s.lastInput)
	}
	n.errorsInRow, n.problem, n.batch = 0, "", min(2*n.batch, maxBatch)
	if s.lateError != nil {
		n.unresolved = s.lateError.Error()
	} else if !e.once && len(s.afterCommit) > 0 && s.continues == nil {
		n.unresolved = ""
	}
	n.quarantined += int64(len(s.reasons))
	n.reasons = append(n.reasons, s.reasons[:min(len(s.reasons), maxReasons-len(n.reasons))]...)
	if !s.sample.Time.IsZero() {
		n.sample = s.sample
	}
	for l := range s.fed {
		l.to.arrivals++
	}
	switch idle := !s.moved && s.yield == 0; {
	case s.continues != nil:
		n.pausedUntil = now.Add(*s.continues)
	case s.generation != n.generation.Load():
		// What it asked for was meant for the old settings.
		return
	case n.Type.Source:
		if n.passDone = true; idle {
			s.yield = max(n.Schedule.Yield, firstBackOff)
		}
	case idle && s.sawAll:
		n.restsAt = s.arrivals
	case idle:
		s.yield = firstBackOff
	}
	if until := now.Add(s.yield); s.yield > 0 && until.After(n.pausedUntil) {
		n.pausedUntil = until
	}
}
