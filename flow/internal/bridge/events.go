package bridge

import "strings"

const (
	toNode, fromNode = "to node ", "from node "
	intoQueue        = " into "
)

// A Departure is the detail of the SEND event of a crossing, and an Arrival that of its RECEIVE event. Node is the one on the other side.
type (
	Departure struct{ Node, Queue string }
	Arrival   struct{ Node, Queue string }
)

func (d Departure) String() string { return toNode + d.Node + intoQueue + d.Queue }
func (a Arrival) String() string   { return fromNode + a.Node + intoQueue + a.Queue }

// CrossingOf reads the detail of an event that has no processor. A node's name has no spaces.
func CrossingOf(detail string) (node, queue string, isCrossing bool) {
	for _, prefix := range []string{toNode, fromNode} {
		if rest, found := strings.CutPrefix(detail, prefix); found {
			return strings.Cut(rest, intoQueue)
		}
	}
	return "", "", false
}
