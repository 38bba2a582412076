package flowtest

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// settings looks into the components of one flow.
type settings struct{ *processors.Builder }

func settingsOf(d *flow.Definition, registry *processors.Registry) settings {
	b := d.Builder(registry)
	b.Secrets = nil
	return settings{b}
}

// filled returns a text with its parameters filled in, or as it is if they cannot be.
func (s settings) filled(text string) string {
	if expanded, err := s.Expand(text); err == nil {
		return expanded
	}
	return text
}

// text returns a property as it is without a FlowFile, or "" if it is not set.
func (s settings) text(c processors.Component, key string) string {
	t, err := s.Registry.Lookup(c.Type)
	if err != nil {
		return ""
	}
	at := processors.FindProperty(t.Properties, key)
	i := slices.IndexFunc(c.Properties, func(p processors.Setting) bool { return processors.FindProperty(t.Properties, p.Key) == at })
	if at < 0 || i < 0 {
		return ""
	}
	return withoutFlowFile(s.filled(c.Properties[i].Value.Text))
}

func withoutFlowFile(text string) string {
	template, err := expr.Compile(text)
	if err != nil {
		return text
	}
	result, err := template.Eval(nil)
	if err != nil {
		result, _, _ = strings.Cut(text, "${")
	}
	return strings.TrimSpace(result)
}

// withServices returns a component, the services that it uses however indirectly, and the ids of those that have one.
func (s settings) withServices(c processors.Component) (all []processors.Component, ids []string) {
	all = []processors.Component{c}
	for i := 0; i < len(all); i++ {
		t, err := s.Registry.Lookup(all[i].Type)
		if err != nil {
			continue
		}
		for _, p := range all[i].Properties {
			if at := processors.FindProperty(t.Properties, p.Key); at < 0 || t.Properties[at].Kind != processors.ServiceKind {
				continue
			}
			if id := withoutFlowFile(s.filled(p.Value.Text)); p.Value.Shape == processors.Object {
				inPlace, _ := p.Value.Component()
				all = append(all, inPlace)
			} else if named, found := s.Services[id]; found && !slices.Contains(ids, id) {
				all, ids = append(all, named), append(ids, id)
			}
		}
	}
	return all, ids
}

// whyLeftOut says why a step must not run in a test, or returns "".
func (s settings) whyLeftOut(step *flow.Step) string {
	c := step.Definition.Component
	all, _ := s.withServices(c)
	_, unknown := s.Registry.Lookup(c.Type)
	switch {
	case slices.ContainsFunc(all, func(c processors.Component) bool { return strings.HasPrefix(c.Type, flow.Placeholder) }):
		return "it is a placeholder, or uses one"
	case unknown != nil:
		// It cannot run either, but that is a fault to report.
		return ""
	case step.Type.Source:
		return "it is a source"
	case !step.Type.Pure && !s.isHarmless(step):
		return "it has an outside effect"
	case slices.ContainsFunc(all, s.readsFile):
		return "it reads a file"
	}
	return ""
}

// isHarmless knows the types that are not Pure, but change nothing outside a test, whose log goes nowhere.
func (s settings) isHarmless(step *flow.Step) bool {
	switch step.Type.Type {
	case "LogAttribute", "LogMessage":
		return true
	case "DedupSemantic":
		// With a vectorField, an endpoint is refused.
		return s.text(step.Definition.Component, "vectorField") != ""
	}
	return false
}

// readsFile knows the settings with which a Pure type reads a file. Pure only promises to change nothing.
func (s settings) readsFile(c processors.Component) bool {
	switch names.Fold(c.Type) {
	case names.Fold("CSVRecordLookupService"), names.Fold("SimpleCsvFileLookupService"):
		return true
	case names.Fold("MergeContent"):
		return names.Fold(s.text(c, "delimiterStrategy")) == "filename"
	case names.Fold("JoltTransformJSON"):
		spec := s.text(c, "joltSpecification")
		return spec != "" && !strings.ContainsAny(spec, "{[\n")
	}
	return false
}
