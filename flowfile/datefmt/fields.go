package datefmt

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A field is a run of one pattern letter.
type field struct {
	// match is a regular expression without groups, and read takes a text that it matches.
	match string
	read  func(r *reading, text string) bool
	write func(dst []byte, t time.Time) []byte
	// digits is the most that a number has, and 0 for any other field.
	digits int
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

func fieldFor(letter byte, count int) (f field, known bool) {
	short := min(count, 2)
	switch letter {
	case 'G':
		return named(era, []string{"BC", "AD"}, 0, false), true
	case 'y', 'u', 'Y':
		u := year
		if letter == 'Y' {
			u = weekYear
		}
		if count == 2 {
			return number(u, 2, 2, cycle{100, 0}, func(n int) int { return 1969 + (n+31)%100 }), true
		}
		return plain(u, max(count, 4), max(count, 4)), count < 10
	case 'M', 'L':
		if count > 2 {
			return named(month, months, 1, count == 3), true
		}
		return plain(month, short, 2), true
	case 'Q', 'q':
		if count > 3 {
			return named(quarter, []string{"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, 1, false), count == 4
		} else if count == 3 {
			return named(quarter, []string{"Q1", "Q2", "Q3", "Q4"}, 1, false), true
		}
		return plain(quarter, count, 2), true
	case 'D':
		return plain(yearDay, min(count, 3), 3), true
	case 'w', 'W', 'F':
		return plain([...]unit{week, weekOfMonth, occurrence}[strings.IndexByte("wWF", letter)], short, 2), true
	case 'n', 'A', 'N':
		return plain([...]unit{nanosecond, milliOfDay, nanoOfDay}[strings.IndexByte("nAN", letter)], min(count, 14), 14), count <= 14
	case 'E', 'e', 'c':
		if letter != 'E' && count < 3 {
			f = number(weekday, count, 2, cycle{}, func(n int) int { return n - 1 })
			f.write = func(dst []byte, t time.Time) []byte { return appendPadded(dst, int(t.Weekday())+1, count) }
			return f, true
		}
		return named(weekday, weekdays, 0, count < 4), true
	case 'a':
		return named(half, []string{"AM", "PM"}, 0, false), true
	case 'd', 'H', 'K', 'm', 's':
		return plain(twoDigitUnit(letter), short, 2), true
	case 'h':
		return clockHour(hourOfHalf, short, 12), true
	case 'k':
		return clockHour(hour, short, 24), true
	case 'S':
		return fraction(min(count, 9)), count <= 9
	}
	return zoneField(letter, count)
}

func twoDigitUnit(letter byte) unit {
	return [...]unit{day, hour, hourOfHalf, minute, second}[strings.IndexByte("dHKms", letter)]
}

// A cycle shows a number modulo its length, with the given stand-in for 0. The zero value changes nothing.
type cycle struct{ length, zero int }

func number(u unit, least, most int, shown cycle, meant func(int) int) field {
	return field{
		match: fmt.Sprintf(`\d{%d,%d}`, least, most), digits: most,
		read: func(r *reading, text string) bool {
			n, _ := strconv.Atoi(text)
			return r.set(u, meant(n))
		},
		write: func(dst []byte, t time.Time) []byte {
			n := u.of(t)
			if shown.length > 0 {
				if n %= shown.length; n == 0 {
					n = shown.zero
				}
			}
			return appendPadded(dst, n, least)
		},
	}
}

func plain(u unit, least, most int) field {
	return number(u, least, most, cycle{}, func(n int) int { return n })
}

// clockHour counts from 1, so that its last hour is the first.
func clockHour(u unit, least, last int) field {
	return number(u, least, 2, cycle{last, last}, func(n int) int {
		if n == last {
			return 0
		}
		return n
	})
}

func fraction(digits int) field {
	tick := int(math.Pow10(9 - digits))
	f := number(nanosecond, digits, digits, cycle{}, func(n int) int { return n * tick })
	f.write = func(dst []byte, t time.Time) []byte { return appendPadded(dst, t.Nanosecond()/tick, digits) }
	return f
}

func appendPadded(dst []byte, n, digits int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for limit := 10; digits > 1; digits, limit = digits-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

// named shows a unit by names, of which the first stands for the number first.
func named(u unit, names []string, first int, abbreviated bool) field {
	names = slices.Clone(names)
	for i := 0; abbreviated && i < len(names); i++ {
		names[i] = names[i][:3]
	}
	return field{
		match: "(?i:" + strings.Join(names, "|") + ")",
		read: func(r *reading, text string) bool {
			return r.set(u, first+slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) }))
		},
		write: func(dst []byte, t time.Time) []byte { return append(dst, names[u.of(t)-first]...) },
	}
}
