package dedup

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// spillBuffer is how much of a log stays in memory.
const spillBuffer = 128 << 10

// A spillLog is a list of keys, each with a number, that moves to a scratch file as it grows.
type spillLog struct {
	dir string
	// cancelled stops a long reading, which touches no content that would.
	cancelled func() error
	file      *os.File
	size      int64
	tail      []byte
	// err is the first error in writing.
	err error
}

func (t *task) newLog() *spillLog {
	return &spillLog{dir: t.job.Session.TempDir(), cancelled: t.cancelled}
}

func (l *spillLog) add(key []byte, n int64) {
	l.tail = append(binary.AppendUvarint(binary.AppendVarint(l.tail, n), uint64(len(key))), key...)
	if len(l.tail) < spillBuffer {
		return
	}
	if l.file == nil && l.err == nil {
		if l.file, l.err = os.CreateTemp(l.dir, "dedup"); l.err == nil {
			// Without a name, the file goes when it is closed.
			l.err = os.Remove(l.file.Name())
		}
	}
	if l.err == nil {
		_, l.err = l.file.Write(l.tail)
	}
	l.size, l.tail = l.size+int64(len(l.tail)), l.tail[:0]
}

// reader returns a function that gives one entry after another, then io.EOF. A key is valid until the next call.
func (l *spillLog) reader() func() (key []byte, n int64, err error) {
	var all io.Reader = bytes.NewReader(l.tail)
	if l.file != nil {
		all = io.MultiReader(io.NewSectionReader(l.file, 0, l.size), all)
	}
	r := bufio.NewReaderSize(all, int(min(l.size+int64(len(l.tail)), spillBuffer)))
	var key []byte
	return func() ([]byte, int64, error) {
		if l.err != nil {
			return nil, 0, l.err
		}
		n, err := binary.ReadVarint(r)
		if err != nil {
			return nil, 0, err
		}
		size, err := binary.ReadUvarint(r)
		if err == nil {
			key = slices.Grow(key[:0], int(size))[:size]
			_, err = io.ReadFull(r, key)
		}
		return key, n, err
	}
}

// each calls visit for every entry, until it returns false.
func (l *spillLog) each(visit func(key []byte, n int64) bool) error {
	const checkEvery = 1 << 16
	for i, next := 0, l.reader(); ; i++ {
		if i%checkEvery == 0 && l.cancelled() != nil {
			return l.cancelled()
		}
		key, n, err := next()
		if errors.Is(err, io.EOF) || err == nil && !visit(key, n) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (l *spillLog) close() {
	if l.file != nil {
		_ = l.file.Close()
	}
	l.file, l.tail = nil, nil
}
