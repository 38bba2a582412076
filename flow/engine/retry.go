package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/weirflow/weir/flowfile/repo"
)

// errRetry rolls back a session that has done nothing wrong.
var errRetry = errors.New("the flow asks for another try")

// wantsRetry reports whether the session's result is to be discarded. All of it
// goes, state included, so a processor with a retry gets one FlowFile at a time.
func (s *session) wantsRetry() bool {
	rule := s.wiring.Retry
	if !rule.Applies() || len(s.taken) == 0 || s.retries() >= rule.Count {
		return false
	}
	i := slices.IndexFunc(s.items, func(it *item) bool {
		return it.fate == transferred && slices.Contains(rule.Relationships, it.relationship)
	})
	if i >= 0 && s.items[i].failure != nil {
		s.node.log.Warn(describeFailure(&s.items[i].file) + "; it will be tried again")
	}
	return i >= 0
}

func (s *session) retries() int {
	return slices.MaxFunc(s.taken, func(a, b *repo.Entry) int { return a.Retries - b.Retries }).Retries
}

// retryLater gives a session's FlowFiles back. The caller holds the lock.
func (e *Engine) retryLater(s *session) {
	rule, schedule, now := s.wiring.Retry, s.wiring.Schedule, time.Now()
	tries := s.retries() + 1
	after := func(first time.Duration) time.Time {
		return now.Add(min(doubled(first, tries, rule.MaxBackoff), rule.MaxBackoff))
	}
	for _, entry := range s.taken {
		entry.Retries = tries
	}
	if rule.Backoff == "yield" {
		e.repo.Return(s.taken...)
		s.node.pausedUntil = after(schedule.Yield)
		return
	}
	for _, entry := range s.taken {
		e.repo.Penalize(entry, after(schedule.Penalty))
	}
}
