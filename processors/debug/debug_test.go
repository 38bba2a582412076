package debug_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/debug"
	"github.com/weirflow/weir/processors/proctest"
)

func TestGenerateText(t *testing.T) {
	got := proctest.New(t, debug.Generate(),
		"properties: {customText: 'д ${b}', characterSet: windows-1251, mimeType: text/plain}\ndynamic: {a: x, b: '${a}y'}").Run().One(t, processors.Success)
	if got.Content != "\xe4 xy" || got.Attributes["mime.type"] != "text/plain" || got.Attributes["b"] != "xy" {
		t.Errorf("got %q", got)
	}
}

func TestGenerateRandom(t *testing.T) {
	for _, c := range []struct {
		properties   string
		same, isText bool
	}{
		{"", true, true},
		{"uniqueFlowFiles: true, dataFormat: Binary", false, false},
	} {
		got := proctest.New(t, debug.Generate(), "properties: {batchSize: 2, fileSize: 40000 B, "+c.properties+"}").Run().Files[processors.Success]
		if len(got) != 2 || len(got[1].Content) != 40000 || (got[0].Content == got[1].Content) != c.same || utf8.ValidString(got[0].Content) != c.isText {
			t.Errorf("%s: got %.50q", c.properties, got)
		}
	}
}

func TestGenerateSizeFromAnExpression(t *testing.T) {
	got := proctest.New(t, debug.Generate(), "properties: {batchSize: 2, fileSize: '${n} B'}\ndynamic: {n: '${nextInt()}'}").Run().Files[processors.Success]
	if len(got) != 2 || len(got[0].Content) == len(got[1].Content) || fmt.Sprint(len(got[1].Content)) != got[1].Attributes["n"] {
		t.Errorf("got %q", got)
	}
}

func TestGenerateRefusesSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"properties: {customText: x, fileSize: 1 KB}":           "fileSize",
		"properties: {customText: x, uniqueFlowFiles: true}":    "customText",
		"properties: {customText: д, characterSet: ISO-8859-1}": "characterSet lacks",
		"properties: {fileSize: large}":                         "not a size",
		"properties: {batchSize: 1000001}":                      "batchSize",
		"dynamic: {uuid: x}":                                    "cannot be set",
	} {
		if err := proctest.New(t, debug.Generate(), settings).Problems(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestLog(t *testing.T) {
	in := proctest.File{Content: "\xe4\xe0", Attributes: map[string]string{"filename": "f", "a1": "x", "a2": "y"}}
	for _, c := range []struct{ properties, want, unwanted string }{
		{"", "a1=x\n", "payload"},
		{"outputFormat: Single Line", "a1=x a2=y", "a1=x\n"},
		{"logLevel: warn, logPrefix: 'See ${a1}'", `level=WARN msg="See x FlowFile f"`, "level=INFO msg=\"See"},
		{"logLevel: trace", `level=DEBUG msg="FlowFile f"`, `level=INFO msg="FlowFile`},
		{"attributesToLog: 'a2, z'", "a2=y", "a1="},
		{"attributesToIgnore: a2", "a1=x", "a2="},
		{"attributesToLogRegularExpression: a.", "a1=x", "uuid="},
		{"attributesToIgnoreRegularExpression: a.", "fileSize=2", "a1="},
		{"logPayload: true, characterSet: windows-1251, logFlowFileProperties: false", "payload=да", "fileSize"},
		{"logPayload: true, characterSet: 'windows-125${a1:length()}'", "payload=да", "characterSet"},
		{"logPayload: true, characterSet: '${a1}'", "unknown character set", "level=ERROR"},
	} {
		result := proctest.New(t, debug.Log(), "properties: {"+c.properties+"}").Run(in)
		if !strings.Contains(result.Log, c.want) || strings.Contains(result.Log, c.unwanted) || result.One(t, processors.Success).Content != in.Content {
			t.Errorf("%s: want %q and not %q in\n%s", c.properties, c.want, c.unwanted, result.Log)
		}
	}
}
