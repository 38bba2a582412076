package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

// lostAfter is how many looks for a chain must fail before it counts as lost.
const lostAfter = 3

// A term implements bridge.Term.
type term struct {
	lease *lease
	epoch uint64
	// asked is when the last renewal that succeeded was asked for.
	asked  atomic.Pointer[time.Time]
	isOver atomic.Bool
	// expiry is guarded by the lease's termMu, and the rest by its turn.
	expiry *time.Timer
	chains map[string]chain
	misses map[string]int
}

func newTerm(l *lease, epoch uint64) *term {
	t := &term{lease: l, epoch: epoch, chains: map[string]chain{}, misses: map[string]int{}}
	t.asked.Store(new(time.Now()))
	return t
}

// left heeds the wall clock too, because the monotonic one stands still while a machine is suspended.
func (t *term) left() time.Duration {
	asked := *t.asked.Load()
	return termTime - max(time.Since(asked), time.Since(asked.Round(0)))
}

func (t *term) Holds() bool { return !t.isOver.Load() && t.left() > 0 }

// renew writes the lease with a change, if it is still this term's.
func (t *term) renew(ctx context.Context, change func(*tenure)) error {
	l, asked := t.lease, time.Now()
	err := l.update(ctx, func(v *version[tenure]) error {
		if v.Value.Epoch != t.epoch || v.Value.Boot != l.node.boot || !t.Holds() {
			return errDeposed
		}
		change(&v.Value)
		return nil
	})
	if errors.Is(err, errDeposed) {
		l.end(t)
	}
	if err == nil {
		l.announce()
	}
	l.termMu.Lock()
	defer l.termMu.Unlock()
	if err == nil && l.term == t && asked.After(*t.asked.Load()) {
		t.asked.Store(&asked)
		t.expiry.Reset(t.left())
	}
	return err
}

func (t *term) takeTurn(ctx context.Context) (done func(), err error) {
	if done, err = t.lease.takeTurn(ctx); err == nil && !t.Holds() {
		done()
		return nil, errDeposed
	}
	return done, err
}

func (t *term) Restore(ctx context.Context, processor string) error {
	done, err := t.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	return t.restore(ctx, processor)
}

// restoreStopped fetches the state of processors that do not run, which this node needs should it leave the cluster. One that fails tries again when it starts.
func (t *term) restoreStopped(ctx context.Context) {
	e := t.lease.node.engine
	running := e.Running()
	for _, step := range e.Plan().Steps {
		id := step.Definition.ID
		if !step.Definition.PrimaryOnly || slices.Contains(running, id) {
			continue
		}
		done, err := t.takeTurn(ctx)
		if err != nil {
			return
		}
		_, isRestored := t.chains[id]
		if _, found := t.lease.get().Value.Heads[id]; found && !isRestored {
			_ = t.restore(ctx, id)
		}
		done()
	}
}

func (t *term) restore(ctx context.Context, processor string) error {
	n := t.lease.node
	local, err := n.repo.States(bridge.StateScope(processor))
	if err != nil {
		return err
	}
	// A node that seeds the cluster may have added a head.
	if _, _, err := t.lease.fetch(ctx); err != nil {
		return fmt.Errorf("its state cannot be had from the cluster: %w", err)
	}
	var base head
	if err := load(n.repo, basesScope, processor, &base); err != nil {
		return err
	}
	// If no other node has written since, this one's state is the same or later: the processor may have run without the lease.
	if last, found := t.lease.get().Value.Heads[processor]; found && last != base {
		state, c, err := n.broker.readChain(ctx, processor, last)
		switch {
		case err == nil:
			return t.rebase(ctx, processor, changesBetween(local, state), c)
		case !errors.Is(err, errBrokenChain) || t.misses[processor] < lostAfter:
			t.misses[processor]++
			return fmt.Errorf("its state cannot be had from the cluster: %w", err)
		}
		n.log.Error("NATS has lost the state of a processor, which goes on from what this node has and may take data again", "processor", processor)
	}
	c, err := n.broker.startChain(ctx, processor, local)
	if err == nil {
		err = t.renew(ctx, func(v *tenure) { v.Heads[processor] = c.head })
	}
	if err != nil {
		return fmt.Errorf("its state cannot be stored in the cluster: %w", err)
	}
	return t.rebase(ctx, processor, nil, c)
}

func changesBetween(old, state map[string][]byte) map[string][]byte {
	changes := maps.Clone(state)
	for key, was := range old {
		if value := state[key]; value == nil {
			changes[key] = nil
		} else if bytes.Equal(was, value) {
			delete(changes, key)
		}
	}
	return changes
}

func (t *term) rebase(ctx context.Context, processor string, changes map[string][]byte, to chain) error {
	t.adopt(ctx, processor, to)
	return t.lease.node.repo.Update(func(c *repo.Commit) { setState(c, processor, changes, to.head) })
}

// adopt follows the lease's naming of a chain.
func (t *term) adopt(ctx context.Context, processor string, c chain) {
	if t.chains[processor].ID != c.ID {
		t.lease.node.broker.purgeBefore(ctx, processor, c)
	}
	t.chains[processor] = c
}

func (t *term) Commit(ctx context.Context, processor string, changes map[string][]byte, local func(note func(*repo.Commit)) (repo.Ticket, error)) error {
	done, err := t.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	l, n := t.lease, t.lease.node
	c, err := t.extend(ctx, processor, changes)
	if err != nil {
		return fmt.Errorf("its state cannot be stored in the cluster: %w", err)
	}
	in := intent{ID: newID(), Processor: processor, Folder: n.folder, Origin: l.get().Origin, Epoch: t.epoch, Changes: packChanges(changes), Head: c.head}
	ticket, err := local(in.note)
	if err != nil {
		return err
	}
	if err = n.repo.Wait(ticket); err == nil {
		err = t.confirm(ctx, func(v *tenure) { v.Heads[processor], v.Accepted[in.Folder] = c.head, in.ID })
	}
	if err == nil {
		err = l.settle()
	}
	if err != nil {
		// The next epoch, whoever has it, leaves no doubt about this commit.
		l.end(t)
		return bridge.ErrUnconfirmed
	}
	t.adopt(ctx, processor, c)
	return nil
}

func (t *term) extend(ctx context.Context, processor string, changes map[string][]byte) (chain, error) {
	n := t.lease.node
	if c := t.chains[processor]; !c.isLong() {
		return n.broker.extendChain(ctx, processor, c, changes)
	}
	state, err := n.repo.States(bridge.StateScope(processor))
	if err != nil {
		return chain{}, err
	}
	maps.Copy(state, changes)
	return n.broker.startChain(ctx, processor, state)
}

// confirm tries to renew for as long as the term lasts, since a write that timed out can safely be made again.
func (t *term) confirm(ctx context.Context, change func(*tenure)) error {
	for {
		err := t.renew(context.WithoutCancel(ctx), change)
		if _, mayPass := errors.AsType[Unreachable](err); !mayPass || !t.Holds() || !wait(ctx, retryPause, nil) {
			return err
		}
	}
}

// OfferState is for a node whose flow is about to seed the cluster. Whichever node is the primary then goes on from this one's state.
func (n *Node) OfferState(ctx context.Context) error {
	for _, step := range n.engine.Plan().Steps {
		id := step.Definition.ID
		if !step.Definition.PrimaryOnly && !step.Type.Source || !n.repo.HasStates(bridge.StateScope(id)) {
			continue
		}
		state, err := n.repo.States(bridge.StateScope(id))
		if err != nil {
			return err
		}
		c, err := n.broker.startChain(ctx, id, state)
		if err != nil {
			return err
		}
		err = n.lease.update(ctx, func(v *version[tenure]) error {
			if _, found := v.Value.Heads[id]; found {
				return errUnchanged
			}
			v.Value.prepare()
			v.Value.Heads[id] = c.head
			return nil
		})
		if err == nil {
			err = n.repo.Update(func(commit *repo.Commit) { setState(commit, id, nil, c.head) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
