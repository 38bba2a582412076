package datefmt

import "time"

// Weeks are those of the United States, as in NiFi: they start on Sunday, and the first has the 1st of January.

// saturdayOf returns the last day of t's week, which decides the year that the week belongs to.
func saturdayOf(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day()+int(time.Saturday-t.Weekday()), 0, 0, 0, 0, time.UTC)
}

// weekOf returns the week in which a day of a month or a year lies, from 1.
func weekOf(day int, weekday time.Weekday) int { return (day + 12 - int(weekday)) / 7 }

// byWeek returns the day of a month, which may be out of its range, that a week and a weekday name.
func (r *reading) byWeek(y, m, week int) int {
	first := time.Date(y, time.Month(m), 1, 0, 0, 0, 0, time.UTC).Weekday()
	return 1 - int(first) + 7*(week-1) + r.values[weekday]
}

// date returns the year, month and day that the fields name.
func (r *reading) date() (y, m, d int) {
	y, m = r.get(year, r.get(weekYear, r.usualYear)), r.get(month, 3*r.get(quarter, 1)-2)
	if !r.has[week] {
		// Without a week, Y is nearly always a slip for y.
		r.has[weekYear] = false
	}
	switch {
	case r.has[yearDay]:
		return y, 1, r.values[yearDay]
	case r.has[day]:
		return y, m, r.values[day]
	case r.has[week]:
		// The first week can start in the year before.
		r.has[year] = r.has[year] && r.values[week] > 1
		return y, 1, r.byWeek(r.get(weekYear, y), 1, r.values[week])
	case r.has[weekOfMonth]:
		return y, m, max(r.byWeek(y, m, r.values[weekOfMonth]), 1)
	case r.has[occurrence] && r.has[weekday]:
		return y, m, (r.byWeek(y, m, 1)+6)%7 + 1 + 7*(r.values[occurrence]-1)
	}
	return y, m, 1
}
