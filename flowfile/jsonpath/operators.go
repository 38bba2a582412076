package jsonpath

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/shopspring/decimal"
)

// A relation compares two values, of which either is nil if its path is missing.
type relation func(e *evaluation, a, b *Value) bool

// operator returns nil for an unknown name.
func operator(name string) relation {
	switch name {
	case "==":
		return (*evaluation).alike
	case "===":
		return (*evaluation).same
	case "!=":
		return not((*evaluation).alike)
	case "!==":
		return not((*evaluation).same)
	case "<":
		return ordered(-1, -1)
	case "<=":
		return ordered(-1, 0)
	case ">":
		return ordered(1, 1)
	case ">=":
		return ordered(0, 1)
	case "in":
		return (*evaluation).isIn
	case "nin":
		return not((*evaluation).isIn)
	case "contains":
		return (*evaluation).contains
	case "subsetof":
		return (*evaluation).isSubset
	case "all":
		return func(e *evaluation, a, b *Value) bool { return e.isSubset(b, a) }
	case "anyof":
		return overlap(true)
	case "noneof":
		return overlap(false)
	case "size":
		return func(e *evaluation, a, b *Value) bool {
			n, ok := lengthOf(a)
			return ok && e.same(IntOf(int64(n)), b)
		}
	case "empty":
		return func(e *evaluation, a, b *Value) bool {
			n, ok := lengthOf(a)
			return ok && e.same(BoolOf(n == 0), b)
		}
	}
	return nil
}

func not(r relation) relation {
	return func(e *evaluation, a, b *Value) bool { return !r(e, a, b) }
}

func isKind(v *Value, kind Kind) bool { return v != nil && v.kind == kind }

// lengthOf counts a string as Java does.
func lengthOf(v *Value) (int, bool) {
	switch {
	case isKind(v, String):
		return len(utf16.Encode([]rune(v.text))), true
	case v == nil || v.IsScalar():
		return 0, false
	}
	return len(v.Items()), true
}

// same is equality within one type.
func (e *evaluation) same(a, b *Value) bool {
	if e.spend(1) != nil || a == nil || b == nil || a.kind != b.kind || len(a.Items()) != len(b.Items()) {
		return false
	}
	switch a.kind {
	case Number:
		order, ok := compareNumbers(a.text, b.text)
		return ok && order == 0
	case Array:
		return slices.EqualFunc(a.Items(), b.Items(), e.same)
	case Object:
		for key, item := range a.All() {
			if !e.same(item, b.Get(key)) {
				return false
			}
		}
	}
	return a.text == b.text
}

// alike also takes a number for equal to a string that spells it.
func (e *evaluation) alike(a, b *Value) bool {
	switch {
	case isKind(a, Number) && isKind(b, String):
		order, ok := compareNumbers(a.text, b.text)
		return e.spend(1) == nil && ok && order == 0
	case isKind(a, String) && isKind(b, Number):
		return e.spend(1) == nil && a.text == b.text
	}
	return e.same(a, b)
}

func ordered(low, high int) relation {
	return func(_ *evaluation, a, b *Value) bool {
		order, ok := 0, false
		switch {
		case isKind(a, Number) && isKind(b, Number):
			order, ok = compareNumbers(a.text, b.text)
		case isKind(a, String) && isKind(b, String):
			order, ok = strings.Compare(a.text, b.text), true
		}
		return ok && low <= order && order <= high
	}
}

func (e *evaluation) isIn(a, list *Value) bool {
	return isKind(list, Array) && e.work <= maxWork && slices.ContainsFunc(list.Items(), func(b *Value) bool { return e.alike(a, b) })
}

func (e *evaluation) contains(a, b *Value) bool {
	if isKind(a, String) && isKind(b, String) {
		return strings.Contains(a.text, b.text)
	}
	return e.isIn(b, a)
}

func (e *evaluation) isSubset(a, b *Value) bool {
	return isKind(a, Array) && isKind(b, Array) && !slices.ContainsFunc(a.Items(), func(item *Value) bool { return !e.isIn(item, b) })
}

func overlap(wanted bool) relation {
	return func(e *evaluation, a, b *Value) bool {
		return isKind(a, Array) && isKind(b, Array) && wanted == slices.ContainsFunc(a.Items(), func(item *Value) bool { return e.isIn(item, b) })
	}
}

// compareNumbers is exact. Floats settle it unless they are equal, since rounding never reverses an order.
func compareNumbers(a, b string) (order int, ok bool) {
	if a == b {
		return 0, true
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX == nil && errY == nil && (x < y || x > y) && !strings.ContainsAny(b, "nN") {
		return cmp.Compare(x, y), true
	}
	exactA, okA := exact(a)
	exactB, okB := exact(b)
	if !okA || !okB {
		return 0, false
	}
	return exactA.Cmp(exactB), true
}

// exact refuses exponents whose digits would take long to write out.
func exact(text string) (decimal.Decimal, bool) {
	if len(text) > maxDigits {
		return decimal.Decimal{}, false
	}
	d, err := decimal.NewFromString(text)
	return d, err == nil && -2*maxDigits <= d.Exponent() && d.Exponent() <= 2*maxDigits
}
