package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// Severity says how much a finding matters.
type Severity string

// The severities. What is Mild passes by itself.
const (
	Severe  Severity = "error"
	Serious Severity = "warning"
	Mild    Severity = "info"
)

// Rank is lowest for the gravest.
func (s Severity) Rank() int { return slices.Index([]Severity{Severe, Serious, Mild}, s) }

// A Kind sorts findings by their cause.
type Kind string

// The kinds of finding.
const (
	NotValid    Kind = "invalid"
	NotRunning  Kind = "stopped"
	DeadEnd     Kind = "deadEnd"
	Failing     Kind = "failing"
	Hanging     Kind = "hanging"
	Unavailable Kind = "unavailable"
	Waiting     Kind = "waiting"
	Bottleneck  Kind = "bottleneck"
	Quarantined Kind = "quarantined"
	Orphaned    Kind = "orphaned"
	Damaged     Kind = "damaged"
	NoSpace     Kind = "disk"
	// OfCluster lies in another node, in NATS, or in a flow that is not fit for a cluster.
	OfCluster Kind = "cluster"
)

// A Finding is one root cause, with all that it holds up.
type Finding struct {
	Severity Severity `json:"severity"`
	Kind     Kind     `json:"kind"`
	// Processor, or else Queue, is where the cause lies, unless it lies outside the flow.
	Processor string `json:"processor,omitempty"`
	Queue     string `json:"queue,omitempty"`
	// Text is one sentence.
	Text string `json:"text"`
	// Behind lists the connections that wait because of it.
	Behind []string `json:"behind,omitempty"`
	// Nodes are those of a cluster that have it. Text is the first one's.
	Nodes []string `json:"nodes,omitempty"`
	// Redacted is Text without what may quote a FlowFile.
	Redacted string `json:"-"`
}

func plainFinding(severity Severity, kind Kind, queue, text string) Finding {
	return Finding{Severity: severity, Kind: kind, Queue: queue, Text: text, Redacted: text}
}

// DiskStatus says what takes up the data folder.
type DiskStatus struct {
	repo.Usage
	// Holder names what takes the most, and why that does not move.
	Holder Finding `json:"holder"`
}

// A diagnosis is worked out with the engine's lock held.
type diagnosis struct {
	engine *Engine
	now    time.Time
	// roots has the cause for each connection that has been followed.
	roots    map[*link]*cause
	findings []Finding
	space    Finding
}

func (e *Engine) diagnose(now time.Time, usage repo.Usage) *diagnosis {
	d := &diagnosis{engine: e, now: now, roots: map[*link]*cause{}, findings: []Finding{}}
	causes, behind := map[*node]*cause{}, map[*node][]*link{}
	for _, l := range e.links {
		if count, _ := readable(append(l.leaving(), l.queue)...); count == 0 {
			continue
		}
		if root := d.rootOf(l); root.kind != Bottleneck || l.isNearlyFull() {
			behind[root.node] = append(behind[root.node], l)
			causes[root.node] = graver(causes[root.node], root)
		}
	}
	for _, n := range e.nodes {
		if c := d.troubleOf(n); c != nil && (c.kind == Failing || c.kind == Hanging || c.kind == Unavailable || c.kind == NotValid && n.running) {
			causes[n] = c
		}
		if c := causes[n]; c != nil {
			d.findings = append(d.findings, c.finding(behind[n]))
		}
		d.addQuarantine(n)
	}
	d.addQueueProblems()
	d.addSpace(usage)
	slices.SortStableFunc(d.findings, func(a, b Finding) int { return a.Severity.Rank() - b.Severity.Rank() })
	return d
}

// rootOf follows back pressure from a connection. It ends, since it takes at most
// one step inside a loop before it has to leave that loop for good.
func (d *diagnosis) rootOf(l *link) (root *cause) {
	if root = d.roots[l]; root != nil {
		return root
	}
	defer func() { d.roots[l] = root }()
	n := l.to
	if root = cmp.Or(d.stallOf(l), d.troubleOf(n)); root != nil {
		return root
	}
	isBlocked := n.roomAhead(d.engine.once).none()
	for _, out := range n.out {
		if out.InLoop() || !out.isNearlyFull() {
			continue
		}
		// A queue in front of a slow processor is full only part of the time.
		if next := d.rootOf(out); isBlocked && out.isFull() || next.kind == Bottleneck {
			root = graver(root, next)
		}
	}
	for _, inner := range n.loop {
		if !l.InLoop() && inner.isFull() {
			root = graver(root, d.rootOf(inner))
		}
	}
	return cmp.Or(root, d.waitOf(l))
}

func (l *link) isNearlyFull() bool {
	left := unlimited.within(l)
	return left.count <= l.BackPressure.Count/4 || left.bytes <= int64(l.BackPressure.Size)/4
}

func (d *diagnosis) addQuarantine(n *node) {
	count, _ := n.quarantine.Readable()
	if count > 0 {
		c := cause{n, Serious, Quarantined, "has " + flowFiles(count) + " in quarantine", d.engine.quarantineReason(n, d.now)}
		d.findings = append(d.findings, c.finding(nil))
	}
	if damage := damageOf(n.quarantine); damage != "" {
		d.findings = append(d.findings, plainFinding(Severe, Damaged, n.quarantine.Name(), "the quarantine of "+n.id+" is damaged: "+damage))
	}
}

func (d *diagnosis) addQueueProblems() {
	queues := d.engine.queueStatus()
	maps.DeleteFunc(queues, func(_ string, q QueueStatus) bool { return q.Problem == "" || q.Count == 0 })
	for _, id := range slices.Sorted(maps.Keys(queues)) {
		q, kind := queues[id], Damaged
		if q.Orphaned {
			kind = Orphaned
		}
		d.findings = append(d.findings, plainFinding(Severe, kind, id, fmt.Sprintf("%s still holds %s: %s", id, flowFiles(q.Count), q.Problem)))
	}
}

func (d *diagnosis) addSpace(usage repo.Usage) {
	d.space = d.holderOf(usage)
	if problem := d.engine.diskProblem(); problem != "" {
		d.findings = append(d.findings, Finding{
			Severity: Severe, Kind: NoSpace, Queue: d.space.Queue, Text: problem + "; " + d.space.Text, Redacted: problem + "; " + d.space.Redacted,
		})
	}
	if err := d.engine.repo.RetentionErr(); err != nil {
		d.findings = append(d.findings, plainFinding(Serious, NoSpace, "", "provenance events pile up in the database: "+err.Error()))
	}
}

// holderOf names the largest part of the data folder. For a queue, it adds why that does not move.
func (d *diagnosis) holderOf(u repo.Usage) Finding {
	type part struct {
		size        int64
		what, queue string
	}
	parts := []part{
		{size: u.Database, what: "the database, which weir check --compact can shrink"},
		{size: u.Archive, what: "archived content, which gives way when the disk fills"},
		{size: u.Provenance, what: "provenance events, which --provenance-size bounds"},
		{size: u.Datasets, what: "the datasets"},
		{size: u.Scratch, what: "the scratch files of processors that are at work"},
	}
	for _, q := range d.engine.repo.Queues() {
		if _, bytes := q.Size(); bytes > 0 {
			parts = append(parts, part{size: bytes, queue: q.Name()})
		}
	}
	most := slices.MaxFunc(parts, func(a, b part) int { return cmp.Compare(a.size, b.size) })
	owner, isQuarantine := strings.CutPrefix(most.queue, quarantinePrefix)
	if isQuarantine {
		most.what = "the quarantine of " + owner
	}
	f := plainFinding(Mild, NoSpace, most.queue, fmt.Sprintf("the data folder takes %s, and its largest part, %s, is %s",
		processors.Size(u.Total()), processors.Size(most.size), cmp.Or(most.what, "the queue "+most.queue)))
	for l, root := range d.roots {
		if l.ID == most.queue && root.kind != Bottleneck {
			why := root.finding(nil)
			f.Processor, f.Text, f.Redacted = why.Processor, f.Text+", which waits because "+why.Text, f.Text+", which waits because "+why.Redacted
		}
	}
	return f
}
