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
	return s.Next(t)
}
