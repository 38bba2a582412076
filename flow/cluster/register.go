package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// format is the version of all that the nodes tell each other.
const format = 1

var (
	// errUnchanged ends an update that has nothing to write.
	errUnchanged = errors.New("nothing has changed")
	errNewer     = errors.New("a newer Weir has written to this cluster in a form that this one does not know; upgrade this node")
)

// A stamp orders the versions of a register. Unlike a stream's sequence, it outlasts a NATS that has lost its data.
type stamp struct {
	// Origin is made up with the first version.
	Origin string
	Serial uint64
}

// isBehind reports whether a version with the other stamp would be news.
func (s stamp) isBehind(other stamp) bool {
	return other.Origin != "" && (other.Origin != s.Origin || other.Serial > s.Serial)
}

type version[T any] struct {
	stamp
	Format int
	Value  T
}

func unpack[T any](packed []byte) (v version[T], err error) {
	if packed == nil {
		return v, nil
	}
	text, err := s2.Decode(nil, packed)
	if err == nil {
		err = json.Unmarshal(text, &v)
	}
	if v.Format > format {
		err = errNewer
	}
	return v, err
}

// A register is a value that the nodes agree on, and change by compare-and-swap. It is not in
// a key-value bucket, because those are read from any replica, which may lag.
type register[T any] struct {
	signal
	broker  *broker
	subject string
	writing sync.Mutex

	mu sync.Mutex
	// known is the latest version that this node has seen. Its value is shared, and must not be changed.
	known  version[T]
	packed []byte
}

func newRegister[T any](b *broker, name string) *register[T] {
	return &register[T]{broker: b, subject: b.subject("control", name)}
}

func (r *register[T]) get() version[T] {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known
}

func (r *register[T]) bytes() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.packed
}

// adopt takes a version, unless the one that is known is later.
func (r *register[T]) adopt(packed []byte) (isLatest bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if bytes.Equal(packed, r.packed) {
		return true, nil
	}
	v, err := unpack[T](packed)
	if err != nil || packed == nil || v.Origin == r.known.Origin && v.Serial < r.known.Serial {
		return false, err
	}
	r.known, r.packed = v, packed
	r.raise()
	return true, nil
}

// recall takes the version that remember has stored. With it a node can work without NATS, and make good its loss.
func (r *register[T]) recall(from *repo.Repo) error {
	stored, err := from.State(scope, r.subject)
	if err == nil {
		_, err = r.adopt(stored)
	}
	return err
}

// remember stores each new version until ctx ends.
func (r *register[T]) remember(ctx context.Context, in *repo.Repo) {
	stored, _ := in.State(scope, r.subject)
	for goesOn := true; goesOn; {
		changed := r.changed()
		goesOn = ctx.Err() == nil
		if packed := r.bytes(); !bytes.Equal(packed, stored) {
			// A failure of the data folder stops the engine, and is reported there.
			_, _ = in.Submit(func(c *repo.Commit) { c.SetState(scope, r.subject, packed) })
			stored = packed
		}
		wait(ctx, time.Hour, changed)
	}
}

// fetch returns the sequence that a write must follow, and whether NATS has what this node knows.
func (r *register[T]) fetch(ctx context.Context) (sequence uint64, isLatest bool, err error) {
	s, err := r.broker.ready()
	if err != nil {
		return 0, false, err
	}
	m, err := s.control.GetLastMsgForSubject(ctx, r.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		m = new(jetstream.RawStreamMsg)
	} else if err != nil {
		return 0, false, r.broker.explain(err)
	}
	isLatest, err = r.adopt(m.Data)
	return m.Sequence, isLatest, err
}

// refresh learns the latest version, or gives it back to a NATS that has lost it.
func (r *register[T]) refresh(ctx context.Context) error {
	sequence, isLatest, err := r.fetch(ctx)
	if err != nil || isLatest {
		return err
	}
	if err := r.write(ctx, r.bytes(), sequence); !isConflict(err) {
		return err
	}
	return nil
}

// update calls change with a copy of the latest version until no other write comes between. After an Unreachable, it may have been written or not.
func (r *register[T]) update(ctx context.Context, change func(*version[T]) error) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	for tries := 1; ; tries++ {
		sequence, _, err := r.fetch(ctx)
		if err != nil {
			return err
		}
		v, err := unpack[T](r.bytes())
		if err == nil {
			err = change(&v)
		}
		if errors.Is(err, errUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		v.Origin, v.Serial, v.Format = cmp.Or(v.Origin, newID()), v.Serial+1, format
		const mostTries = 30
		if err := r.write(ctx, s2.EncodeBetter(nil, encoded(v)), sequence); !isConflict(err) || tries == mostTries {
			return err
		}
		wait(ctx, rand.N(time.Duration(tries)*5*time.Millisecond), nil)
	}
}

func (r *register[T]) write(ctx context.Context, packed []byte, after uint64) error {
	if most := r.broker.payload(); len(packed) > most && r.broker.offline() == nil {
		return engine.Refusal(fmt.Sprintf("That takes %s in NATS, where a message can have %s. Raise max_payload in the settings of its servers.",
			processors.Size(len(packed)), processors.Size(most)))
	}
	_, err := r.broker.publish(ctx, &nats.Msg{Subject: r.subject, Data: packed}, jetstream.WithExpectLastSequencePerSubject(after))
	if err == nil {
		_, err = r.adopt(packed)
	}
	return err
}

func isConflict(err error) bool {
	api, _ := errors.AsType[*jetstream.APIError](err)
	return api != nil && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

// history returns the versions that NATS still has, oldest first.
func (r *register[T]) history(ctx context.Context) (values []T, err error) {
	s, err := r.broker.ready()
	for next := uint64(1); err == nil; {
		var m *jetstream.RawStreamMsg
		if m, err = s.control.GetMsg(ctx, next, jetstream.WithGetMsgSubject(r.subject)); errors.Is(err, jetstream.ErrMsgNotFound) {
			return values, nil
		} else if err != nil {
			return nil, r.broker.explain(err)
		}
		var v version[T]
		v, err = unpack[T](m.Data)
		values, next = append(values, v.Value), m.Sequence+1
	}
	return nil, err
}
