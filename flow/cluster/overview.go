package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

// An Overview is the cluster as one node sees it.
type Overview struct {
	Name string `json:"name"`
	// Node is the one that sees it.
	Node string `json:"node"`
	// Servers are the NATS servers that it was given. Problem says why it cannot work with them, if it cannot.
	Servers string `json:"servers"`
	Problem string `json:"problem"`
	// Replicas is how many copies NATS keeps, or 0 while that is not known.
	Replicas int `json:"replicas"`
	// Warning says what is at risk with so few.
	Warning string       `json:"warning"`
	Nodes   []NodeStatus `json:"nodes"`
}

// NodeStatus is the status of one node. Of one that is down, only Queued is known, and only if it has been heard from.
type NodeStatus struct {
	Name      string `json:"name"`
	URL       string `json:"url"`
	State     State  `json:"state"`
	IsUp      bool   `json:"up"`
	IsPrimary bool   `json:"primary"`
	// Heir is the node that takes over from one that is draining.
	Heir       string    `json:"heir,omitempty"`
	Partitions int       `json:"partitions"`
	LastHeard  time.Time `json:"lastHeard,omitzero"`
	// CPU is in cores, and Tasks counts the sessions at work.
	CPU      float64 `json:"cpu"`
	Memory   int64   `json:"memory"`
	FreeDisk int64   `json:"freeDisk"`
	Tasks    int     `json:"tasks"`
	// Queued counts all of its FlowFiles, those in quarantine too.
	Queued     int64                             `json:"queued"`
	Processors map[string]engine.ProcessorStatus `json:"processors"`
	Queues     map[string]engine.QueueStatus     `json:"queues"`
	// Problems are its gravest findings.
	Problems []string `json:"problems,omitempty"`
}

// Overview lists the nodes in order of name. What may quote a FlowFile is left out.
func (n *Node) Overview() Overview {
	members := n.roster.get().Value
	n.survey.mu.Lock()
	reports := n.gather(&members)
	n.survey.mu.Unlock()
	return n.overview(&members, reports)
}

// Glance is an Overview that asks no node for its load and its queues, and so never waits.
func (n *Node) Glance() Overview {
	members := n.roster.get().Value
	return n.overview(&members, nil)
}

func (n *Node) overview(members *roster, reports map[string]*report) Overview {
	o := Overview{Name: n.broker.name, Node: n.name, Servers: n.broker.servers, Problem: n.problems.get(natsTopic)}
	if s := n.broker.streams.Load(); s != nil {
		if o.Replicas = s.replicas; o.Replicas == 1 {
			o.Warning = singleReplica
		}
	}
	all, owned := map[string]member{}, members.owned()
	maps.Copy(all, members.Members)
	if m, _ := n.self(); m.Address == "" {
		all[n.name] = member{State: Joining, URL: n.url}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		m := all[name]
		last := n.peers.last(m.Boot)
		isUp := name == n.name || n.isUp(m)
		if name == n.name {
			last = heard{pulse: n.pulse()}
		}
		s := NodeStatus{Name: name, URL: m.URL, State: m.State, IsUp: isUp, Heir: m.Heir, Partitions: owned[name], IsPrimary: isUp && name == n.lease.primary(), Queued: last.Queued}
		if !isUp {
			s.LastHeard = last.at
		}
		if !isUp && m.State != Drained {
			s.State = Down
		}
		if r := reports[name]; r != nil {
			s.add(r)
		}
		o.Nodes = append(o.Nodes, s)
	}
	return o
}

func (s *NodeStatus) add(r *report) {
	status := r.Status.Redacted()
	s.CPU, s.Memory, s.FreeDisk, s.Queued, s.Processors, s.Queues = r.CPU, r.Memory, status.Disk.Free, r.Queued, status.Processors, status.Queues
	for _, p := range status.Processors {
		s.Tasks += p.Tasks
	}
	for _, f := range status.Findings {
		if f.Severity == engine.Severe || f.Kind == engine.OfCluster {
			s.Problems = append(s.Problems, f.Text)
		}
	}
}

// An Outbox has FlowFiles of a connection that have yet to leave this node.
type Outbox struct {
	// Queue is its name for the engine. To is the node that they are for, or "" while none has been chosen.
	Queue      string `json:"queue"`
	Connection string `json:"connection"`
	To         string `json:"to"`
	Count      int64  `json:"count"`
}

// Outboxes lists this node's, empty ones too, by the node that they are for.
func (n *Node) Outboxes() (all []Outbox) {
	members := n.roster.get().Value
	for _, q := range n.repo.Queues() {
		o := Outbox{Queue: q.Name()}
		if lane, isLane := bridge.LaneOf(o.Queue); isLane {
			o.Connection = lane.Queue
			o.To, _ = members.readerOf(lane.Address)
		} else if connection, isOutbox := strings.CutPrefix(o.Queue, bridge.Outbox); isOutbox {
			o.Connection = connection
		} else {
			continue
		}
		o.Count, _ = q.Size()
		all = append(all, o)
	}
	slices.SortFunc(all, func(a, b Outbox) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.Queue, b.Queue)) })
	return all
}

// OtherSide returns the node that an event's FlowFile went to or came from, if the event is one of a crossing.
func OtherSide(e repo.Event) (node string, isCrossing bool) {
	if e.Processor != "" {
		return "", false
	}
	node, _, isCrossing = bridge.CrossingOf(e.Detail)
	return node, isCrossing
}
