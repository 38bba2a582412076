// Package isotime reads ISO 8601 dates and times without allocating, and tells
// which parts were written, which time.Parse cannot.
package isotime

import (
	"time"

	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// Parts says what a text held.
type Parts uint8

// The parts of a date and time.
const (
	Date Parts = 1 << iota
	Clock
	// UTC is a "Z", and Offset any zone written in digits.
	UTC
	Offset
	// Loose has a space for its "T", or lacks seconds.
	Loose
)

// Scan reads all of s as a date, a time of day or both. It returns no parts for
// anything else. A time of day alone lies on 1 January 1970, and a time without a zone in UTC.
func Scan[T number.Text](s T) (time.Time, Parts) {
	var parts Parts
	t := time.Unix(0, 0).UTC()
	if len(s) >= 10 && s[4] == '-' && s[7] == '-' {
		year, month, day := digits(s[:4]), digits(s[5:7]), digits(s[8:10])
		t = time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if year < 0 || month < 1 || month > 12 || t.Day() != day {
			return t, 0
		}
		switch parts = Date; {
		case len(s) == 10:
			return t, parts
		case s[10] == ' ':
			parts |= Loose
		case s[10] != 'T':
			return t, 0
		}
		s = s[11:]
	}
	clock, s, clockParts := scanClock(s)
	offset, zoneParts, ok := scanZone(s)
	if clockParts == 0 || !ok {
		return t, 0
	}
	return t.Add(clock - offset), parts | clockParts | zoneParts
}

func scanClock[T number.Text](s T) (clock time.Duration, rest T, parts Parts) {
	if len(s) < 5 || s[2] != ':' || uint(digits(s[:2])) > 23 || uint(digits(s[3:5])) > 59 {
		return 0, s, 0
	}
	clock = time.Duration(digits(s[:2]))*time.Hour + time.Duration(digits(s[3:5]))*time.Minute
	if s = s[5:]; len(s) < 3 || s[0] != ':' || uint(digits(s[1:3])) > 59 {
		return clock, s, Clock | Loose
	}
	clock += time.Duration(digits(s[1:3])) * time.Second
	if s = s[3:]; len(s) > 1 && s[0] == '.' && s[1]-'0' <= 9 {
		s = s[1:]
		for unit := time.Second / 10; unit > 0 && len(s) > 0 && s[0]-'0' <= 9; unit /= 10 {
			clock, s = clock+unit*time.Duration(s[0]-'0'), s[1:]
		}
	}
	return clock, s, Clock
}

func scanZone[T number.Text](s T) (offset time.Duration, parts Parts, ok bool) {
	switch {
	case len(s) == 0:
		return 0, 0, true
	case len(s) == 1 && s[0] == 'Z':
		return 0, UTC, true
	case s[0] != '+' && s[0] != '-', len(s) != 3 && len(s) != 5 && (len(s) != 6 || s[3] != ':'):
		return 0, 0, false
	}
	hours, minutes := digits(s[1:3]), 0
	if len(s) > 3 {
		minutes = digits(s[len(s)-2:])
	}
	if offset = time.Duration(hours*60+minutes) * time.Minute; s[0] == '-' {
		offset = -offset
	}
	return offset, Offset, uint(hours) <= 23 && uint(minutes) <= 59
}

// digits returns -1 unless s has only digits.
func digits[T number.Text](s T) int {
	n := 0
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return -1
		}
		n = n*10 + int(s[i]-'0')
	}
	return n
}
