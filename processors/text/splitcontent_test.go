package text_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/text"
)

func TestSplitContent(t *testing.T) {
	const dashes, kept = "byteSequenceFormat: Text, byteSequence: '--'", ", keepByteSequence: true"
	for _, c := range []struct {
		properties, input string
		want              []string
	}{
		{dashes, "--a----b---c--", []string{"a", "b", "-c"}},
		{dashes + kept, "--a----b", []string{"--", "a--", "--", "b"}},
		{dashes + kept + ", byteSequenceLocation: Leading", "a----b--", []string{"a", "--", "--b", "--"}},
		{dashes + ", byteSequenceLocation: Leading", "a--b", []string{"a", "b"}},
		{dashes, "a-b", []string{"a-b"}},
		{dashes, "--", nil},
		{dashes, "", []string{""}},
		{"byteSequence: 00Ff", "a\x00\xffb\x00", []string{"a", "b\x00"}},
		{"byteSequence: 0010", "a\x00\x10b", []string{"a", "b"}},
		{`byteSequenceFormat: Text, byteSequence: "\n"`, "a\nb", []string{"a", "b"}},
		{`byteSequenceFormat: Text, byteSequence: " "`, "a b", []string{"a", "b"}},
	} {
		t.Run(c.properties, func(t *testing.T) {
			wantSplits(t, proctest.New(t, text.SplitContent(), "properties: {"+c.properties+"}").Run(file(c.input)), c.input, c.want)
		})
	}
	checkProblems(t, text.SplitContent(), map[string]string{"properties: {byteSequence: ';'}": "set byteSequenceFormat to Text"})
}

func TestSplitContentFindsASequenceAcrossBuffers(t *testing.T) {
	const sequence = "aaaaaaaaaaaaaaab"
	random := rand.New(rand.NewPCG(1, 2))
	var want []string
	for range 20_000 {
		want = append(want, strings.Repeat("a", 1+random.IntN(20)))
	}
	input := strings.Join(want, sequence)
	result := proctest.New(t, text.SplitContent(), "properties: {byteSequenceFormat: Text, byteSequence: "+sequence+"}").Run(file(input))
	wantSplits(t, result, input, want)
	if last := result.Files["splits"][len(want)-1].Attributes; last["fragment.index"] != "20000" || last["fragment.count"] != "20000" {
		t.Errorf("the last split has %q", last)
	}
}
