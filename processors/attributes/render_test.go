package attributes_test

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/attributes"
	"github.com/weirflow/weir/processors/proctest"
)

func TestRendering(t *testing.T) {
	toJSON, toCSV := attributes.ToJSON(), attributes.ToCSV()
	const big = ` {"n": [12345678901234567890123, 1.10]}`
	for _, c := range []struct {
		typ        *processors.Type
		properties string
		in         values
		// place is the attribute that has the result, or "" for the content.
		place, want string
	}{
		{toJSON, "includeCoreAttributes: false", values{"b": "<\"é\n", "a": "", "priority": "1"}, "JSONAttributes", `{"a":"","b":"<\"é\n"}`},
		{toJSON, "attributesList: 'z, filename,,z', attributesRegularExpression: a|z, includeCoreAttributes: false", values{"a": "1", "ab": "2"}, "JSONAttributes", `{"z":"","filename":"f","a":"1"}`},
		{toJSON, "attributesList: 'z,a', nullValue: true, prettyPrint: true", values{"a": ""}, "JSONAttributes", `{"z":null,"a":""}`},
		{toJSON, "attributesList: a, destination: flowfile-content, prettyPrint: true", values{"a": "[1]"}, "", "{\n  \"a\" : \"[1]\"\n}"},
		{toJSON, "attributesList: 'a,b', jsonHandlingStrategy: Nested", values{"a": big, "b": "12"}, "JSONAttributes", `{"a":{"n":[12345678901234567890123,1.10]},"b":"12"}`},
		{toJSON, "jsonHandlingStrategy: Nested", values{"a": "[1] [2]"}, "weir.failure", `the attribute "a" is not valid JSON`},
		{toJSON, "", values{"a": "\xff"}, "weir.failure", `the attribute "a" is not valid UTF-8`},
		{toCSV, "includeCoreAttributes: false", values{"b": "x,\"y", "a": " 1", "c": "\n"}, "CSVData", " 1,\"x,\"\"y\",\"\n\""},
		{toCSV, "attributeList: 'z, filename, \"a,b\"', includeSchema: true", values{"mime.type": "m"}, "CSVSchema", `z,filename,"a,b",path,uuid,mime.type`},
		{toCSV, "attributeList: '${list}', attributesRegularExpression: 'e|path', nullValue: true, includeCoreAttributes: false", values{"list": "z,a,z", "a": "", "e": ""}, "CSVData", "null,null,"},
		{toCSV, "attributeList: 'a,b', includeCoreAttributes: false, includeSchema: true, escapeFormulas: true, destination: flowfile-content", values{"a": "=1", "b": "1=1"}, "", "a,b\n'=1,1=1"},
		{toCSV, "attributesRegularExpression: '${a}'", values{"a": "("}, "weir.failure", "attributesRegularExpression: "},
		{toCSV, "", values{"a": "\xff"}, "weir.failure", `the attribute "a" is not valid UTF-8`},
	} {
		c.in["filename"] = "f"
		result := proctest.New(t, c.typ, "properties: {"+c.properties+"}").Run(with(c.in))
		if c.place == "weir.failure" {
			if got := result.One(t, processors.Failure).Attributes[c.place]; !strings.HasPrefix(got, c.want) {
				t.Errorf("%s: the reason is %q, want %q", c.properties, got, c.want)
			}
			continue
		}
		f := result.One(t, processors.Success)
		got, isRight := f.Attributes[c.place], f.Content == "text"
		if c.place == "" {
			got, isRight = f.Content, f.Attributes["mime.type"] != ""
		}
		if got != c.want || !isRight {
			t.Errorf("%s: got %q in %q, want %q", c.properties, got, f, c.want)
		}
	}
}

// FuzzRendering wants any attribute, listed in quotes, to be read back by other parsers as it was.
func FuzzRendering(f *testing.F) {
	f.Add(`a,"b"`, "x\n\"y\",\u2028\x00")
	f.Fuzz(func(t *testing.T, name, value string) {
		// encoding/csv drops a CR before a line break.
		if name = "x" + name; strings.ToValidUTF8(name+" "+value, "") != name+" "+value || strings.Contains(name+value, "\r") {
			return
		}
		in := with(values{name: value, "list": `list,"` + strings.ReplaceAll(name, `"`, `""`) + `"`})
		out := proctest.New(t, attributes.ToCSV(), "properties: {attributeList: '${list}', includeSchema: true, destination: flowfile-content}").Run(in)
		if rows, err := csv.NewReader(strings.NewReader(out.One(t, "success").Content)).ReadAll(); err != nil || rows[0][1] != name || rows[1][1] != value {
			t.Errorf("got %q, %v", rows, err)
		}
		var object values
		text := proctest.New(t, attributes.ToJSON(), "").Run(in).One(t, "success").Attributes["JSONAttributes"]
		if err := json.Unmarshal([]byte(text), &object); err != nil || object[name] != value {
			t.Errorf("got %s, %v", text, err)
		}
	})
}
