package records_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/records"
)

func TestPurchaseQueries(t *testing.T) {
	testdata := func(name string) string {
		content, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(name) == ".json" {
			// The array's bracket is the last byte that is written.
			return strings.TrimSuffix(string(content), "\n")
		}
		return string(content)
	}
	schema := schemaText("purchase_no", `"long"`, "customer_id", `"long"`, "item_id", `["null", "long"]`,
		"item_name", `["null", "string"]`, "price", `["null", "double"]`, "quantity", `["null", "int"]`,
		"total_price", `["null", "double"]`, "avg_price", `["null", "double"]`, "total_quantity", `["null", "int"]`)
	avro := run(t, records.Convert(), "recordReader: "+service("CSVReader", schema)+", recordWriter: {type: AvroRecordSetWriter}",
		csvFile(testdata("purchases.csv"))).One(t, processors.Success)
	totals := schema + `, returnColumns: [purchase_no, customer_id, {column: price * quantity, function: SUM, alias: total_price}],
		groupFilters: [{column: total_price, operator: ">", value: 100}], orderBy: [total_price]`

	for want, properties := range map[string]string{
		"all.json": "outputFormat: JSON, " + schema,
		"groups.csv": "outputFormat: CSV, " + schema + `, returnColumns: [purchase_no, customer_id,
			{column: price, function: AVG, alias: avg_price}, {column: quantity, function: SUM, alias: total_quantity}],
			rowFilters: [{column: quantity, operator: ">", value: 0}],
			groupFilters: [{column: quantity, function: SUM, operator: ">", value: 0}], orderBy: [total_quantity, purchase_no]`,
		"totals.xml":   "outputFormat: XML, " + totals,
		"inferred.csv": "outputFormat: CSV",
		"inferred.json": `outputFormat: JSON, returnColumns: [customer_id, purchase_no],
			rowFilters: [{column: price, operator: ">", value: 7}], orderBy: [quantity, price], limit: 4`,
	} {
		t.Run(want, func(t *testing.T) { check(t, run(t, records.Aggregate(), properties, avro), avro, testdata(want)) })
	}
	t.Run("totals as Avro", func(t *testing.T) {
		result := run(t, records.Aggregate(), totals, avro).One(t, processors.Success)
		if result.Attributes["record.count"] != "2" {
			t.Errorf("the attributes are %v", result.Attributes)
		}
		check(t, run(t, records.Convert(), "recordReader: {type: AvroReader}, recordWriter: "+service("XMLRecordSetWriter", "prettyPrintXml: true"), result),
			result, testdata("totals.xml"))
	})
}
