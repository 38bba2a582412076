package records_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func TestJSONPathReader(t *testing.T) {
	const schema = `schemaText: '{"type":"record","name":"r","fields":[{"name":"id","type":"long"},{"name":"tag","type":"string","default":"none"}]}'`
	for _, c := range []struct{ name, properties, input, want, failure string }{
		{"array", "", `[{"user":{"id":9007199254740993},"tags":["a","b"]},{"user":{"id":2}}]`, "id,tag\n9007199254740993,a\n2,\n", ""},
		{"lines and arrays", "", "{\"user\":{\"id\":1}}\n[{\"tags\":[\"x\"]}]", "id,tag\n1,\n,x\n", ""},
		{"default", schema, `{"user":{"id":"7"}}`, "id,tag\n7,none\n", ""},
		{"comments", "allowComments: true", "// c\n{\"user\":{\"id\":1/* c */}}", "id,tag\n1,\n", ""},
		{"lenient", "parsingStrategy: Lenient", "{user:{id:+01},tags:['a',],}", "id,tag\n1,a\n", ""},
		{"wrong type", schema, "[\n{\"user\":\n{\"id\":1}},\n{\"user\":{\"id\":1.5}}]", "", "line 4, column id"},
		{"broken", "", "{\"user\":{\"id\":1}}\n{user:1}", "", "line 2"},
		{"cut short", "", `[{"user":{"id":1}}`, "", "cut short"},
		{"long string", "maxStringLength: 2 B", `{"other":"abc"}`, "", "raise maxStringLength"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := proctest.New(t, records.Convert(), `properties:
  recordReader: {type: JsonPathReader, properties: {`+c.properties+`}, dynamic: {id: $.user.id, tag: "$.tags[0]"}}
  recordWriter: {type: CSVRecordSetWriter}`).Run(proctest.Named("a.json", c.input))
			if c.failure != "" {
				if got := result.One(t, processors.Failure).Attributes["record.error.message"]; !strings.Contains(got, c.failure) {
					t.Errorf("got %q, want %q", got, c.failure)
				}
			} else if got := result.One(t, processors.Success).Content; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestJSONPathReaderNeedsValidPaths(t *testing.T) {
	for dynamic, want := range map[string]string{"": "for each field", "a: $.": "not valid", "a: '$.${b}'": "attributes"} {
		err := proctest.New(t, records.Convert(), "properties: {recordReader: {type: JsonPathReader, dynamic: {"+dynamic+"}}}").Problems()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dynamic, err, want)
		}
	}
}
