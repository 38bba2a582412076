package recordpath

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// quotientDigits is how many significant digits a quotient of decimals has at least, as in decimal128.
const quotientDigits = 34

// operand reads a number. Null and empty text give null.
func operand(v record.Value) (record.Value, error) {
	if isNull(v) || v.Kind() == record.String && strings.TrimSpace(v.Text()) == "" {
		return record.Value{}, nil
	}
	n, ok := numberOf(v)
	if !ok {
		return v, fmt.Errorf("%s is not a number", v.Quoted())
	}
	return n, nil
}

func toNumber(c *call) evaluator {
	return c.eachOrNull(func(_ *evaluation, _ *Match, v record.Value) (record.Value, error) { return operand(v) })
}

func arithmetic(operator byte) func(*call) evaluator {
	return func(c *call) evaluator {
		right := c.args[1]
		return c.eachOrNull(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
			a, aErr := operand(v)
			b, bErr := operand(e.first(right, here))
			switch {
			case aErr != nil || bErr != nil || isNull(a) || isNull(b):
				return record.Value{}, errors.Join(aErr, bErr)
			case operator == '/' && isZero(b):
				return v, fmt.Errorf("%s cannot be divided by zero", a.Quoted())
			}
			return calculate(a, operator, b)
		})
	}
}

func isZero(n record.Value) bool {
	if n.Kind() == record.Decimal {
		return decimalOf(n).IsZero()
	}
	return floatOf(n) == 0
}

// fitsDouble reports whether a number can join doubles without being changed.
func fitsDouble(n record.Value) bool {
	return isFloat(n) || isWhole(n) && n.Int() >= -1<<53 && n.Int() <= 1<<53
}

// calculate works in longs or doubles as NiFi does, and in decimals where those would overflow or change an operand.
func calculate(a record.Value, operator byte, b record.Value) (record.Value, error) {
	isSmall := func(n record.Value) bool { return isWhole(n) && n.Int() == int64(int32(n.Int())) }
	switch {
	case isSmall(a) && isSmall(b):
		return record.LongOf(apply(a.Int(), operator, b.Int())), nil
	case isWhole(a) && isWhole(b):
	case !isFinite(a) || !isFinite(b):
		return record.DoubleOf(apply(floatOf(a), operator, floatOf(b))), nil
	case fitsDouble(a) && fitsDouble(b):
		if f := apply(floatOf(a), operator, floatOf(b)); !math.IsInf(f, 0) {
			return record.DoubleOf(f), nil
		}
	}
	text := inDecimals(a, operator, b)
	n, ok := number.Scan(text)
	if !ok {
		return a, fmt.Errorf("the result has more than %d digits", number.MaxDigits)
	}
	if whole, fits := n.Int(); fits && isWhole(a) && isWhole(b) {
		return record.LongOf(whole), nil
	}
	return (&record.Type{Kind: record.Decimal}).OfText(text), nil
}

func apply[N int64 | float64](x N, operator byte, y N) N {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	}
	return x / y
}

func inDecimals(a record.Value, operator byte, b record.Value) string {
	x, y := decimalOf(a), decimalOf(b)
	switch {
	case operator == '+':
		x = x.Add(y)
	case operator == '-':
		x = x.Sub(y)
	case operator == '*':
		x = x.Mul(y)
	case isWhole(a) && isWhole(b):
		x, _ = x.QuoRem(y, 0)
	default:
		size := func(d decimal.Decimal) int32 { return int32(d.NumDigits()) + d.Exponent() }
		return x.DivRound(y, max(quotientDigits-size(x)+size(y), -x.Exponent(), 0)).String()
	}
	return x.StringFixed(max(-x.Exponent(), 0))
}
