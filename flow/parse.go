package flow

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/processors"
)

// Parse reads a flow file, which file names in messages. Its error is Problems.
// Unless the text or a whole section could not be read, the definition comes with it, so that
// Compile can find the rest of the faults.
func Parse(file string, text []byte) (*Definition, error) {
	p := parser{report: report{file: file}}
	root, ok := p.readYAML(text)
	if !ok {
		return nil, p.err()
	}
	return p.definition(root)
}

// FromValue is Parse for a flow file that has been read already, such as one from Definition.Value.
func FromValue(file string, root processors.Value) (*Definition, error) {
	return (&parser{report: report{file: file}}).definition(root)
}

func (p *parser) definition(root processors.Value) (*Definition, error) {
	p.misread = map[string]bool{}
	if root.Shape != processors.Object {
		p.addf("", root.Line, "this is not a flow file; one has the keys version, processors and connections")
		return nil, p.err()
	}
	keys := p.pick("", root, "version", "name", "description", "parameters", "services", "processors", "connections", "secrets", "groups", "labels")
	if v := keys[0]; v.Shape == processors.Unset {
		p.addf("", root.Line, "the version is missing; start the file with version: %d", version)
	} else if v.Text != strconv.Itoa(version) {
		p.problems = nil
		p.addf("", v.Line, "this Weir reads version %d, not %q; use a newer Weir, or correct the version", version, v.Text)
		return nil, p.err()
	}
	if !p.checkSections(keys[3], keys[4], keys[5], keys[6], keys[8]) {
		return nil, p.err()
	}
	d := &Definition{File: p.file, Name: p.text("", "name", keys[1]), Description: p.text("", "description", keys[2])}
	for _, s := range keys[3].Fields {
		d.Parameters = append(d.Parameters, Parameter{s.Key, p.text("parameters", s.Key, s.Value)})
	}
	for _, s := range keys[4].Fields {
		component, problems := s.Value.Component()
		p.addMisread("service "+s.Key, problems)
		d.Services = append(d.Services, Service{s.Key, component})
	}
	for _, s := range keys[5].Fields {
		d.Processors = append(d.Processors, p.processor(s.Key, s.Value))
	}
	for _, v := range keys[6].Items {
		if c, ok := p.connection(v); ok {
			d.Connections = append(d.Connections, c)
		} else {
			d.lacksConnections = true
		}
	}
	for _, name := range p.texts("", "secrets", keys[7]) {
		d.Secrets = append(d.Secrets, Parameter{Name: name})
	}
	for _, s := range keys[8].Fields {
		d.Groups = append(d.Groups, p.group(s.Key, s.Value))
	}
	for _, s := range p.fields("", "labels", keys[9]) {
		d.Labels = append(d.Labels, p.label(s.Key, s.Value))
	}
	d.NameConnections()
	if len(p.misread) > 0 {
		d.misread = p.misread
	}
	return d, p.err()
}

type parser struct {
	report
	misread map[string]bool
}

// checkSections reports whether the parts that others refer to can be read. If one cannot, every reference to it would be a fault too.
func (p *parser) checkSections(parameters, services, steps, connections, groups processors.Value) bool {
	before := len(p.problems)
	p.fields("", "parameters", parameters)
	p.fields("", "services", services)
	p.fields("", "processors", steps)
	p.fields("", "groups", groups)
	if connections.Shape != processors.List && connections.Shape != processors.Unset {
		p.addf("", connections.Line, "connections must be a list, with lines such as - {from: a, to: b}")
	}
	return len(p.problems) == before
}

// addMisread reports keys that could not be read, which may hold what then seems to be missing.
func (p *parser) addMisread(where string, problems []processors.Problem) {
	p.add(where, problems...)
	if len(problems) > 0 {
		p.misread[where] = true
	}
}

func (p *parser) pick(where string, v processors.Value, keys ...string) []processors.Value {
	picked, problems := v.Pick(keys...)
	p.addMisread(where, problems)
	return picked
}

func (p *parser) text(where, key string, v processors.Value) string {
	if v.Shape != processors.Scalar && v.Shape != processors.Unset {
		p.addf(where, v.Line, "%s must be one value; put text in quotes if it starts with { or [", key)
	}
	return v.Text
}

// texts reads a list of texts, or one text as a list of one.
func (p *parser) texts(where, key string, v processors.Value) (list []string) {
	if v.Shape != processors.List && v.Shape != processors.Unset {
		v.Items = []processors.Value{v}
	}
	for _, item := range v.Items {
		list = append(list, p.text(where, "each of "+key, item))
	}
	return list
}

func (p *parser) fields(where, key string, v processors.Value) []processors.Setting {
	if v.Shape != processors.Object && v.Shape != processors.Unset {
		p.addf(where, v.Line, "%s must be names with values, one per line and without a dash", key)
	}
	return v.Fields
}

func (p *parser) processor(id string, v processors.Value) Processor {
	where := "processor " + id
	keys := p.pick(where, v, "type", "name", "description", "properties", "dynamic", "schedule", "terminate", "position", "group", "retry", "disabled", "primaryOnly")
	component, problems := processors.NewComponent(v.Line, keys[0], keys[3], keys[4])
	p.addMisread(where, problems)
	return Processor{
		ID: id, Name: p.text(where, "name", keys[1]), Description: p.text(where, "description", keys[2]), Component: component,
		Schedule: p.fields(where, "schedule", keys[5]), Terminate: p.texts(where, "terminate", keys[6]), Position: p.point(where, keys[7]),
		Group: p.text(where, "group", keys[8]), Retry: p.fields(where, "retry", keys[9]), Disabled: p.flag(where, "disabled", keys[10]),
		PrimaryOnly: p.flag(where, "primaryOnly", keys[11]),
	}
}

func (p *parser) flag(where, key string, v processors.Value) bool {
	i := slices.Index([]string{"", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(p.text(where, key, v)))
	if i < 0 {
		p.addf(where, v.Line, "%s must be true or false", key)
	}
	return i%2 == 1
}

func (p *parser) group(id string, v processors.Value) Group {
	where := "group " + id
	keys := p.pick(where, v, "name", "description", "group", "position")
	return Group{
		ID: id, Name: p.text(where, "name", keys[0]), Description: p.text(where, "description", keys[1]),
		Group: p.text(where, "group", keys[2]), Position: p.point(where, keys[3]), Line: v.Line,
	}
}

func (p *parser) label(id string, v processors.Value) Label {
	where := "label " + id
	keys := p.pick(where, v, "text", "group", "position", "size", "fontSize", "color")
	l := Label{
		ID: id, Text: p.text(where, "text", keys[0]), Group: p.text(where, "group", keys[1]),
		Position: p.point(where, keys[2]), Size: p.point(where, keys[3]), Color: p.text(where, "color", keys[5]), Line: v.Line,
	}
	if size := p.text(where, "fontSize", keys[4]); size != "" {
		if l.FontSize, _ = strconv.Atoi(size); l.FontSize < 6 || l.FontSize > 200 {
			p.addf(where, keys[4].Line, "fontSize is a whole number from 6 to 200")
		}
	}
	if l.Color != "" && !IsColor(l.Color) {
		p.addf(where, keys[5].Line, `color is a # with three or six hexadecimal digits, such as "#3fc1d1"`)
	}
	return l
}

// IsColor reports whether a text can be a label's colour.
func IsColor(text string) bool {
	digits, hasMark := strings.CutPrefix(text, "#")
	return hasMark && (len(digits) == 3 || len(digits) == 6) && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

func (p *parser) point(where string, v processors.Value) *Point {
	const farthest = 1e9
	if v.Shape == processors.Unset {
		return nil
	}
	var at []int
	for _, item := range v.Items {
		if f, err := strconv.ParseFloat(item.Text, 64); err == nil && math.Abs(f) < farthest {
			at = append(at, int(math.Round(f)))
		}
	}
	if len(at) != 2 || len(v.Items) != 2 {
		p.addf(where, v.Line, "a position is two numbers, such as [400, 300]")
		return nil
	}
	return &Point{at[0], at[1]}
}

// connection is not ok if its ends cannot be read.
func (p *parser) connection(v processors.Value) (c Connection, ok bool) {
	const where = "connection"
	keys, problems := v.Pick("from", "relationships", "to", "id", "backPressure", "bends", "queue", "loadBalance")
	from, to := keys[0], keys[2]
	switch {
	case from.Shape > processors.Scalar || to.Shape > processors.Scalar:
		p.addf(where, v.Line, "from and to each name one processor; write a connection for each pair")
		return c, false
	case problems != nil && from.Shape == processors.Unset && to.Shape == processors.Unset:
		p.addf(where, v.Line, "a connection is written as {from: a, to: b}")
		return c, false
	}
	if p.add(where, problems...); problems != nil && (from.Shape == processors.Unset || to.Shape == processors.Unset) {
		return c, false
	}
	var bends []Point
	if keys[5].Shape != processors.List && keys[5].Shape != processors.Unset {
		p.addf(where, keys[5].Line, "bends must be a list of positions, such as [[400, 300]]")
	}
	for _, item := range keys[5].Items {
		if at := p.point(where, item); at != nil {
			bends = append(bends, *at)
		}
	}
	return Connection{
		From: from.Text, Relationships: p.texts(where, "relationships", keys[1]), To: to.Text,
		ID: p.text(where, "id", keys[3]), BackPressure: p.fields(where, "backPressure", keys[4]), Bends: bends, Line: v.Line,
		Queue: p.fields(where, "queue", keys[6]), LoadBalance: p.loadBalance(where, keys[7]),
	}, true
}
