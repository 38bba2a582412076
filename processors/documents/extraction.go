package documents

import (
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

// destinationConfig is what EvaluateJsonPath and EvaluateXPath have in common.
type destinationConfig struct {
	Destination string `prop:"destination" default:"flowfile-content" choices:"flowfile-content|flowfile-attribute" doc:"Whether the result of one path replaces the content, or that of each path becomes an attribute."`
}

func (c destinationConfig) toContent() bool { return c.Destination == "flowfile-content" }

// A query is a compiled path with the name of its property.
type query[P any] struct {
	name string
	path P
}

func compileQueries[P any](c destinationConfig, properties []processors.Dynamic, compile func(string) (P, error)) (queries []query[P], problems error) {
	if c.toContent() && len(properties) != 1 {
		problems = processors.Invalid("destination", "flowfile-content needs exactly one dynamic property with a path, not %d", len(properties))
	}
	for _, property := range properties {
		path, err := compile(property.Value.Text())
		if !property.Value.Constant() {
			err = errors.New("a path here cannot refer to attributes")
		}
		if queries = append(queries, query[P]{property.Name, path}); err != nil {
			problems = errors.Join(problems, processors.Invalid(property.Name, "%v", err))
		}
	}
	return queries, problems
}

// A finding is the result of one query.
type finding struct{ name, text string }

// deliver is called once all queries have succeeded, so that a FlowFile which fails is unchanged.
func (c destinationConfig) deliver(s processors.Session, f *flowfile.FlowFile, findings []finding) error {
	if c.toContent() {
		return replace(s, f, func(w io.Writer) error {
			_, err := io.WriteString(w, findings[0].text)
			return err
		})
	}
	for _, found := range findings {
		// As in NiFi, nothing can change the UUID. Without a copy, the attribute would keep the whole document in memory.
		if found.name != flowfile.UUID {
			f.Set(found.name, strings.Clone(found.text))
		}
	}
	return nil
}
