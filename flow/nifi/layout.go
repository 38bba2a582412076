package nifi

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
)

// A box is the size of something in NiFi 0, in later NiFi, and in Weir.
type box struct {
	old, later, weir export.Point
}

var (
	processorBox = box{export.Point{X: 310, Y: 100}, export.Point{X: 352, Y: 128}, export.Point{X: 240, Y: 80}}
	groupBox     = box{export.Point{X: 365, Y: 142}, export.Point{X: 384, Y: 176}, export.Point{X: 240, Y: 80}}
	portBox      = box{export.Point{X: 160, Y: 40}, export.Point{X: 240, Y: 48}, export.Point{X: 180, Y: 40}}
	funnelBox    = box{export.Point{X: 61, Y: 61}, export.Point{X: 48, Y: 48}, export.Point{X: 180, Y: 40}}
)

// A sheet carries one group's drawing over. Each node keeps its centre, so lines keep their course.
type sheet struct {
	scale float64
	isOld bool
	// isUnplaced is for a flow that a program wrote, with everything in one spot.
	isUnplaced bool
}

func newSheet(g *export.Group, generation int) sheet {
	s, spots, nodes := sheet{scale: 0.8, isOld: generation == 0}, map[export.Point]bool{}, 0
	if s.isOld {
		s.scale = 1
	}
	count := func(item export.Item) {
		if nodes++; item.Position != nil {
			spots[*item.Position] = true
		}
	}
	for _, c := range slices.Concat(g.Processors, g.InputPorts, g.OutputPorts, g.Funnels) {
		count(c.Item)
	}
	for _, child := range g.Groups {
		count(child.Item)
	}
	for _, remote := range g.Remotes {
		count(remote.Item)
	}
	s.isUnplaced = nodes > 1 && len(spots) <= 1
	return s
}

func (s sheet) point(p export.Point) flow.Point {
	return flow.Point{X: int(math.Round(p.X * s.scale)), Y: int(math.Round(p.Y * s.scale))}
}

func (s sheet) place(corner *export.Point, b box) *flow.Point {
	if corner == nil || s.isUnplaced {
		return nil
	}
	size := b.later
	if s.isOld {
		size = b.old
	}
	return new(s.point(export.Point{X: corner.X + (size.X-b.weir.X/s.scale)/2, Y: corner.Y + (size.Y-b.weir.Y/s.scale)/2}))
}

func (s sheet) bends(points []export.Point) (list []flow.Point) {
	for i := 0; i < len(points) && !s.isUnplaced; i++ {
		list = append(list, s.point(points[i]))
	}
	return list
}

// label is made taller where its text would be cut off.
func (s sheet) label(l *export.Label) (position, size *flow.Point) {
	const letterWidth, lineHeight, padding, leastWidth, unsized = 6.6, 19, 24, 80, 150
	if l.Position != nil {
		position = new(s.point(*l.Position))
	}
	size = new(s.point(l.Size))
	if size.X <= 0 {
		size.X = unsized
	}
	size.X = max(size.X, leastWidth)
	lines := 0.0
	for line := range strings.Lines(strings.TrimSpace(l.Text)) {
		lines += math.Ceil(float64(utf8.RuneCountInString(line)) * letterWidth / float64(size.X-padding))
	}
	size.Y = max(size.Y, int(max(lines, 1))*lineHeight+padding-4)
	return position, size
}
