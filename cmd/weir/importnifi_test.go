package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func ordersGzipped() string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(must(os.ReadFile("testdata/orders.json"))))
	_ = w.Close()
	return packed.String()
}

func TestANiFiFlowIsReportedOnBeforeItIsAdded(t *testing.T) {
	f := serialFolder(t)
	f.write("flow.json.gz", ordersGzipped())
	f.write("in/a.txt", "an order")
	s := f.serve()
	b := openBrowser(t, s)
	b.dropFile(f.dir+"/flow.json.gz", spot{700, 700})
	for _, part := range []string{
		"header|4 processors, 6 connections, 1 group", ".picture .label|Night <b>shift</b>", ".picture .group|2 of 2 unsupported",
		`[data-entry="read"][data-status="partial"]|Shoe Size`, `[data-entry="write"]|Supported`, ".caution li|runs commands", ".caution li|127.0.0.1:1",
	} {
		b.sees("#import " + part)
	}
	b.screenshots("import-report")
	b.click(`[data-entry="post"] button`)
	b.sees(".picture " + node("post") + ".selected")
	b.screenshots("import-report-group")
	b.click(".picture .trail button|Orders")
	b.click(".picture " + node("read"))
	b.sees(`[data-entry="read"].selected`)
	b.press(kb.Escape)
	b.misses("#import")
	if status := s.status(); len(status.Processors) > 0 {
		t.Fatalf("the report has added %v", status.Processors)
	}

	b.dropFile(f.dir+"/flow.json.gz", spot{700, 700})
	b.fill(`#import [data-property="inputDirectory"]`, "in")
	b.fill(`#import [data-name="archive"]`, "out")
	b.fill(`#import [type="password"]`, "hidden-word")
	b.edits(func() { b.click("#import .primary|Import") })
	b.await(`!document.querySelector("#import input")`)
	for _, id := range []string{"read", "write"} {
		b.sees(node(id) + `[data-state="stopped"]`)
	}
	b.await(`getComputedStyle($(".label p")).fontSize === "24px" && $(".round").offsetWidth === 40`)
	b.screenshots("imported")
	text := s.yaml()
	if !strings.Contains(text, "inputDirectory: in") || !strings.Contains(text, "archive: out") || strings.Contains(text, "hidden-word") || f.read("in/a.txt") != "an order" {
		t.Errorf("the flow is\n%s", text)
	}

	// A second copy lies beside the first as one group, and one undo takes all of it back.
	b.dropFile(f.dir+"/flow.json.gz", b.at(node("read")))
	b.sees(`#import [name="asGroup"]:checked`)
	b.edits(func() { b.click("#import .primary|Add") })
	b.sees(node("imported") + ".selected|Orders")
	b.edits(func() { b.click(`[data-command="undo"]`) })
	if got := s.yaml(); got != text {
		t.Errorf("undo has left\n%s", got)
	}
}

func TestAFileThatIsNoFlowIsRefusedOnTheCanvas(t *testing.T) {
	f := serialFolder(t)
	b := openBrowser(t, f.serve())
	b.expect("422")
	for _, c := range [][3]string{
		{"data.csv", "a,b\n1,2\n", "data.csv is not a flow"},
		{"data.xml", "<orders/>", "this is no flow of NiFi's"},
		{"flow.json.gz", ordersGzipped()[:200], "cut short"},
	} {
		f.write(c[0], c[1])
		b.dropFile(f.dir+"/"+c[0], spot{700, 300})
		b.sees("#toast|" + c[2])
		b.misses("#import")
	}
}

func TestLinesKeepClearOfNodes(t *testing.T) {
	f := serialFolder(t)
	f.write("flow.yaml", `version: 1
processors:
  a: {type: Funnel, position: [0, 0]}
  b: {type: Funnel, position: [500, 300]}
  between: {type: Funnel, position: [250, -5]}
  c: {type: Funnel, position: [0, 300]}
connections: [{from: a, to: b}, {from: a, to: c}, {from: b, to: c}]`)
	b := openBrowser(t, f.serve("--flow", "flow.yaml"))
	b.await(`[...document.querySelectorAll("#edges .edge")].filter((line) => [...Array(90).keys()].every((i) => {
		const {x, y} = line.getPointAtLength(line.getTotalLength() * (i + 5) / 100);
		return !(x > 250 && x < 430 && y > -5 && y < 35) && y <= 340;
	})).length === 3`)
}
