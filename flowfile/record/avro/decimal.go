package avro

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// A decimal is stored as its unscaled value, big-endian in two's complement.

// appendDecimalText writes a stored decimal as digits with scale of them after the point.
func appendDecimalText(dst, stored []byte, scale int) []byte {
	negative := len(stored) > 0 && stored[0] >= 0x80
	var buf [24]byte
	var digits []byte
	if len(stored) <= 8 {
		var n int64
		if negative {
			n = -1
		}
		for _, b := range stored {
			n = n<<8 | int64(b)
		}
		digits = strconv.AppendInt(buf[:0], n, 10)
	} else {
		n := new(big.Int).SetBytes(stored)
		if negative {
			n.Sub(n, powerOfTwo(8*len(stored)))
		}
		digits = n.Append(nil, 10)
	}
	if negative {
		dst, digits = append(dst, '-'), digits[1:]
	}
	if whole := len(digits) - scale; whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
		for range scale - len(digits) {
			dst = append(dst, '0')
		}
	}
	return append(dst, digits...)
}

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)) }

// appendDecimal stores the text of a decimal that has at most scale digits after
// its point: in exactly size bytes, or if size is 0 in the fewest, after their count.
func appendDecimal(dst, text []byte, scale, size int) ([]byte, error) {
	var buf [8]byte
	var stored []byte
	if n, ok := number.Scan(text); ok && n.WholeDigits()+scale <= 18 {
		unscaled, _ := n.Unscaled()
		for range scale - n.Scale() {
			unscaled *= 10
		}
		stored = binary.BigEndian.AppendUint64(buf[:0], uint64(unscaled))
	} else {
		whole, fraction, _ := strings.Cut(string(text), ".")
		unscaled, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10)
		stored = make([]byte, unscaled.BitLen()/8+1)
		if unscaled.Sign() < 0 {
			unscaled.Add(unscaled, powerOfTwo(8*len(stored)))
		}
		unscaled.FillBytes(stored)
	}
	sign := byte(int8(stored[0]) >> 7)
	for len(stored) > 1 && stored[0] == sign && stored[1]&0x80 == sign&0x80 {
		stored = stored[1:]
	}
	if size == 0 {
		return appendBytes(dst, stored), nil
	}
	if len(stored) > size {
		return dst, fmt.Errorf("%s does not fit the schema's %d bytes", string(text), size)
	}
	for range size - len(stored) {
		dst = append(dst, sign)
	}
	return append(dst, stored...), nil
}
