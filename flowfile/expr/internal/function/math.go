package function

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weirflow/weir/flowfile/names"
)

// A method takes one number or two. Either form may be nil.
type method struct {
	operands int
	whole    func(a, b int64) (int64, error)
	decimal  func(a, b float64) float64
}

func (m method) apply(a, b Value) (Value, error) {
	switch {
	case m.whole != nil && a.kind != Decimal && b.kind != Decimal:
		n, err := m.whole(a.number, b.number)
		return WholeOf(n), err
	case m.decimal == nil:
		return a, fmt.Errorf("the method takes only whole numbers; use toNumber first")
	}
	return decimalOf(m.decimal(a.float(), b.float())), nil
}

func callMethod(v Value, a []Value) (Value, error) {
	name, m := a[0].text, a[0].notation.method
	switch {
	case m.operands == 2 && a[1].IsNull():
		return v, fmt.Errorf("%s needs a second number, as in math('%[1]s', 2)", name)
	case m.operands == 1 && !a[1].IsNull():
		return v, fmt.Errorf("%s takes no second number", name)
	}
	result, err := m.apply(v, a[1])
	if err == nil && (name == "round" || name == "getExponent") {
		return result.As(Whole)
	}
	return result, err
}

func findMethod(name string) (method, error) {
	all := wholeMethods()
	for name, f := range map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "exp": math.Exp, "expm1": math.Expm1, "log": math.Log,
		"log10": log10, "log1p": math.Log1p, "sqrt": math.Sqrt, "cbrt": math.Cbrt, "ceil": math.Ceil, "floor": math.Floor,
		"rint": math.RoundToEven, "round": roundUp, "abs": math.Abs, "signum": signum,
		"toRadians":   func(f float64) float64 { return f * (math.Pi / 180) },
		"toDegrees":   func(f float64) float64 { return f * (180 / math.Pi) },
		"nextUp":      func(f float64) float64 { return math.Nextafter(f, math.Inf(1)) },
		"nextDown":    func(f float64) float64 { return math.Nextafter(f, math.Inf(-1)) },
		"ulp":         func(f float64) float64 { return math.Nextafter(math.Abs(f), math.Inf(1)) - math.Abs(f) },
		"getExponent": func(f float64) float64 { return min(max(math.Logb(f), -1023), 1024) },
	} {
		all[name] = method{1, all[name].whole, func(a, _ float64) float64 { return f(a) }}
	}
	for name, f := range map[string]func(a, b float64) float64{
		"pow": math.Pow, "atan2": math.Atan2, "hypot": math.Hypot, "max": math.Max, "min": math.Min,
		"IEEEremainder": math.Remainder, "copySign": math.Copysign, "nextAfter": math.Nextafter,
		"scalb": func(a, b float64) float64 { return math.Ldexp(a, int(min(max(b, -5000), 5000))) },
	} {
		all[name] = method{2, all[name].whole, f}
	}
	if m, known := all[name]; known {
		return m, nil
	}
	return method{}, fmt.Errorf("unknown method %s%s", Excerpt(name), names.Hint(name, slices.Sorted(maps.Keys(all))))
}

func wholeMethods() map[string]method {
	one := func(f func(int64) (int64, error)) method {
		return method{operands: 1, whole: func(a, _ int64) (int64, error) { return f(a) }}
	}
	two := func(f func(a, b int64) (int64, error)) method { return method{operands: 2, whole: f} }
	abs := one(func(a int64) (int64, error) { return exact(max(a, -a), a != math.MinInt64) })
	return map[string]method{
		"abs": abs, "absExact": abs, "addExact": two(add), "subtractExact": two(subtract), "multiplyExact": two(multiply), "divideExact": two(divide),
		"round":          one(func(a int64) (int64, error) { return a, nil }),
		"negateExact":    one(func(a int64) (int64, error) { return subtract(0, a) }),
		"incrementExact": one(func(a int64) (int64, error) { return add(a, 1) }),
		"decrementExact": one(func(a int64) (int64, error) { return add(a, -1) }),
		"toIntExact": one(func(a int64) (int64, error) {
			if a != int64(int32(a)) {
				return 0, fmt.Errorf("%d does not fit 32 bits", a)
			}
			return a, nil
		}),
		"max":      two(func(a, b int64) (int64, error) { return max(a, b), nil }),
		"min":      two(func(a, b int64) (int64, error) { return min(a, b), nil }),
		"floorDiv": two(quotientTowards(-1)), "floorMod": two(remainderTowards(-1)),
		"ceilDiv": two(quotientTowards(1)), "ceilMod": two(remainderTowards(1)),
	}
}

// quotientTowards rounds a quotient up for 1, and down for -1.
func quotientTowards(direction int64) func(a, b int64) (int64, error) {
	return func(a, b int64) (int64, error) {
		quotient, err := divide(a, b)
		if err == nil && a%b != 0 && ((a < 0) == (b < 0)) == (direction > 0) {
			quotient += direction
		}
		return quotient, err
	}
}

func remainderTowards(direction int64) func(a, b int64) (int64, error) {
	return func(a, b int64) (int64, error) {
		quotient, err := quotientTowards(direction)(a, b)
		return a - quotient*b, err
	}
}

// log10 is exact for powers of ten, as Java's is and Go's is not.
func log10(f float64) float64 {
	if power := math.Round(math.Log10(f)); math.Abs(power) < 300 && math.Pow10(int(power)) == f {
		return power
	}
	return math.Log10(f)
}

// roundUp takes a half to the next greater number, as Java does.
func roundUp(f float64) float64 {
	if f-math.Floor(f) >= 0.5 {
		return math.Ceil(f)
	}
	return math.Floor(f)
}

func signum(f float64) float64 {
	if f == 0 || math.IsNaN(f) {
		return f
	}
	return math.Copysign(1, f)
}
