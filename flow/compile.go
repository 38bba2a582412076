package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

const (
	maxIDLength        = 200
	maxConcurrentTasks = 1000
)

// Load is Parse and Compile together, with the problems of both in one list.
// adjust, if not nil, may change the definition in between, as by setting parameters.
func Load(file string, text []byte, registry *processors.Registry, adjust func(*Definition) error) (*Plan, error) {
	d, parseErr := Parse(file, text)
	if d == nil {
		return nil, parseErr
	}
	if adjust != nil {
		if err := adjust(d); err != nil {
			return nil, err
		}
	}
	plan, compileErr := Compile(d, registry)
	early, _ := errors.AsType[Problems](parseErr)
	late, _ := errors.AsType[Problems](compileErr)
	if err := (&report{problems: slices.Concat(early, late)}).err(); err != nil {
		return nil, err
	}
	return plan, nil
}

// Compile checks a definition and builds its processors, without any I/O. Its error is Problems, and lists them all.
func Compile(d *Definition, registry *processors.Registry) (*Plan, error) {
	c := compiler{report: report{file: d.File}, steps: map[string]*Step{}, builder: &processors.Builder{
		Registry: registry, Parameters: map[string]string{}, Services: map[string]processors.Component{},
	}}
	for _, p := range d.Parameters {
		c.builder.Parameters[p.Name] = p.Value
	}
	for _, s := range d.Services {
		c.builder.Services[s.ID] = s.Component
	}
	for _, s := range d.Services {
		c.add("service "+s.ID, c.builder.CheckService(s.ID)...)
	}
	plan := &Plan{Definition: d}
	for i := range d.Processors {
		plan.Steps = append(plan.Steps, c.step(&d.Processors[i]))
	}
	ids := map[string]int{}
	for _, connection := range d.Connections {
		if link := c.link(connection, ids); link != nil {
			plan.Links = append(plan.Links, link)
		}
	}
	for _, s := range plan.Steps {
		c.checkWiring(s)
	}
	if err := c.err(); err != nil {
		return nil, err
	}
	plan.Steps = inFlowOrder(plan.Steps)
	return plan, nil
}

type compiler struct {
	report
	builder *processors.Builder
	steps   map[string]*Step
	// suspects are the steps that a faulty connection was probably meant for. They get no second complaint.
	suspects []*Step
}

func (c *compiler) checkID(where string, line int, id string) {
	if id == "" || id == "." || id == ".." || len(id) > maxIDLength || strings.ContainsFunc(id, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
		c.addf(where, line, "an id must have 1 to %d bytes, with no slash or control character; use name for other text", maxIDLength)
	}
}

func (c *compiler) addUnder(where, key string, problems []processors.Problem) {
	for _, p := range problems {
		p.Property = strings.TrimSuffix(key+"."+p.Property, ".")
		c.add(where, p)
	}
}

func (c *compiler) step(p *Processor) *Step {
	where := "processor " + p.ID
	s := &Step{Definition: p, Terminated: map[string]bool{}}
	if c.steps[p.ID] != nil {
		c.addf(where, p.Line, "another processor has the same id")
	}
	c.steps[p.ID] = s
	c.checkID(where, p.Line, p.ID)
	c.addUnder(where, "schedule", processors.Decode(c.builder, &s.Schedule, p.Schedule, p.Line))
	var problems []processors.Problem
	s.Processor, s.Type, problems = c.builder.Processor(p.Component)
	c.add(where, problems...)
	if s.Type == nil {
		return s
	}
	if s.Schedule.Every == nil {
		s.Schedule.Every = new(s.Type.Every)
	}
	if tasks := s.Schedule.ConcurrentTasks; s.Type.Serial && tasks > 1 {
		c.addf(where, p.Line, "schedule.concurrentTasks: %s runs one task at a time", s.Type.Type)
	} else if tasks > maxConcurrentTasks {
		c.addf(where, p.Line, "schedule.concurrentTasks: the most is %d", maxConcurrentTasks)
	}
	for _, name := range c.relationships(where, p.Line, s, p.Terminate) {
		s.Terminated[name] = true
	}
	return s
}

// relationships returns the given ones in their type's own spelling.
func (c *compiler) relationships(where string, line int, s *Step, given []string) (list []string) {
	if s.Type == nil {
		return given
	}
	known := make([]string, len(s.Type.Relationships))
	for i, r := range s.Type.Relationships {
		known[i] = r.Name
	}
	for _, name := range given {
		if i := names.Index(name, known); i < 0 {
			c.addf(where, line, "%s has no relationship %q%s", s.Type.Type, name, names.Hint(name, known))
			c.suspects = append(c.suspects, s)
		} else if !slices.Contains(list, known[i]) {
			list = append(list, known[i])
		}
	}
	return list
}

func (c *compiler) end(where string, line int, key, id string) *Step {
	if s := c.steps[id]; s != nil {
		return s
	}
	if id == "" {
		c.addf(where, line, "%s is missing; a connection is written as {from: a, to: b}", key)
		return nil
	}
	known := slices.Sorted(maps.Keys(c.steps))
	c.addf(where, line, "%s: unknown processor %q%s", key, id, names.Hint(id, known))
	if nearest, likely := names.Nearest(id, known); likely {
		c.suspects = append(c.suspects, c.steps[nearest])
	}
	return nil
}

// link returns nil for a connection that lacks an end. ids holds the line of each id so far.
func (c *compiler) link(connection Connection, ids map[string]int) *Link {
	line := connection.Line
	l := &Link{ID: connection.From + "->" + connection.To, Relationships: connection.Relationships}
	where := "connection " + l.ID
	l.From, l.To = c.end(where, line, "from", connection.From), c.end(where, line, "to", connection.To)
	c.addUnder(where, "backPressure", processors.Decode(c.builder, &l.BackPressure, connection.BackPressure, line))
	if len(l.Relationships) == 0 {
		l.Relationships = []string{processors.Success}
	}
	if l.From == nil || l.To == nil {
		c.suspects = append(c.suspects, l.From, l.To)
		return nil
	}
	l.Relationships = c.relationships(where, line, l.From, l.Relationships)
	if _, taken := ids[l.ID]; connection.ID != "" {
		c.checkID(where, line, connection.ID)
		l.ID = connection.ID
	} else if taken {
		l.ID += ":" + strings.Join(l.Relationships, ",")
	}
	if other, taken := ids[l.ID]; taken {
		c.addf(where, line, "the connection on line %d has the id %q too; give one of them another id", other, l.ID)
	}
	ids[l.ID] = line
	for _, name := range l.Relationships {
		if l.From.Terminated[name] {
			c.addf(where, line, "%s of %s is both connected and terminated; take it out of terminate", name, connection.From)
		}
	}
	if l.To.Type != nil && l.To.Type.Source {
		c.addf(where, line, "%s is a source and takes no input", l.To.Type.Type)
	}
	l.From.Out, l.To.In = append(l.From.Out, l), append(l.To.In, l)
	return l
}

func (c *compiler) checkWiring(s *Step) {
	if s.Type == nil || slices.Contains(c.suspects, s) {
		return
	}
	p := s.Definition
	where := "processor " + p.ID
	if len(s.In) == 0 && !s.Type.Source {
		c.addf(where, p.Line, "nothing leads to it; add a connection such as {from: …, to: %s}", p.ID)
	}
	for _, r := range s.Type.Relationships {
		connected := slices.ContainsFunc(s.Out, func(l *Link) bool { return slices.Contains(l.Relationships, r.Name) })
		if !connected && !s.Terminated[r.Name] && !r.Optional && r.Name != processors.Failure {
			c.add(where, processors.Problem{Line: p.Line, Message: fmt.Sprintf(
				"the relationship %s leads nowhere; connect it, or drop its FlowFiles with terminate: [%[1]s]", r.Name)})
		}
	}
}
