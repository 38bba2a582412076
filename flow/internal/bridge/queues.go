package bridge

import "strings"

// These come before the name of the queue that their FlowFiles are meant for. A flow's ids have no slash.
const (
	// Outbox has FlowFiles that have not been given a node yet.
	Outbox = "outbox/"
	// Held has what a primary's session put out, and Undo what it took, until the cluster has decided on its commit.
	Held = "held/"
	Undo = "undo/"
	// Unsent has FlowFiles whose content could not be read for sending.
	Unsent = "unsent/"

	lanePrefix = "lane/"
)

// A Lane has the FlowFiles for one queue on one other node. They can go nowhere else, since it may have some already.
type Lane struct{ Address, Queue string }

// Name returns the name of the lane's own queue.
func (l Lane) Name() string { return lanePrefix + l.Address + "/" + l.Queue }

// LaneOf is the inverse of Name.
func LaneOf(name string) (l Lane, isLane bool) {
	rest, isLane := strings.CutPrefix(name, lanePrefix)
	l.Address, l.Queue, _ = strings.Cut(rest, "/")
	return l, isLane
}

// IsOnItsWay reports whether a queue is one that only a cluster can empty.
func IsOnItsWay(name string) bool {
	for _, prefix := range []string{Outbox, Held, Undo, lanePrefix} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
