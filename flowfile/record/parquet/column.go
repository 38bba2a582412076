package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/weirflow/weir/flowfile/record"
)

// A column is a cursor over the entries of one leaf of the schema. An entry has
// a repetition level and a definition level, and a value if the latter is maxDef.
type column struct {
	scalar
	maxRep, maxDef uint8

	file  *file
	codec format.CompressionCodec
	// offset is where the next page lies, and unread counts the entries from there on.
	offset, unread int64
	dictionary     *values
	dictionaryHeld int64
	page
}

// A page is the part of a column that is in memory.
type page struct {
	// A list of levels is nil if all would be 0.
	reps, defs []uint8
	values     *values
	// indexes say which of the values each entry has, if those are a dictionary.
	indexes []uint32
	// entry is the next of count entries, and value the next of their values.
	entry, count, value int
	held                int64
}

func (c *column) open(f *file, chunk *columnChunk) error {
	m := &chunk.MetaData
	if chunk.FilePath != "" {
		return errors.New("the Parquet file only describes data that lies in other files")
	}
	if m.Type != c.physical || m.NumValues < 0 {
		return errDamaged
	}
	f.held -= c.held + c.dictionaryHeld
	c.file, c.codec, c.offset, c.unread = f, m.Codec, m.DataPageOffset, m.NumValues
	c.page, c.dictionary, c.dictionaryHeld = page{}, nil, 0
	if m.DictionaryPageOffset > 0 && (m.DictionaryPageOffset < c.offset || c.offset == 0) {
		c.offset = m.DictionaryPageOffset
	}
	_, err := successor(m.Codec).lookup()
	return err
}

// more reports whether the row group has another entry, and brings it into the current page.
func (c *column) more() (bool, error) {
	for c.entry == c.count && c.unread > 0 {
		if err := c.readPage(); err != nil {
			return false, err
		}
	}
	return c.entry < c.count, nil
}

// need is more for an entry that must be there.
func (c *column) need() error {
	if more, err := c.more(); !more {
		return cmp.Or(err, errDamaged)
	}
	return nil
}

func (c *column) levels() (rep, def uint8) {
	if c.reps != nil {
		rep = c.reps[c.entry]
	}
	if c.defs != nil {
		def = c.defs[c.entry]
	}
	return rep, def
}

func (p *page) stored(i int) []byte {
	if p.indexes != nil {
		i = int(p.indexes[i])
	}
	return p.values.at(i)
}

// rowsWithin returns how many of the next rows of a flat column, from 1 to most, lie in one page and take about size bytes at most.
func (c *column) rowsWithin(most, size int) (int, error) {
	if err := c.need(); err != nil {
		return 0, err
	}
	most = min(most, c.count-c.entry)
	for row, value := 0, c.value; c.toText != nil && row < most; row++ {
		if c.defs == nil || c.defs[c.entry+row] != 0 {
			if size, value = size-len(c.stored(value)), value+1; size < 0 {
				return row + 1, nil
			}
		}
	}
	return most, nil
}

// appendTo adds rows of a flat column. With an error, done is the row at fault.
func (c *column) appendTo(into *record.Column, rows int) (done, size int, err error) {
	for ; done < rows; done, c.entry = done+1, c.entry+1 {
		if c.defs != nil && c.defs[c.entry] == 0 {
			into.Append(record.Value{})
			continue
		}
		stored := c.stored(c.value)
		if err := c.append(into, stored); err != nil {
			return done, size, err
		}
		c.value, size = c.value+1, size+len(stored)
	}
	return 0, size, nil
}

func (c *column) hold(size int64) error {
	c.held += size
	return c.file.hold(size)
}

func (c *column) readPage() error {
	c.file.held -= c.held
	c.page = page{}
	h, headerSize, err := c.file.readPageHeader(c.offset)
	if err != nil {
		return err
	}
	data, err := c.file.read(c.offset+headerSize, int64(h.CompressedPageSize))
	c.file.expanded += int64(h.UncompressedPageSize)
	if err = cmp.Or(err, record.CheckExpansion(c.file.Size(), c.file.expanded), c.hold(int64(h.UncompressedPageSize))); err != nil {
		return err
	}
	if c.offset += headerSize + int64(len(data)); h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(data) {
		return fmt.Errorf("%w: a page fails its checksum", errDamaged)
	}
	switch {
	case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid && c.dictionary == nil:
		return c.readDictionary(h, data)
	case h.Type == format.DataPage && h.DataPageHeader.Valid:
		return c.readV1(h, data)
	case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
		return c.readV2(h, data)
	}
	return errDamaged
}

func (c *column) readDictionary(h *format.PageHeader, data []byte) (err error) {
	if data, err = c.file.inflate(c.codec, data, int(h.UncompressedPageSize)); err != nil {
		return err
	}
	err = c.decodeValues(format.Plain, data, int(h.DictionaryPageHeader.V.NumValues))
	c.dictionary, c.dictionaryHeld, c.page = c.values, c.held, page{}
	return err
}

func (c *column) readV1(h *format.PageHeader, data []byte) (err error) {
	if data, err = c.file.inflate(c.codec, data, int(h.UncompressedPageSize)); err != nil {
		return err
	}
	v1 := &h.DataPageHeader.V
	if c.maxRep > 0 && v1.RepetitionLevelEncoding != format.RLE || c.maxDef > 0 && v1.DefinitionLevelEncoding != format.RLE {
		return unsupported(format.BitPacked)
	}
	var reps, defs []byte
	if c.maxRep > 0 {
		reps, data = cutCounted(data)
	}
	if c.maxDef > 0 {
		defs, data = cutCounted(data)
	}
	return c.decodePage(int(v1.NumValues), reps, defs, v1.Encoding, data)
}

// cutCounted cuts off bytes that follow their count. Both parts are nil if there are too few.
func cutCounted(data []byte) (part, rest []byte) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func (c *column) readV2(h *format.PageHeader, data []byte) error {
	v2, codec := &h.DataPageHeaderV2.V, c.codec
	repsEnd := int(v2.RepetitionLevelsByteLength)
	defsEnd := repsEnd + int(v2.DefinitionLevelsByteLength)
	if repsEnd < 0 || defsEnd < repsEnd || defsEnd > min(len(data), int(h.UncompressedPageSize)) {
		return errDamaged
	}
	if v2.IsCompressed.Valid && !v2.IsCompressed.V {
		codec = format.Uncompressed
	}
	stored, err := c.file.inflate(codec, data[defsEnd:], int(h.UncompressedPageSize)-defsEnd)
	if err != nil {
		return err
	}
	return c.decodePage(int(v2.NumValues), data[:repsEnd], data[repsEnd:defsEnd], v2.Encoding, stored)
}

func (c *column) decodePage(count int, reps, defs []byte, encoding format.Encoding, stored []byte) (err error) {
	if c.unread -= int64(count); c.unread < 0 || count < 0 {
		return errDamaged
	}
	if c.reps, err = c.decodeLevels(reps, count, c.maxRep); err != nil {
		return err
	}
	if c.defs, err = c.decodeLevels(defs, count, c.maxDef); err != nil {
		return err
	}
	present := count
	for _, def := range c.defs {
		if def != c.maxDef {
			present--
		}
	}
	c.count = count
	return c.decodeValues(encoding, stored, present)
}

func (c *column) decodeLevels(data []byte, count int, most uint8) ([]uint8, error) {
	if most == 0 || count == 0 {
		return nil, nil
	}
	if err := c.hold(int64(count)); err != nil {
		return nil, err
	}
	levels, err := decodeRuns[uint8](data, bits.Len8(most), count)
	if err == nil && slices.Max(levels) > most {
		err = errDamaged
	}
	return levels, err
}
