package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/importer"
	"github.com/weirflow/weir/templates"
	"github.com/weirflow/weir/ui"
	"github.com/weirflow/weir/web/internal/api"
	"github.com/weirflow/weir/web/internal/audit"
	"github.com/weirflow/weir/web/internal/auth"
)

const importPart = "/parts/import"

func (s *Server) addPages() {
	s.page(auth.Viewer, "GET /{$}", s.flowPage)
	s.page(auth.Viewer, "GET /history", s.historyPage)
	s.page(auth.Viewer, "GET /datasets", s.datasetsPage)
	s.page(auth.Administrator, "GET /users", s.usersPage)
	s.page(auth.Administrator, "GET /audit", s.auditPage)
	s.page(auth.Viewer, "GET /password", s.passwordPage)
	s.guard(api.Rule{Least: auth.Viewer, Action: "set-password", Kind: audit.Login}, "POST /password", s.setPassword)
	s.guard(api.Rule{Least: auth.Viewer, Action: "logout", Kind: audit.Login}, "POST /logout", s.logOut)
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
		s.page(auth.Viewer, "GET /parts/"+path, func(w http.ResponseWriter, r *http.Request) {
			if component := part(s.flow(), r.PathValue("id")); component != nil {
				s.render(w, r, http.StatusOK, component)
			} else {
				// It has been deleted meanwhile, which is no fault.
				w.WriteHeader(http.StatusNoContent)
			}
		})
	}
	s.page(auth.Operator, "GET /parts/sample/{id}", s.samplePart)
	s.guard(api.Rule{Least: auth.Administrator, Action: "import-report"}, "POST "+importPart, s.importReport)
}

func (s *Server) flow() ui.Flow {
	plan, revision := s.editor.Current()
	return ui.Flow{Plan: plan, Revision: revision, Registry: s.config.Registry}
}

func (s *Server) render(w http.ResponseWriter, r *http.Request, status int, c templ.Component) {
	// A shutdown ends every request's context, and templ would then answer 500.
	ctx := ui.WithBasePath(context.WithoutCancel(r.Context()), s.base)
	if s.config.Cluster != nil {
		ctx = ui.WithCluster(ctx, s.config.Cluster.Glance())
	}
	templ.Handler(c, templ.WithStatus(status)).ServeHTTP(w, r.WithContext(ctx))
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
