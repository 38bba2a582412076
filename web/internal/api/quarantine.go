package api

import (
	"context"
	"time"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/web/internal/auth"
)

// ExcerptTime is how long a request looks for bad lines.
const ExcerptTime = 3 * time.Second

// Failures is a quarantine, grouped by reason.
type Failures struct {
	Groups []FailureGroup `json:"groups" doc:"The largest first."`
	Rest   int64          `json:"rest" doc:"How many are in no group. Only the first 20,000 are looked at, and 50 reasons told apart."`
}

// A FailureGroup is the FlowFiles that failed alike.
type FailureGroup struct {
	Reason  string        `json:"reason" doc:"Without names, places and values."`
	Count   int64         `json:"count"`
	Bytes   int64         `json:"bytes"`
	First   Queued        `json:"first"`
	Excerpt []engine.Line `json:"excerpt,omitempty" doc:"Where the first one failed."`
}

// A Correction is a request whose body is new content.
type Correction struct {
	ByNumber
	Stream
}

func (a *API) addQuarantine() {
	const all, one = "/processors/{id}/quarantine", "/processors/{id}/quarantine/flowfiles/{number}"
	replay := func(ctx context.Context, id string, which engine.Selection) (*JSON[Count], error) {
		if a.Cluster != nil && which.Number == 0 {
			outcome, err := a.Cluster.Replay(ctx, id, which.Reason, auth.CallerOf(ctx).Name)
			return countedOnAll(ctx, outcome), err
		}
		moved, err := a.Engine.ReplaySome(id, which, auth.CallerOf(ctx).Name)
		return counted(ctx, moved), err
	}
	route(a, auth.Operator, "GET "+all, "quarantine", "Group a processor's quarantined FlowFiles by reason", a.failures)
	route(a, auth.Operator, "POST "+all+"/replay", "replay", "Send a processor's quarantined FlowFiles back to it", func(ctx context.Context, in *ByReason) (*JSON[Count], error) {
		return replay(ctx, in.ID, engine.Selection{Reason: in.Reason})
	})
	route(a, auth.Operator, "DELETE "+all, "drop-quarantine", "Drop a processor's quarantined FlowFiles", func(ctx context.Context, in *ByReason) (*JSON[Count], error) {
		return a.drop(ctx, engine.Quarantine(in.ID), engine.Selection{Reason: in.Reason})
	})
	route(a, auth.Operator, "POST "+one+"/replay", "replay-quarantined", "Send one quarantined FlowFile back to its processor", func(ctx context.Context, in *ByNumber) (*JSON[Count], error) {
		return replay(ctx, in.ID, engine.Selection{Number: in.Number})
	})
	route(a, auth.Operator, "POST "+one+"/correct", "correct", "Replay one quarantined FlowFile with the request's body as its content", func(ctx context.Context, in *Correction) (*JSON[Count], error) {
		return counted(ctx, 1), a.Engine.ReplayWith(in.ID, in.Number, in.content, auth.CallerOf(ctx).Name)
	})
	a.takesFile(one + "/correct")
}

func (a *API) failures(ctx context.Context, in *ByID) (*JSON[Failures], error) {
	ctx, cancel := context.WithTimeout(ctx, ExcerptTime)
	defer cancel()
	groups, rest, err := a.Engine.Failures(in.ID)
	out := Failures{[]FailureGroup{}, rest}
	for _, g := range groups {
		out.Groups = append(out.Groups, FailureGroup{g.Reason, g.Count, g.Bytes, queuedOf(g.First), a.Engine.Excerpt(ctx, g.First.FlowFile)})
	}
	return &JSON[Failures]{out}, err
}
