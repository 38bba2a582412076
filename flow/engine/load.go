package engine

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

// quiesceLimit is how long an edit waits for the sessions that it touches. One that takes longer can no longer commit.
const quiesceLimit = stopGrace + time.Second

// Load gives the engine a flow, also while another runs. Queues and state are
// found again by their ids. Only the processors that the change touches pause, and
// only those whose own settings changed are closed and started again.
func (e *Engine) Load(plan *flow.Plan) error { return e.LoadIf(plan, func() error { return nil }) }

// LoadIf is Load with a last word. approve is called while nothing can enter or
// leave the queues that the plan takes away. If it fails, the old flow goes on.
func (e *Engine) LoadIf(plan *flow.Plan, approve func() error) error {
	e.loading.Lock()
	defer e.loading.Unlock()
	remembered, err := e.repo.States(runningScope)
	if errors.Is(err, repo.ErrDamaged) {
		e.options.Log.Warn("a processor that was running may have to be started again: " + err.Error())
	} else if err != nil {
		return err
	}
	touched := e.quiesce(plan)
	if err = approve(); err == nil {
		e.rebalanceBacklog(plan)
	}
	if err := e.resume(touched, plan, remembered, err); err != nil {
		return err
	}
	if err := e.emptyOldOutboxes(); err != nil {
		e.options.Log.Error("FlowFiles that were to cross to another node could not be queued here: " + err.Error())
	}
	return nil
}

// resume lets the touched nodes go on, under the new plan unless err refuses that.
func (e *Engine) resume(touched []*node, plan *flow.Plan, remembered map[string][]byte, err error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.notify()
	for _, n := range touched {
		if n.held = false; err == nil {
			n.startAfresh()
		}
	}
	if err != nil {
		return err
	}
	e.rewire(plan, remembered)
	// A processor that is deleted and comes back, or whose id is used again, does not start by itself.
	_, err = e.repo.Submit(func(c *repo.Commit) {
		for id := range remembered {
			if n := e.byID[id]; (n == nil || n.Definition.Disabled) && e.options.Remember {
				c.SetState(runningScope, id, nil)
			}
		}
	})
	return err
}

// quiesce holds the nodes that a plan changes, and returns them once none of their sessions can commit any more.
func (e *Engine) quiesce(plan *flow.Plan) (touched []*node) {
	steps := map[string]*flow.Step{}
	for _, s := range plan.Steps {
		steps[s.Definition.ID] = s
	}
	e.mu.Lock()
	for _, n := range e.nodes {
		if s := steps[n.id]; s == nil || !sameStep(n.Step, s) {
			touched, n.held = append(touched, n), true
			n.windDown()
		}
	}
	e.mu.Unlock()
	e.awaitNodes(quiesceLimit, func() bool { return !slices.ContainsFunc(touched, func(n *node) bool { return len(n.sessions) > 0 }) })
	for _, n := range touched {
		n.overtake()
	}
	return touched
}

// sameStep reports whether a session of one would do just what a session of the other does.
func sameStep(a, b *flow.Step) bool {
	sameLink := func(a, b *flow.Link) bool {
		return a.ID == b.ID && a.To.Definition.ID == b.To.Definition.ID && a.InLoop() == b.InLoop() &&
			slices.Equal(a.Relationships, b.Relationships) && bridge.Crosses(a) == bridge.Crosses(b) && a.LoadBalance == b.LoadBalance
	}
	first, second := a.Schedule, b.Schedule
	first.Every, second.Every = nil, nil
	return a.Fingerprint == b.Fingerprint && (len(a.Problems) > 0) == (len(b.Problems) > 0) &&
		first == second && *a.Schedule.Every == *b.Schedule.Every && maps.Equal(a.Terminated, b.Terminated) &&
		a.Definition.Disabled == b.Definition.Disabled && a.Definition.PrimaryOnly == b.Definition.PrimaryOnly && reflect.DeepEqual(a.Retry, b.Retry) &&
		slices.EqualFunc(a.In, b.In, sameLink) && slices.EqualFunc(a.Out, b.Out, sameLink)
}

// rewire is called with the lock held.
func (e *Engine) rewire(plan *flow.Plan, remembered map[string][]byte) {
	old, kept := e.byID, map[string]bool{}
	for _, l := range plan.Links {
		kept[l.ID] = true
	}
	for _, l := range e.links {
		// Sessions go on taking from the queues that stay, which must not be without their policy meanwhile.
		if !kept[l.ID] {
			l.queue.SetPolicy(repo.Policy{})
		}
	}
	e.plan, e.nodes, e.links, e.byID, e.linkByID = plan, nil, nil, map[string]*node{}, map[string]*link{}
	for _, step := range plan.Steps {
		id := step.Definition.ID
		n := old[id]
		if n == nil {
			n = e.newNode(id)
			n.running = e.options.Remember && remembered[id] != nil
		}
		if n.wiring == nil || n.Fingerprint != step.Fingerprint || n.processor.Processor == nil || n.Definition.PrimaryOnly != step.Definition.PrimaryOnly {
			n.processor = &instance{step.Processor}
		}
		// Enabling it again does not start it.
		n.running = n.running && !step.Definition.Disabled
		n.wiring = &wiring{Step: step, routes: map[string][]*link{}}
		e.nodes, e.byID[id] = append(e.nodes, n), n
	}
	for id, n := range old {
		if e.byID[id] == nil {
			e.keepInput(n, nil)
			e.retired = append(e.retired, n)
		}
	}
	loops, queues := map[int][]*link{}, e.repo.Queues()
	for _, planned := range plan.Links {
		from, to := e.byID[planned.From.Definition.ID], e.byID[planned.To.Definition.ID]
		l := &link{Link: planned, queue: e.repo.Queue(planned.ID), to: to}
		l.queue.SetPolicy(policyOf(l.Queue))
		e.addCrossing(l, queues)
		e.linkByID[l.ID] = l
		e.links, from.out, to.in = append(e.links, l), append(from.out, l), append(to.in, l)
		for _, name := range l.Relationships {
			from.routes[name] = append(from.routes[name], l)
		}
		if l.InLoop() {
			loops[l.From.Loop] = append(loops[l.From.Loop], l)
		}
	}
	for _, n := range e.nodes {
		n.loop = loops[n.Loop]
	}
}
