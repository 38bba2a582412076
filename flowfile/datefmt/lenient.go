package datefmt

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// lenientField is fieldFor for a pattern that reads more forms than it writes. A number that
// touches another keeps its width, since nothing else tells where it ends.
func lenientField(letter byte, count int, touches bool) (f field, known bool) {
	if letter == 'u' && count == 1 {
		// It is the day of the week in NiFi 1, and nobody writes a year so in NiFi 2.
		return number(weekday, 1, 1, cycle{7, 7}, func(n int) int { return n % 7 }), true
	}
	switch f, known = fieldFor(letter, count); {
	case !known:
	case letter == 'E':
		f = anyName(f, weekday, weekdays, 0)
	case (letter == 'M' || letter == 'L') && count > 2:
		f = anyName(f, month, months, 1)
	case strings.IndexByte("XxZOz", letter) >= 0:
		f.match, f.read = zoneName, func(r *reading, text string) bool {
			if zone := offsetZone(text); zone != nil {
				r.zone, r.hasOffset = zone, true
				return true
			}
			return readName(r, text)
		}
		if letter == 'z' && count > 3 {
			f.match, f.read = longZoneName, readLongName
		}
	case letter == 'h', letter == 'K':
		ofHalf := f.read
		f.read = func(r *reading, text string) bool {
			if n, _ := strconv.Atoi(text); n > 12 {
				return r.set(hour, n)
			}
			return ofHalf(r, text)
		}
	case letter == 'S' && !touches:
		f.match, f.read = `\d{1,9}`, func(r *reading, text string) bool {
			n, _ := strconv.Atoi(text)
			return r.set(nanosecond, n*int(math.Pow10(9-len(text))))
		}
	case count > 2 && count < 10 && strings.IndexByte("dHms", letter) >= 0:
		f = plain(twoDigitUnit(letter), count, count)
	case (letter == 'y' || letter == 'Y') && count <= 2 && !touches:
		short, _ := fieldFor(letter, 2)
		long, _ := fieldFor(letter, 4)
		f.match, f.read = `\d{4}|\d\d`, func(r *reading, text string) bool {
			if len(text) == 2 {
				return short.read(r, text)
			}
			return long.read(r, text)
		}
	}
	if f.digits > 0 && !touches && strings.IndexByte("yYuS", letter) < 0 {
		f.match = fmt.Sprintf(`\d{1,%d}`, f.digits)
	}
	return f, known
}

// anyName makes a field read both full names and abbreviated ones.
func anyName(f field, u unit, names []string, first int) field {
	f.match = named(u, names, first, false).match + "|" + named(u, names, first, true).match
	f.read = func(r *reading, text string) bool {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name[:3], text[:3]) })
		return at >= 0 && r.set(u, first+at)
	}
	return f
}

// isNumber reports whether the rest of a pattern starts with a number.
func isNumber(rest string) bool {
	if rest = strings.TrimLeft(rest, "[]"); rest == "" {
		return false
	}
	f, known := fieldFor(rest[0], len(rest)-len(strings.TrimLeft(rest, rest[:1])))
	return known && f.digits > 0
}
