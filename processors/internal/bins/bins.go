// Package bins gathers FlowFiles until they are ready to be merged. It knows
// nothing of their content. It imports only layers 0 to 3.
//
// The bins live in memory and their FlowFiles in the queue, so after a crash, a
// stop or an edit they are simply filled again.
package bins

import (
	"container/list"
	"context"
	"errors"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

const (
	// MaxWaiting bounds the FlowFiles in all bins of a processor.
	MaxWaiting = 1_000_000
	// linger is how long a bin that has its minimum waits for more, so that a burst of input ends up together.
	linger = 250 * time.Millisecond
)

// A reason says why a bin was completed.
type reason uint8

const (
	notYet reason = iota
	full
	tooLarge
	fullEnough
	tooOld
	tooMany
	signalled
	crowded
	ended
)

// Rules say which FlowFiles share a bin, and when it is complete.
type Rules struct {
	// Defragment bins by the fragment attributes. Of the rest, only MaxAge and MaxBins then apply.
	Defragment bool
	// Correlation names an attribute that the FlowFiles of a bin agree on, if set.
	Correlation string
	// A bin is full once it has both minimums and either maximum. MaxSize and MaxAge are no limit if 0.
	MinCount, MaxCount int64
	MinSize, MaxSize   int64
	MaxAge             time.Duration
	MaxBins            int
	// Strict makes a bin full at either maximum alone, and lets none grow past MaxSize unless it has
	// only one FlowFile. It also refuses a fragment without an index.
	Strict bool
}

// Check blames a maximum that is below its minimum. It takes the keys of their properties.
func (r Rules) Check(minCount, maxCount, minSize, maxSize string) (err error) {
	if !r.Defragment && r.MaxCount < r.MinCount {
		err = processors.Invalid(maxCount, "%d is less than %s; raise it to %d or more", r.MaxCount, minCount, r.MinCount)
	}
	if !r.Defragment && r.MaxSize > 0 && r.MaxSize < r.MinSize {
		err = errors.Join(err, processors.Invalid(maxSize, "it is less than %s", minSize))
	}
	return err
}

// Facts are what binning needs to know of a FlowFile's content.
type Facts[N any] struct {
	// Group is the same for FlowFiles that can be merged.
	Group string
	// Count is how much it adds towards MinCount and MaxCount.
	Count int64
	// Starts completes the bin that it would have joined, and Ends the one that it joins.
	Starts, Ends bool
	// Note is the Merger's own.
	Note N
}

// A Merger handles the content. N is what it notes about some FlowFiles.
type Merger[N any] interface {
	// Inspect is called once for each FlowFile but a fragment. An error fails that FlowFile
	// alone, but an *fs.PathError, which is the machine's fault, rolls the session back.
	Inspect(s processors.Session, f *flowfile.FlowFile) (Facts[N], error)
	// Join adds the note of one more FlowFile to that of a bin.
	Join(bin, added N) N
	// Merge accounts for the FlowFiles of a complete bin. An error rolls the session back.
	Merge(ctx context.Context, s processors.Session, b *Bin[N]) error
	// Fail sends a FlowFile to failure.
	Fail(s processors.Session, f *flowfile.FlowFile, reason error)
}

// A Bin is some FlowFiles that belong together.
type Bin[N any] struct {
	// Files are in the order of their arrival, or of fragment.index.
	Files []*flowfile.FlowFile
	// Note joins those of all Files. For fragments it is the zero value.
	Note N

	key         key
	count, size int64
	// ripe is when it reached its minimum, or zero.
	opened, ripe time.Time
	fragments    fragments
	reason       reason
	// Its places in the packer's lists.
	inAge, inRipeness *list.Element
}

type key struct {
	group, correlation string
	// correlated tells an empty attribute from none.
	correlated bool
}

// Placement says what bins need of a cluster, where each node fills its own. correlation is an attribute's name, or empty.
func Placement(defragment bool, correlation string) processors.Placement {
	switch {
	case defragment:
		return processors.Placement{Need: processors.RelatedMeet, Key: FragmentID, Harm: "the fragments of a set wait for each other on different nodes"}
	case correlation != "":
		return processors.Placement{Need: processors.RelatedMeet, Key: correlation, Harm: "FlowFiles with the same " + correlation + " are merged apart, on each node"}
	}
	return processors.Placement{}
}
