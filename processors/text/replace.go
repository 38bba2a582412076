package text

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/javaregex"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/charset"
	"github.com/weirflow/weir/processors/internal/lines"
	"github.com/weirflow/weir/processors/internal/textual"
	"github.com/weirflow/weir/processors/text/internal/replacement"
)

const (
	regexReplace   = "Regex Replace"
	literalReplace = "Literal Replace"
	alwaysReplace  = "Always Replace"
	entireText     = "Entire text"

	// everything is the default searchValue, which needs no search.
	everything = "(?s)(^.*$)"
)

type replaceConfig struct {
	Strategy    string             `prop:"replacementStrategy" default:"Regex Replace" choices:"Regex Replace|Literal Replace|Always Replace|Prepend|Append|Surround|Substitute Variables" doc:"What to do with each line, or with the entire text. Substitute Variables puts attributes in place of ${name} and ${name:-default} in the content."`
	Search      expr.Template      `prop:"searchValue" aka:"Regular Expression" default:"(?s)(^.*$)" when:"replacementStrategy=Regex Replace|Literal Replace" doc:"The regular expression or the text to find. What an expression gives is plain text. A line includes its ending, and .* alone means Always Replace."`
	Replacement expr.Template      `prop:"replacementValue,blank" default:"$1" widget:"code" when:"replacementStrategy!=Surround|Substitute Variables" doc:"The new text, which may be empty. With Regex Replace, $1 is the first group, which an expression names as in ${'$1':toUpper()}."`
	Before      expr.Template      `prop:"textToPrepend" when:"replacementStrategy=Surround" doc:"The text to put before."`
	After       expr.Template      `prop:"textToAppend" when:"replacementStrategy=Surround" doc:"The text to put after; in a line, before its ending."`
	Mode        string             `prop:"evaluationMode" default:"Line-by-Line" choices:"Line-by-Line|Entire text" doc:"Whether each line is treated on its own. Empty content has no lines."`
	Lines       string             `prop:"lineByLineEvaluationMode" default:"All" choices:"All|First-Line|Last-Line|Except-First-Line|Except-Last-Line" when:"evaluationMode=Line-by-Line" doc:"Which lines to change."`
	Charset     processors.Charset `prop:"characterSet" default:"UTF-8" panel:"Content" doc:"The content's encoding, before and after."`
	Limit       processors.Size    `prop:"maximumBufferSize" default:"1 MB" panel:"Content" doc:"The longest line, or entire text, that is searched. A longer one is a failure. Strategies that do not search have no limit."`
}

// Replace returns the type ReplaceText.
func Replace() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ReplaceText",
		Category: category,
		Summary:  "Replaces text in the content, or adds some before or after it.",
		Doc: "In the replacement of a regular expression, a backslash makes the next character ordinary, and a reference to a group beyond the last is plain text. " +
			"If any `$` there is followed by something other than a digit, all of it is plain text, backslashes and references too. " +
			"What an expression gives is always put in as it is.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile, whether or not anything was replaced."},
			{Name: processors.Failure, Doc: "A FlowFile that is too long, does not decode, or for which an expression fails, unchanged."},
		},
		Example: processors.Example{
			Doc:      "Turn dates round.",
			YAML:     `properties: {searchValue: '(\d\d)\.(\d\d)\.(\d{4})', replacementValue: $3-$2-$1}`,
			Filename: "orders.csv", Input: "tea,15.03.2024\n", Output: "tea,2024-03-15\n",
		},
		Pure: true,
	}, newReplacer)
}

type replacer struct {
	replaceConfig
	search *textual.Pattern
}

func newReplacer(c replaceConfig) (processors.Processor, error) {
	r := replacer{c, &textual.Pattern{Property: "searchValue", Template: c.Search, Quote: javaregex.Quote}}
	switch search := c.Search.String(); {
	case c.Strategy == "Surround" && c.Before.String() == "" && c.After.String() == "":
		return nil, processors.Invalid("textToPrepend", "Surround needs this or textToAppend")
	case c.Strategy != regexReplace:
	case search == ".*", search == everything && c.Mode == entireText && c.Replacement.String() == "":
		r.Strategy = alwaysReplace
	case c.Search.Constant():
		if err := r.search.Check(); err != nil {
			return nil, err
		}
		if re, _ := r.search.Of(nil); c.Replacement.Constant() {
			if err := replacement.Check(c.Replacement.Text(), len(re.GroupNames())); err != nil {
				return nil, processors.Invalid("replacementValue", "%v", err)
			}
		}
	}
	return textual.Each(r.replace), nil
}

// An edit is what becomes of a line, or of the entire text, of one FlowFile.
type edit struct {
	// rewrite is set if the text must be in memory. It is given a line with its ending.
	rewrite func(w *bufio.Writer, text string) error
	// Otherwise the text is put between before and after, or left out.
	before, after string
	omits         bool
}

func (r replacer) replace(_ context.Context, s processors.Session, f *flowfile.FlowFile, in io.Reader) (string, error) {
	e, err := r.editFor(f)
	if err != nil {
		return "", err
	}
	in = charset.Decode(in, r.Charset.Encoding, characterSet)
	out := textual.NewOutput(charset.Encode(s.Write(f), r.Charset.Encoding, characterSet), textual.BufferFor(f))
	if r.Mode == entireText {
		err = r.whole(out.Writer, in, f.Content.Size, e)
	} else {
		var isChosen func(int64) bool
		if isChosen, err = r.choice(s, f); err == nil {
			err = r.byLine(out.Writer, lines.NewScanner(in, f.Content.Size), isChosen, e)
		}
	}
	if err != nil {
		return "", err
	}
	return processors.Success, out.Close()
}

func (r replacer) editFor(f *flowfile.FlowFile) (e edit, err error) {
	switch r.Strategy {
	case regexReplace:
		e.rewrite, err = r.byPattern(f)
	case literalReplace:
		e.rewrite, err = r.byText(f)
	case "Substitute Variables":
		e.rewrite = func(w *bufio.Writer, text string) error { replacement.Variables(w, text, f.Attributes); return nil }
	case "Surround":
		if e.before, err = textual.Eval("textToPrepend", r.Before, f); err == nil {
			e.after, err = textual.Eval("textToAppend", r.After, f)
		}
	case "Append":
		e.after, err = textual.Eval("replacementValue", r.Replacement, f)
	default:
		e.omits = r.Strategy == alwaysReplace
		e.before, err = textual.Eval("replacementValue", r.Replacement, f)
	}
	return e, err
}

func (r replacer) byPattern(f *flowfile.FlowFile) (func(*bufio.Writer, string) error, error) {
	re, err := r.search.Of(f)
	if err != nil {
		return nil, err
	}
	filler := replacement.NewFiller(r.Replacement, len(re.GroupNames()), f)
	if r.Search.String() == everything {
		return func(w *bufio.Writer, text string) error {
			return filler.Write(w, text, []int{0, len(text), 0, len(text)})
		}, nil
	}
	return func(w *bufio.Writer, text string) (failure error) {
		copied := 0
		err := re.Each(text, func(at []int) bool {
			_, written := w.WriteString(text[copied:at[0]])
			copied, failure = at[1], cmp.Or(written, filler.Write(w, text, at))
			return failure == nil
		})
		_, _ = w.WriteString(text[copied:])
		return cmp.Or(failure, err)
	}, nil
}

func (r replacer) byText(f *flowfile.FlowFile) (func(*bufio.Writer, string) error, error) {
	old, err := textual.Eval("searchValue", r.Search, f)
	if err != nil {
		return nil, err
	} else if old == "" {
		return nil, errors.New("searchValue is empty for this FlowFile; set the attributes that it names")
	}
	value, err := textual.Eval("replacementValue", r.Replacement, f)
	return func(w *bufio.Writer, text string) error {
		for {
			before, rest, found := strings.Cut(text, old)
			if _, err := w.WriteString(before); !found || err != nil {
				return nil //nolint:nilerr // w keeps it.
			}
			_, _ = w.WriteString(value)
			text = rest
		}
	}, err
}

func (r replacer) whole(w *bufio.Writer, in io.Reader, size int64, e edit) (err error) {
	if e.rewrite == nil {
		if _, _ = w.WriteString(e.before); !e.omits {
			_, err = w.ReadFrom(in)
		}
		_, _ = w.WriteString(e.after)
		return err
	}
	if size > int64(r.Limit) {
		return fmt.Errorf("it has more than %s; raise maximumBufferSize, or set evaluationMode to Line-by-Line", r.Limit)
	}
	text, err := textual.ReadAll(in, size)
	if err != nil {
		return err
	}
	return e.rewrite(w, text)
}

// choice tells by its number whether a line is to be changed.
func (r replacer) choice(s processors.Session, f *flowfile.FlowFile) (func(int64) bool, error) {
	if r.Lines == "All" {
		return func(int64) bool { return true }, nil
	}
	named, isExcepted := int64(1), strings.HasPrefix(r.Lines, "Except")
	if strings.HasSuffix(r.Lines, "Last-Line") {
		in, err := s.Open(f)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		scanner := lines.NewScanner(charset.Decode(in, r.Charset.Encoding, characterSet), f.Content.Size)
		for scanner.Scan() {
			named = scanner.Number
		}
		if err := scanner.Err(); err != nil {
			return nil, err
		}
	}
	return func(number int64) bool { return number == named != isExcepted }, nil
}

func (r replacer) byLine(w *bufio.Writer, in *lines.Scanner, isChosen func(int64) bool, e edit) error {
	for in.Scan() {
		switch {
		case !isChosen(in.Number):
			edit{}.piece(w, in)
		case e.rewrite == nil:
			e.piece(w, in)
		default:
			line := in.Line(r.Limit, "raise maximumBufferSize")
			if line == nil {
				break
			}
			if err := e.rewrite(w, string(line)); err != nil {
				// A fault of the output names its own line.
				return cmp.Or(w.Flush(), fmt.Errorf("line %d: %w", in.Number, err))
			}
		}
	}
	return in.Err()
}

func (e edit) piece(w *bufio.Writer, in *lines.Scanner) {
	if in.Starts {
		_, _ = w.WriteString(e.before)
	}
	if !e.omits {
		_, _ = w.Write(in.Text)
	}
	if in.Ends {
		_, _ = w.WriteString(e.after)
		_, _ = w.Write(in.Ending)
	}
}
