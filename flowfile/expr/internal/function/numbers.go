package function

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

func numberFunctions() []Function {
	same := func(v Value, _ []Value) (Value, error) { return v, nil }
	return []Function{
		{Name: "toNumber", Doc: "As a whole number, without any fraction. A date gives its milliseconds since 1970.", Subject: Whole, Result: Whole, call: same},
		{Name: "toDecimal", Doc: "As a decimal.", Subject: Decimal, Result: Decimal, call: same},
		arithmetic("plus", "The sum.", method{2, add, func(a, b float64) float64 { return a + b }}),
		arithmetic("minus", "The difference.", method{2, subtract, func(a, b float64) float64 { return a - b }}),
		arithmetic("multiply", "The product.", method{2, multiply, func(a, b float64) float64 { return a * b }}),
		arithmetic("divide", "The quotient. Of two whole numbers it is whole.", method{2, divide, func(a, b float64) float64 { return a / b }}),
		arithmetic("mod", "The remainder, with the subject's sign.", method{2, remainder, math.Mod}),
		{
			Name: "math", Doc: "A method of Java's Math, such as `abs`, `sqrt`, `pow`, `round`, `floor` or `max`.", Subject: Number, Result: Number,
			Parameters: parameters{{"method", mathMethod}, {"number", Number}}, optional: 1, nullIs: theEnd, call: callMethod,
		},
		{
			Name: "toRadix", Doc: "Written in a base from 2 to 36, and filled up to a width with zeros.", Subject: Whole, Result: Text,
			Parameters: parameters{{"base", Whole}, {"width", Whole}}, optional: 1, nullIs: passedOn, call: toRadix,
		},
		{
			Name: "fromRadix", Doc: "The number that it stands for in a base from 2 to 36.", Subject: Text, Result: Whole,
			Parameters: parameters{{"base", Whole}}, nullIs: theEnd, call: fromRadix,
		},
	}
}

func arithmetic(name, doc string, m method) Function {
	return Function{
		Name: name, Doc: doc, Subject: Number, Parameters: parameters{{"number", Number}}, Result: Number, nullIs: theEnd,
		call: func(v Value, a []Value) (Value, error) { return m.apply(v, a[0]) },
	}
}

var (
	errByZero = errors.New("division by zero")
	errBase   = errors.New("the base must be from 2 to 36")
)

func exact(n int64, fits bool) (int64, error) {
	if !fits {
		return 0, outOfRange("the result")
	}
	return n, nil
}

func add(a, b int64) (int64, error) { return exact(a+b, (a+b > a) == (b > 0)) }

func subtract(a, b int64) (int64, error) { return exact(a-b, (a-b < a) == (b > 0)) }

func multiply(a, b int64) (int64, error) {
	return exact(a*b, a == 0 || a*b/a == b && (a != -1 || b != math.MinInt64))
}

func divide(a, b int64) (int64, error) {
	if b == 0 {
		return 0, errByZero
	}
	return exact(a/b, a != math.MinInt64 || b != -1)
}

func remainder(a, b int64) (int64, error) {
	if b == 0 {
		return 0, errByZero
	}
	return a % b, nil
}

func toRadix(v Value, a []Value) (Value, error) {
	if a[0].IsNull() {
		return Value{}, nil
	} else if a[0].number < 2 || a[0].number > 36 {
		return v, errBase
	}
	sign, digits := "", strconv.FormatInt(v.number, int(a[0].number))
	lacking := max(a[1].number, int64(len(digits))) - int64(len(digits))
	if v.number < 0 {
		sign, digits = "-", digits[1:]
	}
	zeros, err := repeated("0", lacking)
	return TextOf(sign + zeros + digits), err
}

func fromRadix(v Value, a []Value) (Value, error) {
	if a[0].number < 2 || a[0].number > 36 {
		return v, errBase
	}
	n, err := strconv.ParseInt(v.text, int(a[0].number), 64)
	if err != nil {
		return v, fmt.Errorf("%s is not a number of 64 bits in base %d", Excerpt(v.text), a[0].number)
	}
	return WholeOf(n), nil
}
