package recordpath

import (
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/isotime"
)

// A dateConversion makes one value from another, with a pattern and in a zone.
type dateConversion func(v record.Value, pattern *datefmt.Pattern, zone *time.Location) (record.Value, error)

func (c *call) eachDate(convert dateConversion) evaluator {
	pattern := required(c, "date pattern", settingOf(c, 1, "", cached(datefmt.Compile)))
	zone := required(c, "time zone", settingOf(c, 2, "UTC", cached(datefmt.Zone)))
	return c.each(func(e *evaluation, here *Match, v record.Value) (record.Value, error) {
		if v.Kind() == record.String && strings.TrimSpace(v.Text()) == "" {
			return record.Value{}, nil
		}
		pattern, hasPattern := pattern(e, here)
		zone, hasZone := zone(e, here)
		if !hasPattern || !hasZone {
			return v, nil
		}
		return convert(v, pattern, zone)
	})
}

// toDate tries the text of any value, since a reader may have taken 20240305 for a number and 2024-03-05 for a date.
func toDate(c *call) evaluator {
	return c.eachDate(func(v record.Value, pattern *datefmt.Pattern, zone *time.Location) (record.Value, error) {
		t, ok := pattern.ParseIn(strings.TrimSpace(v.String()), zone)
		switch {
		case ok:
		case v.Kind() == record.Timestamp:
			return v, nil
		case v.Kind().IsTemporal():
			t, ok = datefmt.InZone(v.Time(), zone)
		}
		if !ok {
			return v, fmt.Errorf("%s is not a date in the format %s and the zone %s", v.Quoted(), pattern, zone)
		}
		for scale := 3; scale <= 9; scale += 3 {
			if stamp, exact := (&record.Type{Kind: record.Timestamp, Scale: scale}).OfTime(t); exact {
				return stamp, nil
			}
		}
		return v, fmt.Errorf("%s does not fit a timestamp without being changed", v.Quoted())
	})
}

func format(c *call) evaluator {
	return c.eachDate(func(v record.Value, pattern *datefmt.Pattern, zone *time.Location) (record.Value, error) {
		var t time.Time
		isInstant := true
		switch kind := v.Kind(); {
		case kind.IsTemporal():
			t, isInstant = v.Time(), kind != record.Date && kind != record.Time
		case kind.IsNumber():
			millis, err := new(record.Converter).Convert(v, &record.Type{Kind: record.Long})
			if err != nil {
				return v, fmt.Errorf("%s is not a whole number of milliseconds", v.Quoted())
			}
			t = time.UnixMilli(millis.Int())
		default:
			var parts isotime.Parts
			if t, parts = isotime.Scan(v.String()); parts == 0 {
				return v, fmt.Errorf("%s is not a date in ISO 8601; read it with toDate or toNumber first", v.Quoted())
			}
			isInstant = parts&isotime.Date != 0 && parts&isotime.Clock != 0
		}
		// A day or a time of day is the same in every zone.
		if isInstant {
			t = t.In(zone)
		} else if there, exists := datefmt.InZone(t, zone); exists {
			t = there
		}
		return record.StringOf(string(pattern.Append(nil, t))), nil
	})
}
