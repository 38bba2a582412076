package scan

import (
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

var _ record.Chooser = (*reader)(nil)

func (r *reader) Choices() record.Choices {
	choices := record.Choices{Layout: slices.Clone(r.Layout)}
	types := record.Choice{What: "types inferred", Why: "Each is the narrowest that holds all the values of its column unchanged."}
	switch {
	case r.Rules.Schema != nil:
		types = record.Choice{What: "types given", Why: "They are those of the reader's schema."}
	case r.Rules.AllText && r.Rules.Untyped:
		types = record.Choice{What: "all text", Why: "The values are taken as they are written."}
	case r.seen == nil:
		types = record.Choice{What: "the file's own types", Why: "It has a schema."}
	default:
		choices.Types = r.seen.Reasons(&r.Rules)
	}
	choices.Layout = append(choices.Layout, types)
	return choices
}
