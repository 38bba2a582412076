package ui

import (
	"context"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
)

const (
	boxWidth, boxHeight = 188, 58
	laneWidth           = boxWidth + 20
	rowHeight           = boxHeight + 24
	graphMargin         = 24
)

// A box is an event in a drawn lineage, or stands for some that are left out.
type box struct {
	event      *repo.Event
	text, link string
	// node, unless empty, is the one on which link lies.
	node    string
	parents []*box
	row     int
	track   *track
}

// A track is the boxes of one FlowFile, which lie below each other in one lane.
type track struct {
	first, last *box
	// end is the last row in which it has a box, or a line down to one.
	end, lane int
}

type graph struct {
	boxes []*box
	// ends says for an event where its step sent the FlowFile.
	ends          map[uint64]string
	width, height int
}

func (b *box) x() int { return graphMargin + b.track.lane*laneWidth }
func (b *box) y() int { return graphMargin + b.row*rowHeight }

// address is "" for a link to a node that has left.
func (b *box) address(ctx context.Context) string {
	if b.node == "" {
		return b.link
	}
	return urlOn(ctx, b.node, b.link)
}

// otherSideOf stands for the steps on the far side of a crossing in one direction, and is nil for any other event.
func otherSideOf(e repo.Event, direction repo.EventType, text string) *box {
	node, isCrossing := cluster.OtherSide(e)
	if !isCrossing || e.Type != direction {
		return nil
	}
	return &box{text: text + " on " + node, node: node, link: searchURL("uuid", e.FlowFile.Get(flowfile.UUID))}
}

// lineTo leads straight down, and turns in the last gap.
func (b *box) lineTo(child *box) string {
	from, to, turn := b.x()+boxWidth/2, child.x()+boxWidth/2, child.y()-(rowHeight-boxHeight)
	return fmt.Sprintf("M%d %dV%dC%[1]d %[4]d %[5]d %[3]d %[5]d %[4]d", from, b.y()+boxHeight, turn, child.y(), to)
}

func layOut(l repo.Lineage, focus uint64) graph {
	var g graph
	l.Events, g.ends = condense(l, focus)
	var tracks []*track
	add := func(b *box, continues *box) *box {
		for _, parent := range b.parents {
			b.row = max(b.row, parent.row+1)
		}
		for _, parent := range b.parents {
			parent.track.end = max(parent.track.end, b.row-1)
		}
		if continues == nil {
			b.track = &track{first: b}
			tracks = append(tracks, b.track)
		} else {
			b.track = continues.track
		}
		b.track.last, b.track.end, g.boxes = b, max(b.track.end, b.row), append(g.boxes, b)
		return b
	}
	byID := map[uint64]*box{}
	for i := range l.Events {
		e := &l.Events[i]
		b, row := &box{event: e}, 0
		var continues *box
		for _, id := range e.Parents {
			if parent := byID[id]; parent != nil {
				b.parents, row = append(b.parents, parent), max(row, parent.row)
				if parent.track.last == parent && parent.event.FlowFile.Get(flowfile.UUID) == e.FlowFile.Get(flowfile.UUID) {
					continues = parent
				}
			}
		}
		if missing := len(e.Parents) - len(b.parents); missing > 0 {
			stub := &box{text: fmt.Sprintf("%s more", flowFiles(int64(missing))), link: lineageURL(e.ID), row: row}
			if len(b.parents) == 0 {
				stub.text = "Earlier steps"
			}
			b.parents = append(b.parents, add(stub, nil))
		}
		if earlier := otherSideOf(*e, repo.Receive, "Earlier steps"); earlier != nil {
			b.parents = append(b.parents, add(earlier, nil))
		}
		byID[e.ID] = add(b, continues)
	}
	for _, e := range l.Events {
		if later := otherSideOf(e, repo.Send, "Later steps"); later != nil {
			later.parents = []*box{byID[e.ID]}
			add(later, nil)
		}
		if l.HasMore[e.ID] {
			add(&box{text: "More came of this", link: searchURL("parent", fmt.Sprint(e.ID)), parents: []*box{byID[e.ID]}}, nil)
		}
	}
	g.spread(tracks)
	return g
}

// spread gives each track the first lane that is free, from its parent's on.
func (g *graph) spread(tracks []*track) {
	var lanes [][]*track
	for _, t := range tracks {
		if len(t.first.parents) > 0 {
			t.lane = t.first.parents[0].track.lane
		}
		overlaps := func(other *track) bool { return other.first.row <= t.end && t.first.row <= other.end }
		for t.lane < len(lanes) && slices.ContainsFunc(lanes[t.lane], overlaps) {
			t.lane++
		}
		if t.lane == len(lanes) {
			lanes = append(lanes, nil)
		}
		lanes[t.lane] = append(lanes[t.lane], t)
		g.width, g.height = max(g.width, t.last.x()+boxWidth+graphMargin), max(g.height, t.last.y()+boxHeight+graphMargin)
	}
}
