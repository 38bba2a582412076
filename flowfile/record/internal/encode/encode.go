// Package encode lets a writer encode the rows of a batch on every core.
package encode

import (
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// pieceRows is fixed, so that the output does not depend on the number of cores.
const pieceRows = 4096

// Rows appends the encoding of the rows in [from, to). It is called concurrently.
type Rows func(dst []byte, from, to int) ([]byte, error)

// An Output writes encoded rows in order, and reuses its buffers.
type Output struct {
	w       io.Writer
	encoder io.Closer
	pieces  []piece
}

type piece struct {
	buf []byte
	err error
}

// NewOutput returns an Output that writes to w, in the character set e unless that is nil.
func NewOutput(w io.Writer, e encoding.Encoding) *Output {
	if e == nil || e == unicode.UTF8 {
		return &Output{w: w}
	}
	encoder := transform.NewWriter(w, explained{e.NewEncoder()})
	return &Output{w: encoder, encoder: encoder}
}

// Text writes what comes before or after the rows.
func (o *Output) Text(text string) error {
	_, err := io.WriteString(o.w, text)
	return err
}

// Write encodes and writes n rows.
func (o *Output) Write(n int, encode Rows) error {
	count := (n + pieceRows - 1) / pieceRows
	for len(o.pieces) < count {
		o.pieces = append(o.pieces, piece{})
	}
	var running sync.WaitGroup
	for i := count - 1; i >= 0; i-- {
		work := func() { o.pieces[i].fill(encode, i*pieceRows, min(n, (i+1)*pieceRows)) }
		if i == 0 {
			work()
		} else {
			running.Go(work)
		}
	}
	running.Wait()
	for _, p := range o.pieces[:count] {
		if p.err != nil {
			return p.err
		}
		if _, err := o.w.Write(p.buf); err != nil {
			return err
		}
	}
	return nil
}

func (p *piece) fill(encode Rows, from, to int) {
	defer func() {
		if cause := recover(); cause != nil {
			p.err = fmt.Errorf("the writer panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	p.buf, p.err = encode(p.buf[:0], from, to)
}

// Close writes the text that ends the output.
func (o *Output) Close(end string) error {
	err := o.Text(end)
	if err == nil && o.encoder != nil {
		err = o.encoder.Close()
	}
	return err
}

// A LackingError is a character that the output's character set does not have.
type LackingError rune

func (e LackingError) Error() string {
	return fmt.Sprintf("the writer's characterSet has no %q", rune(e))
}

// explained names the character that a character set lacks.
type explained struct{ transform.Transformer }

func (e explained) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = e.Transformer.Transform(dst, src, atEOF)
	if _, lacking := err.(interface{ Replacement() byte }); lacking {
		r, _ := utf8.DecodeRune(src[nSrc:])
		err = LackingError(r)
	}
	return nDst, nSrc, err
}
