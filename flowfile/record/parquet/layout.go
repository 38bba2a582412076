package parquet

import (
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/weirflow/weir/flowfile/record"
)

// A shape says how the values of a type are spread over the columns of the output.
type shape struct {
	typ      *record.Type
	node     parquet.Node
	optional bool
	// children are as in a node, and rep is the repetition level of a collection's further items.
	children []*shape
	rep      int
	// Its columns are those from first up to end.
	first, end int
	decimals   *decimals
}

// A layout makes the shapes of one schema.
type layout struct {
	noDictionary bool
	columns      int
	// elements counts the entries of the file's flat schema so far.
	elements int
	standIns []string
}

func (l *layout) shape(t *record.Type, optional bool, depth, rep int) (_ *shape, err error) {
	s := &shape{typ: t, optional: optional || t.Nullable || t.Kind == record.Null, first: l.columns, rep: rep + 1}
	switch l.elements++; {
	case depth > record.MaxDepth:
		return nil, fmt.Errorf("its type contains itself or nests more than %d levels deep, which Parquet cannot hold", record.MaxDepth)
	case l.columns == record.MaxFields:
		return nil, errTooWide
	case t.Kind == record.Array || t.Kind == record.Map:
		err = l.collection(s, depth)
	case t.Kind == record.Record || t.Kind == record.Union:
		err = l.group(s, depth, rep)
	default:
		l.columns++
		if s.node, err = s.leaf(); err == nil {
			s.node = parquet.Encoded(s.node, l.encodingOf(t))
		}
	}
	if s.end = l.columns; s.optional && err == nil {
		s.node = parquet.Optional(s.node)
	}
	return s, err
}

// encodingOf keeps to the two that every program reads. Numbers get a dictionary too, since
// without one a column that never changes compresses beyond what readers let input expand.
func (l *layout) encodingOf(t *record.Type) encoding.Encoding {
	if l.noDictionary || t.Kind == record.Boolean {
		return &parquet.Plain
	}
	return &parquet.RLEDictionary
}

func (l *layout) collection(s *shape, depth int) error {
	l.elements++
	types := []*record.Type{s.typ.Elem}
	if s.typ.Kind == record.Map {
		types = []*record.Type{{Kind: record.String}, s.typ.Elem}
	}
	for _, t := range types {
		child, err := l.shape(t, false, depth+2, s.rep)
		if err != nil {
			return err
		}
		s.children = append(s.children, child)
	}
	if s.node = parquet.List(s.children[0].node); s.typ.Kind == record.Map {
		s.node = parquet.Map(s.children[0].node, s.children[1].node)
	}
	return nil
}

func (l *layout) group(s *shape, depth, rep int) error {
	fields := s.typ.Fields
	standsIn := len(fields) == 0 && depth > 0
	for i, branch := range s.typ.Branches {
		fields = append(fields, record.Field{Name: "member" + strconv.Itoa(i), Type: branch})
	}
	if standsIn {
		l.standIns = append(l.standIns, strconv.Itoa(l.elements-1))
		if len(fields) == 0 {
			fields = []record.Field{{Name: noFields, Type: &record.Type{}}}
		}
	}
	var group orderedGroup
	for _, f := range fields {
		child, err := l.shape(f.Type, standsIn, depth+1, rep)
		if err != nil && depth == 0 {
			return &record.Error{Field: f.Name, Err: err}
		} else if err != nil {
			return err
		}
		s.children, group.fields = append(s.children, child), append(group.fields, namedField{child.node, f.Name})
	}
	s.node = group
	return nil
}

func (s *shape) leaf() (parquet.Node, error) {
	t := s.typ
	unit := map[int]parquet.TimeUnit{3: parquet.Millisecond, 6: parquet.Microsecond, 9: parquet.Nanosecond}[t.Scale]
	switch t.Kind {
	case record.Boolean:
		return parquet.Leaf(parquet.BooleanType), nil
	case record.Int:
		return parquet.Leaf(parquet.Int32Type), nil
	case record.Long:
		return parquet.Leaf(parquet.Int64Type), nil
	case record.Date:
		return parquet.Date(), nil
	case record.Time:
		return parquet.TimeAdjusted(unit, false), nil
	case record.Timestamp, record.LocalTimestamp:
		return parquet.TimestampAdjusted(unit, t.Kind == record.Timestamp), nil
	case record.Float:
		return parquet.Leaf(parquet.FloatType), nil
	case record.Double:
		return parquet.Leaf(parquet.DoubleType), nil
	case record.Decimal:
		if s.decimals = (&decimals{precision: t.Precision, scale: t.Scale}); !s.decimals.isValid() {
			return nil, fmt.Errorf("the type %s has too many digits for Parquet", t)
		}
		return parquet.Decimal(t.Scale, t.Precision, s.decimals.storedType()), nil
	case record.Bytes:
		if t.Size > 0 && t.Size <= math.MaxInt16 {
			return parquet.Leaf(parquet.FixedLenByteArrayType(t.Size)), nil
		}
		return parquet.Leaf(parquet.ByteArrayType), nil
	}
	return parquet.String(), nil
}

// An orderedGroup keeps its fields in order, where the library's Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type namedField struct {
	parquet.Node
	name string
}

func (f namedField) Name() string { return f.name }

// Value is only asked for when rows are Go structs.
func (namedField) Value(reflect.Value) reflect.Value { return reflect.Value{} }
