package contents

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const maxDelimiterFile processors.Size = 16 << 20

type delimiterConfig struct {
	Delimiters string        `prop:"delimiterStrategy" when:"mergeFormat=Binary Concatenation" default:"Do Not Use Delimiters" choices:"Do Not Use Delimiters|Text|Filename" doc:"Whether header, demarcator and footer are unused, are the text itself, or name files of up to 16 MB that hold it. Their expressions see the first FlowFile of the bin."`
	Header     expr.Template `prop:"header" aka:"Header File" when:"delimiterStrategy=Text|Filename" widget:"code" doc:"What comes before the first input."`
	Demarcator expr.Template `prop:"demarcator" aka:"Demarcator File" when:"delimiterStrategy=Text|Filename" widget:"code" doc:"What comes between two inputs, such as a line break."`
	Footer     expr.Template `prop:"footer" aka:"Footer File" when:"delimiterStrategy=Text|Filename" widget:"code" doc:"What comes after the last input."`
}

// A setupError is no FlowFile's fault, so they all stay queued.
type setupError struct{ error }

func (c *delimiterConfig) concatenate(out io.Writer, first *flowfile.FlowFile) (*concatenation, error) {
	header, headerErr := c.delimiter("header", c.Header, first)
	demarcator, demarcatorErr := c.delimiter("demarcator", c.Demarcator, first)
	footer, footerErr := c.delimiter("footer", c.Footer, first)
	return &concatenation{out, header, demarcator, footer}, errors.Join(headerErr, demarcatorErr, footerErr)
}

func (c *delimiterConfig) delimiter(key string, t expr.Template, f *flowfile.FlowFile) (delimiter []byte, err error) {
	if c.Delimiters == "Do Not Use Delimiters" || t.String() == "" {
		return nil, nil
	}
	text, err := t.Eval(f)
	switch {
	case err != nil:
	case c.Delimiters == "Text":
		return []byte(text), nil
	case climbs(text) > climbs(t.String()):
		err = fmt.Errorf("%.200q leads out of its folder", text)
	default:
		delimiter, err = readDelimiter(text)
	}
	if err == nil {
		return delimiter, nil
	}
	if err = fmt.Errorf("%s: %w", key, err); t.Constant() {
		err = setupError{err}
	}
	return nil, err
}

func climbs(path string) (steps int) {
	for step := range strings.SplitSeq(path, "/") {
		if step == ".." {
			steps++
		}
	}
	return steps
}

func readDelimiter(path string) ([]byte, error) {
	// Reading a pipe or a device might never end.
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w; if that is the text itself, set delimiterStrategy to Text", err)
	} else if !info.Mode().IsRegular() || info.Size() > int64(maxDelimiterFile) {
		return nil, fmt.Errorf("%s is not a plain file of up to %s", path, maxDelimiterFile)
	}
	return os.ReadFile(path)
}

type concatenation struct {
	out io.Writer
	// before is the header at first, and then the demarcator.
	before, demarcator, footer []byte
}

func (c *concatenation) Add(_ *flowfile.FlowFile, content io.Reader) (err error) {
	if _, err = c.out.Write(c.before); err == nil {
		_, err = io.Copy(c.out, content)
	}
	c.before = c.demarcator
	return err
}

func (c *concatenation) Close() error {
	_, err := c.out.Write(c.footer)
	return err
}
