package splitting

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

// A spool holds the parts that wait, and outlasts a stop or an edit of the processor, but not a restart of Weir.
//
// It starts with its id and the place of the common attributes, which come last. A part is pieces of content that
// each follow their length, a length of zero, and its attributes.
const (
	idSize     = 36
	headerSize = idSize + 8
	bufferSize = 64 << 10
	// abandonedAfter is when a spool is taken for that of an input which was dropped. If it was not, it is made again.
	abandonedAfter = 24 * time.Hour
)

var errNoSpool = errors.New("there is no spool")

func spoolPath(s processors.Session, f *flowfile.FlowFile) string {
	return filepath.Join(s.TempDir(), "parts", url.PathEscape(f.Get(flowfile.UUID))+".spool")
}

func removeSpool(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// sweep does what it can: whatever it misses goes at the next start.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// A spoolWriter's buffer keeps its first error, so only the last write of a series is checked.
type spoolWriter struct {
	file   *os.File
	buffer *bufio.Writer
}

func newSpool(path string) (*spoolWriter, error) {
	sweep(filepath.Dir(path))
	// A session that an edit has overtaken may still be writing to the old file.
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), removeSpool(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The name is escaped.
	if err != nil {
		return nil, err
	}
	w := &spoolWriter{file, bufio.NewWriterSize(file, bufferSize)}
	_, _ = w.buffer.Write(make([]byte, headerSize))
	return w, nil
}

func (w *spoolWriter) number(n int) error {
	_, err := w.buffer.Write(binary.AppendUvarint(w.buffer.AvailableBuffer(), uint64(n))) //nolint:gosec // It is a length.
	return err
}

func (w *spoolWriter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		_ = w.number(len(p))
	}
	return w.buffer.Write(p)
}

func (w *spoolWriter) end(own flowfile.Attributes) error {
	_ = w.number(0)
	return w.attributes(own)
}

func (w *spoolWriter) attributes(a flowfile.Attributes) error {
	err := w.number(a.Len())
	for name, value := range a.All() {
		for _, text := range [...]string{name, value} {
			_ = w.number(len(text))
			_, err = w.buffer.WriteString(text)
		}
	}
	return err
}

// finish returns the spool's id and the offset of its first part.
func (w *spoolWriter) finish(common flowfile.Attributes) (id string, offset int64, err error) {
	_ = w.buffer.Flush()
	end, err := w.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", 0, err
	}
	_ = w.attributes(common)
	if err = w.buffer.Flush(); err != nil {
		return "", 0, err
	}
	id = uuid.NewString()
	_, err = w.file.WriteAt(binary.BigEndian.AppendUint64([]byte(id), uint64(end)), 0) //nolint:gosec // It is an offset.
	return id, headerSize, errors.Join(err, w.file.Close())
}

func (w *spoolWriter) discard() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}

// readRun makes the next run from the input's spool, and moves p's offset past it.
func readRun(s processors.Session, f *flowfile.FlowFile, p *progress) (r run, err error) {
	if p.Sent == 0 {
		return r, errNoSpool
	}
	path := spoolPath(s, f)
	file, err := os.Open(path) //nolint:gosec // The name is escaped.
	if errors.Is(err, fs.ErrNotExist) {
		return r, errNoSpool
	} else if err != nil {
		return r, err
	}
	defer file.Close()
	var header [headerSize]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || string(header[:idSize]) != p.Spool {
		return r, errNoSpool
	}
	in := &spoolReader{file: file, buffer: bufio.NewReaderSize(file, bufferSize)}
	in.seek(int64(binary.BigEndian.Uint64(header[idSize:]))) //nolint:gosec // It is an offset.
	r.common = in.attributes()
	for in.seek(p.Offset); in.err == nil && len(r.parts) < min(runLength, p.Count-p.Sent); {
		made := s.Create(f)
		content := s.Write(made)
		for size := in.number(); size > 0; size = in.number() {
			in.copy(content, size)
		}
		r.parts = append(r.parts, part{made, in.attributes()})
		if err := content.Close(); err != nil {
			return r, &fs.PathError{Op: "copy", Path: path, Err: err}
		}
	}
	if in.err != nil {
		// The next try makes it again.
		return r, &fs.PathError{Op: "read", Path: path, Err: errors.Join(in.err, removeSpool(path))}
	}
	p.Offset, err = file.Seek(0, io.SeekCurrent)
	p.Offset -= int64(in.buffer.Buffered())
	return r, errors.Join(err, os.Chtimes(path, time.Time{}, time.Now()))
}

// A spoolReader keeps its first error, and gives zeros after it.
type spoolReader struct {
	file   *os.File
	buffer *bufio.Reader
	err    error
}

func (r *spoolReader) seek(offset int64) {
	if r.err == nil {
		_, r.err = r.file.Seek(offset, io.SeekStart)
		r.buffer.Reset(r.file)
	}
}

func (r *spoolReader) number() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r.buffer)
	}
	return n
}

// copy leaves the errors of w to its owner: a session's writer spoils the session.
func (r *spoolReader) copy(w io.Writer, size uint64) {
	for size > 0 && r.err == nil {
		var piece []byte
		piece, r.err = r.buffer.Peek(int(min(size, bufferSize)))
		_, _ = w.Write(piece)
		_, _ = r.buffer.Discard(len(piece))
		size -= uint64(len(piece))
	}
}

func (r *spoolReader) text() string {
	var text strings.Builder
	r.copy(&text, r.number())
	return text.String()
}

func (r *spoolReader) attributes() flowfile.Attributes {
	n := r.number()
	if n == 0 {
		return flowfile.Attributes{}
	}
	return flowfile.NewAttributes(func(set func(name, value string) bool) {
		for ; n > 0 && r.err == nil; n-- {
			set(r.text(), r.text())
		}
	})
}
