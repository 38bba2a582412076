package ui

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// maxShown is how much of a text a page shows, which may come from the data.
const maxShown = 2000

// A Listing is a page of a queue.
type Listing struct {
	Place
	Reason      string
	Entries     []repo.Entry
	After, Next uint64
	// Outboxes are those of the connection that are worth a look.
	Outboxes []cluster.Outbox
}

func (l Listing) pageURL(after uint64) string {
	query := url.Values{}
	if l.Reason != "" {
		query.Set("reason", l.Reason)
	}
	if l.Outbox != "" {
		query.Set("outbox", l.Outbox)
	}
	if after > 0 {
		query.Set("after", fmt.Sprint(after))
	}
	return strings.TrimSuffix(l.whole().url()+"?"+query.Encode(), "?")
}

// Queued is the page of one FlowFile in a queue.
type Queued struct {
	Place

	Entry   repo.Entry
	Excerpt []engine.Line
}

// Failures is one processor's quarantine.
type Failures struct {
	Processor string
	Groups    []FailureGroup
	// Rest counts the FlowFiles in no group.
	Rest int64
	// Spread is empty outside a cluster.
	Spread Spread
}

// A FailureGroup has the place at which its first FlowFile failed. One that only other nodes have has no First.
type FailureGroup struct {
	engine.FailureGroup
	Excerpt []engine.Line
}

func (f Failures) place() Place { return Place{ID: f.Processor, IsQuarantine: true} }

// Across turns this node's failures into the cluster's, which is what their buttons act on. others are those of the other nodes.
func (f Failures) Across(o cluster.Overview, others []cluster.Failures) Failures {
	f.Spread, f.Groups, f.Rest = Spread{Place: f.place(), Cluster: o}, slices.Clone(f.Groups), 0
	for _, g := range f.Groups {
		f.Spread.Failures = append(f.Spread.Failures, cluster.Failures{Node: o.Node, Processor: f.Processor, Reason: g.Reason, Count: g.Count})
	}
	for _, other := range others {
		if other.Processor != f.Processor {
			continue
		}
		at := slices.IndexFunc(f.Groups, func(g FailureGroup) bool { return g.Reason == other.Reason })
		if at < 0 {
			at, f.Groups = len(f.Groups), append(f.Groups, FailureGroup{FailureGroup: engine.FailureGroup{Reason: other.Reason}})
		}
		f.Groups[at].Count += other.Count
		f.Groups[at].Bytes += other.Bytes
		f.Spread.Failures = append(f.Spread.Failures, other)
	}
	slices.SortStableFunc(f.Groups, func(a, b FailureGroup) int { return cmp.Compare(b.Count, a.Count) })
	var total int64
	for _, h := range f.Spread.holdings() {
		total += h.count
	}
	f.Rest = max(total-f.count(), 0)
	return f
}

// SpreadOf selects the FlowFiles that failed for one reason.
func (f Failures) SpreadOf(reason string) Spread {
	f.Spread.Reason = reason
	return f.Spread
}

func (f Failures) count() int64 {
	count := f.Rest
	for _, g := range f.Groups {
		count += g.Count
	}
	return count
}

func flowFiles(n int64) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), "FlowFile", "")
}

func sizeOf(f flowfile.FlowFile) string { return processors.Size(f.Content.Size).String() }

func filenameOf(f flowfile.FlowFile) string { return clip(f.Get(flowfile.Filename), 200) }

func clip(text string, characters int) string {
	for at := range text {
		if characters--; characters < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// An attributeRow has an attribute before and after a step. Each is nil where it is not set.
type attributeRow struct {
	name          string
	before, after *string
}

func (r attributeRow) isChanged() bool {
	return r.before == nil || r.after == nil || *r.before != *r.after
}

func compareAttributes(before, after flowfile.Attributes) (rows []attributeRow) {
	names := maps.Collect(before.All())
	maps.Insert(names, after.All())
	lookup := func(a flowfile.Attributes, name string) *string {
		if value, isSet := a.Lookup(name); isSet {
			return &value
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		rows = append(rows, attributeRow{name, lookup(before, name), lookup(after, name)})
	}
	return rows
}
