// Package contents holds the processors that treat content as bytes, whatever they mean: they
// merge, unpack, compress, encode, hash and identify it. It imports only layers 0 to 3.
package contents

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/textual"
)

const (
	category    = "Content"
	original    = "original"
	octetStream = "application/octet-stream"
)

// read gives f's content to use. An error in the storage spoils the session, so every error may be taken for bad data.
func read(s processors.Session, f *flowfile.FlowFile, use func(*bufio.Reader) error) error {
	content, err := s.Open(f)
	if err != nil {
		return err
	}
	return errors.Join(use(bufio.NewReaderSize(content, textual.BufferFor(f))), content.Close())
}

// rewrite gives f new content, unless write fails.
func rewrite(s processors.Session, f *flowfile.FlowFile, write func(io.Writer) error) error {
	out := s.Write(f)
	if err := write(out); err != nil {
		return err
	}
	return out.Close()
}

// eachOrFail sends each FlowFile to success, or to failure if handle returns an error.
func eachOrFail(handle func(processors.Session, *flowfile.FlowFile, *bufio.Reader) error) processors.Processor {
	return textual.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
		return processors.Success, handle(s, f, bufio.NewReaderSize(in, textual.BufferFor(f)))
	})
}
