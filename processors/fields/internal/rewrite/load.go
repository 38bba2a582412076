package rewrite

import (
	"fmt"

	"github.com/weirflow/weir/flowfile/record"
)

const (
	// valueSize is about the memory of one record.Value.
	valueSize = 96
	// fullLoad is when results are written, and maxLoad holds the largest record that a reader gives.
	fullLoad = 16 << 20
	maxLoad  = fullLoad + 2*record.MaxRecordSize + 2*valueSize*record.MaxValues
)

// A load counts the memory that the pending results will need. Until they are
// converted they share their parts, so a few paths can make one far too large to write.
type load struct {
	bytes int
	// round counts how often it has been emptied.
	round int
	err   error
}

// take reports whether to go on.
func (l *load) take(bytes, depth int) bool {
	switch l.bytes += bytes; {
	case l.err != nil:
	case depth > record.MaxDepth+1:
		l.err = fmt.Errorf("the changed record nests values more than %d deep", record.MaxDepth)
	case l.bytes > maxLoad:
		l.err = fmt.Errorf("the changed record would need more than %d MB of memory", maxLoad>>20)
	}
	return l.err == nil
}

func (l *load) isFull() bool { return l.bytes >= fullLoad }

func (l *load) empty() { l.bytes, l.round = 0, l.round+1 }
