package cluster

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/route"
)

// These tests stage the moments at which a process can die, which the tests in cmd/weir only hit by chance.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("still waiting until " + what)
		}
	}
}

// startNATS returns the URL of a server whose messages are small, so that little data takes several.
func startNATS(t *testing.T) string {
	t.Parallel()
	dir := t.TempDir()
	const config = `host: 127.0.0.1, port: -1, ports_file_dir: ".", max_payload: 64KB, jetstream: {store_dir: "."}`
	must(0, os.WriteFile(filepath.Join(dir, "conf"), []byte(config), 0o600))
	server := exec.Command(strings.TrimSpace(string(must(exec.Command("go", "tool", "-n", "nats-server").Output()))), "--config", "conf")
	server.Dir = dir
	must(0, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	var ports struct{ NATS []string }
	await(t, "NATS listens", func() bool {
		files := must(filepath.Glob(filepath.Join(dir, "*.ports")))
		return files != nil && json.Unmarshal(must(os.ReadFile(files[0])), &ports) == nil
	})
	return ports.NATS[0]
}

// A rig is a node with an engine that runs nothing. Its connection is in->out.
type rig struct {
	*Node
	t *testing.T
}

func newRig(t *testing.T, url, name string) rig { return newRigOn(t, url, name, disk.OS{}) }

func newRigOn(t *testing.T, url, name string, fs disk.FS) rig {
	r := must(repo.Open(t.TempDir(), repo.Options{FS: fs}))
	t.Cleanup(func() { _ = r.Close() })
	n := rig{must(Open(r, engine.New(r, engine.Options{MinFree: 1}), Config{Servers: url, Node: name})), t}
	t.Cleanup(n.broker.conn.Close)
	n.balance("roundRobin")
	await(t, "the streams are there", func() bool { return n.broker.setUp(t.Context()) == nil })
	must(0, n.takeSeat(t.Context()))
	return n
}

func (r rig) load(text string) {
	must(0, r.engine.Load(must(flow.Load("", []byte("version: 1\nprocessors: "+text), processors.NewRegistry(route.Funnel()), nil))))
}

func (r rig) balance(how string) {
	r.load("{in: {type: Funnel}, out: {type: Funnel}}\nconnections: [{from: in, to: out, loadBalance: " + how + "}]")
}

const connection = "in->out"

// background runs one of a node's loops until stop is called.
func (r rig) background(loop func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { loop(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

func (r rig) file(content string) (f flowfile.FlowFile) {
	w := r.repo.Content().Create()
	must(io.WriteString(w, content))
	f.Content = must(w.Finish())
	f.Set(flowfile.UUID, newID())
	return f
}

func (r rig) add(q *repo.Queue, contents ...string) {
	for _, content := range contents {
		f := r.file(content)
		must(0, r.repo.Update(func(c *repo.Commit) { c.Add(q, repo.Entry{FlowFile: f}) }))
	}
}

// contents lists what a queue holds, with spaces between.
func (r rig) contents(queue string) string {
	var all []string
	must(0, r.sync())
	for e, err := range r.repo.Queue(queue).All() {
		content := must(r.repo.Content().Read(must(e, err).FlowFile.Content))
		all = append(all, string(must(io.ReadAll(content))))
		must(0, content.Close())
	}
	return strings.Join(all, " ")
}

func (r rig) stored(stream string) uint64 {
	return must(r.broker.js.Stream(r.t.Context(), stream)).CachedInfo().State.Msgs
}
