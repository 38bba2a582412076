package text_test

import (
	"testing"

	"github.com/weirflow/weir/processors/text"
)

func TestModifyBytes(t *testing.T) {
	checkChanges(t, text.ModifyBytes(), []change{
		{properties: "", input: "abcd", want: "abcd"},
		{properties: "startOffset: 1 b", input: "abcd", want: "bcd"},
		{properties: "startOffset: 1 B, endOffset: '2${none} B'", input: "abcd", want: "b"},
		{properties: "startOffset: 2 B, endOffset: 2 B", input: "abcd", want: ""},
		{properties: "startOffset: 8000000 TB, endOffset: 8000000 TB", input: "abcd", want: ""},
		{properties: "removeAllContent: true, startOffset: 1 B", input: "abcd", want: ""},
		{properties: "endOffset: '${item}'", input: "abcd", failure: "endOffset: "},
	})
	checkProblems(t, text.ModifyBytes(), map[string]string{"properties: {startOffset: -1 B}": "is not a size"})
}
