package flow

import (
	"cmp"
	"slices"
)

// store checks the steps that share a cache or a dataset, of which each node has its own. It warns of one of them at most.
func (a *adviser) store(name string, users []*Step) {
	if slices.ContainsFunc(users, func(s *Step) bool { return a.warned[s] }) {
		return
	}
	apart := slices.DeleteFunc(slices.Clone(users), func(s *Step) bool {
		return len(users) == 1 || slices.ContainsFunc(users, func(other *Step) bool { return other != s && meet(s, other) })
	})
	if len(apart) > 0 {
		s := apart[max(0, slices.IndexFunc(apart, func(s *Step) bool { return parting(homesOf(s, nil), "", false) != "" }))]
		other := users[slices.IndexFunc(users, func(other *Step) bool { return other != s })]
		need := s.Type.Placement()
		a.warn(s, "each node has its own copy of %s, and its input %s while that of %s %s, so %s; %s, and likewise for %[3]s",
			name, telling(s), other.Definition.ID, telling(other), need.Harm, gathering(cmp.Or(need.Key, other.Type.Placement().Key)))
	} else if i := slices.IndexFunc(users, func(s *Step) bool { return homesOf(s, nil).allAre(primaryNode) }); i >= 0 {
		cure := "set"
		if users[i].Definition.PrimaryOnly {
			cure = "remove primaryOnly, and set"
		}
		a.warn(users[i], "it works on the primary node, and a node that takes over lacks %s; %s loadBalance: singleNode on what leads to it", name, cure)
	}
}

// telling returns the home of a step that says most about why it meets no other.
func telling(s *Step) home {
	all := homesOf(s, nil)
	if h, found := all.first(func(h home) bool { return h.way == anyNode }); found {
		return h
	}
	return all[len(all)-1]
}

// meet reports whether what one step puts into a store is on the node where the other looks for it.
func meet(s, other *Step) bool {
	ours, theirs := homesOf(s, nil), homesOf(other, nil)
	both, key := slices.Concat(ours, theirs), s.Type.Placement().Key
	switch _, mixed := both.odd(); {
	case both.areOneNode():
		return true
	case both.allAre(byValue):
		// Two attributes can hold the same value, as an id and a parent's id do.
		return !mixed || key == "" || key != other.Type.Placement().Key
	case both.allAre(everywhere) && slices.ContainsFunc(ours, func(h home) bool { return slices.Contains(theirs, h) }):
		return true
	}
	// Otherwise one FlowFile has to pass both, or to fork on their node.
	return slices.ContainsFunc(upstreamBy(s, staysOnNode), func(origin *Step) bool {
		staysWith := func(user *Step) bool {
			return user == origin || homesOf(user, func(at *Step) bool { return at == origin }).allAre(asOrigin)
		}
		return (origin == s || origin == other || forks(origin)) && staysWith(s) && staysWith(other)
	})
}

// forks reports whether a step sends on several FlowFiles for one that it takes.
func forks(s *Step) bool {
	var taken []string
	for _, l := range s.Out {
		taken = append(taken, l.Relationships...)
	}
	slices.Sort(taken)
	return writerOf(fragmentID)(s) || slices.Contains(taken, "original") || len(slices.Compact(slices.Clone(taken))) < len(taken)
}
