// Package records has the processors that work on records, and the readers and
// writers that they use. It imports only layers 0 to 3.
package records

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/flowfile/datefmt"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

const category = "Records"

// timeConfig holds the date patterns of a reader or a writer.
type timeConfig struct {
	DateFormat      *datefmt.Pattern `prop:"dateFormat" doc:"The pattern of dates, such as dd.MM.yyyy. Without it, ISO 8601."`
	TimeFormat      *datefmt.Pattern `prop:"timeFormat" doc:"The pattern of times of day, such as HH:mm."`
	TimestampFormat *datefmt.Pattern `prop:"timestampFormat" doc:"The pattern of timestamps, such as MM/dd/yyyy HH:mm:ss. Without a zone they are in UTC."`
}

func (c timeConfig) times() record.TimeFormats {
	return record.TimeFormats{Date: c.DateFormat, Time: c.TimeFormat, Timestamp: c.TimestampFormat}
}

// A mark is punctuation in a CSV file. It may be typed as \t, \n, \r, \u0001 or "tab".
type mark string

func (m *mark) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "tab") {
		text = []byte("\t")
	}
	*m = mark(text)
	if v, err := record.ParseJSON(`"` + string(text) + `"`); err == nil {
		*m = mark(v.Text())
	}
	return nil
}

// A character is a mark of one ASCII character.
type character byte

func (c *character) UnmarshalText(text []byte) error {
	var m mark
	if _ = m.UnmarshalText(text); len(m) != 1 || strings.ContainsAny(string(m), "\x00\r\n") {
		return fmt.Errorf("%q is not one ASCII character", text)
	}
	*c = character(m[0])
	return nil
}

func checkSeparator(separator mark, quote character) error {
	if strings.ContainsAny(string(separator), "\r\n"+string(rune(quote))) {
		return processors.Invalid("valueSeparator", "it cannot contain the quote character or a line break")
	}
	return nil
}
