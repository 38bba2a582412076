package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/ui"
	"github.com/weirflow/weir/web/internal/api"
	"github.com/weirflow/weir/web/internal/auth"
)

const rowsPerPage = 100

// addOperations adds the pages for watching and mending a running flow.
func (s *Server) addOperations() {
	s.view(auth.Viewer, "/overview", func(r *http.Request) (templ.Component, error) { return ui.OverviewPage(s.viewer(r), s.flow()), nil })
	s.view(auth.Viewer, "/processors/{id}", func(r *http.Request) (templ.Component, error) {
		if page := ui.ProcessorPage(s.viewer(r), s.flow(), r.PathValue("id")); page != nil {
			return page, nil
		}
		return nil, engine.ErrNotFound
	})
	s.addQueuePages(auth.Viewer, "/connections/{id}", false)
	s.addQueuePages(auth.Operator, "/processors/{id}/quarantine", true)
	s.view(auth.Operator, "/quarantine", func(r *http.Request) (templ.Component, error) {
		return ui.QuarantinePage(s.viewer(r), s.flow(), r.URL.Query().Get("processor")), nil
	})
	s.view(auth.Operator, "/parts/quarantine", s.failuresPart)
	s.addProvenancePages()
	s.addClusterPages()
}

// view registers a page or a part that changes nothing.
func (s *Server) view(least auth.Role, path string, build func(*http.Request) (templ.Component, error)) {
	s.page(least, "GET "+path, func(w http.ResponseWriter, r *http.Request) {
		switch component, err := build(r); {
		case err == nil:
			s.render(w, r, http.StatusOK, component)
		case errors.Is(err, engine.ErrNotFound):
			s.render(w, r, http.StatusNotFound, ui.MissingPage(s.viewer(r), "The flow has no such processor or connection."))
		case errors.Is(err, engine.ErrLeft):
			s.render(w, r, http.StatusNotFound, ui.MissingPage(s.viewer(r), "This FlowFile has left the queue. A search of the provenance tells where it went."))
		case errors.Is(err, repo.ErrNoEvent):
			s.render(w, r, http.StatusNotFound, ui.MissingPage(s.viewer(r), "There is no such event, or it is no longer kept."))
		case errors.Is(err, errNoCluster):
			s.render(w, r, http.StatusNotFound, ui.MissingPage(s.viewer(r), "This server was started without --cluster."))
		default:
			s.writeError(w, err)
		}
	})
}

// number is 0, which nothing has, for a text that is none.
func number(text string) uint64 {
	n, _ := strconv.ParseUint(text, 10, 64)
	return n
}

func (s *Server) addQueuePages(least auth.Role, path string, isQuarantine bool) {
	listingOf := func(r *http.Request) ui.Listing {
		query := r.URL.Query()
		place := s.withOutbox(ui.Place{ID: r.PathValue("id"), IsQuarantine: isQuarantine}, query.Get("outbox"))
		return ui.Listing{Place: place, Reason: query.Get("reason"), After: number(query.Get("after"))}
	}
	s.clusterView(least, "/parts"+path+"/nodes", func(r *http.Request) templ.Component { return ui.SpreadPart(s.spread(r, listingOf(r))) })
	s.view(least, path, func(r *http.Request) (templ.Component, error) {
		l := listingOf(r)
		_, err := s.config.Engine.Queue(l.Queue())
		return ui.QueuePage(s.viewer(r), s.flow(), l), s.unlessElsewhere(l.Queue(), err)
	})
	s.view(auth.Operator, "/parts"+path, func(r *http.Request) (_ templ.Component, err error) {
		l := listingOf(r)
		l.Entries, l.Next, err = s.config.Engine.List(l.Queue(), l.Reason, l.After, rowsPerPage)
		l.Outboxes = slices.DeleteFunc(s.outboxes(l.Place), func(o cluster.Outbox) bool { return o.Count == 0 && o.Queue != l.Outbox })
		return ui.ListingPart(l), s.unlessElsewhere(l.Queue(), err)
	})
	s.view(auth.Operator, path+"/flowfiles/{number}", func(r *http.Request) (templ.Component, error) {
		place := listingOf(r).Place
		entry, err := s.config.Engine.Entry(place.Queue(), number(r.PathValue("number")))
		ctx, cancel := context.WithTimeout(r.Context(), api.ExcerptTime)
		defer cancel()
		return ui.FlowFilePage(s.viewer(r), s.flow(), ui.Queued{Place: place, Entry: entry, Excerpt: s.config.Engine.Excerpt(ctx, entry.FlowFile)}), err
	})
}

func (s *Server) failuresPart(r *http.Request) (templ.Component, error) {
	ctx, cancel := context.WithTimeout(r.Context(), api.ExcerptTime)
	defer cancel()
	e, only := s.config.Engine, r.URL.Query().Get("processor")
	var all []ui.Failures
	ids := slices.DeleteFunc(withQuarantine(s.editor.Status()), func(id string) bool { return only != "" && id != only })
	for _, id := range ids {
		groups, rest, err := e.Failures(id)
		if err := s.unlessElsewhere(engine.Quarantine(id), err); err != nil {
			return nil, err
		}
		failures := ui.Failures{Processor: id, Rest: rest}
		for _, g := range groups {
			failures.Groups = append(failures.Groups, ui.FailureGroup{FailureGroup: g, Excerpt: e.Excerpt(ctx, g.First.FlowFile)})
		}
		all = append(all, failures)
	}
	var overview cluster.Overview
	if node := s.config.Cluster; node != nil {
		others := node.FailuresElsewhere(r.Context(), ids...)
		overview = node.Overview()
		for i := range all {
			all[i] = all[i].Across(overview, others)
		}
	}
	return ui.FailuresPart(s.flow(), overview, all), nil
}

// withQuarantine returns the processors that have FlowFiles in quarantine, also those that the flow no longer has.
func withQuarantine(status engine.Status) (ids []string) {
	for id, p := range status.Processors {
		if p.Quarantined > 0 {
			ids = append(ids, id)
		}
	}
	for name := range status.Queues {
		if id, isQuarantine := strings.CutPrefix(name, engine.Quarantine("")); isQuarantine {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
