package records

import (
	"errors"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/parquet"
	"github.com/weirflow/weir/processors"
)

type parquetReaderConfig struct {
	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"embedded-schema" choices:"embedded-schema:Use Embedded Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. schema-text-property takes it from the attribute avro.schema."`
	registryConfig
	SchemaText expr.Template `prop:"schemaText" widget:"code" doc:"An Avro schema to give the records, matched to the file's own by name."`
	siftConfig
}

// ParquetReader returns the type ParquetReader.
func ParquetReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "ParquetReader", Category: readersCategory, Summary: "Reads Parquet files, with their nested and logical types.",
	}, func(c parquetReaderConfig) (*reader, error) {
		r, err := c.newReader(c.Strategy, c.SchemaText, func(open record.Opener, schema *record.Schema) record.Source {
			if schema == nil {
				return parquet.NewSource(open)
			}
			return parquet.NewSource(open).As(schema)
		})
		return r, errors.Join(err, c.applyTo(r))
	})
}

type parquetWriterConfig struct {
	writerConfig
	Compression    string          `prop:"compressionType" default:"UNCOMPRESSED" choices:"UNCOMPRESSED:NONE|SNAPPY|GZIP|ZSTD:Zstandard|BROTLI|LZ4_RAW" doc:"How pages are compressed."`
	RowGroupSize   processors.Size `prop:"rowGroupSize" default:"64 MB" min:"1 KB" doc:"About how much data, before compression, makes a row group. One is kept in memory while it is written."`
	PageSize       processors.Size `prop:"pageSize" default:"256 KB" min:"1 KB" doc:"About the most data in a page. The pages of all columns together take at most 16 MB."`
	Dictionary     bool            `prop:"enableDictionaryEncoding" default:"true" doc:"Whether to store each distinct value of a column once."`
	DictionarySize processors.Size `prop:"dictionaryPageSize" when:"enableDictionaryEncoding=true" default:"1 MB" min:"1 KB" doc:"How large a column's dictionary may grow before the rest of its row group does without."`
	Version        string          `prop:"writerVersion" default:"PARQUET_1_0" choices:"PARQUET_1_0|PARQUET_2_0" doc:"The version of the pages. Some programs read only the first."`
}

// ParquetWriter returns the type ParquetRecordSetWriter.
func ParquetWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "ParquetRecordSetWriter", Category: writersCategory, Summary: "Writes a Parquet file, with nested and logical types.",
	}, func(c parquetWriterConfig) (*writer, error) {
		return c.writer(parquet.Format{
			Codec: parquet.Codec(c.Compression), RowGroupSize: int64(c.RowGroupSize), PageSize: int64(c.PageSize),
			DictionarySize: int64(c.DictionarySize), NoDictionary: !c.Dictionary, Version2: c.Version == "PARQUET_2_0",
		})
	})
}
