// Package pipeline imports Pipeline JSON, a list of nodes that records pass one
// after another. It imports only layers 0 to 4.
package pipeline

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

var (
	notInID    = regexp.MustCompile(`[/\pC]+|->|^\.+$`)
	secretName = regexp.MustCompile(`(apikey|password|secret|token)$`)
)

const maxIDRunes = 40

type importer struct {
	*flow.Definition
	report flow.Report
	ids    map[string]bool
}

// Import makes a flow that reads the files in #{in}, passes them through the nodes and writes them to #{out}.
// It fails only if the text cannot be read, and its error is then flow.Problems.
func Import(file string, text []byte, registry *processors.Registry) (*flow.Definition, *flow.Report, error) {
	root, err := read(file, text)
	if err != nil {
		return nil, nil, err
	}
	im := importer{ids: map[string]bool{}, report: flow.Report{Services: []flow.Converted{}, Todo: []string{}}, Definition: &flow.Definition{
		File: file, Name: cmp.Or(root.Get("name").Text, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))),
		Description: root.Get("description").Text, Parameters: []flow.Parameter{{Name: "in", Value: "./in"}, {Name: "out", Value: "./out"}},
	}}
	for _, key := range otherKeys(root, "nodes", "name", "description", "version") {
		im.todo("Check what %q was for: it is left out, and the nodes run in the order of their list", key)
	}
	readID, writeID := im.newID("read"), im.newID("write")
	im.add(flow.Processor{ID: readID, Component: processors.Component{
		Type: "GetFile", Properties: []processors.Setting{setting("inputDirectory", "#{in}"), setting("keepSourceFile", "true")},
	}}, nil)
	for _, n := range root.Get("nodes").Items {
		im.addNode(n)
	}
	im.add(flow.Processor{ID: writeID, Terminate: []string{processors.Success}, Component: processors.Component{
		Type: "PutFile", Properties: []processors.Setting{setting("directory", "#{out}")},
	}}, nil)
	im.report.Connections = len(im.Connections)
	return im.Definition, &im.report, im.review(registry)
}

func setting(key, text string) processors.Setting {
	return processors.Setting{Key: key, Value: processors.Value{Shape: processors.Scalar, Text: text}}
}

func otherKeys(object processors.Value, known ...string) (keys []string) {
	for _, s := range object.Fields {
		if !slices.Contains(known, s.Key) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

func (im *importer) todo(format string, args ...any) {
	im.report.Todo = append(im.report.Todo, fmt.Sprintf(format, args...))
}

// newID returns an id that a flow allows and this one lacks.
func (im *importer) newID(like string) string {
	stem := []rune(notInID.ReplaceAllString(like, "-"))
	stem = stem[:min(len(stem), maxIDRunes)]
	id := string(stem)
	for n := 2; im.ids[id]; n++ {
		id = fmt.Sprintf("%s-%d", string(stem), n)
	}
	im.ids[id] = true
	return id
}

// add puts a processor at the end of the chain.
func (im *importer) add(p flow.Processor, notes []string) {
	if len(im.Processors) > 0 {
		im.Connections = append(im.Connections, flow.Connection{From: im.Processors[len(im.Processors)-1].ID, To: p.ID})
	}
	im.Processors = append(im.Processors, p)
	im.report.Processors = append(im.report.Processors, flow.Converted{ID: p.ID, Name: cmp.Or(p.Name, p.ID), Type: p.Type, Notes: append([]string{}, notes...)})
}

func (im *importer) addNode(n processors.Value) {
	kind, id := n.Get("type").Text, n.Get("id").Text
	p := flow.Processor{ID: im.newID(cmp.Or(id, kind)), Name: n.Get("name").Text, Description: n.Get("description").Text}
	if p.Name == "" && p.ID != id {
		p.Name = id
	}
	var notes []string
	var err error
	if p.Component, err = convert(kind, n.Get("parameters")); err != nil {
		p.Component, notes = processors.Component{Type: flow.Placeholder + kind, Properties: n.Get("parameters").Fields}, []string{err.Error()}
	}
	for _, key := range otherKeys(n, "id", "type", "parameters", "name", "description") {
		notes = append(notes, fmt.Sprintf("the key %q is left out", key))
	}
	p.Properties, p.Dynamic = flow.Literal(p.Properties), flow.Literal(p.Dynamic)
	for i, s := range p.Properties {
		if value := n.Get("parameters").Get(s.Key).Text; value != "" && secretName.MatchString(names.Fold(s.Key)) {
			name := fmt.Sprintf("node%d.%s", len(im.Processors), names.Fold(s.Key))
			if !slices.ContainsFunc(im.Secrets, func(other flow.Parameter) bool { return other.Name == name }) {
				im.Secrets = append(im.Secrets, flow.Parameter{Name: name, Value: value})
			}
			p.Properties[i] = setting(s.Key, "#{"+name+"}")
		}
	}
	if err == nil {
		im.checkDataset(p)
	}
	if endpoint, err := url.Parse(n.Get("parameters").Get("endpoint").Text); err == nil && endpoint.Host != "" {
		im.report.Warnings = append(im.report.Warnings, flow.Warning{
			Kind: flow.ContactsHosts, Component: p.ID, Hosts: []string{endpoint.Host}, Text: fmt.Sprintf("%s (%s) contacts %s", p.ID, kind, endpoint.Host),
		})
	}
	im.add(p, notes)
}

func (im *importer) checkDataset(p flow.Processor) {
	given := map[string]string{}
	for _, s := range p.Properties {
		given[names.Fold(s.Key)] = strings.TrimSpace(s.Value.Text)
	}
	switch dataset := given["workspace"] + "/" + given["dataset"]; {
	case given["dataset"] == "":
	case !strings.EqualFold(given["global"], "true"):
		im.todo("Set global to true in processor %s if it is to use the dataset %s; as it is, it looks only within each file", p.ID, dataset)
	case !strings.EqualFold(given["createdataset"], "true"):
		im.todo("Create the dataset %s in the flow's data folder with `weir dataset create`, unless it exists", dataset)
	}
}

// review gives each processor its status. A fault in a setting is a note, and one that is lacking is for the user to supply.
func (im *importer) review(registry *processors.Registry) error {
	plan, err := flow.Draft(im.Definition, registry)
	if err != nil {
		return err
	}
	for _, step := range plan.Steps {
		p := step.Definition
		entry := &im.report.Processors[slices.IndexFunc(im.report.Processors, func(c flow.Converted) bool { return c.ID == p.ID })]
		if kind, isPlaceholder := strings.CutPrefix(p.Type, flow.Placeholder); isPlaceholder {
			entry.Type, entry.Status = kind, flow.Unsupported
			continue
		}
		for _, problem := range step.Problems {
			isLacking := processors.FindProperty(step.Type.Properties, problem.Property) >= 0 &&
				!slices.ContainsFunc(p.Properties, func(s processors.Setting) bool { return names.Fold(s.Key) == names.Fold(problem.Property) })
			if isLacking {
				im.todo("Complete processor %s: %v", p.ID, problem)
			} else {
				entry.Notes = append(entry.Notes, problem.Error())
			}
		}
		if entry.Status = flow.Supported; len(entry.Notes) > 0 {
			entry.Status = flow.Partial
		}
	}
	return nil
}
