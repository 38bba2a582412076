package web

import (
	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/repo"
)

const (
	flowScope = "web/flow"
	flowKey   = "current"
)

// StoredFlow returns the flow in the data folder, or nil if there is none.
func (s *Server) StoredFlow() (*flow.Definition, error) {
	text, err := s.config.Repo.State(flowScope, flowKey)
	if text == nil {
		return nil, err
	}
	return flow.Parse("the flow in "+s.config.Repo.Dir(), text)
}

// SetFlow gives the engine a flow and stores it. Nothing may be running.
func (s *Server) SetFlow(d *flow.Definition) error {
	plan, err := flow.Compile(d, s.config.Registry)
	if err != nil {
		return err
	}
	text, err := d.Marshal()
	if err == nil {
		err = s.config.Engine.Load(plan)
	}
	if err != nil {
		return err
	}
	return s.config.Repo.Update(func(c *repo.Commit) { c.SetState(flowScope, flowKey, text) })
}
