package engine

import "time"

// A cronClock follows a node's cron schedule.
type cronClock struct {
	// next is zero until the node runs, and after the last firing.
	next      time.Time
	isStarted bool
	// continues says that the last firing's work is not over.
	continues bool
}

// hasCron is false in a single run, which waits for no firing.
func (e *Engine) hasCron(n *node) bool { return n.Schedule.Cron.IsSet() && !e.once }

// fires reports whether a node with a cron schedule may have a session now. If
// not, next is when it may. A firing that finds no work, or no room, is passed over.
func (e *Engine) fires(n *node, now time.Time) (next time.Time, fires bool) {
	c := &n.cron
	if c.continues || isDue(e.alarm(n), now) {
		return time.Time{}, true
	}
	if fires = isDue(c.next, now); fires || !c.isStarted {
		c.next, c.isStarted = n.Schedule.Cron.Next(now), true
	}
	return earliest(c.next, e.alarm(n)), fires
}
