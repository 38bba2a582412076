package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weirflow/weir/flow/cluster"
)

// natsProgram is the version that go.mod pins.
var natsProgram = sync.OnceValue(func() string {
	return strings.TrimSpace(string(must(exec.Command("go", "tool", "-n", "nats-server").Output())))
})

// freeAddress leaves a connection in TIME_WAIT, so that for a minute the kernel gives its port to nobody else.
func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	client := must(net.Dial("tcp", listener.Addr().String()))
	must(0, errors.Join(must(listener.Accept()).Close(), client.Close(), listener.Close()))
	return listener.Addr().String()
}

// A natsServer is a real one on loopback.
type natsServer struct {
	f                      folder
	name, address, monitor string
	running                *exec.Cmd
}

// nats starts servers with the settings that docs/cluster.md asks for, and any more.
func (f folder) nats(count int, settings string) (servers []*natsServer) {
	routes := make([]string, count)
	for i := range routes {
		routes[i] = freeAddress()
	}
	for i, route := range routes {
		s := &natsServer{f: f, name: fmt.Sprint("nats", i), address: freeAddress(), monitor: freeAddress()}
		config := fmt.Sprintf("server_name: %s\nlisten: %s\nhttp: %s\njetstream {store_dir: %[1]s, sync_interval: always}\n%[4]s\n", s.name, s.address, s.monitor, settings)
		if count > 1 {
			// A client that was told of the other servers would find its way around a relay.
			config += fmt.Sprintf("cluster {name: test, listen: %s, no_advertise: true, routes: [nats://%s]}\n", route, strings.Join(routes, ", nats://"))
		}
		f.write(s.name+".conf", config)
		f.t.Cleanup(s.kill)
		s.start()
		servers = append(servers, s)
	}
	for _, s := range servers {
		s.awaitHealth()
	}
	return servers
}

func (s *natsServer) start() {
	s.running = exec.Command(natsProgram(), "--config", s.name+".conf", "--log", s.name+".log")
	s.running.Dir = s.f.dir
	must(0, s.running.Start())
}

func (s *natsServer) awaitHealth() {
	await(s.f.t, s.name+" is healthy", func() bool {
		response, err := http.Get("http://" + s.monitor + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func (s *natsServer) kill() {
	_ = s.running.Process.Kill()
	_ = s.running.Wait()
}

// A relay is one node's network. While it is cut it holds all bytes back, and delivers them late.
type relay struct {
	net.Listener
	cable sync.RWMutex
}

// newRelay leads to the first of the servers that is up.
func newRelay(t testing.TB, servers []*natsServer) *relay {
	r := &relay{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	t.Cleanup(func() { _ = r.Close() })
	go func() {
		for near, err := r.Accept(); err == nil; near, err = r.Accept() {
			go r.connect(near, servers)
		}
	}()
	return r
}

func (r *relay) connect(near net.Conn, servers []*natsServer) {
	defer func() { _ = near.Close() }()
	for _, s := range servers {
		if far, err := net.Dial("tcp", s.address); err == nil {
			go r.pass(far, near)
			r.pass(near, far)
			return
		}
	}
}

func (r *relay) pass(to, from net.Conn) {
	defer func() { _ = to.Close() }()
	for bytes := make([]byte, 64<<10); ; {
		n, err := from.Read(bytes)
		r.awaitCable()
		if _, writeErr := to.Write(bytes[:n]); err != nil || writeErr != nil {
			return
		}
	}
}

func (r *relay) awaitCable() {
	r.cable.RLock()
	defer r.cable.RUnlock()
}

func (r *relay) cut() (mend func()) {
	r.cable.Lock()
	return r.cable.Unlock
}

// A member is a weir in a cluster. Its working directory is the folder of its name.
type member struct {
	*server
	folder
	name  string
	args  []string
	relay *relay
}

// node starts one that reaches NATS directly.
func (f folder) node(name, url string, args ...string) *member {
	f.t.Helper()
	n := &member{folder: folder{f.t, filepath.Join(f.dir, name)}, name: name, args: append([]string{"--cluster", url, "--node", name}, args...)}
	must(0, os.MkdirAll(n.dir, 0o700))
	n.restart()
	return n
}

// cluster starts nodes on flow.yaml, each behind a relay and with another NATS server as its first.
func (f folder) cluster(servers []*natsServer, names ...string) (nodes []*member) {
	f.t.Helper()
	for i, name := range names {
		first := i % len(servers)
		r := newRelay(f.t, slices.Concat(servers[first:], servers[:first]))
		nodes = append(nodes, f.node(name, "nats://"+r.Addr().String(), "--flow", "../flow.yaml", "--start"))
		nodes[i].relay = r
	}
	for _, n := range nodes {
		await(f.t, n.name+" sees all nodes, and has the flow", func() bool {
			return len(n.inState(cluster.Active)) == len(nodes) && len(n.status().Processors) > 0
		})
	}
	return nodes
}

// restart is for a node that has stopped.
func (n *member) restart() {
	t := n.t
	t.Helper()
	var s *server
	// This comes after the clean-up that ends the process.
	t.Cleanup(func() {
		if t.Failed() && s != nil {
			t.Logf("node %s said:\n%.6000s", n.name, &s.stderr)
		}
	})
	s = n.serve(n.args...)
	n.server = s
}

func (n *member) overview() (o cluster.Overview) {
	n.call(http.MethodGet, "cluster", "", &o)
	return o
}

// sees returns what a node knows of another, or of itself.
func (n *member) sees(other *member) cluster.NodeStatus {
	nodes := n.overview().Nodes
	if i := slices.IndexFunc(nodes, func(s cluster.NodeStatus) bool { return s.Name == other.name }); i >= 0 {
		return nodes[i]
	}
	return cluster.NodeStatus{}
}

func (n *member) inState(state cluster.State) []cluster.NodeStatus {
	return slices.DeleteFunc(n.overview().Nodes, func(s cluster.NodeStatus) bool { return s.State != state })
}

// awaitFinding waits until the diagnosis has a text.
func (n *member) awaitFinding(text string) {
	n.t.Helper()
	await(n.t, n.name+" says "+text, func() bool { return strings.Contains(fmt.Sprint(n.status().Findings), text) })
}

// awaitPrimary returns the node that says that it is the primary, and the others.
func awaitPrimary(t testing.TB, nodes ...*member) (primary *member, others []*member) {
	t.Helper()
	at := -1
	await(t, "there is a primary", func() bool {
		at = slices.IndexFunc(nodes, func(n *member) bool { return n.sees(n).IsPrimary })
		return at >= 0
	})
	return nodes[at], slices.Delete(slices.Clone(nodes), at, at+1)
}

// leaderOf returns the server whose loss a stream feels most.
func leaderOf(servers []*natsServer, stream string) *natsServer {
	var report struct {
		Accounts []struct {
			Streams []struct {
				Name    string
				Cluster struct{ Leader string }
			} `json:"stream_detail"`
		} `json:"account_details"`
	}
	response, err := http.Get("http://" + servers[0].monitor + "/jsz?streams=true")
	must(0, err)
	must(0, errors.Join(json.NewDecoder(response.Body).Decode(&report), response.Body.Close()))
	for _, s := range report.Accounts[0].Streams {
		if i := slices.IndexFunc(servers, func(server *natsServer) bool { return server.name == s.Cluster.Leader }); s.Name == stream && i >= 0 {
			return servers[i]
		}
	}
	return servers[0]
}
