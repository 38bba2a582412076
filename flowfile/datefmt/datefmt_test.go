package datefmt

import (
	"strings"
	"testing"
	"time"
)

var when = time.Date(2024, 3, 5, 9, 7, 8, 120_000_000, time.UTC)

var written = map[string]string{
	"dd.MM.yyyy HH:mm:ss.SSS":         "05.03.2024 09:07:08.120",
	"yyyyMMddHHmmssSS":                "2024030509070812",
	"M/d/yy H:m:s,SS":                 "3/5/24 9:7:8,12",
	"EEE, d MMM yyyy hh:mm:ss.SS a Z": "Tue, 5 Mar 2024 09:07:08.12 AM +0000",
	"EEEE MMMM d yyyy'T'HHmmssSSXXX":  "Tuesday March 5 2024T09070812Z",
	"yyyy年M月d日 '1 o''clock' HHmmssSS": "2024年3月5日 1 o'clock 09070812",
	"yyyyMMddHHmmssSS Z z":            "2024030509070812 +0000 UTC",
	"yyyy-DDD QQQ kk:mm:ss[.SS] xxx":  "2024-065 Q1 09:07:08.12 +00:00",
	"YYYY-'W'ww-e A O":                "2024-W10-3 32828120 GMT",
	"G yyyy MM F EEE N zzzz":          "AD 2024 03 1 Tue 32828120000000 Coordinated Universal Time",
	"'['dd/LLL/yy K:m:s.SS a z']' VV": "[05/Mar/24 9:7:8.12 AM UTC] UTC",
}

func TestWritesAndReadsBack(t *testing.T) {
	for source, text := range written {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(p.Append(nil, when)); got != text {
			t.Errorf("%s: wrote %s", source, got)
		}
		if got, ok := p.Parse(text); !ok || !got.Equal(when) {
			t.Errorf("%s: read %v, %v", source, got, ok)
		}
	}
}

func TestLenientPatterns(t *testing.T) {
	for _, c := range [][3]string{
		{"dd MMM yy", "5 march 2024", "2024-03-05 00:00:00"}, {"yyyyMMdd", "2024035", ""}, {"yyyy-MM-dd", "2023-2-29", ""}, {"yyyy-MM-dd", "2024-03-051", ""},
		{"YYYY-MM-dd", "2024-12-31 and more", "2024-12-31 00:00:00"}, {"YYYY ww u", "2025 01 1", "2024-12-30 00:00:00"}, {"yyyy-MM W EEE", "2024-03 2 Tuesday", "2024-03-05 00:00:00"},
		{"MMM d HH:mm", "Jan  5 01:02", "1970-01-05 01:02:00"}, {"M/d/y", "1/5/24", "2024-01-05 00:00:00"}, {"M/d/y", "1/5/1924", "1924-01-05 00:00:00"},
		{"hh:mm:ss.SSS", "13:5:7.25", "1970-01-01 13:05:07.25"}, {"HH Z", "12 +01:00", "1970-01-01 11:00:00"}, {"HH XXX", "12 PST", "1970-01-01 20:00:00"},
	} {
		p, err := CompileLenient(c[0])
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := p.ParseStart(c[1], time.UTC); ok != (c[2] != "") || ok && got.UTC().Format("2006-01-02 15:04:05.999") != c[2] {
			t.Errorf("%s as %s: got %v, %v", c[1], c[0], got.UTC(), ok)
		}
	}
}

func TestReadsInAZone(t *testing.T) {
	oslo, _ := Zone("Europe/Oslo")
	const full = "yyyy-MM-dd[ HH:mm[ XXX][ z]]"
	for _, c := range [][3]string{
		{full, "2024-07-01", "2024-06-30 22:00"}, {full, "2024-01-01 12:00", "2024-01-01 11:00"},
		{full, "2024-10-27 02:30", "2024-10-27 00:30"}, {full, "2024-03-31 02:30", ""}, {full, "2024-01-01 24:00", ""},
		{full, "2024-01-01 12:00 -03:30", "2024-01-01 15:30"}, {full, "2024-01-01 12:00 +25:00", ""}, {full, "2024-07-01 12:00 PDT", "2024-07-01 19:00"},
		{full, "2024-01-01 12:00 Asia/Tokyo", "2024-01-01 03:00"}, {full, "2024-01-01 12:00 +08:00 CST", "2024-01-01 04:00"},
		{full, "2024-01-01 12:00 GMT+02:00", "2024-01-01 10:00"}, {full, "2024-01-01 12:00 BST", ""}, {full, "2024-07-01 12:00 CET", "2024-07-01 11:00"}, {full, "2024-01-01 12:00 Nowhere", ""},
		{"hh:mm aX", "12:05 am+0530", "1969-12-31 18:35"}, {"hh:mm a", "13:05 PM", ""}, {"kkX", "24Z", "1970-01-01 00:00"},
		{"yy QX", "68 3Z", "2068-07-01 00:00"}, {"yyX", "69Z", "1969-01-01 00:00"}, {"yyyy D", "2023 366", ""}, {"M/M", "1/2", ""},
		{"zDX", "UTC65Z", "1970-03-06 00:00"}, {"VV", "Etc/GMT-5", "1969-12-31 19:00"}, {"VV", "EST5EDT", "1970-01-01 05:00"},
	} {
		p, err := Compile(c[0])
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := p.ParseIn(c[1], oslo); ok != (c[2] != "") || ok && got.UTC().Format("2006-01-02 15:04") != c[2] {
			t.Errorf("%s as %s: got %v, %v", c[1], c[0], got.UTC(), ok)
		}
	}
}

func TestAnAbbreviationMeansTheGivenZone(t *testing.T) {
	p, _ := Compile("yyyy-MM-dd HH z")
	for name, text := range map[string]string{"Asia/Shanghai": "2024-07-01 20 CST", "Europe/London": "2024-07-01 13 BST", "UTC": "2024-07-01 06 CST"} {
		zone, _ := Zone(name)
		if got, ok := p.ParseIn(text, zone); !ok || got.UTC().Hour() != 12 {
			t.Errorf("%s in %s: got %v, %v", text, name, got, ok)
		}
	}
}

func TestWritesInAZone(t *testing.T) {
	p, _ := Compile("kk ha X Z z VV")
	for name, want := range map[string]string{
		"PST": "01 1AM -08 -0800 PST America/Los_Angeles", "GMT+5:30": "14 2PM +0530 +0530 GMT+05:30 GMT+05:30", "UTC-0900": "24 12AM -09 -0900 UTC-09:00 UTC-09:00",
		"Z": "09 9AM Z +0000 UTC UTC", "": "", "Local": "", "Europe/Nowhere": "", "GMT+30": "", "../UTC": "",
	} {
		if zone, err := Zone(name); (err != nil) != (want == "") {
			t.Errorf("%s: %v", name, err)
		} else if err == nil && string(p.Append(nil, when.In(zone))) != want {
			t.Errorf("%s: wrote %s", name, p.Append(nil, when.In(zone)))
		}
	}
}

func TestRefusedTexts(t *testing.T) {
	p, _ := Compile("EEE dd.MM.yyyy")
	for _, text := range []string{"Wed 05.03.2024", "Fri 30.02.2024", "Tue 5.3.2024", "Tue 05.03.2024 ", ""} {
		if got, ok := p.Parse(text); ok {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestRefusedPatterns(t *testing.T) {
	for source, reason := range map[string]string{
		"YYYY-MM-dd": "use yyyy", "yyyy 'at": "not closed", "hh:mm": "use HH", "yyyy-mm-dd": "use MM",
		"yyyy-MM-DD": "use dd", "yyyy-MM-ddTHH": "not supported", strings.Repeat("[", 2000): "bytes",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func FuzzPattern(f *testing.F) {
	for source, text := range written {
		f.Add(source, text)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		if p, err := CompileLenient(source); err == nil {
			p.ParseStart(text, time.UTC)
			p.Append(nil, when)
		}
		p, err := Compile(source)
		if err != nil {
			return
		}
		p.Parse(text)
		if strings.ContainsAny(source, "Eec") {
			// A weekday alone does not tell the day.
			return
		}
		// Digits with nothing between them can be cut in another place, but none may change.
		text = string(p.Append(nil, when))
		read, ok := p.Parse(text)
		// Digits right after a zone can be read as a part of its offset.
		if _, offset := read.Zone(); ok && offset == 0 && string(p.Append(nil, read.UTC())) != text {
			t.Errorf("%q is read as %v, and written as %q", text, read, p.Append(nil, read.UTC()))
		}
	})
}
