package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
)

// A use is what the query does with a column, which decides the type that it is fed in.
type use uint8

const (
	passed use = iota
	compared
	computed
	matched
)

// An operand is a piece of SQL that has a value.
type operand struct {
	sql string
	// typ is nil for a number whose exact type only the database knows. isDouble then tells enough.
	typ      *record.Type
	isDouble bool
	// name is set for a plain column.
	name string
}

func nullable(k record.Kind) *record.Type { return &record.Type{Kind: k, Nullable: true} }

// columns collects what the query needs of the input.
type columns struct {
	input *record.Schema
	fed   []fedColumn
}

type fedColumn struct {
	// source is -1 for a column of an input that has no records, and so no columns either.
	source int
	field  record.Field
}

func (c *columns) byName(name string, u use) (operand, error) {
	if len(c.input.Fields) == 0 {
		return c.feed(-1, record.Field{Name: name, Type: nullable(record.String)}, u)
	}
	i, err := c.input.Find(name)
	if err != nil {
		return operand{}, err
	}
	return c.feed(i, c.input.Fields[i], u)
}

func (c *columns) feed(source int, field record.Field, u use) (operand, error) {
	t, err := typeFor(field.Type, u)
	if err != nil {
		return operand{}, fmt.Errorf("the column %q %w", field.Name, err)
	}
	at := slices.IndexFunc(c.fed, func(f fedColumn) bool {
		return f.source == source && f.field.Name == field.Name && f.field.Type.Kind == t.Kind && f.field.Type.Precision == t.Precision
	})
	if at < 0 {
		at, c.fed = len(c.fed), append(c.fed, fedColumn{source, record.Field{Name: field.Name, Type: t}})
	}
	return operand{sql: fedName(at), typ: t, isDouble: t.Kind == record.Double, name: field.Name}, nil
}

func fedName(i int) string { return fmt.Sprintf("f%d", i+1) }

// typeFor returns the type that a column must be converted to, exactly or not at all, for a use.
func typeFor(t *record.Type, u use) (*record.Type, error) {
	isLoose := t.Kind == record.Null || t.Kind == record.Union
	switch {
	case u == passed:
		return t, nil
	case u == matched && t.Kind != record.String, u == compared && (isLoose || t.Kind == record.Bytes):
		return nullable(record.String), nil
	case t.Kind == record.Float, u == computed && (isLoose || t.Kind == record.String):
		return nullable(record.Double), nil
	case t.Kind == record.Decimal && t.Precision > query.MaxPrecision:
		return &record.Type{Kind: record.Decimal, Nullable: true, Precision: query.MaxPrecision, Scale: min(t.Scale, query.MaxPrecision)}, nil
	case u == computed && !t.Kind.IsNumber():
		return nil, fmt.Errorf("has the type %s, which is not a number", t)
	case !t.Kind.IsScalar():
		return nil, fmt.Errorf("has the type %s, which cannot be compared", t)
	}
	return t, nil
}

// source reads a column's name, or else arithmetic.
func (c *columns) source(text string, u use) (operand, error) {
	_, err := c.input.Find(text)
	if err == nil || !strings.ContainsAny(text, `+-*/%("`) && !startsWithNumber(text) {
		return c.byName(text, u)
	}
	if name, rest, ok := quotedName(strings.TrimSpace(text)); ok && rest == "" {
		return c.byName(name, u)
	}
	return c.arithmetic(text)
}

// renamed gives batches a schema that differs only in its names.
type renamed struct {
	record.Batches
	schema *record.Schema
}

func (r renamed) Schema() *record.Schema { return r.schema }

// Input returns the records as the query expects them: only the columns that it uses, in its types.
func (c *columns) Input(in record.Batches) record.Batches {
	// Errors name the user's columns, while the SQL knows them by position.
	typed, positional := &record.Schema{}, &record.Schema{}
	sources := make([]int, len(c.fed))
	for i, f := range c.fed {
		sources[i], typed.Fields = f.source, append(typed.Fields, f.field)
		positional.Fields = append(positional.Fields, record.Field{Name: fedName(i), Type: f.field.Type})
	}
	return renamed{record.NewCaster(typed, sources, &record.Converter{}).Over(in), positional}
}
