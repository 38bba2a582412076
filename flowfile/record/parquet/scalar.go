package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/weirflow/weir/flowfile/record"
)

// A scalar says how the stored bytes of a leaf become values. It has one of the three functions.
type scalar struct {
	typ      *record.Type
	physical format.Type
	// width is the size of each stored value, or 0 if that varies.
	width   int
	toInt   func(stored []byte) (int64, error)
	toFloat func(stored []byte) float64
	// toText returns bytes that are valid until its next call.
	toText func(stored []byte) ([]byte, error)
}

func (s *scalar) append(into *record.Column, stored []byte) error {
	switch {
	case s.toInt != nil:
		n, err := s.toInt(stored)
		into.AppendInt(n)
		return err
	case s.toText != nil:
		text, err := s.toText(stored)
		into.AppendText(text)
		return err
	}
	into.AppendFloat(s.toFloat(stored), nil)
	return nil
}

func (s *scalar) valueOf(stored []byte) (record.Value, error) {
	switch {
	case s.toInt != nil:
		n, err := s.toInt(stored)
		return s.typ.OfInt(n), err
	case s.toText != nil:
		text, err := s.toText(stored)
		return s.typ.OfText(string(text)), err
	}
	return s.typ.OfFloat(s.toFloat(stored)), nil
}

func signed(stored []byte) (int64, error) {
	switch len(stored) {
	case 8:
		return int64(binary.LittleEndian.Uint64(stored)), nil
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(stored))), nil
	}
	return int64(stored[0] & 1), nil
}

// newScalar reads a leaf as its physical type, and then as its annotation says.
func newScalar(e *format.SchemaElement) (scalar, error) {
	s := scalar{typ: &record.Type{}, physical: e.Type.V}
	switch t := s.typ; s.physical {
	case format.Boolean:
		t.Kind, s.width, s.toInt = record.Boolean, 1, signed
	case format.Int32:
		t.Kind, s.width, s.toInt = record.Int, 4, signed
	case format.Int64:
		t.Kind, s.width, s.toInt = record.Long, 8, signed
	case format.Int96:
		t.Kind, s.width = record.Timestamp, 12
		return s, nil
	case format.Float:
		t.Kind, s.width = record.Float, 4
		s.toFloat = func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }
	case format.Double:
		t.Kind, s.width = record.Double, 8
		s.toFloat = func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
	case format.FixedLenByteArray:
		if s.width = int(e.TypeLength.V); s.width <= 0 {
			return s, errDamaged
		}
		fallthrough
	case format.ByteArray:
		t.Kind, t.Size, s.toText = record.Bytes, s.width, func(b []byte) ([]byte, error) { return b, nil }
	default:
		return s, errDamaged
	}
	if !s.annotate(e) {
		return s, fmt.Errorf("the Parquet type %s is not supported on %s", logicalType(e), s.physical)
	}
	return s, nil
}

// logicalType also translates the annotations of older files.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint32:
		return &format.IntType{BitWidth: 32}
	case deprecated.Uint64:
		return &format.IntType{BitWidth: 64}
	}
	return nil
}

func scaleOf(unit format.TimeUnit) int {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 3
	case *format.MicroSeconds:
		return 6
	case *format.NanoSeconds:
		return 9
	}
	return 0
}

// annotate reports whether the annotation suits the physical type.
func (s *scalar) annotate(e *format.SchemaElement) bool {
	stored := s.typ.Kind
	var text []byte
	asText := func(t record.Type, appendText func(dst, stored []byte) ([]byte, error)) {
		*s.typ, s.toInt = t, nil
		s.toText = func(b []byte) (_ []byte, err error) {
			text, err = appendText(text[:0], b)
			return text, err
		}
	}
	switch logical := logicalType(e).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		*s.typ, s.toText = record.Type{Kind: record.String}, checkUTF8
		return stored == record.Bytes
	case *format.UUIDType:
		asText(record.Type{Kind: record.String}, func(dst, b []byte) ([]byte, error) { return append(dst, uuid.UUID(b).String()...), nil })
		return s.width == 16
	case *format.Float16Type:
		*s.typ, s.toText, s.toFloat = record.Type{Kind: record.Float}, nil, halfFloat
		return s.width == 2
	case *format.DecimalType:
		d := &decimals{precision: int(logical.Precision), scale: int(logical.Scale), isNumber: stored != record.Bytes}
		asText(record.Type{Kind: record.Decimal, Precision: d.precision, Scale: d.scale}, d.appendText)
		return d.isValid() && (stored == record.Bytes || stored == record.Int || stored == record.Long)
	case *format.DateType:
		s.typ.Kind = record.Date
		return stored == record.Int
	case *format.TimeType:
		*s.typ = record.Type{Kind: record.Time, Scale: scaleOf(logical.Unit)}
		s.toInt = timeOfDay(s.typ.Scale)
		return s.typ.Scale > 0 && (stored == record.Int || stored == record.Long)
	case *format.TimestampType:
		if *s.typ = (record.Type{Kind: record.LocalTimestamp, Scale: scaleOf(logical.Unit)}); logical.IsAdjustedToUTC {
			s.typ.Kind = record.Timestamp
		}
		return s.typ.Scale > 0 && stored == record.Long
	case *format.IntType:
		if !logical.IsSigned && stored == record.Long {
			asText(record.Type{Kind: record.Decimal, Precision: 20}, func(dst, b []byte) ([]byte, error) {
				return strconv.AppendUint(dst, binary.LittleEndian.Uint64(b), 10), nil
			})
		} else if !logical.IsSigned && stored == record.Int && logical.BitWidth == 32 {
			s.typ.Kind, s.toInt = record.Long, func(b []byte) (int64, error) { return int64(binary.LittleEndian.Uint32(b)), nil }
		}
	}
	if e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval && s.width == 12 {
		asText(record.Type{Kind: record.String}, appendInterval)
	}
	return true
}

var errNotUTF8 = errors.New("the text is not UTF-8")

func checkUTF8(stored []byte) ([]byte, error) {
	if !utf8.Valid(stored) {
		return nil, errNotUTF8
	}
	return stored, nil
}

func timeOfDay(scale int) func([]byte) (int64, error) {
	day := 24 * 60 * 60 * int64(math.Pow10(scale))
	return func(stored []byte) (int64, error) {
		n, _ := signed(stored)
		if n < 0 || n >= day {
			return 0, errors.New("the time does not lie within a day")
		}
		return n, nil
	}
}

// appendInterval writes months, days and milliseconds as an ISO 8601 duration.
func appendInterval(dst, stored []byte) ([]byte, error) {
	part := func(i int) uint32 { return binary.LittleEndian.Uint32(stored[4*i:]) }
	return fmt.Appendf(dst, "P%dM%dDT%d.%03dS", part(0), part(1), part(2)/1000, part(2)%1000), nil
}

func halfFloat(stored []byte) float64 {
	bits := binary.LittleEndian.Uint16(stored)
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return math.Copysign(f, float64(int16(bits)))
}

// readInt96 reads a Julian day and its nanoseconds. 64 bits cannot hold both
// nanoseconds and the year 9999, so microseconds are tried first. inNanos
// remembers for the next pass which columns need more.
func (s *scalar) readInt96(inNanos map[int]bool, column int) {
	const epochDay = 2_440_588
	t := s.typ
	if t.Scale = 6; inNanos[column] {
		t.Scale = 9
	}
	s.toInt = func(stored []byte) (int64, error) {
		days := int64(int32(binary.LittleEndian.Uint32(stored[8:]))) - epochDay
		when := time.Unix(days*24*60*60, int64(binary.LittleEndian.Uint64(stored))).UTC()
		v, exact := t.OfTime(when)
		switch {
		case exact:
			return v.Int(), nil
		case t.Scale == 6:
			inNanos[column] = true
			return 0, record.ErrRestart
		}
		return 0, fmt.Errorf("%s does not fit a timestamp in nanoseconds, which its column needs", when.Format(time.RFC3339Nano))
	}
}

// tryMicros reads a time of day in nanoseconds as microseconds, for as long as that
// is exact. Some programs write no other unit, and Avro has none so fine.
func (s *scalar) tryMicros(inNanos map[int]bool, column int) {
	toNanos := s.toInt
	s.typ.Scale = 6
	s.toInt = func(stored []byte) (int64, error) {
		n, err := toNanos(stored)
		if n%1000 != 0 {
			inNanos[column], err = true, record.ErrRestart
		}
		return n / 1000, err
	}
}
