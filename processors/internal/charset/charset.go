// Package charset turns text into UTF-8 and back. Where other converters put in a
// replacement character, it gives an error that names the line.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const replacementCharacter = "\ufffd"

// Decode returns r as UTF-8. If it is that already, its bytes pass as they are, valid or not.
// property is the one that an error tells the user to set.
func Decode(r io.Reader, e encoding.Encoding, property string) io.Reader {
	if e == unicode.UTF8 {
		return r
	}
	return Validate(r, e, property)
}

// Validate is Decode that checks UTF-8 too.
func Validate(r io.Reader, e encoding.Encoding, property string) io.Reader {
	if e == unicode.UTF8 {
		return transform.NewReader(r, &decoder{Transformer: encoding.UTF8Validator, property: property, isValidator: true})
	}
	return transform.NewReader(r, &decoder{Transformer: e.NewDecoder(), property: property, spellings: spellings(e)})
}

// Guess is Decode for text that is only looked at: what does not decode becomes the replacement character.
func Guess(r io.Reader, e encoding.Encoding) io.Reader {
	if e == unicode.UTF8 {
		return r
	}
	return e.NewDecoder().Reader(r)
}

// spellings returns the bytes that may stand for the replacement character itself.
func spellings(e encoding.Encoding) [][]byte {
	switch encoded, err := e.NewEncoder().Bytes([]byte(replacementCharacter)); {
	case err != nil:
		return nil
	case bytes.HasSuffix(encoded, []byte{0xff, 0xfd}), bytes.HasSuffix(encoded, []byte{0xfd, 0xff}):
		// In UTF-16 a byte order mark may decide.
		return [][]byte{{0xff, 0xfd}, {0xfd, 0xff}}
	default:
		return [][]byte{encoded}
	}
}

type decoder struct {
	transform.Transformer
	property    string
	isValidator bool
	spellings   [][]byte
	lines       int
}

func (d *decoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	if at := bytes.Index(dst[:nDst], []byte(replacementCharacter)); at >= 0 && !d.isValidator {
		invented := bytes.Count(dst[:nDst], []byte(replacementCharacter))
		for _, spelling := range d.spellings {
			invented -= bytes.Count(src[:nSrc], spelling)
		}
		if invented > 0 {
			nDst, err = at, encoding.ErrInvalidUTF8
		}
	}
	if d.lines += bytes.Count(dst[:nDst], []byte("\n")); isFault(err) {
		err = fmt.Errorf("line %d does not decode; set %s to the text's encoding, such as Windows-1252 or GBK", d.lines+1, d.property)
	}
	return nDst, nSrc, err
}

func isFault(err error) bool {
	return err != nil && !errors.Is(err, transform.ErrShortDst) && !errors.Is(err, transform.ErrShortSrc)
}

// Encode returns a writer that takes UTF-8, and closes w when it is closed.
func Encode(w io.WriteCloser, e encoding.Encoding, property string) io.WriteCloser {
	if e == unicode.UTF8 {
		return w
	}
	return encodingWriter{transform.NewWriter(w, &encoder{Transformer: e.NewEncoder(), property: property}), w}
}

type encodingWriter struct {
	*transform.Writer
	under io.Closer
}

func (w encodingWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.under.Close()
}

type encoder struct {
	transform.Transformer
	property string
	lines    int
}

func (e *encoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = e.Transformer.Transform(dst, src, atEOF)
	if e.lines += bytes.Count(src[:nSrc], []byte("\n")); isFault(err) {
		r, _ := utf8.DecodeRune(src[nSrc:])
		err = fmt.Errorf("line %d would have %#U, which the %s lacks; choose one that has it, such as UTF-8", e.lines+1, r, e.property)
	}
	return nDst, nSrc, err
}

// KeepsMark reports whether a byte order mark can be written as a character: e has it, and adds none of its own.
func KeepsMark(e encoding.Encoding) bool {
	const mark = "\ufeff"
	once, err := e.NewEncoder().String(mark)
	twice, _ := e.NewEncoder().String(mark + mark)
	return err == nil && twice == once+once
}
