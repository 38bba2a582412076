package cluster

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/weirflow/weir/flow/internal/bridge"
)

const (
	// horizon is how much work a node takes in advance from a shared connection. It is also all that waits for it if it dies.
	horizon = 500 * time.Millisecond
	// An ask is answered as soon as there is more room, or after its wait.
	shortWait, longWait = 200 * time.Millisecond, 2 * time.Second
	// answerInterval is the least time between two looks at a busy queue.
	answerInterval = 2 * time.Millisecond
)

// A mode says what limits a lane.
type mode string

const (
	// shared FlowFiles could go elsewhere, so a node takes only what it will soon get to.
	shared mode = "shared"
	// assigned ones are taken up to back pressure.
	assigned mode = "assigned"
	// handedOver ones come from a node that leaves, and are taken whatever the back pressure.
	handedOver mode = "handedOver"
)

// An ask is a sender's question how much it may send.
type ask struct {
	bridge.Lane
	// ID is that of the lane's ledger.
	ID   string
	Mode mode
	// IsStopped says that the next processor does not run on the sender either.
	IsStopped bool
	// Known, unless nil, is the last offer.
	Known *offer
	Wait  time.Duration
}

// An offer is the answer to an ask. It only steers the flow: one that is lost or stale loses nothing.
type offer struct {
	// Count and Bytes may follow the entry numbered Received.
	Received     uint64
	Count, Bytes int64
	// IsIdle says that the processor keeps up, so that it is worth waiting for its turn.
	IsIdle     bool
	LacksSpace bool
}

func (o offer) beats(known offer) bool {
	return o.Received != known.Received || o.Count > known.Count || o.Bytes > known.Bytes || o.IsIdle && !known.IsIdle
}

// An appetite follows how fast a processor gets through a queue.
type appetite struct {
	progress int64
	// recent is about what it has done within the horizon, as of seen.
	recent float64
	seen   time.Time
	// askers is when each sender last asked.
	askers map[string]time.Time
}

// appetites are by queue. The zero value is ready.
type appetites struct {
	mu      sync.Mutex
	byQueue map[string]*appetite
}

// observe returns what the processor has recently done, and how many senders share its room.
func (all *appetites) observe(a *ask, progress int64, now time.Time) (recent, senders int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byQueue == nil {
		all.byQueue = map[string]*appetite{}
	}
	p := all.byQueue[a.Queue]
	if p == nil {
		p = &appetite{progress: progress, seen: now, askers: map[string]time.Time{}}
		all.byQueue[a.Queue] = p
	}
	if passed := float64(now.Sub(p.seen)) / float64(horizon); passed > 0 {
		p.recent = p.recent*math.Exp(-passed) + float64(max(progress-p.progress, 0))/max(passed, 1)
		p.progress, p.seen = progress, now
	}
	p.askers[a.ID] = now
	maps.DeleteFunc(p.askers, func(_ string, at time.Time) bool { return now.Sub(at) > longWait+horizon })
	return int64(p.recent), int64(len(p.askers))
}

// offerTo says how much a sender, which may be this node, can put into a queue now.
func (n *Node) offerTo(a *ask) offer {
	d := n.local.Demand(a.Queue)
	switch {
	case d.NoSpace || n.isLeaving():
		return offer{LacksSpace: d.NoSpace}
	case a.Mode == handedOver:
		return offer{Count: math.MaxInt32, Bytes: window, IsIdle: true}
	}
	recent, senders := n.appetite.observe(a, d.Progress, time.Now())
	// While nobody works, there is no telling who is busy, and all take their turns.
	isWorking := d.Runs || !a.IsStopped
	if a.Mode == shared && isWorking {
		d.Count = min(d.Count, 2*int64(d.Tasks)+recent-d.Waiting)
	}
	if d.Count <= 0 || d.Bytes <= 0 {
		return offer{}
	}
	return offer{Count: (min(d.Count, math.MaxInt32)-1)/senders + 1, Bytes: min((d.Bytes-1)/senders+1, window), IsIdle: d.Waiting == 0 || !isWorking}
}

func (n *Node) answer(ctx context.Context, m *nats.Msg) {
	var a ask
	if json.Unmarshal(m.Data, &a) != nil {
		return
	}
	n.post.expect(mailboxOf(a.Lane))
	for end := time.Now().Add(min(a.Wait, longWait)); ctx.Err() == nil; {
		changed := n.engine.Changed()
		// Read first: a run that arrives in between is then counted twice, and not overlooked.
		had, _ := loadReceipts(n.repo, a.Address, a.ID)
		o := n.offerTo(&a)
		if o.Received = had.latest(); a.Known == nil || o.beats(*a.Known) || !time.Now().Before(end) {
			_ = m.Respond(encoded(o))
			return
		}
		wait(ctx, answerInterval, nil)
		wait(ctx, time.Until(end), changed)
	}
}
