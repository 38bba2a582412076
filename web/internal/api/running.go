package api

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/web/internal/audit"
	"github.com/weirflow/weir/web/internal/auth"
)

// Count is how many FlowFiles a request moved or dropped.
type Count struct {
	Count  int64            `json:"count"`
	Busy   int64            `json:"busy,omitempty" doc:"How many stay, because a processor has them in hand."`
	Missed []cluster.Missed `json:"missed,omitempty" doc:"The nodes of a cluster that may still have some."`
}

// counted answers with a count, and notes it in the audit log.
func counted(ctx context.Context, n int64) *JSON[Count] {
	audit.Detail(ctx, "%s", english.Plural(int(n), "FlowFile", ""))
	return &JSON[Count]{Count{Count: n}}
}

// A Sample is the start of a FlowFile.
type Sample struct {
	Time       time.Time         `json:"time"`
	Attributes map[string]string `json:"attributes"`
	Size       int64             `json:"size"`
	Start      []byte            `json:"start" doc:"The first 4 KB of the content."`
}

// SampleResponse has no body while the processor has put nothing out.
type SampleResponse struct {
	Status int
	Body   *Sample
}

// An Upload is a request whose body is streamed.
type Upload struct {
	ByID
	Filename string `query:"filename" maxLength:"255" doc:"The FlowFile's filename."`
	Stream
}

// Uploaded names the new FlowFile.
type Uploaded struct {
	UUID string `json:"uuid"`
}

func (a *API) addRunning() {
	e := a.Engine
	for verb, change := range map[string]func(...string) error{"start": a.Editor.Start, "stop": a.Editor.Stop} {
		route(a, auth.Operator, "POST /flow/"+verb, verb+"-flow", "Make every valid processor "+verb, func(context.Context, *struct{}) (*struct{}, error) {
			return nil, change()
		})
		route(a, auth.Operator, "POST /processors/{id}/"+verb, verb+"-processor", "Make one processor "+verb, func(_ context.Context, in *ByID) (*struct{}, error) {
			return nil, change(in.ID)
		})
		route(a, auth.Operator, "POST /groups/{id}/"+verb, verb+"-group", "Make every valid processor in a group "+verb, func(_ context.Context, in *ByID) (*struct{}, error) {
			ids, err := a.Editor.ValidProcessors(in.ID, verb == "stop")
			if len(ids) == 0 {
				return nil, err
			}
			return nil, change(ids...)
		})
	}
	route(a, auth.Operator, "POST /processors/{id}/run-once", "run-once", "Give a stopped processor one session, without waiting for it", func(_ context.Context, in *ByID) (*struct{}, error) {
		return nil, e.RunOnce(in.ID)
	})
	route(a, auth.Operator, "POST /processors/{id}/cancel", "cancel", "Stop a processor at once, and queue its FlowFiles again even if it hangs", func(_ context.Context, in *ByID) (*struct{}, error) {
		spare, err := a.draftStep(in.ID, processors.Value{}, false)
		if err == nil {
			err = a.Editor.Stop(in.ID)
		}
		if err != nil {
			return nil, err
		}
		return nil, e.Cancel(spare)
	})
	route(a, auth.Operator, "GET /processors/{id}/sample", "sample", "Get a recent output of a processor", func(_ context.Context, in *ByID) (*SampleResponse, error) {
		s, err := e.Sample(in.ID)
		if s.Time.IsZero() {
			return &SampleResponse{Status: http.StatusNoContent}, err
		}
		return &SampleResponse{http.StatusOK, &Sample{s.Time, maps.Collect(s.FlowFile.Attributes.All()), s.FlowFile.Content.Size, s.Start}}, nil
	})
	route(a, auth.Operator, "POST /connections/{id}/flowfiles", "upload", "Put the request's body into a connection as a FlowFile", func(ctx context.Context, in *Upload) (*JSON[Uploaded], error) {
		id, err := e.Inject(in.ID, in.Filename, in.content)
		audit.Detail(ctx, "FlowFile %s", id)
		return &JSON[Uploaded]{Uploaded{id}}, err
	})
	a.takesFile("/connections/{id}/flowfiles")
	route(a, auth.Operator, "DELETE /orphans/{id}", "drop-orphans", "Drop the FlowFiles of a queue that the flow no longer has", func(ctx context.Context, in *ByID) (*JSON[Count], error) {
		if a.Cluster != nil {
			outcome, err := a.Cluster.DropOrphans(ctx, in.ID, auth.CallerOf(ctx).Name)
			return countedOnAll(ctx, outcome), err
		}
		dropped, err := e.DropOrphans(in.ID, auth.CallerOf(ctx).Name)
		return counted(ctx, dropped), err
	})
}
