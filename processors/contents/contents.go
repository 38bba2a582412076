// Package contents holds the processors that treat content as bytes, whatever they mean: they
// merge, unpack, compress, encode, hash and identify it. It imports only layers 0 to 3.
package contents

import (
	"bufio"
	"errors"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

const (
	category    = "Content"
	original    = "original"
	octetStream = "application/octet-stream"
	bufferSize  = 64 << 10
)

// read gives f's content to use. An error in the storage spoils the session, so every error may be taken for bad data.
func read(s processors.Session, f *flowfile.FlowFile, use func(*bufio.Reader) error) error {
	content, err := s.Open(f)
	if err != nil {
		return err
	}
	return errors.Join(use(bufio.NewReaderSize(content, int(min(f.Content.Size+1, bufferSize)))), content.Close())
}
