package main

import (
	"flag"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/weirflow/weir/flow/cluster"
)

var (
	chaosTime = flag.Duration("chaos", 0, "how long to cause random faults in a cluster")
	chaosSeed = flag.Uint64("seed", 1, "the seed for -chaos")
)

// TestChaos lets faults overlap, which the test with a fixed order of them does not.
func TestChaos(t *testing.T) {
	if *chaosTime == 0 {
		t.Skip("make chaos runs it")
	}
	f, random := newFolder(t), rand.New(rand.NewPCG(*chaosSeed, 0))
	f.write("flow.yaml", numberingFlow)
	servers := f.nats(3, "")
	nodes := f.cluster(servers, "a", "b", "c")
	fed, stopFeeding := f.feed()
	// Each fault returns its end.
	faults := []func(*member) (name string, mend func()){
		func(n *member) (string, func()) {
			n.stop(syscall.SIGKILL, -1)
			return "kill", n.restart
		},
		func(n *member) (string, func()) {
			n.stop(syscall.SIGTERM, 0)
			return "stop", n.restart
		},
		func(n *member) (string, func()) {
			must(0, n.Process.Signal(syscall.SIGSTOP))
			return "freeze", func() { must(0, n.Process.Signal(syscall.SIGCONT)) }
		},
		func(n *member) (string, func()) { return "cut", n.relay.cut() },
		func(n *member) (string, func()) {
			s := servers[slices.Index(nodes, n)]
			s.kill()
			return "NATS", s.start
		},
		func(n *member) (string, func()) {
			// Either may be refused, while NATS or the other nodes are down.
			n.try("cluster/nodes/" + n.name + "/drain")
			return "drain", func() { n.try("cluster/nodes/" + n.name + "/resume") }
		},
	}
	mends, counts := map[*member]func(){}, map[string]int{}
	for end := time.Now().Add(*chaosTime); time.Now().Before(end); {
		n := nodes[random.IntN(len(nodes))]
		if mend := mends[n]; mend != nil {
			mend()
			delete(mends, n)
		} else if len(mends) < 2 {
			var name string
			name, mends[n] = faults[random.IntN(len(faults))](n)
			counts[name]++
		}
		time.Sleep(time.Duration(random.ExpFloat64() * float64(2*time.Second)))
	}
	for _, mend := range mends {
		mend()
	}
	stopFeeding()
	written := func() int { return len(f.list("out/[0-9]*")) }
	t.Logf("seed %d, %d inputs, %d written so far, and the faults %v", *chaosSeed, fed.Load(), written(), counts)
	t.Cleanup(func() {
		for i := 0; i < len(nodes) && t.Failed(); i++ {
			t.Logf("%d are written, and %s sees %+v", written(), nodes[i].name, nodes[i].sees(nodes[i]))
		}
	})
	for _, n := range nodes {
		await(t, n.name+" is active", func() bool {
			n.try("cluster/nodes/" + n.name + "/resume")
			return n.sees(n).State == cluster.Active
		})
	}
	for last := written(); last < int(fed.Load()); last = written() {
		await(t, "more is written", func() bool { return written() > last })
	}
	await(t, "nothing is on its way", func() bool {
		return !slices.ContainsFunc(nodes, func(n *member) bool { return n.sees(n).Queued > 1 })
	})
	checkNumbered(t, f, int(fed.Load()))
}
