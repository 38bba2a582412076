// Package web serves an engine's pages, API and websocket, all behind a login.
// It imports only layers 0 to 7.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/monitor"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/ui"
	"github.com/weirflow/weir/web/internal/api"
	"github.com/weirflow/weir/web/internal/audit"
	"github.com/weirflow/weir/web/internal/auth"
	"github.com/weirflow/weir/web/internal/editor"
)

const (
	maxForm = 1 << 20
	policy  = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)

// Config is what a Server needs.
type Config struct {
	Engine   *engine.Engine
	Repo     *repo.Repo
	Registry *processors.Registry
	Log      *slog.Logger
	// Cluster, unless nil, is the engine's node. The caller runs it.
	Cluster *cluster.Node
	// Token, unless empty, is an administrator's bearer token.
	Token string
	// ExamplesDir is where an example that is opened in the browser gets its folders.
	ExamplesDir string
	// BasePath is the path under which a proxy offers the server, such as "/weir". The proxy may strip it or not.
	BasePath string
	// TrustedProxies are the peers whose X-Forwarded-For and X-Forwarded-Host count.
	TrustedProxies []netip.Prefix
}

// A Server is an http.Handler for one engine.
type Server struct {
	config   Config
	accounts *auth.Accounts
	base     string
	handler  http.Handler
	editor   *editor.Editor
	api      *api.API
	hub      *hub
	// private is behind the login. Routes come into it through page, guard and the API's route, which take a role.
	private *http.ServeMux
	// patterns are those of all routes but the API's.
	patterns                     []string
	sessionCookie, browserCookie string
	// These cost a stranger nothing, so the audit log takes only some.
	strangers, limitedLogins rate.Sometimes
	// sockets counts the open websockets, which http.Server does not wait for.
	sockets sync.WaitGroup
}

// New returns a server. It gives the engine the flow that is stored in the data
// folder, and makes the administrator if there is none.
func New(config Config) (*Server, error) {
	base, err := cleanBase(config.BasePath)
	if err != nil {
		return nil, err
	}
	auditLog, err := audit.Open(config.Repo)
	if err != nil {
		return nil, err
	}
	accounts, err := auth.Open(config.Repo, time.Now)
	if err != nil {
		return nil, err
	}
	ed, err := editor.Open(config.Repo, config.Engine, config.Registry, config.Cluster, config.Log)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(config.Repo.Dir())
	if err != nil {
		return nil, err
	}
	charts, err := monitor.Open(config.Repo, config.Engine)
	if err != nil {
		return nil, err
	}
	// Browsers share cookies between ports, so each data folder names its own. One that is left from another base path must not count.
	folder := auth.Hash(dir + base)[:8]
	s := &Server{
		config: config, accounts: accounts, editor: ed, base: base, private: http.NewServeMux(),
		sessionCookie: "weir_session_" + folder, browserCookie: "weir_browser_" + folder,
		strangers: rate.Sometimes{Interval: time.Second}, limitedLogins: rate.Sometimes{Interval: time.Second},
	}
	s.api = &api.API{
		Engine: config.Engine, Editor: ed, Repo: config.Repo, Registry: config.Registry, Log: config.Log, ExamplesDir: config.ExamplesDir,
		Accounts: accounts, Audit: auditLog, Monitor: charts, Cluster: config.Cluster, BasePath: base, Deny: s.deny,
	}
	s.hub = &hub{api: s.api}
	s.handler = underBase(base, limitForms(s.routes()))
	return s, s.checkBase()
}

func (s *Server) routes() http.Handler {
	s.addPages()
	s.addOperations()
	s.page(auth.Viewer, "GET /metrics", s.metrics())
	s.api.Register(s.private)
	s.page(auth.Viewer, "GET /api/v1/live", s.live)
	s.private.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusNotFound, "There is no such route for this method; "+s.base+"/api/v1/openapi.json lists them.")
	})
	mux := http.NewServeMux()
	for pattern, open := range map[string]http.HandlerFunc{
		"GET /healthz": s.health,
		"GET /static/": http.StripPrefix("/static", staticFiles(ui.Static())).ServeHTTP,
		"GET /login":   s.loginPage,
		"POST /login":  s.logIn,
	} {
		s.patterns = append(s.patterns, pattern)
		mux.Handle(pattern, open)
	}
	mux.Handle("/", s.requireLogin(s.private))
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.strangers.Do(func() { s.recordDenial(r, "", "It came from another site") })
		writeProblem(w, http.StatusForbidden, "Requests from other sites are refused. A proxy must keep the Host header, or be named by --trusted-proxy.")
	}))
	return protection.Handler(mux)
}

func limitForms(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Those routes have limits of their own.
		if !strings.HasPrefix(r.URL.Path, "/api/") && r.URL.Path != importPart {
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	s.handler.ServeHTTP(w, forwarded(r, s.config.TrustedProxies))
}

// Serve answers on a listener until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	const closeLimit = 2 * time.Second
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
	sampling, stopSampling := context.WithCancel(ctx)
	var sampler sync.WaitGroup
	sampler.Go(func() { s.api.Monitor.Run(sampling) })
	if s.config.Cluster != nil {
		sampler.Go(func() { s.editor.Follow(sampling) })
	}
	defer sampler.Wait()
	defer stopSampling()
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err := <-served:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeLimit)
	defer cancel()
	if server.Shutdown(limit) != nil {
		_ = server.Close()
	}
	s.sockets.Wait()
	return nil
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	if s.config.Repo.Err() != nil {
		http.Error(w, "the data folder cannot be written", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write([]byte("ok\n"))
}

// Flow returns a copy of the stored flow, or nil if the data folder has never had one.
func (s *Server) Flow() *flow.Definition {
	if plan, revision := s.editor.Current(); revision > 0 {
		return plan.Definition.Clone()
	}
	return nil
}

// SetFlow stores a flow as a new revision, unless it is the same as the last.
// Queues that it lacks are kept. summary says in the history where it came from.
func (s *Server) SetFlow(d *flow.Definition, summary string) error {
	return s.load(s.editor.Revision(), d, summary, false)
}

func (s *Server) load(before int64, d *flow.Definition, summary string, isNew bool) error {
	const user = "the command line"
	result, err := s.editor.Apply(editor.Edit{Revision: before, User: user, Confirmed: true}, func(c *editor.Change) error {
		c.Replace(d, summary)
		c.IsNewFlow = isNew
		return nil
	})
	if err != nil || result.Revision == before {
		return err
	}
	return s.api.Audit.Add(audit.Change, audit.Entry{User: user, Action: "serve", Outcome: audit.OK, Revision: result.Revision, Detail: summary})
}

// writeProblem answers in the form of the API's errors, which is that of RFC 9457.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	// It fails only if the client has gone.
	_ = json.NewEncoder(w).Encode(struct {
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}{http.StatusText(status), status, detail})
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	explained := s.api.Explain(err)
	writeProblem(w, explained.GetStatus(), explained.Error())
}

// CheckKey returns an error if the key that a server would use does not open the secrets in a data folder.
func CheckKey(r *repo.Repo) error { return editor.CheckKey(r) }
