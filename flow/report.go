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
}

// Converted is one processor or service in a Report.
type Converted struct {
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Type   string  `json:"type"`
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
