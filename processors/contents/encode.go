package contents

import (
	"bufio"
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents/internal/radix"
	"github.com/weirflow/weir/processors/internal/whole"
)

type encodeConfig struct {
	Mode       string        `prop:"mode" default:"Encode" choices:"Encode|Decode" doc:"Whether to turn bytes into text, or that text back into bytes."`
	Encoding   string        `prop:"encoding" default:"base64" choices:"base64:Base64|base32:Base32|hex:Hexadecimal" doc:"As in RFC 4648, with padding, and with capitals for hexadecimal."`
	Lines      string        `prop:"lineOutputMode" when:"mode=Encode" default:"SINGLE_LINE" choices:"SINGLE_LINE:Single Line|MULTIPLE_LINES:Multiple Lines" doc:"Whether Base64 and Base32 are written in lines. Hexadecimal never is."`
	LineLength expr.Template `prop:"encodedLineLength" when:"lineOutputMode=MULTIPLE_LINES" default:"76" doc:"The characters in a line, rounded down to a multiple of 4, or of 8 for Base32."`
	LineEnding string        `prop:"lineEnding" when:"lineOutputMode=MULTIPLE_LINES" default:"LF" choices:"LF|CRLF" doc:"What follows each line. Mail takes CRLF."`
}

// Encode returns the type EncodeContent.
func Encode() *processors.Type {
	return processors.Define(processors.Spec{
		Type: "EncodeContent", Category: category,
		Summary: "Encodes or decodes the content as Base64, Base32 or hexadecimal.",
		Doc:     "Decoding skips white space and needs no padding. It takes Base64's alphabet for URLs too, and the other two in either case.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile, with its new content."},
			{Name: processors.Failure, Doc: "A FlowFile that cannot be decoded, unchanged."},
		},
		Example: processors.Example{
			Doc:      "Decode Base64.",
			YAML:     "properties: {mode: Decode}",
			Filename: "note.b64", Input: "aGVsbG8=", Output: "hello",
		},
		Pure: true,
	}, func(c encodeConfig) (processors.Processor, error) {
		encoding := map[string]func() *radix.Encoding{"base64": radix.Base64, "base32": radix.Base32, "hex": radix.Hex}[c.Encoding]()
		ending := map[string]string{"LF": "\n", "CRLF": "\r\n"}[c.LineEnding]
		lineLength := whole.Property{Key: "encodedLineLength", Template: c.LineLength, Least: 1}
		return eachOrFail(func(s processors.Session, f *flowfile.FlowFile, in *bufio.Reader) (err error) {
			if c.Mode == "Decode" {
				return rewrite(s, f, func(out io.Writer) error { return encoding.Decode(out, in) })
			}
			var width int64
			if c.Lines == "MULTIPLE_LINES" && c.Encoding != "hex" {
				if width, err = lineLength.Of(f); err != nil {
					return err
				}
			}
			return rewrite(s, f, func(out io.Writer) error { return encoding.Encode(out, in, int(width), ending) })
		}), lineLength.Check()
	})
}
