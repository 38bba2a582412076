package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/weirflow/weir/flow/engine"
)

const maxBulletins = 200

// Status is the engine's, with the figures of all nodes that are up added together. Disk stays this node's own.
func (n *Node) Status() engine.Status {
	members := n.roster.get().Value
	s := &n.survey
	s.mu.Lock()
	defer s.mu.Unlock()
	reports := n.gather(&members)
	total := reports[n.name].Status
	total.Findings = addFindings([]engine.Finding{}, total.Findings, n.name)
	s.addBulletins(total.Bulletins, n.name, n.boot)
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		if other := &reports[name].Status; name != n.name {
			addFigures(&total, other, name)
			total.Findings = addFindings(total.Findings, other.Findings, name)
			s.addBulletins(other.Bulletins, name, members.Members[name].Boot)
		}
	}
	for i, f := range total.Findings {
		if len(members.Members) > 1 {
			where := "on " + f.Nodes[0] + ", "
			also := ""
			if len(f.Nodes) > 1 {
				also = "; likewise on " + listed(f.Nodes[1:])
			}
			total.Findings[i].Text, total.Findings[i].Redacted = where+f.Text+also, where+f.Redacted+also
		}
	}
	total.Findings, total.Bulletins = slices.Concat(n.sharedFindings(&members), total.Findings), append([]engine.Bulletin{}, s.bulletins...)
	slices.SortStableFunc(total.Findings, func(a, b engine.Finding) int { return a.Severity.Rank() - b.Severity.Rank() })
	if total.Findings == nil {
		total.Findings = []engine.Finding{}
	}
	return total
}

// OwnStatus has this node's figures and findings alone, and the findings about the cluster as a whole. It asks no other node.
func (n *Node) OwnStatus() engine.Status {
	members := n.roster.get().Value
	status := n.report().Status
	n.survey.mu.Lock()
	defer n.survey.mu.Unlock()
	status.Findings = append(status.Findings, n.sharedFindings(&members)...)
	return status
}

func listed(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%d other nodes", len(names))
	}
	return english.WordSeries(names, "and")
}

// addFigures passes over what the other node's flow has and this one's does not, while an edit is on its way.
func addFigures(total, other *engine.Status, name string) {
	there := func(problem string) string {
		if problem == "" {
			return ""
		}
		return "on " + name + ", " + problem
	}
	total.Totals.Add(other.Totals.Counts)
	total.Totals.Received += other.Totals.Received
	total.Totals.ReceivedBytes += other.Totals.ReceivedBytes
	for id, p := range total.Processors {
		o := other.Processors[id]
		p.Add(o.Counts)
		p.RecentIn, p.RecentOut, p.Tasks, p.Quarantined = p.RecentIn+o.RecentIn, p.RecentOut+o.RecentOut, p.Tasks+o.Tasks, p.Quarantined+o.Quarantined
		p.QuarantineReason, p.Problem = cmp.Or(p.QuarantineReason, o.QuarantineReason), cmp.Or(p.Problem, there(o.Problem))
		if p.State == engine.Stopped && o.State == engine.Stopping {
			p.State = engine.Stopping
		}
		if len(o.Counters) > 0 {
			sums := maps.Clone(o.Counters)
			for counter, value := range p.Counters {
				sums[counter] += value
			}
			p.Counters = sums
		}
		total.Processors[id] = p
	}
	for id, o := range other.Queues {
		q, found := total.Queues[id]
		if !found && !o.Orphaned {
			continue
		}
		q.Count, q.Bytes, q.Crossing, q.Passed, q.Expired = q.Count+o.Count, q.Bytes+o.Bytes, q.Crossing+o.Crossing, q.Passed+o.Passed, q.Expired+o.Expired
		q.MaxCount, q.MaxBytes, q.Full, q.Orphaned = q.MaxCount+o.MaxCount, q.MaxBytes+o.MaxBytes, q.Full || o.Full, q.Orphaned || !found
		q.Problem = cmp.Or(q.Problem, there(o.Problem))
		total.Queues[id] = q
	}
}

// addFindings joins those that several nodes have.
func addFindings(all, added []engine.Finding, name string) []engine.Finding {
	for _, f := range added {
		i := slices.IndexFunc(all, func(g engine.Finding) bool {
			return g.Kind == f.Kind && g.Severity == f.Severity && g.Processor == f.Processor && g.Queue == f.Queue && (g.Processor+g.Queue != "" || g.Text == f.Text)
		})
		if i < 0 {
			f.Nodes = []string{name}
			all = append(all, f)
		} else if !slices.Contains(all[i].Nodes, name) {
			all[i].Nodes = append(all[i].Nodes, name)
			all[i].Behind = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all[i].Behind, f.Behind))))
		}
	}
	return all
}

// addBulletins numbers them anew, since each node counts its own.
func (s *survey) addBulletins(list []engine.Bulletin, name, boot string) {
	if s.bulletinsSeen == nil {
		s.bulletinsSeen = map[string]int64{}
	}
	for _, b := range list {
		if b.ID <= s.bulletinsSeen[boot] {
			continue
		}
		if s.bulletinsSeen[boot], b.ID, b.Node = b.ID, 1, name; len(s.bulletins) > 0 {
			b.ID += s.bulletins[len(s.bulletins)-1].ID
		}
		s.bulletins = append(s.bulletins, b)
	}
	s.bulletins = s.bulletins[max(len(s.bulletins)-maxBulletins, 0):]
}

// sharedFindings are about the cluster as a whole. The caller holds the survey's lock.
func (n *Node) sharedFindings(members *roster) (findings []engine.Finding) {
	s := &n.survey
	if plan := n.engine.Plan(); plan != s.plan {
		s.plan, s.advice = plan, nil
		for _, p := range plan.ClusterProblems() {
			f := finding(engine.Serious, p.Where+": "+p.Problem.Error())
			if id, isProcessor := strings.CutPrefix(p.Where, "processor "); isProcessor {
				f.Processor = id
			}
			s.advice = append(s.advice, f)
		}
	}
	if streams := n.broker.streams.Load(); streams != nil && streams.replicas == 1 {
		findings = append(findings, finding(engine.Serious, singleReplica))
	}
	if n.broker.offline() != nil {
		return append(findings, s.advice...)
	}
	owned := members.owned()
	for _, name := range members.names(func(_ string, m member) bool { return m.State != Drained && !n.isUp(m) }) {
		text := "node " + name + " is down"
		if queued := n.peers.last(members.Members[name].Boot).Queued; queued > 0 {
			text += ", and " + english.Plural(int(queued), "FlowFile waits", "FlowFiles wait") + " on its disk until it returns"
		}
		if owned[name] > 0 {
			text += "; what belongs to its " + english.Plural(owned[name], "partition", "") + " waits for it too"
		}
		f := finding(engine.Serious, text)
		f.Nodes = []string{name}
		findings = append(findings, f)
	}
	return append(findings, s.advice...)
}
