package web

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/web/internal/api"
	"github.com/weirflow/weir/web/internal/auth"
)

func (s *Server) metrics() http.HandlerFunc {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return func(w http.ResponseWriter, r *http.Request) {
		flow := prometheus.NewRegistry()
		flow.MustRegister(s.collector(auth.CallerOf(r.Context()).Role))
		promhttp.HandlerFor(prometheus.Gatherers{process, flow}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
	}
}

// collector has only this node's figures, since Prometheus adds up the nodes itself.
func (s *Server) collector(role auth.Role) (c statusCollector) {
	if node := s.config.Cluster; node != nil {
		c.Status, c.cluster = node.OwnStatus(), new(node.Glance())
	} else {
		c.Status = s.config.Engine.Status()
	}
	c.Status = api.FullStatus{Status: c.Status}.For(role).Status
	return c
}

type statusCollector struct {
	engine.Status
	// cluster is nil outside one.
	cluster *cluster.Overview
}

// Describe describes nothing, since the processors and connections come and go.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (s statusCollector) Collect(out chan<- prometheus.Metric) {
	known := map[string]*prometheus.Desc{}
	// labels has names and values in turn. A metric whose name ends in _total is a counter.
	put := func(name, help string, value int64, labels ...string) {
		var keys, values []string
		for i := 0; i < len(labels); i += 2 {
			keys, values = append(keys, labels[i]), append(values, strings.ToValidUTF8(labels[i+1], "\uFFFD"))
		}
		if known[name] == nil {
			known[name] = prometheus.NewDesc("weir_"+name, help, keys, nil)
		}
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(known[name], kind, float64(value), values...)
	}
	one := map[bool]int64{true: 1}
	for id, p := range s.Processors {
		const label = "processor"
		put("processor_in_flowfiles_total", "FlowFiles taken.", p.In, label, id)
		put("processor_in_bytes_total", "Bytes taken.", p.BytesIn, label, id)
		put("processor_out_flowfiles_total", "FlowFiles put out, apart from failures.", p.Out, label, id)
		put("processor_out_bytes_total", "Bytes put out, apart from failures.", p.BytesOut, label, id)
		put("processor_failed_flowfiles_total", "FlowFiles sent to failure.", p.Failed, label, id)
		put("processor_errors_total", "Sessions that were rolled back.", p.Errors, label, id)
		put("processor_quarantined_flowfiles", "FlowFiles in quarantine.", p.Quarantined, label, id)
		put("processor_tasks", "Sessions at work.", int64(p.Tasks), label, id)
		for _, state := range []engine.State{engine.Running, engine.Stopping, engine.Stopped, engine.Invalid, engine.Disabled} {
			put("processor_state", "1 for the state that it is in.", one[p.State == state], label, id, "state", string(state))
		}
		for name, sum := range p.Counters {
			put("processor_counter", "The processor's own counters, which can also fall.", sum, label, id, "name", name)
		}
	}
	for id, q := range s.Queues {
		const label = "connection"
		put("connection_queued_flowfiles", "FlowFiles queued.", q.Count, label, id)
		put("connection_queued_bytes", "Bytes queued.", q.Bytes, label, id)
		put("connection_limit_flowfiles", "The back pressure in FlowFiles, or 0.", q.MaxCount, label, id)
		put("connection_limit_bytes", "The back pressure in bytes, or 0.", q.MaxBytes, label, id)
		put("connection_full", "1 while it holds up its source.", one[q.Full], label, id)
		put("connection_passed_flowfiles_total", "FlowFiles that have left it.", q.Passed, label, id)
		put("connection_expired_flowfiles_total", "FlowFiles dropped for their age.", q.Expired, label, id)
		if s.cluster != nil {
			put("connection_crossing_flowfiles", "Those of the queued FlowFiles that wait to cross to their node.", q.Crossing, label, id)
		}
	}
	findings := map[engine.Severity]int64{engine.Severe: 0, engine.Serious: 0, engine.Mild: 0}
	for _, f := range s.Findings {
		findings[f.Severity]++
	}
	for severity, n := range findings {
		put("findings", "Causes that the diagnosis has found.", n, "severity", string(severity))
	}
	d := s.Disk
	for part, size := range map[string]int64{
		"queued": d.Queued, "archive": d.Archive, "provenance": d.Provenance, "database": d.Database, "datasets": d.Datasets, "scratch": d.Scratch,
	} {
		put("data_folder_bytes", "What takes up the data folder.", size, "part", part)
	}
	put("disk_free_bytes", "What is left on the data folder's disk.", d.Free)
	if s.cluster == nil {
		return
	}
	put("cluster_connected", "1 while this node can work with NATS.", one[s.cluster.Problem == ""])
	nodes := map[cluster.State]int64{cluster.Joining: 0, cluster.Active: 0, cluster.Draining: 0, cluster.Drained: 0, cluster.Down: 0}
	for _, n := range s.cluster.Nodes {
		if nodes[n.State]++; n.Name == s.cluster.Node {
			put("cluster_primary", "1 while this node is the primary.", one[n.IsPrimary])
		}
	}
	for state, n := range nodes {
		put("cluster_nodes", "The nodes in each state, as this one sees them.", n, "state", string(state))
	}
}
