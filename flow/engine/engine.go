// Package engine runs a flow's plan on a repository. It wakes on events and
// never polls: one goroutine decides what can run, and each session runs on its
// own. It imports only layers 0 to 4.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

// DefaultMinFree is the default of Options.MinFree.
const DefaultMinFree = 256 << 20

const (
	// Names in the repository. A flow's ids have no slash, so none can clash with these.
	quarantinePrefix = "quarantine/"
	sharedPrefix     = "shared/"
	runningScope     = "engine/running"
)

var (
	// ErrNotFound is returned for an id that the flow does not have.
	ErrNotFound = errors.New("the flow has no such processor or connection")
	// ErrLeft is returned for a FlowFile that is not in a queue.
	ErrLeft = errors.New("the FlowFile is not in this queue any more")
	// ErrInvalid is returned for a processor that cannot run as it is set up.
	ErrInvalid = errors.New("the processor cannot start")
)

// Options tune an engine. The zero value gives the defaults.
type Options struct {
	// Log receives the messages of the engine and its processors; none if nil.
	Log *slog.Logger
	// MinFree is the free space below which the sources pause.
	MinFree int64
	// HangsAfter is how long a session may neither read nor write before it is said to hang; 15 seconds by default.
	HangsAfter time.Duration
	// Remember stores which processors are running, and starts them again on Load.
	Remember bool
	// KeepSamples keeps each processor's last input for Preview, and the start of a recent output for Sample.
	KeepSamples bool
	// OnTerminate sees each FlowFile that goes to a terminated relationship, before
	// that is committed. An error rolls the session back. Calls may be concurrent.
	OnTerminate func(processor, relationship string, f flowfile.FlowFile, content io.Reader) error
}

// An Engine runs one flow. It is safe for concurrent use.
type Engine struct {
	repo    *repo.Repo
	options Options
	wake    chan struct{}

	// memory is the processors'.
	memory sync.Map

	// loading lets one Load happen at a time.
	loading sync.Mutex

	mu    sync.Mutex
	plan  *flow.Plan
	nodes []*node
	// retired are the nodes that the flow no longer has, until they have stopped.
	retired []*node
	byID    map[string]*node
	links   []*link
	// linkByID has the same links.
	linkByID map[string]*link
	cluster  membership
	// expired counts by connection.
	expired map[string]int64
	// sharedLocks has a token in it while a session uses the shared state of that name.
	sharedLocks map[string]chan struct{}
	// once marks a single run, and closing that all processors are being stopped.
	once, closing bool
	// lastPause is when a source last lacked disk space.
	lastPause time.Time
	bulletins []Bulletin
	totals    Totals
	// interrupted is the diagnosis from when the engine began to stop, if sessions were at work then.
	interrupted []Finding
	changed     chan struct{}
}

// New returns an engine with an empty flow.
func New(r *repo.Repo, options Options) *Engine {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.MinFree = cmp.Or(options.MinFree, DefaultMinFree)
	options.HangsAfter = cmp.Or(options.HangsAfter, 15*time.Second)
	return &Engine{
		repo: r, options: options, wake: make(chan struct{}, 1), plan: &flow.Plan{Definition: &flow.Definition{}},
		expired: map[string]int64{}, sharedLocks: map[string]chan struct{}{},
	}
}

// Plan returns the flow, which the caller must not change.
func (e *Engine) Plan() *flow.Plan {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.plan
}

// Start starts the given processors, or all that are valid if none is given.
func (e *Engine) Start(ids ...string) error { return e.setRunning(true, ids) }

// Stop stops the given processors, or all if none is given. It does not wait:
// a session has a few seconds to finish, and is then rolled back.
func (e *Engine) Stop(ids ...string) error { return e.setRunning(false, ids) }

func (e *Engine) setRunning(running bool, ids []string) error {
	ticket, err := e.switchNodes(running, ids)
	if err != nil {
		return err
	}
	return e.repo.Wait(ticket)
}

func (e *Engine) switchNodes(running bool, ids []string) (repo.Ticket, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	nodes, err := e.find(ids)
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(nodes, (*node).isInvalid); running && len(ids) > 0 && i >= 0 {
		return 0, fmt.Errorf("%w: %w", ErrInvalid, nodes[i].Problems[0])
	}
	if running && len(ids) > 0 && slices.ContainsFunc(nodes, func(n *node) bool { return n.Definition.Disabled }) {
		return 0, fmt.Errorf("%w: it is disabled", ErrInvalid)
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return running && (n.isInvalid() || n.Definition.Disabled) })
	for _, n := range nodes {
		n.setRunning(running)
	}
	return e.remember(nodes)
}

// Running returns the processors that have been started, also those that cannot run just now.
func (e *Engine) Running() (ids []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, n := range e.nodes {
		if n.running {
			ids = append(ids, n.id)
		}
	}
	return ids
}

// SetRunning starts the given processors and stops all others. One that is invalid runs once it is mended.
func (e *Engine) SetRunning(ids []string) error {
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	e.mu.Lock()
	var changed []*node
	for _, n := range e.nodes {
		if running := wanted[n.id] && !n.Definition.Disabled; running != n.running {
			n.setRunning(running)
			changed = append(changed, n)
		}
	}
	ticket, err := e.remember(changed)
	if e.mu.Unlock(); err != nil {
		return err
	}
	return e.repo.Wait(ticket)
}

// remember announces and stores whether some nodes run. The caller holds the lock.
func (e *Engine) remember(nodes []*node) (repo.Ticket, error) {
	e.notify()
	if !e.options.Remember {
		return 0, nil
	}
	return e.repo.Submit(func(c *repo.Commit) {
		for _, n := range nodes {
			var mark []byte
			if n.running {
				mark = []byte{1}
			}
			c.SetState(runningScope, n.id, mark)
		}
	})
}

// find returns every node for no ids. The caller holds the lock.
func (e *Engine) find(ids []string) ([]*node, error) {
	if len(ids) == 0 {
		return e.nodes, nil
	}
	nodes := make([]*node, len(ids))
	for i, id := range ids {
		if nodes[i] = e.byID[id]; nodes[i] == nil {
			return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
		}
	}
	return nodes, nil
}

// Changed returns a channel that is closed when the status may have changed.
func (e *Engine) Changed() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.changed == nil {
		e.changed = make(chan struct{})
	}
	return e.changed
}

// notify wakes the dispatcher and the watchers. The caller holds the lock.
func (e *Engine) notify() {
	e.wakeDispatcher()
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}

func (e *Engine) wakeDispatcher() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}
