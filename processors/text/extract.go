package text

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/textual"
)

// What one FlowFile may gain. Attributes stay in memory while it is queued.
const (
	maxCaptures     = 100_000
	maxCaptureBytes = 256 << 20
)

type extractConfig struct {
	Patterns  []processors.DynamicText `prop:",dynamic" doc:"The name of an attribute, and a regular expression. The first group goes into that attribute, and each group into NAME.1, NAME.2 and so on."`
	Whole     bool                     `prop:"includeCaptureGroup0" default:"true" doc:"Also put the whole match into NAME.0, or with named groups into NAME."`
	Repeats   bool                     `prop:"enableRepeatingCaptureGroup" aka:"extract-text-enable-repeating-capture-group" default:"false" doc:"Take every match, and number their groups on."`
	Named     bool                     `prop:"enableNamedGroups" aka:"extract-text-enable-named-groups|Enable named group support" default:"false" doc:"Put each group into NAME.GROUP, and those of later matches into NAME.GROUP.1 and so on. Every group needs a name."`
	MaxLength int                      `prop:"maximumCaptureGroupLength" default:"1024" min:"1" doc:"A longer group is cut to this many characters, with a warning."`

	Limit   processors.Size    `prop:"maximumBufferSize" default:"1 MB" panel:"Content" doc:"How much of the content is searched."`
	Charset processors.Charset `prop:"characterSet" default:"UTF-8" panel:"Content" doc:"The content's encoding."`

	IgnoreCase     bool `prop:"enableCaseInsensitiveMatching" default:"false" panel:"Matching" doc:"Ignore the case of ASCII letters, as (?i) does."`
	UnicodeCase    bool `prop:"enableUnicodeAwareCaseFolding" default:"false" panel:"Matching" doc:"Where case is ignored, do so for all letters, as (?u) does."`
	DotAll         bool `prop:"enableDotallMode" default:"false" panel:"Matching" doc:"Let a dot match a line ending, as (?s) does."`
	Multiline      bool `prop:"enableMultilineMode" default:"false" panel:"Matching" doc:"Let ^ and $ match at every line, as (?m) does."`
	UnixLines      bool `prop:"enableUnixLinesMode" default:"false" panel:"Matching" doc:"Let only a line feed end a line, as (?d) does."`
	UnicodeClasses bool `prop:"enableUnicodePredefinedCharacterClasses" default:"false" panel:"Matching" doc:"Let classes such as \\w cover all scripts, as (?U) does."`
	Comments       bool `prop:"permitWhitespaceAndCommentsInPattern" default:"false" panel:"Matching" doc:"Pass over spaces and # comments in a pattern, as (?x) does."`
	Literal        bool `prop:"enableLiteralParsingOfThePattern" default:"false" panel:"Matching" doc:"Take each pattern as plain text."`
	Canonical      bool `prop:"enableCanonicalEquivalence" default:"false" panel:"Matching" doc:"Let a letter with an accent match whether it is written as one character or as two."`
}

// Extract returns the type ExtractText.
func Extract() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ExtractText",
		Category: category,
		Summary:  "Copies what regular expressions find in the content into attributes.",
		Doc:      "A group that is empty, or takes no part in the match, sets nothing. One FlowFile gains at most 100,000 attributes.",
		Relationships: []processors.Relationship{
			{Name: matched, Doc: "A FlowFile that has gained an attribute."},
			{Name: unmatched, Doc: "Any other."},
			{Name: processors.Failure, Doc: "A FlowFile in which a group does not decode, or that is past a limit, unchanged."},
		},
		Example: processors.Example{
			Doc:      "Set the attribute order to 1042.",
			YAML:     `dynamic: {order: 'Order (\d+)'}`,
			Filename: "mail.txt", Input: "Order 1042 has left.\n", Output: "Order 1042 has left.\n",
		},
		Pure: true,
	}, func(c extractConfig) (processors.Processor, error) {
		e := extractor{extractConfig: c}
		var problems error
		for _, d := range c.Patterns {
			re, err := c.compile(d.Value)
			if e.patterns = append(e.patterns, re); err != nil {
				problems = errors.Join(problems, processors.Invalid(d.Name, "%v", err))
			}
		}
		return textual.Each(e.extract), problems
	})
}

func (c extractConfig) compile(source string) (*javaregex.Pattern, error) {
	if c.Canonical {
		source = norm.NFC.String(source)
	}
	if c.Literal {
		source = javaregex.Quote(source)
	}
	for i, on := range []bool{c.IgnoreCase, c.UnicodeCase, c.DotAll, c.Multiline, c.UnixLines, c.UnicodeClasses, c.Comments} {
		if on {
			source = "(?" + "iusmdUx"[i:i+1] + ")" + source
		}
	}
	switch re, err := javaregex.Compile(source); {
	case err != nil:
		return nil, err
	case !c.Whole && len(re.GroupNames()) == 0:
		return nil, errors.New("it has no group, and so would set nothing; put a part in parentheses, or turn on includeCaptureGroup0")
	case c.Named && slices.Contains(re.GroupNames(), ""):
		return nil, errors.New("with enableNamedGroups, each group needs a name, as in (?<year>…), or must be written (?:…)")
	default:
		return re, nil
	}
}

type extractor struct {
	extractConfig
	patterns []*javaregex.Pattern
}

func (e extractor) extract(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
	text, err := textual.Head(in, f, e.Limit, e.Charset)
	if err != nil {
		return "", err
	}
	c := &captures{extractConfig: e.extractConfig, found: map[string]string{}, isPartial: f.Content.Size > int64(e.Limit)}
	if c.isPartial {
		text = withoutHalfCharacter(text)
	}
	if c.text = text; e.Canonical {
		text, c.offsets = composed(text)
	}
	for i, re := range e.patterns {
		name, groups, nth := e.Patterns[i].Name, re.GroupNames(), 0
		err := re.Each(text, func(at []int) bool {
			c.match(name, groups, nth, at)
			nth++
			return e.Repeats && c.err == nil
		})
		if err = errors.Join(err, c.err); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(c.found) == 0 {
		return unmatched, nil
	}
	if c.warning != "" {
		s.Log().Warn(f.Get(flowfile.Filename) + ": " + c.warning)
	}
	f.Attributes = with(f.Attributes, c.found)
	return matched, nil
}

// with adds many attributes in less than quadratic time. It uses up more.
func with(attributes flowfile.Attributes, more map[string]string) flowfile.Attributes {
	for name, value := range attributes.All() {
		if _, isNew := more[name]; !isNew {
			more[name] = value
		}
	}
	return flowfile.NewAttributes(func(set func(name, value string) bool) {
		for _, name := range slices.Sorted(maps.Keys(more)) {
			set(name, more[name])
		}
	})
}

// withoutHalfCharacter drops what is left of a character that a limit has cut.
func withoutHalfCharacter(text string) string {
	for range utf8.UTFMax - 1 {
		if r, size := utf8.DecodeLastRuneInString(text); r == utf8.RuneError {
			text = text[:len(text)-size]
		}
	}
	return text
}

// composed returns text in Unicode's form NFC, and for each of its offsets the one in text. Those are nil if it is the same.
func composed(text string) (string, []int) {
	if norm.NFC.IsNormalString(text) {
		return text, nil
	}
	var out strings.Builder
	var offsets []int
	var segments norm.Iter
	for segments.InitString(norm.NFC, text); !segments.Done(); {
		start := segments.Pos()
		out.Write(segments.Next())
		for len(offsets) < out.Len() {
			offsets = append(offsets, start)
		}
	}
	return out.String(), append(offsets, len(text))
}

// captures collects the attributes for one FlowFile.
type captures struct {
	extractConfig
	text string
	// isPartial says that the content goes on after text, and offsets is what composed gave.
	isPartial bool
	offsets   []int

	found   map[string]string
	size    int
	warning string
	err     error
}

// match takes the groups of a pattern's nth match.
func (c *captures) match(name string, groups []string, nth int, at []int) {
	switch {
	case !c.Whole:
	case c.Named && nth == 0:
		c.set(name, at, math.MaxInt)
	case !c.Named && (nth == 0 || len(groups) == 0):
		c.set(name+".0", at, c.MaxLength)
	}
	for i, group := range groups {
		span := at[2*(i+1):]
		switch {
		case c.Named && nth == 0:
			c.set(name+"."+group, span, c.MaxLength)
		case c.Named:
			c.set(name+"."+group+"."+strconv.Itoa(nth), span, c.MaxLength)
		case nth == 0 && i == 0:
			c.set(name, span, c.MaxLength)
			fallthrough
		default:
			c.set(name+"."+strconv.Itoa(nth*len(groups)+i+1), span, c.MaxLength)
		}
	}
}

func (c *captures) set(attribute string, span []int, maxLength int) {
	start, end := span[0], span[1]
	if start >= 0 && c.offsets != nil {
		start, end = c.offsets[start], c.offsets[end]
	}
	if start < 0 || start == end {
		return
	}
	value, count := c.text[start:end], 0
	for at := range value {
		if count++; count > maxLength {
			value = value[:at]
			break
		}
	}
	// The whole match is seldom used, and often long.
	switch isWanted := !strings.HasSuffix(attribute, ".0"); {
	case isWanted && count > maxLength:
		c.warning = fmt.Sprintf("%s was cut to %d characters; raise maximumCaptureGroupLength to get all of it", attribute, c.MaxLength)
	case isWanted && c.isPartial && end == len(c.text):
		c.warning = fmt.Sprintf("%s may go on after the first %s; raise maximumBufferSize to get all of it", attribute, c.Limit)
	}
	switch c.size += len(value); {
	case !utf8.ValidString(value), c.Charset.Encoding != unicode.UTF8 && strings.Contains(value, "\ufffd"):
		c.err = fmt.Errorf("what it found in line %d does not decode; set characterSet to the text's encoding, such as Windows-1252 or GBK", 1+strings.Count(c.text[:start], "\n"))
	case len(c.found) >= maxCaptures, c.size > maxCaptureBytes:
		c.err = fmt.Errorf("it finds more than %s groups or %s; split the FlowFile first", humanize.Comma(maxCaptures), processors.Size(maxCaptureBytes))
	default:
		// A part of the text would keep all of it in memory.
		c.found[attribute] = strings.Clone(value)
	}
}
