package contents_test

import (
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/contents"
)

func TestEncode(t *testing.T) {
	const lines = "lineOutputMode: Multiple Lines, "
	for _, test := range []struct{ properties, in, want, failure string }{
		{"", "foobar!", "Zm9vYmFyIQ==", ""},
		{"encoding: Base32", "foob", "MZXW6YQ=", ""},
		{lines + "encoding: Hexadecimal, encodedLineLength: 2", "\xab\x01", "AB01", ""},
		{lines + "encodedLineLength: 11", "foobar!", "Zm9vYmFy\nIQ==\n", ""},
		{lines + `encodedLineLength: "${four}", lineEnding: CRLF`, "foobar", "Zm9v\r\nYmFy\r\n", ""},
		{lines + "encoding: base32, encodedLineLength: 12", "foobar", "MZXW6YTB\nOI======\n", ""},
		{lines, "", "", ""},
		{lines + `encodedLineLength: "${none}"`, "a", "", "encodedLineLength"},
		{"mode: Decode", "Zm9v\r\n YmFyIQ=\n=\n", "foobar!", ""},
		{"mode: Decode", "-_8", "\xfb\xff", ""},
		{"mode: Decode, encoding: base32", "mzXW6yq", "foob", ""},
		{"mode: Decode, encoding: hex", "aB01\n", "\xab\x01", ""},
		{"mode: Decode", "Zm9v*", "", `byte 5 is "*", which is not Base64`},
		{"mode: Decode", "IQ==IQ==", "", "goes on after its padding, at byte 5"},
		{"mode: Decode", "Zm9vY", "", "cut short"},
		{"mode: Decode, encoding: base32", "MZX", "", "cut short"},
		{"mode: Decode, encoding: hex", "ABC", "", "cut short"},
		{"mode: Decode, encoding: hex", "AB=", "", "not hexadecimal"},
	} {
		t.Run(test.properties, func(t *testing.T) {
			if r := run(t, contents.Encode(), test.properties, file(test.in, "four", "4")); test.failure == "" {
				wantContents(t, r, processors.Success, test.want)
			} else {
				wantFailures(t, r, test.failure)
				wantContents(t, r, processors.Failure, test.in)
			}
		})
	}
	wantProblem(t, contents.Encode(), lines+"encodedLineLength: 0", "too small")
}
