package web

import (
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/templates"
	"github.com/weirflow/weir/ui"
)

func (s *Server) addPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", s.flowPage)
	mux.HandleFunc("GET /password", s.passwordPage)
	mux.HandleFunc("POST /password", s.setPassword)
	mux.HandleFunc("POST /logout", s.logOut)
	mux.HandleFunc("GET /parts/processors/{id}", s.inspector)
	mux.HandleFunc("GET /parts/processors/{id}/sample", s.samplePart)
}

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, c templ.Component) {
	templ.Handler(c, templ.WithStatus(status)).ServeHTTP(w, r)
}

func (s *Server) viewer(r *http.Request) ui.Viewer {
	c := callerOf(r)
	return ui.Viewer{Name: c.User, CSRFToken: c.csrfToken(), HasPassword: s.accounts.HasPassword(c.User)}
}

func (s *Server) flowPage(w http.ResponseWriter, r *http.Request) {
	s.render(w, r, http.StatusOK, ui.FlowPage(s.viewer(r), s.config.Engine.Plan(), templates.Examples()))
}

func (s *Server) inspector(w http.ResponseWriter, r *http.Request) {
	plan := s.config.Engine.Plan()
	i := slices.IndexFunc(plan.Steps, func(step *flow.Step) bool { return step.Definition.ID == r.PathValue("id") })
	if i < 0 {
		http.NotFound(w, r)
		return
	}
	s.render(w, r, http.StatusOK, ui.Inspector(plan, plan.Steps[i]))
}

func (s *Server) samplePart(w http.ResponseWriter, r *http.Request) {
	sample, err := s.config.Engine.Sample(r.PathValue("id"))
	if err != nil {
		s.writeError(w, err)
		return
	}
	s.render(w, r, http.StatusOK, ui.Sample(sample))
}
