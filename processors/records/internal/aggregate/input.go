package aggregate

import "github.com/weirflow/weir/flowfile/record"

// Input returns the records as the query expects them: only the columns that it uses, in its types.
func (c *columns) Input(in record.Batches) record.Batches {
	// Errors name the user's columns, while the SQL knows them by position.
	typed, positional := &record.Schema{}, &record.Schema{}
	sources := make([]int, len(c.fed))
	for i, f := range c.fed {
		sources[i], typed.Fields = f.source, append(typed.Fields, f.field)
		if f.isKey {
			f.field.Type = nullable(record.Bytes)
		}
		positional.Fields = append(positional.Fields, record.Field{Name: fedName(i), Type: f.field.Type})
	}
	return &input{
		cast: record.NewCaster(typed, sources, &record.Converter{}).Over(in), fed: c.fed, keys: newKeyMaker(),
		out: record.Batch{Schema: positional, Columns: make([]record.Column, len(c.fed))},
	}
}

type input struct {
	cast record.Batches
	fed  []fedColumn
	keys *keyMaker
	out  record.Batch
}

func (in *input) Schema() *record.Schema { return in.out.Schema }

func (in *input) Read() (*record.Batch, error) {
	b, err := in.cast.Read()
	if err != nil {
		return nil, err
	}
	in.out.Len, in.out.Places = b.Len, b.Places
	for i, f := range in.fed {
		column := &in.out.Columns[i]
		if !f.isKey {
			*column = b.Columns[i]
			continue
		}
		column.Reset(in.out.Schema.Fields[i].Type)
		for row := range b.Len {
			if b.Columns[i].IsNull(row) {
				column.Append(record.Value{})
			} else {
				column.AppendText(in.keys.of(b.Columns[i].Value(row)))
			}
		}
	}
	return &in.out, nil
}

// A keyMaker turns values of any kind into bytes that compare as they do.
type keyMaker struct {
	mixed  *record.Type
	column record.Column
	key    []byte
}

func newKeyMaker() *keyMaker { return &keyMaker{mixed: nullable(record.Union)} }

// of returns a key that is valid until the next call.
func (k *keyMaker) of(v record.Value) []byte {
	k.column.Reset(k.mixed)
	k.column.Append(v)
	k.key = k.column.AppendKey(k.key[:0], 0)
	return k.key
}
