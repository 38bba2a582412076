package nifi

import (
	"maps"
	"slices"
	"strings"
)

const (
	strategyKey   = "Schema Access Strategy"
	schemaTextKey = "Schema Text"
	fromText      = "schema-text-property"
	fromRegistry  = "schema-name"
)

// recordRules are for the record processors, readers and writers, whose defaults in Weir are friendlier than NiFi's.
func recordRules() map[string]rule {
	caches := []string{
		"schema-cache", "schema-inference-cache", "cache-size", "encoder-pool-size", "Fast Reader Enabled", "Max String Length",
		"csv-reader-csv-parser|CSV Parser", "CSV Writer", "schema-protocol-version",
	}
	text := func(defaults map[string]string) map[string]string {
		all := map[string]string{"unformattedDates": "milliseconds"}
		maps.Copy(all, defaults)
		return all
	}
	marks := []string{"valueSeparator", "quoteCharacter", "escapeCharacter", "commentMarker"}
	csvFile := rule{tuning: []string{"Quote Mode"}, adapt: func(d *draft) {
		if d.get("CSV Format", "") != "custom" {
			d.set("Value Separator", "").set("Quote Character", "").set("Escape Character", "").set("Comment Marker", "").set("Trim Fields", "")
		}
	}}
	return map[string]rule{
		"QueryRecord":  {hasQueries: true, tuning: []string{"cache-schema"}, perFlowFile: []string{"defaultDecimalPrecision", "defaultDecimalScale"}},
		"LookupRecord": {tuning: []string{"record-path-lookup-miss-result-cache-size|Cache Size"}},
		"MergeRecord":  {literal: []string{"correlationAttributeName"}},
		"DeduplicateRecord": {adapt: func(d *draft) {
			if d.get("Deduplication Strategy", "single") == "single" {
				d.set("distributed-map-cache|Distributed Map Cache Client", "")
			}
		}},
		"ValidateRecord": {perFlowFile: []string{"maximumValidationDetailsLength"}, adapt: func(d *draft) {
			// Its name for this strategy is not that of the readers.
			d.set(strategyKey, strings.Replace(d.get(strategyKey, "reader-schema"), fromRegistry+"-property", fromRegistry, 1))
			schemaAccess(d)
		}},

		"AvroSchemaRegistry":         {tuning: []string{"avro-reg-validated-field-names|Validate Field Names", "Validation Strategy"}, literal: []string{dynamic}},
		"CSVRecordLookupService":     csvFile,
		"SimpleCsvFileLookupService": csvFile,

		"AvroReader":     {tuning: caches, adapt: schemaAccess},
		"JsonPathReader": {tuning: caches, defaults: text(nil), literal: []string{dynamic}, adapt: schemaAccess},
		"ParquetReader":  {tuning: caches, fixed: map[string][]string{"avro-read-compatibility": {"true"}, "Avro Add List Element Records": {"true"}}},
		"CSVReader": {
			tuning: caches, perFlowFile: marks, literal: []string{"nullString"}, adapt: csvReader,
			defaults: text(map[string]string{"valueSeparator": ",", "escapeCharacter": `\`, "treatFirstLineAsHeader": "false"}),
			fixed: map[string][]string{
				"Record Separator": {`\n`, `\r\n`, `\r`, "\n", "\r\n"}, "Trim double quote": {"true"},
				"csvutils-allow-duplicate-header-names|Allow Duplicate Header Names": {"true"},
			},
		},
		"JsonTreeReader": {
			tuning: caches, defaults: text(nil), fixed: map[string][]string{"Allow Comments": {"false"}, "Parsing Strategy": {"STANDARD"}},
			adapt: func(d *draft) {
				if schemaAccess(d); d.get("Starting Field Strategy", "") != "NESTED_FIELD" {
					d.set("Starting Field Name", "").set("Schema Application Strategy", "")
				}
			},
		},
		"XMLReader": {
			tuning: caches, defaults: text(map[string]string{"expectRecordsAsArray": "false"}), adapt: schemaAccess,
			perFlowFile: []string{"expectRecordsAsArray", "attributePrefix", "fieldNameForContent"},
		},
		"ExcelReader": {
			tuning: slices.Concat(caches, []string{"Row Evaluation Strategy"}), fixed: map[string][]string{"Input File Type": {"XLSX"}},
			defaults: text(map[string]string{"startingRow": "1"}), adapt: schemaAccess,
		},

		"AvroRecordSetWriter": {tuning: caches, adapt: func(d *draft) {
			if schemaAccess(d); d.get("Schema Write Strategy", "avro-embedded") != "avro-embedded" {
				d.set("Compression Format", "")
			}
		}},
		"CSVRecordSetWriter": {
			tuning: caches, fixed: map[string][]string{"Include Trailing Delimiter": {"false"}}, adapt: csvWriter,
			perFlowFile: marks, literal: []string{"nullString"},
			defaults: text(map[string]string{"escapeCharacter": `\`, "trimFields": "true"}),
		},
		"JsonRecordSetWriter": {
			// A number is written as it was read, which is the same number either way.
			tuning: slices.Concat(caches, []string{"Compression Level", "Allow Scientific Notation"}), defaults: text(nil),
			adapt: func(d *draft) {
				if schemaAccess(d); d.get("Output Grouping", "") == "output-oneline" {
					d.set("finalNewline", "false")
				}
			},
			fixed: map[string][]string{"Compression Format": {"none"}, "Serialized JSON Input Handling": {"ENABLED", "DISABLED"}},
		},
		"ParquetRecordSetWriter": {
			tuning: slices.Concat(caches, []string{"max-padding-size", "enable-validation"}), adapt: schemaAccess,
			fixed:       map[string][]string{"avro-add-list-element-records": {"true", "false"}, "avro-write-old-list-structure": {"true", "false"}},
			perFlowFile: []string{"rowGroupSize", "pageSize", "dictionaryPageSize"},
		},
		"XMLRecordSetWriter": {
			tuning: caches, defaults: text(nil), adapt: xmlWriter,
			fixed: map[string][]string{"array_wrapping|Wrap Elements of Arrays": {"no-wrapping"}, "Character Set": {"UTF-8", "UTF8"}},
		},
	}
}

// schemaAccess drops the settings of the strategies that are not chosen, which NiFi keeps and ignores.
func schemaAccess(d *draft) {
	strategy := d.get(strategyKey, "")
	if strategy == "" && !d.InfersSchemas && d.get("Schema Registry", "") != "" {
		// This was the default until NiFi could infer schemas.
		strategy = fromRegistry
		d.set(strategyKey, strategy)
	}
	if strategy != fromRegistry {
		d.set("Schema Registry", "").set("Schema Name", "").set("Schema Version", "").set("Schema Branch", "")
	}
	if strategy != fromText {
		d.set(schemaTextKey, "")
	}
	if strategy != "schema-reference-reader" {
		d.set("Schema Reference Reader", "")
	}
	if d.get("Schema Write Strategy", "") != "schema-reference-writer" {
		d.set("Schema Reference Writer", "")
	}
}

// csvFormat spells a named format out, and reports whether it is one.
func csvFormat(d *draft) bool {
	format := d.take("CSV Format", "custom")
	if format == "custom" {
		return false
	}
	separator, known := map[string]string{"default": ",", "rfc-4180": ",", "excel": ",", "tdf": `\t`}[format]
	if !known {
		d.entry.note("CSV Format is %.60q, and is not honoured", format)
		return false
	}
	d.set("Value Separator", separator).set("Quote Character", "").set("Comment Marker", "").set("Null String", "").set("Trim Fields", "false")
	if d.blank("Escape Character"); format == "tdf" {
		d.set("Trim Fields", "true")
	}
	return true
}

func csvReader(d *draft) {
	if schemaAccess(d); csvFormat(d) {
		d.set("Record Separator", "")
	}
	if strategy := d.get(strategyKey, ""); strategy == "" || strategy == "infer-schema" || strategy == "csv-header-derived" {
		d.set("Treat First Line as Header|Skip Header Line", "true").set("Ignore CSV Header Column Names|ignore-csv-header", "")
	}
}

func csvWriter(d *draft) {
	if schemaAccess(d); csvFormat(d) {
		d.set("Record Separator", `\r\n`).set("Quote Mode", "")
	}
}

func xmlWriter(d *draft) {
	schemaAccess(d)
	if strings.TrimSpace(d.get("Name of Root Tag|root_tag_name", "")) == "" {
		d.entry.note("Name of Root Tag is not set, but the records are written within <root>")
	}
	if strings.TrimSpace(d.get("Name of Record Tag|record_tag_name", "")) == "" {
		d.entry.note("Name of Record Tag is not set, but each record is <record> and not named after its schema")
	}
}
