package flow

import (
	"crypto/sha256"
	"slices"

	"github.com/weirflow/weir/processors"
)

// A Plan is a flow with its processors built. Only one engine may run it.
type Plan struct {
	Definition *Definition
	// Problems are the faults that keep some of the steps from running.
	Problems Problems
	// Steps are in flow order: each comes after those that feed it, loops aside.
	Steps []*Step
	// Links are in the order of the definition's connections.
	Links []*Link
}

// Link returns the one with an id, or nil.
func (p *Plan) Link(id string) *Link {
	if i := slices.IndexFunc(p.Links, func(l *Link) bool { return l.ID == id }); i >= 0 {
		return p.Links[i]
	}
	return nil
}

// A Step is a processor in a plan.
type Step struct {
	Definition *Processor
	// Type is never nil. For an unknown one, it has only the name.
	Type *processors.Type
	// Problems keep the step from running. Without any, Processor is not nil.
	Problems  []processors.Problem
	Processor processors.Processor
	// Fingerprint is the same for two steps whose processors were built from the same settings.
	Fingerprint [sha256.Size]byte
	Schedule    Schedule
	Retry       Retry
	// Terminated holds the relationships whose FlowFiles are dropped on purpose.
	Terminated map[string]bool
	In, Out    []*Link
	// Loop numbers the set of steps that can all reach each other, from 1. It is 0 outside any loop.
	Loop int

	builder *processors.Builder
}

// Renewed returns a processor like the step's own that has never run, or nil for a step with problems.
func (s *Step) Renewed() processors.Processor {
	if s.builder == nil || s.Processor == nil {
		return s.Processor
	}
	// A builder keeps the services that it has made.
	b := &processors.Builder{Registry: s.builder.Registry, Parameters: s.builder.Parameters, Secrets: s.builder.Secrets, Services: s.builder.Services}
	p, _, _ := b.Processor(s.Definition.Component)
	return p
}

// IsDeadEnd reports whether it is a funnel or a port that leads nowhere. FlowFiles wait in front of it.
func (s *Step) IsDeadEnd() bool { return s.Type.Junction && len(s.Out)+len(s.Terminated) == 0 }

// A Link is a connection in a plan.
type Link struct {
	ID            string
	Definition    *Connection
	From, To      *Step
	Relationships []string
	BackPressure  BackPressure
	Queue         Queue
	// LoadBalance has its parameters filled in.
	LoadBalance LoadBalance
}

// InLoop reports whether a FlowFile that takes this link can come back to it.
func (l *Link) InLoop() bool { return l.From.Loop != 0 && l.From.Loop == l.To.Loop }

// inFlowOrder finds the loops with Tarjan's algorithm, which also puts the steps in order.
func inFlowOrder(steps []*Step) []*Step {
	var stack []*Step
	ordered := make([]*Step, len(steps))
	free, loops := len(steps), 0
	// depth is a step's place on the stack, from 1, and -1 once it has been ordered.
	depth := map[*Step]int{}
	var visit func(*Step) int
	visit = func(s *Step) (lowest int) {
		stack = append(stack, s)
		depth[s], lowest = len(stack), len(stack)
		feedsItself := false
		for i := len(s.Out) - 1; i >= 0; i-- {
			to := s.Out[i].To
			if feedsItself = feedsItself || to == s; depth[to] == 0 {
				lowest = min(lowest, visit(to))
			} else if depth[to] > 0 {
				lowest = min(lowest, depth[to])
			}
		}
		if lowest < depth[s] {
			return lowest
		}
		members := stack[lowest-1:]
		stack, free = stack[:lowest-1], free-len(members)
		copy(ordered[free:], members)
		isLoop := len(members) > 1 || feedsItself
		if isLoop {
			loops++
		}
		for _, member := range members {
			if depth[member] = -1; isLoop {
				member.Loop = loops
			}
		}
		return lowest
	}
	// Starting at the sources enters each loop where its FlowFiles do.
	for _, sourcesOnly := range []bool{true, false} {
		for i := len(steps) - 1; i >= 0; i-- {
			if s := steps[i]; depth[s] == 0 && (len(s.In) == 0 || !sourcesOnly) {
				visit(s)
			}
		}
	}
	return ordered
}
