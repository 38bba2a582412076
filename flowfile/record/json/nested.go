package json

import (
	"errors"
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile/record"
)

// A nest is the state of the search for records that lie in a named field.
type nest struct {
	field string
	found bool
	// inArray says that the decoder is among the items of such a field.
	inArray bool
}

// toNested passes over all that lies before the next record in a field of the wanted name.
func (f *file) toNested() error {
	d := f.decoder
	for atValue := false; ; {
		switch kind := d.PeekKind(); {
		case f.inArray && kind != ']', atValue && kind != '[' && kind != 'n':
			return nil
		case d.StackDepth() > record.MaxDepth:
			return &record.Error{Line: f.lines.At(d.InputOffset()), Err: errTooDeep}
		default:
			f.inArray = atValue && kind == '['
		}
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) && !f.found && d.InputOffset() > 0 {
			return fmt.Errorf("the JSON has no field %q; check the reader's startingFieldName", f.field)
		} else if err != nil {
			return f.explain(err)
		}
		f.lines.At(d.InputOffset())
		within, count := d.StackIndex(d.StackDepth())
		atValue = within == '{' && count%2 == 1 && token.String() == f.field
		f.found = f.found || atValue
	}
}
