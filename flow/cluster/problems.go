package cluster

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// natsTopic is that of a NATS that does not work at all, which explains most others.
const natsTopic = "nats"

const flowTopic = "flow"

// logInterval is the least time between two messages on one topic.
const logInterval = time.Minute

// problems are what is wrong with this node, by topic.
type problems struct {
	log *slog.Logger

	mu      sync.Mutex
	current map[string]string
	logged  map[string]time.Time
}

// set logs a problem when it begins, and its end. nil ends it.
func (p *problems) set(topic string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		p.current, p.logged = map[string]string{}, map[string]time.Time{}
	}
	_, had := p.current[topic]
	if err == nil {
		if delete(p.current, topic); had && topic == natsTopic {
			p.log.Info("NATS works again")
			delete(p.logged, topic)
		}
		return
	}
	_, isCutOff := p.current[natsTopic]
	if p.current[topic] = err.Error(); time.Since(p.logged[topic]) > logInterval && (!isCutOff || topic == natsTopic) {
		p.logged[topic] = time.Now()
		p.log.Error(err.Error())
	}
}

func (p *problems) get(topic string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current[topic]
}

func (p *problems) except(topic string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	others := maps.Clone(p.current)
	delete(others, topic)
	return slices.Compact(slices.Sorted(maps.Values(others)))
}
