package scan

import (
	"io"

	"github.com/weirflow/weir/flowfile/record"
)

var _ record.Converting = (*reader)(nil)

func (r *reader) Verbatim() record.Verbatim {
	c := r.Converter
	return record.Verbatim{
		Source: NewSource(r.open, func(content io.Reader) (*Input, error) {
			in, err := r.begin(content)
			if err == nil {
				in.makeVerbatim()
			}
			return in, err
		}),
		Given: r.Rules.Schema,
		NewConverter: func() *record.Converter {
			return &record.Converter{Times: c.Times, Untyped: c.Untyped, LiteralText: c.LiteralText, DecimalComma: c.DecimalComma, PointsGroup: r.PointsGroup}
		},
	}
}

func (in *Input) makeVerbatim() {
	in.Rules.AllText, in.Rules.Times = true, record.TimeFormats{}
	if in.Rules.Schema == nil {
		return
	}
	in.Schema, in.Rules.Schema = nil, nil
	in.Converter = &record.Converter{Untyped: in.Rules.Untyped, LiteralText: in.Converter.LiteralText, KeepSpelling: true, Strict: true}
	if in.Unmatch != nil {
		in.Unmatch()
	}
}
