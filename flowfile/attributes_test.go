package flowfile_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirflow/weir/flowfile"
)

func TestAttributesAgreeWithAMapAndNeverChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var attributes flowfile.Attributes
	model := map[string]string{}
	for range 2000 {
		before, modelBefore := attributes, maps.Clone(model)
		name := string(rune('a' + random.IntN(12)))
		if value := string(rune('0' + random.IntN(3))); random.IntN(3) > 0 {
			attributes, model[name] = attributes.With(name, value), value
		} else {
			attributes = attributes.Without(name)
			delete(model, name)
		}
		if got := maps.Collect(before.All()); !maps.Equal(got, modelBefore) {
			t.Fatalf("an older copy changed to %v, from %v", got, modelBefore)
		}
		var order []string
		for name := range attributes.All() {
			order = append(order, name)
		}
		if !slices.Equal(order, slices.Sorted(maps.Keys(model))) || !attributes.Equal(flowfile.NewAttributes(maps.All(model))) {
			t.Fatalf("got %v, want %v", attributes, model)
		}
	}
}
