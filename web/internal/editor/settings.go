package editor

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

// walk visits every text in some settings, in place. Change only those of a definition that nothing else shares.
func walk(settings []processors.Setting, visit func(text *string)) {
	for i := range settings {
		walkValue(&settings[i].Value, visit)
	}
}

func walkValue(v *processors.Value, visit func(text *string)) {
	visit(&v.Text)
	walk(v.Fields, visit)
	for i := range v.Items {
		walkValue(&v.Items[i], visit)
	}
}

// A rewriter lets change alter a copy of each known property, also in tables and in services made in place.
type rewriter struct {
	registry *processors.Registry
	change   func(processors.Property, *processors.Value)
}

func rewriteProperties(d *flow.Definition, registry *processors.Registry, change func(processors.Property, *processors.Value)) {
	r := rewriter{registry, change}
	for i, s := range d.Services {
		d.Services[i].Properties = r.component(s.Component)
	}
	for i, p := range d.Processors {
		d.Processors[i].Properties = r.component(p.Component)
	}
}

func (r rewriter) component(c processors.Component) []processors.Setting {
	t, err := r.registry.Lookup(c.Type)
	if err != nil {
		return c.Properties
	}
	return r.settings(t.Properties, c.Properties)
}

func (r rewriter) settings(properties []processors.Property, settings []processors.Setting) []processors.Setting {
	settings = slices.Clone(settings)
	for i, s := range settings {
		at := processors.FindProperty(properties, s.Key)
		if at < 0 {
			continue
		}
		switch p, v := properties[at], &settings[i].Value; {
		case p.Kind == processors.ServiceKind && v.Shape == processors.Object:
			service, _ := v.Component()
			if j := slices.IndexFunc(v.Fields, func(f processors.Setting) bool { return strings.EqualFold(f.Key, "properties") }); j >= 0 {
				*v = with(*v, v.Fields[j].Key, processors.Value{Shape: processors.Object, Fields: r.component(service)})
			}
		case p.Kind == processors.TableKind:
			v.Items = slices.Clone(v.Items)
			for row := range v.Items {
				v.Items[row].Fields = r.settings(p.Columns, v.Items[row].Fields)
			}
		default:
			r.change(p, v)
		}
	}
	return settings
}
