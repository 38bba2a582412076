package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	neturl "net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
)

// spreadFlow writes what is uploaded to source->work into each node's own folder. %s is more for that connection.
const spreadFlow = `version: 1
processors:
  source: {type: GenerateFlowFile, disabled: true}
  work: {type: PutFile, properties: {directory: "out/${weir.node}"}, terminate: [success]}
connections: [{from: source, to: work, %s}]
`

func (s *server) post(path string) {
	s.t.Helper()
	s.call(http.MethodPost, path, "", nil)
}

func (s *server) revision() int64 {
	var f struct{ Revision int64 }
	s.call(http.MethodGet, "flow", "", &f)
	return f.Revision
}

func (s *server) patch(path, settings string) {
	s.t.Helper()
	s.call(http.MethodPatch, path, fmt.Sprintf(`{"revision": %d, "settings": %s}`, s.revision(), settings), nil)
}

// try is post for a request that may be refused.
func (s *server) try(path string) { s.send(http.MethodPost, "/api/v1/"+path, "") }

// refuses checks the status of a request, and that its answer has a text.
func (s *server) refuses(method, path, body string, status int, text string) {
	s.t.Helper()
	if got, answer := s.send(method, "/api/v1/"+path, body); got != status || !strings.Contains(answer, text) {
		s.t.Errorf("%s %s gave %d, want %d with %q: %s", method, path, got, status, text, answer)
	}
}

// upload puts in FlowFiles with names from first up to end.
func (s *server) upload(connection string, first, end int) {
	s.t.Helper()
	for i := first; i < end; i++ {
		s.call(http.MethodPost, fmt.Sprintf("connections/%s/flowfiles?filename=%d", connection, i), fmt.Sprint("content ", i), nil)
	}
}

// awaitWritten returns which node has written each FlowFile of spreadFlow, once there are so many.
func (f folder) awaitWritten(count int) (nodes map[string]string) {
	f.t.Helper()
	await(f.t, fmt.Sprint(count, " are written"), func() bool { return len(f.list("*/out/*/[0-9]*")) >= count })
	nodes = map[string]string{}
	for _, path := range f.list("*/out/*/[0-9]*") {
		parts := strings.Split(strings.TrimPrefix(path, f.dir+"/"), "/")
		if name := parts[3]; nodes[name] != "" || parts[0] != parts[2] || string(must(os.ReadFile(path))) != "content "+name {
			f.t.Errorf("%s is a repeat, names another node or has other content", path)
		}
		nodes[parts[3]] = parts[0]
	}
	return nodes
}

func countOf(nodes map[string]string) map[string]int {
	counts := map[string]int{}
	for _, name := range nodes {
		counts[name]++
	}
	return counts
}

func TestEditsStartsAndStopsReachEveryNodeAlsoOneThatWasDown(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", fmt.Sprintf(spreadFlow, "loadBalance: roundRobin"))
	servers := f.nats(1, "")
	nodes := f.cluster(servers, "a", "b", "c")
	a, b, c := nodes[0], nodes[1], nodes[2]
	a.awaitFinding("only one copy")
	f.run("serve --listen 127.0.0.1:0 --node b --cluster nats://"+servers[0].address, 2, "another node of this name is running")
	a.upload("source->work", 0, 30)
	if counts := countOf(f.awaitWritten(30)); len(counts) != 3 {
		t.Errorf("the nodes wrote %v", counts)
	}
	await(t, "the status has the totals", func() bool { return b.status().Processors["work"].In == 30 })

	c.stop(syscall.SIGKILL, -1)
	b.patch("processors/work", `{"name": "First"}`)
	await(t, "a has the edit", func() bool { return a.revision() == 2 })
	a.patch("processors/work", `{"name": "Second"}`)
	b.refuses(http.MethodPatch, "flow", `{"revision": 2, "settings": {"name": "Late"}}`, http.StatusConflict, "has changed")
	b.post("processors/work/stop")
	b.refuses(http.MethodPost, "processors/source/start", "", http.StatusUnprocessableEntity, "disabled")
	await(t, "a has stopped it", func() bool { return a.sees(a).Processors["work"].State == engine.Stopped })

	// Its command line still says --flow and --start.
	c.restart()
	if revision, state := c.revision(), c.sees(c).Processors["work"].State; revision != 3 || state != engine.Stopped {
		t.Errorf("c has come back with revision %d, and work is %s", revision, state)
	}
	c.call(http.MethodPost, "revisions/3/revert", `{"revision": 3}`, nil)
	await(t, "a has the undo", func() bool { return strings.Contains(a.page("/api/v1/flow.yaml"), "name: First") })

	// With the processor stopped everywhere, all take their turns. Turning the balancing off loses none.
	uploaded := 30
	await(t, "each node has some", func() bool {
		a.upload("source->work", uploaded, uploaded+1)
		uploaded++
		return !slices.ContainsFunc(nodes, func(n *member) bool { return n.sees(n).Queues["source->work"].Count == 0 })
	})
	a.patch("connections/source->work", `{"loadBalance": null}`)
	c.post("flow/start")
	f.awaitWritten(uploaded)
	for _, n := range nodes {
		n.stop(syscall.SIGTERM, 0)
	}
}

func TestSecretsTravelEncrypted(t *testing.T) {
	const password = "a-password-to-look-for"
	var logins atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given == password {
			logins.Add(1)
		}
	}))
	defer site.Close()
	f := newFolder(t)
	f.write("flow.yaml", `version: 1
secrets: [password]
processors:
  call:
    type: InvokeHTTP
    properties: {httpUrl: "`+site.URL+`", requestUsername: weir, requestPassword: "#{password}"}
    terminate: [original, response, retry, no retry, failure]
`)
	url := "nats://" + f.nats(1, "")[0].address
	f.run("serve --listen 127.0.0.1:0 --flow flow.yaml --param password=x --node a --cluster "+url, 2, "WEIR_KEY")
	for name, key := range map[string]string{"a": "the key", "b": "the key", "c": "another key"} {
		f.write(name+"/.weir/server/secret.key", key)
	}
	a, b, c := f.node("a", url, "--flow", "../flow.yaml", "--param", "password="+password), f.node("b", url), f.node("c", url)
	b.post("processors/call/run-once")
	await(t, "b has logged in", func() bool { return logins.Load() == 1 })
	a.awaitFinding(`on c, this node cannot decrypt the secret "password"`)
	c.refuses(http.MethodPost, "processors/call/run-once", "", http.StatusUnprocessableEntity, "password")

	// An edit there must not lose what it cannot read.
	c.patch("processors/call", `{"name": "Call"}`)
	d := func() *member { f.write("d/.weir/server/secret.key", "the key"); return f.node("d", url) }()
	d.post("processors/call/run-once")
	await(t, "d has logged in", func() bool { return logins.Load() == 2 })
	must(0, filepath.WalkDir(filepath.Join(f.dir, "nats0"), func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), password) {
			t.Errorf("%s has the password", path)
		}
		return err
	}))
}

func TestABusyNodeTakesLessAndBackPressureCrosses(t *testing.T) {
	var quick, slow atomic.Int64
	release := make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/b" {
			quick.Add(1)
			return
		}
		<-release
		slow.Add(1)
	}))
	defer site.Close()
	f := newFolder(t)
	f.write("flow.yaml", `version: 1
processors:
  source: {type: GenerateFlowFile, disabled: true}
  work: {type: InvokeHTTP, properties: {httpUrl: "`+site.URL+`/${weir.node}", socketReadTimeout: 5 min}, terminate: [original, response, retry, no retry, failure]}
  flood: {type: GenerateFlowFile, primaryOnly: true, schedule: {every: 0 sec}}
  dam: {type: Funnel}
  pour: {type: GenerateFlowFile, schedule: {every: 0 sec}}
  basin: {type: Funnel}
connections:
  - {from: source, to: work, loadBalance: roundRobin}
  - {from: flood, to: dam, loadBalance: roundRobin, backPressure: {count: 20}}
  - {from: pour, to: basin, loadBalance: singleNode, backPressure: {count: 20}}
`)
	nodes := f.cluster(f.nats(1, ""), "a", "b")
	a, b := nodes[0], nodes[1]
	a.upload("source->work", 0, 60)
	await(t, "b has done all but the two that a hangs on", func() bool { return quick.Load() >= 58 })
	close(release)
	await(t, "a has done the rest", func() bool { return quick.Load()+slow.Load() == 60 })

	// Twenty wait on each node that takes them, and twenty in an outbox. None is thrown away to make room.
	for _, c := range []struct {
		source, connection string
		least              int64
	}{{"flood", "flood->dam", 60}, {"pour", "pour->basin", 40}} {
		await(t, c.connection+" is full", func() bool {
			status := b.status()
			q := status.Queues[c.connection]
			return q.Count >= c.least && q.Count == status.Processors[c.source].Out && q.Count-q.Crossing >= 20 && q.Full
		})
	}
	a.upload("source->work", 60, 90)
	await(t, "other connections go on", func() bool { return quick.Load()+slow.Load() == 90 })
	if status := b.status(); status.Processors["flood"].Out > 70 || status.Processors["pour"].Out > 90 {
		t.Errorf("the sources have not stopped: %+v", status.Queues)
	}
	arrived := func(n *member) int64 { q := n.sees(n).Queues["pour->basin"]; return q.Count - q.Crossing }
	if arrived(a) > 0 && arrived(b) > 0 {
		t.Errorf("both nodes have FlowFiles of the single one: %d and %d", arrived(a), arrived(b))
	}
}

func TestWithoutNATSLocalWorkGoesOnAndTheRestResumes(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", `version: 1
processors:
  source: {type: GenerateFlowFile, disabled: true}
  work: {type: PutFile, properties: {directory: "out/${weir.node}"}, terminate: [success]}
  other: {type: GenerateFlowFile, disabled: true}
  pass: {type: UpdateAttribute}
connections:
  - {from: source, to: work, loadBalance: roundRobin}
  - {from: other, to: pass}
  - {from: pass, to: work, loadBalance: {attribute: filename}, backPressure: {count: 5}}
`)
	server := f.nats(1, "")[0]
	url := "nats://" + server.address
	server.kill()
	a := f.node("a", url, "--flow", "../flow.yaml", "--start")
	a.awaitFinding("cannot be reached")
	server.start()
	await(t, "a has seeded the cluster after all", func() bool { return a.status().Processors["work"].State == engine.Running })
	b := f.node("b", url)
	a.upload("other->pass", 0, 20)
	owners := f.awaitWritten(20)

	server.kill()
	a.awaitFinding("cannot be reached")
	a.refuses(http.MethodPost, "flow/stop", "", http.StatusServiceUnavailable, "cannot be reached")
	a.stop(syscall.SIGKILL, -1)
	a.restart()
	a.upload("source->work", 20, 30)
	f.awaitWritten(30)
	for _, path := range f.list("*/out/*/[0-9]*") {
		must(0, os.Remove(path))
	}
	a.upload("other->pass", 0, 20)
	a.awaitFinding("work does not get all of its input, because NATS")
	await(t, "the outbox is full", func() bool { return a.status().Queues["pass->work"].Full })
	await(t, "what waits for b can be listed", func() bool {
		var outboxes []cluster.Outbox
		var page struct{ FlowFiles []struct{ Number int } }
		a.call(http.MethodGet, "cluster/outboxes", "", &outboxes)
		for _, o := range outboxes {
			if o.To == "b" && o.Connection == "pass->work" {
				a.call(http.MethodGet, "connections/"+neturl.PathEscape(o.Queue)+"/flowfiles", "", &page)
			}
		}
		return len(page.FlowFiles) > 0
	})

	// It comes back without its data, which the nodes give back.
	must(0, os.RemoveAll(filepath.Join(f.dir, server.name)))
	server.start()
	if again := f.awaitWritten(20); fmt.Sprint(again) != fmt.Sprint(owners) || len(countOf(owners)) != 2 {
		t.Errorf("the keys were on %v, and are on %v", owners, again)
	}
	await(t, "b sees a", func() bool { return len(b.inState(cluster.Active)) == 2 })
	b.patch("processors/work", `{"name": "Work"}`)
	await(t, "a has the edit", func() bool { return a.revision() == 2 })
	await(t, "only the single replica is left to say", func() bool { return len(a.status().Findings) == 1 })
}

func TestAFolderThatIsPutBackSendsNewFlowFilesAsNew(t *testing.T) {
	f := newFolder(t)
	f.write("flow.yaml", fmt.Sprintf(spreadFlow, "loadBalance: singleNode"))
	nodes := f.cluster(f.nats(1, ""), "a", "b")
	sender := nodes[1]
	sender.upload("source->work", 0, 3)
	if counts := countOf(f.awaitWritten(3)); counts["a"] != 3 {
		t.Fatalf("the nodes wrote %v", counts)
	}
	data, older := filepath.Join(sender.dir, ".weir"), filepath.Join(sender.dir, "older")
	sender.stop(syscall.SIGTERM, 0)
	must(0, os.CopyFS(older, os.DirFS(data)))
	sender.restart()
	sender.upload("source->work", 3, 6)
	f.awaitWritten(6)
	sender.stop(syscall.SIGTERM, 0)
	must(0, os.RemoveAll(data))
	must(0, os.Rename(older, data))
	sender.restart()
	sender.upload("source->work", 6, 9)
	f.awaitWritten(9)
}
