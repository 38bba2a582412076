package cluster

import (
	"bytes"
	"context"
	"strings"
	"time"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

const (
	intentKey = "intent"
	// basesScope has, for each processor, the last head that this node's own state has matched.
	basesScope = scope + "/bases"
)

// An intent is a primary's commit that is durable here, and whose FlowFiles wait to learn whether the lease has accepted it.
// If it has, no later primary does that work again. If not, one will, and this one's must be taken back.
type intent struct {
	ID, Processor string
	// Folder, Origin and Epoch say where in the lease to look, and from when on it is too late.
	Folder, Origin string
	Epoch          uint64
	// Changes lead to Head.
	Changes []byte
	Head    head
}

func (in intent) note(c *repo.Commit) { c.SetState(scope, intentKey, encoded(in)) }

// fate takes an intent for accepted if the lease that could tell is lost: better twice than never.
func (in intent) fate(lease version[tenure]) (isAccepted, isDecided bool) {
	isAccepted = lease.Value.Accepted[in.Folder] == in.ID || lease.Origin != in.Origin && lease.Origin != ""
	return isAccepted, isAccepted || lease.Value.Epoch > in.Epoch
}

func (l *lease) settleInTurn(ctx context.Context) error {
	done, err := l.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	return l.settle()
}

// settle moves the FlowFiles of this node's intent on or back, if that is decided. After a crash it is simply done again.
func (l *lease) settle() error {
	n := l.node
	var in intent
	if err := load(n.repo, scope, intentKey, &in); err != nil || in.ID == "" {
		return err
	}
	isAccepted, isDecided := in.fate(l.get())
	if !isDecided {
		return nil
	}
	for _, q := range n.repo.Queues() {
		output, isOutput := strings.CutPrefix(q.Name(), bridge.Held)
		input, isInput := strings.CutPrefix(q.Name(), bridge.Undo)
		if count, _ := q.Size(); count == 0 {
			continue
		}
		var err error
		switch {
		case isOutput && isAccepted:
			err = n.move(q, output)
		case isOutput:
			err = n.local.TakeOut(q, func(c *repo.Commit, e *repo.Entry) {
				c.Record(repo.Event{
					Type: repo.Drop, Time: time.Now(), Processor: in.Processor, Parents: []uint64{e.Event}, FlowFile: e.FlowFile,
					Detail: "taken back, because the node lost the lease before its commit; the next primary does this again",
				})
			})
		case isInput && isAccepted:
			err = n.local.TakeOut(q, func(*repo.Commit, *repo.Entry) {})
		case isInput:
			err = n.move(q, input)
		}
		if err != nil {
			return err
		}
	}
	changes, r := map[string][]byte{}, wireReader{from: bytes.NewReader(in.Changes)}
	if r.changes(changes); r.err != nil {
		return r.err
	}
	_, err := n.repo.Submit(func(c *repo.Commit) {
		if c.SetState(scope, intentKey, nil); isAccepted {
			setState(c, in.Processor, changes, in.Head)
		}
	})
	return err
}

// setState brings a processor's state on this node up to a head.
func setState(c *repo.Commit, processor string, changes map[string][]byte, base head) {
	for key, value := range changes {
		c.SetState(bridge.StateScope(processor), key, value)
	}
	c.SetState(basesScope, processor, encoded(base))
}

// move empties one queue into another.
func (n *Node) move(from *repo.Queue, name string) error {
	defer n.local.Moved(name)
	to := n.repo.Queue(name)
	return n.local.TakeOut(from, func(c *repo.Commit, e *repo.Entry) { c.Add(to, *e) })
}
