package flow

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// Cron is a cron expression with Unix's five fields, or with Quartz's six or seven. The zero value is none.
type Cron struct{ text string }

var (
	weekdayNumber = regexp.MustCompile(`(^|[,-])\d`)
	lastWeekday   = regexp.MustCompile(`(\w)L\b`)
)

// UnmarshalText checks an expression.
func (c *Cron) UnmarshalText(text []byte) error {
	fields := strings.Fields(strings.ToUpper(string(text)))
	isNamed := len(fields) > 0 && strings.HasPrefix(fields[0], "@")
	if strings.Contains(strings.ToUpper(string(text)), "TZ=") {
		return fmt.Errorf("%q names a time zone, but times are local; set TZ in Weir's environment", text)
	} else if !isNamed && (len(fields) < 5 || len(fields) > 7) {
		return fmt.Errorf("%q is not a schedule such as 0 30 6 ? * MON-FRI: it needs 5, 6 or 7 fields, not %d", text, len(fields))
	}
	for i, field := range fields {
		if strings.HasPrefix(field, "/") {
			fields[i] = "*" + field
		}
	}
	if len(fields) == 5 {
		fields = append([]string{"0"}, fields...)
	} else if len(fields) > 5 && weekdayNumber.MatchString(fields[5]) {
		return fmt.Errorf("%q numbers a weekday, and 1 is Sunday to Quartz but Monday to others; write it as SUN or MON", text)
	}
	if len(fields) == 6 {
		fields = append(fields, "*")
	}
	if c.text = strings.ToLower(strings.Join(fields, " ")); len(fields) == 7 {
		if fields[5] = lastWeekday.ReplaceAllString(fields[5], "$1#L"); fields[5] == "L" {
			fields[5] = "SAT"
		}
		c.text = strings.Join(fields, " ")
	}
	if _, err := c.schedule(); err != nil {
		return fmt.Errorf("%q is not a schedule such as 0 30 6 ? * MON-FRI: %w", text, err)
	}
	if isNamed && c.Next(time.Now()).IsZero() {
		return fmt.Errorf("%q never fires; to keep a processor from running, set disabled", text)
	}
	return nil
}

// schedule is parsed anew each time, so that two Schedules can be compared.
func (c Cron) schedule() (cron.Schedule, error) {
	const options = cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Year | cron.Descriptor | cron.Extended
	return cron.MustNewParser(options).WithMaxSearchYears(100).Parse(c.text)
}

// IsSet reports whether there is an expression.
func (c Cron) IsSet() bool { return c.text != "" }

// Next returns the first firing after t, by the clocks of t's location. It is zero if there is none.
func (c Cron) Next(t time.Time) time.Time {
	s, err := c.schedule()
	if err != nil {
		return time.Time{}
	}
	next := s.Next(t)
	if end := repeatedUntil(next); next.Before(end) && c.namesHours() {
		return s.Next(end.Add(-time.Second))
	}
	return next
}

// repeatedUntil returns when the times of day end that came twice, if the clocks went back at the last change before t.
func repeatedUntil(t time.Time) time.Time {
	change, _ := t.ZoneBounds()
	_, before := change.Add(-time.Second).Zone()
	_, after := t.Zone()
	return change.Add(time.Duration(before-after) * time.Second)
}

// namesHours tells a time of day, which comes once a day, from a rate, which goes on through an hour that is repeated.
func (c Cron) namesHours() bool {
	fields := strings.Fields(c.text)
	if len(fields) == 7 {
		return !strings.HasPrefix(fields[2], "*") && !strings.HasPrefix(fields[2], "0/")
	}
	return fields[0] != "@hourly" && fields[0] != "@every"
}
