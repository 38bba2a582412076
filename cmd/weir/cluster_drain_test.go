package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weirflow/weir/flow/cluster"
)

func (n *member) awaitState(other *member, state cluster.State) {
	n.t.Helper()
	await(n.t, fmt.Sprint(other.name, " is ", state), func() bool { return n.sees(other).State == state })
}

func TestADrainedNodeHandsOverItsQueuesAndPartitions(t *testing.T) {
	const lines = 30_000
	f := newFolder(t)
	f.write("flow.yaml", `version: 1
processors:
  source: {type: GenerateFlowFile, disabled: true}
  work: {type: PutFile, properties: {directory: "out/${weir.node}"}, terminate: [success]}
  local: {type: GenerateFlowFile, disabled: true}
  convert: {type: ConvertRecord, terminate: [success]}
  split: {type: SplitText, properties: {lineSplitCount: 1}, terminate: [original]}
  count: {type: UpdateAttribute, terminate: [success]}
connections:
  - {from: source, to: work, loadBalance: {attribute: filename}}
  - {from: local, to: work}
  - {from: local, to: convert}
  - {from: local, to: split}
  - {from: split, relationships: [splits], to: count, backPressure: {count: 100}}
`)
	nodes := f.cluster(f.nats(1, ""), "a", "b", "c")
	a, b := nodes[0], nodes[1]
	a.post("processors/work/stop")
	a.post("processors/count/stop")
	b.upload("source->work", 0, 30)
	a.upload("local->work", 30, 35)
	a.call(http.MethodPost, "connections/local->convert/flowfiles?filename=bad.json", "{", nil)
	a.call(http.MethodPost, "connections/local->split/flowfiles", strings.Repeat("line\n", lines), nil)
	await(t, "a has some of everything", func() bool {
		s := b.sees(a)
		return s.Queues["source->work"].Count > 0 && s.Processors["convert"].Quarantined == 1 && s.Queues["split->count"].Full
	})
	if queued := b.sees(a).Queues["local->split"].Count; queued != 1 {
		t.Fatalf("the split is not under way: %d queued", queued)
	}

	b.refuses(http.MethodDelete, "cluster/nodes/a", "", http.StatusConflict, "is up")
	b.refuses(http.MethodPost, "cluster/nodes/x/drain", "", http.StatusNotFound, "no node")
	b.post("cluster/nodes/a/drain")
	b.awaitState(a, cluster.Drained)
	if s := a.sees(a); s.Queued != 0 || s.Partitions != 0 || s.IsPrimary {
		t.Errorf("a is left with %+v", s)
	}
	a.stop(syscall.SIGTERM, 0)
	b.post("flow/start")
	if counts := countOf(f.awaitWritten(35)); counts["a"] > 0 {
		t.Errorf("the nodes wrote %v", counts)
	}
	await(t, "the split has gone on where it was", func() bool {
		s := b.status()
		return s.Processors["split"].In == 1 && s.Queues["split->count"].Count == 0 && s.Processors["count"].In >= lines
	})
	if s := b.status(); s.Processors["count"].In != lines || s.Processors["convert"].Quarantined != 1 {
		t.Errorf("%d parts arrived, and %d are in quarantine", s.Processors["count"].In, s.Processors["convert"].Quarantined)
	}

	// It joins again when it starts, but gets partitions only when asked.
	a.restart()
	b.awaitState(a, cluster.Active)
	var rebalanced struct{ Moved int }
	if b.call(http.MethodPost, "cluster/rebalance", "", &rebalanced); rebalanced.Moved < 9 || b.sees(a).Partitions != rebalanced.Moved {
		t.Errorf("%d partitions have moved, and a has %d", rebalanced.Moved, b.sees(a).Partitions)
	}
}

func TestNodesLeaveTogetherAndReturnWhileFlowFilesCross(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", numberingFlow)
	fed, stopFeeding := f.feed()
	nodes := f.cluster(f.nats(1, ""), "a", "b", "c")
	a, b, c := nodes[0], nodes[1], nodes[2]
	written := func() int { return len(f.list("out/[0-9]*")) }
	await(t, "the flow runs", func() bool { return written() > 30 })
	c.post("cluster/nodes/a/drain")
	c.post("cluster/nodes/b/drain")
	c.refuses(http.MethodPost, "cluster/nodes/c/drain", "", http.StatusConflict, "No other node")
	c.awaitState(a, cluster.Drained)
	c.awaitState(b, cluster.Drained)
	c.post("cluster/nodes/a/resume")
	c.post("cluster/nodes/c/drain")
	a.awaitState(c, cluster.Drained)
	before := written()
	await(t, "a works alone", func() bool { return written() > before+20 })
	stopFeeding()
	await(t, "all is written", func() bool { return written() >= int(fed.Load()) && a.sees(a).Queued <= 1 })
	checkNumbered(t, f, int(fed.Load()))
}

func TestASenderNamesTheNodeWhoseDiskIsFull(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", fmt.Sprintf(spreadFlow, "loadBalance: singleNode"))
	url := "nats://" + f.nats(1, "")[0].address
	f.node("a", url, "--flow", "../flow.yaml", "--min-free", "1000TB")
	b := f.node("b", url)
	b.upload("source->work", 0, 1)
	b.awaitFinding("because node a has less free disk space")
}

func TestANodeThatIsRemovedOrReplacedLeavesItsKeysToAnother(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", fmt.Sprintf(spreadFlow, "loadBalance: {attribute: filename}"))
	nodes := f.cluster(f.nats(1, ""), "a", "b", "c")
	a, b, c := nodes[0], nodes[1], nodes[2]
	a.upload("source->work", 0, 30)
	owners := f.awaitWritten(30)
	for _, path := range f.list("*/out/*/[0-9]*") {
		must(0, os.Remove(path))
	}
	b.stop(syscall.SIGTERM, 0)
	c.stop(syscall.SIGTERM, 0)
	a.upload("source->work", 0, 30)
	a.awaitFinding("work does not get all of its input, because node")
	if written := f.awaitWritten(countOf(owners)["a"]); slices.ContainsFunc(slices.Collect(maps.Keys(written)), func(key string) bool { return owners[key] != "a" }) {
		t.Errorf("a has taken the keys of nodes that are down: %v", written)
	}
	a.refuses(http.MethodPost, "cluster/nodes/b/drain", "", http.StatusConflict, "is down")

	must(0, os.RemoveAll(b.dir+"/.weir"))
	b.restart()
	a.call(http.MethodDelete, "cluster/nodes/c", "", nil)
	for key, owner := range f.awaitWritten(30) {
		if owners[key] != "c" && owner != owners[key] {
			t.Errorf("%s was on %s, and is on %s", key, owners[key], owner)
		}
	}
	if left := a.overview().Nodes; len(left) != 2 {
		t.Errorf("the nodes are %+v", left)
	}
}
