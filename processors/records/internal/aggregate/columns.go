package aggregate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
)

// A use is what the query does with a column, which decides the type that it is fed in.
type use uint8

const (
	passed use = iota
	grouped
	ordered
	// compared is with a filter's value.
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
	// key is set for a value that the database cannot look into. It is bytes that compare as the value does.
	key string
}

func (o operand) sortKey() string { return cmp.Or(o.key, o.sql) }

func nullable(k record.Kind) *record.Type { return &record.Type{Kind: k, Nullable: true} }

// columns collects what the query needs of the input.
type columns struct {
	input *record.Schema
	fed   []fedColumn
	// wide computes with 38 digits, which is slower.
	wide bool
	// readable is set to make SQL for people, over the input as it is. It has the columns' names in that SQL.
	readable []string
	// numeric names the columns in which a number can grow too large.
	numeric []string
}

type fedColumn struct {
	// source is -1 for a column of an input that has no records, and so no columns either.
	source int
	field  record.Field
	isKey  bool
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
	value := operand{typ: t, isDouble: t.Kind == record.Double, name: field.Name}
	if c.readable != nil {
		if source >= 0 {
			field.Name = c.readable[source]
		}
		value.sql = readableColumn(field, t)
		return value, nil
	}
	if field.Type = t; u != passed && query.SQLType(t) == "" {
		if value.key = c.place(fedColumn{source, field, true}); u == compared {
			value.sql = value.key
			return value, nil
		}
	}
	value.sql = c.place(fedColumn{source, field, false})
	if (u == compared || u == computed) && t.Kind.IsNumber() && !slices.Contains(c.numeric, strconv.Quote(field.Name)) {
		c.numeric = append(c.numeric, strconv.Quote(field.Name))
	}
	switch {
	case !c.wide || u != computed || value.isDouble:
	case t.Kind == record.Decimal:
		value.sql += fmt.Sprintf("::DECIMAL(%d,%d)", query.MaxPrecision, t.Scale)
	default:
		value.sql += "::HUGEINT"
	}
	return value, nil
}

// place returns a column's name in the SQL.
func (c *columns) place(column fedColumn) string {
	t := column.field.Type
	at := slices.IndexFunc(c.fed, func(f fedColumn) bool {
		return f.source == column.source && f.isKey == column.isKey && f.field.Name == column.field.Name &&
			f.field.Type.Kind == t.Kind && f.field.Type.Precision == t.Precision
	})
	if at < 0 {
		at, c.fed = len(c.fed), append(c.fed, fedColumn{column.source, record.Field{Name: column.field.Name, Type: t}, column.isKey})
	}
	return fedName(at)
}

// TooLarge says where a number has outgrown even a wide query.
func (c *columns) TooLarge() error {
	return fmt.Errorf("working with the numbers in %s needs more than %d digits, so the result would not be exact",
		strings.Join(c.numeric, " and "), query.MaxPrecision)
}

func fedName(i int) string { return fmt.Sprintf("f%d", i+1) }

// typeFor returns the type that a column must be converted to, exactly or not at all, for a use.
func typeFor(t *record.Type, u use) (*record.Type, error) {
	isLoose := t.Kind == record.Null || t.Kind == record.Union
	allNumbers := t.Kind == record.Union && !slices.ContainsFunc(t.Branches, func(b *record.Type) bool { return !b.Kind.IsNumber() })
	switch {
	case u == passed, u == grouped, u == ordered && (isLoose || t.Kind.IsScalar()), u == compared && allNumbers:
		return t, nil
	case u == matched && t.Kind != record.String, u == compared && (isLoose || t.Kind == record.Bytes):
		return nullable(record.String), nil
	case t.Kind == record.Float, u == computed && (isLoose || t.Kind == record.String):
		return nullable(record.Double), nil
	case u == computed && t.Kind == record.Decimal && t.Precision > query.MaxPrecision:
		// The type allows more digits than most values have, so leave room on both sides of the point.
		scale := min(t.Scale, max(query.MaxPrecision-(t.Precision-t.Scale), query.MaxPrecision/2-1))
		return &record.Type{Kind: record.Decimal, Nullable: true, Precision: query.MaxPrecision, Scale: scale}, nil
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
	if err == nil || !strings.ContainsAny(text, `+-*/%("`) {
		return c.byName(text, u)
	}
	if name, rest, ok := quotedName(strings.TrimSpace(text)); ok && rest == "" {
		return c.byName(name, u)
	}
	return c.arithmetic(text, u)
}
