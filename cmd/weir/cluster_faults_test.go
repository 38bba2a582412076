package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// In numberingFlow each FlowFile crosses three times. Its last name is made up after the last crossing, so one that
// arrives twice leaves two files. The primary numbers them from its state, so two primaries would give a number twice.
const numberingFlow = `version: 1
processors:
  read: {type: GetFile, primaryOnly: true, properties: {inputDirectory: ../in, batchSize: 500}, schedule: {every: 100 ms, yield: 100 ms}}
  work: {type: UpdateAttribute, dynamic: {key: "${filename:substringAfter('-')}", worker: "${weir.node}"}}
  number:
    type: UpdateAttribute
    primaryOnly: true
    properties: {storeState: Store state locally, statefulVariablesInitialValue: 0}
    dynamic: {number: "${getStateValue('number'):plus(1)}"}
  name: {type: UpdateAttribute, dynamic: {filename: "${filename} ${number} ${worker} ${weir.node} ${UUID()}"}}
  write: {type: PutFile, properties: {directory: ../out}, terminate: [success]}
  tick: {type: GenerateFlowFile, primaryOnly: true, schedule: {every: 200 ms}, dynamic: {filename: "${now():toNumber()}"}}
  note: {type: PutFile, properties: {directory: ticks}, terminate: [success, failure]}
connections:
  - {from: read, to: work, loadBalance: roundRobin}
  - {from: work, to: number}
  - {from: number, to: name, loadBalance: {attribute: key}}
  - {from: name, to: write}
  - {from: tick, to: note}
`

// contentOf makes every hundredth input too large for a message.
func contentOf(name string) string {
	if number, _, _ := strings.Cut(name, "-"); strings.HasSuffix(number, "99") {
		return strings.Repeat(name, 200_000)
	}
	return name
}

// feed writes inputs with 30 keys until stop is called.
func (f folder) feed() (fed *atomic.Int64, stop func()) {
	fed, done := new(atomic.Int64), make(chan struct{})
	var feeder sync.WaitGroup
	feeder.Go(func() {
		for {
			name := fmt.Sprintf("%d-%d", fed.Load(), fed.Load()%30)
			f.write("in/"+name, contentOf(name))
			fed.Add(1)
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		feeder.Wait()
	})
	f.t.Cleanup(stop)
	return fed, stop
}

func TestAClusterLosesAndRepeatsNothingThroughFaults(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", numberingFlow)
	fed, stopFeeding := f.feed()
	servers := f.nats(3, "")
	nodes := f.cluster(servers, "a", "b", "c")
	written := func() int { return len(f.list("out/[0-9]*")) }
	flows := func(when string) {
		t.Helper()
		before := int(fed.Load())
		await(t, "new input is written "+when, func() bool { return written() > before+30 })
	}
	ticksOf := func(n *member) int { return len(n.list("ticks/[0-9]*")) }
	takesOver := func(candidates []*member) {
		t.Helper()
		heir, _ := awaitPrimary(t, candidates...)
		ticks, before := ticksOf(heir), written()
		await(t, heir.name+" does the primary's work", func() bool { return ticksOf(heir) > ticks && written() > before })
	}
	flows("at first")

	_, workers := awaitPrimary(t, nodes...)
	for range 2 {
		workers[0].stop(syscall.SIGKILL, -1)
		workers[0].restart()
		flows("after a worker was killed")
	}

	primary, workers := awaitPrimary(t, nodes...)
	primary.stop(syscall.SIGKILL, -1)
	takesOver(workers)
	workers[0].awaitFinding("node " + primary.name + " is down")
	primary.restart()
	flows("after the primary was killed")

	lost := leaderOf(servers, "weir_runs")
	lost.kill()
	flows("without a NATS server")
	lost.start()

	primary, workers = awaitPrimary(t, nodes...)
	mend := sync.OnceFunc(primary.relay.cut())
	defer mend()
	takesOver(workers)
	if primary.sees(primary).IsPrimary {
		t.Errorf("%s is cut off, and still takes itself for the primary", primary.name)
	}
	primary.awaitFinding("NATS at")
	mend()
	flows("after the primary was cut off")

	stopFeeding()
	await(t, "all is written, and nothing is on its way", func() bool {
		return written() >= int(fed.Load()) && !slices.ContainsFunc(nodes, func(n *member) bool { return n.sees(n).Queued > 1 })
	})
	owners, working := checkNumbered(t, f, int(fed.Load()))
	used := map[string]bool{}
	for key, nodes := range owners {
		if maps.Copy(used, nodes); len(nodes) > 1 {
			t.Errorf("the key %s went to %v", key, nodes)
		}
	}
	if len(working) != 3 || len(used) != 3 {
		t.Errorf("the work went to %v, and the keys to %v", working, used)
	}
	checkTurns(t, nodes)
	if findings := fmt.Sprint(nodes[0].status().Findings); strings.Contains(findings, "missing") {
		t.Errorf("a loss is reported: %s", findings)
	}
}

// checkNumbered returns the nodes that each key went to, and those that did the work in between.
func checkNumbered(t *testing.T, f folder, inputs int) (owners map[string]map[string]bool, workers map[string]bool) {
	byName, byNumber := map[string]int{}, map[string]int{}
	owners, workers = map[string]map[string]bool{}, map[string]bool{}
	for _, path := range f.list("out/[0-9]*") {
		fields := strings.Fields(filepath.Base(path))
		name, number, worker, owner := fields[0], fields[1], fields[2], fields[3]
		_, key, _ := strings.Cut(name, "-")
		if owners[key] == nil {
			owners[key] = map[string]bool{}
		}
		if f.read("out/"+filepath.Base(path)) != contentOf(name) {
			t.Errorf("%s has other content", name)
		}
		byName[name]++
		byNumber[number]++
		workers[worker], owners[key][owner] = true, true
	}
	for i := range inputs {
		if name := fmt.Sprintf("%d-%d", i, i%30); byName[name] != 1 || byNumber[strconv.Itoa(i+1)] != 1 {
			t.Errorf("%s arrived %d times, and the number %d was given %d times", name, byName[name], i+1, byNumber[strconv.Itoa(i+1)])
		}
	}
	return owners, workers
}

// checkTurns looks at a processor without state. A term ends two seconds before another node may begin one.
func checkTurns(t *testing.T, nodes []*member) {
	ticks := map[int]string{}
	for _, n := range nodes {
		for _, path := range n.list("ticks/[0-9]*") {
			ticks[must(strconv.Atoi(filepath.Base(path)))] = n.name
		}
	}
	times, changes := slices.Sorted(maps.Keys(ticks)), 0
	for i, at := range times[1:] {
		if before := times[i]; ticks[before] != ticks[at] {
			if changes++; at-before < 1000 {
				t.Errorf("%s committed only %d ms after %s", ticks[at], at-before, ticks[before])
			}
		}
	}
	if changes < 2 {
		t.Errorf("the primary changed %d times", changes)
	}
}
