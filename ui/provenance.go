package ui

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
)

// Results are a page of a search of the provenance.
type Results struct {
	repo.Found
	// Query has the search's fields.
	Query url.Values
	// Refusal says why there was no search.
	Refusal string
}

func (r Results) urlWith(field, value string) string {
	query := maps.Clone(r.Query)
	if query.Del("before"); value != "" {
		query.Set(field, value)
	}
	return provenancePath + "?" + query.Encode()
}

// exportURL gives the whole search, whichever of its pages is shown.
func exportURL(query url.Values) string {
	query = maps.Clone(query)
	query.Del("before")
	return "api/v1/events.csv?" + query.Encode()
}

// looserName is the file name as a part of one, unless it has stars already.
func (r Results) looserName() string {
	if name := strings.TrimSpace(r.Query.Get("filename")); name != "" && !strings.Contains(name, "*") {
		return "*" + name + "*"
	}
	return ""
}

// A Step is an event with what it was given, and what can be done with it.
type Step struct {
	repo.Event
	// Before has those of its first parents that are still kept.
	Before []repo.Event
	// HasContent says by event whether that is still kept.
	HasContent map[uint64]bool
	Rerun      engine.Rerun
	// CannotRerun says why not, if it cannot.
	CannotRerun string
}

func eventPath(id uint64) string { return fmt.Sprintf("events/%d", id) }

var eventWords = map[repo.EventType]string{
	repo.Create: "Created", repo.Receive: "Received", repo.Fork: "Split off", repo.Join: "Merged", repo.Clone: "Copied",
	repo.ContentModified: "Content changed", repo.AttributesModified: "Attributes changed", repo.Route: "Routed",
	repo.Send: "Sent", repo.Replay: "Replayed", repo.Drop: "Ended",
}

func headline(e repo.Event) string {
	switch {
	case e.Type == repo.Route && e.Detail == "failure":
		return "Failed"
	case e.Type == repo.Route:
		return "Routed to " + e.Detail
	}
	return eventWords[e.Type]
}

// actorOf names what made an event, or for a crossing the other node.
func (f Flow) actorOf(e repo.Event) string {
	switch node, isCrossing := cluster.OtherSide(e); {
	case !isCrossing:
		return cmp.Or(f.nameOf(e.Processor), "By hand")
	case e.Type == repo.Send:
		return "To node " + node
	default:
		return "From node " + node
	}
}

// tone is the class of an event's colour.
func tone(e repo.Event) string {
	switch {
	case e.Type == repo.Route && e.Detail == "failure":
		return "bad"
	case e.Type == repo.Replay:
		return "warning"
	case e.Type == repo.Send, e.Type == repo.Receive:
		return "good"
	}
	return ""
}

func (f Flow) rerunText(r engine.Rerun) string {
	var places []string
	for _, id := range r.Connections {
		places = append(places, f.titleOf(Place{ID: id}))
	}
	what := "a copy of " + filenameOf(r.Inputs[0].FlowFile)
	if len(r.Inputs) > 1 {
		what = "copies of " + flowFiles(int64(len(r.Inputs)))
	}
	return "Queue " + what + " in " + strings.Join(places, " and in ") + "?"
}
