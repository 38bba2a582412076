package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

// State says whether a processor runs.
type State string

// The states. A processor is Stopping while its last sessions end, and Invalid while its settings have problems.
const (
	Running  State = "running"
	Stopping State = "stopping"
	Stopped  State = "stopped"
	Invalid  State = "invalid"
	Disabled State = "disabled"
)

// Status is a view of the whole flow at one moment.
type Status struct {
	Processors map[string]ProcessorStatus `json:"processors"`
	Queues     map[string]QueueStatus     `json:"queues"`
	// Bulletins are the latest warnings and errors, oldest first.
	Bulletins []Bulletin `json:"bulletins"`
	// Findings say what is stuck and why, the gravest first.
	Findings []Finding  `json:"findings"`
	Totals   Totals     `json:"totals"`
	Disk     DiskStatus `json:"disk"`
}

// Counts are what a processor has committed since the engine started.
type Counts struct {
	In      int64 `json:"in"`
	BytesIn int64 `json:"bytesIn"`
	// Out leaves out those that went to failure, which Failed counts.
	Out      int64 `json:"out"`
	BytesOut int64 `json:"bytesOut"`
	Failed   int64 `json:"failed"`
	// Errors counts the sessions that were rolled back.
	Errors int64 `json:"errors"`
}

// Add adds each of d's counts.
func (c *Counts) Add(d Counts) {
	c.In, c.BytesIn, c.Out, c.BytesOut = c.In+d.In, c.BytesIn+d.BytesIn, c.Out+d.Out, c.BytesOut+d.BytesOut
	c.Failed, c.Errors = c.Failed+d.Failed, c.Errors+d.Errors
}

// Totals are the counts of all processors since the engine started, deleted ones too.
type Totals struct {
	Counts
	// Received is what the sources have put out.
	Received      int64 `json:"received"`
	ReceivedBytes int64 `json:"receivedBytes"`
}

// book is called with the lock held.
func (e *Engine) book(n *node, c Counts) {
	n.counts.Add(c)
	n.recent.add(time.Now(), c)
	if e.totals.Add(c); n.Type.Source {
		e.totals.Received, e.totals.ReceivedBytes = e.totals.Received+c.Out, e.totals.ReceivedBytes+c.BytesOut
	}
}

// ProcessorStatus is the status of one processor.
type ProcessorStatus struct {
	State State `json:"state"`
	Counts
	// Resumes says that an invalid processor was running, and runs again once it is mended.
	Resumes bool `json:"resumes"`
	// RecentIn and RecentOut are In and Out over the last five minutes.
	RecentIn  int64 `json:"recentIn"`
	RecentOut int64 `json:"recentOut"`
	// Tasks is the number of sessions at work.
	Tasks       int   `json:"tasks"`
	Quarantined int64 `json:"quarantined"`
	// QuarantineReason says why the first FlowFile in the quarantine failed.
	QuarantineReason string `json:"quarantineReason"`
	// Problem is the error that keeps it from working, if there is one.
	Problem string `json:"problem"`
	// Counters are the sums that it has made with Session.Count. They are shared, and must not be changed.
	Counters map[string]int64 `json:"counters,omitempty"`
}

// QueueStatus is the status of one connection's queue.
type QueueStatus struct {
	Count int64 `json:"count"`
	Bytes int64 `json:"bytes"`
	// MaxCount and MaxBytes are its back pressure, with 0 for no limit, and Full says that one is reached.
	MaxCount int64 `json:"maxCount"`
	MaxBytes int64 `json:"maxBytes"`
	Full     bool  `json:"full"`
	// Crossing is the part of Count that has yet to be sent to its node in a cluster.
	Crossing int64 `json:"crossing,omitempty"`
	// Passed counts the FlowFiles that have left it since the engine started.
	Passed int64 `json:"passed"`
	// Expired counts the FlowFiles that it has dropped for their age since the engine started.
	Expired int64 `json:"expired"`
	// Problem says why some of its FlowFiles cannot move, such as that the flow no longer has the connection.
	Problem string `json:"problem"`
	// Orphaned says that the flow no longer has the connection or processor that the queue belongs to.
	Orphaned bool `json:"orphaned"`
}

// Status returns the present status.
func (e *Engine) Status() Status {
	usage := e.repo.Usage()
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	status := Status{Processors: map[string]ProcessorStatus{}, Queues: e.queueStatus(), Bulletins: append([]Bulletin{}, e.bulletins...)}
	d := e.diagnose(now, usage)
	status.Findings, status.Totals, status.Disk = d.findings, e.totals, DiskStatus{usage, d.space}
	for _, n := range e.nodes {
		quarantined, _ := n.quarantine.Size()
		in, out := n.recent.sum(now)
		status.Processors[n.id] = ProcessorStatus{
			State: n.state(), Resumes: n.running && n.isInvalid(), QuarantineReason: e.quarantineReason(n, now),
			Counts: n.counts, RecentIn: in, RecentOut: out, Tasks: len(n.sessions), Quarantined: quarantined,
			Problem: cmp.Or(e.problemOf(n), damageOf(n.quarantine)), Counters: n.counters.snapshot(),
		}
	}
	return status
}

// Redacted returns the status without what may quote a FlowFile: reasons, errors and the names of counters.
func (s Status) Redacted() Status {
	const hidden = "only an operator can see why"
	s.Processors, s.Bulletins, s.Findings = maps.Clone(s.Processors), slices.Clone(s.Bulletins), slices.Clone(s.Findings)
	for id, p := range s.Processors {
		if p.QuarantineReason, p.Counters = "", nil; p.Problem != "" && p.State != Invalid {
			p.Problem = hidden
		}
		s.Processors[id] = p
	}
	for i := range s.Bulletins {
		s.Bulletins[i].Message = hidden
	}
	for i, f := range s.Findings {
		s.Findings[i].Text = f.Redacted
	}
	s.Disk.Holder.Text = s.Disk.Holder.Redacted
	return s
}

func (e *Engine) quarantineReason(n *node, now time.Time) string {
	f, found := n.quarantine.Peek(now)
	if !found {
		return ""
	}
	e.repo.Content().Release(f.Content)
	return describeFailure(&f)
}

func (e *Engine) problemOf(n *node) string {
	if n.isInvalid() {
		return n.Problems[0].Error()
	}
	problem := cmp.Or(n.problem, n.unresolved)
	if n.shouldRun() && n.isInOutage() {
		problem = cmp.Or(problem, n.outage.reason)
	}
	if problem == "" && n.Type.Source && n.shouldRun() && (!e.once || !n.passDone) {
		return e.diskProblem()
	}
	return problem
}

func damageOf(q *repo.Queue) string {
	if err := q.Err(); err != nil {
		return err.Error()
	}
	return ""
}

func (e *Engine) queueStatus() map[string]QueueStatus {
	queues := map[string]QueueStatus{}
	for _, l := range e.links {
		q := QueueStatus{MaxCount: l.BackPressure.Count, MaxBytes: int64(l.BackPressure.Size), Full: l.isFull(), Passed: l.queue.Passed()}
		q.Count, q.Bytes = l.queue.Size()
		q.Expired, q.Problem = e.expired[l.ID], damageOf(l.queue)
		for _, leaving := range l.leaving() {
			count, bytes := leaving.Size()
			q.Count, q.Bytes, q.Crossing, q.Problem = q.Count+count, q.Bytes+bytes, q.Crossing+count, cmp.Or(q.Problem, damageOf(leaving))
		}
		queues[l.ID] = q
	}
	for _, queue := range e.repo.Queues() {
		q := QueueStatus{Orphaned: true}
		q.Count, q.Bytes = queue.Size()
		owner, isQuarantine := strings.CutPrefix(queue.Name(), quarantinePrefix)
		switch _, known := queues[queue.Name()]; {
		case known || q.Count == 0 || isQuarantine && e.byID[owner] != nil:
			continue
		case bridge.IsOnItsWay(queue.Name()) && e.cluster.joined:
			continue
		case bridge.IsOnItsWay(queue.Name()):
			q.Problem = "they were on their way to another node; start this one with --cluster again"
		case strings.HasPrefix(queue.Name(), bridge.Unsent):
			q.Problem = "their content is damaged, so they could not be sent to another node; they are tried again at the next start"
		case isQuarantine:
			q.Problem = fmt.Sprintf("the flow no longer has the processor %q; give one that id to replay them", owner)
		default:
			q.Problem = fmt.Sprintf("the flow no longer has this connection; add id: %q to the one that should take them", queue.Name())
		}
		if damage := damageOf(queue); damage != "" {
			q.Problem += "; " + damage
		}
		queues[queue.Name()] = q
	}
	return queues
}

func flowFiles(n int64) string {
	if n == 1 {
		return "1 FlowFile"
	}
	return humanize.Comma(n) + " FlowFiles"
}
