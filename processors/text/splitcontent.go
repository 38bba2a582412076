package text

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/splitting"
	"github.com/weirflow/weir/processors/internal/textual"
)

type splitContentConfig struct {
	Sequence string `prop:"byteSequence,required" widget:"code" doc:"What separates the splits."`
	Format   string `prop:"byteSequenceFormat" default:"Hexadecimal" choices:"Hexadecimal|Text" doc:"Whether byteSequence is pairs of hexadecimal digits, such as 0d0a, or text in UTF-8."`
	Keeps    bool   `prop:"keepByteSequence" doc:"Keep the sequence in the splits."`
	Location string `prop:"byteSequenceLocation" default:"Trailing" choices:"Trailing|Leading" when:"keepByteSequence=true" doc:"Whether a sequence that is kept ends one split or starts the next."`
}

// SplitContent returns the type SplitContent.
func SplitContent() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "SplitContent",
		Category: category,
		Summary:  "Cuts content wherever a sequence of bytes occurs.",
		Doc:      "A split that would be empty is left out. Content without the sequence gives one split.",
		Relationships: []processors.Relationship{
			{Name: splits, Doc: "The splits, in order."},
			{Name: original, Doc: "The input, once it has been split.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile that is damaged, or whose split cannot be resumed, unchanged."},
		},
		Writes: splitting.Attributes(1),
		Example: processors.Example{
			Doc:      "Make a FlowFile of each document.",
			YAML:     `properties: {byteSequence: "---\n", byteSequenceFormat: Text}`,
			Filename: "goods.yaml", Input: "item: tea\n---\nitem: rice\n", Output: "item: tea\n",
		},
		Pure: true,
	}, func(c splitContentConfig) (processors.Processor, error) {
		cutter := contentCutter{sequence: []byte(c.Sequence)}
		if c.Format == "Hexadecimal" {
			var err error
			if cutter.sequence, err = hex.DecodeString(c.Sequence); err != nil {
				return nil, processors.Invalid("byteSequence", "%q is not pairs of hexadecimal digits, such as 0d0a; for text, set byteSequenceFormat to Text", c.Sequence)
			}
		}
		if c.Keeps && c.Location == "Leading" {
			cutter.leading = cutter.sequence
		} else if c.Keeps {
			cutter.trailing = cutter.sequence
		}
		return splitting.Splitter{Parts: splits, Original: original, FirstIndex: 1, Cut: cutter.cut}, nil
	})
}

type contentCutter struct {
	// leading and trailing are the sequence where it is kept, and else empty.
	sequence, leading, trailing []byte
}

func (c contentCutter) cut(_ context.Context, j *splitting.Job) error {
	content, err := j.Session.Open(j.FlowFile)
	if err != nil {
		return err
	}
	defer content.Close()
	in := bufio.NewReaderSize(content, textual.BufferFor(j.FlowFile)+2*len(c.sequence))
	// The job keeps its first error for End, and for the splitter.
	size := 0
	write := func(p []byte) {
		_, _ = j.Write(p)
		size += len(p)
	}
	for {
		window, err := in.Peek(in.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		rest := window
		for at := bytes.Index(rest, c.sequence); at >= 0; at = bytes.Index(rest, c.sequence) {
			write(rest[:at])
			if write(c.trailing); size > 0 {
				if err := j.End(flowfile.Attributes{}); err != nil {
					return err
				}
			}
			size, rest = 0, rest[at+len(c.sequence):]
			write(c.leading)
		}
		if err != nil {
			if write(rest); size == 0 && j.FlowFile.Content.Size > 0 {
				return nil
			}
			return j.End(flowfile.Attributes{})
		}
		// The end of the window may be the start of a sequence.
		held := min(len(rest), len(c.sequence)-1)
		write(rest[:len(rest)-held])
		_, _ = in.Discard(len(window) - held)
	}
}
