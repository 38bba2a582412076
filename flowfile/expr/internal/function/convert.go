package function

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Fits returns an error if no value of this kind can be taken as the other.
func (k Kind) Fits(other Kind) error {
	isQuantity := func(k Kind) bool { return k >= Whole && k <= Number }
	switch {
	case k == Boolean && isQuantity(other):
		return errors.New("it takes a number or a date, not true or false")
	case isQuantity(k) && other == Boolean:
		return errors.New("it takes true or false, not a number or a date")
	}
	return nil
}

// As converts a value. Null stays null, and text that is no number becomes null as a number, as in NiFi.
func (v Value) As(kind Kind) (Value, error) {
	switch {
	case v.kind == Null, v.kind == kind, kind == Any:
		return v, nil
	case kind == Text:
		return TextOf(v.String()), nil
	case kind == Boolean:
		return BooleanOf(strings.EqualFold(trim(v.text), "true")), nil
	case kind.IsNotation():
		return compileNotation(v.String(), kind)
	case v.kind == Text && (kind == Date || kind == Instant):
		return timeIn(trim(v.text), kind)
	case v.kind == Text:
		n, err := numberIn(trim(v.text), kind == Decimal)
		if err != nil {
			return n, err
		}
		return n.As(kind)
	case kind == Decimal:
		return decimalOf(v.float()), nil
	case v.kind == Decimal && kind == Number:
		return v, nil
	case v.kind == Decimal:
		n, err := truncate(v.float())
		return Value{kind: kind, number: n}, err
	case kind == Number:
		kind = Whole
	}
	return Value{kind: kind, number: v.number}, nil
}

// trim removes what Java takes for white space there.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func truncate(f float64) (int64, error) {
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return int64(f), nil
	}
	return 0, outOfRange(decimalText(f))
}

func outOfRange(number string) error {
	return fmt.Errorf("%s does not fit a whole number of 64 bits", Shorten(number))
}

var (
	wholeShape   = regexp.MustCompile(`^[+-]?(?:\d+|(0[xX])[[:xdigit:]]+)$`)
	decimalShape = regexp.MustCompile(`^[+-]?(?:Infinity|NaN|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+)$`)
)

// numberIn returns null for text that is no number. A whole number that is too large is an error unless it may be rounded.
func numberIn(text string, mayRound bool) (Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return WholeOf(n), nil
	}
	if found := wholeShape.FindStringSubmatch(text); found != nil {
		if n, err := strconv.ParseInt(text, 0, 64); err == nil && found[1] != "" {
			return WholeOf(n), nil
		} else if !mayRound || found[1] != "" {
			return Value{}, outOfRange(text)
		}
	}
	if !decimalShape.MatchString(text) {
		return Value{}, nil
	} else if strings.HasSuffix(text, "NaN") {
		return decimalOf(math.NaN()), nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return Value{}, fmt.Errorf("%s is too large for a decimal", Shorten(text))
	}
	return decimalOf(f), nil
}

// Word returns the value of an argument that has no quotes, if it has one.
func Word(text string) (v Value, isValue bool, err error) {
	switch text {
	case "null":
		return v, true, nil
	case "true", "false":
		return BooleanOf(text == "true"), true, nil
	}
	v, err = numberIn(text, false)
	return v, !v.IsNull(), err
}
