package editor

import (
	"slices"

	"github.com/weirflow/weir/flow"
)

// replaced returns the ids that another processor takes over. That one must not start by itself.
func replaced(old, plan *flow.Plan, all bool) (ids []string) {
	types := map[string]string{}
	for _, s := range plan.Steps {
		types[s.Definition.ID] = s.Type.Type
	}
	for _, s := range old.Steps {
		if now, kept := types[s.Definition.ID]; kept && (all || now != s.Type.Type) {
			ids = append(ids, s.Definition.ID)
		}
	}
	return ids
}

// destination returns the processor that a link's FlowFiles reach past any ports and funnels, if there is just one.
func destination(l *flow.Link) string {
	for l.To.Type.Junction && len(l.To.Out) == 1 && !l.To.Out[0].InLoop() {
		l = l.To.Out[0]
	}
	return l.To.Definition.ID
}

// heirsOf pairs each link that an edit removes with one that it adds or changes
// on the way to the same processor, as when a grouping is undone. Its FlowFiles move there.
func heirsOf(old, plan *flow.Plan) map[string]string {
	removed, changed := map[string]*flow.Link{}, map[string]string{}
	for _, l := range old.Links {
		removed[l.ID] = l
	}
	for _, l := range slices.Backward(plan.Links) {
		if was := removed[l.ID]; was == nil || was.Definition.From != l.Definition.From || was.Definition.To != l.Definition.To {
			changed[destination(l)] = l.ID
		}
		delete(removed, l.ID)
	}
	heirs := map[string]string{}
	for id, l := range removed {
		if heir, found := changed[destination(l)]; found {
			heirs[id] = heir
		}
	}
	return heirs
}

// checkQueues refuses an edit that would leave FlowFiles outside the flow, unless it is confirmed.
func (e *Editor) checkQueues(edit Edit, old, plan *flow.Plan, heirs map[string]string) error {
	if edit.Confirmed {
		return nil
	}
	status := e.Status()
	for _, l := range plan.Links {
		delete(status.Queues, l.ID)
	}
	for _, s := range plan.Steps {
		delete(status.Processors, s.Definition.ID)
	}
	var held int64
	for _, l := range old.Links {
		if heirs[l.ID] == "" {
			held += status.Queues[l.ID].Count
		}
	}
	for _, p := range status.Processors {
		held += p.Quarantined
	}
	if held > 0 {
		return HoldsData(held)
	}
	return nil
}
