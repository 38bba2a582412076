package editor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
)

// followRetry is the pause after the cluster's flow could not be taken over.
const followRetry = 2 * time.Second

var errOvertaken = Conflict("The flow has just been changed on another node. Look at it again, and repeat your edit.")

// Follow keeps the flow that of the cluster until ctx ends.
func (e *Editor) Follow(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-e.cluster.Joined():
	}
	for ctx.Err() == nil {
		_, changed := e.cluster.Flow()
		var retry <-chan time.Time
		e.mu.Lock()
		if err := e.catchUp(ctx); err != nil {
			retry = time.After(followRetry)
		}
		e.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-changed:
		case <-retry:
		}
	}
}

// CatchUp takes over the cluster's latest flow, or gives this node's to a cluster that has none. Outside one it does nothing.
func (e *Editor) CatchUp() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.fetch()
}

// fetch is CatchUp with the lock held.
func (e *Editor) fetch() error {
	if e.cluster == nil {
		return nil
	}
	if _, err := e.cluster.FetchFlow(context.Background()); err != nil {
		return err
	}
	return e.catchUp(context.Background())
}

// catchUp is called with the lock held.
func (e *Editor) catchUp(ctx context.Context) (err error) {
	if f, _ := e.cluster.Flow(); f.Edit == "" && e.latest.Number > 0 {
		if err := e.offerStored(ctx); err != nil && !errors.Is(err, errOvertaken) {
			e.cluster.ReportFlow(fmt.Errorf("this node's flow cannot be given to the cluster: %w", err))
			return err
		}
	}
	f, _ := e.cluster.Flow()
	if f.Edit == "" {
		return nil
	}
	// What has been stopped must not run with the new settings, nor what has been started with the old.
	if f.Edit != e.edit {
		err = e.engine.SetRunning(slices.DeleteFunc(e.engine.Running(), func(id string) bool { return !slices.Contains(f.Running, id) }))
		if err == nil {
			err = e.takeOver(ctx, f)
		}
	}
	if err != nil {
		e.cluster.ReportFlow(fmt.Errorf("revision %d of the flow cannot be loaded, so this node keeps the one before: %w", f.Revision, err))
		return err
	}
	e.cluster.ReportFlow(e.vault.locked(e.engine.Plan().Definition))
	return e.engine.SetRunning(f.Running)
}

// offerStored seeds a cluster with what this data folder had before.
func (e *Editor) offerStored(ctx context.Context) error {
	s := saved{Revision: e.latest, text: e.text}
	running := e.engine.Running()
	err := e.cluster.OfferState(ctx)
	if err == nil {
		err = e.publish(ctx, &s, "", e.engine.Plan(), func(f *cluster.Flow) { f.Running, f.Switched, f.IsNew = running, running != nil, true })
	}
	if err == nil {
		err = e.store(s)
	}
	return err
}

// publish makes a revision the cluster's, if that still has the edit called after. It completes s.
func (e *Editor) publish(ctx context.Context, s *saved, after string, plan *flow.Plan, adjust func(*cluster.Flow)) error {
	secrets, err := e.repo.States(secretsScope)
	used, idsErr := e.repo.States(idsScope)
	if err = cmp.Or(err, idsErr); err != nil {
		return err
	}
	maps.Copy(secrets, s.secrets)
	maps.DeleteFunc(secrets, func(name string, _ []byte) bool {
		return !slices.ContainsFunc(plan.Definition.Secrets, func(p flow.Parameter) bool { return p.Name == name })
	})
	s.edit = rand.Text()
	return e.cluster.ChangeFlow(ctx, func(f *cluster.Flow) error {
		if f.Edit != after {
			return errOvertaken
		}
		f.Edit, f.Revision, f.Time, f.User, f.Summary, f.Text, f.Secrets = s.edit, s.Number, s.Time, s.User, s.Summary, s.text, secrets
		f.IDs = union(slices.Collect(maps.Keys(used)), s.ids)
		adjust(f)
		return nil
	})
}

// share publishes an edit, unless there is no cluster. stopped are the processors that it stops.
func (e *Editor) share(s *saved, plan *flow.Plan, stopped []string, isNewFlow bool) error {
	if e.cluster == nil {
		return nil
	}
	// The lock has been held since fetch, so the cluster has this node's edit, or none at all, unless another has come since.
	after := e.edit
	if f, _ := e.cluster.Flow(); f.Edit == "" {
		after = ""
	}
	return e.publish(context.Background(), s, after, plan, func(f *cluster.Flow) {
		f.Switched, f.IsNew = f.Switched && !isNewFlow, isNewFlow
		f.Running = slices.DeleteFunc(f.Running, func(id string) bool {
			i := slices.IndexFunc(plan.Steps, func(s *flow.Step) bool { return s.Definition.ID == id })
			return i < 0 || plan.Steps[i].Definition.Disabled || slices.Contains(stopped, id)
		})
	})
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// takeOver loads another node's edit. It has the cluster's number, unless this node's own history has used that.
func (e *Editor) takeOver(ctx context.Context, f cluster.Flow) error {
	var missed []saved
	if f.Revision > e.latest.Number+1 {
		// They only complete the history.
		history, _ := e.cluster.FlowHistory(ctx)
		for _, old := range history {
			if old.Revision > e.latest.Number && old.Revision < f.Revision {
				missed = append(missed, savedOf(old))
			}
		}
	}
	s := savedOf(f)
	s.Number = max(s.Number, e.latest.Number+1)
	d, err := flow.Parse(fmt.Sprintf("revision %d", s.Number), f.Text)
	if err != nil {
		return err
	}
	d.File = ""
	if err := e.vault.fill(d, f.Secrets); err != nil {
		return err
	}
	plan, err := flow.Draft(d, e.registry)
	if err != nil {
		return err
	}
	if e.edit == "" && e.latest.Number > 0 && !bytes.Equal(e.text, f.Text) {
		e.log.Warn(fmt.Sprintf("the cluster's flow takes the place of this data folder's own, which stays in the history as revision %d", e.latest.Number))
	}
	heirs := heirsOf(e.engine.Plan(), plan)
	if f.IsNew {
		heirs = nil
	}
	return e.load(plan, heirs, func() error { return e.store(append(missed, s)...) })
}

func savedOf(f cluster.Flow) saved {
	return saved{Revision{f.Revision, f.Time, f.User, f.Summary}, f.Text, f.Secrets, f.IDs, f.Edit}
}

// Start starts the given processors, or all that are valid if none is given, on every node.
func (e *Editor) Start(ids ...string) error {
	if e.cluster == nil {
		return e.engine.Start(ids...)
	}
	return e.switchAll(true, ids, false)
}

// Stop is the opposite of Start.
func (e *Editor) Stop(ids ...string) error {
	if e.cluster == nil {
		return e.engine.Stop(ids...)
	}
	return e.switchAll(false, ids, false)
}

// StartFresh starts a cluster's flow, unless anything in it has been started or stopped before.
func (e *Editor) StartFresh() error { return e.switchAll(true, nil, true) }

func (e *Editor) switchAll(running bool, ids []string, ifFresh bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.fetch(); err != nil {
		return err
	}
	states := e.engine.Status().Processors
	nodes := e.cluster.Overview().Nodes
	// A node that lacks a key or --allow-commands can still start a processor on the others.
	cannotRun := func(id string) bool {
		isValid := func(n cluster.NodeStatus) bool {
			return n.Processors[id].State != "" && n.Processors[id].State != engine.Invalid
		}
		return states[id].State == engine.Disabled || states[id].State == engine.Invalid && !slices.ContainsFunc(nodes, isValid)
	}
	for _, id := range ids {
		if _, found := states[id]; !found || running && cannotRun(id) {
			// The engine refuses that in its own words.
			return e.engine.Start(id)
		}
	}
	if len(ids) == 0 {
		ids = slices.DeleteFunc(slices.Collect(maps.Keys(states)), func(id string) bool { return running && cannotRun(id) })
	}
	if f, _ := e.cluster.Flow(); len(ids) == 0 || ifFresh && f.Switched {
		return nil
	}
	err := e.cluster.ChangeFlow(context.Background(), func(f *cluster.Flow) error {
		switch {
		case ifFresh && f.Switched:
		case running:
			f.Running = union(f.Running, ids)
		default:
			f.Running = slices.DeleteFunc(f.Running, func(id string) bool { return slices.Contains(ids, id) })
		}
		f.Switched = true
		return nil
	})
	if err != nil {
		return err
	}
	return e.catchUp(context.Background())
}

// Status is the engine's, with the totals of the cluster if there is one.
func (e *Editor) Status() engine.Status {
	if e.cluster == nil {
		return e.engine.Status()
	}
	return e.cluster.Status()
}
