package dedup_test

import (
	"cmp"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/proctest"
)

func run(t *testing.T, properties, csv string) proctest.Result {
	t.Helper()
	return proctest.New(t, dedup.Dedup(), "properties: {"+properties+"}").Run(proctest.Named("in.csv", csv))
}

// check takes the header and the rows of each output apart.
func check(t *testing.T, properties, header, in, kept, dropped string) {
	t.Helper()
	result := run(t, properties, header+in)
	got := result.One(t, processors.Success)
	if got.Content != header+kept {
		t.Errorf("%s: kept %.300q, want %.300q", properties, got.Content, header+kept)
	}
	if want := fmt.Sprint(strings.Count(dropped, "\n")); got.Attributes["duplicate.count"] != want {
		t.Errorf("%s: duplicate.count is %s, want %s", properties, got.Attributes["duplicate.count"], want)
	}
	if dropped == "" && result.Files["duplicate"] == nil {
		return
	}
	if got := result.One(t, "duplicate").Content; got != header+dropped {
		t.Errorf("%s: dropped %.300q, want %.300q", properties, got, header+dropped)
	}
}

func rows(text string) string {
	if text == "" {
		return ""
	}
	return strings.Join(strings.Fields(text), "\n") + "\n"
}

func TestFirstLoginPerAddress(t *testing.T) {
	check(t, "dedupKey: ip, keep: first, numberOfDuplicates: 1", "ip,time\n",
		rows(`67.249.105.118,11:46:12 208.25.71.88,05:14:15 161.100.209.235,23:12:32 161.100.209.235,23:19:34 67.249.105.118,15:34:09
			223.78.208.184,15:35:43 52.151.181.4,21:51:17 223.78.208.184,15:38:49 161.100.209.235,23:28:16`),
		rows("67.249.105.118,11:46:12 208.25.71.88,05:14:15 161.100.209.235,23:12:32 223.78.208.184,15:35:43 52.151.181.4,21:51:17"),
		rows("161.100.209.235,23:19:34 67.249.105.118,15:34:09 223.78.208.184,15:38:49 161.100.209.235,23:28:16"))
}

func TestKeys(t *testing.T) {
	for _, c := range []struct{ name, properties, in, kept, dropped string }{
		{"whole record", "", "x,1 x,2 x,1", "x,1 x,2", "x,1"},
		{"head", "numberOfDuplicates: 2", "x,1 x,1 y,2", "x,1 x,1", "y,2"},
		{"tail", "numberOfDuplicates: 2, keep: last", "x,1 y,2 z,3", "y,2 z,3", "x,1"},
		{"unique ignores the number", "numberOfDuplicates: 2, keep: unique", "x,1 y,2 x,1", "y,2", "x,1 x,1"},
		{"field by field", "dedupKey: 'a; B'", "xy,z x,yz", "xy,z x,yz", ""},
		{"by value", "dedupKey: a", "1.0,1 1.00,2", "1.0,1", "1.00,2"},
		{"null is not empty text", "dedupKey: a", `,1 "",2 ,3 x,4`, `,1 "",2 x,4`, ",3"},
		{"no records", "dedupKey: a, keep: last", "", "", ""},
		{"sorted both ways", "dedupKey: a;b, sorted: true", "x,2 x,1 x,1 y,9", "x,2 x,1 y,9", "x,1"},
		{"sorted with nulls first", "dedupKey: a, sorted: true", ",1 ,2 x,3 y,4", ",1 x,3 y,4", ",2"},
		{"sorted with nulls last", "dedupKey: a, sorted: true", "x,1 y,2 ,3 ,4", "x,1 y,2 ,3", ",4"},
	} {
		t.Run(c.name, func(t *testing.T) { check(t, c.properties, "a,b\n", rows(c.in), rows(c.kept), rows(c.dropped)) })
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct{ properties, in, want string }{
		{"dedupKey: ipp", "ip,n 1,1", `no column "ipp"; the nearest is "ip"`},
		{"dedupKey: a, sorted: true", "a,n x,1 y,2 x,3", `line 4, column a: "x" in record 3 is out of order`},
		{"dedupKey: a, sorted: true, keep: last", "a,n x,1 ,2 x,3", "record 3 is out of order"},
		{"dedupKey: a", "a,n x,1 x,2 x,3,4", "line 4"},
	} {
		result := run(t, c.properties, rows(c.in))
		got := result.One(t, processors.Failure)
		if !strings.Contains(got.Attributes[flowfile.Failure], c.want) || got.Content != rows(c.in) || len(result.Files) != 1 {
			t.Errorf("%s: got %v, want only a failure with %q", c.properties, result.Files, c.want)
		}
	}
}

// checkAgainstNaive pads the keys to a width, which decides whether they fit the budget.
func checkAgainstNaive(t *testing.T, keys []int, width int, keep string, number int, sorted bool) {
	t.Helper()
	if sorted {
		keys = slices.SortedFunc(slices.Values(keys), func(a, b int) int { return cmp.Compare(b, a) })
	}
	total, seen := map[int]int{}, map[int]int{}
	for _, key := range keys {
		total[key]++
	}
	var in, kept, dropped strings.Builder
	for i, key := range keys {
		seen[key]++
		out := &dropped
		if keep == "first" && seen[key] <= number || keep == "last" && total[key]-seen[key] < number || total[key] == 1 {
			out = &kept
		}
		row := fmt.Sprintf("k%0*d,%d\n", width, key, i)
		in.WriteString(row)
		out.WriteString(row)
	}
	check(t, fmt.Sprintf("dedupKey: key, keep: %s, numberOfDuplicates: %d, sorted: %t, memoryBudget: 1 MB", keep, number, sorted),
		"key,row\n", in.String(), kept.String(), dropped.String())
}

var keeps = []string{"first", "last", "unique"}

func TestAgreesWithNaive(t *testing.T) {
	agrees := func(values []uint8, keep, number uint8, sorted bool) bool {
		var keys []int
		for _, v := range values {
			keys = append(keys, int(v%16))
		}
		checkAgainstNaive(t, keys, 2, keeps[keep%3], int(number%3)+1, sorted)
		return !t.Failed()
	}
	if err := quick.Check(agrees, &quick.Config{MaxCount: 60, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestAgreesWithNaiveWhenSpilling(t *testing.T) {
	random := rand.New(rand.NewSource(2))
	keys := make([]int, 30_000)
	for i := range keys {
		keys[i] = random.Intn(len(keys) / 2)
	}
	for _, keep := range keeps {
		checkAgainstNaive(t, keys, 100, keep, 2, false)
	}
	// So many runs that their lengths go to disk.
	checkAgainstNaive(t, append(keys, random.Perm(70_000)...), 5, "last", 1, true)
}
