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
	}
	return t.Nanosecond()
}

// A reading is what the fields of a text have said.
type reading struct {
	values [units]int
	has    [units]bool
	zone   *time.Location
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
	m, d := r.get(month, 3*r.get(quarter, 1)-2), r.get(day, 1)
	if r.has[yearDay] {
		m, d = 1, r.values[yearDay]
	}
	h := r.get(hour, 12*r.values[half]+r.values[hourOfHalf])
	clock := time.Date(r.get(year, 1970), time.Month(m), d, h, r.values[minute], r.values[second], r.values[nanosecond], time.UTC)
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
