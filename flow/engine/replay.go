package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// A Rerun is what replaying an event would do: queue copies of some FlowFiles in some connections.
type Rerun struct {
	// Inputs are the events that have those FlowFiles.
	Inputs      []repo.Event
	Connections []string

	// isPassedOn says that they have not been in those connections, and so have yet to be balanced.
	isPassedOn bool
}

// RerunOf says how an event is replayed. Its step is given its input again; where that step is the
// FlowFile's origin, its result is passed on again. A Refusal says why neither can be done.
func (e *Engine) RerunOf(id uint64) (Rerun, error) {
	event, err := e.repo.Event(id)
	if err != nil {
		return Rerun{}, err
	}
	inputs, origin, err := e.inputsOf(event)
	var rerun Rerun
	switch {
	case err != nil:
		return rerun, err
	case len(inputs) == 0:
		rerun = Rerun{[]repo.Event{origin}, e.outputsOf(origin), true}
	case event.Processor == "" && event.Type == repo.Send:
		rerun = Rerun{inputs, e.outputsOf(event), true}
	default:
		rerun.Inputs = inputs
		if l, err := e.inputOf(event.Processor); err == nil {
			rerun.Connections = []string{l.ID}
		}
	}
	if len(rerun.Connections) == 0 {
		return rerun, Refusal("The flow no longer has a connection to replay it into.")
	}
	if slices.ContainsFunc(rerun.Inputs, func(input repo.Event) bool { return !e.repo.Content().Has(input.FlowFile.Content) }) {
		return rerun, errContentGone
	}
	return rerun, nil
}

const errContentGone = Refusal("The content that this step was given is no longer kept.")

// inputsOf goes back through the events of one commit to those that came before it. Without any, origin is the first.
func (e *Engine) inputsOf(event repo.Event) (inputs []repo.Event, origin repo.Event, err error) {
	if event.Type == repo.Replay {
		// Its FlowFile is the input, which may have been corrected.
		return []repo.Event{event}, origin, nil
	}
	for step := []repo.Event{event}; len(step) > 0; {
		var ids []uint64
		for _, origin = range step {
			ids = append(ids, origin.Parents...)
		}
		slices.Sort(ids)
		parents, err := e.repo.EventsByID(ids...)
		if err != nil {
			return nil, origin, err
		} else if len(parents) < len(slices.Compact(ids)) {
			return nil, origin, Refusal("The events before this one are no longer kept.")
		}
		step = nil
		for _, parent := range parents {
			if parent.Processor == event.Processor && parent.Time.Equal(event.Time) && parent.Type != repo.Replay {
				step = append(step, parent)
			} else {
				inputs = append(inputs, parent)
			}
		}
	}
	return inputs, origin, nil
}

// outputsOf returns the connections that a FlowFile took from where it entered the flow.
func (e *Engine) outputsOf(origin repo.Event) (connections []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range e.links {
		id, isDirect := strings.CutPrefix(origin.Detail, uploadedTo)
		if !isDirect {
			_, id, isDirect = bridge.CrossingOf(origin.Detail)
		}
		if isDirect && origin.Processor == "" && l.ID == id || l.From.Definition.ID == origin.Processor && slices.Contains(l.Relationships, processors.Success) {
			connections = append(connections, l.ID)
		}
	}
	return connections
}

// ReplayEvent does what RerunOf says, with new UUIDs, and returns the events that record it. user is named in those.
func (e *Engine) ReplayEvent(id uint64, user string) (events []uint64, err error) {
	e.loading.Lock()
	defer e.loading.Unlock()
	rerun, err := e.RerunOf(id)
	if err != nil {
		return nil, err
	}
	held := map[uint64]bool{}
	for _, input := range rerun.Inputs {
		claim := input.FlowFile.Content
		if held[claim.File] {
			continue
		}
		if err := e.repo.Content().Revive(claim); errors.Is(err, content.ErrGone) {
			return nil, errContentGone
		} else if err != nil {
			return nil, err
		}
		held[claim.File] = true
		defer e.repo.Content().Release(claim)
	}
	links := make([]*link, len(rerun.Connections))
	for i, connection := range rerun.Connections {
		if links[i], err = e.findLink(connection); err != nil {
			return nil, err
		}
		defer e.arrived(links[i].to)
	}
	err = e.repo.Update(func(c *repo.Commit) {
		for _, l := range links {
			q := l.queue
			if rerun.isPassedOn {
				q = l.entrance()
			}
			for _, input := range rerun.Inputs {
				f := input.FlowFile
				f.Set(flowfile.UUID, uuid.NewString())
				events = append(events, requeue(c, q, repo.Event{
					Processor: l.to.id, Detail: fmt.Sprintf("of event %d%s", id, by(user)), Parents: []uint64{input.ID}, FlowFile: f,
				}))
			}
		}
	})
	return events, err
}
