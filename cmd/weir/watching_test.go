package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weirflow/weir/flow/cluster"
)

// In watchedFlow, what is uploaded into read->convert stays on its node, and fails there unless it is a number. Nothing gets past keep.
const watchedFlow = `version: 1
name: Prices
processors:
  read: {type: GetFile, properties: {inputDirectory: .}, disabled: true}
  convert:
    type: ConvertRecord
    properties:
      recordReader:
        type: CSVReader
        properties: {schemaText: '{"type": "record", "name": "r", "fields": [{"name": "price", "type": "double"}]}'}
      recordWriter: {type: JsonRecordSetWriter}
  keep: {type: UpdateAttribute, disabled: true}
  write: {type: PutFile, properties: {directory: out}, terminate: [success], disabled: true}
connections:
  - {from: read, to: convert}
  - {from: convert, to: keep, loadBalance: {attribute: filename}}
  - {from: keep, to: write}
`

const (
	goodPrice, badPrice, badQuote = "price\n1\n", "price\nconfidential\n", "price\n\"1"
	balanced                      = "convert->keep"
)

func watchedCluster(f folder, names ...string) (*natsServer, []*member) {
	f.write("flow.yaml", watchedFlow)
	servers := f.nats(1, "")
	return servers[0], f.cluster(servers, names...)
}

func (n *member) uploadMany(connection, content string, count int) {
	for i := range count {
		n.call(http.MethodPost, fmt.Sprintf("connections/%s/flowfiles?filename=%s%d.csv", connection, n.name, i), content, nil)
	}
}

func (n *member) awaitPage(path string, texts ...string) {
	n.t.Helper()
	for _, text := range texts {
		await(n.t, n.name+" has "+text+" in "+path, func() bool {
			_, page := n.send(http.MethodGet, "/"+path, "")
			return strings.Contains(page, text)
		})
	}
}

// affects checks how many FlowFiles a request reaches, and which nodes it misses.
func (n *member) affects(line, want string) {
	n.t.Helper()
	var answer struct {
		Count  int
		Missed []cluster.Missed
	}
	method, path, _ := strings.Cut(line, " ")
	if n.call(method, path, "", &answer); fmt.Sprint(answer.Count, answer.Missed) != want {
		n.t.Fatalf("%s gave %+v, want %s", line, answer, want)
	}
}

func TestWholeQueuesAreDroppedAndReplayedOnEveryNode(t *testing.T) {
	f := newFolder(t)
	_, nodes := watchedCluster(f, "a", "b")
	a, b := nodes[0], nodes[1]
	awaitQuarantined := func(count int64) {
		t.Helper()
		await(t, fmt.Sprint(count, " are in quarantine"), func() bool { return a.status().Processors["convert"].Quarantined == count })
	}
	a.uploadMany("read->convert", badPrice, 1)
	b.uploadMany("read->convert", badPrice, 2)
	b.uploadMany("read->convert", badQuote, 4)
	awaitQuarantined(7)
	a.awaitPage("metrics", `weir_processor_quarantined_flowfiles{processor="convert"} 1`, "weir_cluster_connected 1", `weir_cluster_nodes{state="active"} 2`)
	primary, others := awaitPrimary(t, nodes...)
	primary.awaitPage("metrics", "weir_cluster_primary 1")
	others[0].awaitPage("metrics", "weir_cluster_primary 0")

	const quarantine = "processors/convert/quarantine"
	var own struct{ Groups []struct{ Reason string } }
	a.call(http.MethodGet, quarantine, "", &own)
	alike := "?reason=" + url.QueryEscape(own.Groups[0].Reason)
	a.awaitPage("parts/quarantine", "7 FlowFiles", "3 FlowFiles,", "4 FlowFiles,")
	a.awaitPage("parts/"+quarantine+"/nodes"+alike, "1 on a", "2 on b", b.base+"/"+quarantine+alike)
	a.affects("POST "+quarantine+"/replay"+alike, "3 []")
	await(t, "they have failed again", func() bool { return a.status().Processors["convert"].Failed == 10 })
	a.affects("DELETE "+quarantine+alike, "3 []")
	a.affects("POST "+quarantine+"/replay", "4 []")
	await(t, "they have failed again", func() bool { return a.status().Processors["convert"].Failed == 14 })
	a.affects("DELETE "+quarantine, "4 []")
	awaitQuarantined(0)
	b.awaitPage("api/v1/events?type=DROP", "dropped from quarantine/convert by ")

	a.uploadMany("keep->write", goodPrice, 1)
	b.uploadMany("keep->write", goodPrice, 2)
	b.affects("DELETE connections/keep->write/flowfiles", "3 []")
	b.uploadMany("keep->write", goodPrice, 2)
	a.call(http.MethodPost, "flow/delete", `{"revision": 1, "connections": ["keep->write"], "confirmed": true}`, nil)
	await(t, "the queue is an orphan", func() bool { return a.status().Queues["keep->write"].Orphaned })
	a.affects("DELETE orphans/keep->write", "2 []")

	b.stop(syscall.SIGTERM, 0)
	a.awaitFinding("node b is down")
	a.uploadMany("read->convert", badPrice, 1)
	awaitQuarantined(1)
	a.affects("DELETE "+quarantine, "1 [{b it is down}]")
	a.awaitPage("api/v1/audit", "1 FlowFile, on all nodes but b")
}

func TestTheCommandLineDrainsResumesRebalancesAndRemoves(t *testing.T) {
	f := newFolder(t)
	_, nodes := watchedCluster(f, "a", "b")
	a, b := nodes[0], nodes[1]
	run := func(args string, status int, texts ...string) string {
		t.Helper()
		return f.run("cluster "+args+" --url "+a.base, status, texts...)
	}
	a.uploadMany(balanced, goodPrice, 8)
	await(t, "both nodes have their share", func() bool { return a.sees(b).Queued > 0 && b.status().Queues[balanced].Crossing == 0 })
	a.awaitPage("metrics", `weir_connection_crossing_flowfiles{connection="convert->keep"} 0`)
	run("status", 0, "Partitions", "active", b.base, "Warning: NATS keeps only one copy")
	run("drain bb", 2, `no node "bb"`)
	run("drain", 2, "the name of one node")
	run("remove b", 1, "Node b is up")

	run("drain b", 0, "Node b is drained, and can be stopped")
	var o cluster.Overview
	must(0, json.Unmarshal([]byte(run("status --json", 0)), &o))
	if o.Nodes[1].State != cluster.Drained || o.Nodes[1].Queued != 0 {
		t.Errorf("after the drain: %+v", o.Nodes[1])
	}
	run("drain a", 1, "No other node is up")
	run("resume b", 0, "Node b takes work")
	run("rebalance", 0, "Moved 4 partitions")

	t.Cleanup(b.relay.cut())
	a.call(http.MethodPost, "cluster/nodes/b/drain", "", nil)
	run("drain b --timeout 1s", 1, "node b is not drained yet: ", "The drain goes on")
	b.stop(syscall.SIGKILL, -1)
	a.awaitFinding("node b is down")
	run("status", 0, "down", "Node b was last heard at")
	run("remove b", 0, "Removed node b")
	if left := a.overview().Nodes; len(left) != 1 {
		t.Errorf("after the removal: %+v", left)
	}
	f.run("cluster status --url "+f.serve().base, 2, "started without --cluster")
}

func TestAClusterIsWatchedAndRunFromTheBrowser(t *testing.T) {
	f := serialFolder(t)
	nats, nodes := watchedCluster(f, "alder", "birch", "cedar")
	alder, birch, cedar := nodes[0], nodes[1], nodes[2]
	alder.addUser("vera", "viewer")
	alder.uploadMany("read->convert", goodPrice, 30)
	alder.uploadMany("read->convert", badPrice, 1)
	birch.uploadMany("read->convert", badPrice, 2)
	birch.uploadMany("read->convert", badQuote, 1)
	b := openBrowser(t, birch.server)
	b.do(chromedp.Navigate(alder.link))
	b.sees(".this-node|alder")
	b.sees(queue(balanced) + "|30")
	b.sees("#findings|On alder, convert has 1 FlowFile in quarantine")
	b.screenshots("cluster-canvas")
	b.click(".sections a|Overview")
	b.sees(`[data-tile="quarantined"]|4`)
	b.sees(`[data-tile="memory"]|Memory on alder`)
	b.screenshots("cluster-overview")
	b.click(".sections a|Quarantine")
	b.sees(".failures h2|4 FlowFiles")
	b.sees(".failures article .spread a|2 on birch")
	b.screenshots("cluster-quarantine")

	b.do(chromedp.Navigate(alder.base + "/provenance?type=SEND"))
	b.sees("#results a|Node birch")
	b.screenshots("cluster-provenance")
	b.click(`#results tr:has(a[href^="` + birch.base + `/"]) th a`)
	b.sees("#graph a|To node birch")
	b.sees("#step a|Follow it on node birch")
	b.screenshots("cluster-lineage")
	replay := func() {
		b.click("#step button|Replay")
		b.click("#prompt .primary")
		b.sees("#toast|It is queued again")
	}
	replay()
	b.click("#graph a|Later steps on birch")
	b.sees(".this-node|birch")
	b.click("#results th a")
	b.sees("#graph a|Earlier steps on alder")
	replay()

	row := func(n *member) string { return fmt.Sprintf("[data-node=%q]", n.name) }
	b.click(".this-node")
	b.click("#node-menu a|alder")
	b.sees(".this-node|alder")
	b.click(".sections a|Cluster")
	b.sees(row(alder) + "|you are here")
	b.sees("#members .tag|primary")
	b.fill("#filter", "bir")
	b.misses(row(alder))
	b.fill("#filter", "")
	b.sees("#nats|only one copy")
	b.click(row(birch) + " [data-expand]")
	b.sees(row(birch) + " .holdings a|Quarantine of convert")
	b.screenshots("cluster")

	cedar.stop(syscall.SIGTERM, 0)
	b.sees(row(cedar) + " .notes|Last heard at")
	alder.uploadMany(balanced, goodPrice, 30)
	b.sees(row(alder) + " .problem|node cedar is down")
	b.screenshots("cluster-down")
	b.click(row(birch) + " button|Drain")
	b.sees("#prompt|dedup history")
	b.screenshots("cluster-drain")
	b.click("#prompt .primary")
	b.sees(row(birch) + "|Drained: it can be stopped")
	b.screenshots("cluster-drained")
	b.click(row(birch) + " button|Resume")
	b.sees(row(birch) + " .tag|active")
	b.click("button|Rebalance")
	b.click("#prompt .primary")
	b.sees("#toast|Moved")

	b.click(row(alder) + " [data-expand]")
	b.click(row(alder) + " .holdings a|convert → keep")
	b.sees("#spread|What cedar may hold")
	b.screenshots("cluster-queue")
	b.click("main header button|Empty the queue")
	b.click("#prompt .primary")
	b.sees("#toast|Missed cedar: it is down")
	b.screenshots("cluster-missed")
	b.click("#toast button")
	b.click(row(cedar) + " button|Remove")
	b.sees("#prompt|The cluster loses")
	b.click("#prompt .primary")
	b.misses(row(cedar))

	b.click(".sections a|Datasets")
	b.misses("#outage|NATS")
	nats.kill()
	b.sees("#outage|cannot be reached")
	alder.uploadMany(balanced, goodPrice, 30)
	b.do(chromedp.Navigate(alder.base + "/connections/" + balanced))
	// What arrives above the listing moves it.
	settled := func() {
		for _, selector := range []string{"#findings li|NATS", "#spread li", "#charts[data-shown]"} {
			b.sees(selector)
		}
	}
	settled()
	b.click("#listing nav a|waiting to cross to birch")
	b.sees(`#listing [aria-current="true"]|waiting`)
	settled()
	b.screenshots("cluster-crossing")
	b.click("#listing th a")
	b.sees(".content .data|1")
	b.click(".sections a|Flow")
	b.await("document.body.dataset.revision")
	b.expect("503")
	b.click(`[data-command="stopAll"]`)
	b.sees("#toast|NATS at")
	b.screenshots("cluster-outage")
	b.doubleClick(node("keep") + " h2")
	b.click(`#sheet [data-tab="general"]`)
	b.fill(`#sheet [data-key="name"] :is(input, textarea)`, "Hold")
	b.click("#sheet footer .primary")
	b.sees("#sheet|NATS at")

	b.do(chromedp.Navigate(alder.base + "/cluster"))
	b.logInAs("vera")
	b.click(".sections a|Cluster")
	b.sees(row(birch) + " .tag|unknown")
	b.screenshots("cluster-cut-off")
	nats.start()
	b.sees(row(birch) + " .tag|active")
	b.misses("#outage|NATS")
	b.click(row(alder) + " [data-expand]")
	b.sees(row(alder) + " .holdings|Quarantine of convert")
	b.misses("[data-act]")
	b.await(`!document.body.innerHTML.includes("confidential")`)
}
