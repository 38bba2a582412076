package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	// maxKeptInput is the largest FlowFile that is kept on disk for previews after it has passed.
	maxKeptInput = 64 << 20

	previewRecords = 10_000
	previewRows    = 50
	// previewMade is how many FlowFiles a source may make in a preview, and previewBytes how much it may write.
	previewMade  = 10_000
	previewBytes = 16 << 20
	previewTime  = 3 * time.Second
	// previewDepth is how many processors upstream a preview looks for its input.
	previewDepth = 8
)

// ErrNoInput is returned by Preview when no FlowFile has come near the processor.
var ErrNoInput = errors.New("no data has reached this processor yet")

// An Origin says where the input of a preview came from.
type Origin string

// The origins. Upstream is what the processors before this one would make of their own input.
const (
	Queued   Origin = "queued"
	Passed   Origin = "passed"
	Upstream Origin = "upstream"
	Given    Origin = "given"
)

// A Preview is what a processor would do with one FlowFile.
type Preview struct {
	Origin Origin
	Input  Sample
	// Outputs holds the first FlowFile for each relationship.
	Outputs map[string]Sample
	// Probe has the records, if the processor works on any.
	processors.Probe
}

// keepInput replaces the node's last input, whose hold it takes over. The caller holds the lock.
func (e *Engine) keepInput(n *node, f *flowfile.FlowFile) {
	if n.lastInput != nil {
		e.repo.Content().Release(n.lastInput.Content)
	}
	n.lastInput = f
}

// Preview runs a step of a plan that is not loaded on one FlowFile, and commits
// nothing. It is bounded in records and time. The input is content, unless that is
// nil; else a queued FlowFile, else the last that passed, else one from upstream.
// Only a pure processor can be previewed. With ErrInvalid, the input is still shown.
func (e *Engine) Preview(ctx context.Context, step *flow.Step, filename string, content io.Reader) (*Preview, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, previewTime, fmt.Errorf("the preview was stopped after %s", previewTime))
	defer cancel()
	p := &Preview{Origin: Given}
	var input flowfile.FlowFile
	var err error
	switch {
	case step.Type.Source:
	case content != nil:
		input, err = e.store(filename, content)
	default:
		input, err = e.findInput(ctx, step, p, previewDepth)
	}
	if err != nil {
		return nil, err
	}
	defer e.repo.Content().Release(input.Content)
	p.Input, p.Outputs = e.sampleOf(&input), map[string]Sample{}
	return p, e.try(ctx, step, input, &p.Probe, func(it *item) {
		if _, seen := p.Outputs[it.relationship]; !seen {
			p.Outputs[it.relationship] = e.sampleOf(&it.file)
		}
	})
}

// PreviewInput returns the FlowFile that Preview would take, for any processor. Its content cannot be read.
func (e *Engine) PreviewInput(ctx context.Context, step *flow.Step, filename string, content io.Reader) (*flowfile.FlowFile, error) {
	if step.Type.Source {
		return nil, ErrNoInput
	}
	idle := *step
	idle.Processor = nil
	p, err := e.Preview(ctx, &idle, filename, content)
	if p == nil {
		return nil, err
	}
	return &p.Input.FlowFile, nil
}

// findInput returns a FlowFile with a hold on its content.
func (e *Engine) findInput(ctx context.Context, step *flow.Step, p *Preview, depth int) (f flowfile.FlowFile, err error) {
	for _, l := range step.In {
		if f, found := e.repo.Queue(l.ID).Peek(time.Now()); found {
			p.Origin = Queued
			return f, nil
		}
	}
	e.mu.Lock()
	n := e.byID[step.Definition.ID]
	found := n != nil && n.lastInput != nil && e.repo.Content().Hold(n.lastInput.Content) == nil
	if found {
		f, p.Origin = *n.lastInput, Passed
	}
	e.mu.Unlock()
	for i := 0; i < len(step.In) && !found && depth > 0 && ctx.Err() == nil; i++ {
		if l := step.In[i]; !l.InLoop() && l.From.Type.Pure {
			f, found = e.outputFor(ctx, l, p, depth-1)
			p.Origin = Upstream
		}
	}
	if !found {
		return f, ErrNoInput
	}
	return f, nil
}

// outputFor tries the processor before a link, and returns the first FlowFile that would take the link.
func (e *Engine) outputFor(ctx context.Context, l *flow.Link, p *Preview, depth int) (f flowfile.FlowFile, found bool) {
	var input flowfile.FlowFile
	if !l.From.Type.Source {
		var err error
		if input, err = e.findInput(ctx, l.From, p, depth); err != nil {
			return f, false
		}
	}
	defer e.repo.Content().Release(input.Content)
	var probe processors.Probe
	// If it fails there is no output, and its own preview says why.
	_ = e.try(ctx, l.From, input, &probe, func(it *item) {
		if !found && slices.Contains(l.Relationships, it.relationship) {
			f, found = it.file, e.repo.Content().Hold(it.file.Content) == nil
		}
	})
	p.Partial = p.Partial || probe.Partial
	return f, found
}

// try runs one session on a node of its own, shows what it transferred to visit, and rolls it back.
func (e *Engine) try(ctx context.Context, step *flow.Step, input flowfile.FlowFile, probe *processors.Probe, visit func(*item)) error {
	if step.Processor == nil || !step.Type.Pure {
		return ErrInvalid
	}
	alone := *step
	alone.Terminated = map[string]bool{}
	for _, r := range step.Type.Relationships {
		alone.Terminated[r.Name] = true
	}
	s := e.newSession(&node{id: step.Definition.ID, log: slog.New(slog.DiscardHandler), wiring: &wiring{Step: &alone}}, time.Now())
	var tried processors.Session = &boundedSession{session: s}
	if !step.Type.Source {
		tried, s.first, s.limit = s, &repo.Entry{FlowFile: input}, 1
	}
	defer s.cancel()
	defer context.AfterFunc(ctx, s.cancel)()
	probe.MaxRecords, probe.MaxRows = previewRecords, previewRows

	err := guarded(func() error {
		if starter, ok := step.Processor.(processors.Starter); ok {
			if err := starter.Start(s.ctx); err != nil {
				return err
			}
		}
		if closer, ok := step.Processor.(io.Closer); ok {
			defer closer.Close()
		}
		return step.Processor.Process(probe.Context(s.ctx), tried)
	})
	s.closeStreams()
	defer s.releaseContent()
	if err = cmp.Or(context.Cause(ctx), s.spoiled(), err); err != nil {
		return err
	}
	for _, it := range s.items {
		if it.fate == transferred {
			visit(it)
		}
	}
	return nil
}

var errTooMuch = fmt.Errorf("a preview stops at %d FlowFiles or %d MB; try it with less", previewMade, previewBytes>>20)

// A boundedSession stops a source, which no input bounds, from making more than a preview needs.
type boundedSession struct {
	*session
	bytes atomic.Int64
}

func (s *boundedSession) refuse() error {
	defer s.cancel()
	return s.spoil(errTooMuch)
}

func (s *boundedSession) Create(parents ...*flowfile.FlowFile) *flowfile.FlowFile {
	if len(s.items) >= previewMade {
		_ = s.refuse()
	}
	return s.session.Create(parents...)
}

func (s *boundedSession) Write(f *flowfile.FlowFile) io.WriteCloser {
	return boundedWriter{s.session.Write(f), s}
}

type boundedWriter struct {
	io.WriteCloser
	session *boundedSession
}

func (w boundedWriter) Write(p []byte) (int, error) {
	if w.session.bytes.Add(int64(len(p))) > previewBytes {
		return 0, w.session.refuse()
	}
	return w.WriteCloser.Write(p)
}
