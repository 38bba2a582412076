// Package textual is the adapter for processors that read content as text or as plain bytes. It imports only layers 0 to 3.
package textual

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/charset"
)

const bufferSize = 64 << 10

// Each returns a processor that gives handle one FlowFile after another, with its content. handle returns
// the relationship. An error sends the FlowFile to failure, unless it is the machine's fault.
func Each(handle func(ctx context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error)) processors.Processor {
	return processors.Each(func(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
		var relationship string
		in, err := s.Open(f)
		if err == nil {
			defer in.Close()
			relationship, err = handle(ctx, s, f, in)
		}
		if _, isMachines := errors.AsType[*fs.PathError](err); isMachines || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			s.Fail(f, err)
		} else {
			s.Transfer(f, relationship)
		}
		return nil
	})
}

// BufferFor returns a size that suits f's content, so that a small FlowFile costs little.
func BufferFor(f *flowfile.FlowFile) int { return int(min(f.Content.Size+64, bufferSize)) }

// Head reads the text in the first bytes of f, to search it. It may end in half a character.
func Head(in io.Reader, f *flowfile.FlowFile, limit processors.Size, set processors.Charset) (string, error) {
	return ReadAll(charset.Guess(io.LimitReader(in, int64(limit)), set.Encoding), min(f.Content.Size, int64(limit)))
}

// ReadAll expects about size bytes.
func ReadAll(r io.Reader, size int64) (string, error) {
	var text strings.Builder
	text.Grow(int(size))
	_, err := io.CopyBuffer(&text, r, make([]byte, min(size+1, bufferSize)))
	return text.String(), err
}

// An Output is new content for a FlowFile. It keeps its first error for Close, so writes need no check.
type Output struct {
	*bufio.Writer
	content io.Closer
}

// NewOutput writes to content through a buffer of that size.
func NewOutput(content io.WriteCloser, size int) Output {
	return Output{bufio.NewWriterSize(content, size), content}
}

// Close completes the content.
func (o Output) Close() error {
	if err := o.Flush(); err != nil {
		return err
	}
	return o.content.Close()
}
