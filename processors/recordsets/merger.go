package recordsets

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/bins"
)

// A merger is the part of MergeRecord that knows records.
type merger struct {
	io                     processors.RecordIO
	keepUnique, defragment bool
}

func (m merger) Inspect(s processors.Session, f *flowfile.FlowFile) (facts bins.Facts[*survey], err error) {
	own, count, err := inspect(m.io, s, f)
	if err != nil {
		return facts, err
	}
	facts = bins.Facts[*survey]{Group: own.key + own.columns(), Count: count, Note: newSurvey()}
	if facts.Note.add(own); m.io.Writer == nil {
		return facts, nil
	}
	// The writer's schema can depend on attributes.
	_, written, err := m.io.Writer.Format(f)
	if written != nil {
		facts.Group += fingerprint(written)
	}
	return facts, err
}

func (merger) Join(bin, added *survey) *survey {
	bin.add(added.members[0])
	return bin
}

func (merger) Fail(s processors.Session, f *flowfile.FlowFile, reason error) {
	f.Set("record.error.message", reason.Error())
	s.Fail(f, reason)
}

func isDataError(ctx context.Context, err error) bool {
	_, isMachines := errors.AsType[*fs.PathError](err)
	return err != nil && !isMachines && ctx.Err() == nil
}

func (m merger) Merge(ctx context.Context, s processors.Session, b *bins.Bin[*survey]) error {
	result, err := m.write(ctx, s, b.Files, b.Note)
	if isDataError(ctx, err) {
		result, err = m.writeRest(ctx, s, b, err)
	}
	if isDataError(ctx, err) {
		for _, f := range b.Files {
			m.Fail(s, f, err)
		}
		return nil
	} else if err != nil {
		return err
	}
	if maxBad(m.io) > 0 && (b.Note == nil || b.Note.hasBad) {
		if err := m.failBadRecords(ctx, s, b.Files, result); err != nil {
			return err
		}
	}
	b.Label(result, bins.Phrase)
	for _, f := range b.Files {
		if s.Wants(original) {
			s.Transfer(f, original)
		} else {
			s.Drop(f)
		}
	}
	s.Transfer(result, merged)
	return nil
}

// writeRest fails each FlowFile that cannot even be written alone, takes it out of the bin, and tries the others again.
func (m merger) writeRest(ctx context.Context, s processors.Session, b *bins.Bin[*survey], reason error) (*flowfile.FlowFile, error) {
	var rest, bad []*flowfile.FlowFile
	for _, f := range b.Files {
		switch _, err := m.write(ctx, s, []*flowfile.FlowFile{f}, nil); {
		case err == nil:
			rest = append(rest, f)
		case !isDataError(ctx, err):
			return nil, err
		default:
			if bad = append(bad, f); len(bad) == 1 {
				reason = err
			}
			m.Fail(s, f, err)
		}
	}
	switch b.Files = rest; {
	case bad == nil:
		return nil, fmt.Errorf("the FlowFiles of its bin cannot be written as one: %w", reason)
	case m.defragment || rest == nil:
		return nil, fmt.Errorf("another fragment of its set failed, with %s %s: %w", bins.FragmentIndex, bad[0].Get(bins.FragmentIndex), reason)
	}
	return m.write(ctx, s, rest, nil)
}

// write returns a new FlowFile with the records of files, which stays dropped unless it is transferred.
// It surveys them first if that has not been done.
func (m merger) write(ctx context.Context, s processors.Session, files []*flowfile.FlowFile, v *survey) (*flowfile.FlowFile, error) {
	if v == nil {
		v = newSurvey()
		for _, f := range files {
			own, _, err := inspect(m.io, s, f)
			if err != nil {
				return nil, err
			}
			v.add(own)
		}
	}
	schema, err := v.schema()
	if err != nil {
		return nil, err
	}
	result := s.Create(files...)
	defer s.Drop(result)
	if m.keepUnique {
		bins.AddUnique(result, files)
	}
	io := m.io
	io.Reader = chain{io: m.io, session: s, files: files, members: v.members, schema: schema}
	job := &jobSession{Session: s, next: result}
	err = copyRecords(io, processors.Success).Process(ctx, job)
	return result, errors.Join(err, job.failure)
}

func copyRecords(io processors.RecordIO, relationship string) processors.Processor {
	return processors.EachRecordSet(io, func(_ context.Context, j *processors.RecordJob) error {
		return record.Each(j.In, j.Output(relationship, j.In.Schema()).Write)
	})
}

// A jobSession lets a record job fill one new FlowFile, and leaves that one's fate to the caller.
type jobSession struct {
	processors.Session
	next    *flowfile.FlowFile
	failure error
}

func (s *jobSession) Next() (f *flowfile.FlowFile) {
	f, s.next = s.next, nil
	return f
}

func (*jobSession) Wants(string) bool                         { return true }
func (*jobSession) Transfer(*flowfile.FlowFile, string)       {}
func (s *jobSession) Fail(_ *flowfile.FlowFile, reason error) { s.failure = reason }
