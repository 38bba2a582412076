package engine

import "time"

const (
	recentSlots      = 30
	recentSlotLength = 10
)

// recentCounts holds the last five minutes, in slots of recentSlotLength seconds.
type recentCounts [recentSlots]struct{ slot, in, out int64 }

func (r *recentCounts) add(now time.Time, c Counts) {
	slot := now.Unix() / recentSlotLength
	s := &r[slot%recentSlots]
	if s.slot != slot {
		s.slot, s.in, s.out = slot, 0, 0
	}
	s.in, s.out = s.in+c.In, s.out+c.Out
}

func (r *recentCounts) sum(now time.Time) (in, out int64) {
	for _, s := range r {
		if s.slot > now.Unix()/recentSlotLength-recentSlots {
			in, out = in+s.in, out+s.out
		}
	}
	return in, out
}
