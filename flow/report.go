package flow

import (
	"regexp"

	"github.com/weirflow/weir/processors"
)

// Placeholder starts the type of a processor that stands in for one which could not be
// imported, as in "unsupported:mask". It keeps its settings and cannot start.
const Placeholder = "unsupported:"

// A Report says how well another tool's flow was converted.
type Report struct {
	Processors  []Converted `json:"processors"`
	Services    []Converted `json:"services"`
	Connections int         `json:"connections"`
	// Todo is what only the user can supply, such as a password. It lowers no status.
	Todo []string `json:"todo"`
	// Needs are the lines of Todo that a form can ask for.
	Needs    []Need    `json:"needs,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
}

// A Need is one thing that the user has to supply or to check.
type Need struct {
	Kind NeedKind `json:"kind"`
	// Name is that of the secret, parameter or service. For a folder, it is the parameter that holds the path, if one does.
	Name string `json:"name,omitempty"`
	// Component and Property are the id of the first processor or service that needs it, and the key there.
	Component string `json:"component,omitempty"`
	Property  string `json:"property,omitempty"`
	// Value is the path of a folder, as the flow has it.
	Value string `json:"value,omitempty"`
	// Text is its line in Todo.
	Text string `json:"text"`
}

// NeedKind is the sort of a Need.
type NeedKind string

// The sorts of Need.
const (
	// NeedSecret is declared in the flow, and has no value.
	NeedSecret NeedKind = "secret"
	// NeedParameter is not declared, so that what refers to it cannot start.
	NeedParameter NeedKind = "parameter"
	// NeedFolder is a folder or file of the machine that the flow was made on.
	NeedFolder NeedKind = "folder"
	// NeedService is one that a property names and the flow lacks.
	NeedService NeedKind = "service"
	// NeedProperty is required and unset.
	NeedProperty NeedKind = "property"
)

// A Warning is about a processor or service that reaches beyond the flow once it runs.
type Warning struct {
	Kind WarningKind `json:"kind"`
	// Component is its id.
	Component string `json:"component"`
	// Hosts are those that its settings name.
	Hosts []string `json:"hosts,omitempty"`
	Text  string   `json:"text"`
}

// WarningKind is the sort of a Warning.
type WarningKind string

// The sorts of Warning.
const (
	RunsCommands  WarningKind = "commands"
	ContactsHosts WarningKind = "network"
)

// Converted is one processor or service in a Report.
type Converted struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Type string `json:"type"`
	// Was is the other tool's type, if Type is its successor.
	Was    string  `json:"was,omitempty"`
	Status Support `json:"status"`
	// Notes name each setting that is not honoured.
	Notes []string `json:"notes"`
}

// Support is how much of a processor's settings is honoured.
type Support string

// The degrees of support. What is unsupported is a placeholder.
const (
	Supported   Support = "supported"
	Partial     Support = "partial"
	Unsupported Support = "unsupported"
)

var opensParameter = regexp.MustCompile(`(#+)\{`)

// Literal returns a copy of settings in which nothing is taken for a parameter.
func Literal(settings []processors.Setting) (copied []processors.Setting) {
	for _, s := range settings {
		copied = append(copied, processors.Setting{Key: s.Key, Value: literal(s.Value)})
	}
	return copied
}

func literal(v processors.Value) processors.Value {
	copied := processors.Value{Shape: v.Shape, Text: opensParameter.ReplaceAllString(v.Text, "$1$1{"), Fields: Literal(v.Fields)}
	for _, item := range v.Items {
		copied.Items = append(copied.Items, literal(item))
	}
	return copied
}
