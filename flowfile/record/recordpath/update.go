package recordpath

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// IsPlace reports whether the path selects parts of a record, and does not compute values.
func (p *Path) IsPlace() bool { return p.isPlace }

// IsRoot reports whether the path is just "/".
func (p *Path) IsRoot() bool { return p.isRoot }

// A Change gives the new value for a place.
type Change func(at *Match) (record.Value, error)

// Update returns a copy of root in which each place that the path selects is changed once, inner places first.
//
// A field that is not there is added unless it stays record.Missing, and so are the
// records around it unless it stays null. Names count exactly, so that /ID never overwrites id.
func (p *Path) Update(root record.Value, change Change) (record.Value, error) {
	if !p.isPlace {
		return root, fmt.Errorf("%s computes a value, and does not select a field", excerpt(p.source))
	}
	if p.field != "" && root.Kind() == record.Record {
		return updateField(root, p.field, change)
	}
	if p.isRoot {
		return change(&Match{Name: rootName, Value: root})
	}
	e := newEvaluation(root)
	e.exact = true
	matches, err := p.evaluate(e, &e.root)
	if err != nil {
		return root, err
	}
	all := place{match: &e.root}
	for i := range matches {
		all.find(&matches[i]).isSelected = true
	}
	return all.update(change)
}

// updateField is Update for the commonest path, with far fewer allocations.
func updateField(root record.Value, name string, change Change) (record.Value, error) {
	matches := &[2]Match{{Name: rootName, Value: root}}
	matches[1] = matches[0].member(name)
	v, err := change(&matches[1])
	switch at := matches[1].index; {
	case err != nil, at == absent && v.IsMissing():
		return root, err
	case at == absent:
		return record.RecordOf(slices.Concat(root.Names(), []string{name}), slices.Concat(root.Items(), []record.Value{v})), nil
	}
	items := slices.Clone(root.Items())
	items[matches[1].index] = v
	return record.RecordOf(root.Names(), items), nil
}

// A place is a part of a record that is selected, or that lies around one.
type place struct {
	match      *Match
	isSelected bool
	inner      []*place
	// byIndex finds those of inner that the record has, once they are many.
	byIndex map[int]*place
}

// find returns the place of a match below the record's own, p, and adds it if it is new.
func (p *place) find(m *Match) *place {
	const few = 8
	if m.parent == nil {
		return p
	}
	outer := p.find(m.parent)
	if outer.byIndex != nil && m.index != absent {
		if known := outer.byIndex[m.index]; known != nil {
			return known
		}
	} else if i := slices.IndexFunc(outer.inner, func(q *place) bool { return q.match.index == m.index && q.match.Name == m.Name }); i >= 0 {
		return outer.inner[i]
	}
	added := &place{match: m}
	if outer.inner = append(outer.inner, added); outer.byIndex != nil {
		outer.byIndex[m.index] = added
	} else if len(outer.inner) > few {
		outer.byIndex = map[int]*place{}
		for _, q := range outer.inner {
			outer.byIndex[q.match.index] = q
		}
	}
	return added
}

func (p *place) update(change Change) (record.Value, error) {
	v, err := p.updateInner(change)
	switch {
	case err != nil || !p.isSelected:
		return v, err
	case p.inner == nil:
		return change(p.match)
	}
	updated := *p.match
	updated.Value = v
	return change(&updated)
}

func (p *place) updateInner(change Change) (record.Value, error) {
	old := p.match.Value
	if p.inner == nil {
		return old, nil
	}
	names, items := slices.Clip(old.Names()), append(make([]record.Value, 0, len(old.Items())+1), old.Items()...)
	for _, inner := range p.inner {
		switch v, err := inner.update(change); {
		case err != nil:
			return old, err
		case inner.match.index != absent:
			items[inner.match.index] = v
		case v.IsMissing(), isNull(v) && !isObject(old):
		case isObject(old) || isNull(old):
			names, items = append(names, inner.match.Name), append(items, v)
		default:
			return old, fmt.Errorf("%s cannot take the field %s, since it is not a record but %s", excerpt(p.match.Name), excerpt(inner.match.Name), old.Quoted())
		}
	}
	switch {
	case len(items) == 0:
		return old, nil
	case old.Kind() == record.Array:
		return record.ArrayOf(items), nil
	case old.Kind() == record.Map:
		return record.MapOf(names, items), nil
	}
	return record.RecordOf(names, items), nil
}

// IsRoot reports whether a place is the record itself.
func (m *Match) IsRoot() bool { return m.parent == nil }

// Type returns the type of a place in a record of type root, or nil if that type has no such place.
func (m *Match) Type(root *record.Type) *record.Type {
	if m.parent == nil {
		return root
	}
	outer := m.parent.Type(root)
	if outer != nil && outer.Kind == record.Union {
		i := outer.Branch(m.parent.Value)
		if i < 0 {
			return nil
		}
		outer = outer.Branches[i]
	}
	if outer == nil {
		return nil
	}
	if i := slices.IndexFunc(outer.Fields, func(f record.Field) bool { return f.Name == m.Name }); i >= 0 {
		return outer.Fields[i].Type
	}
	return outer.Elem
}
