package nifi

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"
	"unicode"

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
	funnelBox    = box{export.Point{X: 61, Y: 61}, export.Point{X: 48, Y: 48}, export.Point{X: 40, Y: 40}}
)

// A sheet carries one group's drawing over. Each node keeps its centre, so lines keep their course.
type sheet struct {
	scale float64
	isOld bool
	// isUnplaced is for a flow that a program wrote, with everything in one spot.
	isUnplaced bool
	// nodes are where Weir draws them, from the top down.
	nodes []image.Rectangle
	// notes are the labels, at the sizes that they had.
	notes []image.Rectangle
	// lowered says how far a node has moved to get out from under another, by its position in the file.
	lowered map[*export.Point]int
}

type drawn struct {
	corner *export.Point
	box    box
}

func drawnIn(g *export.Group) (list []drawn) {
	for _, kind := range []struct {
		components []*export.Component
		box        box
	}{{g.Processors, processorBox}, {g.InputPorts, portBox}, {g.OutputPorts, portBox}, {g.Funnels, funnelBox}} {
		for _, c := range kind.components {
			list = append(list, drawn{c.Position, kind.box})
		}
	}
	for _, child := range g.Groups {
		list = append(list, drawn{child.Position, groupBox})
	}
	for _, remote := range g.Remotes {
		list = append(list, drawn{remote.Position, groupBox})
	}
	return list
}

func newSheet(g *export.Group, generation int) sheet {
	s := sheet{scale: 0.8, isOld: generation == 0, lowered: map[*export.Point]int{}}
	if s.isOld {
		s.scale = 1
	}
	all := drawnIn(g)
	count := len(all)
	all = slices.DeleteFunc(all, func(d drawn) bool { return d.corner == nil })
	s.isUnplaced = count > 1 && !slices.ContainsFunc(all, func(d drawn) bool { return *d.corner != *all[0].corner })
	// Comparing each node with each would take too long in a group that nobody can have drawn by hand.
	const mostSeparated = 2000
	if !s.isUnplaced && len(all)+len(g.Labels) <= mostSeparated {
		s.separate(all)
		for _, l := range g.Labels {
			s.notes = append(s.notes, s.frame(l))
		}
	}
	return s
}

// separate moves a node that lies on another below it, with room for a connection's label in between.
func (s *sheet) separate(all []drawn) {
	const gap = 50
	slices.SortStableFunc(all, func(a, b drawn) int { return cmp.Compare(s.area(a).Min.Y, s.area(b).Min.Y) })
	for _, d := range all {
		area := s.area(d)
		for _, other := range s.nodes {
			if area.Overlaps(other) {
				down := other.Max.Y + gap - area.Min.Y
				area, s.lowered[d.corner] = area.Add(image.Pt(0, down)), s.lowered[d.corner]+down
			}
		}
		at, _ := slices.BinarySearchFunc(s.nodes, area.Min.Y, func(r image.Rectangle, y int) int { return cmp.Compare(r.Min.Y, y) })
		s.nodes = slices.Insert(s.nodes, at, area)
	}
}

func (s sheet) point(p export.Point) flow.Point {
	return flow.Point{X: int(math.Round(p.X * s.scale)), Y: int(math.Round(p.Y * s.scale))}
}

func (s sheet) area(d drawn) image.Rectangle {
	size, weir := d.box.later, d.box.weir
	if s.isOld {
		size = d.box.old
	}
	at := s.point(export.Point{X: d.corner.X + (size.X-weir.X/s.scale)/2, Y: d.corner.Y + (size.Y-weir.Y/s.scale)/2})
	return image.Rect(0, 0, int(weir.X), int(weir.Y)).Add(image.Pt(at.X, at.Y+s.lowered[d.corner]))
}

func (s sheet) place(corner *export.Point, b box) *flow.Point {
	if corner == nil || s.isUnplaced {
		return nil
	}
	return new(flow.Point(s.area(drawn{corner, b}).Min))
}

func (s sheet) bends(points []export.Point) (list []flow.Point) {
	for i := 0; i < len(points) && !s.isUnplaced; i++ {
		list = append(list, s.point(points[i]))
	}
	return list
}

// labels returns a group's labels without their ids. The large ones come first, so that those which lie on them are drawn later.
func (s sheet) labels(all []*export.Label) (list []flow.Label) {
	for _, l := range slices.SortedStableFunc(slices.Values(all), func(a, b *export.Label) int { return cmp.Compare(b.Size.X*b.Size.Y, a.Size.X*a.Size.Y) }) {
		list = append(list, s.label(l))
	}
	return list
}

func (s sheet) frame(l *export.Label) image.Rectangle {
	const unsized, leastWidth = 150, 60
	corner, size := image.Point(s.point(*cmp.Or(l.Position, &export.Point{}))), s.point(l.Size)
	if size.X <= 0 {
		size.X = unsized
	}
	return image.Rect(0, 0, max(size.X, leastWidth), max(size.Y, 1)).Add(corner)
}

// label takes the largest letters, up to those that it had, with which its text is neither cut off nor covered by a node.
// Where even the smallest are cut off, it grows downward.
func (s sheet) label(l *export.Label) flow.Label {
	const nifiFont, leastFont, mostFont, nifiColor = 12, 10, 200, "#fff7d7"
	given := s.frame(l)
	out := flow.Label{Text: l.Text, FontSize: max(leastFont, min(cmp.Or(l.FontSize, nifiFont), mostFont))}
	if flow.IsColor(l.Color) && !strings.EqualFold(l.Color, nifiColor) {
		out.Color = l.Color
	}
	if l.Position != nil {
		out.Position = new(flow.Point(given.Min))
	}
	least := max(leastFont, int(float64(out.FontSize)*s.scale*0.8))
	for ; ; out.FontSize = max(least, out.FontSize-1-out.FontSize/30) {
		width := s.widened(given, textArea(l.Text, out.FontSize, math.MaxInt32).Dx())
		text := textArea(l.Text, out.FontSize, width)
		if text.Dy() <= given.Dy() && !slices.ContainsFunc(s.nodes, text.Add(given.Min).Overlaps) || out.FontSize == least {
			out.Size = &flow.Point{X: width, Y: max(given.Dy(), text.Dy())}
			return out
		}
	}
}

// widened lets a label keep its author's line breaks, if that takes only a little more width and nothing lies there.
func (s sheet) widened(label image.Rectangle, wanted int) int {
	strip := image.Rect(label.Max.X, label.Min.Y, label.Min.X+wanted, label.Max.Y)
	if wanted <= label.Dx() || wanted > label.Dx()*3/2 || slices.ContainsFunc(s.nodes, strip.Overlaps) ||
		slices.ContainsFunc(s.notes, func(other image.Rectangle) bool { return strip.Overlaps(other) && !strip.In(other) }) {
		return label.Dx()
	}
	return wanted
}

// lettersIn returns a word's width in ordinary letters.
func lettersIn(word string) int {
	quarters := 0
	for _, r := range word {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul), r == '\t':
			quarters += 8
		case unicode.IsUpper(r), unicode.IsDigit(r), unicode.IsSymbol(r):
			quarters += 5
		default:
			quarters += 4
		}
	}
	return (quarters + 2) / 4
}

// textArea guesses how much of a label a text fills, in the widest of the usual fonts.
func textArea(text string, fontSize, width int) image.Rectangle {
	const letterWidth, lineHeight, across, down = 0.56, 1.3, 20, 12
	letter := letterWidth * float64(fontSize)
	perLine, lines, longest := max(1, int(float64(width-across)/letter)), 0, 0
	for line := range strings.Lines(strings.TrimRight(text, " \t\r\n")) {
		lines++
		used := 0
		for word := range strings.SplitSeq(strings.TrimRight(line, " \r\n"), " ") {
			n := lettersIn(word)
			if used > 0 && used+n > perLine {
				lines, used = lines+1, 0
			}
			for used += n; used > perLine; used -= perLine {
				lines, longest = lines+1, perLine
			}
			longest, used = max(longest, used), used+1
		}
	}
	return image.Rect(0, 0, int(math.Ceil(float64(longest)*letter+0.5))+across, int(math.Ceil(float64(max(lines, 1)*fontSize)*lineHeight))+down)
}
