package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Codec is a way to compress pages, by its name in the specification:
// UNCOMPRESSED, SNAPPY, GZIP, BROTLI, ZSTD or LZ4_RAW.
type Codec string

func (c Codec) lookup() (compress.Codec, error) {
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		if c == "" || string(c) == codec.CompressionCodec().String() {
			return codec, nil
		}
	}
	return nil, fmt.Errorf("the Parquet codec %s is not supported; SNAPPY, GZIP, BROTLI, ZSTD and LZ4_RAW are", string(c))
}

// successor returns the codec in which to write what was read in another. The old LZ4 is only read.
func successor(codec format.CompressionCodec) Codec {
	if codec == format.Lz4 {
		codec = format.Lz4Raw
	}
	return Codec(codec.String())
}

// An inflater decompresses pages to exactly the size that they declare. The library's
// codecs go on for as long as the data does, and its LZ4 doubles a buffer for ever on damage.
type inflater struct {
	gzip gzip.Reader
	zstd *zstd.Decoder
}

func (f *inflater) inflate(codec format.CompressionCodec, page []byte, size int) (data []byte, err error) {
	if codec == format.Uncompressed || len(page) == 0 {
		data = page
	} else if data, err = f.decode(codec, page, make([]byte, size)); err != nil {
		return nil, damaged(err)
	}
	if len(data) != size {
		return nil, damaged(errPageSize)
	}
	return data, nil
}

var errPageSize = errors.New("a page does not have the size that it declares")

func (f *inflater) decode(codec format.CompressionCodec, page, into []byte) (_ []byte, err error) {
	switch codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(page); err != nil || size != len(into) {
			return nil, errPageSize
		}
		return snappy.Decode(into, page)
	case format.Lz4:
		// Some programs gave this name to what is now LZ4_RAW.
		if decodeFrames(page, into) {
			return into, nil
		}
		fallthrough
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(page, into)
		return into[:n], err
	case format.Zstd:
		if f.zstd == nil {
			// With one goroutine the decoder starts none of its own, and needs no closing.
			if f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return nil, err
			}
		}
		return f.zstd.DecodeAll(page, into[:0])
	case format.Gzip:
		if err := f.gzip.Reset(bytes.NewReader(page)); err != nil {
			return nil, err
		}
		return into, readExactly(&f.gzip, into)
	}
	return into, readExactly(brotli.NewReader(bytes.NewReader(page)), into)
}

// decodeFrames reads Hadoop's LZ4, in which each block follows its two sizes, and reports whether that fills into.
func decodeFrames(page, into []byte) bool {
	for len(page) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(page)), int(binary.BigEndian.Uint32(page[4:]))
		if page = page[8:]; size > len(into) || stored > len(page) {
			return false
		}
		if n, err := lz4.UncompressBlock(page[:stored], into[:size]); err != nil || n != size {
			return false
		}
		page, into = page[stored:], into[size:]
	}
	return len(page) == 0 && len(into) == 0
}

// readExactly reads on to the end, where the checksum lies.
func readExactly(r io.Reader, into []byte) error {
	if _, err := io.ReadFull(r, into); err != nil {
		return err
	}
	rest, err := io.ReadAll(io.LimitReader(r, 1))
	if len(rest) > 0 {
		return errPageSize
	}
	return err
}
