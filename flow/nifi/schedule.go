package nifi

import (
	"strconv"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
	"github.com/weirflow/weir/processors"
)

// schedule writes what differs from Weir's defaults. t is nil for a placeholder.
func (im *importer) schedule(_ *scope, e *entry, p *flow.Processor, c *export.Component, t *processors.Type) {
	given, usual := c.Schedule, time.Duration(0)
	if t != nil {
		usual = t.Every
	}
	set := func(key, text string, usual time.Duration) {
		if text != "" && !lasts(text, usual) {
			p.Schedule = append(p.Schedule, setting(key, text))
		}
	}
	switch given.Strategy {
	case "CRON_DRIVEN":
		e.note("the cron schedule %s is not kept", given.Period)
	case "EVENT_DRIVEN":
		set("every", "0 sec", usual)
	default:
		set("every", given.Period, usual)
	}
	if tasks, _ := strconv.Atoi(given.Tasks); tasks > 1 && (t == nil || !t.Serial) {
		p.Schedule = append(p.Schedule, setting("concurrentTasks", strconv.Itoa(min(tasks, 1000))))
	}
	set("penalty", given.Penalty, 30*time.Second)
	set("yield", given.Yield, time.Second)
	if c.Disabled || given.Retried != nil {
		e.note("its retries or its disabled state are not kept")
	}
}

func lasts(text string, d time.Duration) bool {
	var parsed struct {
		Time time.Duration `prop:"time"`
	}
	return processors.Decode(&processors.Builder{}, &parsed, []processors.Setting{setting("time", text)}, 0) == nil && parsed.Time == d
}

// queue notes what is not honoured with blamed, which is nil between junctions.
func (im *importer) queue(_ *scope, to *flow.Connection, c *export.Connection, blamed *entry) {
	if c.MaxCount != "" && c.MaxCount != "10000" {
		to.BackPressure = append(to.BackPressure, setting("count", c.MaxCount))
	}
	if c.MaxSize != "" && c.MaxSize != "1 GB" {
		to.BackPressure = append(to.BackPressure, setting("size", c.MaxSize))
	}
	if blamed != nil && (c.Prioritizers != nil || c.Expiry != "" && !lasts(c.Expiry, 0)) {
		blamed.note("a connection's expiry or prioritizers are not kept")
	}
}
