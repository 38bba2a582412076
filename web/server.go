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
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/ui"
	"github.com/weirflow/weir/web/internal/api"
	"github.com/weirflow/weir/web/internal/auth"
	"github.com/weirflow/weir/web/internal/editor"
)

const (
	maxForm = 1 << 20
	policy  = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Config is what a Server needs.
type Config struct {
	Engine   *engine.Engine
	Repo     *repo.Repo
	Registry *processors.Registry
	Log      *slog.Logger
	// Token, unless empty, is an administrator's bearer token.
	Token string
	// ExamplesDir is where an example that is opened in the browser gets its folders.
	ExamplesDir string
}

// A Server is an http.Handler for one engine.
type Server struct {
	config   Config
	accounts *auth.Accounts
	cookie   string
	handler  http.Handler
	editor   *editor.Editor
	api      *api.API
	// sockets counts the open websockets, which http.Server does not wait for.
	sockets sync.WaitGroup
}

// New returns a server. It gives the engine the flow that is stored in the data
// folder, and makes the administrator if there is none.
func New(config Config) (*Server, error) {
	accounts, err := auth.Open(config.Repo, time.Now)
	if err != nil {
		return nil, err
	}
	ed, err := editor.Open(config.Repo, config.Engine, config.Registry)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(config.Repo.Dir())
	// Browsers share cookies between ports, so each data folder names its own.
	s := &Server{config: config, accounts: accounts, editor: ed, cookie: "weir_session_" + auth.Hash(dir)[:8]}

	private := http.NewServeMux()
	s.addPages(private)
	s.api = &api.API{
		Engine: config.Engine, Editor: ed, Repo: config.Repo, Registry: config.Registry, Log: config.Log, ExamplesDir: config.ExamplesDir,
		User: func(ctx context.Context) string { return callerOf(ctx).User },
	}
	s.api.Register(private)
	private.HandleFunc("GET /api/v1/live", s.live)
	private.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusNotFound, "There is no such route for this method; /api/v1/openapi.json lists them.")
	})
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /static/", http.StripPrefix("/static", staticFiles(ui.Static())))
	mux.HandleFunc("GET /login", s.loginPage)
	mux.HandleFunc("POST /login", s.logIn)
	mux.Handle("/", s.requireLogin(private))
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusForbidden, "Requests from other sites are refused.")
	}))
	s.handler = protection.Handler(mux)
	return s, err
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if !strings.HasPrefix(r.URL.Path, "/api/") && r.URL.Path != importPart {
		// Those routes have limits of their own.
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	}
	s.handler.ServeHTTP(w, r)
}

// Serve answers on a listener until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	const closeLimit = 2 * time.Second
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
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
	_, err := s.editor.Apply(editor.Edit{Revision: s.editor.Revision(), User: "the command line", Confirmed: true}, func(c *editor.Change) error {
		c.Replace(d, summary)
		return nil
	})
	return err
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
