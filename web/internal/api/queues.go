package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/web/internal/auth"
)

// A Queued is a FlowFile in a connection or a quarantine.
type Queued struct {
	Number uint64 `json:"number" doc:"Its place in the order of arrival, which names it in this queue."`
	FlowFile
	Queued    time.Time `json:"queued"`
	NotBefore time.Time `json:"notBefore,omitzero" doc:"When its penalty ends."`
	Event     uint64    `json:"event" doc:"Its latest provenance event."`
}

func queuedOf(e repo.Entry) Queued {
	return Queued{e.Number(), flowFileOf(e.FlowFile), e.Queued, e.NotBefore, e.Event}
}

// QueuePage is a stretch of a queue.
type QueuePage struct {
	FlowFiles []Queued `json:"flowfiles"`
	Next      uint64   `json:"next,omitempty" doc:"The after of the next page, if there is one."`
}

// ByReason is a request for a queue, or the part of it that failed alike.
type ByReason struct {
	ByID
	Reason string `query:"reason" doc:"Only those with the reason of one of a quarantine's groups."`
}

// ByNumber is a request for one FlowFile in a queue.
type ByNumber struct {
	ByID
	Number uint64 `path:"number" minimum:"1"`
}

func (a *API) addQueues() {
	a.addQueue("/connections/{id}/flowfiles", "queued", "a connection", func(id string) string { return id })
	a.addQueue("/processors/{id}/quarantine/flowfiles", "quarantined", "a quarantine", engine.Quarantine)
	route(a, auth.Operator, "DELETE /connections/{id}/flowfiles", "empty-queue", "Drop the FlowFiles that are in a connection now", func(ctx context.Context, in *ByID) (*JSON[Count], error) {
		return a.drop(ctx, in.ID, engine.Selection{})
	})
}

// addQueue adds the routes that connections and quarantines both have.
func (a *API) addQueue(path, adjective, place string, queueOf func(id string) string) {
	route(a, auth.Operator, "GET "+path, "list-"+adjective, "List the FlowFiles in "+place+", in order of arrival", func(_ context.Context, in *struct {
		ByReason
		After uint64 `query:"after" doc:"Start after the FlowFile with this number."`
		Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	}) (*JSON[QueuePage], error) {
		entries, next, err := a.Engine.List(queueOf(in.ID), in.Reason, in.After, in.Limit)
		page := QueuePage{[]Queued{}, next}
		for _, e := range entries {
			page.FlowFiles = append(page.FlowFiles, queuedOf(e))
		}
		return &JSON[QueuePage]{page}, err
	})
	path, one := path+"/{number}", " one FlowFile in "+place
	route(a, auth.Operator, "GET "+path, "get-"+adjective, "Get"+one, func(_ context.Context, in *ByNumber) (*JSON[Queued], error) {
		e, err := a.Engine.Entry(queueOf(in.ID), in.Number)
		return &JSON[Queued]{queuedOf(e)}, err
	})
	route(a, auth.Operator, "GET "+path+"/view", "view-"+adjective, "Get a page of the content of"+one, func(ctx context.Context, in *struct {
		ByNumber
		ViewRequest
	}) (*JSON[View], error) {
		e, err := a.Engine.Entry(queueOf(in.ID), in.Number)
		if err != nil {
			return nil, err
		}
		return a.view(ctx, e.FlowFile, in.ViewRequest)
	}, audited)
	route(a, auth.Operator, "GET "+path+"/content", "download-"+adjective, "Download"+one, func(ctx context.Context, in *ByNumber) (*huma.StreamResponse, error) {
		e, err := a.Engine.Entry(queueOf(in.ID), in.Number)
		if err != nil {
			return nil, err
		}
		return a.downloadContent(ctx, e.FlowFile)
	}, audited, gives(anyBytes))
	route(a, auth.Operator, "DELETE "+path, "drop-"+adjective, "Drop"+one, func(ctx context.Context, in *ByNumber) (*JSON[Count], error) {
		answer, err := a.drop(ctx, queueOf(in.ID), engine.Selection{Number: in.Number})
		if err == nil && answer.Body.Busy > 0 {
			err = engine.Refusal("A processor has this FlowFile in hand. Stop that first.")
		}
		return answer, err
	})
}

func (a *API) drop(ctx context.Context, queue string, which engine.Selection) (*JSON[Count], error) {
	if a.Cluster != nil && which.Number == 0 {
		outcome, err := a.Cluster.Drop(ctx, queue, which.Reason, auth.CallerOf(ctx).Name)
		return countedOnAll(ctx, outcome), err
	}
	dropped, busy, err := a.Engine.Drop(queue, which, auth.CallerOf(ctx).Name)
	answer := counted(ctx, dropped)
	answer.Body.Busy = busy
	return answer, err
}
