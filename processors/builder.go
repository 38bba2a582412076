package processors

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/names"
)

// A Builder turns the settings of one flow into processors. It does no I/O.
type Builder struct {
	Registry *Registry
	// Parameters fill in "#{name}".
	Parameters map[string]string
	// Secrets are the parameters that only a Secret may refer to.
	Secrets map[string]string
	// Services are those that have a name. Each is built once, and shared.
	Services map[string]Component

	built map[string]*builtService
	// expanded holds the parameters that have been filled in, and expanding those that are under way.
	expanded  map[string]string
	expanding []string
}

// Parameters that each repeat the next would otherwise grow without bound.
const (
	maxExpanded = 16 << 20
	maxNesting  = 100
)

type builtService struct {
	typ      *Type
	value    reflect.Value
	problems []Problem
	done     bool
	connects bool
}

// Processor builds a processor. The type has the relationships of these settings, and is nil if it is
// unknown. The processor is nil if there are problems, here or in a service that it names.
func (b *Builder) Processor(c Component) (Processor, *Type, []Problem) {
	t, err := b.Registry.Lookup(c.Type)
	if err == nil && t.IsService() {
		err = fmt.Errorf("%s is a service, not a processor; put it under services, or in a processor's properties", t.Type)
	}
	if err != nil {
		return nil, nil, []Problem{{Line: c.Line, Message: err.Error()}}
	}
	d := decoder{Builder: b}
	t = d.configured(t, c)
	built := d.build(t, c, "")
	if t.Pure = t.Pure && !d.connects; built.IsValid() && d.problems == nil {
		t.placement = d.placement
		return built.Interface().(Processor), t, nil
	}
	return nil, t, d.problems
}

// ConnectionTester builds a processor or a service whose Spec says Connects. It is nil if there are problems.
func (b *Builder) ConnectionTester(c Component) (ConnectionTester, []Problem) {
	t, err := b.Registry.Lookup(c.Type)
	if err == nil && !t.Connects {
		err = fmt.Errorf("%s has no connection to test", t.Type)
	}
	if err != nil {
		return nil, []Problem{{Line: c.Line, Message: err.Error()}}
	}
	d := decoder{Builder: b}
	built := d.build(t, c, "")
	for _, name := range slices.Sorted(maps.Keys(b.built)) {
		if problems := b.built[name].problems; d.blocked && problems != nil {
			d.problem(c.Line, "", "the service %s has a problem: %v", name, problems[0])
		}
	}
	if d.problems != nil {
		return nil, d.problems
	}
	if tester, ok := reflect.TypeAssert[ConnectionTester](built); ok {
		return tester, nil
	}
	return nil, []Problem{{Line: c.Line, Message: t.Type + " says Connects, but is no ConnectionTester"}}
}

// CheckService returns the problems of a named service.
func (b *Builder) CheckService(name string) []Problem { return b.namedService(name).problems }

func (b *Builder) namedService(name string) *builtService {
	if b.built == nil {
		b.built = map[string]*builtService{}
	}
	s := b.built[name]
	if s == nil {
		s = &builtService{}
		b.built[name] = s
		d := decoder{Builder: b}
		s.typ, s.value = d.service(b.Services[name], "")
		s.problems, s.done, s.connects = d.problems, true, d.connects
	}
	return s
}

// Decode fills the struct that config points to, as it would a processor's config.
// line is where the settings start.
func Decode[C any](b *Builder, config *C, settings []Setting, line int) []Problem {
	d := decoder{Builder: b}
	d.object(reflect.ValueOf(config).Elem(), Describe[C](), settings, line, "")
	return d.problems
}

// Expand fills in parameters, and those in their values. "##{" is a literal "#{".
// Within an expression, a parameter becomes a value in quotes.
func (b *Builder) Expand(text string) (string, error) {
	size := 0
	return expr.Bind(text, func(plain string) (string, error) {
		spliced, err := b.splice(plain)
		if size += len(spliced) - len(plain); size > maxExpanded {
			return "", errExpanded
		}
		return spliced, err
	})
}

var errExpanded = fmt.Errorf("its parameters expand to more than %s", Size(maxExpanded))

func (b *Builder) splice(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "#{")
		if !found {
			return out.String() + text, nil
		}
		plain := strings.TrimRight(before, "#")
		hashes := len(before) - len(plain) + 1
		out.WriteString(plain + strings.Repeat("#", hashes/2))
		if hashes%2 == 0 {
			text = "{" + after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed {
			return "", errors.New(`"#{" is not closed; write "##{" for those characters themselves`)
		}
		value, err := b.parameter(strings.Trim(name, ` '"`))
		if err != nil {
			return "", err
		}
		if out.WriteString(value); out.Len() > maxExpanded {
			return "", errExpanded
		}
		text = rest
	}
}

func (b *Builder) parameter(name string) (string, error) {
	if _, isSecret := b.Secrets[name]; isSecret {
		return "", fmt.Errorf("%q is a secret, which only a property for secrets may use", name)
	}
	if value, done := b.expanded[name]; done {
		return value, nil
	}
	value, known := b.Parameters[name]
	switch at := slices.Index(b.expanding, name); {
	case !known:
		hint := "; add it under parameters, or pass --param " + name + "=…"
		if nearest, likely := names.Nearest(name, slices.Sorted(maps.Keys(b.Parameters))); likely {
			hint = fmt.Sprintf("; did you mean %q?", nearest)
		}
		return "", fmt.Errorf("unknown parameter %q%s", name, hint)
	case at >= 0:
		return "", fmt.Errorf("the parameter %q refers to itself: %s -> %[1]s", name, strings.Join(b.expanding[at:], " -> "))
	case len(b.expanding) == maxNesting:
		return "", fmt.Errorf("its parameters nest more than %d deep", maxNesting)
	}
	b.expanding = append(b.expanding, name)
	value, err := b.Expand(value)
	if b.expanding = b.expanding[:len(b.expanding)-1]; err != nil {
		return "", err
	}
	if b.expanded == nil {
		b.expanded = map[string]string{}
	}
	b.expanded[name] = value
	return value, nil
}
