package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// A Joiner makes one container file of many by copying their blocks. It decodes none, so any codec will do.
type Joiner struct {
	Out io.Writer
	// KeepMetadata gives the result the metadata of the first file, beyond that which Avro reserves.
	KeepMetadata bool
	// SameValues refuses a file that gives one of those keys another value, and SameKeys one that has a further key.
	SameValues, SameKeys bool

	// first is nil until a file has been added whole.
	first  map[string]string
	marker []byte
	block  bytes.Buffer
}

func isReserved(key string) bool { return strings.HasPrefix(key, "avro.") }

// Add appends a file's records. After an error Out is no valid file, but Add still judges further files.
func (j *Joiner) Add(content io.Reader) error {
	f := &file{r: bufio.NewReader(content)}
	if start, err := f.r.Peek(len(Magic)); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if string(start) != Magic {
		return errors.New("this is not an Avro file with an embedded schema")
	}
	metadata, err := f.readHeader()
	if err != nil {
		return err
	}
	if metadata[codecKey] = string(f.codec); j.first != nil {
		err = j.compare(metadata)
	} else {
		err = j.writeHeader(metadata)
	}
	if err == nil {
		err = j.copyBlocks(f)
	}
	if err == nil && j.first == nil {
		j.first = metadata
	}
	return err
}

func (j *Joiner) writeHeader(metadata map[string]string) error {
	if _, err := record.ParseJSON(metadata[schemaKey]); err != nil {
		return errors.New("its Avro schema is not valid JSON")
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key == schemaKey || key == codecKey || j.KeepMetadata && !isReserved(key) {
			pairs = append(pairs, key, metadata[key])
		}
	}
	header := newHeader(pairs...)
	j.marker = header[len(header)-markerSize:]
	_, err := j.Out.Write(header)
	return err
}

func (j *Joiner) compare(metadata map[string]string) error {
	if !sameJSON(metadata[schemaKey], j.first[schemaKey]) {
		return errors.New("its Avro schema differs from that of the first file; MergeRecord can join those")
	} else if codec := metadata[codecKey]; codec != j.first[codecKey] {
		return fmt.Errorf("its Avro codec is %.60q, but that of the first file is %.60q", codec, j.first[codecKey])
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		switch value, known := j.first[key]; {
		case isReserved(key):
		case known && j.SameValues && value != metadata[key], !known && j.SameKeys:
			return fmt.Errorf("its Avro metadata %.60q differs from that of the first file", key)
		}
	}
	return nil
}

func sameJSON(a, b string) bool {
	if a == b {
		return true
	}
	first, firstErr := record.ParseJSON(a)
	second, secondErr := record.ParseJSON(b)
	return cmp.Or(firstErr, secondErr) == nil && first.String() == second.String()
}

func (j *Joiner) copyBlocks(f *file) error {
	for {
		j.block.Reset()
		count, err := f.readBlock(&j.block)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		head := binary.AppendVarint(binary.AppendVarint(nil, count), int64(j.block.Len()))
		for _, part := range [...][]byte{head, j.block.Bytes(), j.marker} {
			if _, err := j.Out.Write(part); err != nil {
				return err
			}
		}
	}
}
