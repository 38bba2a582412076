package processors

import (
	"context"
	"time"

	"github.com/weirflow/weir/flowfile"
)

// A Keeper is a Session that lets FlowFiles wait from one session to the next, as
// in a bin. Every Session is one. Only a Serial processor may use it.
//
// A kept FlowFile stays in its queue on disk, but Next does not hand it out and it
// causes no back pressure. After a rollback, a stop or an edit, all that were kept
// come from Next again, as they do after a crash.
type Keeper interface {
	Session
	// Keep accounts for a FlowFile from Next by letting it wait.
	Keep(f *flowfile.FlowFile)
	// Kept returns how many FlowFiles wait from earlier sessions. While it is 0, those that the processor remembers are void.
	Kept() int
	// Recall brings kept FlowFiles into this session, which must account for them.
	Recall(files ...*flowfile.FlowFile)
	// Wake asks for a session at a time, even without input, unless another comes
	// first. A single run never wakes a processor, and flushes it at the end instead.
	Wake(at time.Time)
}

// IsPreview reports whether ctx is that of a preview, which has one FlowFile and no later session.
func IsPreview(ctx context.Context) bool { return ctx.Value(probeKey{}) != nil }
