package processors

import (
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// MarshalJSON writes keys in their order, and every scalar as a string.
func (v Value) MarshalJSON() ([]byte, error) {
	return new(record.JSONStyle).Append(nil, v.asRecord(), 0), nil
}

func (v Value) asRecord() record.Value {
	var keys []string
	var items []record.Value
	for _, item := range v.Items {
		items = append(items, item.asRecord())
	}
	for _, field := range v.Fields {
		keys, items = append(keys, field.Key), append(items, field.Value.asRecord())
	}
	return [...]record.Value{Scalar: record.StringOf(v.Text), List: record.ArrayOf(items), Object: record.RecordOf(keys, items)}[v.Shape]
}

// UnmarshalJSON keeps the order of keys, and takes numbers and booleans as their text.
func (v *Value) UnmarshalJSON(text []byte) error {
	parsed, err := record.ParseJSON(string(text))
	*v = valueOf(parsed)
	return err
}

func valueOf(parsed record.Value) (v Value) {
	switch parsed.Kind() {
	case record.Null:
	case record.Array:
		v.Shape = List
		for _, item := range parsed.Items() {
			v.Items = append(v.Items, valueOf(item))
		}
	case record.Record:
		v.Shape = Object
		for i, item := range parsed.Items() {
			v.Fields = append(v.Fields, Setting{parsed.Names()[i], valueOf(item)})
		}
	default:
		v.Shape, v.Text = Scalar, parsed.String()
	}
	return v
}

// Equal reports whether two values are the same, wherever they stand in a file.
func (v Value) Equal(other Value) bool {
	return v.Shape == other.Shape && v.Text == other.Text && slices.EqualFunc(v.Items, other.Items, Value.Equal) &&
		slices.EqualFunc(v.Fields, other.Fields, func(a, b Setting) bool { return a.Key == b.Key && a.Value.Equal(b.Value) })
}

// Get returns the value of an object's key in its exact spelling, or an unset one.
func (v Value) Get(key string) Value {
	if i := slices.IndexFunc(v.Fields, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return v.Fields[i].Value
	}
	return Value{}
}
