package csv

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/internal/recordtest"
)

func TestChoices(t *testing.T) {
	for _, c := range []struct {
		text    string
		options ReadOptions
		want    string
	}{
		{"a;b\n1,5;x\n2\n", ReadOptions{}, "semicolons They give 2 cells in 2 of the first 3 rows. No other mark cuts"},
		{"a\tb,c\n1\t2\n", ReadOptions{}, "tabs They give 2 cells in 2 of the first 2 rows. No other mark fits better"},
		{"a\n1\n", ReadOptions{}, "so there is one column"},
		{"sep=:\na:b\n", ReadOptions{}, `":" The first line says so with sep=.} {header on line 2 It is the first row`},
		{"a|b\n", ReadOptions{Separator: "|", NoHeader: true, AllText: true}, "bars valueSeparator is set.} {no header treatFirstLineAsHeader is off.} {all text"},
		{"Sales\nMay\n\na,b\n1,x\n", ReadOptions{}, "line 4 The 2 rows above it are passed over as titles, since a blank row"},
		{"Sales\na,b\n1,x\n", ReadOptions{}, "a title, since this row has a name above numbers"},
		{"a\n1\n", given(recordtest.Schema(record.Long)), "types given"},
		{"a,b\n1,\n", ReadOptions{}, "[Every value is a whole number. It has no values.]"},
		{"a\n" + strings.Repeat("1\n", 300_000) + "007\nx\n", ReadOptions{}, `"007" would lose its leading zero`},
		{"a\n+49\n", ReadOptions{}, "plus sign"},
		{"a,b\n\"1,5\",2024-01-02 10:00\n", ReadOptions{}, `only beside semicolons. "2024-01-02 10:00" would be written differently`},
		{"a\n" + strings.Repeat("客", 30), ReadOptions{}, `客…" is not a number`},
		{"a,b\n1,31e4\ntrue,1\n", ReadOptions{}, "mixes values of several types. A value like 31e4"},
		{"a;b;c\n1,5;1.234;1,5\n2;2;2.25\n", ReadOptions{}, "keeps each of them. Beside decimal commas, a value like 1.234 may be a thousand and more. It has both"},
		{"a,b\n2024-01-02,0.1234567890123456789\n", ReadOptions{}, "is a date. It has a number with more digits"},
	} {
		var got string
		err := source(c.text, c.options).Scan(func(r record.Reader) error {
			defer func() { got = fmt.Sprint(r.(record.Chooser).Choices()) }()
			return record.Each(r, func(*record.Batch) error { return nil })
		})
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%.40q: got %s, %v, want %s", c.text, got, err, c.want)
		}
	}
}
