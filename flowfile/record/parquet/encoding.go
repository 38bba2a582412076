package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// values are the stored bytes of a page's values: each width long, or else from one of the ends to the next.
type values struct {
	data  []byte
	width int
	ends  []uint32
}

func (v *values) len() int {
	if v.width > 0 {
		return len(v.data) / v.width
	}
	return max(len(v.ends)-1, 0)
}

func (v *values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width:][:v.width]
	}
	return v.data[v.ends[i]:v.ends[i+1]]
}

func unsupported(e format.Encoding) error {
	return fmt.Errorf("the Parquet encoding %s is not supported for this column", e)
}

// decodeValues gives the page its count values.
func (c *column) decodeValues(e format.Encoding, data []byte, count int) (err error) {
	c.values = &values{width: c.width}
	// No encoding but the one with prefixes needs more for a value, beside its stored bytes.
	if err := c.hold(8 * int64(count)); err != nil || count == 0 {
		return err
	}
	v, isBoolean, isText := c.values, c.physical == format.Boolean, c.physical == format.ByteArray
	switch {
	case e == format.RLEDictionary || e == format.PlainDictionary: //nolint:staticcheck // Older files have it.
		return c.decodeIndexes(data, count)
	case e == format.Plain && isBoolean:
		v.data, err = unpack(make([]byte, 0, count), data, 1, count)
	case e == format.RLE && isBoolean:
		data, _ = cutCounted(data)
		v.data, err = decodeRuns[byte](data, 1, count)
	case e == format.Plain && isText:
		err = v.decodeCounted(data, count)
	case e == format.Plain:
		v.data = data
	case e == format.ByteStreamSplit && !isText && !isBoolean:
		if v.data, err = parquet.ByteStreamSplit.DecodeFixedLenByteArray(nil, data, c.width); err != nil {
			err = damaged(err)
		}
	case e == format.DeltaBinaryPacked && (c.physical == format.Int32 || c.physical == format.Int64),
		e == format.DeltaLengthByteArray && isText, e == format.DeltaByteArray && (isText || c.physical == format.FixedLenByteArray):
		err = c.decodeDeltas(e, data, count)
	default:
		err = unsupported(e)
	}
	if err == nil && v.len() < count {
		return errDamaged
	}
	return err
}

// decodeCounted moves values that follow their lengths together, in place.
func (v *values) decodeCounted(data []byte, count int) error {
	v.data, v.ends = data[:0], make([]uint32, 1, count+1)
	for range count {
		var value []byte
		if value, data = cutCounted(data); value == nil {
			return errDamaged
		}
		v.data = append(v.data, value...)
		v.ends = append(v.ends, uint32(len(v.data)))
	}
	return nil
}

func (c *column) decodeIndexes(data []byte, count int) (err error) {
	if c.values = c.dictionary; c.values == nil || len(data) == 0 || data[0] > 32 {
		return errDamaged
	}
	if c.indexes, err = decodeRuns[uint32](data[1:], int(data[0]), count); err == nil && int(slices.Max(c.indexes)) >= c.values.len() {
		return errDamaged
	}
	return err
}

// decodeRuns reads count numbers from runs that are repeated or packed. The library's
// decoder takes no count, and makes a few bytes into gigabytes.
func decodeRuns[T uint8 | uint32](data []byte, width, count int) (out []T, err error) {
	for out = make([]T, 0, count); len(out) < count && err == nil; {
		header, n := binary.Uvarint(data)
		if n <= 0 {
			return nil, errDamaged
		}
		data = data[n:]
		run := int(min(header>>1, uint64(count-len(out))))
		if header&1 == 1 {
			out, err = unpack(out, data, width, min(8*run, count-len(out)))
			data = data[min(run*width, len(data)):]
			continue
		}
		var word [4]byte
		size := (width + 7) / 8
		if copy(word[:size], data) < size {
			return nil, errDamaged
		}
		value := T(binary.LittleEndian.Uint32(word[:]))
		for data = data[size:]; run > 0; run-- {
			out = append(out, value)
		}
	}
	return out, err
}

// unpack appends count numbers of width bits each.
func unpack[T uint8 | uint32](out []T, data []byte, width, count int) ([]T, error) {
	if count*width > 8*len(data) {
		return nil, errDamaged
	}
	var pending uint64
	for have, at := 0, 0; count > 0; count-- {
		for ; have < width; have, at = have+8, at+1 {
			pending |= uint64(data[at]) << have
		}
		out = append(out, T(pending&(1<<width-1)))
		pending, have = pending>>width, have-width
	}
	return out, nil
}

func (c *column) decodeDeltas(e format.Encoding, data []byte, count int) (err error) {
	rest, err := skipDeltas(data, count)
	if err == nil && e == format.DeltaByteArray {
		err = c.holdPrefixes(data, rest, count)
	}
	if err != nil {
		return err
	}
	switch v, decoder := c.values, parquet.LookupEncoding(e); c.physical {
	case format.Int32:
		var numbers []int32
		numbers, err = decoder.DecodeInt32(nil, data)
		v.data, _ = binary.Append(nil, binary.LittleEndian, numbers)
	case format.Int64:
		var numbers []int64
		numbers, err = decoder.DecodeInt64(nil, data)
		v.data, _ = binary.Append(nil, binary.LittleEndian, numbers)
	case format.ByteArray:
		v.data, v.ends, err = decoder.DecodeByteArray(nil, data, nil)
	default:
		if v.data, err = decoder.DecodeFixedLenByteArray(nil, data, c.width); len(v.data) != count*c.width {
			err = cmp.Or(err, errPageSize)
		}
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

// holdPrefixes accounts for the bytes that each value repeats of the one before.
func (c *column) holdPrefixes(prefixes, suffixes []byte, count int) error {
	if _, err := skipDeltas(suffixes, count); err != nil {
		return err
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, prefixes)
	if err != nil {
		return damaged(err)
	}
	size := 8 * int64(count)
	for _, n := range lengths {
		size += int64(max(n, 0))
	}
	return c.hold(size)
}

// skipDeltas checks that data starts with count numbers in the delta encoding, and returns
// what follows. The library trusts both the count and the bit widths that it finds there.
func skipDeltas(data []byte, count int) ([]byte, error) {
	ok := true
	next := func() uint64 {
		value, n := binary.Uvarint(data)
		ok, data = ok && n > 0, data[max(n, 0):]
		return value
	}
	blockSize, parts, total := next(), next(), next()
	if next(); !ok || total != uint64(count) || parts == 0 || blockSize < parts || blockSize > 1<<16 {
		return nil, errDamaged
	}
	for left, perPart := count-1, int(blockSize/parts); left > 0; {
		if next(); !ok || len(data) < int(parts) {
			return nil, errDamaged
		}
		widths := data[:parts]
		for data = data[parts:]; left > 0 && len(widths) > 0; left, widths = left-perPart, widths[1:] {
			width := int(widths[0])
			if width > 64 || min(left, perPart)*width > 8*len(data) {
				return nil, errDamaged
			}
			data = data[min(perPart*width/8, len(data)):]
		}
	}
	return data, nil
}
