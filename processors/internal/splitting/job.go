package splitting

import (
	"io"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

// A Job takes the parts of one FlowFile: Write the content of each, and then End it.
// After an error every call fails, and the splitter reports it whatever Cut returns.
type Job struct {
	Session processors.Session
	// FlowFile is the input. The splitter accounts for it. An attribute set on it lasts only if Cut fails.
	FlowFile *flowfile.FlowFile
	// Inherited starts as the input's attributes, and Shared are more for every part. Both may be set until Cut returns.
	Inherited, Shared flowfile.Attributes

	// skip is how many parts were sent before a restart.
	skip      int
	isPreview bool
	stopped   func() error

	count int
	shape uint64
	parts []part
	spool *spoolWriter
	err   error
	// These describe the part in hand. file and content are set if it belongs to this session's run.
	size    int64
	file    *flowfile.FlowFile
	content io.WriteCloser
}

// Count returns the number of parts that have been ended.
func (j *Job) Count() int { return j.count }

// Again reports whether some parts were sent before, and with them whatever else Cut made in its session.
func (j *Job) Again() bool { return j.skip > 0 }

// destination returns where the part in hand goes.
func (j *Job) destination() io.Writer {
	switch {
	case j.err != nil, j.count < j.skip:
	case j.count < j.skip+runLength:
		if j.file == nil {
			j.file = j.Session.Create(j.FlowFile)
			j.content = j.Session.Write(j.file)
		}
		return j.content
	case j.spool != nil:
		return j.spool
	case !j.isPreview:
		if j.spool, j.err = newSpool(spoolPath(j.Session, j.FlowFile)); j.err == nil {
			return j.spool
		}
	}
	return io.Discard
}

// Write adds to the content of the part in hand. What is written after the last End is discarded.
func (j *Job) Write(p []byte) (n int, err error) {
	if w := j.destination(); j.err == nil {
		n, j.err = w.Write(p)
		j.size += int64(n)
	}
	return n, j.err
}

// End completes a part, which may be empty. It has the attributes Inherited, then the
// fragment attributes, then Shared and then own, each taking the place of those before.
func (j *Job) End(own flowfile.Attributes) error {
	switch j.destination(); {
	case j.err != nil:
		return j.err
	case j.file != nil:
		j.err = j.content.Close()
		j.parts, j.file, j.content = append(j.parts, part{j.file, own}), nil, nil
	case j.spool != nil:
		j.err = j.spool.end(own)
	}
	const fnvPrime = 1099511628211
	j.count, j.shape, j.size = j.count+1, (j.shape^uint64(j.size+1))*fnvPrime, 0 //nolint:gosec // A size is not negative.
	if j.err == nil && j.count%runLength == 0 {
		j.err = j.stopped()
	}
	return j.err
}

// Add is Write and End, for a part that is in memory.
func (j *Job) Add(content []byte, own flowfile.Attributes) error {
	if _, err := j.Write(content); err != nil {
		return err
	}
	return j.End(own)
}

// Reset discards all parts, to start again.
func (j *Job) Reset() {
	j.dropUnfinished()
	for _, p := range j.parts {
		j.Session.Drop(p.file)
	}
	if j.spool != nil {
		j.spool.discard()
	}
	j.count, j.shape, j.size, j.parts, j.spool = 0, 0, 0, nil, nil
}

func (j *Job) dropUnfinished() {
	if j.file != nil {
		j.Session.Drop(j.file)
		j.file, j.content = nil, nil
	}
}
