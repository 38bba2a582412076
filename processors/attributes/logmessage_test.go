package attributes_test

import (
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/attributes"
	"github.com/weirflow/weir/processors/proctest"
)

func TestLogMessage(t *testing.T) {
	for level, want := range (values{
		"WARN": `level=WARN msg="> a\nb"`, "trace": `level=DEBUG msg="> a\nb"`, "loud": `level=ERROR msg="f: \"loud\" is no level`,
	}) {
		result := proctest.New(t, attributes.LogMessage(), "properties: {logLevel: '${level}', logPrefix: '> ', logMessage: '${text}'}").
			Run(with(values{"level": level, "text": "a\nb", "filename": "f"}))
		if result.One(t, "success"); !strings.Contains(result.Log, want) {
			t.Errorf("got %s, want %s", result.Log, want)
		}
	}
	wantProblems(t, attributes.LogMessage(), values{"properties: {logLevel: loud}": "is no level"})
}
