package processors

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/names"
)

// A decoder collects the problems of one component.
type decoder struct {
	*Builder
	problems []Problem
	// blocked says that a named service has problems, which are reported with it.
	blocked bool
	// connects says that a service which it uses, however indirectly, does.
	connects bool
	// placement is that of the processor, once it is built.
	placement Placement
}

func (d *decoder) problem(line int, path, format string, args ...any) {
	d.problems = append(d.problems, Problem{Line: line, Property: strings.TrimSuffix(path, "."), Message: fmt.Sprintf(format, args...)})
}

// build returns an invalid Value if there are problems. prefix leads the paths of the properties.
func (d *decoder) build(t *Type, c Component, prefix string) reflect.Value {
	before := len(d.problems)
	if t.RunsCommands && !d.Registry.allowsCommands {
		d.problem(c.Line, prefix, "%s runs programs, which needs weir to be started with --allow-commands", t.Type)
	}
	config := reflect.New(t.config).Elem()
	lines := d.object(config, t.Properties, c.Properties, c.Line, prefix)
	d.dynamic(config, t, c.Dynamic, prefix)
	if len(d.problems) > before || d.blocked {
		return reflect.Value{}
	}
	built, err := t.build(config)
	if err == nil {
		if placed, ok := reflect.TypeAssert[Placed](config); ok && !t.IsService() {
			d.placement = placed.Placement()
		}
		return built
	}
	for _, err := range flatten(err) {
		p, ok := errors.AsType[Problem](err)
		if !ok {
			p.Message = err.Error()
		}
		key, _, _ := strings.Cut(p.Property, "[")
		d.problem(cmp.Or(lines[p.Property], lines[key], c.Line), prefix+p.Property, "%s", p.Message)
	}
	return reflect.Value{}
}

func flatten(err error) (list []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	for _, err := range joined.Unwrap() {
		list = append(list, flatten(err)...)
	}
	return list
}

// object fills a struct, and returns the line of each property and table row that is set.
func (d *decoder) object(into reflect.Value, properties []Property, settings []Setting, line int, prefix string) map[string]int {
	keys := make([]string, len(properties))
	for i, p := range properties {
		keys[i] = p.Key
	}
	given, lines := make([]Value, len(properties)), map[string]int{}
	// A required property that was misspelt has been reported once already.
	var meant []string
	for _, s := range settings {
		i := FindProperty(properties, s.Key)
		if i < 0 {
			d.problem(s.Value.Line, prefix, "unknown property %q%s", s.Key, names.Hint(s.Key, keys))
			if nearest, likely := names.Nearest(s.Key, keys); likely {
				meant = append(meant, nearest)
			}
			continue
		}
		if _, twice := lines[keys[i]]; twice {
			d.problem(s.Value.Line, prefix+keys[i], "it is set twice")
		}
		given[i], lines[keys[i]] = s.Value, s.Value.Line
		for n, item := range s.Value.Items {
			lines[fmt.Sprintf("%s[%d]", keys[i], n+1)] = item.Line
		}
	}
	for i := range properties {
		p, field := &properties[i], into.FieldByIndex(properties[i].index)
		switch {
		case d.property(field, p, given[i], prefix+p.Key):
		case p.Default != "":
			v, _ := p.parse(p.Default)
			assign(field, v)
		case p.Required && !slices.Contains(meant, p.Key):
			d.problem(cmp.Or(given[i].Line, line), prefix+p.Key, "it is required. %s", p.Doc)
		}
	}
	return lines
}

// FindProperty returns the position of the property that a key names in any of its spellings, or -1.
func FindProperty(properties []Property, key string) int {
	return slices.IndexFunc(properties, func(p Property) bool {
		return names.Index(key, append([]string{p.Key}, p.Aliases...)) >= 0
	})
}

// assign stores v in a field that has v's type, points to it, or lists it.
func assign(field, v reflect.Value) {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(v.Addr())
	case reflect.Slice:
		field.Set(reflect.Append(field, v))
	default:
		field.Set(v)
	}
}

// property reports whether the property was set, rightly or not.
func (d *decoder) property(field reflect.Value, p *Property, v Value, path string) bool {
	switch {
	case v.Shape == Unset, v.Shape == Scalar && v.Text == "" && (p.Kind == TableKind || p.Kind == ServiceKind):
		return false
	case p.Kind == ServiceKind:
		d.serviceProperty(field, p, v, path)
	case p.Many && v.Shape == List:
		for i, item := range v.Items {
			d.item(field, p, item, fmt.Sprintf("%s[%d]", path, i+1))
		}
		return len(v.Items) > 0
	default:
		return d.item(field, p, v, path)
	}
	return true
}

func (d *decoder) item(field reflect.Value, p *Property, v Value, path string) bool {
	if p.Kind == TableKind {
		if v.Shape == Scalar {
			// A bare value is short for a row with only its first column.
			v.Shape, v.Fields = Object, []Setting{{p.Columns[0].Key, v}}
		}
		if v.Shape != Object {
			d.problem(v.Line, path, "expected keys with values, such as {%s: …}", p.Columns[0].Key)
			return true
		}
		row := reflect.New(p.goType).Elem()
		d.object(row, p.Columns, v.Fields, v.Line, path+".")
		assign(field, row)
		return true
	}
	if v.Shape != Scalar {
		d.problem(v.Line, path, "expected one value; put text in quotes if it starts with { or [")
		return true
	}
	if p.Kind == SecretKind && v.Text != "" {
		d.secret(field, v, path)
		return true
	}
	text, err := d.text(p, v)
	if err == nil && text == "" && !p.Many && !p.Blank {
		return false
	}
	var parsed reflect.Value
	if err == nil {
		parsed, err = p.parse(text)
	}
	if err != nil {
		d.problem(v.Line, path, "%v", err)
	} else {
		assign(field, parsed)
	}
	return true
}

// text returns a value with its parameters filled in, and its expressions too unless the property takes those itself.
func (d *decoder) text(p *Property, v Value) (string, error) {
	text, err := d.Expand(v.Text)
	if err != nil || p.Attributes || p.Verbatim || !strings.Contains(text, "${") {
		return text, err
	}
	template, err := expr.Compile(text)
	if err != nil {
		return "", err
	}
	return template.Fixed()
}

func (d *decoder) dynamic(config reflect.Value, t *Type, settings []Setting, prefix string) {
	for _, s := range settings {
		if t.Dynamic == nil {
			d.problem(s.Value.Line, prefix+s.Key, "%s takes no dynamic properties", t.Type)
			continue
		}
		list := config.FieldByIndex(t.Dynamic.index)
		property := reflect.New(list.Type().Elem()).Elem()
		property.FieldByName("Name").SetString(s.Key)
		d.property(property.FieldByName("Value"), t.Dynamic, s.Value, prefix+s.Key)
		assign(list, property)
	}
}
