package web

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/importer"
	"github.com/weirflow/weir/templates"
	"github.com/weirflow/weir/ui"
)

const importPart = "/parts/import"

func (s *Server) addPages(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", s.flowPage)
	mux.HandleFunc("GET /history", s.historyPage)
	mux.HandleFunc("GET /datasets", s.datasetsPage)
	mux.HandleFunc("GET /password", s.passwordPage)
	mux.HandleFunc("POST /password", s.setPassword)
	mux.HandleFunc("POST /logout", s.logOut)
	for path, part := range map[string]func(ui.Flow, string) templ.Component{
		"canvas/{id...}":         ui.Canvas,
		"inspector/{id}":         ui.Inspector,
		"forms/processors/{id}":  ui.ProcessorForm,
		"forms/connections/{id}": ui.ConnectionForm,
		"forms/groups/{id}":      ui.GroupForm,
		"forms/labels/{id}":      ui.LabelForm,
		"forms/flow/{id...}":     ui.FlowForm,
		"service/{id}":           ui.ServiceFields,
	} {
		mux.HandleFunc("GET /parts/"+path, func(w http.ResponseWriter, r *http.Request) {
			if component := part(s.flow(), r.PathValue("id")); component != nil {
				s.render(w, r, http.StatusOK, component)
			} else {
				// It has been deleted meanwhile, which is no fault.
				w.WriteHeader(http.StatusNoContent)
			}
		})
	}
	mux.HandleFunc("GET /parts/sample/{id}", s.samplePart)
	mux.HandleFunc("POST "+importPart, s.importReport)
}

func (s *Server) flow() ui.Flow {
	plan, revision := s.editor.Current()
	return ui.Flow{Plan: plan, Revision: revision, Registry: s.config.Registry}
}

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, c templ.Component) {
	templ.Handler(c, templ.WithStatus(status)).ServeHTTP(w, r)
}

func (s *Server) viewer(r *http.Request) ui.Viewer {
	c := callerOf(r.Context())
	return ui.Viewer{Name: c.User, CSRFToken: c.csrfToken(), HasPassword: s.accounts.HasPassword(c.User)}
}

func (s *Server) flowPage(w http.ResponseWriter, r *http.Request) {
	s.render(w, r, http.StatusOK, ui.FlowPage(s.viewer(r), s.flow(), templates.Examples()))
}

func (s *Server) historyPage(w http.ResponseWriter, r *http.Request) {
	revisions, err := s.editor.Revisions()
	history := ui.History{Viewer: s.viewer(r), Latest: s.editor.Revision()}
	for _, revision := range revisions {
		history.Revisions = append(history.Revisions, ui.Revision(revision))
	}
	if history.Shown, _ = strconv.ParseInt(r.URL.Query().Get("revision"), 10, 64); history.Shown <= 0 {
		history.Shown = history.Latest
	}
	if err == nil && history.Shown > 0 {
		history.Diff, err = s.editor.Diff(history.Shown)
	}
	if err != nil {
		s.writeError(w, err)
		return
	}
	s.render(w, r, http.StatusOK, ui.HistoryPage(history))
}

func (s *Server) datasetsPage(w http.ResponseWriter, r *http.Request) {
	datasets, err := s.config.Repo.Datasets()
	if err != nil {
		s.writeError(w, err)
		return
	}
	s.render(w, r, http.StatusOK, ui.DatasetsPage(s.viewer(r), datasets))
}

// importReport has no content for a file that is not another tool's, such as a flow file.
func (s *Server) importReport(w http.ResponseWriter, r *http.Request) {
	proposed := ui.Flow{Registry: s.config.Registry}
	d, report, err := s.api.Convert(r.URL.Query().Get("filename"), r.Body)
	if err == nil {
		proposed.Plan, err = flow.Draft(d, proposed.Registry)
	}
	switch {
	case errors.Is(err, importer.ErrUnknown):
		w.WriteHeader(http.StatusNoContent)
	case err != nil:
		s.writeError(w, err)
	default:
		s.render(w, r, http.StatusOK, ui.ImportReport(proposed, report, s.flow().Definition))
	}
}

func (s *Server) samplePart(w http.ResponseWriter, r *http.Request) {
	// A processor that is gone has no sample.
	sample, _ := s.config.Engine.Sample(r.PathValue("id"))
	s.render(w, r, http.StatusOK, ui.Sample(sample))
}
