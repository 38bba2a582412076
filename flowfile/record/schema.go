// Package record is the model that all formats share: schemas, values, and
// batches of typed columns that readers stream and writers consume. Nothing in
// it changes a value silently: a conversion is exact or an error. It imports
// only layer 0.
package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/names"
)

// Kind is the sort of a type or a value.
type Kind uint8

// The kinds. A value is never a Union: it has the kind of its branch.
const (
	Null Kind = iota
	Boolean
	Int
	Long
	Date
	Time
	// Timestamp is an instant, and LocalTimestamp a date and time in no zone.
	Timestamp
	LocalTimestamp
	Float
	Double
	Decimal
	String
	Bytes
	Record
	Array
	Map
	Union
)

func (k Kind) String() string {
	return [...]string{
		"null", "boolean", "int", "long", "date", "time", "timestamp", "local timestamp",
		"float", "double", "decimal", "string", "bytes", "record", "array", "map", "union",
	}[k]
}

// IsNumber reports whether values of the kind are numbers.
func (k Kind) IsNumber() bool { return k == Int || k == Long || k >= Float && k <= Decimal }

// IsTemporal reports whether values of the kind are dates or times.
func (k Kind) IsTemporal() bool { return k >= Date && k <= LocalTimestamp }

// IsScalar reports whether the kind has a typed column of its own.
func (k Kind) IsScalar() bool { return k >= Boolean && k <= Bytes }

// A Type says which values a field may hold. Types are shared, so never change
// one. A type that came from Avro can contain itself.
type Type struct {
	Kind     Kind
	Nullable bool
	// Precision is the most digits that a Decimal has.
	Precision int
	// Scale is the digits after the point: of a Decimal, or of the seconds in a time (3, 6 or 9).
	Scale int
	// Size is the exact length of Bytes, if not 0.
	Size int
	// Symbols are the only values of a String, if there are any.
	Symbols []string
	// Fields belong to a Record, Elem to an Array or a Map, and Branches to a Union.
	Fields   []Field
	Elem     *Type
	Branches []*Type
}

func (t *Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Union:
		branches := make([]string, len(t.Branches))
		for i, b := range t.Branches {
			branches[i] = b.String()
		}
		return strings.Join(branches, " or ")
	}
	return t.Kind.String()
}

// holds reports whether every value of u but null is, as it stands, a value of t.
func (t *Type) holds(u *Type) bool {
	return t == u || t.Kind.IsScalar() && t.Kind == u.Kind && t.Precision >= u.Precision && t.Scale == u.Scale &&
		(t.Size == 0 || t.Size == u.Size) && (t.Symbols == nil || slices.Equal(t.Symbols, u.Symbols))
}

// A Field is a named part of a record. Its name can be any text.
type Field struct {
	Name string
	Type *Type
	// Default stands in where the input has no such field.
	Default Value
}

// A Schema lists the fields that every record of a stream has.
type Schema struct {
	Fields []Field
	// Avro is the Avro schema that this one was made from, if any. Writing Avro keeps it.
	Avro string
	// Name is the schema's name in the registry that it came from, if any.
	Name string
}

// Names returns the names of the fields.
func (s *Schema) Names() []string { return fieldNames(s.Fields) }

func fieldNames(fields []Field) []string {
	list := make([]string, len(fields))
	for i, f := range fields {
		list[i] = f.Name
	}
	return list
}

// Find returns the position of a field that a user has named: the exact name,
// else the only one that differs just in case. The error names the nearest one.
func (s *Schema) Find(name string) (int, error) {
	all := s.Names()
	if i := slices.Index(all, name); i >= 0 {
		return i, nil
	}
	alike := func(other string) bool { return strings.EqualFold(other, strings.TrimSpace(name)) }
	if i := slices.IndexFunc(all, alike); i >= 0 && !slices.ContainsFunc(all[i+1:], alike) {
		return i, nil
	}
	if len(all) == 0 {
		return 0, fmt.Errorf("the input has no column %q, nor any other", name)
	}
	nearest, _ := names.Nearest(name, all)
	return 0, fmt.Errorf("the input has no column %q; the nearest is %q", name, nearest)
}

// Match pairs fields with the names that an input has: first the same names,
// then those that differ only in case, spaces and punctuation. sources gives each
// field's position in input, or -1, and unused lists the names left over.
func Match(fields []Field, input []string) (sources []int, unused []string) {
	sources = make([]int, len(fields))
	used := make([]bool, len(input))
	left := len(input)
	for i := range fields {
		if sources[i] = -1; i < len(input) && input[i] == fields[i].Name {
			sources[i], used[i] = i, true
			left--
		}
	}
	for _, key := range []func(string) string{func(s string) string { return s }, foldOrKeep} {
		if left == 0 {
			return sources, nil
		}
		free := make(map[string]int, left)
		for j, name := range slices.Backward(input) {
			if !used[j] {
				free[key(name)] = j
			}
		}
		for i := range fields {
			if sources[i] >= 0 {
				continue
			}
			if j, found := free[key(fields[i].Name)]; found && !used[j] {
				sources[i], used[j] = j, true
				left--
			}
		}
	}
	for j, name := range input {
		if !used[j] {
			unused = append(unused, name)
		}
	}
	return sources, unused
}

func foldOrKeep(name string) string {
	if folded := names.Fold(name); folded != "" {
		return folded
	}
	return name
}

// UniqueNames renames each repeat in a list to name_2, name_3 and so on, passing
// over names that the list has. Two names are the same if key gives the same for both.
func UniqueNames(list []string, key func(string) string) []string {
	taken := make(map[string]bool, len(list))
	for _, name := range list {
		taken[key(name)] = true
	}
	unique, last := slices.Clone(list), map[string]int{}
	for i, name := range list {
		k := key(name)
		for last[k]++; last[k] > 1; last[k]++ {
			if unique[i] = fmt.Sprintf("%s_%d", name, last[k]); !taken[key(unique[i])] {
				taken[key(unique[i])] = true
				break
			}
		}
	}
	return unique
}
