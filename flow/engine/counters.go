package engine

import (
	"fmt"
	"log/slog"
	"maps"
	"math"
	"sync"
)

const (
	// maxCounters bounds the memory and the status of a processor whose counters are named by its data.
	maxCounters   = 1000
	otherCounters = "(others)"
)

// A count is one change to a counter, which waits for its session's commit.
type count struct {
	name  string
	delta int64
}

func (s *session) Count(name string, delta int64) { s.counted = append(s.counted, count{name, delta}) }

// counters are a processor's named sums. They have their own lock, since a warning takes the engine's.
type counters struct {
	mu   sync.Mutex
	sums map[string]int64
	// shown is a copy that never changes, and nil while it is out of date.
	shown map[string]int64
}

func (c *counters) commit(counts []count, log *slog.Logger) {
	if len(counts) == 0 {
		return
	}
	if warning := c.add(counts); warning != "" {
		log.Warn(warning)
	}
}

func (c *counters) add(counts []count) (warning string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shown = nil; c.sums == nil {
		c.sums = map[string]int64{}
	}
	for _, n := range counts {
		if _, known := c.sums[n.name]; !known && len(c.sums) >= maxCounters {
			if n.name = otherCounters; len(c.sums) == maxCounters {
				warning = fmt.Sprintf("it has %d counters; further ones are added up as %s", maxCounters, otherCounters)
			}
		}
		before := c.sums[n.name]
		sum := before + n.delta
		if (sum > before) != (n.delta > 0) {
			if sum = math.MaxInt64; n.delta < 0 {
				sum = math.MinInt64
			}
			warning = fmt.Sprintf("the counter %q would overflow, and stays at %d", n.name, sum)
		}
		c.sums[n.name] = sum
	}
	return warning
}

func (c *counters) snapshot() map[string]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shown == nil {
		c.shown = maps.Clone(c.sums)
	}
	return c.shown
}
