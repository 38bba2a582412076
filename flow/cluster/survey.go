package cluster

import (
	"bytes"
	"context"
	"encoding/gob"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/prometheus/procfs"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/monitor"
)

const (
	// A node's report is asked for again after reportLife, and waited for for reportLimit. A slow node's last one is used.
	reportLife  = 150 * time.Millisecond
	reportLimit = 300 * time.Millisecond
)

// A report is one node's own status. It travels as gob, which keeps what the JSON of the API leaves out.
type report struct {
	Status engine.Status
	Memory int64
	CPU    float64
	Queued int64
}

// A survey gathers the reports of the other nodes, and only while somebody looks. The zero value is ready.
type survey struct {
	// cpu is in thousandths of a core. The rest of its sampling belongs to keepHouse.
	cpu       atomic.Int64
	cpuTime   float64
	sampledAt time.Time

	mu sync.Mutex
	// reports and bulletinsSeen are by boot.
	reports       map[string]*report
	gathered      time.Time
	bulletins     []engine.Bulletin
	bulletinsSeen map[string]int64
	// advice is about plan.
	plan   *flow.Plan
	advice []engine.Finding
}

// sampleCPU finds none outside Linux.
func (s *survey) sampleCPU() {
	elapsed := time.Since(s.sampledAt)
	if elapsed < 2*pulseInterval {
		return
	}
	if self, err := procfs.Self(); err == nil {
		if stat, err := self.Stat(); err == nil {
			s.cpu.Store(int64(1000 * (stat.CPUTime() - s.cpuTime) / elapsed.Seconds()))
			s.cpuTime, s.sampledAt = stat.CPUTime(), time.Now()
		}
	}
}

func (n *Node) report() *report {
	r := &report{n.engine.Status(), monitor.Memory(), float64(n.survey.cpu.Load()) / 1000, n.pulse().Queued}
	problems := n.problems.except(natsTopic)
	if trouble := n.problems.get(natsTopic); trouble != "" {
		problems = []string{trouble + "; this node goes on with what it has, and the flow cannot be changed, started or stopped"}
	}
	for _, text := range problems {
		r.Status.Findings = append(r.Status.Findings, finding(engine.Severe, text))
	}
	return r
}

func finding(severity engine.Severity, text string) engine.Finding {
	return engine.Finding{Severity: severity, Kind: engine.OfCluster, Text: text, Redacted: text}
}

func (n *Node) packedReport() []byte {
	var text bytes.Buffer
	// Neither the types nor the writer can fail.
	_ = gob.NewEncoder(&text).Encode(n.report())
	return s2.Encode(nil, text.Bytes())
}

// gather returns the reports of the nodes that are up, by name. The caller holds the survey's lock.
func (n *Node) gather(members *roster) map[string]*report {
	s := &n.survey
	others := members.names(func(name string, m member) bool { return name != n.name && n.isUp(m) })
	if time.Since(s.gathered) > reportLife {
		fresh := make([]*report, len(others))
		var calls sync.WaitGroup
		for i, name := range others {
			calls.Go(func() { fresh[i] = n.fetchReport(members.Members[name].Boot) })
		}
		calls.Wait()
		old := s.reports
		s.reports, s.gathered = map[string]*report{}, time.Now()
		for i, name := range others {
			boot := members.Members[name].Boot
			if s.reports[boot] = fresh[i]; fresh[i] == nil {
				s.reports[boot] = old[boot]
			}
		}
	}
	byName := map[string]*report{n.name: n.report()}
	for _, name := range others {
		if r := s.reports[members.Members[name].Boot]; r != nil {
			byName[name] = r
		}
	}
	return byName
}

// fetchReport returns nil if none comes.
func (n *Node) fetchReport(boot string) *report {
	packed, err := n.broker.call(context.Background(), reportLimit, boot, "report", nil)
	if err == nil {
		packed, err = s2.Decode(nil, packed)
	}
	r := new(report)
	if err != nil || gob.NewDecoder(bytes.NewReader(packed)).Decode(r) != nil {
		return nil
	}
	return r
}
