package csv

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile/record"
)

func purchases(n int) string {
	var b strings.Builder
	b.WriteString("id,customer,item,quantity,price\n")
	for i := range n {
		fmt.Fprintf(&b, "%d,customer %d,item %d,%d,%d.%02d\n", i, i%997, i%89, i%9, i%500, i%100)
	}
	return b.String()
}

func intoColumns(text string) error {
	return source(text, ReadOptions{}).Scan(func(record.Reader) error { return nil })
}

func withLibrary(text string) error {
	r := csv.NewReader(strings.NewReader(text))
	r.ReuseRecord = true
	for _, err := r.Read(); err == nil; {
		var row []string
		if row, err = r.Read(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			_, _ = strconv.ParseInt(row[0], 10, 64)
			_, _ = strconv.ParseInt(row[3], 10, 64)
			_, err = strconv.ParseFloat(row[4], 64)
		}
	}
	return errors.New("the baseline could not read its input")
}

func TestNoAllocationPerRow(t *testing.T) {
	const rows = 50_000
	text := purchases(rows)
	if n := testing.AllocsPerRun(1, func() { _ = intoColumns(text) }); n > rows/20 {
		t.Errorf("%v allocations for %d rows", n, rows)
	}
}

// BenchmarkRead includes inference, which the baseline does without.
func BenchmarkRead(b *testing.B) {
	text := purchases(500_000)
	var spent [2]time.Duration
	for b.Loop() {
		for i, read := range []func(string) error{intoColumns, withLibrary} {
			start := time.Now()
			if err := read(text); err != nil {
				b.Fatal(err)
			}
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-encoding/csv")
}
