package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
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
	crew := n.crew
	crew.Go(func() {
		finish := work()
		e.mu.Lock()
		defer e.mu.Unlock()
		if finish(); n.crew == crew {
			n.tasks--
		}
		e.notify()
	})
}

func (e *Engine) launchStart(n *node) {
	s := e.newSession(n, time.Now())
	n.sessions[s] = true
	e.launch(n, func() func() {
		err := s.report(guarded(s.start))
		return func() {
			switch {
			case s.abandoned:
				return
			case err == nil:
				n.started, n.streak, n.problem = s.processor, streak{}, ""
			default:
				n.single = false
			}
			e.finish(s, err)
		}
	})
}

func (s *session) start() error {
	if s.term != nil {
		if err := s.term.Restore(s.ctx, s.node.id); err != nil {
			return err
		}
	}
	switch p := s.processor.Processor.(type) {
	case processors.Listener:
		s.node.woken.Store(true)
		return p.Listen(s.ctx, inlet{s.engine, s.node})
	case processors.Starter:
		return p.Start(s.ctx)
	}
	return nil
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
	} else if balancer, ok := s.processor.Processor.(processors.Balancer); ok {
		process = s.balancing(balancer)
	}
	n.sessions[s], n.shelf.alarm = true, time.Time{}
	e.launch(n, func() func() {
		aside, err := s.run(process)
		return func() {
			if s.abandoned {
				e.afterAbandoned(s, aside)
				return
			}
			if n.shelf.put(aside); aside != nil && s.cutShort > 0 {
				// A schedule limits what a processor passes on, not how fast it fills its bins.
				n.pausedUntil = time.Time{}
			}
			if e.finish(s, err); err == nil {
				e.committed(s)
				n.flushed = flush && s.counts.In == 0 && aside == nil
			}
		}
	})
}

// run does a session's work, and commits it or rolls it back. It returns what the processor keeps.
func (s *session) run(process func(context.Context, processors.Session) error) (aside []*item, err error) {
	err = guarded(func() error { return process(s.ctx, s) })
	if s.closeStreams(); s.unavailable != nil {
		s.settleUndecided()
	}
	if err = cmp.Or(s.spoiled(), err); err == nil && s.wantsRetry() {
		s.releaseContent()
		return nil, errRetry
	} else if err == nil {
		aside = s.setAsideKept()
		err = s.commit()
	}
	s.releaseContent()
	if err != nil {
		return nil, s.report(err)
	}
	s.noteOutage()
	if len(s.afterCommit) > 0 && s.engine.repo.Wait(s.ticket) == nil {
		for _, do := range s.afterCommit {
			s.lateError = cmp.Or(s.report(guarded(do)), s.lateError)
		}
	}
	return aside, nil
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
	isNews := err.Error() != s.node.problem && err.Error() != s.node.unresolved && s.node.mayLog(time.Now())
	s.engine.mu.Unlock()
	if isNews {
		s.node.log.Error(err.Error(), details...)
	}
	return err
}

// finish ends a session, and rolls it back after an error. The caller holds the lock.
func (e *Engine) finish(s *session, err error) {
	stopped := s.ctx.Err() != nil
	delete(s.node.sessions, s)
	s.cancel()
	if s.first != nil {
		e.repo.Return(s.first)
	}
	if err != nil || s.continues != nil || s.unavailable != nil {
		s.node.woken.Store(true)
	}
	isRetry := errors.Is(err, errRetry)
	if err != nil && !stopped && !isRetry && s.node.shelf.items != nil {
		// Each try fills the bins anew, which takes too long to be excused.
		s.node.excused = maxExcused
	}
	if err != nil || s.stopping.Load() || s.isSingle && !s.node.running {
		s.node.shelf.empty()
	}
	switch {
	case err == nil:
	case stopped:
		e.repo.Return(s.taken...)
	case isRetry:
		e.retryLater(s)
	default:
		e.failed(s, err)
	}
}

// committed books a session that has committed, and sets when the next may run. The caller holds the lock.
func (e *Engine) committed(s *session) {
	n, now := s.node, time.Now()
	e.book(n, s.counts)
	n.cron.continues = s.continues != nil || s.unavailable != nil || len(n.shelf.items) > 0 && !s.moved && s.cutShort > 0
	if s.lastInput != nil {
		e.keepInput(n, s.lastInput)
	}
	// A session that put back all it was given may only have been given too little.
	waits := s.waits()
	wantsMore := !s.moved && !waits && s.unavailable == nil && s.cutShort > 0 && s.cutShort < maxReach
	if n.batch = min(2*n.batch, maxBatch); wantsMore {
		n.reach = max(n.reach, min(2*s.cutShort, maxReach))
	} else if !waits {
		// Waiting does not end a streak, or a bin that cannot be written would be filled again for ever.
		n.streak, n.problem = streak{}, ""
	}
	if s.moved || waits {
		n.reach, n.restsAt = 0, -1
	}
	if s.lateError != nil {
		n.unresolved = s.lateError.Error()
	} else if !e.once && len(s.afterCommit) > 0 && s.continues == nil {
		n.unresolved = ""
	}
	if s.counts.Out > 0 {
		n.looping = ""
	} else if s.looping != "" {
		n.looping = s.looping
	}
	// A source that has only begun its pass has not had its run yet.
	n.single = n.single || s.isSingle && s.continues != nil && s.counts.Out == 0 && !s.stopping.Load() && !n.running
	n.quarantined += int64(len(s.reasons))
	n.reasons = append(n.reasons, s.reasons[:min(len(s.reasons), maxReasons-len(n.reasons))]...)
	if !s.sample.Time.IsZero() {
		n.sample = s.sample
	}
	for l := range s.fed {
		l.to.arrivals++
	}
	switch idle := !s.moved && !waits && !s.stopping.Load() && s.yield == 0; {
	case s.unavailable != nil && s.generation == n.generation.Load():
		n.pausedUntil, n.restsAt = now.Add(s.outagePause()), -1
	case s.continues != nil:
		n.pausedUntil = now.Add(*s.continues)
	case s.generation != n.generation.Load():
		// What it asked for was meant for the old settings.
		return
	case n.Type.Source:
		if n.passDone = true; idle && !n.listens() {
			s.yield = max(n.Schedule.Yield, firstBackOff)
		}
	case wantsMore:
		n.restsAt = -1
	case idle && s.sawAll:
		n.restsAt = s.arrivals
	case idle:
		s.yield = firstBackOff
	}
	if until := now.Add(s.yield); s.yield > 0 && until.After(n.pausedUntil) {
		n.pausedUntil = until
	}
}
