// Package spill holds lists and sorts that move to scratch files as they outgrow
// their memory. Its errors from the disk are *fs.PathError.
package spill

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

const (
	// bufferSize is what a log keeps in memory, and what a reader of a scratch file takes.
	bufferSize = 128 << 10
	// checkEvery is how many entries pass between two looks at the context. Reading them touches no content that would.
	checkEvery = 1 << 14
)

// A scratch is a file that is made on first use, and goes when it is closed.
type scratch struct {
	dir  string
	file *os.File
	size int64
}

func (s *scratch) Write(p []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "spill"); err != nil {
			return 0, err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *scratch) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	s.file, s.size = nil, 0
}

// appendEntry writes both lengths, and then the key and the payload.
func appendEntry(dst, key, payload []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(payload)))
	return append(append(dst, key...), payload...)
}

// cutEntry returns the parts of the entry that b starts with, and its size.
func cutEntry(b []byte) (key, payload []byte, size int) {
	keySize, n := binary.Uvarint(b)
	payloadSize, m := binary.Uvarint(b[n:])
	middle := n + m + int(keySize)
	size = middle + int(payloadSize)
	return b[n+m : middle], b[middle:size], size
}

// A cursor reads entries from a file's section, and then from memory.
type cursor struct {
	stored *bufio.Reader
	rest   []byte
	// key and payload are valid until the next call of next.
	key, payload []byte
	large        []byte
}

func newCursor(file *os.File, offset, size int64, rest []byte) *cursor {
	c := &cursor{rest: rest}
	if size > 0 {
		c.stored = bufio.NewReaderSize(io.NewSectionReader(file, offset, size), bufferSize)
	}
	return c
}

func (c *cursor) next() error {
	if c.stored != nil {
		if err := c.nextStored(); !errors.Is(err, io.EOF) {
			return err
		}
		c.stored = nil
	}
	if len(c.rest) == 0 {
		return io.EOF
	}
	var size int
	c.key, c.payload, size = cutEntry(c.rest)
	c.rest = c.rest[size:]
	return nil
}

func (c *cursor) nextStored() error {
	keySize, err := binary.ReadUvarint(c.stored)
	if err != nil {
		return err
	}
	payloadSize, err := binary.ReadUvarint(c.stored)
	if err != nil {
		return err
	}
	size := int(keySize + payloadSize)
	both, err := c.stored.Peek(min(size, bufferSize))
	if size <= bufferSize {
		_, _ = c.stored.Discard(len(both))
	} else {
		c.large = slices.Grow(c.large[:0], size)[:size]
		both = c.large
		_, err = io.ReadFull(c.stored, both)
	}
	if err == nil {
		c.key, c.payload = both[:keySize], both[keySize:]
	}
	return err
}
