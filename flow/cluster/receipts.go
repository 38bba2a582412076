package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/weirflow/weir/flowfile/repo"
)

// keptSpans is more than the one that a lane can send again, since copies of a data folder share their lanes' ids.
const keptSpans = 4

// A stretch is the numbers above After and up to Last.
type stretch struct{ After, Last uint64 }

// A receipt says which entries of a span have arrived. It has more than one stretch only if NATS has lost a run.
type receipt struct {
	Span      string
	Stretches []stretch
}

// receipts are those of one lane, the latest first. They commit with the FlowFiles, so none is taken twice.
type receipts []receipt

func receiptsScope(address string) string { return scope + "/receipts/" + address }

func loadReceipts(r *repo.Repo, address, lane string) (list receipts, err error) {
	return list, load(r, receiptsScope(address), lane, &list)
}

func (list receipts) of(span string) receipt {
	if i := slices.IndexFunc(list, func(r receipt) bool { return r.Span == span }); i >= 0 {
		return list[i]
	}
	return receipt{Span: span}
}

// latest returns the highest number of the span that was last heard of.
func (list receipts) latest() uint64 {
	if len(list) == 0 {
		return 0
	}
	return list[0].highest()
}

func (r receipt) highest() uint64 {
	if len(r.Stretches) == 0 {
		return 0
	}
	return r.Stretches[len(r.Stretches)-1].Last
}

func (r receipt) covers(s stretch) bool {
	return slices.ContainsFunc(r.Stretches, func(had stretch) bool { return had.After <= s.After && s.Last <= had.Last })
}

func (list receipts) with(span string, added ...stretch) receipts {
	all := slices.Concat(list.of(span).Stretches, added)
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Compare(a.After, b.After) })
	merged := receipt{Span: span}
	for _, s := range all {
		if last := len(merged.Stretches) - 1; last >= 0 && s.After <= merged.Stretches[last].Last {
			merged.Stretches[last].Last = max(merged.Stretches[last].Last, s.Last)
		} else {
			merged.Stretches = append(merged.Stretches, s)
		}
	}
	others := slices.DeleteFunc(slices.Clone(list), func(r receipt) bool { return r.Span == span })
	return append(receipts{merged}, others[:min(len(others), keptSpans-1)]...)
}

// will is where a node that leaves puts the receipts of an address for its heir, by lane.
func (n *Node) will(address string) *register[map[string]receipts] {
	return newRegister[map[string]receipts](n.broker, "receipts."+address)
}

func (n *Node) bequeathReceipts(ctx context.Context, address string) error {
	stored, err := n.repo.States(receiptsScope(address))
	if err != nil || len(stored) == 0 {
		return err
	}
	return n.will(address).update(ctx, func(v *version[map[string]receipts]) error {
		if v.Value == nil {
			v.Value = map[string]receipts{}
		}
		for lane, text := range stored {
			var list receipts
			if err := json.Unmarshal(text, &list); err != nil {
				return err
			}
			v.Value[lane] = list.joined(v.Value[lane])
		}
		return nil
	})
}

// joined adds what others know, and keeps the list's own order.
func (list receipts) joined(others receipts) receipts {
	for _, r := range slices.Backward(list) {
		others = others.with(r.Span, r.Stretches...)
	}
	return others
}
