// Package records has the processors that work on records, and the readers and
// writers that they use. It imports only layers 0 to 3.
package records

import (
	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/record"
)

const category = "Records"

// timeConfig holds the date patterns of a reader or a writer.
type timeConfig struct {
	DateFormat      *datefmt.Pattern `prop:"dateFormat" doc:"The pattern of dates, such as dd.MM.yyyy. Without it, ISO 8601."`
	TimeFormat      *datefmt.Pattern `prop:"timeFormat" doc:"The pattern of times of day, such as HH:mm."`
	TimestampFormat *datefmt.Pattern `prop:"timestampFormat" doc:"The pattern of timestamps, such as MM/dd/yyyy HH:mm:ss. Without a zone they are in UTC."`
	Plain           string           `prop:"unformattedDates" default:"iso" choices:"iso:ISO 8601|milliseconds:Milliseconds Since 1970|avro:Avro's Numbers" doc:"How dates and times without a pattern stand. NiFi has milliseconds, and Avro days for a date. With numbers, a reader infers no date from ISO text."`
}

func (c timeConfig) times() record.TimeFormats {
	plain := map[string]record.PlainTimes{"milliseconds": record.Milliseconds, "avro": record.OwnUnits}[c.Plain]
	return record.TimeFormats{Date: c.DateFormat, Time: c.TimeFormat, Timestamp: c.TimestampFormat, Plain: plain}
}
