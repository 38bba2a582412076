// Package editor changes the flow of a running engine. Every edit is checked
// against the revision that it was made from, saved at once as a new revision,
// and can be reverted later.
package editor

import (
	"bytes"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// A Refusal is an edit that makes no sense, in words for the user.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// NotFound is an id or a revision that does not exist.
type NotFound string

func (n NotFound) Error() string { return "There is no " + string(n) + "." }

// A Conflict is an edit that clashes with a later one.
type Conflict string

func (c Conflict) Error() string { return string(c) }

// HoldsData is an edit that takes away queues with this many FlowFiles, and was not confirmed.
type HoldsData int64

func (n HoldsData) Error() string {
	what := fmt.Sprintf("%d FlowFiles are", int64(n))
	if n == 1 {
		what = "1 FlowFile is"
	}
	return what + " waiting in what this removes. They are kept on disk, and Undo brings them back."
}

// An Editor is safe for concurrent use.
type Editor struct {
	repo     *repo.Repo
	engine   *engine.Engine
	registry *processors.Registry
	vault    *vault
	// cluster is nil outside one.
	cluster *cluster.Node
	log     *slog.Logger
	// number is the latest revision's, for those who cannot wait for an edit to end.
	number atomic.Int64

	mu     sync.Mutex
	latest Revision
	text   []byte
	// edit is the cluster's name for the latest revision, if that came through one.
	edit string
}

// Open gives the engine the stored flow. node is nil outside a cluster.
func Open(r *repo.Repo, e *engine.Engine, registry *processors.Registry, node *cluster.Node, log *slog.Logger) (*Editor, error) {
	ed := &Editor{repo: r, engine: e, registry: registry, vault: &vault{repo: r, isShared: node != nil}, cluster: node, log: log}
	revisions, err := ed.Revisions()
	if err != nil || len(revisions) == 0 {
		return ed, err
	}
	ed.latest = revisions[0]
	ed.number.Store(ed.latest.Number)
	if ed.text, err = ed.Text(ed.latest.Number); err != nil {
		return nil, err
	}
	edit, err := r.State(clusterScope, editKey)
	if ed.edit = string(edit); err == nil && node != nil && ed.edit != "" {
		err = node.RecallFlow()
	}
	if err != nil {
		return nil, err
	}
	if node == nil && ed.edit != "" {
		log.Warn("this data folder is a node of a cluster; without --cluster it runs the whole flow by itself, primaryOnly processors too. If that is meant, the next edit ends this warning")
	}
	d, err := ed.definitionAt(ed.latest.Number)
	if err != nil {
		return nil, err
	}
	if err := ed.vault.fill(d, nil); err != nil {
		return nil, err
	}
	plan, err := flow.Draft(d, registry)
	if err != nil {
		return nil, err
	}
	return ed, e.Load(plan)
}

// Revision returns the number of the latest revision, which is 0 before the first.
func (e *Editor) Revision() int64 { return e.number.Load() }

// Current returns the flow with its revision.
func (e *Editor) Current() (*flow.Plan, int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.engine.Plan(), e.latest.Number
}

// An Edit says who asks for a change, and on what terms.
type Edit struct {
	// Revision is the one that the user saw.
	Revision int64
	User     string
	// Positions moves things along with the change, such as those that only the browser's layout had placed.
	Positions map[string]flow.Point
	// DryRun only builds the plan, whatever the revision. Confirmed allows taking away queues that hold FlowFiles.
	DryRun, Confirmed bool
}

// A Change is the flow while an edit works on it.
type Change struct {
	*flow.Definition
	// Summary says what was done, for the history.
	Summary string
	// Created lists the new things to select.
	Created []string
	// IsNewFlow stops every processor: that one with the same id was running says nothing about it.
	IsNewFlow bool

	editor *Editor
	// status is the engine's when the edit began.
	status engine.Status
	newIDs []string
}

// A Result is the flow after an edit.
type Result struct {
	// Revision is the same as before if nothing changed.
	Revision int64
	Summary  string
	Created  []string
	Plan     *flow.Plan
}

// Apply makes a change, or on an error none.
func (e *Editor) Apply(edit Edit, change func(*Change) error) (Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	status := e.engine.Status
	if !edit.DryRun {
		if err := e.fetch(); err != nil {
			return Result{}, err
		}
		status = e.Status
	}
	if edit.Revision != e.latest.Number && !edit.DryRun {
		return Result{}, Conflict(fmt.Sprintf("The flow has changed since you last saw it. The latest edit, by %s, was: %s.", e.latest.User, e.latest.Summary))
	}
	old := e.engine.Plan()
	c := &Change{Definition: old.Definition.Clone(), editor: e, status: status()}
	c.place(edit.Positions)
	if err := change(c); err != nil {
		return Result{}, err
	}
	c.File = ""
	c.sealSecrets()
	if err := e.vault.fill(c.Definition, nil); err != nil {
		return Result{}, err
	}
	plan, err := flow.Draft(c.Definition, e.registry)
	if err == nil && !edit.DryRun {
		err = e.save(edit, c, old, plan)
	}
	return Result{e.latest.Number, c.Summary, c.Created, plan}, err
}

func (e *Editor) save(edit Edit, c *Change, old, plan *flow.Plan) error {
	text, err := c.Marshal()
	if err != nil {
		return err
	}
	secrets, err := e.vault.changes(old.Definition, c.Definition)
	switch {
	case err != nil:
		return err
	case len(text) > flow.MaxSize:
		return Refusal(fmt.Sprintf("The flow would be larger than %s.", processors.Size(flow.MaxSize)))
	case bytes.Equal(text, e.text) && len(secrets) == 0:
		return nil
	}
	var heirs map[string]string
	if !c.IsNewFlow {
		heirs = heirsOf(old, plan)
	}
	// Asking first spares the running processors a pause for an edit that is refused anyway.
	if err := e.checkQueues(edit, old, plan, heirs); err != nil {
		return err
	}
	return e.load(plan, heirs, func() error {
		s := saved{Revision: Revision{Number: e.latest.Number + 1, Time: time.Now(), User: edit.User, Summary: c.Summary}, text: text, secrets: secrets, ids: c.newIDs}
		if err := e.checkQueues(edit, old, plan, heirs); err != nil {
			return err
		}
		stopped := replaced(old, plan, c.IsNewFlow)
		if err := e.share(&s, plan, stopped, c.IsNewFlow); err != nil {
			return err
		}
		if stopped != nil {
			if err := e.engine.Stop(stopped...); err != nil {
				return err
			}
		}
		return e.store(s)
	})
}

// load gives the engine a plan if approve allows it, and then the heirs their FlowFiles.
func (e *Editor) load(plan *flow.Plan, heirs map[string]string, approve func() error) error {
	err := e.engine.LoadIf(plan, approve)
	for from, to := range heirs {
		if err == nil {
			err = e.engine.MoveOrphans(from, to)
		}
	}
	return err
}
