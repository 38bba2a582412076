package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/fields"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
	"github.com/weirflow/weir/processors/recordsets"
)

func TestAnErrorNamesTheRecordOfTheInput(t *testing.T) {
	// Avro has no lines, and XML cannot hold the last text.
	in := written(t, "AvroRecordSetWriter", "", csvFile("k,text\n2,a\n2,a\nx,a\n3,a\n1,\x01\n"))
	const toXML = "properties: {recordWriter: {type: XMLRecordSetWriter}, "
	typed := schemaText("k", `"int"`, "text", `"string"`)
	for typ, settings := range map[*processors.Type]string{
		dedup.Dedup():          toXML + "dedupKey: k}",
		dedup.Exact():          toXML + "field: k}",
		records.Sort():         toXML + "sortKey: k}",
		records.Validate():     toXML + "strictTypeChecking: false, " + typed + "}",
		records.Convert():      toXML + "recordReader: " + service("AvroReader", "onBadRecord: fail-record, "+typed) + "}",
		records.Query():        toXML + "}\ndynamic: {q: \"SELECT * FROM FLOWFILE WHERE k = '1'\"}",
		recordsets.Partition(): toXML + "}\ndynamic: {k: /k}",
		recordsets.Split():     toXML + "recordsPerSplit: 2}",
		fields.Lookup(): toXML + "routingStrategy: route-to-matched-unmatched, " +
			"lookupService: {type: SimpleKeyValueLookupService, dynamic: {'1': one, '2': two}}}\ndynamic: {key: /k}",
	} {
		check(t, proctest.New(t, typ, settings).Run(in), in, "!record 5, column text")
	}
}

func TestDedupCountsOnlyTheGoodRecords(t *testing.T) {
	var rows strings.Builder
	for i := range 9000 {
		if i < 5000 {
			fmt.Fprintf(&rows, "bad,%0200d\n", i)
		} else {
			fmt.Fprintf(&rows, "%d,%0200d\n", i%2, i)
		}
	}
	in := written(t, "AvroRecordSetWriter", "", csvFile("k,text\n"+rows.String()))
	result := run(t, dedup.Dedup(), "dedupKey: k, keep: last, "+sifting("AvroReader", schemaText("k", `"int"`, "text", `"string"`)), in)
	want := fmt.Sprintf("{\"k\":0,\"text\":\"%0200d\"}\n{\"k\":1,\"text\":\"%0200d\"}\n", 8998, 8999)
	if got := result.One(t, processors.Success); got.Content != want || got.Attributes[flowfile.Failure] != "" {
		t.Errorf("got %q", got.Content)
	}
}
