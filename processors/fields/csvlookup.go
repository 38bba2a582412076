package fields

import (
	"cmp"

	"github.com/weirflow/weir/flowfile/record/csv"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/dialect"
)

const csvLookupDoc = "The file has a header, and every cell is text, or null if it is empty. It is held in memory, may have up to 1 GB, " +
	"and is read again when it changes: write the new one beside it and rename it. While it is missing or faulty, FlowFiles wait."

type csvLookupConfig struct {
	File             string `prop:"csvFile,required" doc:"The path of the file."`
	KeyColumn        string `prop:"lookupKeyColumn,required" doc:"The column with the keys, of which none may be empty."`
	IgnoreDuplicates bool   `prop:"ignoreDuplicates" default:"true" doc:"Whether the last row with a key counts, with a warning. Otherwise a repeated key is a fault."`
	Format           string `prop:"csvFormat" default:"default" choices:"default:Default Format|custom:Custom Format|rfc-4180:RFC 4180|excel:Microsoft Excel|tdf:Tab-Delimited" doc:"Other defaults for valueSeparator and trimFields: commas and no trimming for rfc-4180 and excel, and tabs for tdf."`
	dialect.Marks
	TrimFields   *bool              `prop:"trimFields" doc:"Whether to trim spaces around unquoted cells. It is on unless csvFormat says otherwise."`
	CharacterSet processors.Charset `prop:"characterSet" aka:"csvutils-character-set" doc:"The file's encoding, if it is not UTF-8 and has no byte order mark."`
}

// service gives whole records if valueColumn is empty.
func (c csvLookupConfig) service(valueColumn string) (*csvFile, error) {
	trims := true
	switch c.Format {
	case "rfc-4180", "excel":
		c.Separator, trims = cmp.Or(c.Separator, ","), false
	case "tdf":
		c.Separator = cmp.Or(c.Separator, "\t")
	}
	if c.TrimFields != nil {
		trims = *c.TrimFields
	}
	return &csvFile{
		path: c.File, keyColumn: c.KeyColumn, valueColumn: valueColumn, ignoreDuplicates: c.IgnoreDuplicates,
		options: csv.ReadOptions{
			Separator: string(c.Separator), Quote: byte(c.Quote), Escape: byte(c.Escape), Comment: byte(c.Comment),
			KeepSpaces: !trims, AllText: true, Encoding: c.CharacterSet.Encoding,
		},
	}, c.Check()
}

// CSVRecordLookup returns the type CSVRecordLookupService.
func CSVRecordLookup() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "CSVRecordLookupService", Category: lookupsCategory, Doc: csvLookupDoc,
		Summary: "Looks a key up in a CSV file, and gives the rest of its row as a record.",
	}, func(c csvLookupConfig) (*csvFile, error) { return c.service("") })
}

type csvValueConfig struct {
	csvLookupConfig
	ValueColumn string `prop:"lookupValueColumn,required" doc:"The column with the values."`
}

// CSVValueLookup returns the type SimpleCsvFileLookupService.
func CSVValueLookup() *processors.Type {
	return processors.DefineService(processors.Spec{
		Type: "SimpleCsvFileLookupService", Category: lookupsCategory, Doc: csvLookupDoc,
		Summary: "Looks a key up in a CSV file, and gives one cell of its row.",
	}, func(c csvValueConfig) (*csvFile, error) { return c.service(c.ValueColumn) })
}
