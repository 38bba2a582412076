// Package documents holds the processors that work on a JSON or XML document as a whole,
// and not on its records. It imports only layers 0 to 3.
package documents

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/jsonpath"
	"github.com/weirflow/weir/processors"
)

const category = "JSON and XML"

// Relationships.
const (
	matched   = "matched"
	unmatched = "unmatched"
	split     = "split"
	original  = "original"
)

func splitRelationships(failure string) []processors.Relationship {
	return []processors.Relationship{
		{Name: split, Doc: "The parts, in order."},
		{Name: original, Doc: "The input, once it is split."},
		{Name: processors.Failure, Doc: failure},
	}
}

// read gives f's content to use. An error in the storage spoils the session, so every error may be taken for bad data.
func read(s processors.Session, f *flowfile.FlowFile, use func(io.Reader) error) error {
	content, err := s.Open(f)
	if err != nil {
		return err
	}
	return errors.Join(use(content), content.Close())
}

func checkSize(f *flowfile.FlowFile) error {
	if f.Content.Size > jsonpath.MaxSize {
		return fmt.Errorf("the document is larger than %d MB; split it first", jsonpath.MaxSize>>20)
	}
	return nil
}

func readText(s processors.Session, f *flowfile.FlowFile) (string, error) {
	if err := checkSize(f); err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(int(f.Content.Size))
	err := read(s, f, func(r io.Reader) error {
		_, err := io.CopyBuffer(&text, r, make([]byte, min(f.Content.Size+1, 64<<10)))
		return err
	})
	return text.String(), err
}

// replace gives f new content, unless write fails.
func replace(s processors.Session, f *flowfile.FlowFile, write func(io.Writer) error) error {
	w := s.Write(f)
	if err := write(w); err != nil {
		return err
	}
	return w.Close()
}

// route sends f to a relationship, or to failure if there is an error.
func route(s processors.Session, f *flowfile.FlowFile, relationship string, err error) {
	if err != nil {
		s.Fail(f, err)
	} else {
		s.Transfer(f, relationship)
	}
}
