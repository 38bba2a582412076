package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/flowfile/names"
)

// errRequired is a null where the type allows none.
var errRequired = errors.New("it has no value, and the schema requires one")

// A Converter gives values the types of a schema, exactly or not at all. It is
// safe for concurrent use, and the zero value is ready.
type Converter struct {
	Times TimeFormats
	// Untyped says that strings are cells of a format without types, so that a
	// union reads "3" as a number if it can.
	Untyped bool
	// LiteralText says that a string never holds a nested value as JSON.
	LiteralText bool
	// DecimalComma lets a comma stand for the point.
	DecimalComma bool
	// PointsGroup says that the input has only commas before its fractions, and so refuses 1.234.
	PointsGroup bool
	// KeepSpelling lets a double keep the text that it was read from.
	KeepSpelling bool
	// KeepSorts refuses to turn text, numbers, booleans and nested values into
	// one another, except that Untyped text may be any of them.
	KeepSorts bool
	// Strict makes it an error when a record has a field that its type lacks.
	// Otherwise such a field is left out, and Note names it.
	Strict bool

	mu      sync.Mutex
	dropped map[string]bool
}

// DroppedFields is the attribute that names the fields which a given schema left out.
const DroppedFields = "record.dropped.fields"

// Note adds the fields that have been left out, up to 50, to DroppedFields in a reader's notes.
func (c *Converter) Note(notes map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(c.dropped)) {
		notes[DroppedFields] = strings.TrimPrefix(notes[DroppedFields]+", "+name, ", ")
	}
}

// Match is the package's Match, with the names left over refused or noted as dropped.
// Input that has nothing in common with the fields is always refused: that is the
// wrong schema, not a choice of columns.
func (c *Converter) Match(fields []Field, input []string) ([]int, error) {
	const mostNoted = 50
	sources, unused := Match(fields, input)
	switch {
	case len(unused) == 0:
		return sources, nil
	case c.Strict:
		return nil, inField(unused[0], errors.New("the schema has no such field"+names.Hint(unused[0], fieldNames(fields))))
	case len(unused) == len(input):
		return nil, fmt.Errorf("none of its fields is in the schema; the first is %s", StringOf(input[0]).Quoted())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dropped == nil {
		c.dropped = map[string]bool{}
	}
	for _, name := range unused {
		if len(c.dropped) < mostNoted {
			c.dropped[name] = true
		}
	}
	return sources, nil
}

// Field converts v for a field, taking the field's default if v is missing.
func (c *Converter) Field(v Value, f *Field) (Value, error) {
	if v.IsMissing() && f.Default.kind != Null {
		return f.Default, nil
	}
	v, err := c.Convert(v, f.Type)
	if err != nil {
		return v, inField(f.Name, err)
	}
	return v, nil
}

// Convert returns v as a value of t, or an error if that would change it.
func (c *Converter) Convert(v Value, t *Type) (Value, error) {
	switch {
	case v.kind == Null && (t.Nullable || t.Kind == Null):
		return v, nil
	case v.kind == Null:
		return v, errRequired
	case c.LiteralText && v.kind == Array && len(v.items) == 1 && t.Kind != Array && t.Kind != Union:
		// In XML, one element looks the same whether or not others of its name repeat.
		return c.Convert(v.items[0], t)
	case c.KeepSorts && t.Kind != Union && !c.isOfSort(v, t):
		return v, fmt.Errorf("%w, but of the type %s", misfit(v, t), v.kind)
	case t.Kind.IsScalar():
		return c.scalar(v, t)
	case t.Kind == Union:
		return c.union(v, t)
	case t.Kind == Null:
		return v, misfit(v, t)
	case c.Untyped && v.kind == String && v.text == "" && t.Kind != Array:
		return c.Convert(Value{}, t)
	}
	if v.kind == String && !c.LiteralText && v.text != "" && (v.text[0] == '[' || v.text[0] == '{') {
		// This is how nested values stand in a CSV cell.
		if parsed, err := ParseJSON(v.text); err == nil && (parsed.kind == Array) == (t.Kind == Array) {
			v = parsed
		}
	}
	if v.kind == Record && !t.resembles(v) {
		v = v.withoutMissing()
	}
	switch {
	case t.Kind == Array && v.kind != Array && c.Untyped:
		return c.items(ArrayOf([]Value{v}), t)
	case t.Kind == Array && v.kind == Array, t.Kind == Map && (v.kind == Map || v.kind == Record):
		return c.items(v, t)
	case t.Kind == Record && (v.kind == Map || v.kind == Record):
		return c.record(v, t)
	}
	return v, misfit(v, t)
}

// isOfSort lets text stand for dates and bytes, since JSON has no other way to write them.
func (c *Converter) isOfSort(v Value, t *Type) bool {
	if v.kind == String {
		return c.Untyped || t.Kind == String || t.Kind == Bytes || t.Kind.IsTemporal()
	}
	return t.Kind != String
}

// withoutMissing leaves out the fields that a record has only because others in its place do.
func (v Value) withoutMissing() Value {
	if !slices.ContainsFunc(v.items, Value.IsMissing) {
		return v
	}
	own := Value{kind: Record}
	for i, item := range v.items {
		if !item.IsMissing() {
			own.names, own.items = append(own.names, v.names[i]), append(own.items, item)
		}
	}
	return own
}

func (c *Converter) items(v Value, t *Type) (Value, error) {
	items := make([]Value, len(v.items))
	for i, item := range v.items {
		var err error
		if items[i], err = c.Convert(item, t.Elem); err == nil {
			continue
		}
		if t.Kind == Map {
			return v, inField(v.names[i], err)
		}
		return v, inField(fmt.Sprintf("[%d]", i), err)
	}
	return Value{kind: t.Kind, names: v.names, items: items}, nil
}

func (c *Converter) record(v Value, t *Type) (Value, error) {
	sources, err := c.Match(t.Fields, v.names)
	if err != nil {
		return v, err
	}
	items := make([]Value, len(t.Fields))
	for i, source := range sources {
		item := Missing()
		if source >= 0 {
			item = v.items[source]
		}
		if items[i], err = c.Field(item, &t.Fields[i]); err != nil {
			return v, err
		}
	}
	return RecordOf(fieldNames(t.Fields), items), nil
}

func misfit(v Value, t *Type) error {
	article := "a"
	if name := t.String(); name[0] == 'a' || name[0] == 'i' {
		article = "an"
	}
	return fmt.Errorf("%s is not %s %s", v.Quoted(), article, t)
}
