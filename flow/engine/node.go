package engine

import (
	"log/slog"
	"math"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/repo"
)

// maxBatch is the most FlowFiles that one session takes.
const maxBatch = 1000

// A node is a processor at run time.
type node struct {
	*flow.Step
	id      string
	log     *slog.Logger
	in, out []*link
	routes  map[string][]*link
	// loop holds the links of the loop that the node lies in.
	loop       []*link
	quarantine *repo.Queue

	// The rest is guarded by the engine's lock.

	// running is what the user wants, and started whether Start has succeeded and Close is still due.
	running, started bool
	tasks            int
	sessions         map[*session]bool
	// pausedUntil is set by the schedule, by yields and by backing off.
	pausedUntil time.Time
	nextInput   int
	// batch shrinks to 1 after an error, so that one FlowFile cannot spoil the others' sessions.
	batch int
	// errorsInRow counts the sessions that have rolled back since the last commit.
	errorsInRow int
	// arrivals counts the commits that brought input. While it equals restsAt, the processor has no use for what is there.
	arrivals, restsAt int64
	// passDone, flushed and parked belong to a single run. parked are the FlowFiles that it has given up on.
	passDone, flushed bool
	parked            []*repo.Entry

	counts  Counts
	problem string
	// unresolved is an error that no later session has made good.
	unresolved string
	// quarantined counts those of this run, and reasons has the first few.
	quarantined int64
	reasons     []string
	sample      Sample
}

func (e *Engine) newNode(step *flow.Step) *node {
	id := step.Definition.ID
	return &node{
		Step: step, id: id, routes: map[string][]*link{}, quarantine: e.repo.Queue(quarantinePrefix + id),
		log:      slog.New(&bulletinHandler{Handler: e.options.Log.With("processor", id).Handler(), engine: e, processor: id}),
		sessions: map[*session]bool{}, batch: maxBatch, restsAt: -1,
	}
}

func (n *node) setRunning(running bool) {
	if running && !n.running {
		n.pausedUntil, n.errorsInRow, n.restsAt, n.problem, n.unresolved = time.Time{}, 0, -1, "", ""
	}
	if n.running = running; !running {
		n.windDown()
	}
}

func (n *node) windDown() {
	for s := range n.sessions {
		s.windDown()
	}
}

func (n *node) state() State {
	switch {
	case n.running:
		return Running
	case n.tasks > 0 || n.started:
		return Stopping
	}
	return Stopped
}

// A link is a connection at run time.
type link struct {
	*flow.Link
	queue *repo.Queue
	to    *node
}

// room is how much more a set of queues takes before one of them is full.
type room struct{ count, bytes int64 }

var unlimited = room{math.MaxInt64, math.MaxInt64}

func (r room) none() bool { return r.count <= 0 || r.bytes <= 0 }

func (r *room) use(bytes int64) { r.count, r.bytes = r.count-1, r.bytes-bytes }

// within narrows r to what the link still takes.
func (r room) within(l *link) room {
	count, bytes := l.queue.Size()
	if limit := l.BackPressure.Count; limit > 0 {
		r.count = min(r.count, limit-count)
	}
	if limit := int64(l.BackPressure.Size); limit > 0 {
		r.bytes = min(r.bytes, limit-bytes)
	}
	return r
}

// roomAhead leaves out the links inside a loop. If those could stop a processor,
// a loop whose queues are all full would never move again.
func (n *node) roomAhead() room {
	r := unlimited
	for _, l := range n.out {
		if !l.InLoop() {
			r = r.within(l)
		}
	}
	return r
}

// roomInLoop is how much may enter the node's loop from outside.
func (n *node) roomInLoop() room {
	r := unlimited
	for _, l := range n.loop {
		r = r.within(l)
	}
	return r
}
