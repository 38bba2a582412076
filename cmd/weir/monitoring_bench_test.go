package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// hopsFlow passes what its first processor puts out through ten UpdateAttribute, and on to the last.
func hopsFlow(first, relationship, last string) string {
	text := "version: 1\nprocessors:\n" + first + "  p11: " + last + "\n"
	for n := 1; n <= 10; n++ {
		text += fmt.Sprintf("  p%d: {type: UpdateAttribute, dynamic: {step: %[1]d}}\n", n)
	}
	text += "connections:\n  - {from: p0, relationships: [" + relationship + "], to: p1}\n"
	for n := 1; n <= 10; n++ {
		text += fmt.Sprintf("  - {from: p%d, to: p%d}\n", n, n+1)
	}
	return text
}

func (s *server) page(path string) string {
	status, text := s.send(http.MethodGet, path, "")
	if status != http.StatusOK {
		s.t.Errorf("%s gave %s", path, text)
	}
	return text
}

// BenchmarkBrowsing opens pages on a server that has a million FlowFiles queued, each after
// ten steps. It gives the slowest time of each, and the multiple of that with a thousand.
func BenchmarkBrowsing(b *testing.B) {
	small, large := browse(b, 1), browse(b, 1000)
	for b.Loop() {
	}
	b.ReportMetric(0, "ns/op")
	for name, took := range large {
		b.ReportMetric(took.Seconds()*1000, "ms-"+name)
		b.ReportMetric(float64(took)/float64(small[name]), "x-small-"+name)
	}
}

func browse(b *testing.B, thousands int) map[string]time.Duration {
	f := serialFolder(b)
	for n := range thousands {
		f.write(fmt.Sprintf("in/%d.txt", n), strings.Repeat("a line of some length\n", 1000))
	}
	text := hopsFlow("  read: {type: GetFile, properties: {inputDirectory: in}}\n  p0: {type: SplitText, properties: {lineSplitCount: 1}, terminate: original}\n",
		"splits", "{type: LogAttribute, terminate: success, disabled: true}")
	f.write("flow.yaml", strings.Replace(text, "to: p11}", "to: p11, backPressure: {count: 2000000}}", 1)+"  - {from: read, to: p0}\n")
	s := f.serve("--flow", "flow.yaml", "--start")
	defer s.Process.Kill() //nolint:errcheck // It must only not disturb the next.
	for step := 1; step <= thousands; step++ {
		await(b, "all is queued", func() bool { return s.status().Queues["p10->p11"].Count >= int64(step)*1000 })
	}
	var first struct {
		FlowFiles []struct {
			Attributes map[string]string
			Event      int
		}
	}
	s.call(http.MethodGet, "connections/p10->p11/flowfiles?limit=1", "", &first)
	oldest, times := first.FlowFiles[0], map[string]time.Duration{}
	for _, page := range []struct{ name, path, shows string }{
		{"queue", "connections/p10->p11", "Lineage"},
		{"queue", fmt.Sprint("connections/p10->p11?after=", thousands*900), "Lineage"},
		{"lineage", fmt.Sprint("lineage/", oldest.Event), "Received"},
		{"lineage", "lineage/1", "p10"},
		{"lineage", fmt.Sprint("lineage/", thousands*5500), "p10"},
		{"search", "provenance?processor=p3", "<table"},
		{"search", "provenance?uuid=" + oldest.Attributes["uuid"], "<table"},
		{"search", "provenance?filename=0.txt&type=receive", "<table"},
		{"search", "provenance?attribute=fragment.index%3D77", "<table"},
		{"search", "provenance?filename=none", "No event"},
		{"wildcard", "provenance?filename=none*", "No event"},
	} {
		began := time.Now()
		for path := page.path; ; {
			got := s.page("/parts/" + path)
			if rest := regexp.MustCompile(`data-continue="([^"]*)"`).FindStringSubmatch(got); rest != nil {
				path = strings.ReplaceAll(rest[1], "&amp;", "&")
				continue
			} else if !strings.Contains(got, page.shows) {
				b.Errorf("%s lacks %s", page.path, page.shows)
			}
			break
		}
		times[page.name] = max(times[page.name], time.Since(began))
	}
	return times
}

// BenchmarkDashboards compares the throughput of a busy flow with and without fifty open
// overviews, of which one never reads. The spans alternate, so that a drift cancels out.
func BenchmarkDashboards(b *testing.B) {
	f := serialFolder(b)
	f.write("flow.yaml", hopsFlow("  p0: {type: GenerateFlowFile, schedule: {every: 0s}, properties: {batchSize: 1000, customText: x}}\n", "success", "{type: UpdateAttribute, terminate: success}"))
	s := f.serve("--flow", "flow.yaml", "--start")
	moved := func() float64 {
		before := s.status().Processors["p11"].In
		time.Sleep(5 * time.Second)
		return float64(s.status().Processors["p11"].In - before)
	}
	moved()
	var alone, watched float64
	for b.Loop() {
		alone += moved()
		closeAll := s.openDashboards(50)
		watched += moved() + moved()
		closeAll()
		alone += moved()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(watched/alone, "x-unwatched")
}

// openDashboards asks for what the overview's script does.
func (s *server) openDashboards(count int) (closeAll func()) {
	sampled := regexp.MustCompile(`"sampled":\d+`)
	var readers sync.WaitGroup
	var conns []*websocket.Conn
	for n := range count {
		conn, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(s.base, "http")+"/api/v1/live", http.Header{"Authorization": {"Bearer " + token}})
		conns = append(conns, must(conn, err))
		if _ = response.Body.Close(); n == 0 {
			continue
		}
		readers.Go(func() {
			for last := ""; ; {
				_, message, err := conn.ReadMessage()
				if err != nil {
					return
				} else if now := string(sampled.Find(message)); now != last {
					last = now
					s.page("/api/v1/sparklines")
					s.page("/api/v1/charts")
				}
			}
		})
	}
	return func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
		readers.Wait()
	}
}
