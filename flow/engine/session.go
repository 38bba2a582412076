package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// maxSessionTime is how long a session goes on taking FlowFiles, so that the first do not wait for the last.
const maxSessionTime = 50 * time.Millisecond

type session struct {
	// The interface is embedded only for the method that seals it.
	processors.Session
	engine *Engine
	node   *node
	// These three are the node's at the start.
	wiring     *wiring
	processor  *instance
	generation int64
	// term is set for a processor that runs only on the primary.
	term    bridge.Term
	holding holding

	ctx      context.Context //nolint:containedctx // It lives exactly as long as the session.
	cancel   context.CancelFunc
	stopping atomic.Bool
	// stopped is closed once stopping is set.
	stopped chan struct{}
	// active is when it last read or wrote, in nanoseconds after began.
	active atomic.Int64
	// submitted is guarded by the node's fence, and abandoned by both the engine's lock and mu.
	submitted, abandoned bool

	// What the session may take. first is set aside for it by the dispatcher.
	first             *repo.Entry
	isRetry, isSingle bool
	began             time.Time
	limit, reach      int
	room, entryRoom   room
	nextInput         int
	// arrivals is the node's at the start, and sawAll says that all of those were durable then.
	arrivals    int64
	sawAll      bool
	wantsSample bool

	// cutShort is how many FlowFiles it had when Next refused it more, or 0.
	cutShort int
	taken    []*repo.Entry
	items    []*item
	// byFile has the first indexed of the items. Most processors only ever use the last.
	byFile    map[*flowfile.FlowFile]*item
	indexed   int
	noDetails *details
	// blank is what a FlowFile without a parent starts from, so that all share their names.
	blank       flowfile.Attributes
	state       map[string][]byte
	counted     []count
	shared      *sharedState
	dataset     *repo.DatasetUse
	datasetName string
	afterCommit []func() error
	yield       time.Duration
	continues   *time.Duration
	unavailable error
	// stepsAside says that the outage has penalized a FlowFile, and isFirstAside that it has not waited before.
	stepsAside, isFirstAside bool

	// mu guards what the readers and writers touch, and changes to first and taken.
	mu      sync.Mutex
	err     error
	streams map[stream]bool
	written []flowfile.Claim

	outcome
}

// newSession is called with the engine's lock held.
func (e *Engine) newSession(n *node, now time.Time) *session {
	n.nextInput++
	s := &session{
		engine: e, node: n, wiring: n.wiring, processor: n.processor, generation: n.generation.Load(),
		began: now, limit: n.batch, reach: n.reach, room: n.roomAhead(e.once), entryRoom: n.roomInLoop(),
		nextInput: n.nextInput, arrivals: n.arrivals, sawAll: n.Type.Pure || e.repo.Settled(),
		wantsSample: e.options.KeepSamples && now.Sub(n.sample.Time) >= sampleInterval,
		byFile:      map[*flowfile.FlowFile]*item{}, noDetails: new(details), streams: map[stream]bool{}, stopped: make(chan struct{}),
	}
	if *n.Schedule.Every > 0 || e.hasCron(n) || n.Retry.Applies() || n.single && !n.Type.Serial {
		// A schedule is a rate, of one FlowFile each time, and a retry discards a whole session.
		s.limit = 1
	}
	if e.cluster.confines(n) {
		s.term = e.cluster.term
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *session) windDown() {
	if !s.stopping.Swap(true) {
		close(s.stopped)
		time.AfterFunc(stopGrace, s.cancel)
	}
}

func (s *session) Stopping() <-chan struct{} { return s.stopped }

// spoil keeps the first error that dooms the session, and returns err.
func (s *session) spoil(err error) error {
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.err == nil {
			s.err = err
		}
	}
	return err
}

func (s *session) spoiled() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		// A processor may have taken the cancellation for bad data.
		return s.ctx.Err()
	}
	return s.err
}

// take serves the inputs in turn.
func (s *session) take(now time.Time) *repo.Entry {
	in := s.wiring.in
	for range in {
		s.nextInput++
		l := in[s.nextInput%len(in)]
		if !l.InLoop() && s.entryRoom.none() {
			continue
		}
		if entry := l.queue.Take(now, !s.wiring.Type.Pure); entry != nil {
			if !l.InLoop() {
				s.entryRoom.use(entry.FlowFile.Content.Size)
			}
			return entry
		}
	}
	return nil
}

func (s *session) Next() *flowfile.FlowFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.abandoned || s.unavailable != nil {
		return nil
	}
	entry := s.first
	if s.first = nil; entry == nil {
		now := time.Now()
		hasEnough := len(s.taken) >= s.reach && (len(s.taken) >= s.limit || now.Sub(s.began) > maxSessionTime)
		if len(s.taken) > 0 && (hasEnough || s.room.none() || s.stopping.Load()) {
			s.cutShort = len(s.taken)
			return nil
		}
		if entry = s.take(now); entry == nil {
			return nil
		}
	}
	s.taken = append(s.taken, entry)
	return s.add(&item{file: entry.FlowFile, entry: entry, event: entry.Event, details: s.noDetails})
}

func (s *session) add(it *item) *flowfile.FlowFile {
	s.items = append(s.items, it)
	return &it.file
}

// item spoils the session for a FlowFile that is not its own, and returns a dummy.
func (s *session) item(f *flowfile.FlowFile) *item {
	if last := len(s.items) - 1; last >= 0 && &s.items[last].file == f {
		return s.items[last]
	}
	for ; s.indexed < len(s.items); s.indexed++ {
		s.byFile[&s.items[s.indexed].file] = s.items[s.indexed]
	}
	if it := s.byFile[f]; it != nil {
		return it
	}
	_ = s.spoil(errors.New("the processor used a FlowFile that does not belong to its session"))
	return &item{details: s.noDetails}
}

func (s *session) Create(parents ...*flowfile.FlowFile) *flowfile.FlowFile {
	d, now := details{id: uuid.NewString()}, time.Now()
	f := flowfile.FlowFile{Attributes: s.inherited(parents), Created: now, Entered: now}
	for _, parent := range parents {
		if d.parents = append(d.parents, s.item(parent)); parent.Entered.Before(f.Entered) {
			f.Entered = parent.Entered
		}
	}
	if f.Get(flowfile.Filename) == "" {
		f.Set(flowfile.Filename, d.id)
	}
	if f.Get(flowfile.Path) == "" {
		f.Set(flowfile.Path, "./")
	}
	return s.add(newItem(f, d))
}

// inherited returns the attributes on which all parents agree.
func (s *session) inherited(parents []*flowfile.FlowFile) flowfile.Attributes {
	if len(parents) == 0 {
		if s.blank.Len() == 0 {
			s.blank = s.blank.With(flowfile.Path, "./")
		}
		return s.blank
	}
	common := parents[0].Attributes
	for _, parent := range parents[1:] {
		for name, value := range common.All() {
			if other, found := parent.Attributes.Lookup(name); !found || other != value {
				common = common.Without(name)
			}
		}
	}
	return common
}

func (s *session) Clone(f *flowfile.FlowFile) *flowfile.FlowFile {
	return s.add(newItem(*f, details{id: uuid.NewString(), parents: []*item{s.item(f)}, isClone: true}))
}

func (s *session) relationship(name string) (processors.Relationship, bool) {
	all := s.wiring.Type.Relationships
	if i := slices.IndexFunc(all, func(r processors.Relationship) bool { return r.Name == name }); i >= 0 {
		return all[i], true
	}
	_ = s.spoil(fmt.Errorf("the processor used the relationship %q, which it does not declare", name))
	return processors.Relationship{}, false
}

func (s *session) Wants(name string) bool {
	r, declared := s.relationship(name)
	return declared && (!r.Optional || s.wiring.Terminated[name] || s.wiring.routes[name] != nil || slices.Contains(s.wiring.Retry.Relationships, name))
}

func (s *session) Transfer(f *flowfile.FlowFile, name string) {
	s.relationship(name)
	it := s.item(f)
	it.settle(transferred)
	if it.relationship = name; s.wiring.routes[name] != nil {
		s.room.use(f.Content.Size)
	}
}

func (s *session) Fail(f *flowfile.FlowFile, reason error) {
	it := s.item(f)
	it.discardWriter()
	if it.entry != nil {
		f.Content = it.entry.FlowFile.Content
	}
	f.Set(flowfile.Failure, reason.Error())
	s.Transfer(f, processors.Failure)
	it.own().failure = reason
}

func (s *session) Drop(f *flowfile.FlowFile) {
	it := s.item(f)
	it.discardWriter()
	it.settle(dropped)
}

func (s *session) Requeue(f *flowfile.FlowFile) {
	it := s.item(f)
	if it.settle(requeued); it.entry == nil {
		_ = s.spoil(errors.New("the processor requeued a FlowFile that came from no queue"))
	}
}

func (s *session) Penalize(f *flowfile.FlowFile) { s.item(f).penalized = true }

func (s *session) Postpone(f *flowfile.FlowFile, until time.Time) {
	it := s.item(f)
	it.penalized, it.own().postponed = true, until
}

func (s *session) Received(f *flowfile.FlowFile, address string) { s.item(f).own().received = address }

func (s *session) Sent(f *flowfile.FlowFile, address string) {
	d := s.item(f).own()
	d.sent = append(d.sent, address)
}

func (s *session) State(key string) ([]byte, error) {
	if value, set := s.state[key]; set {
		return bytes.Clone(value), nil
	}
	value, err := s.engine.repo.State(bridge.StateScope(s.node.id), key)
	return value, s.spoil(err)
}

func (s *session) States() (map[string][]byte, error) {
	values, err := s.engine.repo.States(bridge.StateScope(s.node.id))
	for key, value := range s.state {
		values[key] = bytes.Clone(value)
	}
	maps.DeleteFunc(values, func(_ string, value []byte) bool { return value == nil })
	return values, s.spoil(err)
}

func (s *session) SetState(key string, value []byte) {
	if s.state == nil {
		s.state = map[string][]byte{}
	}
	s.state[key] = bytes.Clone(value)
}

func (s *session) AfterCommit(do func() error) { s.afterCommit = append(s.afterCommit, do) }

func (s *session) Yield(d time.Duration) {
	if d == 0 {
		d = s.wiring.Schedule.Yield
	}
	s.yield = max(s.yield, d)
}

func (s *session) Continue(d time.Duration) { s.continues = &d }
func (s *session) Memory() *sync.Map        { return &s.engine.memory }
func (s *session) ProcessorID() string      { return s.node.id }
func (s *session) Log() *slog.Logger        { return s.node.log }
func (s *session) TempDir() string          { return s.engine.repo.TempDir() }
