package nifi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
)

// A parameter is one of NiFi's parameters or variables.
type parameter struct {
	export.Parameter
	// owner is the name of its context or group.
	owner string
	// context is nil for a variable.
	context *context
	// name is Weir's, or empty until it is needed.
	name string
}

// A context has its own parameters and those that it inherits.
type context struct {
	byName map[string]*parameter
	list   []*parameter
}

// parameters puts what NiFi keeps in many scopes into Weir's one.
type parameters struct {
	names    *namer
	contexts map[*export.Context]*context
	// named has Weir's names. Scopes that agree on a value share one.
	named map[export.Parameter]string
}

func newParameters() *parameters {
	return &parameters{newNamer(), map[*export.Context]*context{}, map[export.Parameter]string{}}
}

func (im *importer) declareParameters(s *scope) {
	if s.context = im.context(s.Context, 0); s.context == nil && s.parent != nil && s.Context == "" {
		s.context = s.parent.context
	} else if s.context != nil {
		for _, p := range s.context.list {
			if p.IsSet && !p.Sensitive {
				im.name(p)
			}
		}
	}
	s.variables = map[string]*parameter{}
	for _, v := range s.Variables {
		v.IsSet = true
		s.variables[v.Name] = &parameter{Parameter: v, owner: s.Name}
		im.name(s.variables[v.Name])
	}
}

func (im *importer) context(reference string, depth int) *context {
	const maxInheritance = 100
	i := slices.IndexFunc(im.source.Contexts, func(c *export.Context) bool { return c.Name == reference || slices.Contains(c.IDs, reference) })
	if i < 0 || reference == "" || depth > maxInheritance {
		return nil
	}
	source := im.source.Contexts[i]
	if c := im.parameters.contexts[source]; c != nil {
		return c
	}
	c := &context{byName: map[string]*parameter{}}
	im.parameters.contexts[source] = c
	add := func(p *parameter) {
		if c.byName[p.Name] == nil {
			c.byName[p.Name], c.list = p, append(c.list, p)
		}
	}
	for _, p := range source.Parameters {
		add(&parameter{Parameter: p, owner: source.Name, context: c})
	}
	slices.SortFunc(c.list, func(a, b *parameter) int { return cmp.Compare(a.Name, b.Name) })
	for _, parent := range source.Inherits {
		if inherited := im.context(parent, depth+1); inherited != nil {
			for _, p := range inherited.list {
				add(p)
			}
		}
	}
	return c
}

var notInParameter = regexp.MustCompile(`[^\pL\pN._ -]+`)

// name returns a parameter's name in Weir, and declares it unless it has no value.
func (im *importer) name(p *parameter) string {
	if p.name != "" {
		return p.name
	}
	// A value that is not known may differ from context to context.
	identity := p.Parameter
	if p.Sensitive || !p.IsSet {
		identity.Value, identity.IsSet = p.owner, false
	}
	if p.name = im.parameters.named[identity]; p.name != "" {
		return p.name
	}
	name := cmp.Or(strings.TrimSpace(notInParameter.ReplaceAllString(p.Name, "_")), "parameter")
	if owner := slug(p.owner); im.parameters.names.has(name) && owner != "" {
		name = owner + "." + name
	}
	p.name = im.parameters.names.unique(name)
	im.parameters.named[identity] = p.name
	if p.Sensitive {
		im.Secrets = append(im.Secrets, flow.Parameter{Name: p.name, Value: clearText(p.Value)})
	} else if p.IsSet {
		im.Parameters = append(im.Parameters, flow.Parameter{Name: p.name, Value: literal(p.Value)})
	}
	return p.name
}

// clearText drops what NiFi has encrypted or masked.
func clearText(value string) string {
	if isEncrypted(value) || value == "********" {
		return ""
	}
	return value
}

func isEncrypted(value string) bool {
	return strings.HasPrefix(value, "enc{") && strings.HasSuffix(value, "}")
}

func (s *scope) variable(name string) *parameter {
	for ; s != nil; s = s.parent {
		if v := s.variables[name]; v != nil {
			return v
		}
	}
	return nil
}

func (s *scope) hasVariables() bool {
	return s != nil && (len(s.variables) > 0 || s.parent.hasVariables())
}

// parameter makes up one that the file lacks.
func (s *scope) parameter(name string, sensitive bool) *parameter {
	if s.context != nil && s.context.byName[name] != nil {
		return s.context.byName[name]
	}
	return &parameter{Parameter: export.Parameter{Name: name, Sensitive: sensitive}}
}

// refer returns a reference to a parameter, and asks for its value if the file has none.
func (im *importer) refer(at site, p *parameter) string {
	need := flow.Need{Kind: flow.NeedParameter, Name: im.name(p), Component: at.entry.ID, Property: at.key}
	if p.Sensitive && clearText(p.Value) == "" {
		need.Kind = flow.NeedSecret
	} else if p.IsSet {
		if at.isLiteral && !p.Sensitive && strings.Contains(p.Value, "${") {
			at.entry.note("%s takes the parameter %s as plain text, but Weir evaluates the expression in it", at.key, need.Name)
		}
		return "#{" + need.Name + "}"
	}
	at.entry.explained[at.key] = at.entry.explained[at.key] || !p.Sensitive
	im.need(need, "Set the %s %s, which %s uses", need.Kind, need.Name, at.entry.ID)
	return "#{" + need.Name + "}"
}
