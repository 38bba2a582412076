package parquet

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// decimals converts between the text of a decimal and its unscaled value, which
// is stored as a number, or as big-endian bytes in two's complement.
type decimals struct {
	precision, scale int
	isNumber         bool
	whole            big.Int
	scratch          []byte
}

func (d *decimals) isValid() bool {
	return d.precision >= max(d.scale, 1) && d.scale >= 0 && d.precision <= number.MaxDigits
}

func (d *decimals) misfit() error {
	return fmt.Errorf("the number does not fit the type decimal(%d,%d)", d.precision, d.scale)
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

func (d *decimals) appendText(dst, stored []byte) ([]byte, error) {
	if len(stored) > number.MaxDigits {
		return nil, d.misfit()
	}
	if d.isNumber {
		n, _ := signed(stored)
		d.whole.SetInt64(n)
	} else if d.scratch = append(d.scratch[:0], stored...); len(stored) > 0 && stored[0] >= 0x80 {
		invert(d.scratch)
		d.whole.Not(d.whole.SetBytes(d.scratch))
	} else {
		d.whole.SetBytes(stored)
	}
	if d.whole.Sign() < 0 {
		dst = append(dst, '-')
		d.whole.Neg(&d.whole)
	}
	if d.whole.IsUint64() {
		d.scratch = strconv.AppendUint(d.scratch[:0], d.whole.Uint64(), 10)
	} else {
		d.scratch = d.whole.Append(d.scratch[:0], 10)
	}
	if len(d.scratch) > d.precision {
		return nil, d.misfit()
	}
	for range d.scale + 1 - len(d.scratch) {
		dst = append(dst, '0')
	}
	if dst = append(dst, d.scratch...); d.scale > 0 {
		dst = slices.Insert(dst, len(dst)-d.scale, '.')
	}
	return dst, nil
}

// storedType returns the smallest that holds the precision.
func (d *decimals) storedType() parquet.Type {
	switch {
	case d.precision <= 9:
		return parquet.Int32Type
	case d.precision <= 18:
		return parquet.Int64Type
	}
	return parquet.FixedLenByteArrayType(d.size())
}

func (d *decimals) size() int { return int(math.Ceil((float64(d.precision)*math.Log2(10) + 1) / 8)) }

func (d *decimals) store(text []byte) (parquet.Value, error) {
	n, ok := number.Scan(text)
	if !ok || n.Scale() > d.scale || n.WholeDigits() > d.precision-d.scale {
		return parquet.Value{}, d.misfit()
	}
	if d.precision <= 18 {
		unscaled, _ := n.Unscaled()
		if unscaled *= int64(math.Pow10(d.scale - n.Scale())); d.precision <= 9 {
			return parquet.Int32Value(int32(unscaled)), nil
		}
		return parquet.Int64Value(unscaled), nil
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	d.scratch = append(append(d.scratch[:0], whole...), fraction...)
	for range d.scale - len(fraction) {
		d.scratch = append(d.scratch, '0')
	}
	if _, ok := d.whole.SetString(string(d.scratch), 10); !ok {
		return parquet.Value{}, d.misfit()
	}
	stored := make([]byte, d.size())
	if d.whole.Sign() < 0 {
		invert(d.whole.Not(&d.whole).FillBytes(stored))
	} else {
		d.whole.FillBytes(stored)
	}
	return parquet.FixedLenByteArrayValue(stored), nil
}
