package scan

import (
	"fmt"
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

// HeaderReason says why a row is the header. sign is what shows that those above it are titles.
func HeaderReason(titles int, sign string) string {
	switch titles {
	case 0:
		return "It is the first row that is not blank."
	case 1:
		return fmt.Sprintf("The row above it is passed over as a title, since %s.", sign)
	}
	return fmt.Sprintf("The %d rows above it are passed over as titles, since %s.", titles, sign)
}
