package jolt

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/jsonpath"
)

const maxExponent = 2000

func numberFunction(name string) function {
	switch name {
	case "toInteger":
		return onNumbers(func(r *run, n value) value { return r.whole(r.exact(n), 32) })
	case "toLong":
		return onNumbers(func(r *run, n value) value { return r.whole(r.exact(n), 64) })
	case "toDouble":
		return onNumbers(func(r *run, n value) value { return r.double(floatOf(n)) })
	case "abs":
		return onNumbers(func(_ *run, n value) value { return parseNumber(strings.TrimPrefix(n.Text(), "-")) })
	case "min":
		return extreme(-1)
	case "max":
		return extreme(1)
	case "avg":
		return onList(func(r *run, list []value) value {
			if list = numbers(list); len(list) == 0 {
				return nil
			}
			return r.double(floatSum(list) / float64(len(list)))
		})
	case "intSum":
		return wholeSum(32)
	case "longSum":
		return wholeSum(64)
	case "doubleSum":
		return onList(func(r *run, list []value) value { return r.double(floatSum(numbers(list))) })
	case "intSubtract":
		return wholeDifference(32)
	case "longSubtract":
		return wholeDifference(64)
	case "doubleSubtract":
		return onPair(func(r *run, a, b value) value { return r.double(floatOf(a) - floatOf(b)) })
	case "divide":
		return onPair(divide)
	case "divideAndRound":
		return led(func(r *run, places value, rest []value) value { return r.round(onPair(divide)(r, rest), places) })
	}
	return nil
}

var looseNumber = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:(\.\d+)|\.)?([eE][-+]?\d+)?$`)

// parseNumber also takes such spellings as +5, 007 and .5.
func parseNumber(text string) value {
	found := looseNumber.FindStringSubmatch(strings.TrimSpace(text))
	if found == nil || !strings.ContainsAny(strings.TrimSuffix(found[0], found[4]), "0123456789") {
		return nil
	}
	if found[2] == "" {
		found[2] = "0"
	}
	number, _ := jsonpath.Parse(strings.Join(found[1:], ""))
	return number
}

// numberOf takes a string for the number that it spells.
func numberOf(v value) value {
	switch v.Kind() {
	case jsonpath.Number:
		return v
	case jsonpath.String:
		return parseNumber(v.Text())
	}
	return nil
}

func numbers(list []value) (found []value) {
	for _, v := range list {
		if n := numberOf(v); n != nil {
			found = append(found, n)
		}
	}
	return found
}

func onNumbers(convert func(*run, value) value) function {
	return onEach(func(r *run, v value) value {
		if n := numberOf(v); n != nil {
			return convert(r, n)
		}
		return nil
	})
}

func onPair(f func(r *run, a, b value) value) function {
	return onList(func(r *run, list []value) value {
		if pair := numbers(list); len(list) == 2 && len(pair) == 2 {
			return f(r, pair[0], pair[1])
		}
		return nil
	})
}

func (r *run) exact(n value) decimal.Decimal {
	d, err := decimal.NewFromString(n.Text())
	if err != nil || d.Exponent() < -maxExponent || d.Exponent() > maxExponent {
		r.fail(fmt.Errorf("the exponent of %.40s is too large", n))
		return decimal.Zero
	}
	return d
}

// whole drops the fraction. It fails where Java would wrap around.
func (r *run) whole(d decimal.Decimal, bits int) value {
	i, err := strconv.ParseInt(d.Truncate(0).String(), 10, bits)
	if err != nil {
		r.fail(fmt.Errorf("%.40s does not fit in %d bits; the long functions have 64", d, bits))
	}
	return jsonpath.IntOf(i)
}

func wholeSum(bits int) function {
	return onList(func(r *run, list []value) value {
		sum := decimal.Zero
		for _, n := range numbers(list) {
			sum = sum.Add(r.exact(n).Truncate(0))
		}
		return r.whole(sum, bits)
	})
}

func wholeDifference(bits int) function {
	return onPair(func(r *run, a, b value) value {
		return r.whole(r.exact(a).Truncate(0).Sub(r.exact(b).Truncate(0)), bits)
	})
}

// extreme returns the least or the greatest number as it is spelled.
func extreme(sign int) function {
	return func(r *run, args []value) value {
		list := numbers(listOf(r, args))
		if len(list) == 0 {
			list = numbers(args)
		}
		if len(list) == 0 {
			return nil
		}
		return slices.MaxFunc(list, func(a, b value) int { return sign * r.exact(a).Cmp(r.exact(b)) })
	}
}

func floatOf(n value) float64 {
	f, _ := strconv.ParseFloat(n.Text(), 64)
	return f
}

func floatSum(list []value) (sum float64) {
	for _, n := range list {
		sum += floatOf(n)
	}
	return sum
}

func divide(r *run, a, b value) value {
	if floatOf(b) == 0 {
		return nil
	}
	return r.double(floatOf(a) / floatOf(b))
}

// round rounds half up. It goes by the double's exact value, as Jolt does.
func (r *run) round(n, places value) value {
	digits, ok := smallInt(places)
	if n == nil || !ok || digits < -maxExponent || digits > maxExponent {
		return nil
	}
	return r.double(decimal.NewFromFloatWithExponent(floatOf(n), int32(-digits)).InexactFloat64())
}

// double spells a number as Java does: 2.0, 0.5 and 1.0E10.
func (r *run) double(f float64) value {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		r.fail(fmt.Errorf("a result is %v, which JSON cannot hold", f))
		return nil
	}
	digits, exponent := strconv.FormatFloat(f, 'f', -1, 64), ""
	if size := math.Abs(f); size >= 1e7 || size < 1e-3 && size > 0 {
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return parseNumber(digits + exponent)
}
