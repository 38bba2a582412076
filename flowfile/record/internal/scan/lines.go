package scan

import (
	"bytes"
	"fmt"
	"io"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/charset"
)

// ErrTooLong is a record past record.MaxRecordSize.
var ErrTooLong = fmt.Errorf("the record is longer than %d MB", record.MaxRecordSize>>20)

// Lines stands between an input and a library's parser. It turns the parser's
// byte offsets into lines, and refuses a record that is too long before the
// parser has taken it all into memory.
type Lines struct {
	r io.Reader
	// kept has been read since offset, which lies on line.
	kept   []byte
	offset int64
	line   int64
	err    error
}

// NewLines returns a Lines that reads from r.
func NewLines(r io.Reader) *Lines { return &Lines{r: r, line: 1} }

func (l *Lines) Read(p []byte) (int, error) {
	if len(l.kept) > record.MaxRecordSize {
		l.err = &record.Error{Line: l.line, Err: ErrTooLong}
		return 0, l.err
	}
	n, err := l.r.Read(p[:min(len(p), ChunkSize)])
	if l.kept = append(l.kept, p[:n]...); err != io.EOF {
		l.err = err
	}
	return n, err
}

// At returns the line of an offset, and forgets all that lies before it.
func (l *Lines) At(offset int64) int64 {
	n := min(max(offset-l.offset, 0), int64(len(l.kept)))
	l.line += int64(bytes.Count(l.kept[:n], []byte{'\n'}))
	l.kept, l.offset = l.kept[n:], l.offset+n
	return l.line
}

// Undecodable returns an error if there is invalid UTF-8 up to the character at offset.
func (l *Lines) Undecodable(offset int64) error {
	if at := charset.FirstInvalid(l.kept); at >= 0 && l.offset+int64(at) <= offset {
		return &record.Error{Line: l.At(l.offset + int64(at)), Err: charset.ErrUndecodable}
	}
	return nil
}

// StartsNewLine reports whether only spaces lie between offset and a line break.
func (l *Lines) StartsNewLine(offset int64) bool {
	return bytes.HasPrefix(bytes.TrimLeft(l.kept[offset-l.offset:], " \t\r"), []byte{'\n'})
}

// Text returns what lies between the offset of the last At and end.
func (l *Lines) Text(end int64) string { return string(l.kept[:end-l.offset]) }

// Err returns the error of the last Read, which a parser may have dressed up as its own. It is nil at the end.
func (l *Lines) Err() error { return l.err }
