package recordsets

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

// A FlowFile may be read several times while it waits in a bin. So its bad
// records are only passed over then, and sent to failure when it has been merged.

// A tally counts the bad records of one pass.
type tally struct {
	count int
	first error
}

func maxBad(io processors.RecordIO) int {
	if sifting, ok := io.Reader.(processors.SiftingReader); ok {
		return sifting.MaxBadRecords()
	}
	return 0
}

// passOver has r go on after bad records, as far as the reader's settings allow.
func passOver(io processors.RecordIO, r record.Reader) *tally {
	t, most := &tally{}, maxBad(io)
	if sifter, ok := r.(record.Sifter); ok && most > 0 {
		sifter.Sift(func(bad *record.BadRecord) error {
			if t.count, t.first = t.count+1, cmp.Or(t.first, bad.Err); t.count > most {
				return fmt.Errorf("%w (there are more bad records than the reader's maxBadRecords, %d)", t.first, most)
			}
			return nil
		})
	}
	return t
}

// failBadRecords sends those of the merged files to failure, and counts them in result.
func (m merger) failBadRecords(ctx context.Context, s processors.Session, files []*flowfile.FlowFile, result *flowfile.FlowFile) error {
	job := &badRecordsSession{Session: s, rest: files}
	err := processors.EachRecordSet(m.io, func(context.Context, *processors.RecordJob) error { return nil }).Process(ctx, job)
	if job.count > 0 {
		result.Set("record.bad.count", strconv.Itoa(job.count))
	}
	return cmp.Or(err, job.err)
}

// A badRecordsSession offers FlowFiles that have been taken already. The caller decides their fate afterwards.
type badRecordsSession struct {
	processors.Session
	current *flowfile.FlowFile
	rest    []*flowfile.FlowFile
	count   int
	// err is why an input could not be read once more.
	err error
}

func (s *badRecordsSession) Next() (f *flowfile.FlowFile) {
	if len(s.rest) > 0 {
		f, s.rest = s.rest[0], s.rest[1:]
	}
	s.current = f
	return f
}

func (s *badRecordsSession) Fail(f *flowfile.FlowFile, reason error) {
	if f == s.current {
		s.err = reason
	}
	count, _ := strconv.Atoi(f.Get("record.count"))
	s.count += count
	s.Session.Fail(f, reason)
}
