package cluster

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

// seize takes the lease as if it had run out, whatever its holder believes.
func (r rig) seize() *term {
	l, ctx := r.lease, r.t.Context()
	if t := l.current(); t != nil {
		l.end(t)
	}
	must(0, l.refresh(ctx))
	l.seen, l.seenAt = l.get().stamp, time.Now().Add(-2*leaseTime)
	must(0, l.campaign(ctx))
	must(0, l.current().Restore(ctx, "p"))
	return l.current()
}

// commit does what a session does that takes the FlowFile "input", and puts out "output". then follows the local commit.
func (r rig) commit(t *term, value string, then func()) error {
	input, output, changes := r.file("input"), r.file("output"), map[string][]byte{"mark": []byte(value)}
	undo, held := r.repo.Queue(bridge.Undo+"before"), r.repo.Queue(bridge.Held+"after")
	return t.Commit(r.t.Context(), "p", changes, func(note func(*repo.Commit)) (repo.Ticket, error) {
		defer then()
		return r.repo.Submit(func(c *repo.Commit) {
			c.Add(undo, repo.Entry{FlowFile: input})
			c.Add(held, repo.Entry{FlowFile: output})
			note(c)
		})
	})
}

func (r rig) outcome() string {
	return fmt.Sprintf("mark %s, before [%s], after [%s], waiting [%s%s]", must(r.repo.State(bridge.StateScope("p"), "mark")),
		r.contents("before"), r.contents("after"), r.contents(bridge.Undo+"before"), r.contents(bridge.Held+"after"))
}

func (r rig) wantOutcome(want string) {
	r.t.Helper()
	if got := r.outcome(); got != want {
		r.t.Errorf("%s has %s, want %s", r.name, got, want)
	}
}

func TestAPrimaryThatIsDeposedDuringItsCommitTakesItBack(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	old := a.seize()
	must(0, a.commit(old, "1", func() {}))
	a.wantOutcome("mark 1, before [], after [output], waiting []")
	if err := a.commit(old, "2", func() { b.seize() }); !errors.Is(err, bridge.ErrUnconfirmed) || old.Holds() {
		t.Fatalf("the commit gave %v", err)
	}
	b.wantOutcome("mark 1, before [], after [], waiting []")
	a.wantOutcome("mark 1, before [], after [output], waiting [inputoutput]")
	if err := a.commit(old, "3", func() {}); !errors.Is(err, errDeposed) {
		t.Errorf("the next gave %v", err)
	}
	a.seize()
	a.wantOutcome("mark 1, before [input], after [output], waiting []")
}

func TestACommitThatTheLeaseHasAcceptedStandsThoughItsNodeNeverLearnt(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	old := a.seize()
	err := a.commit(old, "1", func() {
		// The write reaches NATS, and the term ends before the answer.
		var in intent
		must(0, load(a.repo, scope, intentKey, &in))
		must(0, b.lease.update(t.Context(), func(v *version[tenure]) error {
			v.Value.Heads["p"], v.Value.Accepted[a.folder] = in.Head, in.ID
			return nil
		}))
		a.lease.end(old)
	})
	if !errors.Is(err, bridge.ErrUnconfirmed) {
		t.Fatalf("the commit gave %v", err)
	}
	must(0, b.commit(b.seize(), "2", func() {}))
	must(0, a.lease.refresh(t.Context()))
	must(0, a.lease.settle())
	a.wantOutcome("mark 1, before [], after [output], waiting []")
}

func TestANewPrimaryGetsTheStateOfAProcessorThatIsStopped(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	old := a.seize()
	must(0, a.commit(old, "1", func() {}))
	a.lease.end(old)
	a.lease.resign(t.Context(), old.epoch)
	b.load("{p: {type: Funnel, primaryOnly: true}}")
	b.background(b.lease.run)
	await(t, "b has it", func() bool { return strings.HasPrefix(b.outcome(), "mark 1") })
}

func TestALeaseIsNotTakenWhileItIsRenewed(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	held := a.seize()
	must(0, b.lease.refresh(t.Context()))
	b.lease.seen, b.lease.seenAt = b.lease.get().stamp, time.Now().Add(-2*leaseTime)
	must(0, held.renew(t.Context(), func(*tenure) {}))
	if must(0, b.lease.campaign(t.Context())); b.lease.current() != nil {
		t.Error("b has taken it on an old sight")
	}
	held.asked.Store(new(time.Now().Add(-termTime)))
	if err := held.renew(t.Context(), func(*tenure) {}); held.Holds() || !errors.Is(err, errDeposed) {
		t.Errorf("a term that has run out was renewed: %v", err)
	}
}

func TestOnlyOneHoldsTheLeaseAfterNATSHasLostItsRenewals(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	old := a.seize()
	must(0, b.lease.refresh(t.Context()))
	for range 3 {
		must(0, a.commit(old, "1", func() {}))
	}
	a.lease.end(old)
	must(0, a.broker.streams.Load().control.Purge(t.Context()))
	b.seize()
	must(0, a.lease.refresh(t.Context()))
	if must(0, a.lease.campaign(t.Context())); a.lease.current() != nil {
		t.Error("both hold it")
	}
}

func TestStateOfAnySizeFollowsTheLeaseAndStaysSmallInNATS(t *testing.T) {
	url, random := startNATS(t), rand.New(rand.NewPCG(3, 4))
	nodes, want := []rig{newRig(t, url, "a"), newRig(t, url, "b")}, map[string][]byte{}
	for round := range 4 {
		n := nodes[round%2]
		held := n.seize()
		if got := must(n.repo.States(bridge.StateScope("p"))); !maps.EqualFunc(got, want, func(a, b []byte) bool { return string(a) == string(b) }) {
			t.Fatalf("round %d starts with %d keys, want %d", round, len(got), len(want))
		}
		for range maxChanges / 2 {
			key, value := fmt.Sprint(random.IntN(20)), [][]byte{nil, {}, []byte(newID()), []byte(strings.Repeat(newID(), 5000))}[random.IntN(4)]
			if want[key] = value; value == nil {
				delete(want, key)
			}
			must(0, held.Commit(t.Context(), "p", map[string][]byte{key: value}, func(note func(*repo.Commit)) (repo.Ticket, error) {
				return n.repo.Submit(note)
			}))
		}
	}
	if stored := nodes[0].stored("weir_state"); stored > 3*maxChanges/2 {
		t.Errorf("NATS has %d messages", stored)
	}
}
