package recordsets_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/proctest"
	"github.com/weirflow/weir/processors/recordsets"
)

// ids lists the partitions as "a=attribute: id id".
func ids(files []proctest.File) (list []string) {
	for _, f := range files {
		text := "none:"
		if value, set := f.Attributes["a"]; set {
			text = "a=" + value + ":"
		}
		for _, line := range strings.Fields(f.Content) {
			if id := strings.TrimPrefix(line, `{"id":`)[:1]; id != "i" {
				text += " " + id
			}
		}
		list = append(list, text)
	}
	return list
}

func TestPartition(t *testing.T) {
	const nested = `{"id":1,"o":{"k":"x","l":[1,2]}} {"id":2,"o":null} {"id":3,"o":{"k":"x","l":[1]}} {"id":4,"o":{"k":null,"l":[1,2]}} {"id":5}`
	for _, c := range []struct {
		paths, name, input string
		want               []string
		warning            string
	}{
		{paths: "a: /K", name: "a.csv", input: "id,k\n1,7\n2,007\n3,\n4,\"\"\n5,7\n", want: []string{"a=7: 1 5", "a=007: 2", "none: 3", "a=: 4"}},
		{paths: "a: /k", name: "a.csv", input: "id,k\n1,1.50\n2,2\n3,1.5\n", want: []string{"a=1.50: 1 3", "a=2: 2"}},
		{paths: "a: /k", name: "a.csv", input: "id,k\n1,2024-03-15\n", want: []string{"a=2024-03-15: 1"}},
		{paths: "a: /k, b: /l", name: "a.csv", input: "id,k,l\n1,x,yz\n2,xy,z\n3,x,yz\n4,x,z\n", want: []string{"a=x: 1 3", "a=xy: 2", "a=x: 4"}},
		{paths: "a: /k > 10", name: "a.csv", input: "id,k\n1,9\n2,11\n3,10\n", want: []string{"a=false: 1 3", "a=true: 2"}},
		{paths: `a: "/'${filename}'"`, name: "a.csv", input: "id,a.csv\n1,x\n", want: []string{"a=x: 1"}},
		{paths: "a: /o/k", name: "a.jsonl", input: nested, want: []string{"a=x: 1 3", "none: 2 4 5"}},
		{paths: "a: /o/l", name: "a.jsonl", input: nested, want: []string{"none: 1 4", "none: 2 5", "none: 3"}},
		{paths: "a: '/o/l[*]'", name: "a.jsonl", input: nested, want: []string{"none: 1 4", "none: 2 5", "a=1: 3"}},
		{paths: "a: /o/kk", name: "a.jsonl", input: nested, want: []string{"none: 1 2 3 4 5"}, warning: "a: no record has"},
		{paths: "a: /kk", name: "a.csv", input: "id,k\n1,x\n2,y\n", want: []string{"none: 1 2"}, warning: "the nearest is"},
		{paths: "a: /kk", name: "a.csv", input: "id,k\n"},
	} {
		for _, budget := range []string{"1 MB", "256 MB"} {
			result := proctest.New(t, recordsets.Partition(), fmt.Sprintf("properties: {memoryBudget: %s}\ndynamic: {%s}", budget, c.paths)).Run(proctest.Named(c.name, c.input))
			wantFailures(t, result)
			want(t, c.paths, ids(result.Files[processors.Success]), c.want...)
			want(t, "original", contents(result.Files["original"]), c.input)
			if strings.Contains(result.Log, "WARN") != (c.warning != "") || !strings.Contains(result.Log, c.warning) {
				t.Errorf("%s: the log is %q, want %q", c.paths, result.Log, c.warning)
			}
		}
	}
}

func TestPartitionFailures(t *testing.T) {
	for _, settings := range []string{"", "dynamic: {a: '/k['}", "dynamic: {uuid: /k}", "dynamic: {record.count: /k}"} {
		if proctest.New(t, recordsets.Partition(), settings).Problems() == nil {
			t.Errorf("%q is accepted", settings)
		}
	}
	for _, c := range []struct{ settings, input, want string }{
		{"dynamic: {a: '${filename}['}", "n\n1\n", "a: "},
		{"dynamic: {a: /n}", "n,m\n1,1\n1,2,3\n", "line 3"},
		{"dynamic: {a: /n}\nproperties: {" + toLongs + "}", "n\n1\nx\n", `line 3, column n: "x" is not a long`},
		{"dynamic: {a: /n}\nproperties: {memoryBudget: 1 MB, " + toLongs + "}", "n\n1\nx\n", `line 3, column n: "x" is not a long`},
	} {
		result := proctest.New(t, recordsets.Partition(), c.settings).Run(proctest.Named("a.csv", c.input))
		wantFailures(t, result, c.want)
		want(t, c.want, contents(result.Files[processors.Success]))
	}
}

// A writerCount is a session that notes how many writers are open at once.
type writerCount struct {
	processors.Session
	open, most int
}

type countedWriter struct {
	io.WriteCloser
	count *writerCount
}

func (c *writerCount) Write(f *flowfile.FlowFile) io.WriteCloser {
	c.open++
	c.most = max(c.most, c.open)
	return countedWriter{c.Session.Write(f), c}
}

func (w countedWriter) Close() error {
	w.count.open--
	return w.WriteCloser.Close()
}

func TestPartitionAgreesWithANaiveVersion(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 2))
	var keys []string
	var input strings.Builder
	groups := map[string]string{}
	for n := range 40_000 {
		key := strconv.Itoa(random.IntN(1 + random.IntN(800)))
		if n == 39_999 {
			// The key's type changes in the last record.
			key = "007"
		}
		if groups[key] == "" {
			keys = append(keys, key)
		}
		line := fmt.Sprintf("%s,%d,%s\n", key, n, strings.Repeat("x", 1+random.IntN(20)))
		groups[key] += line
		input.WriteString(line)
	}
	var parts, indexes []string
	for i, key := range keys {
		parts, indexes = append(parts, "k,n,text\n"+groups[key]), append(indexes, strconv.Itoa(i))
	}
	for _, budget := range []string{"1 MB", "256 MB", "8 GB"} {
		h := proctest.New(t, recordsets.Partition(), "dynamic: {key: /k}\nproperties: {memoryBudget: "+budget+"}")
		var writers writerCount
		h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
			writers.Session = s
			return p.Process(ctx, &writers)
		}
		got := h.Run(proctest.Named("a.csv", "k,n,text\n"+input.String())).Files[processors.Success]
		want(t, budget, contents(got), parts...)
		want(t, budget, attribute(got, "key"), keys...)
		want(t, budget, attribute(got, "fragment.index"), indexes...)
		// Those of the pass with the wrong guess were discarded, not closed.
		if writers.most > 2*32 {
			t.Errorf("%s: %d writers were open at once", budget, writers.most)
		}
	}
}
