package recordpath

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// comparison tests each value on the left against the first on the right that is not null.
func comparison(left node, operator string, right node) evaluator {
	holds := func(a, b record.Value) bool { return equal(a, b) == (operator == "=") }
	if operator != "=" && operator != "!=" {
		// These say whether it holds for less, the same and more.
		wanted := [3]bool{operator[0] == '<', len(operator) == 2, operator[0] == '>'}
		holds = func(a, b record.Value) bool {
			sign, ok := order(a, b)
			return ok && wanted[sign+1]
		}
	}
	return func(e *evaluation, here *Match) []Match {
		others := right.eval(e, here)
		i := slices.IndexFunc(others, func(m Match) bool { return !isNull(m.Value) })
		if i < 0 {
			return nil
		}
		return e.judge(left.eval(e, here), func(v record.Value) bool { return !isNull(v) && holds(v, others[i].Value) })
	}
}

// judge returns a Boolean for each match.
func (e *evaluation) judge(matches []Match, holds func(record.Value) bool) []Match {
	verdicts := make([]Match, 0, len(matches))
	for i := 0; i < len(matches) && e.visit(1); i++ {
		verdicts = append(verdicts, Match{Name: matches[i].Name, Value: record.BoolOf(holds(matches[i].Value))})
	}
	return verdicts
}

// equal goes by value where a side is a number or a time, and else by text. A code such as "007" is not the number 7.
func equal(a, b record.Value) bool {
	if a.Kind() == record.String && b.Kind() == record.String {
		return a.Text() == b.Text()
	}
	if !isCode(a) && !isCode(b) {
		if sign, ok := order(a, b); ok {
			return sign == 0
		}
	}
	return a.String() == b.String()
}

func isCode(v record.Value) bool {
	if v.Kind() != record.String {
		return false
	}
	n, ok := number.Scan(v.Text())
	return ok && n.Form&(number.Padded|number.BareExponent) != 0
}

// order compares two times or two numbers, either of which may stand in text.
func order(a, b record.Value) (sign int, ok bool) {
	if x, ok := timeOf(a); ok {
		if y, ok := timeOf(b); ok {
			return x.Compare(y), true
		}
	}
	a, aOK := numberOf(a)
	b, bOK := numberOf(b)
	switch {
	case !aOK || !bOK:
		return 0, false
	case isWhole(a) && isWhole(b):
		return cmp.Compare(a.Int(), b.Int()), true
	case a.Kind() == record.Double && b.Kind() == record.Double, !isFinite(a), !isFinite(b):
		x, y := floatOf(a), floatOf(b)
		return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
	}
	return decimalOf(a).Cmp(decimalOf(b)), true
}

// timeOf reads a date or time, or text in ISO 8601.
func timeOf(v record.Value) (time.Time, bool) {
	if v.Kind().IsTemporal() {
		return v.Time(), true
	}
	if v.Kind() != record.String {
		return time.Time{}, false
	}
	t, parts := isotime.Scan(v.Text())
	return t, parts != 0
}

// numberOf reads a number, text that is one, or a time as milliseconds since 1970.
func numberOf(v record.Value) (record.Value, bool) {
	switch {
	case v.Kind() == record.String:
		return record.NumberOf(strings.TrimSpace(v.Text()))
	case v.Kind().IsTemporal():
		return record.LongOf(v.Time().UnixMilli()), true
	}
	return v, v.Kind().IsNumber()
}

func isWhole(n record.Value) bool { return n.Kind() == record.Int || n.Kind() == record.Long }

func isFloat(n record.Value) bool { return n.Kind() == record.Float || n.Kind() == record.Double }

func isFinite(n record.Value) bool {
	return !isFloat(n) || !math.IsNaN(n.Float()) && !math.IsInf(n.Float(), 0)
}

// decimalOf goes by the digits that a finite number shows.
func decimalOf(n record.Value) decimal.Decimal {
	if isWhole(n) {
		return decimal.NewFromInt(n.Int())
	}
	return decimal.RequireFromString(n.String())
}

func floatOf(n record.Value) float64 {
	switch {
	case isWhole(n):
		return float64(n.Int())
	case n.Kind() == record.Double || !isFinite(n):
		return n.Float()
	}
	return decimalOf(n).InexactFloat64()
}
