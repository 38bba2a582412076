package nifi

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// review compiles the flow, and makes its problems part of the report. A fault in a
// setting is a note. What NiFi would have wanted too is for the user to supply.
func (im *importer) review() error {
	im.settle()
	plan, err := flow.Draft(im.withSecretsSet(), im.registry)
	if err != nil {
		return err
	}
	builder := im.builder()
	for _, s := range im.Services {
		im.judge(im.byID[s.ID], builder.CheckService(s.ID))
	}
	for _, step := range plan.Steps {
		im.judge(im.byID[step.Definition.ID], step.Problems)
	}
	for _, e := range im.entries {
		if e.Status == "" {
			if e.Status = flow.Supported; len(e.Notes) > 0 {
				e.Status = flow.Partial
			}
		}
		if e.isService {
			im.report.Services = append(im.report.Services, e.Converted)
		} else {
			im.report.Processors = append(im.report.Processors, e.Converted)
		}
	}
	return nil
}

// withSecretsSet keeps a secret's missing value from hiding other problems.
func (im *importer) withSecretsSet() *flow.Definition {
	d := im.Clone()
	for i := range d.Secrets {
		d.Secrets[i].Value = "set"
	}
	return d
}

func (im *importer) builder() *processors.Builder {
	b := im.Builder(im.registry)
	for name := range b.Secrets {
		b.Secrets[name] = "set"
	}
	return b
}

// settle does what depends on a processor's converted settings: it keeps one that is serial to one task,
// and makes up for the relationships that came or went between the flow's NiFi and Weir.
func (im *importer) settle() {
	builder, connected := im.builder(), map[[2]string]bool{}
	for _, c := range im.Connections {
		if c.Relationships == nil {
			connected[[2]string{c.From, processors.Success}] = true
		} else {
			for _, name := range c.Relationships {
				connected[[2]string{c.From, names.Fold(name)}] = true
			}
		}
	}
	for i := range im.Processors {
		p, e := &im.Processors[i], im.byID[im.Processors[i].ID]
		if e == nil || e.source == nil || e.Status == flow.Unsupported {
			continue
		}
		_, t, _ := builder.Processor(p.Component)
		if t.Serial {
			p.Schedule = slices.DeleteFunc(p.Schedule, func(s processors.Setting) bool { return s.Key == "concurrentTasks" })
		}
		had := im.rules[e.source.Type()].renamed(e.source.Relationships)
		var terminated []string
		for _, r := range t.Relationships {
			isNew := had != nil && names.Index(r.Name, had) < 0 && r.Name != processors.Failure && !r.Optional &&
				!slices.ContainsFunc(p.Dynamic, func(s processors.Setting) bool { return s.Key == r.Name })
			if (isNew || slices.Contains(p.Terminate, r.Name) || t.Routes == "" && names.Index(r.Name, p.Terminate) >= 0) && !connected[[2]string{p.ID, names.Fold(r.Name)}] {
				terminated = append(terminated, r.Name)
			}
		}
		p.Terminate = terminated
	}
}

// judge passes over a junction, which has no entry.
func (im *importer) judge(e *entry, problems []processors.Problem) {
	if e == nil || e.Status == flow.Unsupported {
		return
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(e.uses))) {
		// A processor's problems say so themselves.
		if used := im.byID[id]; e.isService && used != nil && used.Status == flow.Unsupported {
			e.note("it uses the service %s, and Weir has no %s", id, used.Type)
		}
	}
	for _, p := range problems {
		key, _, _ := strings.Cut(p.Property, "[")
		switch {
		case e.explained[key], p.Message == "a service that it uses has problems":
		case strings.HasPrefix(p.Message, "it is required"):
			im.need(flow.Need{Kind: flow.NeedProperty, Component: e.ID, Property: p.Property}, "Set %s of %s", p.Property, e.ID)
		case strings.HasPrefix(p.Message, "nothing leads to it"), strings.Contains(p.Message, " leads nowhere; "):
			im.todo("Complete %s: %v", e.ID, p)
		default:
			e.note("%v", p)
		}
	}
}
