package api

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/web/internal/auth"
	"github.com/weirflow/weir/web/internal/editor"
)

const (
	// searchTime is how long one request searches before it answers with what it has.
	searchTime  = 500 * time.Millisecond
	maxExported = 1_000_000
)

// EventFilter selects the events of which all that it sets holds.
type EventFilter struct {
	From       time.Time `query:"from" doc:"The earliest time."`
	To         time.Time `query:"to" doc:"The first time that is too late."`
	Processor  string    `query:"processor"`
	Type       string    `query:"type" doc:"Such as RECEIVE, in any letter case."`
	Filename   string    `query:"filename" maxLength:"1000" doc:"Here, in uuid and in attribute, * stands for any text."`
	UUID       string    `query:"uuid" maxLength:"1000"`
	Attributes []string  `query:"attribute,explode" maxItems:"20" doc:"NAME=VALUE, or a VALUE that any attribute has."`
	Parent     uint64    `query:"parent" doc:"An event that they follow directly."`
	Before     uint64    `query:"before" doc:"Only those with a lower id."`
}

// Query returns the filter as a search for some events.
func (f EventFilter) Query(limit int) (repo.Query, error) {
	q := repo.Query{From: f.From, To: f.To, Processor: f.Processor, Parent: f.Parent, Before: f.Before, Limit: limit}
	if f.Type != "" {
		var types []string
		for _, t := range repo.EventTypes() {
			types = append(types, string(t))
		}
		at := names.Index(f.Type, types)
		if at < 0 {
			return q, editor.Refusal(fmt.Sprintf("There is no type of event %q%s.", f.Type, names.Hint(f.Type, types)))
		}
		q.Type = repo.EventType(types[at])
	}
	add := func(name, value string) {
		q.Attributes = append(q.Attributes, repo.Match{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)})
	}
	if strings.TrimSpace(f.Filename) != "" {
		add(flowfile.Filename, f.Filename)
	}
	if strings.TrimSpace(f.UUID) != "" {
		add(flowfile.UUID, strings.ToLower(f.UUID))
	}
	for _, pair := range f.Attributes {
		if name, value, hasName := strings.Cut(pair, "="); hasName {
			add(name, value)
		} else if strings.TrimSpace(pair) != "" {
			add("", pair)
		}
	}
	return q, nil
}

// Search returns what it finds in a short time.
func (a *API) Search(ctx context.Context, filter EventFilter, limit int) (repo.Found, error) {
	q, err := filter.Query(limit)
	if err != nil {
		return repo.Found{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	return a.Repo.Search(ctx, q)
}

// An Event is one step in the history of a FlowFile, which is shown as the step left it.
type Event struct {
	ID        uint64         `json:"id"`
	Type      repo.EventType `json:"type"`
	Time      time.Time      `json:"time"`
	Processor string         `json:"processor"`
	Detail    string         `json:"detail" doc:"An address, a relationship or a reason."`
	Parents   []uint64       `json:"parents" doc:"The events just before it, which show what the step was given."`
	OtherNode string         `json:"otherNode,omitempty" doc:"In a cluster, the node that the FlowFile went to or came from. It has the same UUID there."`
	FlowFile
	HasContent bool `json:"hasContent" doc:"Whether the content is still kept."`
	HasMore    bool `json:"hasMore,omitempty" doc:"In a lineage: some of its children are left out."`
}

func (a *API) eventOf(e repo.Event) Event {
	other, _ := cluster.OtherSide(e)
	return Event{
		OtherNode: other, ID: e.ID, Type: e.Type, Time: e.Time, Processor: e.Processor, Detail: e.Detail, Parents: append([]uint64{}, e.Parents...),
		FlowFile: flowFileOf(e.FlowFile), HasContent: a.Repo.Content().Has(e.FlowFile.Content),
	}
}

// Events are the result of a search, or a lineage.
type Events struct {
	Events []Event `json:"events"`
	Next   uint64  `json:"next,omitempty" doc:"The before with which to go on. A search that takes long has it even with few events, or none."`
	Damage string  `json:"damage,omitempty" doc:"Describes events that could not be read."`
}

func (a *API) eventsOf(events []repo.Event, damage error) *JSON[Events] {
	out := Events{Events: []Event{}}
	for _, e := range events {
		out.Events = append(out.Events, a.eventOf(e))
	}
	if damage != nil {
		out.Damage = damage.Error()
	}
	return &JSON[Events]{out}
}

// ByEvent is a request for one event.
type ByEvent struct {
	ID uint64 `path:"id"`
}

// Replayed names the events that record a replay.
type Replayed struct {
	Events []uint64 `json:"events"`
}

func (a *API) addProvenance() {
	route(a, auth.Operator, "GET /events", "events", "Search the provenance, the newest first", func(ctx context.Context, in *struct {
		EventFilter
		Limit int `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	}) (*JSON[Events], error) {
		found, err := a.Search(ctx, in.EventFilter, in.Limit)
		out := a.eventsOf(found.Events, found.Damage)
		out.Body.Next = found.Next
		return out, err
	})
	route(a, auth.Operator, "GET /events.csv", "export-events", "Download the newest million events of a search", a.exportEvents, audited, givesCSV)
	route(a, auth.Operator, "GET /events/{id}", "event", "Get one event", func(_ context.Context, in *ByEvent) (*JSON[Event], error) {
		e, err := a.Repo.Event(in.ID)
		return &JSON[Event]{a.eventOf(e)}, err
	})
	route(a, auth.Operator, "GET /events/{id}/lineage", "lineage", "Get what led to an event and what came of it, through a few branches of each split and merge",
		func(_ context.Context, in *ByEvent) (*JSON[Events], error) {
			l, err := a.Repo.Lineage(in.ID)
			out := a.eventsOf(l.Events, l.Damage)
			for i, e := range l.Events {
				out.Body.Events[i].HasMore = l.HasMore[e.ID]
			}
			return out, err
		})
	route(a, auth.Operator, "GET /events/{id}/view", "view-event", "Get a page of the content as an event left it", func(ctx context.Context, in *struct {
		ByEvent
		ViewRequest
	}) (*JSON[View], error) {
		e, err := a.Repo.Event(in.ID)
		if err != nil {
			return nil, err
		}
		return a.view(ctx, e.FlowFile, in.ViewRequest)
	}, audited)
	route(a, auth.Operator, "GET /events/{id}/content", "download-event", "Download the content as an event left it", func(ctx context.Context, in *ByEvent) (*huma.StreamResponse, error) {
		e, err := a.Repo.Event(in.ID)
		if err != nil {
			return nil, err
		}
		return a.downloadContent(ctx, e.FlowFile)
	}, audited, gives(anyBytes))
	route(a, auth.Operator, "POST /events/{id}/replay", "replay-event", "Give an event's step its input again; where the FlowFile began, pass it on again",
		func(ctx context.Context, in *ByEvent) (*JSON[Replayed], error) {
			events, err := a.Engine.ReplayEvent(in.ID, auth.CallerOf(ctx).Name)
			counted(ctx, int64(len(events)))
			return &JSON[Replayed]{Replayed{events}}, err
		})
}

func (a *API) exportEvents(ctx context.Context, filter *EventFilter) (*huma.StreamResponse, error) {
	const perSearch = 5000
	if _, err := filter.Query(perSearch); err != nil {
		return nil, err
	}
	var events iter.Seq2[repo.Event, error] = func(yield func(repo.Event, error) bool) {
		for left, more := maxExported, true; more && left > 0; {
			found, err := a.Search(ctx, *filter, min(left, perSearch))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(repo.Event{}, err)
				return
			}
			for _, e := range found.Events {
				if !yield(e, nil) {
					return
				}
			}
			filter.Before, left, more = found.Next, left-len(found.Events), found.Next != 0
		}
	}
	header := []string{"id", "time", "type", "processor", "filename", "uuid", "size", "detail"}
	return csvFile(a, "provenance.csv", header, events, func(e repo.Event) []string {
		return []string{
			strconv.FormatUint(e.ID, 10), e.Time.UTC().Format(time.RFC3339Nano), string(e.Type), e.Processor,
			e.FlowFile.Get(flowfile.Filename), e.FlowFile.Get(flowfile.UUID), strconv.FormatInt(e.FlowFile.Content.Size, 10), e.Detail,
		}
	}), nil
}
