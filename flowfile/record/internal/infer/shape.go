// Package infer finds the narrowest types that hold every value of an input
// unchanged. What it has seen of one part of the input merges with any other
// part, so the result does not depend on how the input was cut up.
package infer

import (
	"bytes"
	"cmp"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// Rules say how an input's values are to be understood.
type Rules struct {
	record.ReadOptions
	// Untyped says that all values are text, whose look decides their type.
	Untyped bool
	// AllText says that text is text, whatever its look.
	AllText bool
	// DecimalComma lets a comma stand for the point.
	DecimalComma bool
}

// A trait is something that has been seen among a field's values.
type trait uint32

const (
	text trait = 1 << iota
	boolean
	date
	// day is a date that was never text, and so has no spelling to lose.
	day
	clock
	timestamp
	localTimestamp
	whole
	fraction
	// bareExponent is a number like 31e4, which may just as well be a code.
	bareExponent
	object
	array

	// notLong and notDouble are numbers that those types would change.
	notLong
	notDouble
	comma
	point
	// surePoint is a point that cannot be a thousands separator.
	surePoint
	// manyKeys is an object with too many different keys to be a record.
	manyKeys

	numbers = whole | fraction | bareExponent
	scalars = text | boolean | date | day | clock | timestamp | localTimestamp | numbers
)

// maxNestedFields is how many keys a nested object can have before it counts as a map.
const maxNestedFields = 500

// A Shape sums up the values that one field has had. The zero value has seen none.
type Shape struct {
	seen               trait
	wholeDigits, scale int
	// example is the start of the first cell that is text.
	example string
	names   []string
	fields  []*Shape
	index   map[string]int
	// elem sums up the items of arrays, and values those of an object with manyKeys.
	elem, values *Shape
	isRoot       bool
}

// NewRoot returns the shape of whole records that start with the given fields.
func NewRoot(names []string) *Shape {
	s := &Shape{isRoot: true}
	for _, name := range names {
		s.Field(name, len(s.fields))
	}
	return s
}

// Width returns the number of fields.
func (s *Shape) Width() int { return len(s.fields) }

// Field returns the shape of a field, adding it if it is new. guess is its likely position.
func (s *Shape) Field(name string, guess int) *Shape {
	if guess < len(s.names) && s.names[guess] == name {
		return s.fields[guess]
	}
	if i, found := s.index[name]; found {
		return s.fields[i]
	}
	if !s.isRoot && len(s.fields) == maxNestedFields {
		s.becomeMap()
	}
	if s.seen&manyKeys != 0 {
		return s.values
	}
	if s.index == nil {
		s.index = map[string]int{}
	}
	// The copy keeps a name from holding on to the text that it is part of.
	name = string([]byte(name))
	s.index[name] = len(s.fields)
	s.names, s.fields = append(s.names, name), append(s.fields, &Shape{})
	return s.fields[len(s.fields)-1]
}

func (s *Shape) becomeMap() {
	if s.seen&manyKeys == 0 {
		s.seen, s.values = s.seen|manyKeys, &Shape{}
		for _, f := range s.fields {
			s.values.Merge(f)
		}
		s.names, s.fields, s.index = nil, nil, nil
	}
}

func (s *Shape) element() *Shape {
	if s.elem == nil {
		s.elem = &Shape{}
	}
	return s.elem
}

// Merge adds all that other has seen.
func (s *Shape) Merge(other *Shape) {
	if other.seen&manyKeys != 0 {
		s.becomeMap()
		s.values.Merge(other.values)
	}
	s.seen, s.example = s.seen|other.seen, cmp.Or(s.example, other.example)
	s.wholeDigits, s.scale = max(s.wholeDigits, other.wholeDigits), max(s.scale, other.scale)
	for i, f := range other.fields {
		s.Field(other.names[i], i).Merge(f)
	}
	if other.elem != nil {
		s.element().Merge(other.elem)
	}
}

// Add notes a value.
func (s *Shape) Add(v record.Value, rules *Rules) {
	switch kind := v.Kind(); {
	case kind == record.Record:
		s.seen |= object
		for i, item := range v.Items() {
			s.Field(v.Names()[i], i).Add(item, rules)
		}
	case kind == record.Array && rules.Untyped:
		// One element in XML is the same field as several, so all are noted together.
		s.seen |= array
		for _, item := range v.Items() {
			s.Add(item, rules)
		}
	case kind == record.Array:
		s.seen |= array
		for _, item := range v.Items() {
			s.element().Add(item, rules)
		}
	case kind == record.Boolean:
		s.seen |= boolean
	case kind.IsNumber():
		var buf [32]byte
		digits := v.AppendText(buf[:0], record.TimeFormats{})
		n, _ := number.Scan(digits)
		s.addNumber(n, digits)
	case kind == record.String && rules.Untyped:
		s.AddCell([]byte(v.Text()), rules)
	case kind == record.String:
		s.seen |= formatted(v.Text(), rules.Times)
	}
}

// IsText reports whether the field is text whatever else may come.
func (s *Shape) IsText() bool { return s.seen&text != 0 }

// AddCell notes a value that has no type of its own.
func (s *Shape) AddCell(cell []byte, rules *Rules) {
	if len(cell) == 0 || s.IsText() {
		return
	} else if rules.AllText {
		s.seen |= text
		return
	}
	if rules.Times.HasPattern() {
		if t := formatted(string(cell), rules.Times); t != text {
			s.seen |= t
			return
		}
	}
	if n, ok := number.Scan(cell); !ok || !s.AddNumber(n, cell, rules) {
		if s.seen |= wordTrait(cell, rules); s.IsText() {
			s.example = string(cell[:min(len(cell), maxExample)])
		}
	}
}

// AddNumber notes a cell that scans as n, unless it does not count as a number.
func (s *Shape) AddNumber(n number.Number, cell []byte, rules *Rules) bool {
	if n.Form&(number.Padded|number.Comma|number.Clipped) != 0 {
		isComma := n.Form&number.Comma != 0
		if n.Form&number.Padded != 0 || isComma && !rules.DecimalComma || n.Form&number.Clipped != 0 && (isComma || n.Scale() == 0) {
			return false
		}
	}
	s.addNumber(n, cell)
	return true
}

func (s *Shape) addNumber(n number.Number, digits []byte) {
	wholeDigits, scale := n.WholeDigits(), n.Scale()
	s.wholeDigits, s.scale = max(s.wholeDigits, wholeDigits), max(s.scale, scale)
	switch {
	case n.IsWhole():
		s.seen |= whole
	case n.Form&number.BareExponent != 0:
		s.seen |= bareExponent
	case n.Form&number.Comma != 0:
		s.seen |= fraction | comma
	case n.Form&number.Point == 0:
		s.seen |= fraction
	case n.MayBeGrouped():
		s.seen |= fraction | point
	default:
		s.seen |= fraction | point | surePoint
	}
	if wholeDigits+scale > 15 {
		if _, fits := n.Int(); !fits && n.IsWhole() {
			s.seen |= notLong
		}
		if _, survives := number.Float(n, digits); !survives {
			s.seen |= notDouble
		}
	}
}

// wordTrait takes a date or time only in a spelling that writing gives back.
func wordTrait(cell []byte, rules *Rules) trait {
	if bytes.EqualFold(cell, []byte("true")) || bytes.EqualFold(cell, []byte("false")) {
		return boolean
	}
	switch t, parts := isotime.Scan(cell); {
	case t.Nanosecond()%1000 != 0, rules.Times.Plain != record.ISO:
	case parts == isotime.Date:
		return date
	case parts == isotime.Date|isotime.Clock:
		return localTimestamp
	case parts == isotime.Date|isotime.Clock|isotime.UTC:
		return timestamp
	}
	return text
}

// formatted tells which of the user's date formats a text has, if any.
func formatted(s string, times record.TimeFormats) trait {
	for _, k := range [...]struct {
		kind record.Kind
		trait
	}{{record.Timestamp, timestamp}, {record.Date, date}, {record.Time, clock}} {
		if pattern := times.For(k.kind); pattern != nil {
			if t, ok := pattern.Parse(s); ok {
				if _, exact := temporalType(k.kind).OfTime(t); exact {
					return k.trait
				}
			}
		}
	}
	return text
}
