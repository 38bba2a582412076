package records_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/records"
)

func TestSort(t *testing.T) {
	for _, c := range []struct{ key, name, input, want string }{
		{"n", "a.csv", "n,k\n10,a\n9,b\n,c\n-1.50,d\n9,a\n", "n,k\n,c\n-1.50,d\n9,b\n9,a\n10,a\n"},
		{"N (D)", "a.csv", "n,k\n10,a\n9,b\n,c\n9,a\n", "n,k\n10,a\n9,b\n9,a\n,c\n"},
		{"k desc; n", "a.csv", "n,k\n2,a\n1,ab\n1,a\n3,\"\"\n", "n,k\n1,ab\n1,a\n2,a\n3,\"\"\n"},
		{"k", "a.csv", "k\n😀\nｚ\né\nz\nZ\n007\n", "k\n007\nZ\nz\né\nｚ\n😀\n"},
		{"id", "a.csv", "id\n100000000000000000001\n100000000000000000000\n-5\n", "id\n-5\n100000000000000000000\n100000000000000000001\n"},
		{"age (d)", "a.csv", "age (d)\n2\n1\n", "age (d)\n1\n2\n"},
		{"age (d)(d)", "a.csv", "age (d)\n1\n2\n", "age (d)\n2\n1\n"},
		{"v", "a.jsonl", "{\"v\":\"1\",\"o\":[{\"a\":1}]}\n{\"v\":10}\n{\"v\":9}\n", "{\"v\":9,\"o\":null}\n{\"v\":10,\"o\":null}\n{\"v\":\"1\",\"o\":[{\"a\":1}]}\n"},
		{"v", "a.json", "[]", "[]"},
		{"tme", "a.csv", "ip,time\n1,2\n", `the nearest is "time"`},
		{"ip(a), time(d)", "a.csv", "ip,time\n1,2\n", "semicolons separate"},
	} {
		result := proctest.New(t, records.Sort(), fmt.Sprintf("properties: {sortKey: %q}", c.key)).Run(proctest.Named(c.name, c.input))
		if failed := result.Files[processors.Failure]; failed != nil {
			if reason := failed[0].Attributes["record.error.message"]; !strings.Contains(reason, c.want) {
				t.Errorf("%s: %s", c.key, reason)
			}
		} else if got := result.One(t, processors.Success).Content; got != c.want {
			t.Errorf("%s: got %q, want %q", c.key, got, c.want)
		}
	}
	for _, key := range []string{";", "(d)"} {
		if proctest.New(t, records.Sort(), fmt.Sprintf("properties: {sortKey: %q}", key)).Problems() == nil {
			t.Errorf("%q is accepted", key)
		}
	}
}

func TestSortAgreesWithAStableSortWhenItSpills(t *testing.T) {
	type row struct {
		group, line string
		n           float64
	}
	random := rand.New(rand.NewPCG(4, 4))
	rows := make([]row, 50_000)
	for i := range rows {
		r := row{group: strings.Repeat("g", 1+random.IntN(20)), n: float64(random.IntN(200) - 100)}
		if i == len(rows)-1 {
			// The column's type changes in the last record.
			r.n = 0.5
		}
		r.line = fmt.Sprintf("%s,%v,%d\n", r.group, r.n, i)
		rows[i] = r
	}
	text := func() string {
		lines := []string{"group,n,i\n"}
		for _, r := range rows {
			lines = append(lines, r.line)
		}
		return strings.Join(lines, "")
	}
	input := text()
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(b.group, a.group), cmp.Compare(a.n, b.n)) })
	for _, budget := range []string{"1 MB", "256 MB"} {
		result := proctest.New(t, records.Sort(), "properties: {sortKey: group(d);n, memoryBudget: "+budget+"}").Run(proctest.Named("a.csv", input))
		if result.One(t, processors.Success).Content != text() {
			t.Errorf("with %s the order differs", budget)
		}
	}
}
