package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/weirflow/weir/flowfile/record"
)

// Codec is a way to compress the blocks of a file, by its name in the specification.
type Codec string

// The codecs that are read and written.
const (
	Null      Codec = "null"
	Deflate   Codec = "deflate"
	Snappy    Codec = "snappy"
	Zstandard Codec = "zstandard"
)

func (c Codec) check() error {
	if c != Null && c != Deflate && c != Snappy && c != Zstandard {
		return fmt.Errorf("the Avro codec %q is not supported; null, deflate, snappy and zstandard are", string(c))
	}
	return nil
}

var errBlockTooLarge = fmt.Errorf("an Avro block is larger than %d MB", record.MaxRecordSize>>20)

// An inflater decompresses blocks, and none to more than record.MaxRecordSize.
type inflater struct {
	out     bytes.Buffer
	deflate io.ReadCloser
	zstd    *zstd.Decoder
}

// inflate returns bytes that are valid until the next call.
func (f *inflater) inflate(codec Codec, block []byte) (_ []byte, err error) {
	var stream io.Reader
	switch codec {
	case Null:
		return block, nil
	case Snappy:
		return f.unsnap(block)
	case Deflate:
		if f.deflate == nil {
			f.deflate = flate.NewReader(nil)
		}
		stream, err = f.deflate, f.deflate.(flate.Resetter).Reset(bytes.NewReader(block), nil)
	case Zstandard:
		if f.zstd == nil {
			// With one goroutine the decoder starts none of its own, and needs no closing.
			f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(record.MaxRecordSize))
		}
		if err == nil {
			stream, err = f.zstd, f.zstd.Reset(bytes.NewReader(block))
		}
	}
	if f.out.Reset(); err == nil {
		_, err = f.out.ReadFrom(io.LimitReader(stream, record.MaxRecordSize+1))
	}
	switch {
	case err != nil:
		return nil, errors.New(errMalformed.Error() + ": " + err.Error())
	case f.out.Len() > record.MaxRecordSize:
		return nil, errBlockTooLarge
	}
	return f.out.Bytes(), nil
}

func (f *inflater) unsnap(block []byte) ([]byte, error) {
	end := max(len(block)-crc32.Size, 0)
	size, err := snappy.DecodedLen(block[:end])
	// No element of snappy's format yields more than 64 bytes for its 3.
	if err != nil || size > 22*len(block) {
		return nil, errMalformed
	}
	if size > record.MaxRecordSize {
		return nil, errBlockTooLarge
	}
	f.out.Reset()
	f.out.Grow(size)
	data, err := snappy.Decode(f.out.AvailableBuffer()[:size], block[:end])
	if err != nil || binary.BigEndian.Uint32(block[end:]) != crc32.ChecksumIEEE(data) {
		return nil, errMalformed
	}
	return data, nil
}

// A deflater compresses blocks. It is safe for concurrent use.
type deflater struct {
	codec Codec
	// spare holds *flate.Writer or *zstd.Encoder, which are costly to make.
	spare sync.Pool
}

func (f *deflater) deflate(data []byte) (block []byte, err error) {
	switch f.codec {
	case Snappy:
		return binary.BigEndian.AppendUint32(snappy.Encode(nil, data), crc32.ChecksumIEEE(data)), nil
	case Deflate:
		w, _ := f.spare.Get().(*flate.Writer)
		if w == nil {
			if w, err = flate.NewWriter(nil, flate.DefaultCompression); err != nil {
				return nil, err
			}
		}
		defer f.spare.Put(w)
		var out bytes.Buffer
		w.Reset(&out)
		_, err = w.Write(data)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	case Zstandard:
		w, _ := f.spare.Get().(*zstd.Encoder)
		if w == nil {
			if w, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)); err != nil {
				return nil, err
			}
		}
		defer f.spare.Put(w)
		return w.EncodeAll(data, nil), nil
	}
	return data, nil
}
