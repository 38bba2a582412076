package cluster

import (
	"context"
	"sync"
	"time"
)

// A bell wakes one goroutine. Rings that it has not heard yet count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// A signal wakes any number of goroutines. The zero value is ready.
type signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// changed returns a channel that the next raise closes.
func (s *signal) changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// wait returns after limit or an event, which may be nil. It reports whether ctx goes on.
func wait(ctx context.Context, limit time.Duration, event <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-event:
	case <-time.After(limit):
	}
	return ctx.Err() == nil
}
