package web

import (
	"errors"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/ui"
	"github.com/weirflow/weir/web/internal/auth"
)

var errNoCluster = errors.New("this server is no node of a cluster")

func (s *Server) addClusterPages() {
	s.clusterView(auth.Viewer, "/cluster", func(r *http.Request) templ.Component {
		return ui.ClusterPage(s.viewer(r), s.flow(), s.config.Cluster.Overview())
	})
	s.clusterView(auth.Viewer, "/parts/cluster", func(r *http.Request) templ.Component {
		return ui.ClusterPart(s.viewer(r), s.flow(), s.config.Cluster.Overview())
	})
	s.clusterView(auth.Viewer, "/parts/outage", func(*http.Request) templ.Component { return ui.OutagePart() })
}

// clusterView is view for what only a node has.
func (s *Server) clusterView(least auth.Role, path string, build func(*http.Request) templ.Component) {
	s.view(least, path, func(r *http.Request) (templ.Component, error) {
		if s.config.Cluster == nil {
			return nil, errNoCluster
		}
		return build(r), nil
	})
}

// spread counts a listing's FlowFiles on every node.
func (s *Server) spread(r *http.Request, l ui.Listing) ui.Spread {
	node := s.config.Cluster
	if !l.IsQuarantine || l.Reason == "" {
		return ui.Spread{Place: l.Place, Cluster: node.Overview()}
	}
	own := ui.Failures{Processor: l.ID}
	// The listing beside it reports an error.
	groups, _, _ := s.config.Engine.Failures(l.ID)
	for _, g := range groups {
		own.Groups = append(own.Groups, ui.FailureGroup{FailureGroup: g})
	}
	return own.Across(node.Overview(), node.FailuresElsewhere(r.Context(), l.ID)).SpreadOf(l.Reason)
}

// outboxes is empty outside a cluster.
func (s *Server) outboxes(p ui.Place) []cluster.Outbox {
	if s.config.Cluster == nil || p.IsQuarantine {
		return nil
	}
	return slices.DeleteFunc(s.config.Cluster.Outboxes(), func(o cluster.Outbox) bool { return o.Connection != p.ID && o.Queue != p.ID })
}

// withOutbox narrows a connection to one of its outboxes. That is the one asked for, or the one that stands in the connection's stead.
func (s *Server) withOutbox(p ui.Place, asked string) ui.Place {
	for _, o := range s.outboxes(p) {
		if o.Queue == asked || o.Queue == p.ID {
			return ui.Place{ID: o.Connection, Outbox: o.Queue}
		}
	}
	return p
}

// unlessElsewhere passes over the lack of a queue that another node has, as when its connection was deleted before this one joined.
func (s *Server) unlessElsewhere(queue string, err error) error {
	if s.config.Cluster != nil && errors.Is(err, engine.ErrNotFound) && s.editor.Status().Queues[queue].Orphaned {
		return nil
	}
	return err
}
