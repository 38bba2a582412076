package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

const (
	partSchema = `{"type":"record","name":"part","fields":[{"name":"id","type":"string"},{"name":"n","type":"int"}]}`
	registry   = "schemaRegistry: {type: AvroSchemaRegistry, dynamic: {part: '" + partSchema + "'}}"
	byName     = "schemaAccessStrategy: schema-name, " + registry
)

func withRegistry(t *testing.T, typ *processors.Type, properties string) *proctest.Harness {
	h := proctest.New(t, typ, "properties: {"+properties+"}")
	h.Services = []*processors.Type{records.AvroSchemaRegistry()}
	return h
}

func withAttribute(f proctest.File, name, value string) proctest.File {
	f.Attributes[name] = value
	return f
}

func TestSchemaByName(t *testing.T) {
	const want = "{\"id\":\"7\",\"n\":2}\n"
	for typ, content := range map[string]string{
		"CSVReader": "n,id\n2,7\n", "JsonTreeReader": `{"n":"2","id":7}`, "XMLReader": "<r><x><n>2</n><id>7</id></x></r>", "AvroReader": "\x027\x04",
	} {
		for name, want := range map[string]string{"part": want, "parts": `!no schema "parts"; did you mean "part"?`, "": "!${schema.name} is empty"} {
			in := withAttribute(proctest.Named("in", content), "schema.name", name)
			check(t, withRegistry(t, records.Convert(), "recordReader: "+service(typ, byName)+", "+toLines).Run(in), in, want)
		}
	}
	in := csvFile("n,id\n2,7\n")
	check(t, withRegistry(t, records.Convert(), "recordWriter: "+service("JsonRecordSetWriter", byName+", schemaName: part")).Run(in), in, `[{"id":"7","n":2}]`)
}

func TestSchemaWriteStrategies(t *testing.T) {
	reader := "recordReader: " + service("CSVReader", byName+", schemaName: part")
	for _, c := range []struct{ typ, strategy, content, attribute, value string }{
		{"CSVRecordSetWriter", "no-schema", "id,n\n7,2\n", "schema.name", ""},
		{"CSVRecordSetWriter", "schema-name", "id,n\n7,2\n", "schema.name", "part"},
		{"JsonRecordSetWriter", "full-schema-attribute", `[{"id":"7","n":2}]`, "avro.schema", partSchema},
		{"AvroRecordSetWriter", "no-schema", "\x027\x04", "avro.schema", ""},
		{"AvroRecordSetWriter", "schema-name", "\x027\x04", "schema.name", "part"},
	} {
		got := withRegistry(t, records.Convert(), reader+", recordWriter: "+service(c.typ, "schemaWriteStrategy: "+c.strategy)).
			Run(csvFile("id,n\n7,2\n")).One(t, processors.Success)
		if got.Content != c.content || got.Attributes[c.attribute] != c.value {
			t.Errorf("%s with %s gave %q", c.typ, c.strategy, got)
		}
	}
	in := csvFile("a\n1\n")
	check(t, run(t, records.Convert(), "recordWriter: "+service("CSVRecordSetWriter", "schemaWriteStrategy: schema-name"), in), in, "!comes from no registry")
}

func TestBareAvroTravelsWithItsSchema(t *testing.T) {
	text := "客戶,unit price\n" + strings.Repeat("007,1.5\n", 100_000)
	bare := run(t, records.Convert(), "recordWriter: "+service("AvroRecordSetWriter", "schemaWriteStrategy: full-schema-attribute"), csvFile(text)).One(t, processors.Success)
	back := "recordWriter: {type: CSVRecordSetWriter}, recordReader: " + service("AvroReader", "schemaAccessStrategy: schema-text-property")
	check(t, run(t, records.Convert(), back, bare), bare, text)
	check(t, run(t, records.Convert(), "", bare), bare, "!bare records need a reader with their schema")
	bare.Content = bare.Content[:len(bare.Content)-1]
	check(t, run(t, records.Convert(), back, bare), bare, "!record 100000: the Avro data is cut short")
}

func TestStartingField(t *testing.T) {
	whole := "schemaApplicationStrategy: WHOLE_JSON, " + schemaText("page", `{"type":"record","name":"p","fields":[{"name":"items","type":{"type":"array","items":`+partSchema+`}}]}`)
	for _, c := range []struct{ properties, in, want string }{
		{"", `{"total":2,"note":"items","items":[{"a":1},{"a":2,"items":3}],"next":null}`, `[{"a":1,"items":null},{"a":2,"items":3}]`},
		{"", `{"page":{"list":["items",{"items":{"a":1}}]}}`, `[{"a":1}]`},
		{"", `[{"items":[{"a":1}]},{"items":null},{"items":[]}] {"items":[{"a":2}]}`, `[{"a":1},{"a":2}]`},
		{"", "", "[]"},
		{"", `{"item":[{"a":1}]}`, `!has no field "items"`},
		{"", `{"items":5}`, "!must be a JSON object"},
		{"", `{"items":[{"a":1}],"next":`, "!cut short"},
		{"", strings.Repeat("[", 300), "!nested more than 200 deep"},
		{whole, `{"page":{"items":[{"id":7,"n":2}]}}`, `[{"id":"7","n":2}]`},
		{"schemaApplicationStrategy: WHOLE_JSON, " + schemaText("a", `"int"`), `{"items":[]}`, `!the schema has no field "items"`},
	} {
		in := jsonFile(c.in)
		check(t, run(t, records.Convert(), "recordReader: "+service("JsonTreeReader", "startingFieldStrategy: Nested Field, startingFieldName: items, "+c.properties), in), in, c.want)
	}
}

func TestSchemaSettingsAreChecked(t *testing.T) {
	holding := func(schema string) string {
		return "schemaAccessStrategy: schema-name, schemaRegistry: {type: AvroSchemaRegistry, dynamic: {p: '" + schema + "'}}"
	}
	for properties, want := range map[string]string{
		"schemaAccessStrategy: schema-name":      "schemaRegistry: the strategy schema-name needs one",
		registry:                                 "schemaRegistry: it is used only if",
		"schemaName: part":                       "schemaName: it is used only if",
		byName + ", schemaName: prat":            `schemaName: the registry has no schema "prat"`,
		byName + ", " + schemaText("a", `"int"`): "schemaText: the schema cannot come both",
		holding("{"):                             "p: the Avro schema is not valid JSON",
		holding("${x}"):                          "p: a registry's schema cannot refer to attributes",
		"startingFieldName: items":               "startingFieldName: it is used only if",
		"startingFieldStrategy: NESTED_FIELD":    "startingFieldName: the strategy NESTED_FIELD needs it",
	} {
		if err := withRegistry(t, records.Convert(), "recordReader: "+service("JsonTreeReader", properties)).Problems(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", properties, err, want)
		}
	}
}
