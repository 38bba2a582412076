package bins

import (
	"container/list"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

// A Packer is the Processor that fills bins. Its type must be Serial.
type Packer[N any] struct {
	rules  Rules
	merger Merger[N]

	// open has several bins for a key only under Strict rules.
	open map[key][]*Bin[N]
	// byAge holds the open bins, and byRipeness those that have their minimum. In
	// both the first is the first to fall due, so no session looks at them all.
	byAge, byRipeness list.List
	waiting           int
}

// New returns a Packer.
func New[N any](rules Rules, merger Merger[N]) *Packer[N] {
	return &Packer[N]{rules: rules, merger: merger}
}

// Process implements processors.Processor.
func (p *Packer[N]) Process(ctx context.Context, s processors.Session) error {
	return p.run(ctx, s.(processors.Keeper), false)
}

// Flush implements processors.Flusher.
func (p *Packer[N]) Flush(ctx context.Context, s processors.Session) error {
	return p.run(ctx, s.(processors.Keeper), true)
}

// Close frees the bins, whose FlowFiles the engine has given back to their queue.
func (p *Packer[N]) Close() error {
	p.forget()
	return nil
}

func (p *Packer[N]) forget() {
	*p = Packer[N]{rules: p.rules, merger: p.merger, open: map[key][]*Bin[N]{}}
}

func (p *Packer[N]) run(ctx context.Context, s processors.Keeper, flush bool) error {
	if s.Kept() == 0 {
		p.forget()
	}
	dry := true
	for f := s.Next(); f != nil; f = s.Next() {
		if err := p.add(ctx, s, f); err != nil {
			return err
		}
		dry = false
	}
	for now := time.Now(); ; {
		b, why, due := p.next(now, dry, flush)
		if b == nil {
			s.Wake(due)
			return nil
		}
		if err := p.complete(ctx, s, b, why); err != nil {
			return err
		}
	}
}

// next returns a bin that must end now, or else when one may, or zero. dry says that no input is left.
func (p *Packer[N]) next(now time.Time, dry, flush bool) (b *Bin[N], why reason, due time.Time) {
	oldest, ripest := first[N](&p.byAge), first[N](&p.byRipeness)
	if oldest != nil && dry && flush {
		return oldest, ended, due
	}
	if oldest != nil && p.rules.MaxAge > 0 {
		if due = oldest.opened.Add(p.rules.MaxAge); !due.After(now) {
			return oldest, tooOld, due
		}
	}
	if ripest != nil {
		end := ripest.ripe.Add(linger)
		if dry && !end.After(now) {
			return ripest, fullEnough, end
		}
		if due.IsZero() || end.Before(due) {
			due = end
		}
	}
	return nil, notYet, due
}

func first[N any](bins *list.List) *Bin[N] {
	if bins.Len() == 0 {
		return nil
	}
	return bins.Front().Value.(*Bin[N])
}

func (p *Packer[N]) add(ctx context.Context, s processors.Keeper, f *flowfile.FlowFile) (err error) {
	var b *Bin[N]
	var facts Facts[N]
	if p.rules.Defragment {
		b = p.binFor(key{correlation: f.Get(FragmentID)}, f)
		err = b.fragments.admit(f, len(b.Files), p.rules.Strict)
	} else {
		facts, err = p.merger.Inspect(s, f)
	}
	if _, isMachines := errors.AsType[*fs.PathError](err); isMachines {
		return err
	} else if err != nil {
		p.merger.Fail(s, f, err)
		return ctx.Err()
	}
	if b == nil {
		if b, err = p.pack(ctx, s, f, facts); err != nil {
			return err
		}
	}
	s.Keep(f)
	b.Files, p.waiting = append(b.Files, f), p.waiting+1
	if b.inAge == nil {
		p.open[b.key], b.inAge = append(p.open[b.key], b), p.byAge.PushBack(b)
	}
	switch why := p.fullness(b); {
	case facts.Ends:
		return p.complete(ctx, s, b, signalled)
	case why != notYet:
		return p.complete(ctx, s, b, why)
	case p.byAge.Len() > p.rules.MaxBins:
		return p.complete(ctx, s, first[N](&p.byAge), tooMany)
	case p.waiting >= MaxWaiting:
		return p.complete(ctx, s, first[N](&p.byAge), crowded)
	}
	return nil
}

func (p *Packer[N]) fits(b *Bin[N], f *flowfile.FlowFile) bool {
	return !p.rules.Strict || p.rules.Defragment || p.rules.MaxSize == 0 || b.size+f.Content.Size <= p.rules.MaxSize
}

// binFor returns the oldest open bin of a key that has room for f, or a new one that is not open yet.
func (p *Packer[N]) binFor(k key, f *flowfile.FlowFile) *Bin[N] {
	for _, b := range p.open[k] {
		if p.fits(b, f) {
			return b
		}
	}
	return &Bin[N]{key: k, opened: time.Now()}
}

// makeWay completes the bins of a key that f must not overtake. One that only lacks room waits on for its minimum.
func (p *Packer[N]) makeWay(ctx context.Context, s processors.Keeper, k key, f *flowfile.FlowFile, starts bool) (err error) {
	for i := 0; i < len(p.open[k]) && err == nil; {
		switch b := p.open[k][i]; {
		case starts:
			err = p.complete(ctx, s, b, signalled)
		case b.inRipeness != nil && !p.fits(b, f):
			err = p.complete(ctx, s, b, tooLarge)
		default:
			i++
		}
	}
	return err
}

func (p *Packer[N]) pack(ctx context.Context, s processors.Keeper, f *flowfile.FlowFile, facts Facts[N]) (*Bin[N], error) {
	k := key{group: facts.Group}
	k.correlation, k.correlated = f.Attributes.Lookup(p.rules.Correlation)
	if err := p.makeWay(ctx, s, k, f, facts.Starts); err != nil {
		return nil, err
	}
	b := p.binFor(k, f)
	if b.Files != nil {
		facts.Note = p.merger.Join(b.Note, facts.Note)
	}
	b.Note, b.count, b.size = facts.Note, b.count+facts.Count, b.size+f.Content.Size
	if b.inRipeness == nil && b.count >= p.rules.MinCount && b.size >= p.rules.MinSize {
		b.ripe, b.inRipeness = time.Now(), p.byRipeness.PushBack(b)
	}
	return b, nil
}

func (p *Packer[N]) fullness(b *Bin[N]) reason {
	switch {
	case p.rules.Defragment && len(b.Files) == b.fragments.count:
		return full
	case p.rules.Defragment, b.inRipeness == nil && !p.rules.Strict:
	case p.rules.MaxSize > 0 && b.size >= p.rules.MaxSize:
		return tooLarge
	case b.count >= p.rules.MaxCount:
		return full
	}
	return notYet
}

func (p *Packer[N]) complete(ctx context.Context, s processors.Keeper, b *Bin[N], why reason) error {
	if p.open[b.key] = slices.DeleteFunc(p.open[b.key], func(other *Bin[N]) bool { return other == b }); len(p.open[b.key]) == 0 {
		delete(p.open, b.key)
	}
	if p.byAge.Remove(b.inAge); b.inRipeness != nil {
		p.byRipeness.Remove(b.inRipeness)
	}
	p.waiting, b.reason = p.waiting-len(b.Files), why
	s.Recall(b.Files...)
	if !p.rules.Defragment || why == full {
		b.fragments.sort(b.Files)
		return p.merger.Merge(ctx, s, b)
	}
	err := b.fragments.incomplete(b.Files, why)
	for _, f := range b.Files {
		p.merger.Fail(s, f, err)
	}
	return nil
}
