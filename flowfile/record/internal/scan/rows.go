package scan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/infer"
)

// ErrTooWide is a record past record.MaxFields.
var ErrTooWide = fmt.Errorf("the record has more than %d fields", record.MaxFields)

// NewInput prepares what the readers of text formats have in common.
func NewInput(rules infer.Rules) *Input {
	return &Input{Schema: rules.Schema, Rules: rules, Converter: &record.Converter{
		Times: rules.Times, Untyped: rules.Untyped, DecimalComma: rules.DecimalComma,
		KeepSpelling: rules.Schema == nil, Strict: rules.Schema == nil,
	}}
}

// RowLimit returns how many records of a given width one chunk may hold. Before
// any record has been seen the width is 0, and could turn out to be anything.
func RowLimit(width int) int {
	if width == 0 {
		return 256
	}
	return max(1, ChunkCells/width)
}

// Rows does the work of Chunk.Parse for formats that parse into whole records.
// Use one for each call of Parse.
type Rows struct {
	Input *Input
	Into  *record.Batch
	Seen  *infer.Shape

	// Most records have the same fields as the one before, so their matching is kept.
	names   []string
	sources []int
	// padded counts the nested fields that have been filled in with null.
	padded int
}

// Add takes one record, which starts on the given line.
func (r *Rows) Add(v record.Value, line int64) error {
	if len(v.Names()) > record.MaxFields {
		return &record.Error{Line: line, Err: ErrTooWide}
	}
	if r.Seen != nil {
		r.Seen.Add(v, &r.Input.Rules)
	}
	if r.Into == nil {
		return nil
	}
	r.Into.Lines = append(r.Into.Lines, line)
	if err := r.append(v); err != nil {
		if r.Seen != nil {
			return ErrMisfit
		}
		defer r.Into.DropPartial()
		return r.Into.ErrorAt(r.Into.Len, "", err)
	}
	r.Into.Len++
	return nil
}

// CanSift reports whether the record that gave an error from Add is to be passed over.
func (r *Rows) CanSift(err error) bool {
	return r.Input.Rules.Sift && !errors.Is(err, ErrMisfit) && !errors.Is(err, errTooSparse)
}

func (r *Rows) append(v record.Value) (err error) {
	fields, converter := r.Into.Schema.Fields, r.Input.Converter
	if r.sources == nil || !slices.Equal(r.names, v.Names()) {
		if r.sources, err = converter.Match(fields, v.Names()); err != nil {
			return err
		}
		r.names = append(r.names[:0], v.Names()...)
	}
	for i, source := range r.sources {
		item := record.Missing()
		if source >= 0 {
			item = v.Items()[source]
		}
		if r.padded += padding(item, fields[i].Type); r.padded > maxPadding {
			return &record.Error{Field: fields[i].Name, Err: errTooSparse}
		}
		if item, err = converter.Field(item, &fields[i]); err != nil {
			return err
		}
		r.Into.Columns[i].Append(item)
	}
	return nil
}
