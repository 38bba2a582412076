package nifi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
	"github.com/weirflow/weir/processors"
)

const maxTasks = 1000

// schedule writes what differs from Weir's defaults. t is nil for a placeholder.
func (im *importer) schedule(at site, p *flow.Processor, given export.Schedule, t *processors.Type) {
	var usual time.Duration
	if t != nil {
		usual = t.Every
	}
	set := func(list *[]processors.Setting, key, text string, usual time.Duration) {
		if at.key = "schedule." + key; text != "" && !lasts(text, usual) {
			*list = append(*list, setting(key, im.withoutFlowFile(at, im.withParameters(at, text))))
		}
	}
	listens := t != nil && t.Listens
	switch isCron := given.Strategy == "CRON_DRIVEN"; {
	case listens && isCron:
		at.entry.note("its cron schedule is not kept: it takes data whenever that arrives")
	case listens:
		// The period only says how often NiFi looks for what has arrived.
	case isCron:
		// A parameter stays one unless it numbers the weekdays.
		cron := at.resolve(given.Period)
		if named := nameWeekdays(cron, im.source.Generation); named != cron {
			given.Period = named
		}
		set(&p.Schedule, "cron", given.Period, -1)
	case given.Strategy == "EVENT_DRIVEN":
		set(&p.Schedule, "every", "0 sec", usual)
	default:
		set(&p.Schedule, "every", withinReach(given.Period), usual)
	}
	if tasks, _ := strconv.Atoi(given.Tasks); tasks > 1 {
		p.Schedule = append(p.Schedule, setting("concurrentTasks", strconv.Itoa(min(tasks, maxTasks))))
	}
	set(&p.Schedule, "penalty", given.Penalty, 30*time.Second)
	set(&p.Schedule, "yield", given.Yield, time.Second)
	// NiFi lets a source be set to retry, although it has no input to try again.
	if given.Retried == nil || given.Retries == "0" || t != nil && t.Source {
		return
	}
	p.Retry = []processors.Setting{{Key: "relationships", Value: list(given.Retried)}, setting("count", cmp.Or(given.Retries, "10"))}
	if given.Backoff == "YIELD_PROCESSOR" {
		p.Retry = append(p.Retry, setting("backoff", "yield"))
	}
	set(&p.Retry, "maxBackoff", given.MaxBackoff, 10*time.Minute)
}

// withinReach shortens a period of centuries, which is how a flow says "once at each start", to one that a Duration holds.
func withinReach(period string) string {
	const mostDays = 100_000
	amount, unit, _ := strings.Cut(period, " ")
	if days, err := strconv.Atoi(amount); err == nil && days > mostDays && strings.HasPrefix(unit, "d") {
		return strconv.Itoa(mostDays) + " days"
	}
	return period
}

func list(texts []string) processors.Value {
	v := processors.Value{Shape: processors.List}
	for _, text := range texts {
		v.Items = append(v.Items, scalar(literal(text)))
	}
	return v
}

func lasts(text string, d time.Duration) bool {
	var parsed struct {
		Time time.Duration `prop:"time"`
	}
	return processors.Decode(&processors.Builder{}, &parsed, []processors.Setting{setting("time", text)}, 0) == nil && parsed.Time == d
}

// queue returns what is not honoured.
func queue(to *flow.Connection, c *export.Connection) (notes []string) {
	if c.MaxCount != "" && c.MaxCount != "10000" {
		to.BackPressure = append(to.BackPressure, setting("count", literal(c.MaxCount)))
	}
	if c.MaxSize != "" && c.MaxSize != "1 GB" {
		to.BackPressure = append(to.BackPressure, setting("size", literal(c.MaxSize)))
	}
	var prioritizers []string
	for _, class := range c.Prioritizers {
		name, known := map[string]string{
			"FirstInFirstOutPrioritizer": "firstInFirstOut", "OldestFlowFileFirstPrioritizer": "oldestFirst",
			"NewestFlowFileFirstPrioritizer": "newestFirst", "PriorityAttributePrioritizer": "priorityAttribute",
		}[strings.TrimPrefix(class, "org.apache.nifi.prioritizer.")]
		if known {
			prioritizers = append(prioritizers, name)
		} else {
			notes = append(notes, "the prioritizer "+class+" is not honoured")
		}
	}
	if prioritizers != nil && !slices.Equal(prioritizers, []string{"firstInFirstOut"}) {
		to.Queue = append(to.Queue, processors.Setting{Key: "prioritizers", Value: list(prioritizers)})
	}
	var note string
	if to.LoadBalance, note = loadBalance(c); note != "" {
		notes = append(notes, note)
	}
	if c.Expiry != "" && !lasts(c.Expiry, 0) {
		to.Queue = append(to.Queue, setting("expiration", literal(c.Expiry)))
	}
	return notes
}
