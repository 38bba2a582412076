package engine_test

import (
	"context"
	"testing"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/processors"
)

// overflowing prefers success to again.
type overflowing struct{ processors.Processor }

func (overflowing) Balance(_ context.Context, s processors.Session, hasRoom func(string) bool) error {
	for f := s.Next(); f != nil; f = s.Next() {
		switch {
		case hasRoom(processors.Success):
			s.Transfer(f, processors.Success)
		case hasRoom("again"):
			s.Transfer(f, "again")
		default:
			s.Requeue(f)
			return nil
		}
	}
	return nil
}

func TestABalancerStopsOnlyWhenAllItsQueuesAreFull(t *testing.T) {
	r := simpleRig(t, `processors:
  in: {type: Source}
  it: {type: Subject, terminate: [failure]}
  one: {type: Pass, terminate: [success]}
  two: {type: Pass, terminate: [success]}
connections:
  - {id: entry, from: in, to: it}
  - {id: first, from: it, to: one, backPressure: {count: 3}}
  - {id: second, from: it, relationships: [again], to: two, backPressure: {count: 5}}`, types{"Source": counter(20, 20), "Subject": overflowing{}})
	r.serve()
	r.check(r.Start("in", "it"))
	r.await("both are full", func(s engine.Status) bool {
		return s.Queues["first"].Count == 3 && s.Queues["second"].Count == 5 && s.Queues["entry"].Count == 12
	})
	r.check(r.Start("two"))
	r.await("the rest has overflowed", func(s engine.Status) bool { return s.Processors["two"].In == 17 })
	r.wantInOrder("two.success", numbers(20)[3:]...)
}
