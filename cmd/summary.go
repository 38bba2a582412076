package cmd

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/processors"
)

func printSummary(out io.Writer, plan *flow.Plan, status engine.Status, took time.Duration) {
	amount := func(n, bytes int64) string {
		if n == 0 {
			return "-"
		}
		return fmt.Sprintf("%s (%s)", humanize.Comma(n), processors.Size(bytes))
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "PROCESSOR\tTYPE\tIN\tOUT\tFAILED")
	for _, step := range plan.Steps {
		p := status.Processors[step.Definition.ID]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", step.Definition.ID, step.Type.Type, amount(p.In, p.BytesIn), amount(p.Out, p.BytesOut), humanize.Comma(p.Failed))
	}
	_ = table.Flush()
	printCounters(out, plan, status)
	fmt.Fprintf(out, "\nRan for %s.", took.Round(time.Millisecond))
	if n := quarantined(status); n > 0 {
		fmt.Fprintf(out, " The quarantine holds %s.", count(n, "FlowFile"))
	}
	for _, l := range plan.Links {
		if n := status.Queues[l.ID].Expired; n > 0 {
			fmt.Fprintf(out, " %s expired in %s.", count(n, "FlowFile"), l.ID)
		}
		if n := status.Queues[l.ID].Count; n > 0 && l.To.IsDeadEnd() {
			fmt.Fprintf(out, "\n%s leads nowhere, and holds %s.", l.ID, count(n, "FlowFile"))
		}
	}
	fmt.Fprintln(out)
}

func printCounters(out io.Writer, plan *flow.Plan, status engine.Status) {
	table, heading := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), "\nPROCESSOR\tCOUNTER\tVALUE\n"
	for _, step := range plan.Steps {
		counters := status.Processors[step.Definition.ID].Counters
		for _, name := range slices.Sorted(maps.Keys(counters)) {
			shown := name
			// A name can come from the data, and must not steer the terminal.
			if quoted := strconv.Quote(name); name == "" || quoted != `"`+name+`"` {
				shown = quoted
			}
			fmt.Fprintf(table, "%s%s\t%s\t%s\n", heading, step.Definition.ID, shown, humanize.Comma(counters[name]))
			heading = ""
		}
	}
	_ = table.Flush()
}

func quarantined(status engine.Status) (n int64) {
	for _, p := range status.Processors {
		n += p.Quarantined
	}
	return n
}

// A progress keeps one line of figures below the log, if that goes to a terminal.
type progress struct {
	out        io.Writer
	isTerminal bool
	mu         sync.Mutex
	line       string
}

const clearLine = "\r\x1b[K"

func newProgress(out io.Writer) *progress {
	file, ok := out.(*os.File)
	return &progress{out: out, isTerminal: ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Write puts a log entry above the line.
func (p *progress) Write(entry []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.line == "" {
		return p.out.Write(entry)
	}
	_, err := fmt.Fprintf(p.out, "%s%s%s", clearLine, entry, p.line)
	return len(entry), err
}

func (p *progress) show(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line = line
	fmt.Fprint(p.out, clearLine, line)
}

// follow shows the engine's figures until stop is called.
func (p *progress) follow(e *engine.Engine, start time.Time) (stop func()) {
	if !p.isTerminal {
		return func() {}
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				p.show("")
				return
			case <-ticker.C:
				p.show(progressLine(e.Status(), time.Since(start)))
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func progressLine(status engine.Status, elapsed time.Duration) string {
	var done, failed, queued, bytes int64
	for _, p := range status.Processors {
		done, failed = done+p.Out, failed+p.Failed
	}
	for _, q := range status.Queues {
		queued, bytes = queued+q.Count, bytes+q.Bytes
	}
	return fmt.Sprintf("%s  %s passed on, %s queued (%s), %s failed", elapsed.Round(time.Second),
		humanize.Comma(done), humanize.Comma(queued), processors.Size(bytes), humanize.Comma(failed))
}
