// Package radix encodes and decodes streams as Base64, Base32 or hexadecimal. Unlike the standard
// library's streams it writes lines, takes the usual variants, and says where a fault lies.
package radix

import (
	"bufio"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Every encoding turns a multiple of wholeBytes into text without padding, and a multiple of wholeDigits into whole bytes.
const wholeBytes, wholeDigits = 15, 8

// An Encoding is one of the three.
type Encoding struct {
	name string
	// bits is what a digit holds, and group how many digits belong together.
	bits, group int
	encode      func(dst, src []byte) []byte
	// decode takes no padding.
	decode func(dst, src []byte) ([]byte, error)
	// digits has the standard digit for each byte that is taken for one, and otherwise 0.
	digits [256]byte
}

const capitals, smalls, numbers = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"

func (e *Encoding) withDigits(taken, standard string) *Encoding {
	for i := range len(taken) {
		e.digits[taken[i]], e.digits[standard[i]] = standard[i], standard[i]
	}
	return e
}

// Base64 returns that encoding.
func Base64() *Encoding {
	const both = capitals + smalls + numbers
	e := &Encoding{name: "Base64", bits: 6, group: 4, encode: base64.StdEncoding.AppendEncode, decode: base64.RawStdEncoding.AppendDecode}
	return e.withDigits(both+"-_", both+"+/")
}

// Base32 returns that encoding.
func Base32() *Encoding {
	e := &Encoding{name: "Base32", bits: 5, group: 8, encode: base32.StdEncoding.AppendEncode, decode: base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode}
	return e.withDigits(smalls+"234567", capitals+"234567")
}

// Hex returns the hexadecimal encoding.
func Hex() *Encoding {
	const digits = numbers + "ABCDEF"
	e := &Encoding{name: "hexadecimal", bits: 4, group: 2, decode: hex.AppendDecode, encode: func(dst, src []byte) []byte {
		for _, b := range src {
			dst = append(dst, digits[b>>4], digits[b&15])
		}
		return dst
	}}
	return e.withDigits(strings.ToLower(digits), digits)
}

// eachPiece gives use all of in, in pieces that are multiples of unit but for the last.
func eachPiece(in *bufio.Reader, unit int, use func(piece []byte, isLast bool) error) error {
	for {
		piece, err := in.Peek(in.Size() / unit * unit)
		isLast := errors.Is(err, io.EOF)
		if err == nil || isLast {
			err = use(piece, isLast)
		}
		if err != nil || isLast {
			return err
		}
		_, _ = in.Discard(len(piece))
	}
}

// Encode puts ending after each line, the last too. Lines have the whole groups that fit width; if none does, there are no lines.
func (e *Encoding) Encode(out io.Writer, in *bufio.Reader, width int, ending string) error {
	width -= width % e.group
	var text, lines []byte
	column := 0
	return eachPiece(in, wholeBytes, func(piece []byte, isLast bool) (err error) {
		if text = e.encode(text[:0], piece); width == 0 {
			_, err = out.Write(text)
			return err
		}
		lines = lines[:0]
		for rest := text; len(rest) > 0; {
			n := min(len(rest), width-column)
			if lines, rest, column = append(lines, rest[:n]...), rest[n:], (column+n)%width; column == 0 {
				lines = append(lines, ending...)
			}
		}
		if isLast && column > 0 {
			lines = append(lines, ending...)
		}
		_, err = out.Write(lines)
		return err
	})
}

// Decode skips white space, and takes padding only at the end.
func (e *Encoding) Decode(out io.Writer, in *bufio.Reader) error {
	var digits, data []byte
	offset, padded := 0, false
	return eachPiece(in, 1, func(piece []byte, isLast bool) (err error) {
		for i, b := range piece {
			switch digit := e.digits[b]; {
			case digit != 0 && !padded:
				digits = append(digits, digit)
			case digit != 0:
				return fmt.Errorf("the %s goes on after its padding, at byte %d; split it into its values first", e.name, offset+i+1)
			case b == '=' && e.group > 2:
				padded = true
			case b != ' ' && (b < '\t' || b > '\r'):
				return fmt.Errorf("byte %d is %q, which is not %s", offset+i+1, piece[i:i+1], e.name)
			}
		}
		n := len(digits)
		if offset += len(piece); !isLast {
			n -= n % wholeDigits
		} else if n*e.bits%8 >= e.bits {
			return fmt.Errorf("the %s is cut short: its last digit completes no byte", e.name)
		}
		if data, err = e.decode(data[:0], digits[:n]); err == nil {
			_, err = out.Write(data)
		}
		digits = append(digits[:0], digits[n:]...)
		return err
	})
}
