// Package flow is the definition of a flow: how a flow file is read and written,
// and how it is checked and compiled into a Plan that an engine can run. It
// imports only layers 0 to 3.
package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	Services          []Service
	Processors        []Processor
	Connections       []Connection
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
	// Schedule holds the settings of a Schedule.
	Schedule []processors.Setting
	// Terminate lists the relationships whose FlowFiles are dropped.
	Terminate []string
	// Position is where it is drawn, or nil to leave that to the layout.
	Position *Point
}

// A Point is a place on the canvas.
type Point struct {
	X, Y int
}

// A Connection is a queue from some relationships of one processor to another processor.
type Connection struct {
	// ID names the queue in the data folder. If it is empty, it follows from the ends.
	ID       string
	From, To string
	// Relationships is success if it is empty.
	Relationships []string
	// BackPressure holds the settings of a BackPressure.
	BackPressure []processors.Setting
	Line         int
}

// SetParameter sets a parameter, and reports whether the flow had it.
func (d *Definition) SetParameter(name, value string) (existed bool) {
	if i := slices.IndexFunc(d.Parameters, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		d.Parameters[i].Value = value
		return true
	}
	d.Parameters = append(d.Parameters, Parameter{name, value})
	return false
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
	return r.problems
}
