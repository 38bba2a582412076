package files

import (
	"bytes"
	"errors"
	"hash/crc64"
	"io"

	"github.com/weirflow/weir/processors"
)

// A cursor says how far a file has been read.
type cursor struct {
	Node node
	// Path is where the file was last seen, with links resolved. Origin is the name that it was followed under.
	Path, Origin string
	// Live says that it still has that name.
	Live bool
	// Missed counts the passes in a row that have found it under no name.
	Missed int
	Offset int64
	// Print is a checksum of the file's first bytes and of those before Offset.
	Print uint64
	// Size and Modified are the file's when it was last read. Size is -1 if there was more to read.
	Size, Modified int64
}

// isRead reports whether the file is as it was when it was last read.
func (c cursor) isRead(info fileInfo) bool {
	return c.Node == info.node && c.Size == info.size && c.Modified == info.modified.UnixNano()
}

func (c *cursor) moveTo(source io.ReaderAt, offset int64) error {
	const sample = 4096
	n := min(offset, sample)
	ends := make([]byte, 2*n)
	if err := errors.Join(readAt(source, ends[:n], 0), readAt(source, ends[n:], offset-n)); err != nil {
		return err
	}
	c.Offset, c.Print = offset, crc64.Checksum(ends, crc64.MakeTable(crc64.ECMA))
	return nil
}

// fits reports whether source has what was read.
func (c cursor) fits(source io.ReaderAt) bool {
	fits, _ := c.check(source)
	return fits
}

// check is fits that tells a file that differs from one that cannot be read.
func (c cursor) check(source io.ReaderAt) (bool, error) {
	other := c
	err := other.moveTo(source, c.Offset)
	if errors.Is(err, errBeingWritten) {
		return false, nil
	}
	return err == nil && other == c, err
}

func readAt(source io.ReaderAt, into []byte, offset int64) error {
	n, err := source.ReadAt(into, offset)
	if n == len(into) {
		return nil
	} else if err == io.EOF {
		return errBeingWritten
	}
	return err
}

const scanBlock = 64 << 10

// firstNUL returns limit if there is none.
func firstNUL(source io.ReaderAt, from, limit int64) (int64, error) {
	buf := make([]byte, min(limit-from, scanBlock))
	for ; from < limit; from += scanBlock {
		block := buf[:min(limit-from, scanBlock)]
		if err := readAt(source, block, from); err != nil {
			return 0, err
		} else if i := bytes.IndexByte(block, 0); i >= 0 {
			return from + int64(i), nil
		}
	}
	return limit, nil
}

// lastLineEnd returns from if no line ends. A CR at the very end is no end yet, since an LF may follow.
func lastLineEnd(source io.ReaderAt, from, limit int64) (int64, error) {
	buf := make([]byte, min(limit-from, scanBlock))
	for end := limit; end > from; end -= scanBlock {
		start := max(from, end-scanBlock)
		block := buf[:end-start]
		if err := readAt(source, block, start); err != nil {
			return 0, err
		} else if end == limit {
			block = bytes.TrimSuffix(block, []byte("\r"))
		}
		if i := max(bytes.LastIndexByte(block, '\n'), bytes.LastIndexByte(block, '\r')); i >= 0 {
			return start + int64(i) + 1, nil
		}
	}
	return from, nil
}

// lastMessageStart is given whole lines. It returns limit if the last message has more than longest bytes.
func lastMessageStart(source io.ReaderAt, from, limit int64, lineStart processors.Pattern, longest int64) (int64, error) {
	start := max(from, limit-longest-1)
	window := make([]byte, limit-start)
	if err := readAt(source, window, start); err != nil {
		return 0, err
	}
	for len(window) > 0 {
		line := bytes.TrimSuffix(bytes.TrimSuffix(window, []byte("\n")), []byte("\r"))
		at := bytes.LastIndexAny(line, "\r\n") + 1
		if at == 0 {
			break
		}
		starts := false
		if err := lineStart.Regexp.Each(string(line[at:]), func(match []int) bool { starts = match[0] == 0; return false }); err != nil || starts {
			return start + int64(at), err
		}
		window = window[:at]
	}
	if limit-from > longest {
		return limit, nil
	}
	return from, nil
}
