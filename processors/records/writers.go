package records

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/flowfile/record/csv"
	"github.com/weirflow/weir/flowfile/record/json"
	"github.com/weirflow/weir/flowfile/record/xml"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/dialect"
)

const writersCategory = "Writers"

// A writer is a processors.RecordWriter with one format.
type writer struct {
	schema *schemaSource
	format record.Format
	// writes is the schemaWriteStrategy.
	writes string
}

func (w *writer) Format(f *flowfile.FlowFile) (record.Format, *record.Schema, error) {
	schema, err := w.schema.get(f)
	return w.format, schema, err
}

// SchemaAttributes implements processors.SchemaWriter.
func (w *writer) SchemaAttributes(schema *record.Schema) (map[string]string, error) {
	switch {
	case w.writes == "full-schema-attribute":
		text, err := avro.LegalText(schema)
		return map[string]string{textAttribute: text}, err
	case w.writes != nameProperty:
		return nil, nil
	case schema.Name == "":
		return nil, errors.New("the writer is to set schema.name, but the schema comes from no registry; change its schemaAccessStrategy or schemaWriteStrategy")
	}
	return map[string]string{nameAttribute: schema.Name}, nil
}

type inheritStrategy struct {
	Strategy string `prop:"schemaAccessStrategy" when:"schemaText=" default:"inherit-record-schema" choices:"inherit-record-schema:Inherit Record Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Where the schema comes from if schemaText is not set. schema-text-property takes it from the attribute avro.schema."`
	registryConfig
}

func (c inheritStrategy) newWriter(text expr.Template, format record.Format, writes string) (*writer, error) {
	schema, err := c.schemaSource(c.Strategy, text)
	return &writer{schema, format, writes}, err
}

// writerConfig holds what all writers but Avro's have in common.
type writerConfig struct {
	inheritStrategy
	SchemaText expr.Template `prop:"schemaText" widget:"code" doc:"An Avro schema for the output, matched to the records by name. If it is set, it is used."`
	Writes     string        `prop:"schemaWriteStrategy" default:"no-schema" choices:"no-schema:Do Not Write Schema|schema-name:Set 'schema.name' Attribute|full-schema-attribute:Set 'avro.schema' Attribute" doc:"Which attribute, if any, tells the output's schema."`
}

func (c writerConfig) writer(format record.Format) (*writer, error) {
	return c.newWriter(c.SchemaText, format, c.Writes)
}

type nullsConfig struct {
	Suppress string `prop:"suppressNullValues" aka:"suppress-nulls" default:"never-suppress" choices:"never-suppress:Never Suppress|always-suppress:Always Suppress|suppress-missing:Suppress Missing Values" doc:"Which fields without a value to leave out. suppress-missing leaves out only those that the input did not have."`
}

func (c nullsConfig) omits() (null, missing bool) {
	return c.Suppress == "always-suppress", c.Suppress == "suppress-missing"
}

type csvWriterConfig struct {
	writerConfig
	Separator       dialect.Mark       `prop:"valueSeparator" default:"," doc:"What separates cells."`
	RecordSeparator dialect.Mark       `prop:"recordSeparator" default:"\\n" doc:"What ends a row."`
	Quote           dialect.Character  `prop:"quoteCharacter" default:"\"" doc:"What quotes a cell."`
	QuoteMode       string             `prop:"quoteMode" default:"MINIMAL" choices:"MINIMAL:Quote Minimal|ALL:Quote All Values|NON_NUMERIC:Quote Non-Numeric Values|NONE:Do Not Quote Values" doc:"Which cells to quote. With NONE, a cell that needs quotes is escaped, or else a failure."`
	Escape          dialect.Character  `prop:"escapeCharacter" doc:"What a reader takes to make the next character ordinary, such as a backslash. It is doubled in a cell."`
	Trim            bool               `prop:"trimFields" default:"false" doc:"Whether to drop the white space around text."`
	IncludeHeader   bool               `prop:"includeHeaderLine" default:"true" doc:"Whether to write a header."`
	NullString      string             `prop:"nullString" doc:"What to write for null. Without it, an empty cell."`
	EscapeFormulas  bool               `prop:"escapeFormulas" default:"false" doc:"Whether to put an apostrophe before text that a spreadsheet would run as a formula."`
	CharacterSet    processors.Charset `prop:"characterSet" aka:"csvutils-character-set" default:"UTF-8" doc:"The output's encoding. A character that it lacks is a failure."`
	timeConfig
}

// CSVWriter returns the type CSVRecordSetWriter.
func CSVWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "CSVRecordSetWriter", Category: writersCategory, Summary: "Writes comma-separated values, with anything nested as JSON in its cell.",
	}, func(c csvWriterConfig) (*writer, error) {
		w, err := c.writer(csv.Format{
			Separator: string(c.Separator), RecordSeparator: string(c.RecordSeparator), Quote: byte(c.Quote), Escape: byte(c.Escape), Trim: c.Trim,
			Quoting:  map[string]csv.Quoting{"ALL": csv.QuoteAll, "NON_NUMERIC": csv.QuoteNonNumeric, "NONE": csv.QuoteNone}[c.QuoteMode],
			NoHeader: !c.IncludeHeader, NullString: c.NullString, EscapeFormulas: c.EscapeFormulas,
			Times: c.times(), Encoding: c.CharacterSet.Encoding,
		})
		if strings.Contains(c.NullString, string(c.Separator)) || strings.ContainsAny(c.NullString, "\r\n"+string(rune(c.Quote))) {
			err = errors.Join(err, processors.Invalid("nullString", "it cannot contain the separator, a quote or a line break"))
		}
		if strings.Contains(string(c.RecordSeparator), string(c.Separator)) || strings.ContainsRune(string(c.RecordSeparator), rune(c.Quote)) {
			err = errors.Join(err, processors.Invalid("recordSeparator", "it cannot contain the valueSeparator or the quote character"))
		}
		return w, errors.Join(err, dialect.Marks{Separator: c.Separator, Quote: c.Quote, Escape: c.Escape}.Check())
	})
}

type jsonWriterConfig struct {
	writerConfig
	Grouping string `prop:"outputGrouping" default:"output-array" choices:"output-array:Array|output-oneline:One Line Per Object" doc:"Whether to write one array, or one object per line."`
	Pretty   bool   `prop:"prettyPrintJson" when:"outputGrouping=output-array" default:"false" doc:"Whether to indent."`
	Wrap     bool   `prop:"wrapSingleRecord" when:"outputGrouping=output-array" default:"true" doc:"Whether a lone record is put in an array too. Otherwise it is written as an object, and no record as an empty one."`
	Newline  bool   `prop:"finalNewline" when:"outputGrouping=output-oneline" default:"true" doc:"Whether the last line ends in a line break too. In NiFi it does not."`
	nullsConfig
	timeConfig
}

// JSONWriter returns the type JsonRecordSetWriter.
func JSONWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "JsonRecordSetWriter", Category: writersCategory, Summary: "Writes a JSON array, or one object per line.",
	}, func(c jsonWriterConfig) (*writer, error) {
		format := json.Format{
			Lines: c.Grouping == "output-oneline", Unterminated: !c.Newline, Unwrapped: !c.Wrap,
			JSONStyle: record.JSONStyle{Pretty: c.Pretty, Times: c.times()},
		}
		if format.OmitNull, format.OmitMissing = c.omits(); format.Lines && format.Pretty {
			return nil, processors.Invalid("prettyPrintJson", "one line per object cannot be indented; change one of the two")
		}
		return c.writer(format)
	})
}

type xmlWriterConfig struct {
	writerConfig
	Root            string `prop:"nameOfRootTag" aka:"root_tag_name" default:"root" doc:"The element around all records."`
	Record          string `prop:"nameOfRecordTag" aka:"record_tag_name" default:"record" doc:"The element around each record."`
	Pretty          bool   `prop:"prettyPrintXml" default:"false" doc:"Whether to indent."`
	OmitDeclaration bool   `prop:"omitXmlDeclaration" default:"false" doc:"Whether to leave out the XML declaration."`
	nullsConfig
	timeConfig
}

// XMLWriter returns the type XMLRecordSetWriter.
func XMLWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "XMLRecordSetWriter", Category: writersCategory, Summary: "Writes XML in UTF-8, with an array as a repeated element.",
	}, func(c xmlWriterConfig) (*writer, error) {
		format := xml.Format{Root: c.Root, Record: c.Record, Pretty: c.Pretty, OmitDeclaration: c.OmitDeclaration, Times: c.times()}
		format.OmitNull, format.OmitMissing = c.omits()
		return c.writer(format)
	})
}

type avroWriterConfig struct {
	inheritStrategy
	SchemaText  expr.Template `prop:"schemaText" widget:"code" doc:"An Avro schema for the output, matched to the records by name. If it is set, it is used."`
	Writes      string        `prop:"schemaWriteStrategy" default:"avro-embedded" choices:"avro-embedded:Embed Avro Schema|no-schema:Do Not Write Schema|schema-name:Set 'schema.name' Attribute|full-schema-attribute:Set 'avro.schema' Attribute" doc:"Where the schema goes. Unless it is embedded, the content is bare records, which only that schema can read."`
	Compression string        `prop:"compressionFormat" when:"schemaWriteStrategy=avro-embedded" default:"NONE" choices:"NONE:null|DEFLATE|SNAPPY|ZSTD:Zstandard" doc:"How blocks are compressed."`
}

// AvroWriter returns the type AvroRecordSetWriter.
func AvroWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "AvroRecordSetWriter", Category: writersCategory, Summary: "Writes an Avro file that embeds its schema, or bare Avro records.",
	}, func(c avroWriterConfig) (*writer, error) {
		codecs := map[string]avro.Codec{"NONE": avro.Null, "DEFLATE": avro.Deflate, "SNAPPY": avro.Snappy, "ZSTD": avro.Zstandard}
		format := avro.Format{Codec: codecs[c.Compression], Bare: c.Writes != "avro-embedded"}
		if format.Bare && format.Codec != avro.Null {
			return nil, processors.Invalid("compressionFormat", "only a file that embeds its schema can be compressed")
		}
		return c.newWriter(c.SchemaText, format, c.Writes)
	})
}
