// Package charset turns the bytes of a text format into UTF-8.
package charset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// ErrUndecodable is what a reader reports for bytes that Decode left invalid.
var ErrUndecodable = errors.New("the text does not decode; set the reader's characterSet to the file's encoding, such as Windows-1252 or GBK")

// Decode returns r as UTF-8. A byte order mark decides, else e, else it is UTF-8
// already. Bytes that do not decode come out as invalid UTF-8, never as a
// replacement character, so that the parser finds their line.
func Decode(r io.Reader, e encoding.Encoding) io.Reader {
	buffered := bufio.NewReaderSize(r, 16)
	mark, _ := buffered.Peek(longestSignature)
	if err := checkIsText(mark); err != nil {
		return failing{err}
	}
	switch {
	case bytes.HasPrefix(mark, []byte("\ufeff")):
		_, _ = buffered.Discard(len("\ufeff"))
		return buffered
	case bytes.HasPrefix(mark, []byte{0xff, 0xfe, 0, 0}), bytes.HasPrefix(mark, []byte{0, 0, 0xfe, 0xff}):
		e = utf32.UTF32(utf32.BigEndian, utf32.ExpectBOM)
	case bytes.HasPrefix(mark, []byte{0xff, 0xfe}), bytes.HasPrefix(mark, []byte{0xfe, 0xff}):
		e = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	case e == nil || e == unicode.UTF8:
		return buffered
	}
	return transform.NewReader(buffered, spoiler{e.NewDecoder()})
}

// A spoiler overwrites the replacement characters that a decoder puts out.
type spoiler struct{ transform.Transformer }

func (s spoiler) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = s.Transformer.Transform(dst, src, atEOF)
	if i := bytes.Index(dst[:nDst], []byte("\ufffd")); i >= 0 {
		dst[i] = 0xff
	}
	return nDst, nSrc, err
}

// FirstInvalid returns the position of the first byte that is not UTF-8, or -1.
func FirstInvalid(text []byte) int {
	if utf8.Valid(text) {
		return -1
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
}

// Mark returns what UTF-8 text must start with if Decode is to read it despite e.
func Mark(e encoding.Encoding) string {
	if e == nil || e == unicode.UTF8 {
		return ""
	}
	return "\ufeff"
}
