package flow_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/weirflow/weir/flow"
)

func TestCron(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	// It is a Saturday, and the clocks go forward the next night.
	now := time.Date(2026, time.March, 28, 12, 0, 0, 0, berlin)
	for text, want := range map[string]string{
		"* * * * * ?":          "2026-03-28 12:00:01",
		"0 0/5 * 1/1 * ? *":    "2026-03-28 12:05:00",
		"0  30 6 ? * mon-fri":  "2026-03-30 06:30:00",
		"0 0 9 ? * 1":          "write it as SUN or MON",
		"0 9 * * 1":            "2026-03-30 09:00:00",
		"0 0 0 ? * FRIL":       "2026-04-24 00:00:00",
		"0 30 2 * * ?":         "2026-03-29 03:",
		"0 0 0 LW * ?":         "2026-03-31 00:00:00",
		"0 0 0 L * ?":          "2026-03-31 00:00:00",
		"0 0 0 ? * FRI#3":      "2026-04-17 00:00:00",
		"0 0 0 1W 8 ?":         "2026-08-03 00:00:00",
		"0 0 22-2 * * ?":       "2026-03-28 22:00:00",
		"0 0 0 29 FEB ?":       "2028-02-29 00:00:00",
		"0 0 0 30 2 ?":         "0001-01-01 00:00:00",
		"0 0 0 1 1 ? 2001":     "0001-01-01 00:00:00",
		"@daily":               "2026-03-29 00:00:00",
		"0 /5 * * * ?":         "2026-03-28 12:05:00",
		"*/5 * * * *":          "2026-03-28 12:05:00",
		"0 0 25 * * ?":         "is not a schedule",
		"0 0/0 * * * ?":        "is not a schedule",
		"* * * *":              "needs 5, 6 or 7 fields, not 4",
		"TZ=UTC 0 0 * * *":     "set TZ in Weir's environment",
		"@triggered":           "never fires",
		"every day at nine am": "is not a schedule",
	} {
		var c flow.Cron
		got := ""
		if err := c.UnmarshalText([]byte(text)); err != nil {
			got = err.Error()
		} else {
			got = c.Next(now).Format(time.DateTime)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestCronWhenTheClocksGoBack(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	// In ten minutes it is 02:00 again.
	now := time.Date(2026, time.October, 25, 0, 50, 0, 0, time.UTC).In(berlin)
	for text, want := range map[string]string{
		"30 2 * * *":    "26 02:30 CET",
		"0 2,3 * * *":   "25 03:00 CET",
		"55 2 * * *":    "25 02:55 CEST",
		"30 * * * *":    "25 02:30 CET",
		"0 0 0/1 * * ?": "25 02:00 CET",
		"@hourly":       "25 02:00 CET",
	} {
		var c flow.Cron
		err := c.UnmarshalText([]byte(text))
		if got := c.Next(now).Format("2 15:04 MST"); err != nil || got != want {
			t.Errorf("%s gave %s and %v, want %s", text, got, err, want)
		}
	}
}
