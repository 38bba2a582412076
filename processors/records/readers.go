package records

import (
	"errors"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/flowfile/record/csv"
	"github.com/weirflow/weir/flowfile/record/xml"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/dialect"
)

const readersCategory = "Readers"

// A reader is a processors.RecordReader that only needs to be told the schema, which is nil if none is set.
type reader struct {
	schema *schemaSource
	source func(record.Opener, *record.Schema) record.Source
	maxBad int
}

func (c registryConfig) newReader(strategy string, text expr.Template, source func(record.Opener, *record.Schema) record.Source) (*reader, error) {
	schema, err := c.schemaSource(strategy, text)
	return &reader{schema: schema, source: source}, err
}

func (r *reader) Source(open record.Opener, f *flowfile.FlowFile) (record.Source, error) {
	schema, err := r.schema.get(f)
	return r.source(open, schema), err
}

// MaxBadRecords implements processors.SiftingReader.
func (r *reader) MaxBadRecords() int { return r.maxBad }

// siftConfig holds the properties of a reader whose records are a record.Sifter.
type siftConfig struct {
	OnBad  string `prop:"onBadRecord" default:"fail-flowfile" choices:"fail-flowfile:Fail the FlowFile|fail-record:Fail Only the Record" doc:"What goes to failure when a record cannot be read. With fail-record, the other records go on."`
	MaxBad int    `prop:"maxBadRecords" when:"onBadRecord=fail-record" default:"10000" min:"1" doc:"With more bad records than this, the FlowFile fails as a whole. At most 1,000,000."`
}

func (c siftConfig) sifts() bool { return c.OnBad == "fail-record" }

func (c siftConfig) applyTo(r *reader) error {
	if c.sifts() {
		r.maxBad = c.MaxBad
	}
	// The reasons are attributes, which stay in memory until the commit.
	if c.MaxBad > 1_000_000 {
		return processors.Invalid("maxBadRecords", "it can be at most 1,000,000")
	}
	return nil
}

func (c siftConfig) sifting(o record.ReadOptions) record.ReadOptions {
	o.Sift = c.sifts()
	return o
}

// textConfig holds what the readers of text formats have in common.
type textConfig struct {
	registryConfig
	SchemaText    expr.Template      `prop:"schemaText" widget:"code" doc:"An Avro schema for the records. If it is set, it is used."`
	InferDecimals bool               `prop:"inferDecimals" when:"schemaText=" default:"false" doc:"Whether to infer decimals for all fractions, so that sums of money are exact."`
	CharacterSet  processors.Charset `prop:"characterSet" aka:"csvutils-character-set" doc:"The input's encoding, if it is not UTF-8 and has no byte order mark."`
	timeConfig
}

func (c textConfig) options(schema *record.Schema) record.ReadOptions {
	return record.ReadOptions{Schema: schema, InferDecimals: c.InferDecimals, Times: c.times()}
}

func (c textConfig) reader(strategy string, source func(record.Opener, *record.Schema) record.Source) (*reader, error) {
	r, err := c.newReader(strategy, c.SchemaText, source)
	if c.InferDecimals && (c.SchemaText.String() != "" || strategy != "infer-schema") {
		err = errors.Join(err, processors.Invalid("inferDecimals", "it applies only where the schema is inferred"))
	}
	return r, err
}

type inferStrategy struct {
	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"infer-schema" choices:"infer-schema:Infer Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. schema-text-property takes it from the attribute avro.schema."`
}

type csvReaderConfig struct {
	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"infer-schema" choices:"infer-schema:Infer Schema|csv-header-derived:Use String Fields From Header|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. csv-header-derived makes every column text, and schema-text-property takes the attribute avro.schema."`
	textConfig
	dialect.Marks
	HasHeader    bool   `prop:"treatFirstLineAsHeader" aka:"Skip Header Line" default:"true" doc:"Whether there is a header. Without one, columns are column_1, column_2 and so on, or the schema's fields in order."`
	IgnoreHeader bool   `prop:"ignoreCsvHeaderColumnNames" aka:"ignore-csv-header" when:"treatFirstLineAsHeader=true" default:"false" doc:"Whether to match the schema's fields by position, not by the header's names."`
	TrimFields   bool   `prop:"trimFields" default:"true" doc:"Whether to trim spaces around unquoted cells."`
	NullString   string `prop:"nullString" doc:"An unquoted text that means null, as an empty cell always does."`
	siftConfig
}

// CSVReader returns the type CSVReader.
func CSVReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "CSVReader", Category: readersCategory, Summary: "Reads comma-separated values and their relatives.",
	}, func(c csvReaderConfig) (*reader, error) {
		r, err := c.reader(c.Strategy, func(open record.Opener, schema *record.Schema) record.Source {
			return csv.NewSource(open, csv.ReadOptions{
				ReadOptions: c.sifting(c.options(schema)), Separator: string(c.Separator), Quote: byte(c.Quote), Escape: byte(c.Escape),
				Comment: byte(c.Comment), NoHeader: !c.HasHeader, IgnoreHeader: c.IgnoreHeader, KeepSpaces: !c.TrimFields,
				AllText: c.Strategy == "csv-header-derived", NullString: c.NullString, Encoding: c.CharacterSet.Encoding,
			})
		})
		if c.IgnoreHeader && c.SchemaText.String() == "" && c.Strategy != textProperty && c.Strategy != nameProperty {
			err = errors.Join(err, processors.Invalid("ignoreCsvHeaderColumnNames", "it needs a schema to name the columns"))
		}
		return r, errors.Join(err, c.Check(), c.applyTo(r))
	})
}

type xmlReaderConfig struct {
	inferStrategy
	textConfig
	AsArray         bool   `prop:"expectRecordsAsArray" aka:"record_format" default:"true" doc:"Whether the root's children are the records. Otherwise the root is the only one."`
	ParseAttributes bool   `prop:"parseXmlAttributes" default:"true" doc:"Whether attributes are fields."`
	AttributePrefix string `prop:"attributePrefix" when:"parseXmlAttributes=true" doc:"Text to put before the name of each attribute."`
	ContentField    string `prop:"fieldNameForContent" aka:"content_field_name" default:"value" doc:"The field for the text of an element that also has attributes or children."`
	siftConfig
}

// XMLReader returns the type XMLReader.
func XMLReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "XMLReader", Category: readersCategory, Summary: "Reads the children of an XML document's root as records.",
	}, func(c xmlReaderConfig) (*reader, error) {
		r, err := c.reader(c.Strategy, func(open record.Opener, schema *record.Schema) record.Source {
			return xml.NewSource(open, xml.ReadOptions{
				ReadOptions: c.sifting(c.options(schema)), RootIsRecord: !c.AsArray, IgnoreAttributes: !c.ParseAttributes,
				AttributePrefix: c.AttributePrefix, ContentField: c.ContentField, Encoding: c.CharacterSet.Encoding,
			})
		})
		return r, errors.Join(err, c.applyTo(r))
	})
}

type avroReaderConfig struct {
	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"embedded-avro-schema" choices:"embedded-avro-schema:Use Embedded Avro Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. schema-text-property takes it from the attribute avro.schema."`
	registryConfig
	SchemaText expr.Template `prop:"schemaText" widget:"code" doc:"An Avro schema to give the records, matched to the file's own by name. Content without a schema of its own must have been written with this one."`
	siftConfig
}

// AvroReader returns the type AvroReader.
func AvroReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "AvroReader", Category: readersCategory, Summary: "Reads Avro files with null, deflate, snappy or zstd blocks, or bare records with a given schema.",
	}, func(c avroReaderConfig) (*reader, error) {
		r, err := c.newReader(c.Strategy, c.SchemaText, func(open record.Opener, schema *record.Schema) record.Source {
			if schema == nil {
				return avro.NewSource(open)
			}
			return avro.NewSourceOr(open, schema).As(schema)
		})
		return r, errors.Join(err, c.applyTo(r))
	})
}
