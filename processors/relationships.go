package processors

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/names"
)

// The relationships that most processors have.
const (
	Success = "success"
	// Failure is the only one that may be left unconnected without being optional. It then leads to the quarantine.
	Failure = "failure"
)

// A Relationship is a way out of a processor.
type Relationship struct {
	Name string `json:"name"`
	Doc  string `json:"doc"`
	// Optional lets a flow leave it out. What goes there is then dropped.
	Optional bool `json:"optional,omitempty"`
	// When, as "key=a|b", makes it exist only while a property has one of those choices.
	When string `json:"when,omitempty"`
}

// configured returns the type with the relationships that a component's settings give it.
// It needs no valid settings, so that a half-filled form can be connected.
func (d *decoder) configured(t *Type, c Component) *Type {
	holds := func(when string) bool {
		key, choices, conditional := strings.Cut(when, "=")
		return !conditional || names.Index(d.choice(t, c, key), splitTag(choices)) >= 0
	}
	declared := slices.DeleteFunc(slices.Clone(t.Relationships), func(r Relationship) bool { return !holds(r.When) })
	own := *t
	own.Serial = t.Serial || t.SerialWhen != "" && holds(t.SerialWhen)
	var list []Relationship
	for i := 0; t.Routes != "" && holds(t.RoutesWhen) && i < len(c.Dynamic); i++ {
		s := c.Dynamic[i]
		switch {
		case slices.ContainsFunc(declared, func(r Relationship) bool { return strings.EqualFold(r.Name, s.Key) }):
			d.problem(s.Value.Line, s.Key, "%s has a relationship of that name already; choose another", t.Type)
		case strings.TrimSpace(s.Key) == "":
			d.problem(s.Value.Line, "", "a dynamic property needs a name, which becomes that of its relationship")
		default:
			list = append(list, Relationship{Name: s.Key, Doc: t.Routes})
		}
	}
	own.Relationships = append(list, declared...)
	return &own
}

// choice returns the value of a property with choices, or its default if it has none that is right.
func (d *decoder) choice(t *Type, c Component, key string) string {
	at := FindProperty(t.Properties, key)
	for _, s := range c.Properties {
		if FindProperty(t.Properties, s.Key) != at {
			continue
		}
		text, _ := d.text(&t.Properties[at], s.Value)
		if value, err := t.Properties[at].choose(text); err == nil {
			return value
		}
	}
	return t.Properties[at].Default
}
