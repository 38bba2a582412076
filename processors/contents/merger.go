package contents

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/bins"
	"github.com/weirflow/weir/processors/internal/splitting"
)

// A merger is the part of MergeContent that handles one FlowFile or one bin.
type merger struct{ *mergeConfig }

type noNote = struct{}

func (m merger) Inspect(_ processors.Session, f *flowfile.FlowFile) (bins.Facts[noNote], error) {
	facts := bins.Facts[noNote]{Count: 1}
	name, err := m.Correlation.Eval(f)
	if err != nil {
		return facts, fmt.Errorf("correlationAttributeName: %w", err)
	}
	if value, isSet := f.Attributes.Lookup(name); isSet {
		facts.Group = "=" + value
	}
	verdict, err := m.Termination.Eval(f)
	if err != nil {
		return facts, fmt.Errorf("binTerminationCheck: %w", err)
	}
	if strings.EqualFold(strings.TrimSpace(verdict), "true") {
		facts.Starts, facts.Ends = m.Insertion != "Last in Bin", m.Insertion != "First in New Bin"
	}
	return facts, nil
}

func (merger) Join(_, _ noNote) noNote { return noNote{} }

func (merger) Fail(s processors.Session, f *flowfile.FlowFile, reason error) { s.Fail(f, reason) }

func (m merger) Merge(ctx context.Context, s processors.Session, b *bins.Bin[noNote]) error {
	result, inputs, err := m.merge(ctx, s, b.Files)
	if b.Files = inputs; result != nil {
		b.Label(result, bins.Code)
	}
	return err
}

// merge accounts for all files, and returns those that are in the result, which is nil if none is.
func (m merger) merge(ctx context.Context, s processors.Session, files []*flowfile.FlowFile) (*flowfile.FlowFile, []*flowfile.FlowFile, error) {
	for len(files) > 0 {
		result := s.Create(files...)
		taken, err := m.write(ctx, s, result, files)
		if _, isSetup := errors.AsType[setupError](err); isSetup || ctx.Err() != nil {
			return nil, nil, cmp.Or(ctx.Err(), err)
		} else if err != nil {
			for _, f := range taken {
				s.Fail(f, err)
			}
			taken = nil
		}
		if len(taken) == len(files) {
			m.describe(result, files)
			for _, f := range files {
				s.Transfer(f, original)
			}
			s.Transfer(result, merged)
			return result, files, nil
		}
		// A file that failed may have left a part of itself there.
		s.Drop(result)
		files = taken
	}
	return nil, nil, nil
}

// write fails each file that the format refuses, and returns the others. An error concerns all of those.
func (m merger) write(ctx context.Context, s processors.Session, result *flowfile.FlowFile, files []*flowfile.FlowFile) (taken []*flowfile.FlowFile, err error) {
	out := s.Write(result)
	bundle, err := m.newWriter(out, files[0])
	if err != nil {
		return files, err
	}
	var broken error
	for _, f := range files {
		err := read(s, f, func(content *bufio.Reader) error { return bundle.Add(f, content) })
		if err == nil {
			taken = append(taken, f)
			continue
		} else if ctx.Err() != nil {
			return nil, err
		}
		if s.Fail(f, err); m.Strategy == defragment && broken == nil {
			broken = fmt.Errorf("another fragment of its set failed, with %s %s: %w", bins.FragmentIndex, f.Get(bins.FragmentIndex), err)
		}
	}
	if len(taken) < len(files) {
		return taken, broken
	}
	return taken, errors.Join(bundle.Close(), out.Close())
}

func (m merger) describe(result *flowfile.FlowFile, files []*flowfile.FlowFile) {
	mimeType, extension := m.labels()
	mimeType = cmp.Or(mimeType, result.Get(flowfile.MIMEType), octetStream)
	if m.Attributes == "Keep All Unique Attributes" {
		bins.AddUnique(result, files)
	}
	name := files[0].Get(flowfile.Filename)
	if len(files) > 1 {
		name = cmp.Or(files[0].Get(splitting.OriginalFilename), strconv.FormatInt(time.Now().UnixNano(), 10))
	}
	result.Set(flowfile.Filename, name+extension)
	result.Set(flowfile.MIMEType, mimeType)
}
