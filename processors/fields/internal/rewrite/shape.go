package rewrite

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// A shape sums up the values that one place has had. Its type is the declared
// one for as long as that holds them all, so that an edit changes no more of a schema than it must.
type shape struct {
	// declared is nil for a place that the input does not have.
	declared *record.Type
	count    int64
	hasNull  bool
	branches []*branch
}

// A branch sums up the values of one sort.
type branch struct {
	sort     record.Kind
	declared *record.Type
	scalars  scalars
	fields   *fieldShapes
	elem     *shape
}

// sortOf counts all numbers as one sort.
func sortOf(k record.Kind) record.Kind {
	if k.IsNumber() {
		return record.Decimal
	}
	return k
}

func (s *shape) add(v record.Value, l *load, depth int) {
	if s.count++; !l.take(valueSize+len(v.Text()), depth) {
		return
	}
	if v.Kind() == record.Null {
		s.hasNull = true
		return
	}
	switch b := s.branchFor(v); {
	case b.fields != nil:
		b.fields.add(v, l, depth+1)
	case b.elem != nil:
		for i := 0; i < len(v.Items()) && l.err == nil; i++ {
			b.elem.add(v.Items()[i], l, depth+1)
		}
	default:
		b.scalars.add(v, b.declared)
	}
}

func (s *shape) declaredFor(v record.Value) *record.Type {
	alike := func(t *record.Type) bool { return sortOf(t.Kind) == sortOf(v.Kind()) }
	switch {
	case s.declared == nil:
	case alike(s.declared):
		return s.declared
	case s.declared.Kind == record.Union:
		if i := s.declared.Branch(v); i >= 0 {
			return s.declared.Branches[i]
		}
		if i := slices.IndexFunc(s.declared.Branches, alike); i >= 0 {
			return s.declared.Branches[i]
		}
	}
	return nil
}

func (s *shape) branchFor(v record.Value) *branch {
	sort, declared := sortOf(v.Kind()), s.declaredFor(v)
	for _, b := range s.branches {
		if b.sort == sort && b.declared == declared {
			return b
		}
	}
	b := &branch{sort: sort, declared: declared}
	if declared == nil {
		declared = &record.Type{}
	}
	if sort == record.Record {
		b.fields = newFieldShapes(declared.Fields)
	} else if !sort.IsScalar() {
		b.elem = &shape{declared: declared.Elem}
	}
	s.branches = append(s.branches, b)
	return b
}

// typeOf returns a type for the values, and for null too if the place is sometimes absent.
func (s *shape) typeOf(sometimesAbsent bool) *record.Type {
	var types []*record.Type
	asDeclared := s.declared != nil
	for _, b := range s.branches {
		t := b.typeOf()
		asDeclared = asDeclared && t == b.declared
		// Two branches that each outgrew a declared one may now be the same, which Avro forbids.
		if !slices.ContainsFunc(types, func(other *record.Type) bool { return isPlain(t) && isPlain(other) && t.Kind == other.Kind }) {
			types = append(types, t)
		}
	}
	needsNull := s.hasNull || sometimesAbsent
	t := record.Type{Kind: record.Union, Branches: types}
	switch {
	case asDeclared && (!needsNull || s.declared.Nullable || s.declared.Kind == record.Null):
		return s.declared
	case asDeclared:
		t = *s.declared
	case len(types) == 0:
		t = record.Type{Kind: record.String}
	case len(types) == 1:
		t = *types[0]
	}
	t.Nullable = needsNull || s.declared == nil || s.declared.Nullable
	return &t
}

// isPlain reports whether a type is nothing but its kind.
func isPlain(t *record.Type) bool {
	return t.Kind.IsScalar() && t.Precision == 0 && t.Scale == 0 && t.Size == 0 && t.Symbols == nil
}

func (b *branch) typeOf() *record.Type {
	switch {
	case b.fields != nil:
		fields := make([]record.Field, len(b.fields.names))
		for i, name := range b.fields.names {
			fields[i] = b.fields.field(name)
		}
		if b.declared == nil || !slices.EqualFunc(fields, b.declared.Fields, func(a, b record.Field) bool { return a.Name == b.Name && a.Type == b.Type }) {
			return &record.Type{Kind: record.Record, Fields: fields}
		}
	case b.elem != nil:
		if elem := b.elem.typeOf(false); b.declared == nil || elem != b.declared.Elem {
			return &record.Type{Kind: b.sort, Elem: elem}
		}
	case b.scalars.misfit:
		return b.scalars.typeOf(b.sort)
	}
	return b.declared
}

// fieldShapes sums up records.
type fieldShapes struct {
	declared map[string]record.Field
	names    []string
	shapes   []*shape
	index    map[string]int
	count    int64
	// pending counts the records of the load's current round.
	pending, round int
}

func newFieldShapes(declared []record.Field) *fieldShapes {
	f := &fieldShapes{declared: map[string]record.Field{}, index: map[string]int{}}
	for _, field := range slices.Backward(declared) {
		f.declared[field.Name] = field
	}
	return f
}

func (f *fieldShapes) add(v record.Value, l *load, depth int) {
	if f.round != l.round {
		f.pending, f.round = 0, l.round
	}
	for i, name := range v.Names() {
		at, known := i, i < len(f.names) && f.names[i] == name
		if !known {
			at, known = f.index[name]
		}
		if !known {
			if len(f.names) == record.MaxFields {
				l.err = fmt.Errorf("the records have more than %d different fields in one place; make a map of them", record.MaxFields)
			}
			// Every pending record will get a null for the new field.
			if !l.take(valueSize*f.pending, depth) {
				return
			}
			at, f.index[name] = len(f.names), len(f.names)
			f.names, f.shapes = append(f.names, name), append(f.shapes, &shape{declared: f.declared[name].Type})
		}
		f.shapes[at].add(v.Items()[i], l, depth)
	}
	f.count, f.pending = f.count+1, f.pending+1
	l.take(valueSize*(1+len(f.names)-len(v.Names())), depth)
}

// field returns the named field, which no record need have had.
func (f *fieldShapes) field(name string) record.Field {
	declared := f.declared[name]
	s := &shape{declared: declared.Type}
	if at, known := f.index[name]; known {
		s = f.shapes[at]
	}
	if t := s.typeOf(s.count < f.count); t != declared.Type {
		return record.Field{Name: name, Type: t}
	}
	return declared
}
