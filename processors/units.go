package processors

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/javaregex"
)

// Size is a number of bytes. As in NiFi, a KB has 1,024 of them.
type Size int64

var sizeUnits = []string{"B", "KB", "MB", "GB", "TB"}

func (s Size) String() string {
	amount, unit := float64(s), 0
	for amount >= 1024 && unit < len(sizeUnits)-1 {
		amount, unit = amount/1024, unit+1
	}
	return strings.TrimSuffix(strconv.FormatFloat(amount, 'f', 1, 64), ".0") + " " + sizeUnits[unit]
}

var quantity = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*([A-Za-z]*)\s*$`)

// parseQuantity reads an amount and a unit, for which scale gives the factor or 0. One that is too large fails as MaxInt64.
func parseQuantity(text string, scale func(unit string) float64) (int64, bool) {
	parts := quantity.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	amount, _ := strconv.ParseFloat(parts[1], 64)
	factor := scale(strings.ToLower(parts[2]))
	if amount*factor >= math.MaxInt64 {
		return math.MaxInt64, false
	}
	return int64(math.Round(amount * factor)), factor > 0 || amount == 0 && parts[2] == ""
}

// ParseSize reads such as "10 MB".
func ParseSize(text string) (Size, error) {
	n, ok := parseQuantity(text, func(unit string) float64 {
		for i, known := range sizeUnits {
			if strings.EqualFold(strings.Replace(unit, "ib", "b", 1), known) {
				return math.Pow(1024, float64(i))
			}
		}
		return map[string]float64{"": 1, "byte": 1, "bytes": 1}[unit]
	})
	if !ok {
		return 0, fmt.Errorf(`%q is not a size, such as "512 B" or "10 MB"`, text)
	}
	return Size(n), nil
}

var durationUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "nano": time.Nanosecond, "nanosecond": time.Nanosecond,
	"ms": time.Millisecond, "milli": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour,
	"w": 7 * 24 * time.Hour, "wk": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour,
}

func parseDuration(text string) (time.Duration, error) {
	n, ok := parseQuantity(text, func(unit string) float64 {
		if d, found := durationUnits[unit]; found {
			return float64(d)
		}
		return float64(durationUnits[strings.TrimSuffix(unit, "s")])
	})
	if ok {
		return time.Duration(n), nil
	} else if n == math.MaxInt64 {
		return 0, fmt.Errorf("%q is longer than the most, which is 292 years", text)
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf(`%q is not a time with a unit, such as "500 ms", "30 sec" or "5 min"`, text)
}

// A Pattern is a regular expression in Java's notation. Regexp is nil while it is unset.
type Pattern struct {
	Regexp *javaregex.Pattern
}

// UnmarshalText compiles the pattern.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = javaregex.Compile(string(text))
	return err
}

// IsSet reports whether there is a pattern.
func (p Pattern) IsSet() bool { return p.Regexp != nil }

// Match reports whether the pattern is set and matches all of text. The only error is a limit on backtracking.
func (p Pattern) Match(text string) (bool, error) {
	if p.Regexp == nil {
		return false, nil
	}
	return p.Regexp.Matches(text)
}
