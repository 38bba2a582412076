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
	mergeCount = "merge.count"
	mergeAge   = "merge.bin.age"
	mergeUUID  = "merge.uuid"
)

// A ReasonAttribute says why a bin was completed. NiFi has two, each with its own words.
type ReasonAttribute string

// The reason as a phrase, and as a code.
const (
	Phrase ReasonAttribute = "merge.completion.reason"
	Code   ReasonAttribute = "merge.reason"
)

// words are NiFi's, but for the last two.
func (r reason) words(a ReasonAttribute) string {
	both := [...]struct{ phrase, code string }{
		full:       {"Bin is full", "MAX_ENTRIES_THRESHOLD_REACHED"},
		tooLarge:   {"Bin is full", "MAX_BYTES_THRESHOLD_REACHED"},
		fullEnough: {"Bin is full enough", "MIN_THRESHOLDS_REACHED"},
		tooOld:     {"Bin has reached Max Bin Age", "TIMEOUT"},
		tooMany:    {"Maximum number of bins has been exceeded", "BIN_MANAGER_FULL"},
		signalled:  {code: "BIN_TERMINATION_SIGNAL"},
		crowded:    {"Maximum number of waiting FlowFiles has been reached", "MAX_WAITING_REACHED"},
		ended:      {"End of input", "END_OF_INPUT"},
	}[r]
	if a == Code {
		return both.code
	}
	return both.phrase
}

// Attributes are what Label writes, for a Spec's Writes.
func Attributes(why ReasonAttribute) []processors.Attribute {
	return []processors.Attribute{
		{Name: mergeCount, Doc: "The number of FlowFiles that were merged."},
		{Name: mergeAge, Doc: "How long the bin was open, in milliseconds."},
		{Name: string(why), Doc: "Why the bin was completed."},
		{Name: mergeUUID, Doc: "On each original, the UUID of the merged FlowFile."},
	}
}

// Label gives the merge attributes to the bin's Files, and to the FlowFile that was created from them.
func (b *Bin[N]) Label(merged *flowfile.FlowFile, why ReasonAttribute) {
	merged.Set(mergeCount, strconv.Itoa(len(b.Files)))
	merged.Set(mergeAge, strconv.FormatInt(time.Since(b.opened).Milliseconds(), 10))
	merged.Set(string(why), b.reason.words(why))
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
