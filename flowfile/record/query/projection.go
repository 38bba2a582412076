package query

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// errUnclear leaves a projection to the database, which has the rules and the messages for names that clash or are missing.
var errUnclear = errors.New("a name does not stand for one column")

// A projection is a query that only chooses and renames columns. Like a picker's records, they never cross into the database.
type projection []projected

type projected struct{ column, alias string }

// projection returns nil for any other query.
func (n node) projection() (p projection) {
	if !n.hasOnly("type", "cte_map", "select_list", "from_table", "aggregate_handling") || !n.readsTable() {
		return nil
	}
	for _, item := range n.children("select_list") {
		names := item.texts("column_names")
		if item.text("type") != "COLUMN_REF" || len(names) != 1 {
			return nil
		}
		p = append(p, projected{names[0], item.text("alias")})
	}
	return p
}

func (p projection) over(in record.Batches) (record.Batches, error) {
	input, r := in.Schema(), &projector{in: in, schema: &record.Schema{}}
	// sources has -1 for a name that several columns have.
	sources, taken := make(map[string]int, len(input.Fields)), map[string]bool{}
	for i, f := range input.Fields {
		if _, clashes := sources[strings.ToLower(f.Name)]; clashes {
			i = -1
		}
		sources[strings.ToLower(f.Name)] = i
	}
	for _, item := range p {
		source, found := sources[strings.ToLower(item.column)]
		if !found || source < 0 {
			return nil, errUnclear
		}
		field := record.Field{Name: cmp.Or(item.alias, input.Fields[source].Name), Type: input.Fields[source].Type}
		if taken[strings.ToLower(field.Name)] {
			return nil, errUnclear
		}
		taken[strings.ToLower(field.Name)], r.schema.Fields, r.sources = true, append(r.schema.Fields, field), append(r.sources, source)
	}
	if slices.EqualFunc(r.schema.Fields, input.Fields, func(a, b record.Field) bool { return a.Name == b.Name && a.Type == b.Type }) {
		r.schema = input
	}
	return r, nil
}

type projector struct {
	in      record.Batches
	schema  *record.Schema
	sources []int
	out     record.Batch
}

func (r *projector) Schema() *record.Schema { return r.schema }

func (r *projector) Read() (*record.Batch, error) {
	b, err := r.in.Read()
	if err != nil {
		return nil, err
	}
	columns := r.out.Columns[:0]
	for _, source := range r.sources {
		columns = append(columns, b.Columns[source])
	}
	r.out = *b
	r.out.Schema, r.out.Columns = r.schema, columns
	return &r.out, nil
}
