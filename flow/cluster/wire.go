package cluster

import (
	"bytes"
	"encoding/binary"
	"io"
	"time"
)

// A wireWriter appends values in the form that a wireReader reads.
type wireWriter struct{ buf []byte }

func (w *wireWriter) number(n uint64) { w.buf = binary.AppendUvarint(w.buf, n) }

func (w *wireWriter) time(t time.Time) { w.number(uint64(t.UnixMicro())) }

func (w *wireWriter) text(s string) {
	w.number(uint64(len(s)))
	w.buf = append(w.buf, s...)
}

// optional tells nil from empty.
func (w *wireWriter) optional(value []byte) {
	if value == nil {
		w.number(0)
		return
	}
	w.number(uint64(len(value)) + 1)
	w.buf = append(w.buf, value...)
}

// A wireReader returns zeros after its first error.
type wireReader struct {
	from interface {
		io.Reader
		io.ByteReader
	}
	err error
}

func (r *wireReader) number() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r.from)
	}
	if r.err != nil {
		return 0
	}
	return n
}

func (r *wireReader) time() time.Time { return time.UnixMicro(int64(r.number())) }

func (r *wireReader) text() string { return string(r.bytes(r.number())) }

func (r *wireReader) optional() []byte {
	if size := r.number(); size > 0 {
		return r.bytes(size - 1)
	}
	return nil
}

func (r *wireReader) bytes(size uint64) []byte {
	const trusted = 64 << 10
	value := make([]byte, min(size, trusted))
	if r.err == nil {
		_, r.err = io.ReadFull(r.from, value)
	}
	if r.err != nil || size <= trusted {
		return value
	}
	// A size that is damaged must not decide what is allocated.
	long := bytes.NewBuffer(value)
	_, r.err = io.CopyN(long, r.from, int64(min(size-trusted, 1<<62)))
	return long.Bytes()
}
