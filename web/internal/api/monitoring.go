package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/monitor"
	"github.com/weirflow/weir/web/internal/auth"
	"github.com/weirflow/weir/web/internal/editor"
)

// FullStatus is the engine's status with that of the process.
type FullStatus struct {
	engine.Status
	Memory  int64 `json:"memory" doc:"The bytes that the process holds."`
	Sampled int64 `json:"sampled" doc:"When the charts last changed, in Unix milliseconds."`
}

// Status returns all of the present status.
func (a *API) Status() FullStatus {
	return FullStatus{a.Editor.Status(), monitor.Memory(), a.Monitor.Sampled()}
}

// For leaves out what a role may not see.
func (s FullStatus) For(role auth.Role) FullStatus {
	if role < auth.Operator {
		s.Status = s.Redacted()
	}
	return s
}

// ChartRequest names the flow, or one of its parts.
type ChartRequest struct {
	Processor  string `query:"processor"`
	Connection string `query:"connection"`
	Minutes    int    `query:"minutes" default:"5" minimum:"1" maximum:"1440"`
}

func (a *API) addMonitoring() {
	route(a, auth.Viewer, "GET /status", "status", "Get each processor's state and counts, each queue's size, and what is stuck and why",
		func(ctx context.Context, _ *struct{}) (*JSON[FullStatus], error) {
			return &JSON[FullStatus]{a.Status().For(auth.CallerOf(ctx).Role)}, nil
		})
	route(a, auth.Viewer, "GET /charts", "charts", "Get the history of the flow, a processor or a connection", a.chart)
	route(a, auth.Viewer, "GET /sparklines", "sparklines", "Get the last five minutes of everything, in brief", func(context.Context, *struct{}) (*JSON[monitor.Sparklines], error) {
		return &JSON[monitor.Sparklines]{a.Monitor.Sparklines()}, nil
	})
	const tar = "application/x-tar"
	route(a, auth.Administrator, "GET /backup", "backup", "Download the data folder as it is at one moment, for weir restore", func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return a.download("weir-"+time.Now().Format("2006-01-02-150405")+".tar", tar, a.Repo.Backup), nil
	}, audited, gives(tar))
}

func (a *API) chart(_ context.Context, in *ChartRequest) (*JSON[monitor.Chart], error) {
	subject := monitor.Subject{Kind: monitor.Flow}
	var err error
	switch {
	case in.Processor != "" && in.Connection != "":
		err = editor.Refusal("Give processor or connection, not both.")
	case in.Processor != "":
		subject = monitor.Subject{Kind: monitor.Processor, ID: in.Processor}
		_, err = a.Engine.Queue(engine.Quarantine(in.Processor))
	case in.Connection != "":
		subject = monitor.Subject{Kind: monitor.Connection, ID: in.Connection}
		_, err = a.Engine.Queue(in.Connection)
	}
	return &JSON[monitor.Chart]{a.Monitor.Chart(subject, time.Duration(in.Minutes)*time.Minute)}, err
}
