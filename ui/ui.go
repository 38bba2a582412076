// Package ui holds the pages' templ components, view models and static files. It
// has no HTTP, calls no engine, and imports only layers 0 to 6.
package ui

import (
	"cmp"
	"embed"
	"io/fs"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/processors"
)

//go:embed static
var static embed.FS

// Static returns the style sheets, scripts and images.
func Static() fs.FS {
	files, _ := fs.Sub(static, "static")
	return files
}

// A Viewer is who is looking at a page.
type Viewer struct {
	Name, CSRFToken string
	HasPassword     bool
}

// Login is the login page.
type Login struct {
	Refusal     string
	HasPassword bool
}

// Password is the page that sets a password.
type Password struct {
	Viewer
	NeedsOld  bool
	MinLength int
	Refusal   string
}

func flowName(plan *flow.Plan) string { return cmp.Or(plan.Definition.Name, "Untitled flow") }

func stepName(s *flow.Step) string { return cmp.Or(s.Definition.Name, s.Definition.ID) }

// categoryIcon returns the symbol in icons.svg for a type's category.
func categoryIcon(t *processors.Type) string {
	switch category := strings.ToLower(t.Category); category {
	case "files", "records", "debugging":
		return category
	}
	return "other"
}

func position(p *flow.Point) templ.Attributes {
	if p == nil {
		return nil
	}
	return templ.Attributes{"data-x": strconv.Itoa(p.X), "data-y": strconv.Itoa(p.Y)}
}

// showValue writes a setting on one line, or a list of rows on one line each.
func showValue(v processors.Value, depth int) string {
	var parts []string
	for _, item := range v.Items {
		parts = append(parts, showValue(item, depth+1))
	}
	for _, field := range v.Fields {
		parts = append(parts, field.Key+": "+showValue(field.Value, depth+1))
	}
	switch {
	case v.Shape <= processors.Scalar:
		return v.Text
	case depth == 0:
		return strings.Join(parts, "\n")
	}
	return strings.Join(parts, ", ")
}

// usedParameters returns those that a processor's settings mention.
func usedParameters(plan *flow.Plan, s *flow.Step) (used []flow.Parameter) {
	settings := showValue(processors.Value{Shape: processors.Object, Fields: s.Definition.Properties}, 0)
	for _, p := range plan.Definition.Parameters {
		if strings.Contains(settings, "#{"+p.Name+"}") {
			used = append(used, p)
		}
	}
	return used
}

// sampleText returns the start of a sample's content, unless it is not text.
func sampleText(sample engine.Sample) (text string, isText bool) {
	text = string(sample.Start)
	if int64(len(text)) < sample.FlowFile.Content.Size {
		// The cut may have gone through a character.
		for i := 0; i < utf8.UTFMax && !utf8.ValidString(text); i++ {
			text = text[:len(text)-1]
		}
		text += "…"
	}
	return text, utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}
