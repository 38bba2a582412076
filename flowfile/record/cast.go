package record

import "errors"

// A Caster gives batches another schema. Columns that already have the right
// type are shared, not copied.
type Caster struct {
	converter   *Converter
	sources     []int
	converted   []Column
	out, sifted Batch
}

// NewCaster returns a Caster that fills field i of schema from column
// sources[i]. Where that is -1, the field gets its default or null.
func NewCaster(schema *Schema, sources []int, converter *Converter) *Caster {
	n := len(schema.Fields)
	return &Caster{converter: converter, sources: sources, converted: make([]Column, n), out: Batch{Schema: schema, Columns: make([]Column, n)}}
}

// Cast converts a batch. The result is valid as long as in is, and until the next Cast.
func (c *Caster) Cast(in *Batch) (*Batch, error) {
	if err := c.cast(in, func(row int, err error) error { return in.ErrorAt(row, "", err) }); err != nil {
		return nil, err
	}
	return &c.out, nil
}

// cast leaves a null for each value that does not fit, unless misfit returns an error.
func (c *Caster) cast(in *Batch, misfit func(row int, err error) error) error {
	c.out.Len, c.out.Places = in.Len, in.Places
	for i, source := range c.sources {
		field := &c.out.Schema.Fields[i]
		if source >= 0 && fitsAsItIs(&in.Columns[source], field) {
			c.out.Columns[i] = in.Columns[source]
			c.out.Columns[i].typ = field.Type
			continue
		}
		column := &c.converted[i]
		column.Reset(field.Type)
		for row := range in.Len {
			v := Missing()
			if source >= 0 {
				v = in.Columns[source].Value(row)
			}
			v, err := c.converter.Field(v, field)
			if err != nil {
				if v, err = (Value{}), misfit(row, err); err != nil {
					return err
				}
			}
			column.Append(v)
		}
		c.out.Columns[i] = *column
	}
	return nil
}

func fitsAsItIs(c *Column, f *Field) bool {
	if !f.Type.holds(c.typ) {
		return false
	}
	if f.Type.Nullable && f.Default.kind == Null {
		return true
	}
	for _, p := range c.presence {
		if p != present {
			return false
		}
	}
	return true
}

// Over returns the batches of in, cast.
func (c *Caster) Over(in Batches) Batches { return &castBatches{caster: c, in: in} }

type castBatches struct {
	caster *Caster
	in     Batches
	reject func(*BadRecord) error
	// rejected counts the records that were given to it.
	rejected int64
	err      error
}

func (c *castBatches) Schema() *Schema { return c.caster.out.Schema }

func (c *castBatches) Read() (b *Batch, err error) {
	for c.err == nil {
		if b, c.err = c.in.Read(); c.err == nil {
			b, c.err = c.sift(b)
		}
		if c.err == nil && b.Len > 0 {
			return b, nil
		}
	}
	return nil, c.err
}

// As returns the same records with another schema, whose fields are matched to theirs by name.
// Its readers are Sifters.
func (s Source) As(schema *Schema) Source {
	return func() (Reader, error) {
		r, err := s()
		if err != nil {
			return nil, err
		}
		converter := &Converter{}
		sources, err := converter.Match(schema.Fields, r.Schema().Names())
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return &castReader{castBatches{caster: NewCaster(schema, sources, converter), in: r}, r, s}, nil
	}
}

type castReader struct {
	castBatches
	source Reader
	uncast Source
}

func (c *castReader) Close() error   { return c.source.Close() }
func (c *castReader) Format() Format { return c.source.Format() }

func (c *castReader) Notes() map[string]string {
	notes := c.source.Notes()
	c.caster.converter.Note(notes)
	return notes
}
