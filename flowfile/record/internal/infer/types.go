package infer

import (
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// maxCellDigits is the longest row of digits in a cell that is still taken for a number.
const maxCellDigits = 76

// Schema returns the schema for all that a root shape has seen. Every field is nullable.
func (s *Shape) Schema(rules *Rules) *record.Schema {
	schema := &record.Schema{Fields: s.recordFields(rules)}
	if s.UsesComma() {
		// Where the comma is the decimal mark, 1.234 may well be a thousand and more.
		for i, f := range s.fields {
			if f.seen&point != 0 && f.seen&surePoint == 0 {
				schema.Fields[i].Type = nullable(record.String)
			}
		}
	}
	return schema
}

// UsesComma reports whether some field of a root shape has only numbers, with decimal commas.
func (s *Shape) UsesComma() bool {
	for _, f := range s.fields {
		if f.seen&comma != 0 && f.seen&(scalars&^numbers|point) == 0 {
			return true
		}
	}
	return false
}

func (s *Shape) recordFields(rules *Rules) []record.Field {
	fields := make([]record.Field, len(s.fields))
	for i, f := range s.fields {
		fields[i] = record.Field{Name: s.names[i], Type: f.typeOf(rules)}
	}
	return fields
}

func nullable(k record.Kind) *record.Type { return &record.Type{Kind: k, Nullable: true} }

func temporalType(k record.Kind) *record.Type {
	t := nullable(k)
	if k != record.Date {
		t.Scale = 6
	}
	return t
}

func containerOf(k record.Kind, elem *record.Type) *record.Type {
	return &record.Type{Kind: k, Nullable: true, Elem: elem}
}

func (s *Shape) typeOf(rules *Rules) *record.Type {
	branches := s.scalarTypes(rules)
	if s.seen&manyKeys != 0 {
		branches = append(branches, containerOf(record.Map, s.values.typeOf(rules)))
	} else if s.seen&object != 0 {
		branches = append(branches, &record.Type{Kind: record.Record, Nullable: true, Fields: s.recordFields(rules)})
	}
	if s.seen&array != 0 && !rules.Untyped {
		branches = append(branches, containerOf(record.Array, s.element().typeOf(rules)))
	}
	t := &record.Type{Kind: record.Union, Nullable: true, Branches: branches}
	switch len(branches) {
	case 0:
		t = nullable(record.String)
	case 1:
		t = branches[0]
	}
	if s.seen&array != 0 && rules.Untyped {
		return containerOf(record.Array, t)
	}
	return t
}

// scalarTypes gives untyped values one type, and typed ones one for each sort.
func (s *Shape) scalarTypes(rules *Rules) []*record.Type {
	var types []*record.Type
	if s.seen&boolean != 0 {
		types = append(types, nullable(record.Boolean))
	}
	if s.seen&numbers != 0 {
		types = append(types, s.numberType(rules))
	}
	switch s.seen & scalars &^ (boolean | numbers) {
	case 0:
	case date, day, date | day:
		types = append(types, temporalType(record.Date))
	case clock:
		types = append(types, temporalType(record.Time))
	case timestamp:
		types = append(types, temporalType(record.Timestamp))
	case localTimestamp, localTimestamp | day:
		types = append(types, temporalType(record.LocalTimestamp))
	default:
		types = append(types, nullable(record.String))
	}
	if rules.Untyped && len(types) > 1 {
		return []*record.Type{nullable(record.String)}
	}
	return types
}

func (s *Shape) numberType(rules *Rules) *record.Type {
	digits := s.wholeDigits + s.scale
	switch {
	case rules.Untyped && (s.seen&(bareExponent|fraction) == bareExponent || s.seen&(comma|point) == comma|point):
		return nullable(record.String)
	case s.seen&(fraction|bareExponent|notLong) == 0:
		return nullable(record.Long)
	case s.seen&(notDouble|notLong) == 0 && (!rules.InferDecimals || digits > maxCellDigits):
		return nullable(record.Double)
	case rules.Untyped && digits > maxCellDigits:
		return nullable(record.String)
	}
	// Rounding up to the widths of 64 and 128 bits spares a restart for each longer number.
	t := &record.Type{Kind: record.Decimal, Nullable: true, Scale: s.scale, Precision: min(digits, 2*number.MaxDigits)}
	for _, width := range []int{38, 18} {
		if digits <= width {
			t.Precision = width
		}
	}
	return t
}
