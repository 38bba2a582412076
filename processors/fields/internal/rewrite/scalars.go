package rewrite

import (
	"bytes"
	"math"
	"strconv"

	"github.com/weirflow/weir/flowfile/record"
)

// scalars sums up values of one sort that are not nested.
type scalars struct {
	// misfit says that there is no declared type, or that it does not hold them all.
	misfit bool
	// kinds has a bit for each kind.
	kinds uint32
	// The scale is that of the seconds in a time, too.
	wholeDigits, scale    int
	beyondDouble, endless bool
}

func (s *scalars) add(v record.Value, declared *record.Type) {
	s.kinds |= 1 << v.Kind()
	s.misfit = s.misfit || declared == nil || !holds(declared, v)
	var buf [32]byte
	switch kind := v.Kind(); {
	case kind == record.Int, kind == record.Long:
		s.beyondDouble = s.beyondDouble || v.Int() > 1<<53 || v.Int() < -1<<53
		s.addDigits(strconv.AppendInt(buf[:0], v.Int(), 10))
	case kind == record.Decimal:
		s.beyondDouble = true
		s.addDigits(append(buf[:0], v.Text()...))
	case kind.IsNumber() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		s.endless = true
	case kind == record.Float:
		s.addDigits(strconv.AppendFloat(buf[:0], v.Float(), 'f', -1, 32))
	case kind == record.Double:
		s.addDigits(strconv.AppendFloat(buf[:0], v.Float(), 'f', -1, 64))
	case kind.IsTemporal() && v.Time().Nanosecond()%1000 != 0:
		s.scale = 9
	}
}

func (s *scalars) addDigits(plain []byte) {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(plain, []byte("-")), []byte("."))
	s.wholeDigits, s.scale = max(s.wholeDigits, len(whole)), max(s.scale, len(fraction))
}

// holds does not take 3.0 for a whole number, or a column's type would depend on the luck of its values.
func holds(t *record.Type, v record.Value) bool {
	isWhole := func(k record.Kind) bool { return k == record.Int || k == record.Long }
	if t.Kind == v.Kind() && isPlain(t) && t.Kind != record.Decimal {
		return true
	}
	_, err := new(record.Converter).Convert(v, t)
	return err == nil && (isWhole(v.Kind()) || !isWhole(t.Kind))
}

func (s *scalars) typeOf(sort record.Kind) *record.Type {
	const wholes = 1<<record.Int | 1<<record.Long
	switch {
	case sort.IsTemporal() && sort != record.Date:
		return &record.Type{Kind: sort, Scale: max(s.scale, 6)}
	case !sort.IsNumber():
	case s.kinds == 1<<record.Int:
		sort = record.Int
	case s.kinds == 1<<record.Float:
		sort = record.Float
	case s.kinds&^wholes == 0:
		sort = record.Long
	case !s.beyondDouble, s.endless:
		// No type holds both NaN and a number beyond a double, so that number will be refused.
		sort = record.Double
	default:
		// Rounding up to the widths of 64 and 128 bits spares a second pass for a longer number.
		precision := s.wholeDigits + s.scale
		if precision <= 18 {
			precision = 18
		} else {
			precision = max(precision, 38)
		}
		return &record.Type{Kind: record.Decimal, Precision: precision, Scale: s.scale}
	}
	return &record.Type{Kind: sort}
}
