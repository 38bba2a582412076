package recordsets

import (
	"cmp"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// widen returns a schema that holds the records of both. Values of unlike types keep them, in a union.
func widen(a, b *record.Schema) *record.Schema {
	return &record.Schema{Fields: widener{}.fields(a.Fields, b.Fields)}
}

// A widener remembers the pairs that it has begun, since a type can contain itself.
type widener map[[2]*record.Type]*record.Type

func (w widener) fields(a, b []record.Field) (both []record.Field) {
	null := &record.Type{Kind: record.Null, Nullable: true}
	left := make(map[string]*record.Type, len(b))
	for _, f := range b {
		left[f.Name] = f.Type
	}
	for _, f := range a {
		both = append(both, record.Field{Name: f.Name, Type: w.either(f.Type, cmp.Or(left[f.Name], null))})
		delete(left, f.Name)
	}
	for _, f := range b {
		if left[f.Name] != nil {
			both = append(both, record.Field{Name: f.Name, Type: w.either(f.Type, null)})
		}
	}
	return both
}

func (w widener) either(a, b *record.Type) *record.Type {
	pair := [2]*record.Type{a, b}
	if w[pair] != nil {
		return w[pair]
	}
	t := &record.Type{}
	w[pair] = t
	var branches []*record.Type
	for _, branch := range slices.Concat(branchesOf(a), branchesOf(b)) {
		if i := slices.IndexFunc(branches, func(other *record.Type) bool { return widest(other.Kind) == widest(branch.Kind) }); i >= 0 {
			branches[i] = w.alike(branches[i], branch)
		} else {
			branches = append(branches, branch)
		}
	}
	if len(branches) == 1 {
		*t = *branches[0]
	} else if branches != nil {
		t.Kind, t.Branches = record.Union, branches
	}
	t.Nullable = a.Nullable || b.Nullable || a.Kind == record.Null || b.Kind == record.Null
	return t
}

func branchesOf(t *record.Type) []*record.Type {
	switch t.Kind {
	case record.Null:
		return nil
	case record.Union:
		return t.Branches
	}
	return []*record.Type{t}
}

// widest returns the kind that holds all values of k and of its like.
func widest(k record.Kind) record.Kind {
	switch k {
	case record.Int:
		return record.Long
	case record.Float:
		return record.Double
	}
	return k
}

func (w widener) alike(a, b *record.Type) *record.Type {
	t := &record.Type{Kind: max(a.Kind, b.Kind), Scale: max(a.Scale, b.Scale)}
	switch t.Kind {
	case record.Decimal:
		t.Precision = max(a.Precision-a.Scale, b.Precision-b.Scale) + t.Scale
	case record.Record:
		t.Fields = w.fields(a.Fields, b.Fields)
	case record.Array, record.Map:
		t.Elem = w.either(a.Elem, b.Elem)
	}
	if a.Size == b.Size && slices.Equal(a.Symbols, b.Symbols) {
		t.Size, t.Symbols = a.Size, a.Symbols
	}
	return t
}
