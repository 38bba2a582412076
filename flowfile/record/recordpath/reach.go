package recordpath

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// A reach is the part of a record that a path can read: the named top-level fields, or all.
type reach struct {
	fields []string
	all    bool
}

func (r *reach) covers(name string) bool {
	for _, field := range r.fields {
		if strings.EqualFold(field, name) {
			return true
		}
	}
	return r.all
}

// A level is the least number of steps by which a value lies below the record or, if relative, below ".".
type level struct {
	depth    int
	relative bool
}

// reads notes that the path reads one field of the value at a level, or all of it if field is nil.
func (p *parser) reads(at level, field *string) {
	if p.anchors > 0 {
		return
	}
	for start := range p.reach {
		r, depth := &p.reach[start], at.depth
		if at.relative {
			depth += start
		}
		switch {
		case depth > 0:
		case field == nil:
			r.all = true
		case !slices.Contains(r.fields, *field):
			r.fields = append(r.fields, *field)
		}
	}
}

// Fields returns the top-level fields that the path names, and whether it can
// read others too. A record without the rest gives the same matches, if it keeps
// the names that differ only in case. fromField says that "." will be a part of
// the record, which the caller keeps as well.
func (p *Path) Fields(fromField bool) (names []string, others bool) {
	r := p.reach[0]
	if fromField {
		r = p.reach[1]
	}
	return slices.Clone(r.fields), r.all
}

// Absent returns a part of the path, such as /address/zpi, that names a nested field
// which no record of the schema can have. It is empty if there is none.
func (p *Path) Absent(schema *record.Schema) string {
	for _, names := range p.nested {
		if i, err := schema.Find(names[0]); err == nil && !mayHave(schema.Fields[i].Type, names[1:]) {
			return "/" + strings.Join(names, "/")
		}
	}
	return ""
}

func mayHave(t *record.Type, names []string) bool {
	switch {
	case len(names) == 0:
		return true
	case t.Kind == record.Map:
		return mayHave(t.Elem, names[1:])
	}
	return slices.ContainsFunc(t.Branches, func(branch *record.Type) bool { return mayHave(branch, names) }) ||
		slices.ContainsFunc(t.Fields, func(f record.Field) bool { return f.Name == names[0] && mayHave(f.Type, names[1:]) })
}
