package infer

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// maxExample is how many bytes of a cell are kept to explain its column. A message shows fewer.
const maxExample = 64

// Reasons says why each field of a root shape has the type that Schema gives it.
func (s *Shape) Reasons(rules *Rules) []string {
	reasons := make([]string, len(s.fields))
	for i, f := range s.Schema(rules).Fields {
		reasons[i] = s.fields[i].reason(f.Type, rules)
	}
	return reasons
}

func (s *Shape) reason(t *record.Type, rules *Rules) string {
	switch {
	case s.seen == 0:
		return "It has no values."
	case t.Kind == record.String && rules.Untyped:
		return s.reasonForText(rules)
	case t.Kind == record.Array && rules.Untyped:
		return "The name repeats within a record."
	case t.Kind == record.Decimal && s.seen&(notLong|notDouble) == 0:
		return "It has fractions, and inferDecimals is on."
	case t.Kind.IsTemporal() && rules.Times.For(t.Kind) != nil:
		return fmt.Sprintf("Every value is a %s, and the reader's format is %s.", t, rules.Times.For(t.Kind))
	case t.Kind.IsTemporal():
		return fmt.Sprintf("Every value is a %s.", t)
	case t.Kind == record.Double && s.seen&comma != 0:
		return "It has fractions with a decimal comma, and a double keeps each of them."
	}
	return map[record.Kind]string{
		record.Boolean: "Every value is true or false.",
		record.Long:    "Every value is a whole number.",
		record.Double:  "It has fractions, and a double keeps each of them.",
		record.Decimal: "It has a number with more digits than a long or a double keeps.",
		record.String:  "It has text.",
		record.Record:  "Every value has fields of its own.",
		record.Array:   "Every value is an array.",
		record.Map:     fmt.Sprintf("Its objects have more than %d different keys.", maxNestedFields),
		record.Union:   "It has values of several types, and each keeps its own.",
	}[t.Kind]
}

func (s *Shape) reasonForText(rules *Rules) string {
	switch {
	case s.IsText():
		return record.StringOf(strings.ToValidUTF8(s.example, "")).Quoted() + " " + whyText(s.example, rules) + "."
	case s.seen&scalars&^numbers != 0:
		return "It mixes values of several types."
	case s.seen&(bareExponent|fraction) == bareExponent:
		return "A value like 31e4, with no fraction beside it, may be a code."
	case s.seen&(comma|point) == comma|point:
		return "It has both points and commas as decimal marks."
	case s.wholeDigits+s.scale > maxCellDigits:
		return fmt.Sprintf("Its numbers need more than %d digits.", maxCellDigits)
	}
	return "Beside decimal commas, a value like 1.234 may be a thousand and more."
}

func whyText(cell string, rules *Rules) string {
	n, isNumber := number.Scan(cell)
	_, parts := isotime.Scan(cell)
	switch {
	case isNumber && n.Form&number.Padded != 0 && cell[0] == '+':
		return "would lose its plus sign as a number"
	case isNumber && n.Form&number.Padded != 0:
		return "would lose its leading zero as a number"
	case isNumber && n.Form&number.Comma != 0 && !rules.DecimalComma:
		return "has a comma, which is a decimal mark only beside semicolons"
	case parts != 0:
		return "would be written differently as a date or time; a format or a schema can make it one"
	}
	return "is not a number, a boolean, or a date in ISO 8601 or the reader's format"
}
