package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/linkedin/goavro/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// The types of the binary encoding.
type wire uint8

const (
	wireNull wire = iota
	wireBoolean
	wireVarint
	wireFloat
	wireDouble
	wireBytes
	wireFixed
	wireEnum
	wireRecord
	wireArray
	wireMap
	wireUnion
)

// A node is a compiled Avro type: how it is encoded, and what it is to Weir.
type node struct {
	wire wire
	typ  *record.Type
	size int
	// children are a record's fields, a union's branches, or the one type of items.
	children []*node
	// names are a record's field names, shared by all its values.
	names []string
	// nullBranch is the position of null in a union, or -1, and others are the rest.
	nullBranch int
	others     []int
}

func (n *node) isNested() bool { return n.typ.Kind >= record.Record }

// ParseSchema reads an Avro schema of type record. Its field names can be any
// text: those that Avro forbids are mapped to legal ones when a file is written.
func ParseSchema(text string) (*record.Schema, error) {
	schema, _, err := compile(text)
	return schema, err
}

func compile(text string) (*record.Schema, *node, error) {
	tree, err := record.ParseJSON(text)
	if err != nil {
		return nil, nil, errors.New("the Avro schema is not valid JSON: " + strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	tree = withLegalNames(tree)
	if err := validate(withoutLogicalTypes(tree).String()); err != nil {
		return nil, nil, fmt.Errorf("the Avro schema is not valid: %w", err)
	}
	c := compiler{named: map[string]*node{}}
	root, err := c.node(tree, "")
	for i := 0; err == nil && i < len(c.defaults); i++ {
		c.defaults[i].apply()
	}
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("the Avro schema is not valid: %w", err)
	case root.wire != wireRecord:
		return nil, nil, fmt.Errorf("the Avro schema must be a record, not %s", root.typ)
	case len(root.children) > record.MaxFields:
		return nil, nil, fmt.Errorf("the Avro schema has more than %d fields", record.MaxFields)
	}
	return &record.Schema{Fields: root.typ.Fields, Avro: tree.String()}, root, nil
}

// validate has goavro check the schema, which on some malformed ones panics.
func validate(text string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	_, err = goavro.NewCodec(text)
	return err
}

// withoutLogicalTypes leaves the part of a schema that goavro judges as the
// specification does. It refuses some valid logical types, and defaults for them.
func withoutLogicalTypes(v record.Value) record.Value {
	return rewrite(v, func(object record.Value) record.Value {
		return without(without(object, "logicalType"), "default")
	})
}

// rewrite applies change to every object in a schema, from the inside out.
func rewrite(v record.Value, change func(record.Value) record.Value) record.Value {
	items := slices.Clone(v.Items())
	for i := range items {
		if v.Kind() == record.Array || v.Names()[i] != "default" {
			items[i] = rewrite(items[i], change)
		}
	}
	switch v.Kind() {
	case record.Array:
		return record.ArrayOf(items)
	case record.Record:
		return change(record.RecordOf(v.Names(), items))
	}
	return v
}

func without(object record.Value, name string) record.Value {
	i := slices.Index(object.Names(), name)
	if i < 0 {
		return object
	}
	return record.RecordOf(slices.Delete(slices.Clone(object.Names()), i, i+1), slices.Delete(slices.Clone(object.Items()), i, i+1))
}

type compiler struct {
	// named holds the named types so far, by full name.
	named map[string]*node
	// defaults wait until every type is complete.
	defaults []fieldDefault
}

var primitives = map[string]struct {
	wire
	record.Kind
}{
	"null": {wireNull, record.Null}, "boolean": {wireBoolean, record.Boolean},
	"int": {wireVarint, record.Int}, "long": {wireVarint, record.Long},
	"float": {wireFloat, record.Float}, "double": {wireDouble, record.Double},
	"bytes": {wireBytes, record.Bytes}, "string": {wireBytes, record.String},
}

// timeTypes are the logical types for dates and times, by underlying type and name.
// The specification lacks time-nanos, so other programs read it as a long.
var timeTypes = map[string]record.Type{
	"int date":                    {Kind: record.Date},
	"int time-millis":             {Kind: record.Time, Scale: 3},
	"long time-micros":            {Kind: record.Time, Scale: 6},
	"long time-nanos":             {Kind: record.Time, Scale: 9},
	"long timestamp-millis":       {Kind: record.Timestamp, Scale: 3},
	"long timestamp-micros":       {Kind: record.Timestamp, Scale: 6},
	"long timestamp-nanos":        {Kind: record.Timestamp, Scale: 9},
	"long local-timestamp-millis": {Kind: record.LocalTimestamp, Scale: 3},
	"long local-timestamp-micros": {Kind: record.LocalTimestamp, Scale: 6},
	"long local-timestamp-nanos":  {Kind: record.LocalTimestamp, Scale: 9},
}

func (c *compiler) node(v record.Value, namespace string) (*node, error) {
	switch v.Kind() {
	case record.Array:
		return c.union(v, namespace)
	case record.String:
		if p, found := primitives[v.Text()]; found {
			return &node{wire: p.wire, typ: &record.Type{Kind: p.Kind, Nullable: p.Kind == record.Null}}, nil
		}
		if n := cmp.Or(c.named[namespace+"."+v.Text()], c.named[v.Text()], c.named["."+v.Text()]); n != nil {
			return n, nil
		}
	case record.Record:
		return c.complex(v, namespace)
	}
	return nil, fmt.Errorf("%s is not a type", v.Quoted())
}

func (c *compiler) complex(v record.Value, namespace string) (n *node, err error) {
	n = &node{typ: &record.Type{}}
	typeName := v.Member("type").Text()
	switch typeName {
	case "record":
		if fields := v.Member("fields").Items(); len(fields) == 1 && v.Member(wrapperKey).Kind() == record.Boolean {
			return c.node(fields[0].Member("type"), namespace)
		}
		return n, c.record(n, v, c.define(n, v, namespace))
	case "enum":
		c.define(n, v, namespace)
		n.wire, n.typ.Kind, n.typ.Symbols = wireEnum, record.String, []string{}
		for _, symbol := range v.Member("symbols").Items() {
			n.typ.Symbols = append(n.typ.Symbols, symbol.Text())
		}
	case "fixed":
		c.define(n, v, namespace)
		if n.size = wholeMember(v, "size"); n.size <= 0 || n.size > record.MaxRecordSize {
			return nil, fmt.Errorf("%s is not a usable size for a fixed", v.Member("size").Quoted())
		}
		n.wire, n.typ.Kind, n.typ.Size = wireFixed, record.Bytes, n.size
	case "array":
		return n, c.container(n, wireArray, record.Array, v.Member("items"), namespace)
	case "map":
		return n, c.container(n, wireMap, record.Map, v.Member("values"), namespace)
	default:
		n, err = c.node(v.Member("type"), namespace)
		if _, isPrimitive := primitives[typeName]; !isPrimitive {
			return n, err
		}
	}
	return n, applyLogicalType(n, typeName, v)
}

// wholeMember returns -1 for a member that is not a whole number.
func wholeMember(v record.Value, name string) int {
	if n, _ := record.NumberOf(v.Member(name).String()); n.Kind() == record.Long {
		return int(n.Int())
	}
	return -1
}

// applyLogicalType passes over one that it does not know, as the specification asks.
func applyLogicalType(n *node, typeName string, v record.Value) error {
	logical := v.Member("logicalType").Text()
	if t, found := timeTypes[typeName+" "+logical]; found {
		*n.typ = t
	}
	if logical == "decimal" && (typeName == "bytes" || typeName == "fixed") {
		precision, scale := wholeMember(v, "precision"), max(wholeMember(v, "scale"), 0)
		if precision < 1 || precision > 2*number.MaxDigits || scale > precision {
			return fmt.Errorf("a decimal needs a precision from 1 to %d, and a scale no greater", 2*number.MaxDigits)
		}
		*n.typ = record.Type{Kind: record.Decimal, Precision: precision, Scale: scale}
	}
	return nil
}

// define registers a named type, and returns the namespace of the types within it.
func (c *compiler) define(n *node, v record.Value, namespace string) string {
	name := v.Member("name").Text()
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	} else if own := v.Member("namespace"); own.Kind() == record.String {
		namespace = own.Text()
	}
	c.named[namespace+"."+name] = n
	return namespace
}

func (c *compiler) record(n *node, v record.Value, namespace string) error {
	fields := v.Member("fields").Items()
	// The slice is made first, so that a nullable copy of the type made by a field within shares it.
	n.wire, n.typ.Kind, n.typ.Fields = wireRecord, record.Record, make([]record.Field, len(fields))
	for i, f := range fields {
		child, err := c.node(f.Member("type"), namespace)
		if err != nil {
			return err
		}
		name := f.Member("name").Text()
		if original := f.Member(originalNameKey); original.Kind() == record.String {
			name = original.Text()
		}
		n.typ.Fields[i] = record.Field{Name: name, Type: child.typ}
		c.defaults = append(c.defaults, fieldDefault{&n.typ.Fields[i], f.Member("default")})
		n.children, n.names = append(n.children, child), append(n.names, name)
	}
	return nil
}

type fieldDefault struct {
	field *record.Field
	value record.Value
}

// apply passes over a default that does not fit, since many schemas in use have
// one, and over those that Avro spells as raw bytes.
func (d fieldDefault) apply() {
	switch t := d.field.Type; {
	case t.Kind.IsTemporal() && d.value.Kind() == record.Long:
		d.field.Default = t.OfInt(d.value.Int())
	case t.Kind == record.Decimal, t.Kind == record.Bytes && d.value.Text() != "":
	default:
		if v, err := new(record.Converter).Convert(d.value, t); err == nil {
			d.field.Default = v
		}
	}
}

func (c *compiler) container(n *node, w wire, kind record.Kind, items record.Value, namespace string) error {
	child, err := c.node(items, namespace)
	if err == nil {
		n.wire, n.children, *n.typ = w, []*node{child}, record.Type{Kind: kind, Elem: child.typ}
	}
	return err
}

func (c *compiler) union(v record.Value, namespace string) (*node, error) {
	n := &node{wire: wireUnion, nullBranch: -1}
	t := record.Type{Kind: record.Union}
	for i, branch := range v.Items() {
		child, err := c.node(branch, namespace)
		switch {
		case err != nil:
			return nil, err
		case child.wire == wireUnion:
			return nil, errors.New("a union cannot lie directly within another")
		case child.wire == wireNull:
			n.nullBranch = i
		default:
			n.others, t.Branches = append(n.others, i), append(t.Branches, child.typ)
		}
		n.children = append(n.children, child)
	}
	switch len(t.Branches) {
	case 0:
		t.Kind = record.Null
	case 1:
		t = *t.Branches[0]
	}
	t.Nullable, n.typ = n.nullBranch >= 0, &t
	return n, nil
}
