package query

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// A textComparison compares a column with a quoted text. DuckDB casts that to
// the column's type, and rounds without a word: for a long, '1.5' is 2.
type textComparison struct {
	column []string
	// The text is that of the parameter, if that is not 0.
	text      string
	parameter int
}

func (n node) textComparisons() (found []textComparison) {
	var operands []node
	switch {
	case n.text("class") == "COMPARISON":
		operands = []node{n.child("left"), n.child("right")}
	case n.text("class") == "BETWEEN":
		operands = []node{n.child("input"), n.child("lower"), n.child("upper")}
	case n.text("type") == "COMPARE_IN", n.text("type") == "COMPARE_NOT_IN":
		operands = n.children("children")
	}
	if len(operands) == 2 && operands[0]["column_names"] == nil {
		operands[0], operands[1] = operands[1], operands[0]
	}
	for _, operand := range operands {
		c := textComparison{column: operands[0].texts("column_names"), text: operand.child("literal").text("text")}
		c.parameter, _ = strconv.Atoi(operand.text("identifier"))
		if c.column != nil && (c.parameter > 0 || operand.child("literal").text("kind") == "STRING") {
			found = append(found, c)
		}
	}
	return found
}

// checkRounding refuses a comparison that would be made with another value than was written.
func (r *run) checkRounding(fields []record.Field, names []string) error {
	parameters := r.statement.values()
	for _, c := range r.comparisons {
		if c.parameter > 0 {
			if c.text = r.values[c.parameter-1]; parameters[c.parameter-1].kind == bareValue && numberType(c.text) != "" {
				continue
			}
		}
		if t := r.typeOf(c.column, fields, names); t != nil && isRounded(c.text, t) {
			remedy := "leave the quotes off"
			if t.Kind == record.Date {
				remedy = "write TIMESTAMP before it"
			}
			return fmt.Errorf("%s would be rounded for comparing it with %s, which is of the type %s; %s", quoteText(c.text), strings.Join(c.column, "."), t, remedy)
		}
	}
	return nil
}

// typeOf returns nil for a name that may stand for anything but a field of the input.
func (s *Select) typeOf(path []string, fields []record.Field, names []string) *record.Type {
	column, rest := s.findColumn(path, names)
	if column < 0 {
		return nil
	}
	name := strings.ToLower(path[len(path)-len(rest)-1])
	if source, isAlias := s.aliases[name]; isAlias && !strings.EqualFold(source, names[column]) {
		return nil
	}
	t := fields[column].Type
	for _, name := range rest {
		i, err := (&record.Schema{Fields: t.Fields}).Find(name)
		if err != nil {
			return nil
		}
		t = t.Fields[i].Type
	}
	return t
}

func isRounded(text string, t *record.Type) bool {
	fits := func(t record.Type) bool {
		_, err := new(record.Converter).Convert(record.StringOf(text), &t)
		return err == nil
	}
	switch t.Kind {
	case record.Int, record.Long, record.Decimal:
		const wide = 10 * MaxPrecision
		return fits(record.Type{Kind: record.Decimal, Precision: 2 * wide, Scale: wide}) && !fits(record.Type{Kind: record.Decimal, Precision: 2 * wide, Scale: t.Scale})
	case record.Date:
		_, isNumber := record.NumberOf(text)
		return !isNumber && fits(record.Type{Kind: record.Timestamp, Scale: 6}) && !fits(*t)
	}
	return false
}
