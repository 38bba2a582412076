package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
)

// A survey is what only the data can tell about a query's types.
type survey struct {
	// blank says which columns are text that is never set, as an inferred column without values is.
	blank []bool
	// found has a branch for each kind of value that a call of RPATH selects.
	found map[*pathUse]*record.Type
}

func (s *Select) survey(ctx context.Context, in record.Batches, f *flowfile.FlowFile) (*survey, error) {
	fields, names := in.Schema().Fields, ColumnNames(in.Schema().Names())
	sv := &survey{found: map[*pathUse]*record.Type{}}
	for _, field := range fields {
		sv.blank = append(sv.blank, field.Type.Kind == record.String || field.Type.Kind == record.Null)
	}
	readers, p := map[*pathUse]rowReader{}, newPaths(nil)
	for _, use := range s.calls {
		if sv.found[use] = new(record.Type); len(fields) == 0 {
			continue
		}
		var err error
		if readers[use], err = s.reader(use, names, p, f); err != nil {
			return nil, err
		}
	}
	return sv, record.Each(in, func(b *record.Batch) error {
		for i := range sv.blank {
			for row := 0; row < b.Len && sv.blank[i]; row++ {
				sv.blank[i] = b.Columns[i].IsNull(row)
			}
		}
		for use, read := range readers {
			for row := 0; row < b.Len && ctx.Err() == nil; row++ {
				observe(sv.found[use], read(b, row))
			}
		}
		return ctx.Err()
	})
}

type rowReader func(b *record.Batch, row int) record.Value

// reader returns what evaluates a call of RPATH outside the database.
func (s *Select) reader(use *pathUse, names []string, p *paths, f *flowfile.FlowFile) (_ rowReader, err error) {
	var subject rowReader
	if use.inner != nil {
		subject, err = s.reader(use.inner, names, p, f)
	} else {
		subject, err = s.columnReader(use.column, names)
	}
	path, pathErr := use.path.Eval(f)
	return func(b *record.Batch, row int) record.Value {
		// A fault counts only if the query gets as far as this row.
		v, _ := p.evaluate(untypedPath, subject(b, row), path)
		return v
	}, cmp.Or(err, pathErr)
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// columnReader reads such as a, a.b or table.a.b.
// findColumn returns the position of the column that a dotted name starts with, or -1, and the fields that follow.
func (s *Select) findColumn(path, names []string) (column int, rest []string) {
	for start, name := range path[:min(len(path), 2)] {
		column = indexFold(names, name)
		if source := s.aliases[strings.ToLower(name)]; column < 0 && source != "" {
			column = indexFold(names, source)
		}
		if column >= 0 {
			return column, path[start+1:]
		}
	}
	return -1, nil
}

func (s *Select) columnReader(path, names []string) (rowReader, error) {
	column, rest := s.findColumn(path, names)
	if column < 0 {
		return nil, fmt.Errorf("RPATH takes a column of FLOWFILE, and the input has no column %q; for anything else, say the type with such as RPATH_STRING",
			strings.Join(path, "."))
	}
	return func(b *record.Batch, row int) record.Value {
		v := b.Columns[column].Value(row)
		for _, field := range rest {
			i := indexFold(v.Names(), field)
			if i < 0 {
				return record.Value{}
			}
			v = v.Items()[i]
		}
		return v
	}, nil
}

// observe widens the branches of seen to hold v.
func observe(seen *record.Type, v record.Value) {
	kind := v.Kind()
	switch kind {
	case record.Null:
		return
	case record.Int:
		kind = record.Long
	}
	at := slices.IndexFunc(seen.Branches, func(b *record.Type) bool { return b.Kind == kind })
	if at < 0 {
		at, seen.Branches = len(seen.Branches), append(seen.Branches, &record.Type{Kind: kind, Nullable: true})
	}
	switch t := seen.Branches[at]; {
	case kind == record.Decimal:
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(v.Text(), "-"), ".")
		digits := max(t.Precision-t.Scale, len(whole))
		t.Scale = max(t.Scale, len(fraction))
		t.Precision = digits + t.Scale
	case kind.IsTemporal() && v.Time().Nanosecond()%1000 != 0:
		t.Scale = 9
	case kind.IsTemporal() && kind != record.Date:
		t.Scale = max(t.Scale, 6)
	case kind == record.Record:
		for i, name := range v.Names() {
			if at = i; i >= len(t.Fields) || t.Fields[i].Name != name {
				at = slices.IndexFunc(t.Fields, func(f record.Field) bool { return f.Name == name })
			}
			if at < 0 {
				at, t.Fields = len(t.Fields), append(t.Fields, record.Field{Name: name, Type: &record.Type{}})
			}
			observe(t.Fields[at].Type, v.Items()[i])
		}
	case kind == record.Array, kind == record.Map:
		if t.Elem == nil {
			t.Elem = &record.Type{}
		}
		for _, item := range v.Items() {
			observe(t.Elem, item)
		}
	}
}

// settle returns the type for what observe has seen.
func settle(seen *record.Type) *record.Type {
	union := &record.Type{Kind: record.Union, Nullable: true}
	for _, b := range seen.Branches {
		t := *b
		if t.Fields = nil; b.Elem != nil {
			t.Elem = settle(b.Elem)
		}
		for _, f := range b.Fields {
			t.Fields = append(t.Fields, record.Field{Name: f.Name, Type: settle(f.Type)})
		}
		if t.Kind == record.Decimal {
			// The database computes with no more digits than its operands have room for.
			t.Precision = max(t.Precision, MaxPrecision)
		}
		union.Branches = append(union.Branches, &t)
	}
	slices.SortFunc(union.Branches, func(a, b *record.Type) int { return int(a.Kind) - int(b.Kind) })
	switch len(union.Branches) {
	case 0:
		return &record.Type{Kind: record.String, Nullable: true}
	case 1:
		return union.Branches[0]
	}
	return union
}
