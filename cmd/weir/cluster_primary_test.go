package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weirflow/weir/flow/engine"
)

const listingFlow = `version: 1
processors:
  list: {type: ListFile, primaryOnly: true, properties: {inputDirectory: ../in}, schedule: {every: 50 ms, yield: 50 ms}}
  end: {type: Funnel}
  idle: {type: GenerateFlowFile, terminate: [success]}
connections: [{from: list, to: end}]
`

// lists adds a file, and checks that it is the only one which is listed anew.
func (f folder) lists(s *server) {
	f.t.Helper()
	count := int64(len(f.list("in/*")) + 1)
	f.write(fmt.Sprint("in/", count), "")
	listed := func() int64 { return s.status().Queues["list->end"].Count }
	if await(f.t, fmt.Sprint(count, " are listed"), func() bool { return listed() >= count }); listed() != count {
		f.t.Fatalf("%d files gave %d FlowFiles", count, listed())
	}
}

func TestAServerKeepsItsStateAndItsFlowIntoAClusterAndOutOfIt(t *testing.T) {
	f := newFolder(t)
	f.write("a/flow.yaml", listingFlow)
	home := folder{t, filepath.Join(f.dir, "a")}
	f.write("in/1", "")
	alone := home.serve("--flow", "flow.yaml", "--start")
	await(t, "the first is listed", func() bool { return alone.status().Processors["list"].Out == 1 })
	alone.post("processors/idle/stop")
	alone.stop(syscall.SIGTERM, 0)

	// An empty node is there first, and so the primary.
	server := f.nats(1, "")[0]
	b := f.node("b", "nats://"+server.address)
	awaitPrimary(t, b)
	a := f.node("a", "nats://"+server.address, "--start")
	f.lists(a.server)
	if state := a.status().Processors["idle"].State; state != engine.Stopped {
		t.Errorf("the processor that was stopped is %s", state)
	}
	a.post("cluster/nodes/b/drain")
	awaitPrimary(t, a)
	await(t, "b has handed over", func() bool { return a.sees(b).State == "drained" && a.sees(a).Queued == 2 })
	b.stop(syscall.SIGTERM, 0)
	f.lists(a.server)

	// What it does without the lease counts once it has that again.
	a.patch("processors/list", `{"primaryOnly": false}`)
	f.lists(a.server)
	a.stop(syscall.SIGTERM, 0)
	a.restart()
	a.patch("processors/list", `{"primaryOnly": true}`)
	f.lists(a.server)
	a.stop(syscall.SIGTERM, 0)

	alone = home.serve()
	f.lists(alone)
	alone.patch("processors/list", `{"name": "Edited alone"}`)
	if alone.stop(syscall.SIGTERM, 0); !strings.Contains(alone.stderr.String(), "is a node of a cluster") {
		t.Errorf("nothing warns of the missing --cluster:\n%s", &alone.stderr)
	}
	server.kill()
	must(0, os.RemoveAll(filepath.Join(f.dir, server.name)))
	server.start()
	server.awaitHealth()
	a.restart()
	if f.lists(a.server); !strings.Contains(a.page("/api/v1/flow.yaml"), "Edited alone") {
		t.Error("an empty cluster has undone the edit")
	}
}

func TestAPrimaryThatCannotRunAProcessorMakesWayForOneThatCan(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", "version: 1\nprocessors: {say: {type: ExecuteProcess, primaryOnly: true, properties: {command: echo}, terminate: success}}")
	url := "nats://" + f.nats(1, "")[0].address
	b, _ := awaitPrimary(t, f.node("b", url))
	a := f.node("a", url, "--allow-commands", "--flow", "../flow.yaml")
	await(t, "it has run", func() bool {
		b.post("flow/start")
		return a.status().Processors["say"].Out > 0
	})
}

func TestNodesThatAllReplaceTheFlowCanStartTogether(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", listingFlow)
	f.write("in/1", "")
	server := f.nats(1, "")[0]
	r := newRelay(t, []*natsServer{server})
	mend := r.cut()
	var nodes []*member
	for _, name := range []string{"a", "b", "c"} {
		nodes = append(nodes, f.node(name, "nats://"+r.Addr().String(), "--flow", "../flow.yaml", "--replace", "--start"))
	}
	mend()
	for _, n := range nodes {
		await(t, n.name+" runs the flow", func() bool { return n.status().Processors["list"].Out == 1 })
	}
	for _, n := range nodes {
		n.stop(syscall.SIGTERM, 0)
	}
}
