package query

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/record"
)

// maxEntries bounds a map, because the driver's work grows with their square.
const maxEntries = 10_000

type form uint8

const (
	scalar form = iota
	nested
	// packed is a BLOB that record.Unpack restores.
	packed
	// opaque is a STRUCT of a key that sorts as the value does, and the packed value.
	opaque
)

// A shape is how the values of one type stand in SQL.
type shape struct {
	typ  *record.Type
	sql  string
	form form
	// names are those of the parts of a STRUCT or a UNION. A list or a map has one part.
	names []string
	parts []*shape
}

func flatShape(t *record.Type) *shape {
	if sql := SQLType(t); sql != "" {
		return &shape{typ: t, sql: sql}
	}
	return &shape{typ: t, sql: "BLOB", form: packed}
}

func (s *shape) info() (duckdb.TypeInfo, error) {
	infos, entries := make([]duckdb.TypeInfo, len(s.parts)), make([]duckdb.StructEntry, len(s.names))
	for i, part := range s.parts {
		var err error
		if infos[i], err = part.info(); err == nil && s.names != nil {
			entries[i], err = duckdb.NewStructEntry(infos[i], s.names[i])
		}
		if err != nil {
			return nil, err
		}
	}
	switch kind := s.typ.Kind; {
	case s.form == scalar && kind == record.Decimal:
		return duckdb.NewDecimalInfo(uint8(s.typ.Precision), uint8(s.typ.Scale))
	case s.parts == nil:
		return duckdb.NewTypeInfo(scalarTypes[s.sql].id)
	case s.form == opaque, kind == record.Record:
		return duckdb.NewStructInfo(entries[0], entries[1:]...)
	case kind == record.Union:
		return duckdb.NewUnionInfo(infos, s.names)
	case kind == record.Array:
		return duckdb.NewListInfo(infos[0])
	}
	text, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return nil, err
	}
	return duckdb.NewMapInfo(text, infos[0])
}

// encode returns a value as the driver takes it.
func (s *shape) encode(v record.Value) (any, error) {
	switch kind := s.typ.Kind; {
	case v.Kind() == record.Null:
		return nil, nil
	case s.form == opaque:
		var column record.Column
		column.Reset(&record.Type{Kind: record.Union})
		column.Append(v)
		return map[string]any{s.names[0]: column.AppendKey(nil, 0), s.names[1]: v.AppendPacked(nil)}, nil
	case kind == record.Union:
		i := slices.Index(s.names, memberName(v.Kind()))
		if i < 0 {
			return nil, fmt.Errorf("%s is not a %s", v.Quoted(), s.typ)
		}
		member, err := s.parts[i].encode(v)
		return duckdb.Union{Tag: s.names[i], Value: member}, err
	case s.form == nested:
		return s.encodeItems(v)
	case kind == record.Boolean:
		return v.Int() != 0, nil
	case kind.IsTemporal():
		return v.Time(), nil
	case kind == record.Int, kind == record.Long:
		return v.Int(), nil
	case kind == record.Float, kind == record.Double:
		return v.Float(), nil
	case kind == record.Decimal:
		unscaled := decimal.RequireFromString(v.Text()).Shift(int32(s.typ.Scale)).BigInt()
		if s.typ.Precision <= shortPrecision {
			return unscaled.Int64(), nil
		}
		return unscaled, nil
	case v.Text() == "":
		return "", nil
	}
	// A string would end at its first NUL.
	return []byte(v.Text()), nil
}

func (s *shape) encodeItems(v record.Value) (_ any, err error) {
	if s.typ.Kind == record.Record {
		fields, inOrder := make(map[string]any, len(s.names)), slices.Equal(v.Names(), s.names)
		for i, name := range s.names {
			var item record.Value
			if inOrder {
				item = v.Items()[i]
			} else {
				item = v.Member(name)
			}
			if fields[name], err = s.parts[i].encode(item); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	items := make([]any, len(v.Items()))
	for i, item := range v.Items() {
		if items[i], err = s.parts[0].encode(item); err != nil {
			return nil, err
		}
	}
	if s.typ.Kind == record.Array {
		return items, nil
	}
	if len(items) > maxEntries {
		return nil, fmt.Errorf("a map in SQL can have at most %d entries, and this has %d", maxEntries, len(items))
	}
	var entries duckdb.OrderedMap
	for i, key := range v.Names() {
		if strings.ContainsRune(key, 0) {
			return nil, fmt.Errorf("the key %q has a NUL, which SQL cannot keep", key)
		}
		entries.Set(key, items[i])
	}
	return entries, nil
}

// decode takes a value as the driver gives it.
func (s *shape) decode(raw any) (record.Value, error) {
	switch raw := raw.(type) {
	case map[string]any:
		if s.form == opaque {
			return s.parts[1].decode(raw[s.names[1]])
		}
		items, err := s.decodeItems(len(s.names), func(i int) any { return raw[s.names[i]] })
		return record.RecordOf(s.names, items), err
	case []any:
		items, err := s.decodeItems(len(raw), func(i int) any { return raw[i] })
		return record.ArrayOf(items), err
	case duckdb.OrderedMap:
		values := raw.Values()
		items, err := s.decodeItems(len(values), func(i int) any { return values[i] })
		return record.MapOf(listOf[string](raw.Keys()), items), err
	case duckdb.Union:
		i := slices.Index(s.names, raw.Tag)
		v, err := s.parts[i].decode(raw.Value)
		return v.InBranch(i), err
	case []byte:
		if s.form == packed {
			return record.Unpack(raw)
		}
	}
	return scalarOf(raw, s.typ)
}

func (s *shape) decodeItems(count int, item func(int) any) (items []record.Value, err error) {
	items = make([]record.Value, count)
	for i := 0; i < count && err == nil; i++ {
		items[i], err = s.parts[min(i, len(s.parts)-1)].decode(item(i))
	}
	return items, err
}

// hasTooManyDigits is needed because DuckDB lets a sum fill all of its 128 bits.
func hasTooManyDigits(n *big.Int) bool {
	return n.BitLen() > 126 && len(strings.TrimPrefix(n.String(), "-")) > MaxPrecision
}

func scalarOf(raw any, t *record.Type) (record.Value, error) {
	switch raw := raw.(type) {
	case nil:
		return record.Value{}, nil
	case bool:
		return record.BoolOf(raw), nil
	case int32:
		return t.OfInt(int64(raw)), nil
	case int64:
		return t.OfInt(raw), nil
	case float32:
		return t.OfFloat(float64(raw)), nil
	case float64:
		return t.OfFloat(raw), nil
	case string:
		return t.OfText(raw), nil
	case []byte:
		return t.OfText(string(raw)), nil
	case duckdb.Decimal:
		if hasTooManyDigits(raw.Value) {
			return record.Value{}, ErrOverflow
		}
		return t.OfText(decimal.NewFromBigInt(raw.Value, -int32(raw.Scale)).StringFixed(int32(raw.Scale))), nil
	case *big.Int:
		if t.Kind == record.Decimal && !hasTooManyDigits(raw) {
			return t.OfText(raw.String()), nil
		}
		if !raw.IsInt64() {
			return record.Value{}, ErrOverflow
		}
		return t.OfInt(raw.Int64()), nil
	case time.Time:
		v, _ := t.OfTime(raw)
		if n := max(v.Int(), -v.Int()); n == math.MaxInt64 || n == math.MaxInt32 && t.Kind == record.Date {
			return v, errors.New("a date or time cannot be infinity")
		}
		return v, nil
	}
	return record.Value{}, fmt.Errorf("a result of the Go type %T is not supported", raw)
}
