package aggregate

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
)

// condition compiles a filter on the operand that subject gives, and binds its values.
func (c *compiler) condition(column string, f Condition, subject func(use) (operand, error)) (string, error) {
	if strings.HasPrefix(f.Operator, "is ") {
		value, err := subject(passed)
		return value.sql + " " + f.Operator, err
	}
	texts := make([]string, len(f.Values))
	for i, template := range f.Values {
		var err error
		if texts[i], err = template.Eval(c.file); err != nil {
			return "", fmt.Errorf("the filter on %q: %w", column, err)
		}
	}
	if strings.HasSuffix(f.Operator, "like") {
		value, err := subject(matched)
		c.Args = append(c.Args, texts[0])
		return fmt.Sprintf("CAST(%s AS VARCHAR) %s ?", value.sql, f.Operator), err
	}
	value, err := subject(compared)
	if err == nil && value.typ != nil && value.typ.Kind == record.String && comparesSizes(f.Operator, texts) {
		// As text, 10 would come before 9.
		value, err = subject(computed)
	}
	if err != nil {
		return "", err
	}
	slots := make([]string, len(texts))
	for i, text := range texts {
		if slots[i], err = c.bind(text, value); err != nil {
			return "", fmt.Errorf("the filter on %q: %w", column, err)
		}
	}
	if f.Operator == "between" {
		return value.sql + " between " + strings.Join(slots, " AND "), nil
	}
	return fmt.Sprintf("%s %s (%s)", value.sql, f.Operator, strings.Join(slots, ", ")), nil
}

// comparesSizes is false for a code such as 01067, which is compared as the text that it is.
func comparesSizes(operator string, texts []string) bool {
	return slices.Contains([]string{"<", "<=", ">", ">=", "between"}, operator) && !slices.ContainsFunc(texts, func(text string) bool {
		v, ok := record.NumberOf(text)
		return !ok || v.String() != text
	})
}

// bind checks that text is a value that the subject can be compared with, and returns its place in the SQL.
func (c *compiler) bind(text string, subject operand) (string, error) {
	t := subject.typ
	v := record.StringOf(text)
	switch {
	case t == nil || t.Kind.IsNumber() || subject.key != "":
		var ok bool
		if v, ok = record.NumberOf(strings.TrimSpace(text)); !ok {
			return "", fmt.Errorf("%q is not a number", text)
		}
		if subject.key != "" {
			c.Args = append(c.Args, hex.EncodeToString(newKeyMaker().of(v)))
			return "unhex(CAST(? AS VARCHAR))", nil
		}
		if t = exactType(v); subject.isDouble || query.SQLType(t) == "" {
			t = nullable(record.Double)
		}
	case t.Kind != record.String:
		strict := *t
		if strict.Nullable = false; t.Kind.IsTemporal() {
			strict.Scale = max(t.Scale, 6)
		}
		// The converter would take a year for microseconds since 1970.
		_, isNumber := record.NumberOf(strings.TrimSpace(text))
		var err error
		if v, err = new(record.Converter).Convert(v, &strict); err != nil || isNumber {
			if t.Kind.IsTemporal() {
				return "", fmt.Errorf("%q is not a %s in ISO 8601, such as %s", text, t, t.OfInt(0))
			}
			return "", fmt.Errorf("%q is not a %s", text, t)
		}
	}
	c.Args = append(c.Args, v.String())
	return "CAST(CAST(? AS VARCHAR) AS " + query.SQLType(t) + ")", nil
}

// exactType returns a type that holds a number with all its digits.
func exactType(v record.Value) *record.Type {
	text := strings.TrimPrefix(v.String(), "-")
	switch {
	case v.Kind() == record.Long:
		return nullable(record.Long)
	case strings.ContainsAny(text, "eE"):
		return nullable(record.Double)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	return &record.Type{Kind: record.Decimal, Precision: len(whole) + len(fraction), Scale: len(fraction)}
}
