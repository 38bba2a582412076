package record

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

func (c *Converter) scalar(v Value, t *Type) (Value, error) {
	if v.kind == String && t.Kind != String && t.Kind != Bytes {
		if v.text = strings.TrimSpace(v.text); v.text == "" {
			return c.Convert(Value{}, t)
		}
	}
	switch {
	case t.Kind == String:
		return c.toString(v, t)
	case t.Kind == Bytes:
		return toBytes(v, t)
	case t.Kind.IsNumber():
		return c.toNumber(v, t)
	case t.Kind.IsTemporal():
		return c.toTemporal(v, t)
	case v.kind == Boolean:
		return v, nil
	case v.kind == String && (strings.EqualFold(v.text, "true") || strings.EqualFold(v.text, "false")):
		return BoolOf(len(v.text) == len("true")), nil
	}
	return v, misfit(v, t)
}

func (c *Converter) toString(v Value, t *Type) (Value, error) {
	if v.kind != String {
		v = StringOf(string(v.AppendText(nil, c.Times)))
	}
	if t.Symbols != nil && !slices.Contains(t.Symbols, v.text) {
		return v, fmt.Errorf("%s is not one of the schema's symbols%s", v.Quoted(), names.Hint(v.text, t.Symbols))
	}
	return v, nil
}

func toBytes(v Value, t *Type) (Value, error) {
	if v.kind == String {
		decoded, err := base64.StdEncoding.Strict().DecodeString(v.text)
		if err != nil {
			return v, fmt.Errorf("%s is not bytes in base64", v.Quoted())
		}
		v = t.OfText(string(decoded))
	}
	if v.kind != Bytes {
		return v, fmt.Errorf("%s is not bytes", v.Quoted())
	}
	if t.Size > 0 && len(v.text) != t.Size {
		return v, fmt.Errorf("it has %d bytes, and the schema requires %d", len(v.text), t.Size)
	}
	return v, nil
}

func looksLikeCode(text string) bool {
	n, _ := number.Scan(strings.TrimSpace(text))
	return n.Form&(number.Padded|number.BareExponent) != 0
}

// toNumber goes by the decimal digits of a number, since those are what people
// see: the float 6.99 becomes the double 6.99.
func (c *Converter) toNumber(v Value, t *Type) (Value, error) {
	isWhole := v.kind == Int || v.kind == Long
	switch {
	case v.kind == t.Kind && t.Kind != Decimal:
		return v, nil
	case isWhole && (t.Kind == Long || t.Kind == Int && v.Int() == int64(int32(v.Int()))):
		return t.OfInt(v.Int()), nil
	case !v.kind.IsNumber() && v.kind != String:
		return v, misfit(v, t)
	}
	text := v.String()
	n, ok := number.Scan(text)
	if !ok || n.Form&number.Comma != 0 && !c.DecimalComma {
		if (t.Kind == Float || t.Kind == Double) && slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, text) {
			f, _ := strconv.ParseFloat(text, 64)
			return t.OfFloat(f), nil
		}
		return v, misfit(v, t)
	}
	if v.kind == String && c.DecimalComma && n.MayBeGrouped() && (t.Kind == Int || t.Kind == Long || c.PointsGroup && n.Form&number.Point != 0) {
		return v, fmt.Errorf("%s may have a thousands separator; read the column as a string, and remove that with UpdateRecord", v.Quoted())
	}
	out, fits := c.fitNumber(n, text, t)
	if !fits {
		return v, fmt.Errorf("%s does not fit the type %s without being changed", v.Quoted(), t)
	}
	return out, nil
}

func (c *Converter) fitNumber(n number.Number, text string, t *Type) (v Value, fits bool) {
	switch t.Kind {
	case Float:
		f, fits := number.FloatOfSize(n, text, 32)
		return t.OfFloat(f), fits
	case Double:
		f, fits := number.Float(n, text)
		if !fits {
			_, fits = number.FloatOfSize(n, text, 64)
		}
		if c.KeepSpelling {
			return spelledDouble(f, n, text), fits
		}
		return DoubleOf(f), fits
	}
	text = number.Plain(n, text)
	if n.Scale() > t.Scale {
		text = number.Shortest(text)
	}
	if n, fits = number.Scan(text); !fits {
		return v, false
	}
	if t.Kind == Decimal {
		return t.OfText(text), n.Scale() <= t.Scale && n.WholeDigits() <= t.Precision-t.Scale
	}
	whole, fits := n.Int()
	return t.OfInt(whole), fits && (t.Kind == Long || whole >= math.MinInt32 && whole <= math.MaxInt32)
}

func (c *Converter) toTemporal(v Value, t *Type) (Value, error) {
	isTimestamp := t.Kind == Timestamp || t.Kind == LocalTimestamp
	isWhole := v.kind == Long || v.kind == Int
	var out Value
	var exact bool
	switch {
	case v.kind.IsTemporal() && (v.kind == Time) == (t.Kind == Time):
		out, exact = t.OfTime(v.Time())
	case isWhole && c.Times.Plain == Milliseconds:
		out, exact = t.OfTime(time.UnixMilli(v.Int()))
		exact = exact && out.Time().UnixMilli() == v.Int()
	case isWhole && c.Times.Plain == OwnUnits && !isTimestamp:
		out, exact = t.OfTime(t.OfInt(v.Int()).Time())
		exact = exact && out.Int() == v.Int()
	case isWhole && isTimestamp:
		return t.OfInt(v.Int()), nil
	case v.kind != String:
		return v, misfit(v, t)
	default:
		pattern := c.Times.For(t.Kind)
		when, parts := isotime.Scan(v.text)
		ok := parts != 0 && (parts&isotime.Date == 0) == (t.Kind == Time) && (parts&isotime.Offset == 0 || t.Kind == Timestamp)
		if pattern != nil {
			if custom, matches := pattern.Parse(v.text); matches {
				// Only an instant can take in an offset without showing another day or hour.
				_, offset := custom.Zone()
				when, ok = custom, offset == 0 || t.Kind == Timestamp
			}
		} else if ticks, isNumber := NumberOf(v.text); isNumber && (isTimestamp || c.Times.Plain != ISO) {
			return c.toTemporal(ticks, t)
		}
		switch {
		case !ok && pattern != nil:
			return v, fmt.Errorf("%w in the format %s", misfit(v, t), pattern)
		case !ok:
			return v, fmt.Errorf("%w in ISO 8601; set the reader's %sFormat", misfit(v, t), strings.TrimPrefix(t.Kind.String(), "local "))
		}
		out, exact = t.OfTime(when)
	}
	if !exact {
		return v, fmt.Errorf("%s does not fit the schema's %s without being changed", v.Quoted(), t)
	}
	return out, nil
}
