package bins

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

const (
	mergeCount  = "merge.count"
	mergeAge    = "merge.bin.age"
	mergeReason = "merge.completion.reason"
	mergeUUID   = "merge.uuid"
)

// Attributes are what Label writes, for a Spec's Writes.
func Attributes() []processors.Attribute {
	return []processors.Attribute{
		{Name: mergeCount, Doc: "The number of FlowFiles that were merged."},
		{Name: mergeAge, Doc: "How long the bin was open, in milliseconds."},
		{Name: mergeReason, Doc: "Why the bin was completed."},
		{Name: mergeUUID, Doc: "On each original, the UUID of the merged FlowFile."},
	}
}

// Label gives the merge attributes to the bin's Files, and to the FlowFile that was created from them.
func (b *Bin[N]) Label(merged *flowfile.FlowFile) {
	merged.Set(mergeCount, strconv.Itoa(len(b.Files)))
	merged.Set(mergeAge, strconv.FormatInt(time.Since(b.opened).Milliseconds(), 10))
	merged.Set(mergeReason, b.reason)
	for _, f := range b.Files {
		f.Set(mergeUUID, merged.Get(flowfile.UUID))
	}
}

// AddUnique gives merged every attribute on which files do not disagree.
func AddUnique(merged *flowfile.FlowFile, files []*flowfile.FlowFile) {
	values, disputed := map[string]string{}, map[string]bool{flowfile.UUID: true}
	for _, f := range files {
		for name, value := range f.Attributes.All() {
			if other, seen := values[name]; seen && other != value {
				disputed[name] = true
			}
			values[name] = value
		}
	}
	own := merged.Attributes
	merged.Attributes = flowfile.NewAttributes(func(yield func(string, string) bool) {
		own.All()(yield)
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if !disputed[name] && !yield(name, values[name]) {
				return
			}
		}
	})
}
