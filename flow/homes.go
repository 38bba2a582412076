package flow

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/processors"
)

// A home is the last thing that chose the node of some FlowFiles in a cluster.
type home struct {
	way way
	// attribute is the one that decides, for byValue.
	attribute string
	// link is where they crossed, or nil. step is where they come from.
	link *Link
	step *Step
}

type way int

const (
	// everywhere is a source that runs on each node.
	everywhere way = iota
	anyNode
	byValue
	fixedNode
	primaryNode
	// asOrigin is the node of a step at which the search was told to end.
	asOrigin
)

func (h home) String() string {
	switch h.way {
	case anyNode:
		return "is spread round robin by " + h.link.ID
	case byValue:
		return fmt.Sprintf("is spread by %s at %s", h.attribute, h.link.ID)
	case fixedNode:
		return "is taken to a single node by " + h.link.ID
	case primaryNode:
		return "is on the primary node"
	case asOrigin:
		return "stays on the node of " + h.step.Definition.ID
	}
	return fmt.Sprintf("comes from %s on every node", h.step.Definition.ID)
}

func (h home) isLike(other home) bool { return h.way == other.way && h.attribute == other.attribute }

// homes are all the ways in which a step's input is placed.
type homes []home

// homesOf follows a step's input back to where its node was chosen, or to a step for which isOrigin, if not nil, holds.
func homesOf(s *Step, isOrigin func(*Step) bool) (found homes) {
	seen := map[*Step]bool{s: true}
	for rest := []*Step{s}; len(rest) > 0; rest = rest[1:] {
		at := rest[0]
		if at.Definition.PrimaryOnly && (at.Type.Source || len(at.In) == 0) {
			// Without input it may be a placeholder, which is not known to be a source.
			found = append(found, home{way: primaryNode, step: at})
		} else if at.Type.Source {
			found = append(found, home{way: everywhere, step: at})
		}
		for _, l := range at.In {
			switch h, crosses := crossing(l); {
			case l.From.Definition.Disabled:
			case crosses:
				found = append(found, h)
			case seen[l.From]:
			case isOrigin != nil && isOrigin(l.From):
				found = append(found, home{way: asOrigin, step: l.From})
			default:
				seen[l.From], rest = true, append(rest, l.From)
			}
		}
	}
	return found
}

func crossing(l *Link) (h home, crosses bool) {
	if l.To.Definition.PrimaryOnly {
		return home{way: primaryNode, link: l, step: l.From}, true
	}
	w, crosses := map[Strategy]way{RoundRobin: anyNode, ByAttribute: byValue, SingleNode: fixedNode}[l.LoadBalance.Strategy]
	return home{w, l.LoadBalance.Attribute, l, l.From}, crosses
}

func (list homes) first(holds func(home) bool) (home, bool) {
	if i := slices.IndexFunc(list, holds); i >= 0 {
		return list[i], true
	}
	return home{}, false
}

// allAre is false of no homes at all.
func (list homes) allAre(w way) bool {
	return len(list) > 0 && !slices.ContainsFunc(list, func(h home) bool { return h.way != w })
}

func (list homes) areOneNode() bool { return list.allAre(fixedNode) || list.allAre(primaryNode) }

// odd returns a home that is unlike the first.
func (list homes) odd() (home, bool) {
	return list.first(func(h home) bool { return !h.isLike(list[0]) })
}

// upstream returns the steps from which a FlowFile can reach s, nearest first, and s itself before them.
func upstream(s *Step) []*Step { return upstreamBy(s, func(*Link) bool { return true }) }

func staysOnNode(l *Link) bool {
	_, crosses := crossing(l)
	return !crosses
}

func upstreamBy(s *Step, follows func(*Link) bool) []*Step {
	list, seen := []*Step{s}, map[*Step]bool{s: true}
	for i := 0; i < len(list); i++ {
		for _, l := range list[i].In {
			if !seen[l.From] && !l.From.Definition.Disabled && follows(l) {
				list, seen[l.From] = append(list, l.From), true
			}
		}
	}
	return list
}

// writerOf returns a test for the steps that set an attribute.
func writerOf(name string) func(*Step) bool {
	return func(s *Step) bool {
		return name != s.Type.Placement().Unwritten && slices.ContainsFunc(s.Type.Writes, func(a processors.Attribute) bool { return a.Name == name })
	}
}
