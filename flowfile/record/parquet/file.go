package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weirflow/weir/flowfile/record/internal/spool"
)

const (
	// freeMemory is how much the metadata and the current pages may take beyond the size of the file.
	freeMemory = 512 << 20
	// A file may have freeRows, and rowsPerByte more for each of its bytes.
	freeRows    = 100_000_000
	rowsPerByte = 1000
	// maxList bounds the row groups of a file, and any other list in its metadata.
	maxList = 100_000
)

var (
	errCutShort  = errors.New("the Parquet file is cut short")
	errEncrypted = errors.New("the Parquet file is encrypted, which is not supported")
	errMemory    = fmt.Errorf("the Parquet file needs over %d MB more memory than its own size; write it with smaller row groups or pages", freeMemory>>20)
)

// A file is one pass over an input.
type file struct {
	*spool.File
	inflater
	// held is the memory that has been granted.
	held int64
	// expanded is the size of all pages so far.
	expanded int64
}

// hold must be asked before anything is allocated whose size the file dictates.
func (f *file) hold(size int64) error {
	if size < 0 {
		return errDamaged
	}
	if f.held += size; f.held > freeMemory+f.Size() {
		return errMemory
	}
	return nil
}

func (f *file) read(offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > f.Size()-offset {
		return nil, errDamaged
	}
	data := make([]byte, size)
	if n, err := f.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

func (f *file) readFooter() (*metadata, error) {
	const tailSize = 8
	head, err := f.read(0, min(f.Size(), int64(len(magic))))
	switch {
	case err != nil:
		return nil, err
	case string(head) == "PARE":
		return nil, errEncrypted
	case string(head) != magic[:len(head)]:
		return nil, errors.New("this is not a Parquet file")
	case f.Size() < int64(len(magic))+tailSize:
		return nil, errCutShort
	}
	tail, err := f.read(f.Size()-tailSize, tailSize)
	if err != nil {
		return nil, err
	}
	if string(tail[4:]) != magic {
		return nil, errCutShort
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	data, err := f.read(f.Size()-tailSize-size, size)
	if err != nil {
		return nil, err
	}
	footer := &metadata{}
	r := f.thriftReader(data)
	if err := thrift.NewDecoder(r).Decode(footer); errors.Is(err, errMemory) {
		return nil, errMemory
	} else if err != nil {
		return nil, damaged(err)
	}
	if footer.Encryption.Value != nil {
		return nil, errEncrypted
	}
	return footer, f.checkRows(footer)
}

func (f *file) checkRows(footer *metadata) error {
	most, rows := freeRows+rowsPerByte*f.Size(), int64(0)
	for _, group := range footer.RowGroups {
		if group.NumRows < 0 {
			return errDamaged
		}
		if group.NumRows > most-rows {
			return fmt.Errorf("the Parquet file claims more than %d rows, the limit for its size", most)
		}
		rows += group.NumRows
	}
	// Some old writers leave the total at 0.
	if rows != footer.NumRows && footer.NumRows != 0 {
		return fmt.Errorf("%w: it claims %d rows, and its row groups have %d", errDamaged, footer.NumRows, rows)
	}
	return nil
}

// readPageHeader returns the header at an offset, and its size. That is only known once it is decoded.
func (f *file) readPageHeader(offset int64) (*format.PageHeader, int64, error) {
	for size := int64(256); ; size *= 16 {
		data, err := f.read(offset, min(size, f.Size()-offset))
		if err != nil {
			return nil, 0, err
		}
		header, r := &format.PageHeader{}, f.thriftReader(data)
		if err = thrift.NewDecoder(r).Decode(header); err == nil {
			return header, int64(r.BytesRead()), nil
		}
		if int64(len(data)) < size || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return nil, 0, damaged(err)
		}
	}
}
