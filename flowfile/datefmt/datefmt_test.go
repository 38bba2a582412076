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
		"YYYY-MM-dd": "not supported", "yyyy 'at": "not closed", "hh:mm": "use HH", "yyyy-mm-dd": "use MM",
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
	f.Fuzz(func(_ *testing.T, source, text string) {
		if p, err := Compile(source); err == nil {
			p.Parse(text)
			p.Parse(string(p.Append(nil, when)))
		}
	})
}
