package csv

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/scan"
)

func separatorChoice(separator, why string) record.Choice {
	name, known := map[string]string{",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}[separator]
	if !known {
		name = fmt.Sprintf("%q", separator)
	}
	return record.Choice{What: "separated by " + name, Why: why}
}

// reason says why the candidate is the best of several.
func (c candidate) reason(candidates int) string {
	why := fmt.Sprintf("They give %d cells in %d of the first %d rows.", c.width, c.even, c.rows)
	if c.rows == 1 {
		why = fmt.Sprintf("They give the only row %d cells.", c.width)
	}
	if candidates > 1 {
		return why + " No other mark fits better."
	}
	return why + " No other mark cuts the first row."
}

func (f *file) headerChoice(sign titleSign) record.Choice {
	if f.options.NoHeader {
		return record.Choice{What: "no header", Why: "treatFirstLineAsHeader is off."}
	}
	choice := record.Choice{What: fmt.Sprintf("header on line %d", f.headerLine), Why: scan.HeaderReason(f.titleRows, string(sign))}
	if f.options.IgnoreHeader {
		choice.Why += " Its names are ignored."
	}
	return choice
}
