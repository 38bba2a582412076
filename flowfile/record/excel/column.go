package excel

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

const (
	// maxDigits is how many digits of a number Excel keeps.
	maxDigits = 15
	// smallest is the least double that Excel does not make 0.
	smallest = 0x1p-1022
)

// A column writes the cells of one field.
type column struct {
	letters   string
	textStyle int
	// styles has the style of a number cell for each scalar kind.
	styles [record.Bytes + 1]int
}

func (c *column) appendStart(dst []byte, row, style int) []byte {
	dst = strconv.AppendInt(append(append(dst, `<c r="`...), c.letters...), int64(row), 10)
	return strconv.AppendInt(append(dst, `" s="`...), int64(style), 10)
}

func (c *column) appendCell(dst []byte, row int, v record.Value) ([]byte, error) {
	switch kind := v.Kind(); {
	case kind == record.Null:
		return dst, nil
	case kind == record.Boolean:
		dst = strconv.AppendInt(append(c.appendStart(dst, row, 0), `" t="b"><v>`...), v.Int(), 10)
	case kind.IsNumber() && fitsNumber(v):
		if kind == record.Double {
			v = record.DoubleOf(v.Float())
		}
		dst = v.AppendText(append(c.appendStart(dst, row, c.styles[kind]), `"><v>`...), record.TimeFormats{})
	default:
		serial, ok := serialOf(v)
		if !ok {
			return c.appendText(dst, row, v.String())
		}
		dst = strconv.AppendFloat(append(c.appendStart(dst, row, c.styles[kind]), `"><v>`...), serial, 'f', -1, 64)
	}
	return append(dst, "</v></c>"...), nil
}

// fitsNumber reports whether Excel holds a number as it is.
func fitsNumber(v record.Value) bool {
	switch v.Kind() {
	case record.Int, record.Long:
		return v.Int() > -1e15 && v.Int() < 1e15
	case record.Decimal:
		plain := number.Shortest(v.Text())
		digits := strings.TrimLeft(plain, "-0.")
		return len(digits)-strings.Count(digits, ".") <= maxDigits && len(plain) <= maxShownScale
	}
	size := math.Abs(v.Float())
	return size == 0 || size >= smallest && size <= math.MaxFloat64
}

// serialOf returns a date or time as days, unless it is none, or is too early, too late or too fine for Excel.
func serialOf(v record.Value) (serial float64, ok bool) {
	if !v.Kind().IsTemporal() {
		return 0, false
	}
	when := v.Time()
	if v.Kind() == record.Time {
		return float64(when.UnixMilli()) / dayMillis, when.Nanosecond()%1e6 == 0
	}
	const daySeconds = dayMillis / 1000
	inRange := when.Unix() >= march1900*daySeconds && when.Unix() < year10000*daySeconds
	return float64(when.UnixMilli()-epoch1900*dayMillis) / dayMillis, inRange && when.Nanosecond()%1e6 == 0
}

// length counts as Excel does, in UTF-16.
func length(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

func (c *column) appendText(dst []byte, row int, text string) ([]byte, error) {
	if len(text) > excelize.TotalCellChars && length(text) > excelize.TotalCellChars {
		return dst, fmt.Errorf("the text has %d characters, and an Excel cell holds at most %d", length(text), excelize.TotalCellChars)
	}
	dst = append(c.appendStart(dst, row, c.textStyle), `" t="inlineStr"><is><t`...)
	if strings.TrimSpace(text) != text || strings.Contains(text, "\n") {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	dst = append(dst, '>')
	for i, r := range text {
		switch {
		case r == '<', r == '>', r == '&', r == '\r':
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(r), 10), ';')
		case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff, r == '_' && startsEscape(text[i:]):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, "</t></is></c>"...), nil
}

// startsEscape ignores the final underscore, which the escape of the next character could supply.
func startsEscape(s string) bool {
	if len(s) < escapeSize || s[1] != 'x' {
		return false
	}
	_, ok := cutEscape(s[:escapeSize-1] + "_")
	return ok
}
