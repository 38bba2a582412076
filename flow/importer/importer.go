// Package importer tells which tool a flow comes from, and converts it. It imports only layers 0 to 5.
package importer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi"
	"github.com/weirflow/weir/flow/pipeline"
	"github.com/weirflow/weir/processors"
)

// ErrUnknown is a text in none of the formats. Weir's own flow file is such a text.
var ErrUnknown = errors.New("it is in no format that can be imported")

// MaxSize bounds a file in any of the formats.
const MaxSize = nifi.MaxSize

// A format is another tool's way to write a flow. Neither function may do any I/O.
type format struct {
	name    string
	maxSize processors.Size
	matches func(text []byte) bool
	convert func(file string, text []byte, registry *processors.Registry) (*flow.Definition, *flow.Report, error)
}

func formats() []format {
	return []format{
		{"Pipeline JSON", flow.MaxSize, pipeline.Matches, pipeline.Import},
		{"NiFi's templates, flow definitions, Registry snapshots, flow.xml.gz and flow.json.gz", nifi.MaxSize, nifi.Matches, nifi.Import},
	}
}

// Import converts another tool's flow, which file names in messages. It fails only
// if the text cannot be read: the definition need not be valid, and the report says why not.
func Import(file string, text []byte, registry *processors.Registry) (*flow.Definition, *flow.Report, error) {
	var known []string
	for _, f := range formats() {
		if known = append(known, f.name); !f.matches(text) {
			continue
		}
		if processors.Size(len(text)) > f.maxSize {
			return nil, nil, flow.Problems{{File: file, Problem: processors.Problem{Message: "the file is larger than " + f.maxSize.String()}}}
		}
		return f.convert(file, text, registry)
	}
	return nil, nil, fmt.Errorf("%s: %w; Weir imports %s", file, ErrUnknown, strings.Join(known, ", and "))
}
