package datefmt

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zones must work on a machine that has no list of them.
)

// shortZones are the three-letter names that Java takes for a region.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
	"CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris",
	"IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh", "Z": "UTC",
}

// abbreviations gives the hours by which a time that is marked so lies ahead of UTC.
var abbreviations = map[string]int{
	"GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9,
	"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
	"AKDT": -8, "AKST": -9, "HST": -10,
}

var (
	offsetShape = regexp.MustCompile(`^(GMT|UTC)?([+-])(\d\d?)(?::?([0-5]\d))?$`)
	regionShape = regexp.MustCompile(`^[A-Z][\w/+-]{1,60}$`)
)

// Zone returns a time zone by a name such as "Europe/Oslo", "PST" or "GMT+8:00".
func Zone(name string) (*time.Location, error) {
	if zone := offsetZone(name); zone != nil {
		return zone, nil
	}
	if region := cmp.Or(shortZones[name], name); region != "Local" && regionShape.MatchString(region) {
		if zone, err := time.LoadLocation(region); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("there is no time zone %.60q; write one such as UTC, Europe/Oslo or GMT+08:00", name)
}

func offsetZone(name string) *time.Location {
	parts := offsetShape.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	hours, _ := strconv.Atoi(parts[3])
	minutes, _ := strconv.Atoi(parts[4])
	seconds := (hours*60 + minutes) * 60
	if parts[2] == "-" {
		seconds = -seconds
	}
	if hours > 23 {
		return nil
	}
	return time.FixedZone(fmt.Sprintf("%s%s%02d:%02d", parts[1], parts[2], hours, minutes), seconds)
}

// InZone returns the instant at which the clocks of a zone show what clock shows in UTC.
// Of two it is the earlier. ok is false if the clocks jump over that time.
func InZone(clock time.Time, zone *time.Location) (t time.Time, ok bool) {
	for _, days := range [...]time.Duration{-1, 0, 1} {
		_, offset := clock.Add(days * 24 * time.Hour).In(zone).Zone()
		t = clock.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset {
			return t, true
		}
	}
	return t, false
}

const (
	// A zoneName has digits only as EST5EDT and GMT+5 do, so that it takes none from the next field.
	zoneName     = `[A-Z][A-Za-z/_-]*(?:\d[CEMP]DT|[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d(?::?\d\d)?`
	longZoneName = `(?:[A-Z][a-z]+ )+Time|` + zoneName
)

// longNames spells out the abbreviations that have one meaning, or the one that they have in abbreviations.
var longNames = map[string]string{
	"UTC": "Coordinated Universal", "GMT": "Greenwich Mean", "WET": "Western European Standard", "WEST": "Western European Summer",
	"CET": "Central European Standard", "CEST": "Central European Summer", "EET": "Eastern European Standard", "EEST": "Eastern European Summer",
	"MSK": "Moscow Standard", "HKT": "Hong Kong Standard", "JST": "Japan Standard", "KST": "Korean Standard",
	"AEST": "Australian Eastern Standard", "AEDT": "Australian Eastern Daylight", "NZST": "New Zealand Standard", "NZDT": "New Zealand Daylight",
	"EST": "Eastern Standard", "EDT": "Eastern Daylight", "CST": "Central Standard", "CDT": "Central Daylight",
	"MST": "Mountain Standard", "MDT": "Mountain Daylight", "PST": "Pacific Standard", "PDT": "Pacific Daylight",
}

func appendLongName(dst []byte, t time.Time) []byte {
	if name, offset := t.Zone(); longNames[name] != "" && abbreviations[name]*3600 == offset {
		return append(dst, longNames[name]+" Time"...)
	}
	return appendFromGMT(dst, t, true)
}

func readLongName(r *reading, text string) bool {
	for name, long := range longNames {
		if long+" Time" == text {
			return readName(r, name)
		}
	}
	return readName(r, text)
}

// appendFromGMT writes such as GMT+8, or in full GMT+08:00.
func appendFromGMT(dst []byte, t time.Time, isFull bool) []byte {
	offset := t.Format("-07:00")
	if offset == "+00:00" {
		offset = ""
	} else if !isFull {
		offset = offset[:1] + strings.TrimSuffix(strings.TrimPrefix(offset[1:], "0"), ":00")
	}
	return append(dst, "GMT"+offset...)
}

func zoneField(letter byte, count int) (f field, known bool) {
	f = field{match: zoneName, read: readName}
	switch {
	case letter == 'O', letter == 'Z' && count == 4:
		f.write = func(dst []byte, t time.Time) []byte { return appendFromGMT(dst, t, count == 4) }
		return f, count == 1 || count == 4
	case letter == 'z' && count > 3:
		return field{match: longZoneName, read: readLongName, write: appendLongName}, true
	case letter == 'X':
		return offsetField("Z", min(count, 3)), true
	case letter == 'x':
		return offsetField("-", min(count, 3)), true
	case letter == 'Z' && count < 4:
		return offsetField("-", 2), true
	case letter == 'Z':
		return offsetField("Z", 3), count == 5
	case letter == 'z':
		f.write = func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, "MST") }
		return f, true
	}
	f.write = func(dst []byte, t time.Time) []byte {
		if t.Location() == time.Local {
			// Go does not know the region of the machine's zone.
			return t.AppendFormat(dst, "Z07:00")
		}
		return append(dst, t.Location().String()...)
	}
	return f, letter == 'V' && count == 2
}

// offsetField has the form +01, +0100 or +01:00. Its zero is "Z" if that stands for UTC, and else "-".
func offsetField(zero string, form int) field {
	match := [...]string{`[+-]\d\d(?:\d\d)?`, `[+-]\d{4}`, `[+-]\d\d:\d\d`}[form-1]
	if zero == "Z" {
		match += "|Z"
	}
	layouts := [...]string{zero + "07", zero + "0700", zero + "07:00"}
	return field{
		match: match,
		read: func(r *reading, text string) bool {
			if r.zone, r.hasOffset = time.UTC, true; strings.Trim(text, "Z+-:0") != "" {
				r.zone = offsetZone(text)
			}
			return r.zone != nil
		},
		write: func(dst []byte, t time.Time) []byte {
			if _, offset := t.Zone(); form == 1 && offset%3600 != 0 {
				return t.AppendFormat(dst, layouts[1])
			}
			return t.AppendFormat(dst, layouts[form-1])
		},
	}
}

func readName(r *reading, name string) bool {
	r.zoneName = name
	return true
}

// inNamedZone is InZone for a zone that a text names. An abbreviation such as CST means the usual zone if
// that has it. Java takes some, such as IST and BST, for regions that few people mean by them, so those are refused.
func inNamedZone(clock time.Time, name string, usual *time.Location) (time.Time, bool) {
	if t, ok := InZone(clock, usual); ok && t.Format("MST") == name {
		return t, true
	}
	if hours, known := abbreviations[name]; known {
		return InZone(clock, time.FixedZone(name, hours*3600))
	}
	zone, err := Zone(name)
	if err != nil || shortZones[name] != "" && zone != time.UTC {
		return clock, false
	}
	return InZone(clock, zone)
}
