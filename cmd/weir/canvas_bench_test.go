package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// chains returns a flow of 1,000 processors in rows of 25, with no positions.
func chains() string {
	var processors, connections strings.Builder
	for n := range 1000 {
		settings := "type: ConvertRecord"
		switch n % 25 {
		case 0:
			settings = "type: GenerateFlowFile"
		case 24:
			settings += ", terminate: success"
		}
		if fmt.Fprintf(&processors, "  p%d: {%s}\n", n, settings); n%25 > 0 {
			fmt.Fprintf(&connections, "  - {from: p%d, to: p%d}\n", n-1, n)
		}
	}
	return "version: 1\nprocessors:\n" + processors.String() + "connections:\n" + connections.String()
}

// BenchmarkCanvas opens a flow of 1,000 nodes and drags one, with all of them in
// view and at full size. Beside each frame rate stands its share of the idle page's.
func BenchmarkCanvas(b *testing.B) {
	_, s := serveFlow(b, chains())
	tab := openBrowser(b, s)
	const countFrames = `(window.frames2s = new Promise((done) => { let n = 0; const end = performance.now() + 2000;
		const tick = () => (performance.now() < end ? (n++, requestAnimationFrame(tick)) : done(n / 2)); tick(); }), true)`
	rate := func(during func()) float64 {
		must(look[bool](tab, countFrames))
		during()
		return must(look[float64](tab, "window.frames2s"))
	}
	drag := func() {
		held := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1), chromedp.ButtonModifiers(chromedp.ModifierAlt)}
		p := tab.at(node("p512"))
		tab.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, p.X, p.Y, held...))
		for n, end := 0, time.Now().Add(2*time.Second); time.Now().Before(end); n++ {
			tab.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, p.X+float64(10+n%60*3), p.Y+float64(n%40*3), held...))
		}
		tab.edits(func() { tab.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, p.X, p.Y, held...)) })
	}
	var opened float64
	for b.Loop() {
		tab.do(chromedp.Navigate(s.base))
		tab.await(`document.querySelectorAll(".node[data-state]").length === 1000`)
		opened = max(opened, must(look[float64](tab, "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))")))
	}
	idle, far := rate(func() {}), rate(drag)
	tab.press("f", ctrl)
	tab.sees("#picker")
	tab.press("p512\r")
	tab.misses(".world.far")
	near := rate(drag)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(opened/1000, "s-to-open")
	b.ReportMetric(far, "fps-all-in-view")
	b.ReportMetric(near, "fps-full-size")
	b.ReportMetric(min(far, near)/idle, "x-idle-fps")
}
