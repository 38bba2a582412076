// Package number takes apart the text of a number without allocating, and tells
// which types can hold it exactly.
package number

import (
	"math"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// MaxDigits bounds the digits of a number that is written out without exponent.
const MaxDigits = 1000

// Form describes how a number was written.
type Form uint8

// The marks that a number's text can have.
const (
	Negative Form = 1 << iota
	// Padded has a plus sign or leading zeros, which makes it look like a code.
	Padded
	Point
	Comma
	// Exponent comes with a sign or after a fraction, unlike BareExponent as in "31e4".
	Exponent
	BareExponent
	// Clipped has no digit on one side of its point.
	Clipped
)

// A Number is mantissa × 10^exponent.
type Number struct {
	// mantissa is only valid up to 19 digits.
	mantissa uint64
	digits   int32
	exponent int32
	Form     Form
}

// Text is what Scan reads.
type Text interface{ ~string | ~[]byte }

// Scan reads all of s as a number with either a point or a comma before its fraction.
func Scan[T Text](s T) (n Number, ok bool) {
	if len(s) == 0 || len(s) > MaxDigits+len("-0.e-1000") {
		return n, false
	}
	i := 0
	switch s[0] {
	case '-':
		n.Form, i = Negative, 1
	case '+':
		n.Form, i = Padded, 1
	}
	start := i
	var mantissa uint64
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(s[i]-'0')
	}
	whole, fraction := i-start, 0
	if i < len(s) && (s[i] == '.' || s[i] == ',') {
		if s[i] == '.' {
			n.Form |= Point
		} else {
			n.Form |= Comma
		}
		for i++; i < len(s) && s[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(s[i]-'0')
			fraction++
		}
		if whole == 0 || fraction == 0 {
			n.Form |= Clipped
		}
	}
	if whole+fraction == 0 {
		return n, false
	}
	n.mantissa, n.digits, n.exponent = mantissa, int32(whole+fraction), int32(-fraction)
	if s[start] <= '0' {
		if whole > 1 {
			n.Form |= Padded
		}
		for j := start; j < i && s[j] <= '0'; j++ {
			if s[j] == '0' {
				n.digits--
			}
		}
	}
	if i == len(s) {
		return n, len(s) <= MaxDigits || n.WholeDigits()+n.Scale() <= MaxDigits
	}
	return withExponent(n, s[i:])
}

func withExponent[T Text](n Number, s T) (Number, bool) {
	if s[0]|0x20 != 'e' || len(s) < 2 || len(s) > 6 {
		return n, false
	}
	exponent, err := strconv.Atoi(string(s[1:]))
	if n.exponent += int32(exponent); s[1] < '0' || n.Form&(Point|Comma) != 0 {
		n.Form |= Exponent
	} else {
		n.Form |= BareExponent
	}
	return n, err == nil && n.WholeDigits()+n.Scale() <= MaxDigits
}

// IsWhole reports whether the number was written with digits alone.
func (n Number) IsWhole() bool { return n.Form&(Point|Comma|Exponent|BareExponent) == 0 }

// IsPlain reports whether the text is valid in JSON and has no exponent.
func (n Number) IsPlain() bool { return n.Form&^(Negative|Point) == 0 }

// MayBeGrouped reports whether the mark could also separate thousands, as in 1.234 and 12,000.
func (n Number) MayBeGrouped() bool {
	return n.Form&(Padded|Exponent|BareExponent) == 0 && n.Scale() == 3 && n.WholeDigits() >= 1 && n.WholeDigits() <= 3
}

// WholeDigits returns the number of digits before the point, without leading zeros.
func (n Number) WholeDigits() int { return int(max(n.digits+n.exponent, 0)) }

// Scale returns the number of digits after the point.
func (n Number) Scale() int { return int(max(-n.exponent, 0)) }

// Int returns a number that was written as a whole one, if it fits.
func (n Number) Int() (int64, bool) {
	if !n.IsWhole() {
		return 0, false
	}
	return n.Unscaled()
}

// Unscaled returns the digits, without point or exponent, as a signed number if they fit.
func (n Number) Unscaled() (int64, bool) {
	if n.Form&Negative != 0 {
		return -int64(n.mantissa), n.digits <= 19 && n.mantissa <= 1<<63
	}
	return int64(n.mantissa), n.digits <= 19 && n.mantissa < 1<<63
}

// Float returns the double nearest to n, which was scanned from s, and whether
// the number survives: printing that double gives the same value again.
func Float[T Text](n Number, s T) (f float64, survives bool) {
	if n.digits <= 15 && n.exponent <= 0 && n.exponent >= -22 {
		// Both operands are exact, so the quotient is correctly rounded.
		if f = float64(n.mantissa) / math.Pow10(int(-n.exponent)); n.Form&Negative != 0 {
			f = -f
		}
		return f, true
	}
	text := WithPoint(n, string(s))
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && n.printsAs(text, f, -1, 64)
}

// FloatOfSize is like Float for 32 or 64 bits, and also accepts a number that is
// such a value printed with more digits than it needs, as in 0.10000000000000001.
func FloatOfSize(n Number, s string, bits int) (f float64, fits bool) {
	s = WithPoint(n, s)
	f, err := strconv.ParseFloat(s, bits)
	return f, err == nil && (n.printsAs(s, f, -1, bits) || n.printsAs(s, f, int(n.digits)-1, 64))
}

func (n Number) printsAs(text string, f float64, precision, bits int) bool {
	var buf [32]byte
	printed := strconv.AppendFloat(buf[:0], f, 'e', precision, bits)
	if n.digits > 19 {
		return decimal.RequireFromString(text).Equal(decimal.RequireFromString(string(printed)))
	}
	again, _ := Scan(printed)
	return again.reduced() == n.reduced()
}

func (n Number) reduced() Number {
	if n.mantissa == 0 {
		return Number{}
	}
	for n.mantissa%10 == 0 {
		n.mantissa /= 10
		n.exponent++
	}
	return Number{mantissa: n.mantissa, exponent: n.exponent}
}

// WithPoint returns s, from which n was scanned, with a point for its decimal comma.
func WithPoint(n Number, s string) string {
	if n.Form&Comma != 0 {
		return strings.Replace(s, ",", ".", 1)
	}
	return s
}

// Plain rewrites s, from which n was scanned, so that IsPlain holds. Zeros at the end of its fraction stay.
func Plain(n Number, s string) string {
	if n.IsPlain() {
		return s
	}
	return decimal.RequireFromString(WithPoint(n, s)).StringFixed(int32(n.Scale()))
}

// Shortest drops the zeros that end the fraction of a plain number, and the sign of zero.
func Shortest(plain string) string {
	if strings.Contains(plain, ".") {
		plain = strings.TrimSuffix(strings.TrimRight(plain, "0"), ".")
	}
	if plain == "-0" {
		return "0"
	}
	return plain
}

// AppendFloat writes the shortest text that reads back as f. It always has a
// point or an exponent, so that it is read back as a fraction.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size >= 1e21 || size != 0 && size < 1e-7:
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
	if f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
}
