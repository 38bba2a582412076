package text

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/charset"
	"github.com/weirflow/weir/processors/internal/textual"
)

type convertConfig struct {
	From expr.Template `prop:"inputCharacterSet,required" doc:"The encoding that the content has, such as Windows-1251 or GBK."`
	To   expr.Template `prop:"outputCharacterSet,required" doc:"The encoding that it is to have, such as UTF-8."`
}

// Convert returns the type ConvertCharacterSet.
func Convert() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ConvertCharacterSet",
		Category: category,
		Summary:  "Converts text from one encoding to another.",
		Doc:      "A byte order mark is left out if the new encoding has none, or writes its own as UTF-16 does.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The text in its new encoding."},
			{Name: processors.Failure, Doc: "A FlowFile that does not decode, or has a character that the new encoding lacks, unchanged."},
		},
		Example: processors.Example{
			Doc:      "Repair text that was encoded twice.",
			YAML:     "properties: {inputCharacterSet: UTF-8, outputCharacterSet: Windows-1252}",
			Filename: "menu.txt", Input: "cafÃ©\n", Output: "café\n",
		},
		Pure: true,
	}, func(c convertConfig) (processors.Processor, error) {
		parse := func(name string) (set processors.Charset, err error) {
			err = set.UnmarshalText([]byte(name))
			return set, err
		}
		v := converter{textual.Setting[processors.Charset]{Property: "inputCharacterSet", Template: c.From, Parse: parse}, textual.Setting[processors.Charset]{Property: "outputCharacterSet", Template: c.To, Parse: parse}}
		return textual.Each(v.convert), errors.Join(v.from.Check(), v.to.Check())
	})
}

type converter struct {
	from, to textual.Setting[processors.Charset]
}

func (c converter) convert(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
	from, err := c.from.Of(f)
	if err != nil {
		return "", err
	}
	to, err := c.to.Of(f)
	if err != nil {
		return "", err
	}
	const mark = "\ufeff"
	text := bufio.NewReaderSize(charset.Validate(in, from.Encoding, c.from.Property), textual.BufferFor(f))
	if start, _ := text.Peek(len(mark)); string(start) == mark && !charset.KeepsMark(to.Encoding) {
		_, _ = text.Discard(len(mark))
	}
	out := charset.Encode(s.Write(f), to.Encoding, c.to.Property)
	if _, err := text.WriteTo(out); err != nil {
		return "", err
	}
	return processors.Success, out.Close()
}
