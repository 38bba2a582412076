package recordsets_test

import (
	"slices"
	"testing"

	"github.com/weirflow/weir/processors"
)

func TestMergeFailsOnlyTheBadRecords(t *testing.T) {
	const reader = "recordReader: {type: CSVReader, properties: {onBadRecord: fail-record, maxBadRecords: 2}}"
	inputs := []string{"n\n1\n2,x\n", "n\n3\n", "n\n4,y\n5,z\n6\n"}
	for name, c := range map[string]struct {
		properties string
		hopeless   []string
	}{
		"bins":      {hopeless: []string{"n\n7\n1,a\n2,b\n3,c\n", "n\n8,b\n"}},
		"fragments": {properties: ", mergeStrategy: Defragment"},
	} {
		result := merge(t, reader+c.properties, asFragments(named("a.csv", slices.Concat(inputs, c.hopeless)...))...)
		var failed []string
		for _, f := range result.Files[processors.Failure] {
			failed = append(failed, f.Content)
		}
		slices.Sort(failed)
		if want := slices.Concat([]string{"n\n2,x\n", "n\n4,y\n5,z\n"}, c.hopeless); !slices.Equal(failed, want) {
			t.Errorf("%s: failure has %q, want %q", name, failed, want)
		}
		if got := result.One(t, "merged"); got.Content != "n\n1\n3\n6\n" || got.Attributes["record.bad.count"] != "3" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
