package function

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/datefmt"
)

// A period has one of these, since months and days differ in length.
type period struct{ months, days, seconds, nanoseconds int64 }

var periodShape = regexp.MustCompile(`^\s*(\d+)\s+([a-z]+?)s?\s*$`)

func parsePeriod(text string) (period, error) {
	// It keeps every sum within 64 bits.
	const most = 1e12
	units := map[string]period{
		"year": {months: 12}, "month": {months: 1}, "week": {days: 7}, "day": {days: 1},
		"hour": {seconds: 3600}, "minute": {seconds: 60}, "second": {seconds: 1}, "nanosecond": {nanoseconds: 1},
	}
	found := periodShape.FindStringSubmatch(strings.ToLower(text))
	if found == nil || units[found[2]] == (period{}) {
		return period{}, fmt.Errorf("%s is not such as '3 days'; the units are nanoseconds, seconds, minutes, hours, days, weeks, months and years", Excerpt(text))
	}
	n, err := strconv.ParseInt(found[1], 10, 64)
	unit := units[found[2]]
	if err != nil || unit.nanoseconds == 0 && n > most || unit.months > 0 && n > most/1000 {
		return period{}, fmt.Errorf("%s is too long", Excerpt(text))
	}
	return unit.times(n), nil
}

func (p period) times(n int64) period {
	return period{p.months * n, p.days * n, p.seconds * n, p.nanoseconds * n}
}

// after keeps the time of day over months and days, and ends a month early that has fewer days.
func (p period) after(t time.Time) time.Time {
	if p.months == 0 && p.days == 0 {
		return time.Unix(t.Unix()+p.seconds, int64(t.Nanosecond())).Add(time.Duration(p.nanoseconds))
	}
	month := t.Month() + time.Month(p.months)
	lastDay := time.Date(t.Year(), month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	clock := time.Date(t.Year(), month, min(t.Day(), lastDay)+int(p.days), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	result, exists := datefmt.InZone(clock, t.Location())
	if !exists {
		// The clocks jump over that time, and so it moves on with them.
		_, before := result.Add(-24 * time.Hour).Zone()
		return clock.Add(-time.Duration(before) * time.Second)
	}
	return result
}

func shift(name, doc string, kind Kind, sign int64) Function {
	f := Function{Name: name, Doc: doc, Subject: kind, Parameters: parameters{{"duration", duration}}, Result: kind}
	if kind == Date {
		f.Parameters, f.optional = append(f.Parameters, Parameter{"zone", zone}), 1
	}
	f.call = func(v Value, a []Value) (Value, error) {
		const lastYear = 200_000_000
		t := v.time().UTC()
		if kind == Date {
			t = t.In(a[1].location())
		}
		if t = a[0].notation.duration.times(sign).after(t); max(t.Year(), -t.Year()) > lastYear {
			return v, errors.New("the result is beyond all dates")
		}
		return timeOf(kind, t), nil
	}
	return f
}
