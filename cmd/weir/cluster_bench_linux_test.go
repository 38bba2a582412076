package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// direct starts nodes on flow.yaml, with nothing between them and NATS.
func (f folder) direct(servers []*natsServer, names ...string) (nodes []*member) {
	for i, name := range names {
		nodes = append(nodes, f.node(name, "nats://"+servers[i%len(servers)].address, "--flow", "../flow.yaml"))
	}
	return nodes
}

// rawMessages publishes to a work queue as fast as it takes them, while a consumer on another server acknowledges each. It returns the seconds.
func rawMessages(from, to jetstream.JetStream, replicas, count, size int) float64 {
	ctx, payload := context.Background(), make([]byte, size)
	stream := must(to.CreateStream(ctx, jetstream.StreamConfig{Name: "raw", Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, Replicas: replicas}))
	defer func() { must(0, to.DeleteStream(ctx, "raw")) }()
	window := min(4000, 32<<20/size)
	messages := must(must(stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "raw", MaxAckPending: window})).Messages(jetstream.PullMaxMessages(min(window, 500))))
	defer messages.Stop()
	must(rand.Read(payload))
	syscall.Sync()
	start, pending := time.Now(), make(chan jetstream.PubAckFuture, window)
	go func() {
		defer close(pending)
		for range count {
			pending <- must(from.PublishAsync("raw", payload))
		}
	}()
	go func() {
		for future := range pending {
			select {
			case <-future.Ok():
			case err := <-future.Err():
				panic(err)
			}
		}
	}()
	for range count {
		must(0, must(messages.Next()).Ack())
	}
	return time.Since(start).Seconds()
}

// rawObjects puts objects while those before are read on another server, thrown away and deleted. It returns the seconds.
func rawObjects(from, to jetstream.JetStream, replicas, count, size int) float64 {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	sender, payload := must(from.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "raw", Replicas: replicas})), make([]byte, size)
	defer func() { must(0, from.DeleteObjectStore(ctx, "raw")) }()
	receiver, stored := must(to.ObjectStore(ctx, "raw")), make(chan string, 2)
	must(rand.Read(payload))
	syscall.Sync()
	start := time.Now()
	go func() {
		defer close(stored)
		for i := range count {
			meta := jetstream.ObjectMeta{Name: strconv.Itoa(i), Opts: &jetstream.ObjectMetaOptions{ChunkSize: 512 << 10}}
			stored <- must(sender.Put(ctx, meta, bytes.NewReader(payload))).Name
		}
	}()
	for name := range stored {
		object, err := receiver.Get(ctx, name)
		for err != nil {
			// A replica may not have it yet.
			object, err = receiver.Get(ctx, name)
		}
		if must(io.Copy(io.Discard, object)) != int64(size) {
			panic("an object is cut short")
		}
		must(0, receiver.Delete(ctx, name))
	}
	return time.Since(start).Seconds()
}

// BenchmarkCrossing times FlowFiles that are queued on one node until they are durable on another, in turn with JetStream alone.
// NATS is at its safest, or at its fastest.
func BenchmarkCrossing(b *testing.B) {
	const unsynced = "jetstream {store_dir: nats0}"
	for _, c := range []struct {
		name                 string
		count, size, servers int
		settings             string
	}{
		{"1KB/durable", 300_000, 1 << 10, 3, ""}, {"100MB/durable", 8, 100 << 20, 3, ""},
		{"1KB/unsynced", 300_000, 1 << 10, 1, unsynced}, {"100MB/unsynced", 8, 100 << 20, 1, unsynced},
	} {
		b.Run(c.name, func(b *testing.B) {
			f, all := serialFolder(b), figures{}
			f.write("flow.yaml", fmt.Sprintf(`version: 1
processors:
  make: {type: GenerateFlowFile, properties: {batchSize: %d, fileSize: %d B, dataFormat: Binary, uniqueFlowFiles: true}}
  gate: {type: UpdateAttribute}
  end: {type: UpdateAttribute, terminate: success}
connections:
  - {from: make, to: gate}
  - {from: gate, to: end, loadBalance: singleNode}`, c.count, c.size))
			servers := f.nats(c.servers, c.settings)
			nodes := f.direct(servers, "a", "b")
			sender, receiver := nodes[0], nodes[1]
			arrived := func() int { return int(sender.status().Processors["end"].In) }
			sender.call(http.MethodPost, "processors/end/start", "", nil)
			sender.call(http.MethodPost, "connections/gate->end/flowfiles", "first", nil)
			await(b, "the single node is chosen", func() bool { return arrived() == 1 })
			if sender.sees(sender).Partitions > 0 {
				sender, receiver = receiver, sender
			}
			var clients [2]jetstream.JetStream
			for i := range clients {
				conn := must(nats.Connect(servers[i%c.servers].address))
				defer conn.Close()
				clients[i] = must(jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(10_000)))
			}
			for b.Loop() {
				before := arrived()
				sender.call(http.MethodPost, "processors/gate/stop", "", nil)
				await(b, "the gate is shut", func() bool { return sender.status().Processors["gate"].State == "stopped" })
				sender.call(http.MethodPost, "processors/make/run-once", "", nil)
				await(b, "the FlowFiles are made", func() bool { return sender.status().Queues["make->gate"].Count == int64(c.count) })
				// A listing waits until they are durable.
				sender.call(http.MethodGet, "connections/make->gate/flowfiles?limit=1", "", nil)
				syscall.Sync()
				start := time.Now()
				sender.call(http.MethodPost, "processors/gate/start", "", nil)
				for arrived() < before+c.count {
					time.Sleep(50 * time.Millisecond)
				}
				receiver.call(http.MethodGet, "connections/gate->end/flowfiles?limit=1", "", nil)
				rate := float64(c.count) / time.Since(start).Seconds()
				if there := receiver.sees(receiver).Processors["end"].In; int(there) != before+c.count {
					b.Fatalf("%d of %d have crossed", there, before+c.count)
				}
				all.add("flowfiles/s", rate)
				all.add("MB/s", rate*float64(c.size)/(1<<20))
				if c.size > 1<<20 {
					all.add("x-jetstream", rate*rawObjects(clients[0], clients[1], c.servers, c.count, c.size)/float64(c.count))
					continue
				}
				const singly, packed = 60_000, 900
				all.add("x-jetstream", rate*rawMessages(clients[0], clients[1], c.servers, singly, c.size)/singly)
				all.add("x-jetstream-packed", rate*rawMessages(clients[0], clients[1], c.servers, c.count/packed, c.size*packed)/float64(c.count/packed*packed))
			}
			all.report(b)
		})
	}
}

// BenchmarkNodes has a processor wait 20 ms for each FlowFile, on one server without a cluster and then on several nodes.
func BenchmarkNodes(b *testing.B) {
	for _, names := range []string{"abc", "abcdefghij"} {
		b.Run(strconv.Itoa(len(names)), func(b *testing.B) { shareWork(b, strings.Split(names, "")) })
	}
}

func shareWork(b *testing.B, names []string) {
	count := 200 * int64(len(names))
	var served atomic.Int64
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		time.Sleep(20 * time.Millisecond)
		served.Add(1)
	}))
	defer slow.Close()
	f, all := serialFolder(b), figures{}
	f.write("flow.yaml", fmt.Sprintf(`version: 1
processors:
  make: {type: GenerateFlowFile, properties: {batchSize: %d, fileSize: 1 KB}}
  work: {type: InvokeHTTP, properties: {httpUrl: %q}, terminate: [original, response, retry, no retry, failure]}
connections: [{from: make, to: work, loadBalance: roundRobin}]`, count, slow.URL))
	alone, first := f.serve("--flow", "flow.yaml"), f.direct(f.nats(3, ""), names...)[0].server
	seconds := func(s *server) float64 {
		s.call(http.MethodPost, "processors/work/start", "", nil)
		served.Store(0)
		start := time.Now()
		s.call(http.MethodPost, "processors/make/run-once", "", nil)
		await(b, "all are served", func() bool { return served.Load() == count })
		return time.Since(start).Seconds()
	}
	for b.Loop() {
		one, several := seconds(alone), seconds(first)
		all.add("flowfiles/s", float64(count)/several)
		all.add("x-one-node", one/several)
	}
	all.report(b)
}

// BenchmarkPrimary has a primaryOnly GetFile take one file with each commit, on a server without a cluster and then in one.
func BenchmarkPrimary(b *testing.B) {
	const count = 300
	f, all := serialFolder(b), figures{}
	f.write("flow.yaml", fmt.Sprintf(`version: 1
processors:
  read: {type: GetFile, primaryOnly: true, properties: {inputDirectory: %q, batchSize: 1}}
  end: {type: UpdateAttribute, terminate: success}
connections: [{from: read, to: end}]`, f.dir+"/in"))
	alone, node := f.serve("--flow", "flow.yaml"), f.direct(f.nats(3, ""), "a")[0]
	awaitPrimary(b, node)
	seconds := func(s *server) float64 {
		for i := range count {
			f.write(fmt.Sprint("in/", i), "a line")
		}
		start := time.Now()
		s.post("flow/start")
		await(b, "all are taken", func() bool { return len(f.list("in/*")) == 0 })
		took := time.Since(start).Seconds()
		s.post("flow/stop")
		await(b, "it has stopped", func() bool { return s.status().Processors["read"].State == "stopped" })
		return took
	}
	for b.Loop() {
		without, with := seconds(alone), seconds(node.server)
		all.add("commits/s", count/with)
		all.add("x-no-cluster", without/with)
	}
	all.report(b)
}

// BenchmarkTakeover times from the kill of the primary until another has committed with its state.
func BenchmarkTakeover(b *testing.B) {
	b.Run("alone", func(b *testing.B) { takeover(b, false) })
	b.Run("with-the-NATS-leader", func(b *testing.B) { takeover(b, true) })
}

func takeover(b *testing.B, withLeader bool) {
	f, all := serialFolder(b), figures{}
	f.write("flow.yaml", numberingFlow)
	f.feed()
	servers := f.nats(3, "")
	nodes := f.cluster(servers, "a", "b", "c")
	for b.Loop() {
		primary, others := awaitPrimary(b, nodes...)
		read := func() (sum int64) {
			for _, n := range others {
				sum += n.sees(n).Processors["read"].Out
			}
			return sum
		}
		await(b, "the primary works", func() bool { return primary.sees(primary).Processors["read"].Out > 0 })
		before, leader, start := read(), leaderOf(servers, "weir_control"), time.Now()
		if primary.stop(syscall.SIGKILL, -1); withLeader {
			leader.kill()
		}
		await(b, "another has taken over", func() bool { return read() > before })
		all.add("peak-seconds", time.Since(start).Seconds())
		if withLeader {
			leader.start()
			leader.awaitHealth()
		}
		primary.restart()
	}
	all.report(b)
}
