package records

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/excel"
	"github.com/weirflow/weir/processors"
)

const (
	headerStrategy = "Use Starting Row"
	lastRow        = 1 << 20
)

type excelReaderConfig struct {
	Strategy string `prop:"schemaAccessStrategy" default:"Use Starting Row" choices:"Use Starting Row|infer-schema:Infer Schema|schema-name:Use 'Schema Name' Property|schema-text-property:Use 'Schema Text' Property" doc:"Use Starting Row takes the names of the columns from a header. The others expect none: infer-schema names them column_0, column_1 and so on, and a schema's fields are the columns in order."`
	registryConfig
	SchemaText    expr.Template     `prop:"schemaText" widget:"code" doc:"An Avro schema for the records. If it is set, it is used."`
	InferDecimals bool              `prop:"inferDecimals" when:"schemaText=" default:"false" doc:"Whether to infer decimals for all fractions, so that sums of money are exact."`
	Sheets        expr.Template     `prop:"requiredSheets" doc:"The sheets to read, separated by commas. Without it, all that are not hidden."`
	StartingRow   expr.Template     `prop:"startingRow" doc:"The number of the header's row, or without a header of the first record's. Without it, titles above the header are passed over."`
	ErrorCells    string            `prop:"errorCells" default:"text" choices:"text:Keep As Text|empty:Read As Null|fail:Fail" doc:"What becomes of a cell that shows an error, such as #DIV/0!."`
	Protection    string            `prop:"protectionType" default:"UNPROTECTED" choices:"UNPROTECTED:Unprotected|PASSWORD:Password Protected" doc:"Whether a password must be set."`
	Password      processors.Secret `prop:"password" doc:"Opens an encrypted workbook. If it is set, it is used."`
	timeConfig
	siftConfig
}

// ExcelReader returns the type ExcelReader.
func ExcelReader() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "ExcelReader", Category: readersCategory, Summary: "Reads the rows of the sheets in an .xlsx workbook.",
	}, func(c excelReaderConfig) (*excelReader, error) {
		schema, err := c.schemaSource(c.Strategy, c.SchemaText)
		if c.InferDecimals && (c.SchemaText.String() != "" || c.Strategy == textProperty || c.Strategy == nameProperty) {
			err = errors.Join(err, processors.Invalid("inferDecimals", "it applies only where the schema is inferred"))
		}
		if c.Protection == "PASSWORD" && c.Password.Reveal() == "" {
			err = errors.Join(err, processors.Invalid("password", "the protectionType needs one"))
		}
		if _, problem := c.startingRow(nil); problem != nil && c.StartingRow.Constant() {
			err = errors.Join(err, processors.Invalid("startingRow", "%v", problem))
		}
		r := &excelReader{reader{schema: schema}, c}
		return r, errors.Join(err, c.applyTo(&r.reader))
	})
}

// startingRow returns 0 if none is set.
func (c excelReaderConfig) startingRow(f *flowfile.FlowFile) (int64, error) {
	if c.StartingRow.String() == "" {
		return 0, nil
	}
	text, err := c.StartingRow.Eval(f)
	if err != nil {
		return 0, err
	}
	row, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || row < 1 || row > lastRow {
		return 0, fmt.Errorf("%q is not the number of a row; they go from 1 to %d", text, lastRow)
	}
	return row, nil
}

type excelReader struct {
	reader
	config excelReaderConfig
}

func (r *excelReader) Source(open record.Opener, f *flowfile.FlowFile) (record.Source, error) {
	options, err := r.options(f)
	return excel.NewSource(open, options), err
}

func (r *excelReader) options(f *flowfile.FlowFile) (excel.ReadOptions, error) {
	c := r.config
	options := excel.ReadOptions{
		ReadOptions: c.sifting(record.ReadOptions{InferDecimals: c.InferDecimals, Times: c.times()}),
		NoHeader:    c.Strategy != headerStrategy, Password: c.Password.Reveal(),
		ErrorCells: map[string]excel.ErrorCells{"empty": excel.ErrorsAsNull, "fail": excel.ErrorsFail}[c.ErrorCells],
	}
	sheets, err := c.Sheets.Eval(f)
	if err != nil {
		return options, fmt.Errorf("requiredSheets: %w", err)
	}
	for name := range strings.SplitSeq(sheets, ",") {
		if name = strings.TrimSpace(name); name != "" {
			options.Sheets = append(options.Sheets, name)
		}
	}
	if options.StartingRow, err = c.startingRow(f); err != nil {
		return options, fmt.Errorf("startingRow: %w", err)
	}
	options.Schema, err = r.schema.get(f)
	return options, err
}

type excelWriterConfig struct {
	writerConfig
	Sheet         string `prop:"sheetName" default:"Sheet1" doc:"The name of the workbook's one sheet."`
	IncludeHeader bool   `prop:"includeHeaderLine" default:"true" doc:"Whether to write a header."`
}

// ExcelWriter returns the type ExcelRecordSetWriter.
func ExcelWriter() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "ExcelRecordSetWriter", Category: writersCategory, Summary: "Writes an .xlsx workbook in which text stays text and no number is rounded.",
	}, func(c excelWriterConfig) (*writer, error) {
		format := excel.Format{Sheet: c.Sheet, NoHeader: !c.IncludeHeader}
		if err := format.Check(); err != nil {
			return nil, processors.Invalid("sheetName", "%v", err)
		}
		return c.writer(format)
	})
}
