package engine

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// An outcome is what a session's commit did.
type outcome struct {
	ticket repo.Ticket
	// moved says that it changed something.
	moved  bool
	counts Counts
	fed    map[*link]bool
	// reasons describes each FlowFile that went to the quarantine.
	reasons []string
	// looping describes a failure that went round a loop.
	looping string
	sample  Sample
	// lastInput has a hold on its content, which passes to the node.
	lastInput *flowfile.FlowFile
	// lateError came from an AfterCommit function.
	lateError error
}

func (s *session) commit() (err error) {
	for _, it := range s.items {
		if err := s.check(it); err != nil {
			return err
		}
	}
	if s.dataset != nil {
		if err := s.dataset.Sync(); err != nil {
			return err
		}
	}
	now := time.Now()
	s.fed, s.moved = map[*link]bool{}, len(s.state) > 0
	s.ticket, err = s.submitAsPrimary(func(c *repo.Commit) {
		c.Expect(len(s.items))
		for _, it := range s.items {
			s.apply(&recorder{c, s.node.id, now, it})
		}
		s.holding.setState(c, s.node.id, s.state)
		if s.shared != nil {
			s.shared.apply(c)
		}
		if s.dataset != nil {
			s.dataset.Apply(c)
		}
	})
	if err != nil {
		return err
	}
	s.node.counters.commit(s.counted, s.node.log)
	var back []*repo.Entry
	for _, it := range s.items {
		switch {
		case it.fate == requeued && it.penalized:
			s.engine.repo.Penalize(it.entry, cmp.Or(it.postponed, now.Add(max(s.wiring.Schedule.Penalty, firstDelay))))
			s.moved = true
		case it.fate == requeued:
			back = append(back, it.entry)
		case it.failure != nil:
			s.logFailure(it)
		}
	}
	s.engine.repo.Return(back...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken = nil
	return nil
}

// submit refuses a session that an edit has overtaken, whose routes may be gone, or whose node is no longer the primary.
func (s *session) submit(build func(*repo.Commit)) (repo.Ticket, error) {
	s.node.fence.RLock()
	defer s.node.fence.RUnlock()
	if s.generation != s.node.generation.Load() || s.term != nil && !s.term.Holds() {
		s.cancel()
		return 0, s.ctx.Err()
	}
	content := s.engine.repo.Content()
	if last := s.lastTaken(); last != nil && s.engine.options.KeepSamples && last.FlowFile.Content.Size <= maxKeptInput && content.Hold(last.FlowFile.Content) == nil {
		s.lastInput = &last.FlowFile
	}
	ticket, err := s.engine.repo.Submit(build)
	if s.submitted = err == nil; err != nil && s.lastInput != nil {
		content.Release(s.lastInput.Content)
	}
	return ticket, err
}

// check does all for an item that can fail or needs its content, ahead of the commit.
func (s *session) check(it *item) error {
	switch {
	case it.fate == undecided:
		return fmt.Errorf("the processor neither transferred nor dropped the FlowFile %s", it.file.Get(flowfile.Filename))
	case it.writer != nil && !it.writer.closed:
		return fmt.Errorf("the processor did not close the writer of the FlowFile %s", it.file.Get(flowfile.Filename))
	case it.fate != transferred:
		return nil
	}
	id := it.id
	if it.entry != nil {
		id = it.entry.FlowFile.Get(flowfile.UUID)
	}
	if it.file.Get(flowfile.UUID) != id {
		it.file.Set(flowfile.UUID, id)
	}
	if s.wantsSample && it.relationship != processors.Failure && s.Wants(it.relationship) {
		s.sample, s.wantsSample = s.engine.sampleOf(&it.file), false
	}
	onTerminate := s.engine.options.OnTerminate
	if onTerminate == nil || !s.wiring.Terminated[it.relationship] {
		return nil
	}
	content, err := s.engine.repo.Content().Read(it.file.Content)
	if err != nil {
		return err
	}
	return errors.Join(onTerminate(s.node.id, it.relationship, it.file, content), content.Close())
}

func (s *session) isQuarantined(it *item) bool {
	return it.relationship == processors.Failure && s.wiring.routes[it.relationship] == nil && !s.wiring.Terminated[it.relationship]
}

// apply adds an item's part to the commit. Parents come before their children among the items.
func (s *session) apply(r *recorder) {
	it := r.item
	if it.fate == requeued {
		return
	}
	if it.entry != nil {
		s.holding.remove(r.Commit, it.entry)
		s.counts.In++
		s.counts.BytesIn += it.entry.FlowFile.Content.Size
	} else if it.fate == dropped && it.sent == nil {
		// It never left the session, so it has no history.
		return
	}
	s.moved = true
	routes := s.wiring.routes[it.relationship]
	r.recordWork(routes != nil)
	if it.fate == dropped {
		r.record(repo.Drop, "")
		return
	}
	if it.relationship == processors.Failure {
		s.counts.Failed++
	} else if s.Wants(it.relationship) {
		s.counts.Out++
		s.counts.BytesOut += it.file.Content.Size
	}
	switch {
	case s.isQuarantined(it):
		s.reasons = append(s.reasons, describeFailure(&it.file))
		s.holding.add(r.Commit, s.node.quarantine, repo.Entry{FlowFile: it.file, Queued: r.now, Event: it.event})
	case routes == nil:
		r.record(repo.Drop, it.relationship)
	}
	for i, l := range routes {
		entry := repo.Entry{FlowFile: it.file, Queued: r.now, Event: it.event}
		if i > 0 {
			entry.FlowFile.Set(flowfile.UUID, uuid.NewString())
			entry.Event = r.add(repo.Clone, it.relationship, entry.FlowFile, it.event)
		}
		// A failure that loops back would otherwise be tried again at once, for ever.
		if it.penalized || it.failure != nil && l.InLoop() {
			entry.NotBefore = cmp.Or(it.postponed, r.now.Add(s.wiring.Schedule.Penalty))
		}
		if it.failure != nil && l.InLoop() && s.looping == "" {
			s.looping = describeFailure(&it.file)
		}
		s.holding.add(r.Commit, l.entrance(), entry)
		s.fed[l] = true
	}
}

// describeFailure gives such as `orders.csv line 14, column price: "12,5O" is not a double`.
func describeFailure(f *flowfile.FlowFile) string {
	name, reason := f.Get(flowfile.Filename), f.Get(flowfile.Failure)
	if strings.HasPrefix(reason, "line ") || strings.HasPrefix(reason, "record ") {
		return name + " " + reason
	}
	return name + ": " + reason
}

func (s *session) logFailure(it *item) {
	level := slog.LevelWarn
	if s.engine.once && s.isQuarantined(it) {
		// A single run lists these at its end.
		level = slog.LevelDebug
	}
	s.node.log.Log(s.ctx, level, describeFailure(&it.file), "uuid", it.file.Get(flowfile.UUID))
}

// A recorder writes the provenance of one item.
type recorder struct {
	*repo.Commit
	processor string
	now       time.Time
	item      *item
}

func (r *recorder) add(t repo.EventType, detail string, f flowfile.FlowFile, parents ...uint64) uint64 {
	return r.Record(repo.Event{Type: t, Time: r.now, Processor: r.processor, Detail: detail, Parents: parents, FlowFile: f})
}

func (r *recorder) record(t repo.EventType, detail string) {
	r.item.event = r.add(t, detail, r.item.file, r.item.event)
}

// recordWork works out what the processor did to the item by comparing it with its origin.
func (r *recorder) recordWork(isRouted bool) {
	it := r.item
	switch {
	case it.entry == nil:
		it.event = r.add(it.birth(), it.received, it.file, it.ancestry()...)
	case it.received != "":
		r.record(repo.Receive, it.received)
	case it.file.Content != it.entry.FlowFile.Content:
		r.record(repo.ContentModified, "")
	case it.failure == nil && !it.file.Attributes.Equal(it.entry.FlowFile.Attributes):
		r.record(repo.AttributesModified, "")
	}
	for _, address := range it.sent {
		r.record(repo.Send, address)
	}
	// The end of an original says where it went.
	if it.fate == transferred && it.relationship != processors.Success && (isRouted || it.relationship != "original") {
		r.record(repo.Route, it.relationship)
	}
}

func (it *item) birth() repo.EventType {
	switch {
	case it.isClone:
		return repo.Clone
	case len(it.parents) > 1:
		return repo.Join
	case len(it.parents) == 1:
		return repo.Fork
	case it.received != "":
		return repo.Receive
	}
	return repo.Create
}

// ancestry returns the events that a new item follows from: those that its parents came in with.
func (it *item) ancestry() (events []uint64) {
	for _, parent := range it.parents {
		switch {
		case parent.entry != nil:
			events = append(events, parent.entry.Event)
		case parent.event != 0:
			events = append(events, parent.event)
		default:
			events = append(events, parent.ancestry()...)
		}
	}
	return events
}
