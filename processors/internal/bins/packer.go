package bins

import (
	"container/list"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

// A Packer is the Processor that fills bins. Its type must be Serial.
type Packer[N any] struct {
	rules  Rules
	merger Merger[N]

	open map[key]*Bin[N]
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
	*p = Packer[N]{rules: p.rules, merger: p.merger, open: map[key]*Bin[N]{}}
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
		b, reason, due := p.next(now, dry, flush)
		if b == nil {
			s.Wake(due)
			return nil
		}
		if err := p.complete(ctx, s, b, reason); err != nil {
			return err
		}
	}
}

// next returns a bin that must end now, or else when one may, or zero. dry says that no input is left.
func (p *Packer[N]) next(now time.Time, dry, flush bool) (b *Bin[N], reason string, due time.Time) {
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
	return nil, "", due
}

func first[N any](bins *list.List) *Bin[N] {
	if bins.Len() == 0 {
		return nil
	}
	return bins.Front().Value.(*Bin[N])
}

func (p *Packer[N]) add(ctx context.Context, s processors.Keeper, f *flowfile.FlowFile) error {
	find := p.pack
	if p.rules.Defragment {
		find = p.defragment
	}
	b, err := find(s, f)
	if _, isMachines := errors.AsType[*fs.PathError](err); isMachines {
		return err
	} else if err != nil {
		p.merger.Fail(s, f, err)
		return ctx.Err()
	}
	s.Keep(f)
	b.Files, p.waiting = append(b.Files, f), p.waiting+1
	if b.inAge == nil {
		p.open[b.key], b.inAge = b, p.byAge.PushBack(b)
	}
	switch {
	case p.isFull(b):
		return p.complete(ctx, s, b, full)
	case len(p.open) > p.rules.MaxBins:
		return p.complete(ctx, s, first[N](&p.byAge), tooMany)
	case p.waiting >= MaxWaiting:
		return p.complete(ctx, s, first[N](&p.byAge), crowded)
	}
	return nil
}

// bin returns the open bin for a key, or a new one that is not open yet.
func (p *Packer[N]) bin(k key) *Bin[N] {
	if b := p.open[k]; b != nil {
		return b
	}
	return &Bin[N]{key: k, opened: time.Now()}
}

func (p *Packer[N]) pack(s processors.Session, f *flowfile.FlowFile) (*Bin[N], error) {
	facts, err := p.merger.Inspect(s, f)
	if err != nil {
		return nil, err
	}
	k := key{group: facts.Group}
	k.correlation, k.correlated = f.Attributes.Lookup(p.rules.Correlation)
	b := p.bin(k)
	if b.Files != nil {
		facts.Note = p.merger.Join(b.Note, facts.Note)
	}
	b.Note, b.count, b.size = facts.Note, b.count+facts.Count, b.size+f.Content.Size
	if b.inRipeness == nil && b.count >= p.rules.MinCount && b.size >= p.rules.MinSize {
		b.ripe, b.inRipeness = time.Now(), p.byRipeness.PushBack(b)
	}
	return b, nil
}

func (p *Packer[N]) defragment(_ processors.Session, f *flowfile.FlowFile) (*Bin[N], error) {
	b := p.bin(key{correlation: f.Get(FragmentID)})
	return b, b.fragments.admit(f, len(b.Files))
}

func (p *Packer[N]) isFull(b *Bin[N]) bool {
	if p.rules.Defragment {
		return len(b.Files) == b.fragments.count
	}
	return b.inRipeness != nil && (b.count >= p.rules.MaxCount || p.rules.MaxSize > 0 && b.size >= p.rules.MaxSize)
}

func (p *Packer[N]) complete(ctx context.Context, s processors.Keeper, b *Bin[N], reason string) error {
	delete(p.open, b.key)
	if p.byAge.Remove(b.inAge); b.inRipeness != nil {
		p.byRipeness.Remove(b.inRipeness)
	}
	p.waiting, b.reason = p.waiting-len(b.Files), reason
	s.Recall(b.Files...)
	if !p.rules.Defragment || reason == full {
		b.fragments.sort(b.Files)
		return p.merger.Merge(ctx, s, b)
	}
	err := b.fragments.incomplete(b.Files, reason)
	for _, f := range b.Files {
		p.merger.Fail(s, f, err)
	}
	return nil
}
