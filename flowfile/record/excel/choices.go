package excel

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

func (f *file) sheetChoice() record.Choice {
	choice := record.Choice{What: fmt.Sprintf("sheet %q", f.first.name)}
	switch {
	case len(f.options.Sheets) > 0:
		choice.Why = "requiredSheets names it."
	case len(f.book.sheets) == 1:
		choice.Why = "It is the only one."
	default:
		choice.Why = "It is the first with a table that is not hidden."
	}
	if len(f.rest) > 0 {
		choice.What += fmt.Sprintf(" and %d more", len(f.rest))
		choice.Why += " The others follow, with their columns matched by name."
	}
	return choice
}

func (t *table) headerChoice() record.Choice {
	if t.options.NoHeader {
		return record.Choice{What: "no header", Why: "schemaAccessStrategy is not Use Starting Row."}
	}
	choice := record.Choice{What: fmt.Sprintf("header in row %d", t.header.number), Why: scan.HeaderReason(t.titles, t.titleSign)}
	if t.options.StartingRow > 0 {
		choice.Why = "It is the first row from startingRow on that is not blank."
	}
	return choice
}
