package excel

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

// A code is a number format that shows leading zeros, such as 000-00-0000 or
// 0#" "##. It is its literal text and these placeholders, which XML cannot hold.
type code string

const (
	digitOrZero    = "\x00"
	digitOrNothing = "\x01"
)

// codeOfTokens returns "" for the format of a quantity: one with a fraction or a unit, or that pads nothing.
func codeOfTokens(tokens []nfp.Token) code {
	var c string
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeZeroPlaceHolder:
			c += strings.Repeat(digitOrZero, len(token.TValue))
		case nfp.TokenTypeHashPlaceHolder:
			c += strings.Repeat(digitOrNothing, len(token.TValue))
		case nfp.TokenTypeLiteral:
			c += token.TValue
		case nfp.TokenTypeColor, nfp.TokenTypeCondition, nfp.TokenTypeCurrencyLanguage:
		default:
			return ""
		}
	}
	first, last := strings.IndexAny(c, "0"+digitOrZero), strings.LastIndexAny(c, digitOrZero+digitOrNothing)
	if first < 0 || first >= last || last != len(c)-1 || strings.Contains(c[:first], digitOrNothing) {
		return ""
	}
	return code(c)
}

// show fills the placeholders from the right. The first takes all digits that are left.
func (c code) show(n int64) string {
	digits, first := []byte(strconv.FormatInt(n, 10)), strings.IndexAny(string(c), digitOrZero+digitOrNothing)
	var reversed []byte
	for i := len(c) - 1; i >= 0; i-- {
		switch {
		case c[i] > digitOrNothing[0]:
			reversed = append(reversed, c[i])
		case len(digits) > 0 && i == first:
			slices.Reverse(digits)
			reversed = append(reversed, digits...)
		case len(digits) > 0:
			reversed, digits = append(reversed, digits[len(digits)-1]), digits[:len(digits)-1]
		case c[i] == digitOrZero[0]:
			reversed = append(reversed, '0')
		}
	}
	slices.Reverse(reversed)
	return string(reversed)
}
