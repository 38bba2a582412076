package function

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/flowfile/datefmt"
)

func dateFunctions() []Function {
	inPattern := parameters{{"pattern", datePattern}, {"zone", zone}}
	return []Function{
		{
			Name: "toDate", Doc: "The date that the start of a text gives in a pattern, or that milliseconds since 1970 stand for.", Subject: Any, Result: Date,
			Parameters: inPattern, optional: 2, nullIs: theEnd, call: readTime(Date, (*datefmt.Pattern).ParseStart),
		},
		{
			Name: "toInstant", Doc: "Like toDate, but of the whole text, and to the nanosecond.", Subject: Any, Result: Instant,
			Parameters: inPattern, optional: 2, nullIs: theEnd, call: readTime(Instant, (*datefmt.Pattern).ParseIn),
		},
		{Name: "format", Doc: "A date, written in a pattern.", Subject: Date, Parameters: inPattern, optional: 1, Result: Text, call: format},
		{Name: "formatInstant", Doc: "An instant, written in a pattern.", Subject: Instant, Parameters: inPattern, optional: 1, Result: Text, call: format},
		sinceEpoch("toMicros", "microseconds", time.Microsecond),
		sinceEpoch("toNanos", "nanoseconds", time.Nanosecond),
		shift("plusDuration", "A date, later by such as `'3 days'`. The units are nanoseconds, seconds, minutes, hours, days, weeks, months and years.", Date, 1),
		shift("minusDuration", "A date, earlier by so much.", Date, -1),
		shift("plusInstantDuration", "An instant, later by so much in UTC.", Instant, 1),
		shift("minusInstantDuration", "An instant, earlier by so much in UTC.", Instant, -1),
		{
			Name: "isValidDate", Doc: "Whether all of it is a date in a pattern.", Subject: Text, Parameters: inPattern, optional: 1,
			Result: Boolean, IfNull: BooleanOf(false), nullIs: theEnd,
			call: func(v Value, a []Value) (Value, error) {
				zone := time.UTC
				if !a[1].IsNull() {
					zone = a[1].location()
				}
				return BooleanOf(a[0].notation.pattern.Fits(trim(v.text), zone)), nil
			},
		},
		check("isValidInstant", "Whether it is a time with an offset, in ISO 8601 or RFC 1123.", func(v Value) bool {
			_, ok := standardTime(trim(v.text))
			return ok
		}),
	}
}

func readTime(kind Kind, parse func(*datefmt.Pattern, string, *time.Location) (time.Time, bool)) implementation {
	return func(v Value, a []Value) (Value, error) {
		if err := v.kind.Fits(kind); err != nil {
			return v, err
		} else if v.kind != Text {
			return v.As(kind)
		} else if a[0].IsNull() {
			millis, err := v.As(Whole)
			if err != nil || millis.IsNull() {
				return millis, err
			}
			return millis.As(kind)
		}
		t, ok := parse(a[0].notation.pattern, trim(v.text), a[1].location())
		if !ok {
			return v, fmt.Errorf("%s is not a date in the pattern %s", Excerpt(v.text), Excerpt(a[0].text))
		}
		return timeOf(kind, t), nil
	}
}

func format(v Value, a []Value) (Value, error) {
	var room [64]byte
	return TextOf(string(a[0].notation.pattern.Append(room[:0], v.time().In(a[1].location())))), nil
}

func sinceEpoch(name, units string, unit time.Duration) Function {
	return Function{
		Name: name, Doc: "An instant's " + units + " since 1970.", Subject: Instant, Result: Whole,
		call: func(v Value, _ []Value) (Value, error) {
			n, err := multiply(v.number, int64(time.Millisecond/unit))
			if err == nil {
				n, err = add(n, int64(v.nanos)/int64(unit))
			}
			return WholeOf(n), err
		},
	}
}

func standardTime(text string) (time.Time, bool) {
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z07",
		"Mon, 2 Jan 2006 15:04:05 GMT", "Mon, 2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 GMT", "2 Jan 2006 15:04:05 -0700",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// ownForms are those in which a date becomes text, and NiFi shows one.
var ownForms = sync.OnceValue(func() (forms []*datefmt.Pattern) {
	for _, source := range []string{"EEE MMM dd HH:mm:ss z yyyy", "yyyy/MM/dd HH:mm:ss[.SSS]"} {
		form, _ := datefmt.Compile(source)
		forms = append(forms, form)
	}
	return forms
})

// timeIn reads a date for which no pattern is given.
func timeIn(text string, kind Kind) (Value, error) {
	if text != "" && strings.Trim(text, "0123456789") == "" {
		millis, err := numberIn(text, false)
		return Value{kind: kind, number: millis.number}, err
	}
	for _, form := range ownForms() {
		if t, ok := form.ParseIn(text, time.Local); ok {
			return timeOf(kind, t), nil
		}
	}
	if t, ok := standardTime(text); ok {
		return timeOf(kind, t), nil
	}
	return Value{}, fmt.Errorf("%s is not a date; read it first with such as toDate('yyyy-MM-dd')", Excerpt(text))
}
