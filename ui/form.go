package ui

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// A sheet is the frame of a form. Its script sends the fields to path as a patch.
type sheet struct {
	Flow
	title, detail, icon, category string
	path                          string
	// where is how the API's problems name the thing.
	where string
	// subject is the thing as it stands in the flow file.
	subject processors.Value
	// preview shows one beside the form, with no input if isSource.
	preview, isSource bool
	// tested is the type of a processor that can test its connection.
	tested string
}

// stamp changes when someone changes the thing, other than by moving it.
func (s sheet) stamp() string {
	subject := s.subject
	subject.Fields = slices.DeleteFunc(slices.Clone(subject.Fields), func(f processors.Setting) bool { return f.Key == "position" || f.Key == "bends" })
	text, _ := subject.MarshalJSON()
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// A field is a property with its value.
type field struct {
	processors.Property
	value processors.Value
	flow  Flow
	// inRow leaves the label and the help to a table.
	inRow bool
	// label stands in for the key's own words.
	label string
}

// fields pairs properties with settings. A setting that no property takes gets a field too, so that it can be removed.
func (f Flow) fields(properties []processors.Property, settings []processors.Setting) []field {
	list := make([]field, len(properties))
	for i, p := range properties {
		list[i] = field{Property: p, flow: f}
	}
	unknown := "This type has no such property. Clear it."
	if properties == nil {
		unknown = "Weir does not have this type, and only keeps the setting."
	}
	for _, s := range settings {
		if i := processors.FindProperty(properties, s.Key); i >= 0 {
			list[i].value = s.Value
		} else {
			list = append(list, field{Property: processors.Property{Key: s.Key, Kind: rawKind, Doc: unknown}, value: s.Value})
		}
	}
	return list
}

// rawKind is a setting of unknown shape, which the form holds as JSON.
const rawKind = "raw"

func textField(key, doc, widget, value string) field {
	f := field{Property: processors.Property{Key: key, Doc: doc, Kind: processors.TextKind, Widget: widget}}
	if value != "" {
		f.value = processors.Value{Shape: processors.Scalar, Text: value}
	}
	return f
}

func switchField(key, doc string, isOn bool) field {
	f := textField(key, doc, "", map[bool]string{true: "true"}[isOn])
	f.Kind, f.Default = processors.BooleanKind, "false"
	return f
}

// kind tells the script how to read the field.
func (f field) kind() string {
	switch {
	case f.Kind == processors.TableKind, f.Kind == processors.ServiceKind, f.Kind == processors.SecretKind:
	case f.Many:
		return "many"
	case f.value.Shape > processors.Scalar:
		return rawKind
	case f.Kind == processors.BooleanKind && !slices.Contains([]string{"", "true", "false"}, strings.ToLower(f.value.Text)):
		// It is a parameter, or a slip.
		return string(processors.TextKind)
	}
	return string(f.Kind)
}

func (f field) text() string {
	if f.kind() == rawKind {
		text, _ := f.value.MarshalJSON()
		return string(text)
	} else if f.Blank && f.value.Shape == processors.Unset {
		return f.Default
	}
	return f.value.Text
}

// placeholder says what the field means while it is empty.
func (f field) placeholder() string {
	if f.Blank {
		return "empty text"
	}
	return f.Default
}

func (f field) isOn() bool { return strings.EqualFold(cmp.Or(f.value.Text, f.Default), "true") }

// items returns the values of a list, taking one value for a list of one.
func (f field) items() []processors.Value {
	if f.value.Shape == processors.Unset || f.value.Shape == processors.List {
		return f.value.Items
	}
	return []processors.Value{f.value}
}

func (f field) row(v processors.Value) []field {
	if v.Shape == processors.Scalar {
		v.Fields = []processors.Setting{{Key: f.Columns[0].Key, Value: v}}
	}
	cells := f.flow.fields(f.Columns, v.Fields)
	for i := range cells {
		cells[i].inRow = true
	}
	return cells
}

type option struct {
	value, label string
	selected     bool
}

// options lists the choices, with the present value even if it is none of them.
func (f field) options() (list []option) {
	if f.Default == "" && !f.Required {
		list = append(list, option{label: "no " + words(f.Key)})
	}
	wanted := cmp.Or(f.value.Text, f.Default)
	found := wanted == ""
	for _, c := range f.Choices {
		o := option{c.Value, c.Label, !found && names.Index(wanted, []string{c.Value}) >= 0 || !found && names.Index(wanted, []string{c.Label}) >= 0}
		if names.Fold(c.Label) == "" || f.inRow && f.Default == "" {
			o.label = c.Value
		}
		list, found = append(list, o), found || o.selected
	}
	if !found {
		list = append(list, option{wanted, wanted, true})
	}
	return list
}

// services lists the named services that fit, and the types that can be made in place.
func (f field) services() (byName, inPlace []option) {
	types := f.flow.Registry.Services(&f.Property)
	fits := func(name string) bool {
		return slices.ContainsFunc(types, func(t *processors.Type) bool { return names.Fold(t.Type) == names.Fold(name) })
	}
	for _, s := range f.flow.Definition.Services {
		if fits(s.Type) && s.ID != f.value.Text {
			byName = append(byName, option{"name:" + s.ID, s.ID, false})
		}
	}
	if f.value.Text != "" {
		byName = slices.Insert(byName, 0, option{"name:" + f.value.Text, f.value.Text, true})
	}
	own, _ := f.value.Component()
	return byName, typeOptions(types, own.Type)
}

// noService says what it means to choose none.
func (f field) noService() string {
	switch {
	case f.Required:
		return "Choose one"
	case slices.ContainsFunc(processors.Describe[processors.RecordIO](), func(p processors.Property) bool { return p.Doc == f.Doc }):
		// Any other reader, such as a message broker's, may mean that there are no records at all.
		return "Automatic"
	}
	return "Not set"
}

func typeOptions(types []*processors.Type, present string) (list []option) {
	found := present == ""
	for _, t := range types {
		if t.IsService() {
			list = append(list, option{"type:" + t.Type, t.Type, names.Fold(t.Type) == names.Fold(present)})
			found = found || list[len(list)-1].selected
		}
	}
	if !found {
		list = append(list, option{"type:" + present, present, true})
	}
	return list
}

// typeOf stands in an empty type for an unknown one.
func (f Flow) typeOf(name string) *processors.Type {
	if t, err := f.Registry.Lookup(name); err == nil {
		return t
	}
	return &processors.Type{Spec: processors.Spec{Type: name}}
}

// panels splits off the fields that have a panel, by its heading.
func panels(all []field) (plain []field, grouped [][]field) {
	for _, f := range all {
		switch i := slices.IndexFunc(grouped, func(panel []field) bool { return panel[0].Panel == f.Panel }); {
		case f.Panel == "":
			plain = append(plain, f)
		case i >= 0:
			grouped[i] = append(grouped[i], f)
		default:
			grouped = append(grouped, []field{f})
		}
	}
	return plain, grouped
}

func isAnySet(panels [][]field) bool {
	return slices.ContainsFunc(slices.Concat(panels...), func(f field) bool { return f.value.Shape != processors.Unset })
}

func capitalized(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return strings.Repeat(string(unicode.ToUpper(first)), min(size, 1)) + s[size:]
}

// ProcessorForm is a processor's form. Like the others, it is nil if there is no such thing.
func ProcessorForm(f Flow, id string) templ.Component {
	s := f.step(id)
	if s == nil {
		return nil
	}
	return processorForm(sheet{
		Flow: f, title: stepName(s), detail: strings.TrimSuffix(s.Type.Type+" · "+s.Type.Summary, " · "), icon: typeIcon(s.Type), category: category(s.Type),
		path: "processors", where: "processor " + id, subject: f.Definition.Value().Get("processors").Get(id),
		preview: s.Type.Pure && !s.Type.Junction, isSource: s.Type.Source, tested: map[bool]string{true: s.Type.Type}[s.Type.Connects],
	}, s)
}

// ConnectionForm is a connection's form.
func ConnectionForm(f Flow, id string) templ.Component {
	i := slices.IndexFunc(f.Links, func(l *flow.Link) bool { return l.ID == id })
	if i < 0 {
		return nil
	}
	l := f.Links[i]
	return connectionForm(sheet{
		Flow: f, title: stepName(l.From) + " → " + stepName(l.To), detail: "Connection", icon: "outputport", category: "structure",
		path: "connections", where: "connection " + l.From.Definition.ID + "->" + l.To.Definition.ID, subject: f.Definition.Value().Get("connections").Items[i],
	}, l)
}

// GroupForm is a group's form.
func GroupForm(f Flow, id string) templ.Component {
	v := f.Definition.Value().Get("groups").Get(id)
	return plainForm(sheet{Flow: f, title: cmp.Or(v.Get("name").Text, id), detail: "Group", icon: "group", path: "groups", subject: v},
		textField("name", "", "", v.Get("name").Text), textField("description", "", "code", v.Get("description").Text))
}

// LabelForm is a label's form.
func LabelForm(f Flow, id string) templ.Component {
	v := f.Definition.Value().Get("labels").Get(id)
	return plainForm(sheet{Flow: f, title: "Label", detail: "A note on the canvas", icon: "label", path: "labels", subject: v},
		textField("text", "", "code", v.Get("text").Text),
		textField("fontSize", "In pixels. Without one it is 13.", "", v.Get("fontSize").Text),
		textField("color", "Such as #3fc1d1. The label takes a pale or a dark shade of it.", "", v.Get("color").Text))
}

func plainForm(s sheet, fields ...field) templ.Component {
	if s.category = "structure"; s.subject.Shape == processors.Unset {
		return nil
	}
	return simpleForm(s, fields)
}

// FlowForm is the form for the flow's own settings.
func FlowForm(f Flow, _ string) templ.Component {
	subject := f.Definition.Value()
	subject.Fields = slices.DeleteFunc(subject.Fields, func(s processors.Setting) bool {
		return slices.Contains([]string{"groups", "processors", "connections", "labels"}, s.Key)
	})
	return flowForm(sheet{Flow: f, title: f.name(), detail: "Flow", icon: "layout", category: "structure", path: "flow", subject: subject})
}

// ServiceFields is the empty form of a type of service.
func ServiceFields(f Flow, typeName string) templ.Component {
	return serviceFields(f, processors.Component{Type: typeName})
}

func secretSettings(d *flow.Definition) (list []processors.Setting) {
	for _, s := range d.Secrets {
		// Only whether there is a value may reach the page.
		list = append(list, processors.Setting{Key: s.Name, Value: processors.Value{Text: map[bool]string{true: "set"}[s.Value != ""]}})
	}
	return list
}

// original is the setting as JSON, which the script sends back as it is unless the
// field is edited. A control cannot hold every value exactly, such as a carriage return.
func original(v processors.Value) templ.Attributes {
	if v.Shape == processors.Unset {
		return nil
	}
	text, _ := v.MarshalJSON()
	return templ.Attributes{"data-original": string(text)}
}
