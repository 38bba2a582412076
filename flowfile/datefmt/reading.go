package datefmt

import "time"

// A unit is one number that a date and time has.
type unit int

const (
	year unit = iota
	quarter
	month
	yearDay
	day
	weekday
	half
	hourOfHalf
	hour
	minute
	second
	nanosecond
	milliOfDay
	nanoOfDay
	era
	weekYear
	week
	weekOfMonth
	// occurrence is 2 for the second Friday of a month.
	occurrence
	units
)

func (u unit) of(t time.Time) int {
	switch u {
	case year:
		return t.Year()
	case quarter:
		return (int(t.Month()) + 2) / 3
	case month:
		return int(t.Month())
	case yearDay:
		return t.YearDay()
	case day:
		return t.Day()
	case weekday:
		return int(t.Weekday())
	case half:
		return t.Hour() / 12
	case hourOfHalf:
		return t.Hour() % 12
	case hour:
		return t.Hour()
	case minute:
		return t.Minute()
	case second:
		return t.Second()
	case nanosecond:
		return t.Nanosecond()
	}
	return u.derivedFrom(t)
}

func (u unit) derivedFrom(t time.Time) int {
	switch u {
	case milliOfDay:
		return nanoOfDay.of(t) / 1e6
	case nanoOfDay:
		return ((t.Hour()*60+t.Minute())*60+t.Second())*1e9 + t.Nanosecond()
	case era:
		return min(max(t.Year(), 0), 1)
	case weekYear:
		return saturdayOf(t).Year()
	case week:
		return weekOf(saturdayOf(t).YearDay(), time.Saturday)
	case weekOfMonth:
		return weekOf(t.Day(), t.Weekday())
	}
	return (t.Day() + 6) / 7
}

// A reading is what the fields of a text have said.
type reading struct {
	values [units]int
	has    [units]bool
	zone   *time.Location
	// usualYear is for a text that has none.
	usualYear int
	// hasOffset says that zone is an offset from the text, which a name beside it does not override.
	hasOffset bool
	zoneName  string
}

// set reports whether n agrees with what has been read.
func (r *reading) set(u unit, n int) bool {
	agrees := !r.has[u] || r.values[u] == n
	r.values[u], r.has[u] = n, true
	return agrees
}

func (r *reading) get(u unit, otherwise int) int {
	if r.has[u] {
		return r.values[u]
	}
	return otherwise
}

// time fails unless the result shows every number that was read, since time.Date takes 30 February for a day in March.
func (r *reading) time() (time.Time, bool) {
	y, m, d := r.date()
	h := r.get(hour, 12*r.values[half]+r.values[hourOfHalf])
	clock := time.Date(y, time.Month(m), d, h, r.values[minute], r.values[second], r.values[nanosecond], time.UTC)
	if r.has[milliOfDay] || r.has[nanoOfDay] {
		clock = time.Date(y, time.Month(m), d, 0, 0, 0, r.get(nanoOfDay, r.values[milliOfDay]*1e6), time.UTC)
	}
	r.has[weekday] = r.has[weekday] && r.has[year] && (r.has[yearDay] || r.has[month] && r.has[day])
	for u := range units {
		if r.has[u] && u.of(clock) != r.values[u] {
			return clock, false
		}
	}
	if r.zoneName != "" && !r.hasOffset {
		return inNamedZone(clock, r.zoneName, r.zone)
	}
	return InZone(clock, r.zone)
}
