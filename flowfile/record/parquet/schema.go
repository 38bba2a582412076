package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/weirflow/weir/flowfile/record"
)

// standInsKey names the metadata that lists, by their position in the schema, the groups that
// stand for what Parquet lacks. Such a group with the one field noFields is a record without
// fields, and any other is a union with an optional field for each branch.
const (
	standInsKey = "weir.stand-ins"
	noFields    = "no_fields"
)

var (
	errTooDeep = fmt.Errorf("the Parquet schema nests more than %d levels deep", record.MaxDepth)
	errTooWide = fmt.Errorf("the Parquet schema has more than %d columns", record.MaxFields)
)

// A node is a field of the records, at any depth.
type node struct {
	typ *record.Type
	// def is the definition level from which it is not null.
	def uint8
	// An Array or a Map has an item from the definition level def+1, and a further one at this repetition level.
	rep uint8
	// children are the fields of a Record, the branches of a Union, the item of an Array, or the key and value of a Map.
	children []*node
	names    []string
	// columns are all the leaves at or below it, and column is set in a leaf.
	columns []*column
	column  *column
}

// A schemaParser turns the flat list of a file's schema into nodes.
type schemaParser struct {
	elements []format.SchemaElement
	next     int
	standIns map[string]bool
	columns  []*column
	inNanos  map[int]bool
}

// A place is where an element lies: how deep, and at which levels its parent is there.
type place struct{ depth, rep, def uint8 }

func (at place) repeated() place { return place{at.depth + 1, at.rep + 1, at.def + 1} }

func parseSchema(footer *metadata, inNanos map[int]bool) (*node, error) {
	p := &schemaParser{elements: footer.Schema, standIns: map[string]bool{}, inNanos: inNanos}
	for _, entry := range footer.KeyValues {
		if entry.Key == standInsKey {
			for _, position := range strings.SplitN(entry.Value, ",", maxList) {
				p.standIns[position] = true
			}
		}
	}
	if len(p.elements) == 0 {
		return nil, errDamaged
	}
	p.next = 1
	root, err := p.record(&p.elements[0], place{})
	if err != nil {
		return nil, err
	}
	if root.columns = p.columns; p.next != len(p.elements) {
		return nil, errDamaged
	}
	return root, nil
}

func (p *schemaParser) peek() *format.SchemaElement {
	if p.next == len(p.elements) {
		return &format.SchemaElement{}
	}
	return &p.elements[p.next]
}

func isRepeated(e *format.SchemaElement) bool { return e.RepetitionType.V == format.Repeated }

// field parses the next element. One that is repeated, outside a list, is a list of itself.
func (p *schemaParser) field(at place) (*node, error) {
	e := p.peek()
	if isRepeated(e) {
		item, err := p.value(at.repeated())
		if err != nil {
			return nil, err
		}
		n := container(record.Array, at, item)
		n.columns = item.columns
		return n, nil
	}
	optional := e.RepetitionType.V == format.Optional
	if at.depth++; optional {
		at.def++
	}
	n, err := p.value(at)
	if err == nil {
		n.typ.Nullable = optional
	}
	return n, err
}

// value parses the next element whatever its repetition.
func (p *schemaParser) value(at place) (n *node, err error) {
	switch {
	case p.next == len(p.elements):
		return nil, errDamaged
	case at.depth > record.MaxDepth:
		return nil, errTooDeep
	}
	e, first, standsIn := p.peek(), len(p.columns), p.standIns[strconv.Itoa(p.next)]
	p.next++
	wrapsRepeated := e.NumChildren.V == 1 && isRepeated(p.peek())
	_, isList := logicalType(e).(*format.ListType)
	_, isMap := logicalType(e).(*format.MapType)
	switch {
	case e.NumChildren.V <= 0:
		n, err = p.leaf(e, at)
	case wrapsRepeated && (isList || isMap):
		n, err = p.collection(e, at, isMap)
	default:
		if n, err = p.record(e, at); err == nil && standsIn {
			err = n.restore()
		}
	}
	if err != nil {
		return nil, err
	}
	n.columns = p.columns[first:]
	return n, nil
}

func (p *schemaParser) leaf(e *format.SchemaElement, at place) (*node, error) {
	if len(p.columns) == record.MaxFields {
		return nil, errTooWide
	}
	s, err := newScalar(e)
	if !e.Type.Valid {
		err = errors.New("a Parquet group without fields holds nothing to read")
	}
	if err != nil {
		return nil, &record.Error{Field: e.Name, Err: err}
	}
	if s.physical == format.Int96 {
		s.readInt96(p.inNanos, len(p.columns))
	} else if s.typ.Kind == record.Time && s.typ.Scale == 9 && !p.inNanos[len(p.columns)] {
		s.tryMicros(p.inNanos, len(p.columns))
	}
	c := &column{scalar: s, maxRep: at.rep, maxDef: at.def}
	p.columns = append(p.columns, c)
	return &node{typ: s.typ, def: at.def, column: c}, nil
}

func (p *schemaParser) record(e *format.SchemaElement, at place) (*node, error) {
	n := &node{typ: &record.Type{Kind: record.Record}, def: at.def}
	for range e.NumChildren.V {
		name := p.peek().Name
		if !utf8.ValidString(name) {
			return nil, fmt.Errorf("the name of the column %q is not UTF-8", name)
		}
		child, err := p.field(at)
		if err != nil {
			return nil, err
		}
		n.names, n.children = append(n.names, strings.Clone(name)), append(n.children, child)
	}
	n.names = record.UniqueNames(n.names, func(name string) string { return name })
	for i, child := range n.children {
		n.typ.Fields = append(n.typ.Fields, record.Field{Name: n.names[i], Type: child.typ})
	}
	return n, nil
}

// restore turns a record that stands in for another type into that.
func (n *node) restore() error {
	if slices.Equal(n.names, []string{noFields}) {
		n.typ.Fields, n.names = nil, nil
		return nil
	}
	n.typ = &record.Type{Kind: record.Union}
	for _, branch := range n.children {
		if branch.typ.Kind == record.Union {
			return errDamaged
		}
		n.typ.Branches = append(n.typ.Branches, branch.typ)
	}
	return nil
}

// collection parses the repeated element of a list or a map. In a list from before the
// three-level layout, that is the item itself; the specification tells by its shape and name.
func (p *schemaParser) collection(outer *format.SchemaElement, at place, isMap bool) (*node, error) {
	inner := p.peek()
	fields := inner.NumChildren.V
	if isMap && fields == 2 {
		entry, err := p.value(at.repeated())
		if err != nil || entry.typ.Kind != record.Record {
			return nil, cmp.Or(err, errDamaged)
		}
		return container(record.Map, at, entry.children...), nil
	}
	p.next++
	isItem := fields != 1 || isRepeated(p.peek()) || inner.Name == "array" || inner.Name == outer.Name+"_tuple"
	parse := p.field
	if isItem {
		p.next--
		parse = p.value
	}
	item, err := parse(at.repeated())
	if err != nil {
		return nil, err
	}
	return container(record.Array, at, item), nil
}

func container(kind record.Kind, at place, children ...*node) *node {
	return &node{typ: &record.Type{Kind: kind, Elem: children[len(children)-1].typ}, def: at.def, rep: at.rep + 1, children: children}
}
