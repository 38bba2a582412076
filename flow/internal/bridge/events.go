package bridge

import "strings"

const (
	toNode, fromNode = "to node ", "from node "
	intoQueue        = " into "
)

// Departure is the detail of the SEND event of a crossing.
func Departure(to, queue string) string { return toNode + to + intoQueue + queue }

// Arrival is the detail of its RECEIVE event.
func Arrival(from, queue string) string { return fromNode + from + intoQueue + queue }

// CrossingOf reads the detail of an event that has no processor. A node's name has no spaces.
func CrossingOf(detail string) (node, queue string, isCrossing bool) {
	for _, prefix := range []string{toNode, fromNode} {
		if rest, found := strings.CutPrefix(detail, prefix); found {
			return strings.Cut(rest, intoQueue)
		}
	}
	return "", "", false
}
