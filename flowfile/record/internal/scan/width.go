package scan

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// A nested record takes memory for every field of its type, however few of them
// the input has. So the size of the input alone does not bound that of a batch.

const maxPadding = 2 * record.MaxValues

var errTooSparse = fmt.Errorf("the nested records leave out more than %d fields within one batch; give a schema that reads them as maps", maxPadding)

// widthOf counts the fields of a schema at every depth.
func widthOf(schema *record.Schema) int {
	width := 0
	// A type may contain itself, so records are remembered by their first field.
	counted := map[*record.Field]bool{}
	var count func(t *record.Type)
	count = func(t *record.Type) {
		if len(t.Fields) > 0 && !counted[&t.Fields[0]] {
			counted[&t.Fields[0]] = true
			width += len(t.Fields)
			for _, f := range t.Fields {
				count(f.Type)
			}
		}
		if t.Elem != nil {
			count(t.Elem)
		}
		for _, b := range t.Branches {
			count(b)
		}
	}
	count(&record.Type{Fields: schema.Fields})
	return width
}

// padding returns about how many fields converting v to t fills in.
func padding(v record.Value, t *record.Type) (n int) {
	switch {
	case v.Kind() < record.Record:
	case t.Kind == record.Union:
		isLike := func(b *record.Type) bool {
			return !b.Kind.IsScalar() && (b.Kind == record.Array) == (v.Kind() == record.Array)
		}
		if i := slices.IndexFunc(t.Branches, isLike); i >= 0 {
			return padding(v, t.Branches[i])
		}
	case t.Kind == record.Array && v.Kind() != record.Array:
		return padding(v, t.Elem)
	case t.Elem != nil:
		for _, item := range v.Items() {
			n += padding(item, t.Elem)
		}
	case t.Kind == record.Record && v.Kind() == record.Record:
		n = max(len(t.Fields)-len(v.Items()), 0)
		for i, item := range v.Items() {
			if item.Kind() < record.Record {
				continue
			}
			if at := slices.IndexFunc(t.Fields, func(f record.Field) bool { return f.Name == v.Names()[i] }); at >= 0 {
				n += padding(item, t.Fields[at].Type)
			}
		}
	}
	return n
}
