// Package flow is the definition of a flow: how a flow file is read and written,
// and how it is checked and compiled into a Plan that an engine can run. It
// imports only layers 0 to 3.
package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// version is the only version of the flow file.
const version = 1

// A Definition is a flow as it was written, which need not be valid.
type Definition struct {
	// File names the flow in messages.
	File              string
	Name, Description string
	Parameters        []Parameter
	// Secrets are parameters of which the flow file has only the names.
	Secrets     []Parameter
	Services    []Service
	Groups      []Group
	Processors  []Processor
	Connections []Connection
	Labels      []Label

	// What Parse has reported and could not read. Compile does not complain of what that leaves missing.
	lacksConnections bool
	misread          map[string]bool
}

// A Parameter is a text that properties refer to as "#{name}".
type Parameter struct {
	Name, Value string
}

// A Service is one that processors share by its name.
type Service struct {
	ID string
	processors.Component
}

// A Processor is one step of a flow.
type Processor struct {
	ID string
	// Name is shown instead of the ID.
	Name, Description string
	processors.Component
	// Schedule and Retry hold the settings of the types with those names.
	Schedule, Retry []processors.Setting
	// Disabled keeps it from starting, and its problems from making the flow invalid.
	Disabled bool
	// PrimaryOnly lets it run only on the primary node of a cluster.
	PrimaryOnly bool
	// Terminate lists the relationships whose FlowFiles are dropped.
	Terminate []string
	// Position is where it is drawn, or nil to leave that to the layout.
	Position *Point
	// Group is the ID of the group that it lies in, or empty.
	Group string
}

// A Group is a part of the flow that is drawn as one node. Connections enter and leave it through its ports.
type Group struct {
	ID, Name, Description string
	// Group is the one around it, or empty.
	Group    string
	Position *Point
	Line     int
}

// A Label is a note on the canvas.
type Label struct {
	ID, Text, Group string
	// Size is its width and height.
	Position, Size *Point
	// FontSize is in pixels, and Color is such as "#3fc1d1". Either may be unset.
	FontSize int
	Color    string
	Line     int
}

// The types of processor that join a group to what is around it.
const (
	InputPort  = "InputPort"
	OutputPort = "OutputPort"
)

// Levels returns the groups in which a processor's incoming and outgoing
// connections are drawn. For a port, one of the two is the group around its own.
func (d *Definition) Levels(p *Processor) (in, out string) {
	in, out = p.Group, p.Group
	if i := slices.IndexFunc(d.Groups, func(g Group) bool { return g.ID == p.Group }); i >= 0 {
		switch names.Fold(p.Type) {
		case names.Fold(InputPort):
			in = d.Groups[i].Group
		case names.Fold(OutputPort):
			out = d.Groups[i].Group
		}
	}
	return in, out
}

// Clone returns a copy whose lists can be changed. The settings within them are shared, so replace those whole.
func (d *Definition) Clone() *Definition {
	c := *d
	c.Parameters, c.Secrets, c.Services = slices.Clone(d.Parameters), slices.Clone(d.Secrets), slices.Clone(d.Services)
	c.Groups, c.Processors = slices.Clone(d.Groups), slices.Clone(d.Processors)
	c.Connections, c.Labels = slices.Clone(d.Connections), slices.Clone(d.Labels)
	return &c
}

// NameConnections gives every connection that has no ID the one that follows from its ends.
func (d *Definition) NameConnections() {
	taken := map[string]bool{}
	for i := range d.Connections {
		c := &d.Connections[i]
		if c.ID == "" {
			if c.ID = c.defaultID(); taken[c.ID] {
				c.ID += ":" + cmp.Or(strings.Join(c.Relationships, ","), processors.Success)
			}
		}
		taken[c.ID] = true
	}
}

func (c Connection) defaultID() string { return c.From + "->" + c.To }

// A Point is a place on the canvas.
type Point struct {
	X, Y int
}

// A Connection is a queue from some relationships of one processor to another processor.
type Connection struct {
	// ID names the queue in the data folder. See NameConnections.
	ID       string
	From, To string
	// Relationships is success if it is empty.
	Relationships []string
	// BackPressure and Queue hold the settings of the types with those names.
	BackPressure, Queue []processors.Setting
	LoadBalance         LoadBalance
	// Bends are the points that it is drawn through.
	Bends []Point
	Line  int
}

// SetParameter sets a parameter or a secret, and reports whether the flow had it.
func (d *Definition) SetParameter(name, value string) (existed bool) {
	for _, list := range [][]Parameter{d.Parameters, d.Secrets} {
		if i := slices.IndexFunc(list, func(p Parameter) bool { return p.Name == name }); i >= 0 {
			list[i].Value = value
			return true
		}
	}
	d.Parameters = append(d.Parameters, Parameter{name, value})
	return false
}

// Builder returns one that knows the flow's parameters, secrets and services.
func (d *Definition) Builder(registry *processors.Registry) *processors.Builder {
	b := &processors.Builder{Registry: registry, Parameters: map[string]string{}, Secrets: map[string]string{}, Services: map[string]processors.Component{}}
	for _, p := range d.Parameters {
		b.Parameters[p.Name] = p.Value
	}
	for _, s := range d.Secrets {
		b.Secrets[s.Name] = s.Value
	}
	for _, s := range d.Services {
		b.Services[s.ID] = s.Component
	}
	return b
}

// A Problem is one fault in a flow.
type Problem struct {
	File string
	// Where is such as "processor read" or "connection a->b", or empty for the flow as a whole.
	Where string
	processors.Problem
}

func (p Problem) Error() string {
	place := cmp.Or(p.File, "flow")
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	if p.Where != "" {
		place += ": " + p.Where
	}
	return place + ": " + p.Problem.Error()
}

// Problems is the error for a flow with faults. It prints one per line.
type Problems []Problem

func (list Problems) Error() string {
	lines := make([]string, len(list))
	for i, p := range list {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// A report collects the problems of one flow.
type report struct {
	file     string
	problems Problems
}

func (r *report) add(where string, problems ...processors.Problem) {
	for _, p := range problems {
		r.problems = append(r.problems, Problem{File: r.file, Where: where, Problem: p})
	}
}

func (r *report) addf(where string, line int, format string, args ...any) {
	r.add(where, processors.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
}

// err returns the problems in the order of their lines, or nil.
func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
	// An alias repeats the faults of what it stands for.
	r.problems = slices.Compact(r.problems)
	return r.problems
}
