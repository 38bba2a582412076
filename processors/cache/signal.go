package cache

import (
	"encoding/json"
	"fmt"
)

const (
	signalProperty = "releaseSignalIdentifier"
	// consumed is the counter that goes down as signals are used up whatever their counter.
	consumed = "consumed"
)

// A signal is what Notify leaves for Wait. Its JSON is NiFi's, since flows read and seed it through the cache.
type signal struct {
	Counts     map[string]int64  `json:"counts"`
	Attributes map[string]string `json:"attributes"`
	// Releasable is how many more FlowFiles the signals that have been used up let through.
	Releasable int64 `json:"releasableCount"`
}

// signal returns an empty one if the cache has none.
func (c *cache) signal(id string) (s signal, found bool, err error) {
	value, _, err := c.get(id)
	if value != nil && json.Unmarshal(value, &s) != nil {
		err = refusal{fmt.Errorf("%s: the cache has something under %.60q that is not a signal", signalProperty, id)}
	}
	if s.Counts == nil {
		s.Counts = map[string]int64{}
	}
	if s.Attributes == nil {
		s.Attributes = map[string]string{}
	}
	return s, value != nil, err
}

func (c *cache) putSignal(id string, s signal) error {
	value, _ := json.Marshal(s)
	return c.put(id, value)
}

// count gives the sum of all counters for an empty name.
func (s *signal) count(counter string) (n int64) {
	for name, own := range s.Counts {
		if counter == "" || name == counter {
			n += own
		}
	}
	return n
}

// admits reports whether one FlowFile may pass. Each target signals are exchanged for
// passes FlowFiles. With passes 0, reaching the target opens a gate and uses nothing up.
func (s *signal) admits(counter string, target, passes int64) bool {
	if passes == 0 {
		return s.count(counter) >= target
	}
	if s.Releasable == 0 && s.count(counter) >= target {
		if s.Releasable = passes; counter == "" {
			counter = consumed
		}
		s.Counts[counter] -= target
	}
	if s.Releasable == 0 {
		return false
	}
	s.Releasable--
	return true
}
