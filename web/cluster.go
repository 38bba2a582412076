package web

import (
	"errors"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/web/internal/editor"
)

// A Seed is what a node's command line offers its cluster.
type Seed struct {
	// Flow, unless nil, is called if the cluster has no flow or Replace is set. Summary says in the history where it came from.
	Flow    func() (*flow.Definition, error)
	Summary string
	Replace bool
	// Start starts the flow, unless anything in it has been started or stopped before.
	Start bool
}

// Seed catches up with the cluster, and reports whether that has taken the seed's flow. It can be called again after an error.
func (s *Server) Seed(seed Seed) (isTaken bool, err error) {
	for !isTaken {
		if err := s.editor.CatchUp(); err != nil {
			return false, err
		}
		before := s.editor.Revision()
		if seed.Flow == nil || before > 0 && !seed.Replace {
			break
		}
		d, err := seed.Flow()
		if err == nil {
			err = s.load(before, d, seed.Summary, true)
		}
		// Of nodes that start together, one is first.
		if _, isLate := errors.AsType[editor.Conflict](err); err != nil && !isLate {
			return false, err
		}
		isTaken = err == nil
	}
	if seed.Start {
		return isTaken, s.editor.StartFresh()
	}
	return isTaken, nil
}
