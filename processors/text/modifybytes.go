package text

import (
	"context"
	"errors"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/textual"
)

type modifyConfig struct {
	Start expr.Template `prop:"startOffset" default:"0 B" when:"removeAllContent=false" doc:"How much to remove at the start, such as 3 B or 1 KB."`
	End   expr.Template `prop:"endOffset" default:"0 B" when:"removeAllContent=false" doc:"How much to remove at the end."`
	All   bool          `prop:"removeAllContent" doc:"Leave no content, whatever the offsets."`
}

// ModifyBytes returns the type ModifyBytes.
func ModifyBytes() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ModifyBytes",
		Category: category,
		Summary:  "Removes bytes from the start and the end of the content, or all of it.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile with what is left, which may be nothing."},
			{Name: processors.Failure, Doc: "A FlowFile for which an offset is no size, unchanged."},
		},
		Example: processors.Example{
			Doc:      "Take off the brackets.",
			YAML:     "properties: {startOffset: 1 B, endOffset: 1 B}",
			Filename: "list.txt", Input: "[tea]", Output: "tea",
		},
		Pure: true,
	}, func(c modifyConfig) (processors.Processor, error) {
		if c.All {
			return processors.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
				s.Transfer(f, processors.Success)
				return s.Write(f).Close()
			}), nil
		}
		t := trimmer{textual.Setting[processors.Size]{Property: "startOffset", Template: c.Start, Parse: processors.ParseSize}, textual.Setting[processors.Size]{Property: "endOffset", Template: c.End, Parse: processors.ParseSize}}
		return textual.Each(t.trim), errors.Join(t.start.Check(), t.end.Check())
	})
}

type trimmer struct {
	start, end textual.Setting[processors.Size]
}

func (t trimmer) trim(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
	start, err := t.start.Of(f)
	if err != nil {
		return "", err
	}
	end, err := t.end.Of(f)
	if err != nil || start == 0 && end == 0 {
		return processors.Success, err
	}
	out := s.Write(f)
	if size := max(f.Content.Size-int64(start), 0) - int64(end); size > 0 {
		if _, err = io.CopyN(io.Discard, in, int64(start)); err == nil {
			_, err = io.CopyN(out, in, size)
		}
	}
	if err != nil {
		return "", err
	}
	return processors.Success, out.Close()
}
