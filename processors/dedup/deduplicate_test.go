package dedup_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/dedup"
	"github.com/weirflow/weir/processors/proctest"
)

const (
	acrossFiles = "deduplicationStrategy: multiple, workspace: w, dataset: d, createDataset: true"
	remembering = acrossFiles + ", cacheEntryIdentifier: true"
	// With a filter this small, nearly every key is a false positive.
	fullFilter = "filterType: bloom-filter, filterCapacityHint: 1, bloomFilterCertainty: 1"
)

func deduplicator(t *testing.T, properties, paths string) *proctest.Harness {
	return proctest.New(t, dedup.Deduplicate(), fmt.Sprintf("properties: {%s}\ndynamic: {%s}", properties, paths))
}

func jsonFile(text string) proctest.File { return proctest.Named("in.jsonl", rows(text)) }

// counts gives the record.count of each FlowFile of a relationship.
func counts(result proctest.Result, relationship string) string {
	var list []string
	for _, f := range result.Files[relationship] {
		list = append(list, f.Attributes["record.count"])
	}
	return strings.Join(list, " ")
}

func TestDeduplicateKeys(t *testing.T) {
	for _, c := range []struct{ paths, in, kept, dropped string }{
		{"", "x,1 x,2 x,1", "x,1 x,2", "x,1"},
		{"", "x~y,z x,y~z x, ,x", "x~y,z x,y~z x, ,x", ""},
		{"k: /A", `,1 "",2 ,3 7,4 007,5`, `,1 "",2 7,4 007,5`, ",3"},
		{"k: /a", "1.0,1 1.00,2 10,3", "1.0,1 10,3", "1.00,2"},
		{"k: /a, l: /b", "xy,z x,yz x,yz", "xy,z x,yz", "x,yz"},
		{"k: toLowerCase(/a)", "x,1 y,2 X,3", "x,1 y,2", "X,3"},
		{"k: 'coalesce(/c, /b)'", "x,1 y,1 z,2", "x,1 z,2", "y,1"},
		{"k: '/${none}b'", "x,1 y,1", "x,1", "y,1"},
		{"k: /c", "", "", ""},
	} {
		for _, properties := range []string{"", fullFilter, remembering} {
			result := deduplicator(t, properties, c.paths).Run(csvFile("a,b " + c.in))
			expect(t, result, "non-duplicate", strings.TrimSpace("a,b "+c.kept))
			expect(t, result, "duplicate", strings.TrimSpace("a,b "+c.dropped))
			expect(t, result, "original", strings.TrimSpace("a,b "+c.in))
		}
	}
}

func TestDeduplicateCanLeaveOutEmptyFlowFiles(t *testing.T) {
	result := deduplicator(t, remembering+", includeZeroRecordFlowFiles: false", "").Run(csvFile("a x y"), csvFile("a y"), csvFile("a"))
	if kept, dropped := counts(result, "non-duplicate"), counts(result, "duplicate"); kept != "2" || dropped != "1" || len(result.Files["original"]) != 3 {
		t.Errorf("got %v", result.Files)
	}
}

func TestKeysAcrossFilesDoNotDependOnTheSchema(t *testing.T) {
	for _, c := range []struct {
		name, paths  string
		first, later proctest.File
		kept         string
	}{
		{"number, then text", "k: /a", csvFile("a 7 8"), csvFile("a 7 007 x"), "2 2"},
		{"long, then double", "k: /a", csvFile("a 7 0 100"), csvFile("a 7.0 -0.0 1e2 7.5"), "3 1"},
		{"double, then decimal", "k: /a", csvFile("a 1.5 100"), csvFile("a 1.500 100.00 1 0.12345678901234567890123"), "2 2"},
		{"long ids", "k: /a", csvFile("a 9007199254740992"), csvFile("a 9007199254740993 9007199254740992 0.5"), "1 2"},
		{"text that looks alike", "k: /a", csvFile("a 1.10 x"), csvFile("a 1.1 X"), "2 2"},
		{"date, then text", "k: /a", csvFile("a 2024-03-15"), csvFile("a 2024-03-15 soon"), "1 1"},
		{"a spelled number, then text", "k: /a", csvFile("a 1.50 2.5"), csvFile("a 1.50 2.5 2.50 n/a"), "2 2"},
		{"text, then a spelled number", "k: /a", csvFile("a 1.50 n/a"), csvFile("a 1.50 2.5"), "2 1"},
		{"one of two columns turns to text", "", csvFile("a,b 1.50,2.50"), csvFile("a,b 1.50,2.50 n/a,1"), "1 1"},
		{"boolean, then text", "", csvFile("a TRUE"), csvFile("a TRUE maybe"), "1 1"},
		{"time, then text", "", csvFile("a 2024-03-15T10:00:00.000Z"), csvFile("a 2024-03-15T10:00:00.000Z soon"), "1 1"},
		{"decimal comma, then text", "", csvFile("a;b 1,5;x"), csvFile("a;b 1,5;x -;x"), "1 1"},
		{"XML, then text", "", proctest.Named("a.xml", "<r><i><a><b>1.50</b></a></i></r>"), proctest.Named("b.xml", "<r><i><a><b>1.50</b></a></i><i><a><b>x</b></a></i></r>"), "1 1"},
		{"order and format", "", csvFile("a,b 1,x"), jsonFile(`{"b":"x","a":1} {"a":1,"c":"x"}`), "1 1"},
		{"a neighbour's nested field", "k: /o", jsonFile(`{"o":{"p":1}}`), jsonFile(`{"o":{"q":1}} {"o":{"p":1}}`), "1 1"},
		{"a nested field in a function", "k: toLowerCase(/o/p)", jsonFile(`{"o":{"p":"x"}} {"o":1}`), jsonFile(`{"o":{"p":"X"}} {"o":{"p":"y"}}`), "2 1"},
		{"lists", "", jsonFile(`{"l":[[1],[2]]}`), jsonFile(`{"l":[[1,2]]} {"l":[[2],[1]]} {"l":[[1],[2,null]]} {"l":[[1],[2]]}`), "1 3"},
	} {
		if got := counts(deduplicator(t, remembering, c.paths).Run(c.first, c.later), "non-duplicate"); got != c.kept {
			t.Errorf("%s: kept %s records, want %s", c.name, got, c.kept)
		}
	}
}

func TestBothSpellingsPassOverTheSameBadRecords(t *testing.T) {
	h := deduplicator(t, remembering+", recordReader: {type: CSVReader, properties: {onBadRecord: fail-record}}", "k: /a")
	h.Run(csvFile("a,b 1.50,1 n/a,2"))
	expect(t, h.Run(csvFile("a,b 3.5,1 9,9,9 1.50,2 4.5,3")), "non-duplicate", "a,b 3.5,1 4.5,3")
}

func TestCacheIdentifier(t *testing.T) {
	h := deduplicator(t, remembering+", recordHashingAlgorithm: SHA-512, cacheIdentifier: '${filename}/${record.hash.value}'", "")
	h.Run(proctest.Named("a.csv", "n\n1\n"))
	result := h.Run(proctest.Named("b.csv", "n\n1\n2\n"), proctest.Named("a.csv", "n\n1\n2\n"))
	if got := counts(result, "non-duplicate"); got != "2 1" {
		t.Errorf("kept %s records", got)
	}
}

func TestLookingWithoutAdding(t *testing.T) {
	result := deduplicator(t, acrossFiles, "").Run(csvFile("a x x"), csvFile("a x"))
	if got := counts(result, "non-duplicate"); got != "2 1" || strings.Count(result.Log, "turn cacheEntryIdentifier on") != 1 {
		t.Errorf("kept %s records, with the log %q", got, result.Log)
	}

	// Harnesses share no data folder, so one borrows the other's processor to fill its dataset.
	var filler processors.Processor
	h := deduplicator(t, remembering, "")
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		filler = p
		return p.Process(ctx, s)
	}
	h.Run(csvFile("a"))
	h = deduplicator(t, acrossFiles, "")
	h.Around = func(ctx context.Context, s processors.Session, _ processors.Processor) error {
		return filler.Process(ctx, s)
	}
	h.Run(csvFile("a x"))
	h.Around = nil
	expect(t, h.Run(csvFile("a x y y x")), "non-duplicate", "a y y")
	expect(t, h.Run(csvFile("a y x")), "non-duplicate", "a y")
}

func TestOnlyCommittedKeysAreRemembered(t *testing.T) {
	h := deduplicator(t, remembering+`, recordWriter: {type: CSVRecordSetWriter, properties: {characterSet: ISO-8859-1}}`, "")
	expectFailure(t, h.Run(csvFile("a x 水")), "水")
	failed := false
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		if err := p.Process(ctx, s); failed {
			return err
		}
		failed = true
		return errors.New("the commit failed")
	}
	expect(t, h.Run(csvFile("a x")), "non-duplicate", "a x")
	expect(t, h.Run(csvFile("a x y")), "non-duplicate", "a y")
}

func TestDeduplicateFailures(t *testing.T) {
	for _, properties := range []string{"", fullFilter, remembering} {
		for paths, want := range map[string]string{"k: /oo": `the nearest is "o"`, "k: trim(/oo)": `the nearest is "o"`, "k: /o/q": "no record has", "k: trim(/O/q)": `no record has "/O/q"`, "k: '${filename}['": "k: "} {
			expectFailure(t, deduplicator(t, properties, paths).Run(jsonFile(`{"o":{"p":1}} {"o":{"p":2}}`)), want)
		}
	}
	expectFailure(t, deduplicator(t, "deduplicationStrategy: multiple, workspace: w, dataset: absent", "").Run(csvFile("a x")), "w/absent")
	for _, c := range []struct{ properties, paths, want string }{
		{"", "k: '/a['", "k"},
		{"deduplicationStrategy: Multiple Files", "", "dataset"},
		{"bloomFilterCertainty: 1.5", "", "from 0 to 1"},
		{"bloomFilterCertainty: NaN", "", "from 0 to 1"},
		{acrossFiles + ", recordHashingAlgorithm: none", "", "SHA-256"},
		{acrossFiles + ", cacheIdentifier: '${filename}'", "", "record.hash.value"},
	} {
		if err := deduplicator(t, c.properties, c.paths).Problems(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.properties, c.paths, err, c.want)
		}
	}
}

func TestDeduplicateAgreesWithANaiveVersion(t *testing.T) {
	const records = 24_000
	random := rand.New(rand.NewPCG(7, 1))
	var in, kept, dropped strings.Builder
	seen := map[string]bool{}
	for n := range records {
		key := fmt.Sprint(1e15 + random.Int64N(records))
		if n == records-1 {
			// The key's type changes in the last record.
			key = "007"
		}
		line, out := fmt.Sprintf(" %s,%d", key, n), &kept
		if seen[key] {
			out = &dropped
		}
		seen[key] = true
		in.WriteString(line)
		out.WriteString(line)
	}
	for _, c := range []struct{ properties, paths string }{
		{"memoryBudget: 1 MB", "k: /k"},
		{"memoryBudget: 1 MB", "k: 'concat(/k, /k)'"},
		{"memoryBudget: 1 MB, " + fullFilter, "k: /k"},
		{"memoryBudget: 1 MB, " + remembering, "k: /k"},
		{"filterType: bloom-filter", "k: /k"},
		{"memoryBudget: 1 MB, filterType: bloom-filter, filterCapacityHint: 9000000000000000000, bloomFilterCertainty: 0", "k: /k"},
	} {
		result := deduplicator(t, c.properties, c.paths).Run(csvFile("k,n" + in.String()))
		expect(t, result, "non-duplicate", "k,n"+kept.String())
		expect(t, result, "duplicate", "k,n"+dropped.String())
	}
}
