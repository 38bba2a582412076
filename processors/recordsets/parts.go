// Package recordsets has the processors that cut the records of a FlowFile into
// several, and that join several into one. It imports only layers 0 to 3.
package recordsets

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/bins"
	"github.com/weirflow/weir/processors/internal/splitting"
)

const (
	category = "Records"
	original = "original"

	// maxParts bounds the memory of a commit, which holds all partitions of an input. Any set of parts can be merged again.
	maxParts = bins.MaxWaiting
)

func partAttributes() []processors.Attribute {
	return append(processors.RecordAttributes(), splitting.Attributes(0)...)
}

func tooManyParts(advice string) error {
	return fmt.Errorf("it would make more than %s FlowFiles; %s", humanize.Comma(maxParts), advice)
}

// number marks all the parts of a job as the fragments of its input.
func number(j *processors.RecordJob, parts []*processors.RecordOutput) {
	id, count, filename := uuid.NewString(), strconv.Itoa(len(parts)), j.FlowFile.Get(flowfile.Filename)
	for i, part := range parts {
		part.Attributes = part.Attributes.With(bins.FragmentID, id).With(bins.FragmentCount, count).
			With(bins.FragmentIndex, strconv.Itoa(i)).With(splitting.OriginalFilename, filename)
	}
	j.FlowFile.Set(bins.FragmentID, id)
	j.FlowFile.Set(bins.FragmentCount, count)
}
