package engine

import (
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	// maxBatch is the most FlowFiles that one session takes, unless the last one requeued them all.
	maxBatch = 1000
	// maxReach bounds the memory of such a session.
	maxReach = 100_000
)

// wiring is a node's place in one version of the flow. It never changes, so a session can use it without the lock.
type wiring struct {
	*flow.Step
	in, out []*link
	routes  map[string][]*link
	// loop holds the links of the loop that the node lies in.
	loop []*link
}

// A node is a processor at run time. It lasts as long as the flow has its id.
type node struct {
	id         string
	log        *slog.Logger
	quarantine *repo.Queue
	// generation counts the edits that touched the node. A session commits only in
	// the one that it started in, and holds fence for reading while it does.
	fence      sync.RWMutex
	generation atomic.Int64
	counters   counters
	// woken says that a Listener wants a session.
	woken atomic.Bool

	// The rest is guarded by the engine's lock.

	*wiring
	// processor is kept through edits that leave its settings alone. started is the one whose Close is due.
	processor, started *instance
	// running is what the user wants, and held says that an edit waits for the node.
	running, held bool
	// single asks for one session although it is stopped.
	single bool
	// crew is those of its tasks that still count, since Cancel can give up on them.
	crew     *sync.WaitGroup
	tasks    int
	sessions map[*session]bool
	// pausedUntil is set by the schedule, by yields and by backing off.
	pausedUntil time.Time
	cron        cronClock
	nextInput   int
	// batch shrinks to 1 after an error, so that one FlowFile cannot spoil the others' sessions.
	batch int
	// reach is how many FlowFiles a session may take whatever the batch and the time.
	reach int
	streak
	outage outage
	// outageLogged is when an outage last was, and outageIsQuiet says that the latest was not.
	outageLogged  time.Time
	outageIsQuiet bool
	retryNext     bool
	// arrivals counts the commits that brought input. While it equals restsAt, the processor has no use for what is there.
	arrivals, restsAt int64
	// passDone, flushed and parked belong to a single run. parked are the FlowFiles that it has given up on.
	passDone, flushed bool
	parked            []*repo.Entry
	shelf             shelf

	counts  Counts
	problem string
	// unresolved is an error that no later session has made good.
	unresolved string
	// looping is why its last session sent all that it took to a failure that leads back to it.
	looping string
	// quarantined counts those of this run, and reasons has the first few.
	quarantined int64
	reasons     []string
	sample      Sample
	// lastInput has a hold on its content.
	lastInput *flowfile.FlowFile
	recent    recentCounts
}

// An instance gives a processor an identity that can be compared.
type instance struct{ processors.Processor }

func (e *Engine) newNode(id string) *node {
	return &node{
		id: id, quarantine: e.repo.Queue(quarantinePrefix + id), sessions: map[*session]bool{}, batch: maxBatch, restsAt: -1,
		shelf: shelf{repo: e.repo}, crew: new(sync.WaitGroup),
		log: slog.New(&bulletinHandler{Handler: e.options.Log.With("processor", id).Handler(), engine: e, processor: id}),
	}
}

func (n *node) isInvalid() bool { return len(n.Problems) > 0 && !n.Definition.Disabled }

// shouldRun stays true to the user's wish: a node that an edit made invalid runs again once it is mended.
func (n *node) shouldRun() bool {
	return !n.isInvalid() && !n.Definition.Disabled && (n.running || n.single || n.Type.Junction) && !n.IsDeadEnd()
}

// startAfresh forgets the errors and pauses that old settings or an earlier run led to.
func (n *node) startAfresh() {
	n.pausedUntil, n.streak, n.restsAt, n.problem, n.unresolved = time.Time{}, streak{}, -1, "", ""
	n.cron, n.looping, n.outage = cronClock{}, "", outage{}
	n.woken.Store(true)
}

func (n *node) setRunning(running bool) {
	if running && !n.running {
		n.startAfresh()
	}
	if n.running, n.single = running, false; !n.shouldRun() {
		n.windDown()
	}
}

func (n *node) windDown() {
	for s := range n.sessions {
		s.windDown()
	}
	if len(n.sessions) == 0 {
		n.shelf.empty()
	}
}

func (n *node) state() State {
	switch {
	case n.isInvalid():
		return Invalid
	case n.shouldRun():
		return Running
	case n.tasks > 0 || n.started != nil:
		return Stopping
	case n.Definition.Disabled:
		return Disabled
	}
	return Stopped
}

// A link is a connection at run time.
type link struct {
	*flow.Link
	queue *repo.Queue
	to    *node
	// outbox is nil unless it crosses between the nodes of a cluster. lanes is guarded by the engine's lock.
	outbox *repo.Queue
	lanes  []*repo.Queue
	// swept is when it was last searched for expired FlowFiles.
	swept time.Time
}

// room is how much more a set of queues takes before one of them is full.
type room struct{ count, bytes int64 }

var unlimited = room{math.MaxInt64, math.MaxInt64}

func (r room) none() bool { return r.count <= 0 || r.bytes <= 0 }

func (r *room) use(bytes int64) { r.count, r.bytes = r.count-1, r.bytes-bytes }

func (l *link) isFull() bool { return unlimited.within(l).none() }

// within narrows r to what the link still takes.
func (r room) within(l *link) room {
	switch {
	case l.outbox == nil:
		return r.withinQueue(l)
	case bridge.IsShared(l.Link) && !l.InLoop():
		// One node that is busy, this one included, must not hold up the others.
		return r.beside(l, l.outbox)
	}
	return r.withinQueue(l).beside(l, l.leaving()...)
}

// withinQueue leaves out what the link's processor keeps, or a bin that needs more than the limit would never fill.
func (r room) withinQueue(l *link) room {
	count, bytes := l.queue.Readable()
	return r.less(l, max(count-int64(len(l.to.shelf.items)), 0), max(bytes-l.to.shelf.bytes, 0))
}

func (r room) beside(l *link, queues ...*repo.Queue) room {
	count, bytes := readable(queues...)
	return r.less(l, count, bytes)
}

// less narrows r to the link's limits less what is there.
func (r room) less(l *link, count, bytes int64) room {
	if limit := l.BackPressure.Count; limit > 0 {
		r.count = min(r.count, limit-count)
	}
	if limit := int64(l.BackPressure.Size); limit > 0 {
		r.bytes = min(r.bytes, limit-bytes)
	}
	return r
}

// roomAhead is how much the processor may put out. A Balancer keeps count by relationship itself.
func (w *wiring) roomAhead(once bool) room {
	if _, balances := w.Processor.(processors.Balancer); balances {
		for _, r := range w.Type.Relationships {
			if !roomIn(w.routes[r.Name], once).none() {
				return unlimited
			}
		}
	}
	return roomIn(w.out, once)
}

// roomIn leaves out the links inside a loop. If those could stop a processor,
// a loop whose queues are all full would never move again. For a single run it also leaves
// out those to a dead end, which is where that run's results are.
func roomIn(links []*link, once bool) room {
	r := unlimited
	for _, l := range links {
		if !l.InLoop() && (!once || !l.To.IsDeadEnd()) {
			r = r.within(l)
		}
	}
	return r
}

// roomInLoop is how much may enter the node's loop from outside.
func (w *wiring) roomInLoop() room {
	r := unlimited
	for _, l := range w.loop {
		r = r.within(l)
	}
	return r
}
