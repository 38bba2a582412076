package text

import (
	"context"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/charset"
	"github.com/weirflow/weir/processors/internal/lines"
	"github.com/weirflow/weir/processors/internal/textual"
)

const (
	nonEmptyCount  = "text.line.nonempty.count"
	wordCount      = "text.word.count"
	characterCount = "text.character.count"
)

type countConfig struct {
	Lines      bool               `prop:"countLines" aka:"text-line-count" default:"true" doc:"Count the lines."`
	NonEmpty   bool               `prop:"countNonEmptyLines" aka:"text-line-nonempty-count" doc:"Count the lines that have more than white space."`
	Words      bool               `prop:"countWords" aka:"text-word-count" doc:"Count what stands between ASCII white space."`
	Symbols    bool               `prop:"splitWordsOnSymbols" when:"countWords=true" doc:"Let a hyphen, a dot and an underscore separate words too."`
	Characters bool               `prop:"countCharacters" aka:"text-character-count" doc:"Count the characters, without line endings. One beyond U+FFFF, such as an emoji, counts as two."`
	Charset    processors.Charset `prop:"characterEncoding" default:"UTF-8" doc:"The content's encoding. What does not decode counts as a character."`
}

// Count returns the type CountText.
func Count() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "CountText",
		Category: category,
		Summary:  "Counts the lines, words and characters of the content.",
		Doc:      "Each count is also added to a counter, such as Lines Counted.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile, with its counts."},
			{Name: processors.Failure, Doc: "A FlowFile that is damaged."},
		},
		Writes: []processors.Attribute{
			{Name: lineCount, Doc: "With countLines, their number."},
			{Name: nonEmptyCount, Doc: "With countNonEmptyLines, their number."},
			{Name: wordCount, Doc: "With countWords, their number."},
			{Name: characterCount, Doc: "With countCharacters, their number."},
		},
		Example: processors.Example{
			Doc:      "Set text.line.count to 2 and text.word.count to 3.",
			YAML:     "properties: {countWords: true}",
			Filename: "list.txt", Input: "green tea\nrice\n", Output: "green tea\nrice\n",
		},
		Pure: true,
	}, func(c countConfig) (processors.Processor, error) { return textual.Each(c.count), nil })
}

func (c countConfig) count(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
	t := tally{separators: " \t\v\f"}
	if c.Symbols {
		t.separators += "-._"
	}
	scanner := lines.NewScanner(charset.Guess(in, c.Charset.Encoding), f.Content.Size)
	for scanner.Scan() {
		if c.NonEmpty || c.Words || c.Characters {
			t.add(scanner)
		}
	}
	if err := scanner.Err(); err != nil {
		return "", err
	}
	for _, count := range []struct {
		isWanted           bool
		attribute, counter string
		n                  int64
	}{
		{c.Lines, lineCount, "Lines Counted", scanner.Number},
		{c.NonEmpty, nonEmptyCount, "Lines (non-empty) Counted", t.nonEmpty},
		{c.Words, wordCount, "Words Counted", t.words},
		{c.Characters, characterCount, "Characters Counted", t.characters},
	} {
		if count.isWanted {
			f.Set(count.attribute, strconv.FormatInt(count.n, 10))
			s.Count(count.counter, count.n)
		}
	}
	return processors.Success, nil
}

type tally struct {
	separators                  string
	nonEmpty, words, characters int64
	inLine, inWord              bool
}

func (t *tally) add(piece *lines.Scanner) {
	if piece.Starts {
		t.inLine, t.inWord = false, false
	}
	for _, r := range string(piece.Text) {
		t.characters += int64(utf16.RuneLen(r))
		isFilled := !isBlank(r)
		if isFilled && !t.inLine {
			t.nonEmpty, t.inLine = t.nonEmpty+1, true
		}
		if r <= '_' && strings.ContainsRune(t.separators, r) {
			t.inWord = false
		} else if isFilled && !t.inWord {
			t.words, t.inWord = t.words+1, true
		}
	}
}

// isBlank is Java's idea of white space, which leaves out the spaces that do not break.
func isBlank(r rune) bool {
	return 0x1c <= r && r <= 0x1f || unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}
