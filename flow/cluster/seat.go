package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// attendInterval is how often a node asks NATS what it should have been told, and setUpInterval how often it looks at the streams.
	attendInterval = 5 * time.Second
	setUpInterval  = 30 * time.Second
	// A node that starts waits this long for NATS to answer, or to be there at all, before it goes on alone.
	answerPatience     = 10 * time.Second
	connectionPatience = 2 * time.Second
)

// ErrNameTaken is the error of a node whose name another has.
var ErrNameTaken = errors.New("another node of this name is running")

// A seat is how far a node has got in taking its place.
type seat struct {
	// nudge has attend look again.
	nudge bell
	// taken is closed at the first join, and refused if the name is in use then.
	taken, refused chan struct{}
	take, refuse   func()
	opened         time.Time
	// hasLeft keeps a node that was drained out until it is started again.
	hasLeft *atomic.Bool
}

func newSeat() seat {
	s := seat{nudge: newBell(), taken: make(chan struct{}), refused: make(chan struct{}), opened: time.Now(), hasLeft: new(atomic.Bool)}
	s.take, s.refuse = sync.OnceFunc(func() { close(s.taken) }), sync.OnceFunc(func() { close(s.refused) })
	return s
}

// Joined is closed once the node is in the cluster, and has heard of its flow.
func (n *Node) Joined() <-chan struct{} { return n.seat.taken }

// Await waits for Joined, but only for a few seconds after Open, since a node can work without NATS. Its error is ErrNameTaken.
func (n *Node) Await(ctx context.Context) (joined bool, err error) {
	for _, patience := range []time.Duration{connectionPatience, answerPatience} {
		select {
		case <-n.seat.taken:
			return true, nil
		case <-n.seat.refused:
			return false, n.nameTaken()
		case <-ctx.Done():
		case <-time.After(time.Until(n.seat.opened.Add(patience))):
		}
		if n.broker.offline() != nil {
			break
		}
	}
	return false, nil
}

func (n *Node) nameTaken() error {
	return fmt.Errorf("node %s: %w; stop that one, or choose another name", n.name, ErrNameTaken)
}

// self returns this node's entry, which is from an earlier start unless it has joined.
func (n *Node) self() (m member, joined bool) {
	if m = n.roster.get().Value.Members[n.name]; m.Folder != n.folder {
		return member{}, false
	}
	return m, m.Boot == n.boot
}

func (n *Node) isLeaving() bool {
	m, _ := n.self()
	return m.State == Draining || m.State == Drained
}

// attend keeps the node in the roster, and its registers up to date.
func (n *Node) attend(ctx context.Context) {
	n.listenToPeers(ctx)
	var setUp time.Time
	for pause, failures := time.Duration(0), 0; wait(ctx, pause, n.seat.nudge); {
		var err error
		if failures > 0 || time.Since(setUp) > setUpInterval {
			setUp, err = time.Now(), n.broker.setUp(ctx)
		}
		if err == nil {
			err = n.takeSeat(ctx)
		}
		if pause, failures = retryPause, failures+1; err == nil {
			pause, failures = attendInterval, 0
		}
		// One request that fails is no news: NATS may be changing its leader, or another node making the same stream.
		if failures != 1 && ctx.Err() == nil {
			n.problems.set(natsTopic, err)
		}
	}
}

func (n *Node) takeSeat(ctx context.Context) error {
	if err := n.roster.refresh(ctx); err != nil {
		return err
	}
	if err := n.flow.refresh(ctx); err != nil {
		return err
	}
	if m, joined := n.self(); joined && (m.State != Drained || n.seat.hasLeft.Load()) {
		n.seat.take()
		return nil
	}
	err := n.roster.update(ctx, func(v *version[roster]) error {
		if other, found := v.Value.Members[n.name]; found && other.Boot != n.boot && n.ping(ctx, other.Boot, requestLimit) {
			return n.nameTaken()
		}
		v.Value.join(n.name, member{Folder: n.folder, Boot: n.boot, URL: n.url})
		return nil
	})
	if errors.Is(err, ErrNameTaken) {
		n.seat.refuse()
	}
	if err != nil {
		return err
	}
	n.seat.hasLeft.Store(false)
	n.local.Pause(n.isLeaving())
	n.greet(ctx)
	n.log.Info("joined the cluster", "node", n.name, "nats", n.broker.servers)
	if s := n.broker.streams.Load(); s != nil && s.replicas == 1 {
		n.log.Warn(singleReplica)
	}
	n.seat.take()
	return nil
}
