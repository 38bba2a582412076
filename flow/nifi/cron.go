package nifi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// weekdayTerm is a first day, a last one and a step, or else a day with L or #.
	weekdayTerm = regexp.MustCompile(`^(\*|\d|[A-Z]{3})(?:(?:-(\d|[A-Z]{3}))?(?:/([1-7]))?|(L|#\d))$`)
	weekdays    = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}
)

// nameWeekdays spells out the weekdays of a cron expression. The Quartz of NiFi 1
// has the week start with Sunday as 1, and the Spring of NiFi 2 with Monday. Only Quartz has a seventh field.
func nameWeekdays(cron string, generation int) string {
	fields := strings.Fields(cron)
	if len(fields) < 6 || !strings.ContainsAny(fields[5], "0123456789") {
		return cron
	}
	first := 0
	if generation >= 2 && len(fields) == 6 {
		first = 1
	}
	terms := strings.Split(strings.ToUpper(fields[5]), ",")
	for i, term := range terms {
		if parts := weekdayTerm.FindStringSubmatch(term); parts != nil {
			terms[i] = nameTerm(parts, first)
		}
	}
	fields[5] = strings.Join(terms, ",")
	return strings.Join(fields, " ")
}

// nameTerm counts days from the week's first, which is weekdays[first].
func nameTerm(parts []string, first int) string {
	day := func(text string) int {
		if n, err := strconv.Atoi(text); err == nil {
			return n - 1
		}
		return (slices.Index(weekdays, text) - first + 7) % 7
	}
	name := func(day int) string { return weekdays[(day+first+7)%7] }
	from, to := 0, 6
	if parts[1] != "*" {
		from = day(parts[1])
	}
	step, _ := strconv.Atoi(parts[3])
	if parts[2] != "" {
		to = day(parts[2])
	} else if step == 0 && parts[1] != "*" {
		to = from
	}
	switch {
	case from > 6 || to > 6 || min(from, to)+first < 0:
		return parts[0]
	case from == to:
		return name(from) + parts[4]
	case to < from:
		to += 7
	}
	if step <= 1 && to+first <= 6 {
		return name(from) + "-" + name(to)
	}
	var days []string
	for ; from <= to; from += max(step, 1) {
		days = append(days, name(from))
	}
	return strings.Join(days, ",")
}
