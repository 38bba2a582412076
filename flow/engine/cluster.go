package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

// membership is an engine's part in a cluster. It is guarded by the engine's lock, but for joined, which is set before all else.
type membership struct {
	joined, paused bool
	// term is nil unless this node is the primary.
	term bridge.Term
	// stalls and heirs are by connection. An heir takes what still arrives for one that the flow has lost.
	stalls, heirs map[string]string
}

// Join makes the engine part of a cluster. It is for package cluster, which must call it before the first Load.
func (e *Engine) Join() bridge.Engine {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cluster = membership{joined: true, stalls: map[string]string{}, heirs: map[string]string{}}
	return member{e}
}

// allows reports whether the cluster lets a processor run on this node.
func (m *membership) allows(n *node) bool {
	return !m.paused && (m.term != nil || !m.confines(n))
}

func (m *membership) confines(n *node) bool { return m.joined && n.Definition.PrimaryOnly }

// addCrossing gives a link its outbox and lanes. The caller holds the lock.
func (e *Engine) addCrossing(l *link, queues []*repo.Queue) {
	if !e.cluster.joined {
		return
	}
	if bridge.Crosses(l.Link) {
		l.outbox = e.repo.Queue(bridge.Outbox + l.ID)
		l.outbox.SetPolicy(policyOf(l.Queue))
	}
	for _, q := range queues {
		if lane, isLane := bridge.LaneOf(q.Name()); isLane && lane.Queue == l.ID {
			l.lanes = append(l.lanes, q)
		}
	}
}

// entrance is where FlowFiles enter the connection.
func (l *link) entrance() *repo.Queue {
	if l.outbox != nil {
		return l.outbox
	}
	return l.queue
}

// leaving returns the queues of the FlowFiles that have yet to cross. The caller holds the lock.
func (l *link) leaving() []*repo.Queue {
	if l.outbox == nil {
		return slices.Clone(l.lanes)
	}
	return append([]*repo.Queue{l.outbox}, l.lanes...)
}

func readable(queues ...*repo.Queue) (count, bytes int64) {
	for _, q := range queues {
		c, b := q.Readable()
		count, bytes = count+c, bytes+b
	}
	return count, bytes
}

// rebalanceBacklog has a connection's new load balancing apply to what is queued already. The caller holds loading.
func (e *Engine) rebalanceBacklog(plan *flow.Plan) {
	for _, next := range plan.Links {
		if l, err := e.findLink(next.ID); err == nil && e.cluster.joined && bridge.Crosses(next) && l.LoadBalance != next.LoadBalance {
			outbox := e.repo.Queue(bridge.Outbox + l.ID)
			// What cannot be moved is processed here.
			_, _, _ = e.takeOut(l.queue, Selection{}, nil, func(c *repo.Commit, entry *repo.Entry) { c.Add(outbox, *entry) })
		}
	}
}

// emptyOldOutboxes returns to its connection what was to cross under an earlier flow, or in a cluster. The caller holds loading.
func (e *Engine) emptyOldOutboxes() error {
	for _, q := range e.repo.Queues() {
		id, isOutbox := strings.CutPrefix(q.Name(), bridge.Outbox)
		if count, _ := q.Size(); !isOutbox || count == 0 {
			continue
		}
		var to *node
		if l, err := e.findLink(id); err == nil && l.outbox != nil {
			continue
		} else if err == nil {
			to = l.to
		}
		target := e.repo.Queue(id)
		if _, _, err := e.takeOut(q, Selection{}, to, func(c *repo.Commit, entry *repo.Entry) { c.Add(target, *entry) }); err != nil {
			return err
		}
	}
	return nil
}

// A member is the engine as its node sees it.
type member struct{ e *Engine }

func (m member) Lane(lane bridge.Lane) *repo.Queue {
	m.e.mu.Lock()
	defer m.e.mu.Unlock()
	q := m.e.repo.Queue(lane.Name())
	if l := m.e.linkByID[lane.Queue]; l != nil && !slices.Contains(l.lanes, q) {
		l.lanes = append(l.lanes, q)
	}
	return q
}

func (m member) Demand(queue string) bridge.Demand {
	e := m.e
	d := bridge.Demand{NoSpace: e.diskProblem() != ""}
	e.mu.Lock()
	defer e.mu.Unlock()
	l := e.linkByID[queue]
	if l == nil {
		return d
	}
	n, left := l.to, unlimited.withinQueue(l)
	// This also sorts out the FlowFiles that are penalized.
	l.queue.Ready(time.Now(), false)
	count, _ := l.queue.Readable()
	// A processor may need more input before it has a use for what it has put aside.
	aside := min(count, int64(len(n.shelf.items)+l.queue.PutOff()))
	if n.restsAt == n.arrivals {
		aside = count
	}
	d.Count, d.Bytes, d.Waiting, d.Progress = left.count, left.bytes, count-aside, l.queue.Passed()+aside
	d.Tasks, d.Runs = n.Schedule.ConcurrentTasks, (n.running || n.Type.Junction) && !n.IsDeadEnd()
	return d
}

func (m member) Moved(queue string) {
	m.e.mu.Lock()
	defer m.e.mu.Unlock()
	if l := m.e.linkByID[queue]; l != nil {
		l.to.arrivals++
	}
	m.e.notify()
}

func (m member) Stall(connection, why string) {
	m.e.mu.Lock()
	defer m.e.mu.Unlock()
	m.e.cluster.stalls[connection] = why
}

func (m member) TakeOut(q *repo.Queue, each func(*repo.Commit, *repo.Entry)) error {
	_, _, err := m.e.takeOut(q, Selection{}, nil, each)
	return err
}

func (m member) Tidy() error {
	e := m.e
	e.loading.Lock()
	err := e.emptyOldOutboxes()
	e.loading.Unlock()
	e.mu.Lock()
	heirs := maps.Clone(e.cluster.heirs)
	e.mu.Unlock()
	for id, heir := range heirs {
		if count, _ := e.repo.Queue(id).Size(); count == 0 {
			continue
		}
		if failure := e.MoveOrphans(id, heir); !errors.Is(failure, ErrNotFound) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (m member) Pause(paused bool) {
	e := m.e
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.cluster.paused == paused {
		return
	}
	e.cluster.paused = paused
	for _, n := range e.nodes {
		if n.single = false; paused {
			n.windDown()
		} else {
			n.startAfresh()
		}
	}
	e.notify()
}

func (m member) IsQuiet() bool {
	m.e.mu.Lock()
	defer m.e.mu.Unlock()
	return !slices.ContainsFunc(slices.Concat(m.e.nodes, m.e.retired), func(n *node) bool { return n.tasks > 0 || n.started != nil })
}
