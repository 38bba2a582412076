package records

import (
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/parquet"
	"github.com/weirflow/weir/processors"
)

type parquetReaderConfig struct {
	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"embedded-schema" choices:"embedded-schema:Use Embedded Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. schema-text-property takes it from the attribute avro.schema."`
	registryConfig
	SchemaText expr.Template `prop:"schemaText" widget:"code" doc:"An Avro schema to give the records, matched to the file's own by name."`
}

// ParquetReader returns the type ParquetReader.
func ParquetReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "ParquetReader", Category: readersCategory, Summary: "Reads Parquet files, with their nested and logical types.",
	}, func(c parquetReaderConfig) (*reader, error) {
		return c.newReader(c.Strategy, c.SchemaText, func(open record.Opener, schema *record.Schema) record.Source {
			if schema == nil {
				return parquet.NewSource(open)
			}
			return parquet.NewSource(open).As(schema)
		})
	})
}

type parquetWriterConfig struct {
	writerConfig
	Compression  string          `prop:"compressionType" default:"UNCOMPRESSED" choices:"UNCOMPRESSED:NONE|SNAPPY|GZIP|ZSTD:Zstandard|BROTLI|LZ4_RAW" doc:"How pages are compressed."`
	RowGroupSize processors.Size `prop:"rowGroupSize" default:"64 MB" min:"1 KB" doc:"About how much data, before compression, makes a row group. One is kept in memory while it is written."`
}

// ParquetWriter returns the type ParquetRecordSetWriter.
func ParquetWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "ParquetRecordSetWriter", Category: writersCategory, Summary: "Writes a Parquet file, with nested and logical types.",
	}, func(c parquetWriterConfig) (*writer, error) {
		return c.writer(parquet.Format{Codec: parquet.Codec(c.Compression), RowGroupSize: int64(c.RowGroupSize)})
	})
}
