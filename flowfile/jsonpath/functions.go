package jsonpath

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// A function returns nil if there is no such value.
type function func(subject *Value, args []*Value) (*Value, error)

type call struct {
	name     string
	function function
	args     []operand
	// subject, if set, gives the matches of a scan.
	subject operand
}

func functionNamed(name string) function {
	switch name {
	case "length", "size":
		return length
	case "keys":
		return keys
	case "concat":
		return concat
	case "append":
		return appended
	case "first":
		return func(v *Value, _ []*Value) (*Value, error) { return element(v, []*Value{IntOf(0)}) }
	case "last":
		return func(v *Value, _ []*Value) (*Value, error) { return element(v, []*Value{IntOf(-1)}) }
	case "index":
		return element
	case "min":
		return aggregate(func(all []decimal.Decimal) decimal.Decimal { return decimal.Min(all[0], all[1:]...) })
	case "max":
		return aggregate(func(all []decimal.Decimal) decimal.Decimal { return decimal.Max(all[0], all[1:]...) })
	case "sum":
		return aggregate(sum)
	case "avg":
		return aggregate(mean)
	case "stddev":
		return aggregate(deviation)
	}
	return nil
}

// call parses what follows a function's opening parenthesis.
func (p *parser) call(name string) (*call, error) {
	c := &call{name: name, function: functionNamed(name)}
	if c.function == nil {
		return nil, fmt.Errorf("there is no function %.40s()", name)
	}
	for !p.token(")") {
		if len(c.args) > 0 && !p.take(",") {
			return nil, p.expected("a comma or )")
		}
		arg, err := p.operand()
		if err != nil {
			return nil, err
		}
		c.args = append(c.args, arg)
	}
	return c, nil
}

func (e *evaluation) call(c *call, subject *Value) (result *Value, err error) {
	args := make([]*Value, len(c.args))
	for i, arg := range c.args {
		if args[i], err = arg(e, subject); err != nil {
			return nil, err
		}
	}
	if c.subject != nil {
		if subject, err = c.subject(e, subject); err != nil {
			return nil, err
		}
	}
	if subject == nil || slices.Contains(args, nil) {
		return nil, ErrNotFound
	}
	if c.subject != nil {
		if err := e.spend(grandchildren(subject)); err != nil {
			return nil, err
		}
		subject = ArrayOf(spread(subject.Items(), c.name == "length" || c.name == "size")...)
	}
	for _, v := range append(args, subject) {
		if err := e.spend(len(v.Items()) + len(v.text)/4); err != nil {
			return nil, err
		}
	}
	if result, err = c.function(subject, args); err != nil {
		return nil, fmt.Errorf("%s(): %w", c.name, err)
	}
	if result == nil {
		return nil, nil
	}
	return result, e.spend(len(result.text) / 4)
}

func grandchildren(v *Value) (count int) {
	for _, item := range v.Items() {
		count += len(item.Items())
	}
	return count
}

// spread puts the elements of arrays in their place. With onlyChildren, it does so for any value.
func spread(values []*Value, onlyChildren bool) []*Value {
	var all []*Value
	for _, v := range values {
		if v.kind == Array || onlyChildren {
			all = append(all, v.Items()...)
		} else {
			all = append(all, v)
		}
	}
	return all
}

func length(v *Value, args []*Value) (*Value, error) {
	if len(args) > 0 {
		v = args[0]
	}
	if v.IsScalar() {
		return &Value{}, nil
	}
	return IntOf(int64(len(v.Items()))), nil
}

func keys(v *Value, _ []*Value) (*Value, error) {
	if v.kind != Object {
		return &Value{}, nil
	}
	all := ArrayOf()
	for key := range v.All() {
		all.Append(StringOf(key))
	}
	return all, nil
}

func concat(v *Value, args []*Value) (*Value, error) {
	var parts []*Value
	if v.kind == Array {
		parts = slices.DeleteFunc(slices.Clone(v.Items()), func(item *Value) bool { return item.kind != String })
	}
	var text strings.Builder
	for _, part := range append(parts, spread(args, false)...) {
		if sizeWithin(part, MaxSize-text.Len()) < 0 {
			return nil, errTooLong
		}
		if part.kind != Null {
			text.WriteString(part.Text())
		}
	}
	return StringOf(text.String()), nil
}

func appended(v *Value, args []*Value) (*Value, error) {
	if v.kind != Array {
		return v, nil
	}
	return ArrayOf(slices.Concat(v.Items(), args)...), nil
}

func element(v *Value, args []*Value) (*Value, error) {
	if v.kind != Array {
		return nil, fmt.Errorf("it needs an array, not %v", v.kind)
	}
	if len(args) != 1 {
		return nil, errors.New("it takes one index")
	}
	i, err := strconv.Atoi(args[0].text)
	if err != nil {
		return nil, errors.New("the index is no whole number")
	}
	if i < 0 {
		i += len(v.Items())
	}
	if i < 0 || i >= len(v.Items()) {
		return nil, nil
	}
	return v.Items()[i], nil
}

// aggregate reduces the numbers among the elements and arguments. The result has a fraction, like NiFi's doubles.
func aggregate(reduce func([]decimal.Decimal) decimal.Decimal) function {
	return func(v *Value, args []*Value) (*Value, error) {
		if v.kind == Array {
			args = append(args, v)
		}
		var numbers []decimal.Decimal
		for _, item := range spread(args, false) {
			if item.kind != Number {
				continue
			}
			d, ok := exact(item.text)
			if !ok {
				return nil, fmt.Errorf("the exponent of %.40s is too large", item.text)
			}
			numbers = append(numbers, d)
		}
		if len(numbers) == 0 {
			return nil, errors.New("there are no numbers")
		}
		text := reduce(numbers).String()
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return &Value{kind: Number, text: text}, nil
	}
}

func sum(all []decimal.Decimal) decimal.Decimal { return decimal.Sum(all[0], all[1:]...) }

// mean keeps 15 places more than the sum has.
func mean(all []decimal.Decimal) decimal.Decimal {
	total := sum(all)
	return total.DivRound(decimal.NewFromInt(int64(len(all))), 15+max(0, -total.Exponent()))
}

// deviation is that of a whole population, to the precision of a double.
func deviation(all []decimal.Decimal) decimal.Decimal {
	middle := mean(all)
	squares := make([]decimal.Decimal, len(all))
	for i, d := range all {
		d = d.Sub(middle)
		squares[i] = d.Mul(d)
	}
	variance := mean(squares)
	// An even power of ten is set aside, so that any variance fits a double.
	half := (int32(variance.NumDigits()) + variance.Exponent()) / 2
	if -100 < half && half < 100 {
		half = 0
	}
	return decimal.NewFromFloat(math.Sqrt(variance.Shift(-2 * half).InexactFloat64())).Shift(half)
}
