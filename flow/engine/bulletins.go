package engine

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"
)

const (
	maxBulletins      = 200
	maxBulletinLength = 1000
)

// A Bulletin is a warning or an error from a processor.
type Bulletin struct {
	// ID counts up from 1.
	ID        int64      `json:"id"`
	Time      time.Time  `json:"time"`
	Level     slog.Level `json:"level"`
	Processor string     `json:"processor"`
	Message   string     `json:"message"`
	// Node is where it comes from in a cluster.
	Node string `json:"node,omitempty"`
}

// A bulletinHandler passes a processor's messages on, and keeps its warnings and errors as bulletins.
type bulletinHandler struct {
	slog.Handler
	engine    *Engine
	processor string
}

func (h *bulletinHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || h.Handler.Enabled(ctx, level)
}

func (h *bulletinHandler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelWarn {
		message := strings.ToValidUTF8(r.Message[:min(len(r.Message), maxBulletinLength)], "")
		h.engine.post(Bulletin{Time: r.Time, Level: r.Level, Processor: h.processor, Message: message})
	}
	if !h.Handler.Enabled(ctx, r.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func (h *bulletinHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &bulletinHandler{h.Handler.WithAttrs(attrs), h.engine, h.processor}
}

func (h *bulletinHandler) WithGroup(name string) slog.Handler {
	return &bulletinHandler{h.Handler.WithGroup(name), h.engine, h.processor}
}

func (e *Engine) post(b Bulletin) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b.ID = 1; len(e.bulletins) > 0 {
		b.ID += e.bulletins[len(e.bulletins)-1].ID
	}
	if len(e.bulletins) == maxBulletins {
		// A noisy processor must not push out the one message that matters.
		counts, noisiest := map[string]int{}, b.Processor
		for _, old := range e.bulletins {
			if counts[old.Processor]++; counts[old.Processor] > counts[noisiest] {
				noisiest = old.Processor
			}
		}
		at := slices.IndexFunc(e.bulletins, func(old Bulletin) bool { return old.Processor == noisiest })
		e.bulletins = slices.Delete(e.bulletins, at, at+1)
	}
	e.bulletins = append(e.bulletins, b)
	e.notify()
}
