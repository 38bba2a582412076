package flow

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

const fragmentID, fragmentIndex = "fragment.identifier", "fragment.index"

// ClusterProblems returns warnings about what would go wrong if the flow ran on several nodes, in the order of
// their lines. They follow from each processor's processors.Placement, and keep nothing from running.
func (p *Plan) ClusterProblems() Problems {
	a := adviser{report: report{file: p.Definition.File}, warned: map[*Step]bool{}}
	var names []string
	stores := map[string][]*Step{}
	for _, s := range p.Steps {
		if s.Definition.Disabled {
			continue
		}
		a.overridden(s)
		if a.step(s); s.Type.Placement().Store != "" && homesOf(s, nil) != nil {
			name := s.Type.Placement().Store
			if stores[name] = append(stores[name], s); len(stores[name]) == 1 {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		a.store(name, stores[name])
	}
	slices.SortStableFunc(a.problems, func(a, b Problem) int { return a.Line - b.Line })
	return a.problems
}

type adviser struct {
	report
	warned map[*Step]bool
}

// warn gives a step one warning at most: the cure for the first often cures the rest.
func (a *adviser) warn(s *Step, format string, args ...any) {
	if !a.warned[s] {
		a.addf("processor "+s.Definition.ID, s.Definition.Line, format, args...)
	}
	a.warned[s] = true
}

func (a *adviser) overridden(s *Step) {
	for _, l := range s.In {
		if s.Definition.PrimaryOnly && l.LoadBalance.Strategy != "" {
			a.addf("processor "+s.Definition.ID, l.Definition.Line,
				"the loadBalance of %s has no effect, since all that leads to a primaryOnly processor goes to the primary node; remove one of the two settings", l.ID)
		}
	}
}

func (a *adviser) step(s *Step) {
	need, all := s.Type.Placement(), homesOf(s, nil)
	switch need.Need {
	case processors.OneNode:
		a.once(s, all)
	case processors.EqualsMeet:
		a.equals(s, all)
	case processors.RelatedMeet, processors.FragmentsMeet:
		if need.Store == "" && !all.areOneNode() {
			a.related(s, all)
		}
	case processors.SameNode, processors.SameDisk:
		a.bound(s, all)
	case processors.InputEverywhere:
		if all.areOneNode() && !s.Definition.PrimaryOnly {
			a.warn(s, "it runs on every node while its input %s, so %s; set primaryOnly: true", all[0], need.Harm)
		}
	}
}

func (a *adviser) once(s *Step, all homes) {
	harm := s.Type.Placement().Harm
	switch {
	case s.Type.Source && !s.Definition.PrimaryOnly:
		a.warn(s, "it runs on every node, so %s; set primaryOnly: true", harm)
	case s.Type.Source:
	case s.Type.InputOptional:
		for _, source := range upstream(s) {
			if source.Type.Source && source.Type.Pure && !source.Definition.PrimaryOnly {
				a.warn(source, "it sets off %s from every node, so %s; set primaryOnly: true", s.Definition.ID, harm)
			}
		}
	case all != nil && !all.areOneNode():
		a.warn(s, "it works on several nodes, so %s; set primaryOnly: true", harm)
	}
}

func (a *adviser) equals(s *Step, all homes) {
	need := s.Type.Placement()
	switch fault := parting(all, need.Key, true); {
	case s.Type.Source:
		a.once(s, all)
	case fault != "":
		a.warn(s, "%s, so %s; %s", fault, need.Harm, gathering(need.Key))
	case need.Store == "" && all.allAre(primaryNode) && !s.Definition.PrimaryOnly:
		a.warn(s, "it works on the primary node, and a node that takes over lacks its state; set primaryOnly: true, which moves the state along")
	}
}

// parting says how FlowFiles that have to meet are kept apart, or is empty. Any one attribute is
// trusted to be shared by those FlowFiles, unless it is known to differ between them.
func parting(all homes, key string, atEntry bool) string {
	if h, found := all.first(func(h home) bool {
		differs := h.attribute == flowfile.UUID || h.attribute == fragmentIndex && key == fragmentID
		return h.way == anyNode || h.way == everywhere && atEntry || differs && h.attribute != key
	}); found {
		return "its input " + h.String()
	}
	if h, found := all.odd(); found && (atEntry || key == fragmentID) {
		return fmt.Sprintf("some of its input %s and some %s", all[0], h)
	}
	return ""
}

func gathering(key string) string {
	if key == "" {
		return "set loadBalance on what leads to it: singleNode, or {attribute: NAME} if all that must meet share an attribute"
	}
	return fmt.Sprintf("set loadBalance: {attribute: %s} on what leads to it", key)
}

func (a *adviser) related(s *Step, all homes) {
	need := s.Type.Placement()
	if need.Key == fragmentID {
		// Fragments start out together, wherever their original was.
		splits := writerOf(fragmentID)
		all = slices.DeleteFunc(homesOf(s, splits), func(h home) bool {
			fromOutside := h.way != asOrigin && !slices.ContainsFunc(upstream(h.step), splits)
			return fromOutside && (need.Need == processors.FragmentsMeet || h.link == nil)
		})
		if !mayShareFragments(all) {
			all = slices.DeleteFunc(all, func(h home) bool { return parting(homes{h}, fragmentID, false) == "" })
		}
	}
	if fault := parting(all, need.Key, false); fault != "" {
		a.warn(s, "%s, so %s; %s", fault, need.Harm, gathering(need.Key))
	}
}

// mayShareFragments reports whether the parts of one split can arrive in two unlike ways.
func mayShareFragments(all homes) bool {
	by := map[*Step]home{}
	for _, h := range all {
		steps := upstream(h.step)
		if i := slices.IndexFunc(steps, writerOf(fragmentID)); i >= 0 {
			if other, seen := by[steps[i]]; seen && !other.isLike(h) {
				return true
			}
			by[steps[i]] = h
		}
	}
	return false
}

// bound checks a step that has to be on the node where its key was written.
func (a *adviser) bound(s *Step, all homes) {
	need := s.Type.Placement()
	isOrigin := writerOf(need.Key)
	for _, h := range homesOf(s, isOrigin) {
		if h.link == nil {
			continue
		}
		for _, origin := range upstream(h.step) {
			if !isOrigin(origin) {
				continue
			}
			switch there, id := homesOf(origin, nil), origin.Definition.ID; {
			case there.areOneNode() && (need.Need == processors.SameDisk || all.allAre(there[0].way)):
			case need.Need == processors.SameDisk:
				a.warn(s, "%s can take a FlowFile from the node on which %s found it, so %s; "+
					"balance only after this processor, or, if the nodes share the disk, set primaryOnly: true on %[2]s", h.link.ID, id, need.Harm)
			default:
				a.warn(s, "%s can take a FlowFile from the node on which %s received it, so %s; use no loadBalance or primaryOnly between the two", h.link.ID, id, need.Harm)
			}
		}
	}
}
