package dedup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// A shape gives the records that are kept their added columns, and the columns that the property output names.
type shape struct {
	schema *record.Schema
	// sources has each column's position among the input's columns followed by the added ones.
	sources []int
	fields  []record.Field
	added   []record.Column
	batch   record.Batch
}

// newShape returns a shape even with an error, which fits an input without records.
func newShape(input *record.Schema, added []record.Field, output string) (s *shape, err error) {
	s = &shape{schema: &record.Schema{}}
	// An added column takes the place of one with its name, which an earlier processor added.
	all := &record.Schema{Fields: slices.Clone(input.Fields)}
	var sources []int
	for i := range input.Fields {
		sources = append(sources, i)
	}
	for i, f := range added {
		if at := slices.Index(input.Names(), f.Name); at >= 0 {
			all.Fields[at], sources[at] = f, len(input.Fields)+i
		} else {
			all.Fields, sources = append(all.Fields, f), append(sources, len(input.Fields)+i)
		}
	}
	taken := make([]bool, len(sources))
	take := func(at int) {
		if !taken[at] {
			taken[at], s.schema.Fields, s.sources = true, append(s.schema.Fields, all.Fields[at]), append(s.sources, sources[at])
		}
	}
	for name := range strings.SplitSeq(output, ",") {
		name = strings.TrimSpace(name)
		switch at, missing := all.Find(name); {
		case name == "" || name == "*" && len(input.Fields) == 0:
		case name == "*":
			for at := range sources {
				take(at)
			}
		case missing == nil:
			take(at)
		case !slices.Contains(s.schema.Names(), name):
			s.schema.Fields = append(s.schema.Fields, record.Field{Name: name, Type: &record.Type{Kind: record.String, Nullable: true}})
			if err = fmt.Errorf("output: %w", missing); strings.Contains(name, ";") {
				err = fmt.Errorf("%w; commas separate the columns of output", err)
			}
		}
	}
	if slices.ContainsFunc(s.sources, func(source int) bool { return source >= len(input.Fields) }) {
		s.fields, s.added = added, make([]record.Column, len(added))
	}
	return s, err
}

// resetAdded returns the added columns, empty, or nil if none of them is written.
func (s *shape) resetAdded() []record.Column {
	for i := range s.added {
		s.added[i].Reset(s.fields[i].Type)
	}
	return s.added
}

// of returns the output for a batch whose added columns have been filled.
func (s *shape) of(b *record.Batch) *record.Batch {
	s.batch = record.Batch{Schema: s.schema, Columns: s.batch.Columns[:0], Len: b.Len, Places: b.Places}
	for _, source := range s.sources {
		if source < len(b.Columns) {
			s.batch.Columns = append(s.batch.Columns, b.Columns[source])
		} else {
			s.batch.Columns = append(s.batch.Columns, s.added[source-len(b.Columns)])
		}
	}
	return &s.batch
}
