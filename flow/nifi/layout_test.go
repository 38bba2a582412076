package nifi

import (
	"image"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/nifi/internal/export"
)

func drawnAt(corners ...export.Point) *export.Group {
	g := &export.Group{}
	for _, corner := range corners {
		g.Processors = append(g.Processors, &export.Component{Item: export.Item{Position: &corner}})
	}
	return g
}

func TestOnlyNodesThatOverlapAreMoved(t *testing.T) {
	g := drawnAt(export.Point{}, export.Point{X: 10, Y: 10}, export.Point{X: 10, Y: 10}, export.Point{X: 352})
	s := newSheet(g, 1)
	for i, want := range []flow.Point{{X: 21, Y: 11}, {X: 29, Y: 141}, {X: 29, Y: 271}, {X: 302, Y: 11}} {
		if got := s.place(g.Processors[i].Position, processorBox); *got != want {
			t.Errorf("node %d is at %v, want %v", i, *got, want)
		}
	}
	if g = drawnAt(export.Point{}, export.Point{}); newSheet(g, 1).place(g.Processors[0].Position, processorBox) != nil {
		t.Error("nodes that all lie in one spot are not left to the layout")
	}
}

func TestALabelsTextStaysReadable(t *testing.T) {
	s := newSheet(drawnAt(export.Point{Y: 1030}), 1)
	for name, c := range map[string]struct {
		text     string
		y        float64
		fontSize int
		size     image.Point
	}{
		"fits":         {"Title", 0, 24, image.Pt(320, 80)},
		"widens":       {strings.Repeat("w", 25), 0, 24, image.Pt(357, 80)},
		"wide letters": {strings.Repeat("字", 13), 0, 24, image.Pt(370, 80)},
		"shrinks":      {strings.Repeat("word ", 11), 0, 18, image.Pt(320, 80)},
		"grows":        {strings.Repeat("line\n", 10), 0, 15, image.Pt(320, 207)},
		"above a node": {"Title", 1000, 17, image.Pt(320, 80)},
	} {
		l := s.label(&export.Label{Item: export.Item{Position: &export.Point{Y: c.y}}, Text: c.text, FontSize: 24, Size: export.Point{X: 400, Y: 100}})
		if l.FontSize != c.fontSize || image.Point(*l.Size) != c.size {
			t.Errorf("%s: got letters of %d in %v", name, l.FontSize, *l.Size)
		}
	}
}

func TestALabelKeepsItsStyleInEveryFormat(t *testing.T) {
	for _, text := range []string{
		`{"flowContents": {"labels": [{"label": "a", "style": {"font-size": "18px", "background-color": "#0f0"}}]}}`,
		`<template><snippet><labels><label>a</label><style><entry><key>font-size</key><value>18px</value></entry>
			<entry><key>background-color</key><value>#0f0</value></entry></style></labels></snippet></template>`,
		`<flowController><rootGroup><label><value>a</value><styles><style name="font-size">18px</style>
			<style name="background-color">#0f0</style></styles></label></rootGroup></flowController>`,
	} {
		source, err := export.Read([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if l := source.Root.Labels[0]; l.FontSize != 18 || l.Color != "#0f0" {
			t.Errorf("%.20s gave %+v", text, l)
		}
	}
}
