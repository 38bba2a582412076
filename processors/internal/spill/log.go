package spill

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
)

// A Log is a list of keys, each with a number.
type Log struct {
	scratch scratch
	tail    []byte
	err     error
}

// NewLog returns a log whose file, if it needs one, lies in dir.
func NewLog(dir string) *Log { return &Log{scratch: scratch{dir: dir}} }

// Add appends an entry. An error shows in Err, and on reading.
func (l *Log) Add(key []byte, n int64) {
	var number [binary.MaxVarintLen64]byte
	if l.tail = appendEntry(l.tail, key, binary.AppendVarint(number[:0], n)); len(l.tail) < bufferSize {
		return
	}
	if l.err == nil {
		_, l.err = l.scratch.Write(l.tail)
	}
	l.tail = l.tail[:0]
}

// Err returns the first error in writing.
func (l *Log) Err() error { return l.err }

// Reader returns a function that gives one entry after another, then io.EOF. A key is valid until the next call.
func (l *Log) Reader() func() (key []byte, n int64, err error) {
	c := newCursor(l.scratch.file, 0, l.scratch.size, l.tail)
	return func() ([]byte, int64, error) {
		if l.err != nil {
			return nil, 0, l.err
		}
		err := c.next()
		n, _ := binary.Varint(c.payload)
		return c.key, n, err
	}
}

// Each calls visit for every entry, until it returns false.
func (l *Log) Each(ctx context.Context, visit func(key []byte, n int64) bool) error {
	for i, next := 0, l.Reader(); ; i++ {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		key, n, err := next()
		if errors.Is(err, io.EOF) || err == nil && !visit(key, n) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Close frees the log's memory and file.
func (l *Log) Close() {
	l.scratch.close()
	l.tail = nil
}
