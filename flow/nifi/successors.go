package nifi

import (
	"strconv"

	"github.com/weirflow/weir/processors"
)

// successors are the rules for types that NiFi has removed or renamed.
func successors() map[string]rule {
	kite := func(read func(*draft) *draft) rule {
		return rule{
			successor: "ConvertRecord", relationships: map[string]string{"incompatible": processors.Failure},
			fixed: map[string][]string{"Lines to skip": {"0"}},
			adapt: func(d *draft) {
				withSchema(read(d), d.take("Record schema", "")).set("onBadRecord", "fail-record").set("unformattedDates", "avro")
				d.service("recordWriter", "AvroRecordSetWriter").set("Compression Format", d.take("kite-compression-type", "SNAPPY"))
			},
		}
	}
	return map[string]rule{
		"ConvertAvroToJSON": {successor: "ConvertRecord", adapt: avroToJSON},
		"ConvertJSONToAvro": kite(func(d *draft) *draft { return d.service("recordReader", "JsonTreeReader") }),
		"ConvertCSVToAvro": kite(func(d *draft) *draft {
			return d.service("recordReader", "CSVReader").set("Character Set", d.take("CSV charset", "")).
				set("Value Separator", d.take("CSV delimiter", "")).set("Quote Character", d.take("CSV quote character", "")).
				set("Escape Character", d.take("CSV escape character", "")).set("Trim Fields", "false").
				set("Treat First Line as Header", d.take("Use CSV header line", ""))
		}),
		"SplitAvro": {
			successor: "SplitRecord", relationships: map[string]string{"split": "splits"},
			fixed: map[string][]string{"Split Strategy": {"Record"}}, adapt: splitAvro,
		},
		"ConvertExcelToCSVProcessor": {successor: "ConvertRecord", adapt: excelToCSV},
		"Base64EncodeContent":        {successor: "EncodeContent", adapt: mailLines},
		"HashContent": {successor: "CryptographicHashContent", adapt: func(d *draft) {
			d.set("Hash Algorithm", d.take("Hash Algorithm", "MD5")).set("attributeName", d.take("Hash Attribute Name", "hash.value"))
		}},
	}
}

func withSchema(service *draft, schema string) *draft {
	if schema != "" {
		service.set(strategyKey, fromText).set(schemaTextKey, schema)
	}
	return service
}

func avroToJSON(d *draft) {
	withSchema(d.service("recordReader", "AvroReader"), d.take("Avro schema", ""))
	writer, wraps := d.service("recordWriter", "JsonRecordSetWriter").set("unformattedDates", "avro"), d.take("Wrap Single Record", "false")
	if d.take("JSON container options", "") == "none" {
		writer.set("Output Grouping", "output-oneline")
	} else {
		writer.set("wrapSingleRecord", wraps)
	}
}

func splitAvro(d *draft) {
	d.set("Records Per Split", d.take("Output Size", "1")).service("recordReader", "AvroReader")
	writer, bare := d.service("recordWriter", "AvroRecordSetWriter"), "no-schema"
	if d.take("Transfer Metadata", "true") == "true" {
		bare = "full-schema-attribute"
		d.entry.note("Transfer Metadata is true, but of the file's header only the schema is passed on")
	}
	if d.take("Output Strategy", "") == "Bare Record" {
		writer.set("Schema Write Strategy", bare)
	}
}

func excelToCSV(d *draft) {
	d.entry.note("Format Cell Values is %.60s, but cells are neither raw nor formatted: dates are written in ISO 8601, and truth values as true and false",
		d.take("excel-format-values", "false"))
	d.set("sheets", "apart").take("excel-format-booleans", "")
	reader := d.service("recordReader", "ExcelReader").set(strategyKey, "infer-schema").set("Required Sheets", d.take("extract-sheets", ""))
	if skipped := d.take("excel-extract-first-row", "0"); skipped != "0" {
		if n, err := strconv.Atoi(skipped); err == nil {
			reader.set("Starting Row", strconv.Itoa(n+1))
		} else {
			d.entry.note("Number of Rows to Skip is %.60q, and is not honoured", skipped)
		}
	}
	// A sheet's own header is its first row, and none is added to it.
	writer := d.service("recordWriter", "CSVRecordSetWriter").set("Include Header Line", "false").set("unformattedDates", "iso")
	writer.set("Quote Mode", d.take("Quote Mode", "NONE"))
	d.take("Include Header Line", "")
	for _, key := range []string{
		"CSV Format", "Value Separator", "Quote Character", "Escape Character", "Comment Marker", "Null String", "Trim Fields", "Record Separator",
		"Include Trailing Delimiter",
	} {
		writer.set(key, d.take(key, ""))
	}
}
