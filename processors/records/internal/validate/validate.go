// Package validate holds records, as their input has them, to a schema.
package validate

import (
	"slices"

	"github.com/weirflow/weir/flowfile/record"
)

// Rules say which records are valid.
type Rules struct {
	Schema *record.Schema
	// Forced, if set, has the types that values get before they are checked.
	Forced                  *record.Schema
	AllowExtra, StrictTypes bool
	NewConverter            func() *record.Converter
}

// A Checker parts the batches of one input.
type Checker struct {
	Rules
	in, out            *record.Schema
	converter, forcing *record.Converter
	// columns has the input's column for each extra field of out.
	columns map[string]int
	// forced has the field of Forced for each column of the input, or nil.
	forced []*record.Field

	layout         layout
	valid, invalid record.Batch
	rows           []int
}

// A layout matches the fields that a record has to those of the output. Most records have that of the one before.
type layout struct {
	has []bool
	// sources gives the column for each field of the output, or -1.
	sources []int
	// fault is set if no such record is valid.
	fault error
}

// NewChecker returns a Checker for batches of the schema in.
func NewChecker(in *record.Schema, rules Rules) *Checker {
	c := &Checker{Rules: rules, in: in, out: rules.Schema, converter: rules.NewConverter(), forcing: rules.NewConverter()}
	c.converter.Strict, c.converter.KeepSorts, c.forcing.Strict = !rules.AllowExtra, rules.StrictTypes, !rules.AllowExtra
	c.forced = make([]*record.Field, len(in.Fields))
	if rules.Forced != nil {
		sources, _ := record.Match(rules.Forced.Fields, in.Names())
		for i, source := range sources {
			if source >= 0 {
				c.forced[source] = &rules.Forced.Fields[i]
			}
		}
	}
	if _, unused := record.Match(rules.Schema.Fields, in.Names()); rules.AllowExtra && unused != nil {
		// With more fields it is no longer the schema that a registry has under its name.
		c.out = &record.Schema{Fields: slices.Clone(rules.Schema.Fields)}
		c.columns = map[string]int{}
		for i, f := range in.Fields {
			if len(unused) > 0 && f.Name == unused[0] {
				c.out.Fields, c.columns[f.Name], unused = append(c.out.Fields, f), i, unused[1:]
			}
		}
	}
	return c
}

// Schema returns that of the valid records.
func (c *Checker) Schema() *record.Schema { return c.out }

// Dropped names the nested fields that have been left out.
func (c *Checker) Dropped() string {
	notes := map[string]string{}
	c.forcing.Note(notes)
	c.converter.Note(notes)
	return notes[record.DroppedFields]
}

// Check gives report the first fault of each invalid record. The batches are valid until the next call.
func (c *Checker) Check(b *record.Batch, report func(error)) (valid, invalid *record.Batch) {
	c.valid.Reset(c.out)
	c.valid.Before, c.rows = b.Before, c.rows[:0]
	for row := range b.Len {
		if err := c.add(b, row); err != nil {
			c.valid.DropPartial()
			c.rows = append(c.rows, row)
			report(b.ErrorAt(row, "", err))
			continue
		}
		c.valid.Len++
		c.valid.AppendPlace(b.Place(row))
	}
	c.invalid.Select(b, c.rows)
	return &c.valid, &c.invalid
}

func (c *Checker) add(b *record.Batch, row int) (err error) {
	if c.match(b, row); c.layout.fault != nil {
		return c.layout.fault
	}
	for i, source := range c.layout.sources {
		v := record.Missing()
		if source >= 0 {
			v = b.Columns[source].Value(row)
		}
		if i < len(c.Rules.Schema.Fields) {
			if source >= 0 && c.forced[source] != nil {
				if v, err = c.forcing.Field(v, c.forced[source]); err != nil {
					return err
				}
			}
			if v, err = c.converter.Field(v, &c.out.Fields[i]); err != nil {
				return err
			}
		}
		c.valid.Columns[i].Append(v)
	}
	return nil
}

func (c *Checker) match(b *record.Batch, row int) {
	l := &c.layout
	same := l.has != nil
	if !same {
		l.has = make([]bool, len(b.Columns))
	}
	for i := range l.has {
		has := !b.Columns[i].IsNull(row) || !b.Columns[i].Value(row).IsMissing()
		same, l.has[i] = same && has == l.has[i], has
	}
	if same {
		return
	}
	var names []string
	var columns []int
	for i, has := range l.has {
		if has {
			names, columns = append(names, c.in.Fields[i].Name), append(columns, i)
		}
	}
	if !c.AllowExtra {
		_, l.fault = c.converter.Match(c.out.Fields, names)
	}
	var unused []string
	l.sources, unused = record.Match(c.Rules.Schema.Fields, names)
	for i, source := range l.sources {
		if source >= 0 {
			l.sources[i] = columns[source]
		}
	}
	// An extra field has its column's type, so only the exact name will do.
	for _, f := range c.out.Fields[len(l.sources):] {
		source := -1
		if len(unused) > 0 && unused[0] == f.Name {
			source, unused = c.columns[f.Name], unused[1:]
		}
		l.sources = append(l.sources, source)
	}
}
