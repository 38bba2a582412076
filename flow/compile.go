package flow

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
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
	late = slices.DeleteFunc(late, func(p Problem) bool {
		return d.misread[p.Where] && (strings.HasPrefix(p.Message, "it is required") || strings.HasPrefix(p.Message, "it needs a type"))
	})
	if err := (&report{problems: slices.Concat(early, late)}).err(); err != nil {
		return nil, err
	}
	return plan, nil
}

// Compile checks a definition and builds its processors, without any I/O. Its error is Problems, and lists them all.
func Compile(d *Definition, registry *processors.Registry) (*Plan, error) {
	c := compile(d, registry, false)
	if err := c.err(); err != nil {
		return nil, err
	}
	return c.plan, nil
}

// Draft is Compile for a flow that is being edited. Faulty settings only keep
// their own steps from running. It fails if the flow does not hold together, as
// when a connection lacks an end.
func Draft(d *Definition, registry *processors.Registry) (*Plan, error) {
	c := compile(d, registry, true)
	if err := c.broken.err(); err != nil {
		return nil, err
	}
	c.plan.Problems = c.problems
	return c.plan, nil
}

func compile(d *Definition, registry *processors.Registry, isDraft bool) *compiler {
	d.NameConnections()
	c := &compiler{
		report: report{file: d.File}, broken: report{file: d.File}, plan: &Plan{Definition: d}, steps: map[string]*Step{}, nodes: map[string]bool{},
		isDraft: isDraft, builder: d.Builder(registry),
	}
	c.scope(d)
	c.groups(d)
	for i := range d.Processors {
		c.plan.Steps = append(c.plan.Steps, c.step(&d.Processors[i]))
	}
	ids := map[string]int{}
	for i := range d.Connections {
		if link := c.link(&d.Connections[i], ids); link != nil {
			c.plan.Links = append(c.plan.Links, link)
		}
	}
	for _, s := range c.plan.Steps {
		c.checkWiring(s)
	}
	// A faulty parameter that is in use has been reported there.
	for i := 0; i < len(d.Parameters) && c.problems == nil; i++ {
		if _, err := c.builder.Expand(d.Parameters[i].Value); err != nil {
			c.addf("parameter "+d.Parameters[i].Name, 0, "%v", err)
		}
	}
	c.plan.Steps = inFlowOrder(c.plan.Steps)
	return c
}

type compiler struct {
	report
	// broken repeats the problems that leave no flow to work with.
	broken report
	// isDraft also reports the problems of disabled processors, for their forms.
	isDraft bool
	plan    *Plan
	builder *processors.Builder
	steps   map[string]*Step
	// nodes holds the ids of the processors, groups and labels.
	nodes map[string]bool
	// suspects are the steps that a faulty connection was probably meant for. They get no second complaint.
	suspects []*Step
}

func (c *compiler) refuse(where string, line int, format string, args ...any) {
	c.addf(where, line, format, args...)
	c.broken.addf(where, line, format, args...)
}

// blame reports problems that keep a step from running. under leads their properties' paths.
func (c *compiler) blame(s *Step, where, under string, problems ...processors.Problem) {
	for _, p := range problems {
		if under != "" {
			p.Property = strings.TrimSuffix(under+"."+p.Property, ".")
		}
		if !s.Definition.Disabled || c.isDraft {
			c.add(where, p)
		}
		s.Problems = append(s.Problems, p)
	}
}

func problemf(line int, format string, args ...any) processors.Problem {
	return processors.Problem{Line: line, Message: fmt.Sprintf(format, args...)}
}

func (c *compiler) checkID(where string, line int, id string) {
	if id == "" || id == "." || id == ".." || len(id) > maxIDLength || strings.ContainsFunc(id, func(r rune) bool { return r == '/' || unicode.IsControl(r) }) {
		c.refuse(where, line, "an id must have 1 to %d bytes, with no slash or control character; use name for other text", maxIDLength)
	}
}

func (c *compiler) scope(d *Definition) {
	for _, s := range d.Secrets {
		if _, twice := c.builder.Parameters[s.Name]; twice {
			c.refuse("", 0, "%q is both a parameter and a secret", s.Name)
		}
	}
	for _, s := range d.Services {
		// A placeholder is reported with the processors that use it, if any do.
		if !strings.HasPrefix(s.Type, Placeholder) {
			c.add("service "+s.ID, c.builder.CheckService(s.ID)...)
		}
	}
}

// node checks the id and the group of something that is drawn.
func (c *compiler) node(where string, line int, id, group string) {
	if c.checkID(where, line, id); c.nodes[id] {
		c.refuse(where, line, "another processor, group or label has the same id")
	}
	c.nodes[id] = true
	var known []string
	for _, g := range c.plan.Definition.Groups {
		if known = append(known, g.ID); g.ID == group {
			return
		}
	}
	if group != "" {
		c.refuse(where, line, "unknown group %q%s", group, cmp.Or(names.Hint(group, known), "; define it under groups"))
	}
}

func (c *compiler) groups(d *Definition) {
	parents := map[string]string{}
	for _, g := range d.Groups {
		parents[g.ID] = g.Group
	}
	for _, g := range d.Groups {
		c.node("group "+g.ID, g.Line, g.ID, g.Group)
		depth := 0
		for id := g.ID; id != "" && depth <= maxDepth; id = parents[id] {
			depth++
		}
		if depth > maxDepth {
			c.refuse("group "+g.ID, g.Line, "it lies within itself, or more than %d groups deep", maxDepth)
		}
	}
	for _, l := range d.Labels {
		c.node("label "+l.ID, l.Line, l.ID, l.Group)
	}
}

func (c *compiler) step(p *Processor) *Step {
	where := "processor " + p.ID
	fingerprint, services := c.fingerprint(p.Component)
	s := &Step{Definition: p, Terminated: map[string]bool{}, Fingerprint: fingerprint, builder: c.builder}
	c.steps[p.ID] = s
	c.node(where, p.Line, p.ID, p.Group)
	var problems []processors.Problem
	if kind, isPlaceholder := strings.CutPrefix(p.Type, Placeholder); isPlaceholder {
		problems = append(problems, problemf(p.Line, "it is a placeholder for %q, which could not be imported; replace or delete it", kind))
	} else if s.Processor, s.Type, problems = c.builder.Processor(p.Component); s.Processor == nil {
		for _, id := range services {
			if kind, isPlaceholder := strings.CutPrefix(c.builder.Services[id].Type, Placeholder); isPlaceholder {
				problems = append(problems, problemf(p.Line, "its service %s is a placeholder for %q, which could not be imported; replace it", id, kind))
			}
		}
	}
	if c.blame(s, where, "", problems...); s.Processor == nil && problems == nil {
		// The service's own problems have been reported.
		s.Problems = append(s.Problems, problemf(p.Line, "a service that it uses has problems"))
	}
	if s.Type == nil {
		s.Type = &processors.Type{Spec: processors.Spec{Type: p.Type}}
		c.suspects = append(c.suspects, s)
	}
	if s.Type.InputOptional {
		s.Type = s.Type.Wired(slices.ContainsFunc(c.plan.Definition.Connections, func(l Connection) bool { return l.To == p.ID && l.From != p.ID }))
	}
	c.schedule(s, where)
	for _, name := range c.relationships(where, p.Line, s, p.Terminate) {
		s.Terminated[name] = true
	}
	return s
}

// fingerprint covers a component's settings, and every parameter and service that they might refer to. It returns those services too.
func (c *compiler) fingerprint(component processors.Component) (sum [sha256.Size]byte, services []string) {
	hash := sha256.New()
	var visit func(processors.Value)
	visitComponent := func(c processors.Component) {
		visit(processors.Value{Text: c.Type, Items: []processors.Value{object(c.Properties).value(), object(c.Dynamic).value()}})
	}
	visit = func(v processors.Value) {
		fmt.Fprintf(hash, "%d %d %d %q", v.Shape, len(v.Items), len(v.Fields), v.Text)
		for _, name := range References(v.Text) {
			fmt.Fprintf(hash, "%q", c.builder.Secrets[name])
		}
		text, err := c.builder.Expand(v.Text)
		fmt.Fprintf(hash, "%q %t", text, err == nil)
		if service, found := c.builder.Services[text]; found && !slices.Contains(services, text) {
			if services = append(services, text); !strings.HasPrefix(service.Type, Placeholder) {
				visitComponent(service)
			}
		}
		for _, item := range v.Items {
			visit(item)
		}
		for _, field := range v.Fields {
			fmt.Fprintf(hash, "%q", field.Key)
			visit(field.Value)
		}
	}
	visitComponent(component)
	return [sha256.Size]byte(hash.Sum(nil)), services
}

// References returns the names of the parameters and secrets that a text mentions.
func References(text string) (list []string) {
	for _, after := range strings.Split(text, "#{")[1:] {
		if name, _, closed := strings.Cut(after, "}"); closed {
			list = append(list, strings.Trim(name, ` '"`))
		}
	}
	return list
}
