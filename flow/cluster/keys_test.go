package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

const byName = "{attribute: filename}"

// keyedPair returns two nodes that know each other, of which b owns the key k.
func keyedPair(t *testing.T, url string) (a, b rig) {
	a, b = newRig(t, url, "a"), newRig(t, url, "b")
	a.balance(byName)
	b.balance(byName)
	a.give("b")
	a.sees(b)
	return a, b
}

func (r rig) give(owner string) {
	must(0, r.roster.update(r.t.Context(), func(v *version[roster]) error {
		v.Value.Owners[partitionOf("k")] = owner
		return nil
	}))
}

func (r rig) sees(others ...rig) {
	must(0, r.roster.refresh(r.t.Context()))
	for _, other := range others {
		r.hear(encoded(other.pulse()))
	}
}

func (r rig) inject(content string) {
	must(r.engine.Inject(connection, "k", strings.NewReader(content)))
}

// stopped is a context with which a router's lanes send nothing.
func stopped() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// deals checks what stays on a node after one deal, and what goes to another.
func (r rig) deals(stays string, other rig, goes string) {
	r.t.Helper()
	router := newRouter(r.Node)
	router.route(stopped(), r.engine.Plan().Links[0])
	router.crew.Wait()
	if here, there := r.contents(connection), r.contents(r.laneTo(other).Name()); here != stays || there != goes {
		r.t.Errorf("%s keeps %q and sends %q, want %q and %q", r.name, here, there, stays, goes)
	}
}

// sendNow sends one run without asking for room.
func (r rig) sendNow(l *lane) {
	must(0, r.sync())
	b := must(l.board(room{maxPassengers, window}))
	must(0, l.publish(r.t.Context(), b))
	must(0, l.confirm(b))
}

func TestAReplayGoesToTheOwnerOfItsKey(t *testing.T) {
	a, b := keyedPair(t, startNATS(t))
	a.inject("1")
	a.deals("", b, "1")
	l := a.laneTo(b)
	// The hold stands in for the archive.
	l.queue.Peek(time.Now())
	a.sendNow(l)
	for event := range uint64(2) {
		must(a.engine.ReplayEvent(event+1, ""))
	}
	a.deals("", b, "1 1")
}

func TestNewLoadBalancingCoversWhatIsQueued(t *testing.T) {
	a, b := keyedPair(t, startNATS(t))
	a.balance("none")
	a.inject("1")
	a.balance(byName)
	a.deals("", b, "1")
}

func TestFlowFilesFollowAPartitionThatMoves(t *testing.T) {
	a, b := keyedPair(t, startNATS(t))
	b.sees(a)
	router := newRouter(b.Node)
	b.inject("queued")
	b.deals("queued", a, "")
	a.inject("underway")
	a.deals("", b, "underway")
	a.sendNow(a.laneTo(b))
	b.give("a")
	must(0, router.followPartitions())
	b.awaitMail()
	b.deals("", a, "queued underway")
}

func TestAProcessWhoseNameIsTakenKeepsNoKey(t *testing.T) {
	url := startNATS(t)
	a, displaced := keyedPair(t, url)
	heir := newRig(t, url, "b")
	displaced.sees(a, heir)
	displaced.inject("1")
	displaced.deals("", heir, "1")
}

func TestANodeThatDiesWhileDrainingKeepsItsHeir(t *testing.T) {
	url := startNATS(t)
	a, b := keyedPair(t, url)
	a.sees(newRig(t, url, "c"))
	must(0, a.Drain(t.Context(), "b"))
	last := b.pulse()
	last.Gone = true
	a.hear(encoded(last))
	m, _ := b.self()
	must(0, a.Remove(t.Context(), "b"))
	if r := a.roster.get().Value; r.Owners[partitionOf("k")] != r.Former[m.Address].Heir {
		t.Errorf("its keys and its mail have gone different ways: %+v", r)
	}
}

func TestProgressCrossesWithItsFlowFileAlsoAfterADrainIsCalledOff(t *testing.T) {
	a, b := keyedPair(t, startNATS(t))
	a.balance("none")
	f, queue, progress := a.file("1"), a.repo.Queue(connection), func(r rig, id string) string { return string(must(r.repo.State(bridge.StateScope("out"), id))) }
	id := f.Get(flowfile.UUID)
	must(0, a.repo.Update(func(c *repo.Commit) {
		c.Add(queue, repo.Entry{FlowFile: f})
		c.SetState(bridge.StateScope("out"), id, []byte("half"))
	}))
	must(0, a.Drain(t.Context(), "a"))
	must(0, newRouter(a.Node).drain(stopped()))
	must(0, a.Resume(t.Context(), "a"))
	a.sendNow(a.laneTo(b))
	if b.awaitMail(); progress(a, id) != "" || progress(b, id) != "half" {
		t.Errorf("a has %q and b has %q", progress(a, id), progress(b, id))
	}
}

func TestADrainWaitsForNoPenalty(t *testing.T) {
	a, b := keyedPair(t, startNATS(t))
	f, queue := a.file("1"), a.repo.Queue(connection)
	f.Set(flowfile.Filename, "k")
	must(0, a.repo.Update(func(c *repo.Commit) { c.Add(queue, repo.Entry{FlowFile: f, NotBefore: time.Now().Add(time.Hour)}) }))
	must(0, a.Drain(t.Context(), "a"))
	for _, goes := range []string{"", "1"} {
		must(0, newRouter(a.Node).drain(stopped()))
		a.deals("", b, goes)
	}
}

func TestEveryFlowFileArrivesOnceThroughRandomEditsDrainsAndResumes(t *testing.T) {
	url, random := startNATS(t), rand.New(rand.NewPCG(9, 10))
	nodes := []rig{newRig(t, url, "a"), newRig(t, url, "b"), newRig(t, url, "c")}
	edit := func() {
		kinds := []string{"none", byName, "roundRobin", "singleNode"}
		text := fmt.Sprintf(`{in: {type: Funnel}, x: {type: Funnel}, y: {type: Funnel, primaryOnly: %t}, out: {type: Funnel}}
connections:
  - {from: in, to: x, backPressure: {count: 20}, loadBalance: %s}
  - {from: x, to: y, backPressure: {count: 20}, loadBalance: %s}
  - {from: y, to: out}`, random.IntN(4) == 0, kinds[random.IntN(4)], kinds[random.IntN(4)])
		for _, n := range nodes {
			n.load(text)
		}
	}
	edit()
	for _, n := range nodes {
		n.background(n.Run)
		n.background(func(ctx context.Context) { must(0, n.engine.Serve(ctx)) })
	}
	var sent, arrived []string
	for range 1000 {
		n, other := nodes[random.IntN(3)], nodes[random.IntN(3)]
		// Draining the last node is refused.
		switch action := random.IntN(100); {
		case action < 2:
			edit()
		case action < 4:
			_ = n.Drain(t.Context(), other.name)
		case action < 6:
			must(0, n.Resume(t.Context(), other.name))
		default:
			sent = append(sent, strconv.Itoa(len(sent)))
			must(n.engine.Inject("in->x", strconv.Itoa(random.IntN(50)), strings.NewReader(sent[len(sent)-1])))
		}
		time.Sleep(4 * time.Millisecond)
	}
	for _, n := range nodes {
		must(0, n.Resume(t.Context(), n.name))
	}
	await(t, "all have arrived", func() bool {
		var atEnd, anywhere int64
		for _, n := range nodes {
			count, _ := n.repo.Queue("y->out").Size()
			atEnd, anywhere = atEnd+count, anywhere+n.pulse().Queued
		}
		return atEnd >= int64(len(sent)) && atEnd == anywhere && nodes[0].stored("weir_runs") == 0
	})
	for _, n := range nodes {
		arrived = append(arrived, strings.Fields(n.contents("y->out"))...)
	}
	if slices.Sort(sent); !slices.Equal(slices.Sorted(slices.Values(arrived)), sent) {
		t.Errorf("%d were sent, and %d have arrived, or others", len(sent), len(arrived))
	}
}
