package engine

import (
	"errors"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

func (m member) Lead(term bridge.Term) {
	e := m.e
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cluster.term = term
	for _, n := range e.nodes {
		if !n.Definition.PrimaryOnly {
			continue
		}
		n.windDown()
		for s := range n.sessions {
			s.cancel()
		}
		if n.single = false; term != nil {
			// What the old one remembers may be older than the state that another primary has left.
			n.processor = &instance{n.Renewed()}
		}
		// An outage of NATS is no reason to run a daily job again.
		due := n.pausedUntil
		n.startAfresh()
		n.pausedUntil = due
	}
	e.notify()
}

// A holding diverts a session's FlowFiles while the cluster may still refuse its commit. The zero value diverts none.
type holding struct{ outputs, inputs map[*repo.Queue]*repo.Queue }

func (h holding) add(c *repo.Commit, q *repo.Queue, entry repo.Entry) {
	if held := h.outputs[q]; held != nil {
		q = held
	}
	c.Add(q, entry)
}

func (h holding) remove(c *repo.Commit, entry *repo.Entry) {
	if c.Remove(entry); h.inputs != nil {
		c.Add(h.inputs[entry.Queue()], *entry)
	}
}

// setState leaves a held session's state to its term. State that ran ahead of its FlowFiles would have a source delete their files.
func (h holding) setState(c *repo.Commit, processor string, changes map[string][]byte) {
	for key, value := range changes {
		if h.outputs == nil {
			c.SetState(bridge.StateScope(processor), key, value)
		}
	}
}

func (s *session) newHolding() holding {
	if s.shared != nil || s.dataset != nil {
		// What it has changed there cannot be taken back, so its commit has to stand.
		return holding{}
	}
	r, h := s.engine.repo, holding{map[*repo.Queue]*repo.Queue{}, map[*repo.Queue]*repo.Queue{}}
	h.outputs[s.node.quarantine] = r.Queue(bridge.Held + s.node.quarantine.Name())
	for _, l := range s.wiring.out {
		h.outputs[l.entrance()] = r.Queue(bridge.Held + l.entrance().Name())
	}
	for _, l := range s.wiring.in {
		h.inputs[l.queue] = r.Queue(bridge.Undo + l.ID)
	}
	return h
}

// submitAsPrimary is submit, with the cluster's consent if the session changes state that moves with the lease.
func (s *session) submitAsPrimary(build func(*repo.Commit)) (ticket repo.Ticket, err error) {
	if s.term == nil || len(s.state) == 0 {
		return s.submit(build)
	}
	s.holding = s.newHolding()
	err = s.term.Commit(s.ctx, s.node.id, s.state, func(note func(*repo.Commit)) (_ repo.Ticket, err error) {
		ticket, err = s.submit(func(c *repo.Commit) {
			build(c)
			note(c)
		})
		return ticket, err
	})
	if errors.Is(err, bridge.ErrUnconfirmed) {
		// It is too late to roll back, and too early to acknowledge anything.
		s.afterCommit, s.counts, err = nil, Counts{}, nil
	}
	return ticket, err
}
