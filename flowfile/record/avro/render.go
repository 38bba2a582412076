package avro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	// originalNameKey is the property in which a field keeps a name that Avro forbids.
	originalNameKey = "weir.name"
	// wrapperKey marks a record that only stands for its one field.
	wrapperKey = "weir.wrapper"
)

func legalName(name string) string {
	var b strings.Builder
	for i, r := range name {
		switch isDigit := r >= '0' && r <= '9'; {
		case isDigit && i == 0:
			b.WriteString("_" + string(r))
		case isDigit, r < 0x80 && r|0x20 >= 'a' && r|0x20 <= 'z':
			b.WriteRune(r)
		case r < 0x80:
			b.WriteByte('_')
		default:
			fmt.Fprintf(&b, "_u%04x", r)
		}
	}
	if name == "" {
		return "_"
	}
	return b.String()
}

// withLegalNames renames the fields that need it, and leaves the others as they are.
func withLegalNames(schema record.Value) record.Value {
	return rewrite(schema, func(object record.Value) record.Value {
		fields := object.Member("fields").Items()
		var all []string
		var illegal []int
		for i, f := range fields {
			if name := f.Member("name"); name.Kind() != record.String || legalName(name.Text()) == name.Text() {
				all = append(all, name.Text())
			} else {
				illegal = append(illegal, i)
			}
		}
		// Coming last, the renamed fields are the ones that give way in a clash.
		for _, i := range illegal {
			all = append(all, legalName(fields[i].Member("name").Text()))
		}
		legal := record.UniqueNames(all, func(name string) string { return name })[len(all)-len(illegal):]
		for j, i := range illegal {
			original := fields[i].Member("name")
			fields[i] = with(with(fields[i], "name", record.StringOf(legal[j])), originalNameKey, original)
		}
		return object
	})
}

func with(object record.Value, name string, v record.Value) record.Value {
	names, items := slices.Clone(object.Names()), slices.Clone(object.Items())
	if i := slices.Index(names, name); i >= 0 {
		items[i] = v
		return record.RecordOf(names, items)
	}
	return record.RecordOf(append(names, name), append(items, v))
}

// schemaText returns a schema in Avro's notation.
func schemaText(schema *record.Schema) string {
	if schema.Avro != "" {
		return schema.Avro
	}
	r := renderer{records: map[*record.Field]record.Value{}}
	return r.plain(&record.Type{Kind: record.Record, Fields: schema.Fields}).String()
}

type renderer struct {
	named int
	// records names those that have been written, by their first field. A type may contain itself.
	records map[*record.Field]record.Value
}

func ofType(name string) record.Value {
	return record.RecordOf([]string{"type"}, []record.Value{record.StringOf(name)})
}

func (r *renderer) namedType(typeName string) record.Value {
	r.named++
	return with(ofType(typeName), "name", record.StringOf(fmt.Sprintf("%s%d", typeName, r.named)))
}

func (r *renderer) render(t *record.Type) record.Value {
	var branches []record.Value
	if t.Nullable && t.Kind != record.Null {
		branches = append(branches, record.StringOf("null"))
	}
	if t.Kind != record.Union && branches == nil {
		return r.plain(t)
	}
	if t.Kind != record.Union {
		branches = append(branches, r.plain(t))
	}
	// A primitive type is never the one to be wrapped.
	rendered, taken := make([]record.Value, len(t.Branches)), map[string]bool{}
	for i, b := range t.Branches {
		if rendered[i] = r.plain(b); rendered[i].Kind() == record.String {
			taken[rendered[i].Text()] = true
		}
	}
	for _, b := range rendered {
		if underlying := b.Member("type").Text(); underlying != "" && b.Member("name").Kind() == record.Null {
			if taken[underlying] {
				b = r.wrap(b)
			}
			taken[underlying] = true
		}
		branches = append(branches, b)
	}
	return record.ArrayOf(branches)
}

// wrap lets a union have two branches that Avro takes for the same, such as a long and a timestamp.
// A record of one field is encoded just as that field is.
func (r *renderer) wrap(branch record.Value) record.Value {
	field := record.RecordOf([]string{"name", "type"}, []record.Value{record.StringOf("value"), branch})
	return with(with(r.namedType("record"), wrapperKey, record.BoolOf(true)), "fields", record.ArrayOf([]record.Value{field}))
}

// plain renders a type as if it were not nullable.
func (r *renderer) plain(t *record.Type) record.Value {
	for key, known := range timeTypes {
		if underlying, logical, _ := strings.Cut(key, " "); known.Kind == t.Kind && known.Scale == t.Scale {
			return with(ofType(underlying), "logicalType", record.StringOf(logical))
		}
	}
	switch {
	case t.Kind == record.Decimal:
		v := with(ofType("bytes"), "logicalType", record.StringOf("decimal"))
		return with(with(v, "precision", record.LongOf(int64(t.Precision))), "scale", record.LongOf(int64(t.Scale)))
	case t.Kind == record.Array:
		return with(ofType("array"), "items", r.render(t.Elem))
	case t.Kind == record.Map:
		return with(ofType("map"), "values", r.render(t.Elem))
	case t.Kind == record.Record:
		return r.record(t.Fields)
	case t.Size > 0:
		return with(r.namedType("fixed"), "size", record.LongOf(int64(t.Size)))
	case t.Symbols != nil:
		symbols := make([]record.Value, len(t.Symbols))
		for i, symbol := range t.Symbols {
			symbols[i] = record.StringOf(symbol)
		}
		return with(r.namedType("enum"), "symbols", record.ArrayOf(symbols))
	}
	return record.StringOf(t.Kind.String())
}

func (r *renderer) record(fields []record.Field) record.Value {
	if len(fields) > 0 {
		if name, written := r.records[&fields[0]]; written {
			return name
		}
	}
	v, items := r.namedType("record"), make([]record.Value, len(fields))
	if len(fields) > 0 {
		r.records[&fields[0]] = v.Member("name")
	}
	for i, f := range fields {
		items[i] = record.RecordOf([]string{"name", "type"}, []record.Value{record.StringOf(f.Name), r.render(f.Type)})
		if f.Type.Nullable {
			items[i] = with(items[i], "default", record.Value{})
		}
	}
	return with(v, "fields", record.ArrayOf(items))
}
