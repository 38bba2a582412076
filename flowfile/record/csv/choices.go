package csv

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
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
	choice := record.Choice{What: fmt.Sprintf("header on line %d", f.headerLine), Why: "It is the first row that is not blank."}
	switch {
	case f.options.NoHeader:
		return record.Choice{What: "no header", Why: "treatFirstLineAsHeader is off."}
	case f.titleRows == 1:
		choice.Why = fmt.Sprintf("The row above it is passed over as a title, since %s.", sign)
	case f.titleRows > 1:
		choice.Why = fmt.Sprintf("The %d rows above it are passed over as titles, since %s.", f.titleRows, sign)
	}
	if f.options.IgnoreHeader {
		choice.Why += " Its names are ignored."
	}
	return choice
}
