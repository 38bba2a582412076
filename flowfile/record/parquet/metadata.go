package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// metadata is as much of a footer as reading needs. The library's own type also
// keeps every statistic, and refuses a key without a value, which the format allows.
type metadata struct {
	Schema     []format.SchemaElement     `thrift:"2,required"`
	NumRows    int64                      `thrift:"3,required"`
	RowGroups  []rowGroup                 `thrift:"4,required"`
	KeyValues  []keyValue                 `thrift:"5,optional"`
	Encryption format.EncryptionAlgorithm `thrift:"8,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	FilePath string `thrift:"1,optional"`
	MetaData struct {
		Type                 format.Type             `thrift:"1,required"`
		Codec                format.CompressionCodec `thrift:"4,required"`
		NumValues            int64                   `thrift:"5,required"`
		DataPageOffset       int64                   `thrift:"9,required"`
		DictionaryPageOffset int64                   `thrift:"11,optional"`
	} `thrift:"3,optional"`
}

func (f *file) thriftReader(data []byte) thrift.Reader {
	return &boundedThrift{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), file: f, data: data}
}

// The alias lets boundedThrift embed an interface that has a method of its own name.
type thriftReader = thrift.Reader

// boundedThrift keeps the decoder from allocating, or recursing, as far as damaged metadata tells it to.
type boundedThrift struct {
	thriftReader
	file *file
	data []byte
	// open counts the structs that are announced and not ended, which is at least their depth.
	open int
}

var errMetadata = errors.New("its metadata has an impossible shape")

func (r *boundedThrift) ReadSet() (thrift.Set, error) { return thrift.Set{}, errMetadata }
func (r *boundedThrift) ReadMap() (thrift.Map, error) { return thrift.Map{}, errMetadata }

func (r *boundedThrift) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	switch field.Type {
	case thrift.STRUCT:
		r.open++
	case thrift.STOP:
		r.open--
	}
	if r.open > 2*maxList {
		return field, errMetadata
	}
	return field, err
}

func (r *boundedThrift) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	itemSize := int64(16)
	switch {
	case err != nil:
		return list, err
	case list.Type == thrift.LIST || int(list.Size) > len(r.data)-r.BytesRead():
		return list, errMetadata
	case list.Size > maxList:
		return list, fmt.Errorf("it has more than %d row groups or columns", maxList)
	case list.Type == thrift.STRUCT:
		r.open, itemSize = r.open+int(list.Size), 128
	}
	return list, r.file.hold(int64(list.Size) * itemSize)
}

// Discard lets the decoder skip a field that it does not know.
func (r *boundedThrift) Discard(n int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
