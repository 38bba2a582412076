// Package api is the HTTP API under /api/v1. Its OpenAPI document is generated from the types here.
package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/importer"
	"github.com/weirflow/weir/flow/monitor"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/web/internal/audit"
	"github.com/weirflow/weir/web/internal/auth"
	"github.com/weirflow/weir/web/internal/editor"
)

const (
	prefix   = "/api/v1"
	anyBytes = "application/octet-stream"
	// roleKey and auditedKey are extensions of an operation in the OpenAPI document.
	roleKey    = "x-role"
	auditedKey = "x-audited"
)

// An API holds what the routes work on.
type API struct {
	Engine   *engine.Engine
	Editor   *editor.Editor
	Repo     *repo.Repo
	Registry *processors.Registry
	Log      *slog.Logger
	// ExamplesDir is where an example gets its folders.
	ExamplesDir string
	Accounts    *auth.Accounts
	Audit       *audit.Log
	Monitor     *monitor.Monitor
	// Cluster is nil outside one.
	Cluster *cluster.Node
	// BasePath is "", or one such as "/weir".
	BasePath string
	// Deny answers a caller whose role is too low.
	Deny func(w http.ResponseWriter, r *http.Request, why string)

	huma huma.API
}

// Register adds the routes to mux, which must be behind the login.
func (a *API) Register(mux *http.ServeMux) {
	config := huma.DefaultConfig("Weir", "1")
	config.Info.Description = "Every edit names the revision that it was made from, and is refused with 409 if that is not the latest. " +
		"One that would remove queued FlowFiles is refused with 428 until it is confirmed. " +
		"An operation's x-role is the least role that may use it, and x-audited says whether the audit log records it."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = prefix+"/openapi", "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Servers = []*huma.Server{{URL: cmp.Or(a.BasePath, "/")}}
	a.huma = humago.New(mux, config)
	a.addRunning()
	a.addMonitoring()
	a.addCluster()
	a.addQueues()
	a.addQuarantine()
	a.addProvenance()
	a.addFlow()
	a.addImports()
	a.addEdits()
	a.addHistory()
	a.addDatasets()
	a.addExpressions()
	a.addUsers()
	a.addTokens()
	a.addAudit()
	route(a, auth.Administrator, "POST /processors/{id}/preview", "preview", "Try a processor on one FlowFile, without changing anything", a.preview, unaudited)
	route(a, auth.Administrator, "POST /processors/{id}/preview/test", "preview-test", "Get a test file that expects what the preview shows", a.previewTest)
	route(a, auth.Administrator, "POST /test-connection", "test-connection", "Try to connect with the settings of a processor or service", a.testConnection)
	a.huma.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "live", Method: http.MethodGet, Path: prefix + "/live",
		Summary:    "Follow the status over a websocket: a snapshot, then changes",
		Responses:  map[string]*huma.Response{"101": {Description: "Switching Protocols"}},
		Extensions: map[string]any{roleKey: auth.Viewer, auditedKey: false},
	})
}

// route registers a handler for a pattern such as "GET /status", for a role and those above it.
// The audit log records every method but GET, unless an option says otherwise.
func route[I, O any](a *API, least auth.Role, pattern, id, summary string, handle func(context.Context, *I) (*O, error), options ...func(*huma.Operation)) {
	method, path, _ := strings.Cut(pattern, " ")
	operation := huma.Operation{
		OperationID: id, Method: method, Path: prefix + path, Summary: summary, MaxBodyBytes: 2 * flow.MaxSize,
		Extensions: map[string]any{roleKey: least, auditedKey: method != http.MethodGet},
	}
	for _, option := range options {
		option(&operation)
	}
	rule := Rule{Least: least, Action: id}
	switch {
	case operation.Extensions[auditedKey] == false:
	case method == http.MethodGet:
		rule.Kind = audit.Read
	default:
		rule.Kind = audit.Change
	}
	operation.Middlewares = append(huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		a.Guard(rule, func(w http.ResponseWriter, r *http.Request) { next(humago.NewContext(ctx.Operation(), r, w)) })(w, r)
	}}, operation.Middlewares...)
	huma.Register(a.huma, operation, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, a.Explain(err)
		}
		return out, nil
	})
}

// audited is the option for a GET that the audit log must record, such as a download of content.
func audited(o *huma.Operation) { o.Extensions[auditedKey] = true }

// unaudited is the option for a POST that changes nothing.
func unaudited(o *huma.Operation) { o.Extensions[auditedKey] = false }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Explain gives an error its HTTP status. One that is not the caller's fault is logged, and not shown.
func (a *API) Explain(err error) huma.StatusError {
	status := http.StatusUnprocessableEntity
	switch {
	case is[editor.Refusal](err), is[auth.Refusal](err), is[flow.Problems](err), errors.Is(err, engine.ErrInvalid), errors.Is(err, importer.ErrUnknown):
	case is[engine.Refusal](err), errors.Is(err, content.ErrDamaged):
		status = http.StatusConflict
	case errors.Is(err, content.ErrGone):
		status = http.StatusGone
	case errors.Is(err, engine.ErrLeft), errors.Is(err, repo.ErrNoEvent), is[editor.NotFound](err), is[auth.NotFound](err), errors.Is(err, engine.ErrNotFound), errors.Is(err, repo.ErrNoDataset):
		status = http.StatusNotFound
	case is[editor.Conflict](err), is[auth.Conflict](err), errors.Is(err, repo.ErrDatasetExists):
		status = http.StatusConflict
	case is[cluster.UnknownNode](err):
		status = http.StatusNotFound
	case is[cluster.Unreachable](err):
		status = http.StatusServiceUnavailable
	case is[editor.HoldsData](err):
		status = http.StatusPreconditionRequired
	default:
		a.Log.Error("a request failed", "error", err)
		return huma.Error500InternalServerError("Weir could not do that. Its log says why.")
	}
	return huma.NewError(status, err.Error())
}

// JSON is a response with a body.
type JSON[T any] struct{ Body T }

// ByID is a request for one thing.
type ByID struct {
	ID string `path:"id"`
}

// Settings are keys and values as they stand in a flow file.
type Settings struct{ processors.Value }

// Schema implements huma.SchemaProvider.
func (Settings) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Description: "Keys and values as in a flow file."}
}

// A Point is x and y on the canvas.
type Point [2]int32

func (p *Point) point() *flow.Point {
	if p == nil {
		return nil
	}
	const farthest = 100_000_000
	return &flow.Point{X: int(max(-farthest, min(p[0], farthest))), Y: int(max(-farthest, min(p[1], farthest)))}
}

func points(byID map[string]Point) map[string]flow.Point {
	converted := map[string]flow.Point{}
	for id, p := range byID {
		converted[id] = *p.point()
	}
	return converted
}
