package excel

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/number"
)

// Days since 1970. The 1900 system has a 29 February that never was, so its epoch holds only from 1 March on.
const (
	epoch1900 = -25_569
	epoch1904 = -24_107
	march1900 = epoch1900 + 61
	year10000 = 2_932_897
	dayMillis = 24 * 60 * 60 * 1000
	maxFormat = 1024
)

// A style is what a cell's number format says about its meaning. The zero value is a plain number.
type style struct {
	date, clock, elapsed bool
	code                 code
}

// builtInStyle knows the formats that a file need not spell out, those of East Asia and Thailand too.
func builtInStyle(id int) style {
	switch id {
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58, 71, 72, 73, 74, 81:
		return style{date: true}
	case 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56, 75, 76, 78, 80:
		return style{clock: true}
	case 22, 77:
		return style{date: true, clock: true}
	case 46, 79:
		return style{elapsed: true}
	}
	return style{}
}

func styleOfFormat(format string) (s style) {
	// Excel allows 255 characters, and the parser's time grows with their square.
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(format[:min(len(format), maxFormat)])
	if len(sections) == 0 {
		return s
	}
	hasM := false
	s.code = codeOfTokens(sections[0].Items)
	for _, token := range sections[0].Items {
		switch letters := strings.ToLower(token.TValue); {
		case token.TType == nfp.TokenTypeElapsedDateTimes:
			return style{elapsed: true}
		case token.TType != nfp.TokenTypeDateTimes:
		case strings.ContainsAny(letters, "hs/"):
			s.clock = true
		case strings.HasPrefix(letters, "m"):
			hasM = true
		default:
			s.date = true
		}
	}
	s.date = s.date || hasM && !s.clock
	return s
}

// numberOf reads the text of a number cell. Excel writes 0.1 as 0.10000000000000001, and
// a long id as 1.23456789012345E+17, but other programs write more digits than a double has.
func numberOf(text string) (v record.Value, ok bool) {
	n, ok := number.Scan(text)
	if !ok || n.Form&number.Comma != 0 {
		return v, false
	}
	if whole, fits := n.Int(); fits {
		return record.LongOf(whole), true
	}
	f, fits := number.Float(n, text)
	if !fits && !n.IsWhole() {
		_, fits = number.FloatOfSize(n, text, 64)
	}
	if !fits {
		return record.NumberOf(text)
	}
	if f == math.Trunc(f) {
		if whole, err := strconv.ParseInt(strconv.FormatFloat(f, 'f', -1, 64), 10, 64); err == nil {
			return record.LongOf(whole), true
		}
	}
	return record.DoubleOf(f), true
}

// apply returns what a number means in the style. One that Excel could not show that way stays a number.
func (s style) apply(v record.Value, epoch int64) record.Value {
	if s == (style{}) {
		return v
	}
	if s.code != "" {
		if v.Kind() == record.Long && v.Int() >= 0 {
			return record.StringOf(s.code.show(v.Int()))
		}
		return v
	}
	serial, _ := strconv.ParseFloat(v.String(), 64)
	if math.Abs(serial) > float64(year10000-epoch) {
		return v
	}
	// A double has no exact form for most times, and Excel shows none finer than this.
	millis := int64(math.Round(serial * dayMillis))
	switch day := millis / dayMillis; {
	case s.elapsed:
		return record.StringOf(elapsed(millis))
	case millis < 0:
		return v
	case day == 0 && s.clock && (!s.date || epoch == epoch1900):
		return timeOf(record.Time, millis)
	case epoch+day >= year10000, epoch == epoch1900 && (day == 0 || epoch+day == march1900-1):
		return v
	case epoch+day < march1900:
		epoch++
	}
	if millis += epoch * dayMillis; !s.clock && millis%dayMillis == 0 {
		return timeOf(record.Date, millis/dayMillis)
	}
	return timeOf(record.LocalTimestamp, millis)
}

func timeOf(kind record.Kind, ticks int64) record.Value {
	return (&record.Type{Kind: kind, Scale: 3}).OfInt(ticks)
}

// elapsed writes a duration as Excel shows it, such as 36:30:00.
func elapsed(millis int64) string {
	const hour = 60 * 60 * 1000
	sign := ""
	if millis < 0 {
		sign, millis = "-", -millis
	}
	return fmt.Sprintf("%s%d:%s", sign, millis/hour, time.UnixMilli(millis%hour).UTC().Format("04:05.999"))
}
