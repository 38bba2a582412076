package record

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile/datefmt"
)

const secondsPerDay = 24 * 60 * 60

// TimeFormats are the patterns in which dates and times stand in text. Plain applies where one is nil.
type TimeFormats struct {
	Date, Time, Timestamp *datefmt.Pattern
	Plain                 PlainTimes
}

// PlainTimes is how dates and times stand where they have no pattern.
type PlainTimes uint8

// The ways. Numbers count from 1970, or for a time of day from midnight.
const (
	ISO PlainTimes = iota
	// Milliseconds has a fraction where a value is finer.
	Milliseconds
	// OwnUnits are those of the type, as Avro has them: days for a date.
	OwnUnits
)

// HasPattern reports whether there is any.
func (f TimeFormats) HasPattern() bool { return f.Date != nil || f.Time != nil || f.Timestamp != nil }

// Numbers reports whether values of a kind stand as numbers.
func (f TimeFormats) Numbers(k Kind) bool { return f.Plain != ISO && k.IsTemporal() && f.For(k) == nil }

func (f TimeFormats) appendNumber(dst []byte, v Value) []byte {
	switch {
	case f.Plain == OwnUnits || v.kind != Date && v.scale == 3:
		return strconv.AppendInt(dst, v.Int(), 10)
	case v.kind == Date:
		return strconv.AppendInt(dst, v.Int()*secondsPerDay*1000, 10)
	}
	millis := big.NewRat(v.Int(), ticksPerSecond(int(v.scale)))
	digits, _ := millis.Mul(millis, big.NewRat(1000, 1)).FloatPrec()
	return append(dst, millis.FloatString(digits)...)
}

// For returns the pattern that applies to a kind.
func (f TimeFormats) For(k Kind) *datefmt.Pattern {
	switch k {
	case Date:
		return f.Date
	case Time:
		return f.Time
	}
	return f.Timestamp
}

func (f TimeFormats) append(dst []byte, v Value) []byte {
	if f.Numbers(v.kind) {
		return f.appendNumber(dst, v)
	}
	t := v.Time()
	if pattern := f.For(v.kind); pattern != nil {
		return pattern.Append(dst, t)
	}
	if v.kind != Time {
		if dst = t.AppendFormat(dst, time.DateOnly); v.kind == Date {
			return dst
		}
		dst = append(dst, 'T')
	}
	layout := "15:04:05.000000000"
	for nanos := t.Nanosecond(); nanos%1000 == 0 && len(layout) > len("15:04:05."); nanos /= 1000 {
		layout = layout[:len(layout)-3]
	}
	if t.Nanosecond() == 0 {
		layout = time.TimeOnly
	}
	if dst = t.AppendFormat(dst, layout); v.kind == Timestamp {
		dst = append(dst, 'Z')
	}
	return dst
}

func ticksPerSecond(scale int) int64 { return int64(math.Pow10(scale)) }

// Time returns a date or time in UTC. A time of day lies on 1 January 1970.
func (v Value) Time() time.Time {
	if v.kind == Date {
		return time.Unix(v.Int()*secondsPerDay, 0).UTC()
	}
	ticks := ticksPerSecond(int(v.scale))
	return time.Unix(v.Int()/ticks, v.Int()%ticks*(1e9/ticks)).UTC()
}

// OfTime returns when as a value of t, a temporal type, and whether that is
// exact. A Time keeps only the time of day in UTC.
func (t *Type) OfTime(when time.Time) (v Value, exact bool) {
	seconds, nanos := when.Unix(), int64(when.Nanosecond())
	switch t.Kind {
	case Date:
		days := seconds / secondsPerDay
		return t.OfInt(days), seconds%secondsPerDay == 0 && nanos == 0 && days == int64(int32(days))
	case Time:
		seconds = (seconds%secondsPerDay + secondsPerDay) % secondsPerDay
	}
	ticks := ticksPerSecond(t.Scale)
	v = t.OfInt(seconds*ticks + nanos/(1e9/ticks))
	again := v.Time()
	return v, again.Unix() == seconds && int64(again.Nanosecond()) == nanos
}
