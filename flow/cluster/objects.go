package cluster

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// A body that is too large for a message is cut into objects. Each has a time limit, and bounds what NATS must buffer.
	partSize  = 16 << 20
	partLimit = 45 * time.Second
	chunkSize = 512 << 10

	// orphanAge is far longer than the time between two parts, or between the last part and its message.
	orphanAge     = 10 * time.Minute
	sweepInterval = 10 * time.Minute
)

// objects hold the body of one run. The zero value is none.
type objects struct {
	Object string
	Parts  int
}

// An object's name is that of its mailbox, one for its run, and its number, with dots between.
func partName(object string, part int) string { return object + "." + strconv.Itoa(part) }

func newObjects(box mailbox) objects { return objects{Object: box.String() + "." + newID()} }

// upload stores what write puts out, and counts the parts.
func (b *broker) upload(ctx context.Context, r *objects, write func(io.Writer) error) error {
	s, err := b.ready()
	if err != nil {
		return err
	}
	chunk := min(chunkSize, b.payload())
	from, to := io.Pipe()
	written := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(to, chunk)
		err := write(buffered)
		if err == nil {
			err = buffered.Flush()
		}
		to.CloseWithError(err)
		written <- err
	}()
	for isFull := true; isFull && err == nil; r.Parts++ {
		limited, cancel := context.WithTimeout(ctx, partLimit)
		var info *jetstream.ObjectInfo
		meta := jetstream.ObjectMeta{Name: partName(r.Object, r.Parts), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}}
		// Without a deadline, the library gives up on each chunk that is not acknowledged in time.
		info, err = s.objects.Put(withoutDeadline{limited}, meta, io.LimitReader(from, partSize))
		cancel()
		isFull = err == nil && info.Size == partSize
	}
	_ = from.Close()
	if writeErr := <-written; !errors.Is(writeErr, io.ErrClosedPipe) {
		err = cmp.Or(writeErr, b.explain(err))
	} else {
		err = b.explain(err)
	}
	return err
}

type withoutDeadline struct {
	context.Context //nolint:containedctx // It is one.
}

func (withoutDeadline) Deadline() (deadline time.Time, isSet bool) { return deadline, false }

// download reads a run's objects one after the other.
func (b *broker) download(ctx context.Context, r objects) (io.ReadCloser, error) {
	s, err := b.ready()
	if err != nil {
		return nil, err
	}
	from, to := io.Pipe()
	// The library's reader does not return before its deadline, whatever becomes of ctx.
	stop := context.AfterFunc(ctx, func() { to.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		space := make([]byte, chunkSize)
		var err error
		for part := 0; part < r.Parts && err == nil; part++ {
			err = copyPart(ctx, to, s.objects, partName(r.Object, part), space)
		}
		to.CloseWithError(b.explain(err))
	}()
	return from, nil
}

func copyPart(ctx context.Context, to io.Writer, store jetstream.ObjectStore, name string, space []byte) error {
	ctx, cancel := context.WithTimeout(ctx, partLimit)
	defer cancel()
	// A request that meets an election would otherwise wait for all of partLimit.
	opening := time.AfterFunc(2*requestLimit, cancel)
	object, err := store.Get(ctx, name)
	if opening.Stop(); err != nil {
		return err
	}
	_, err = io.CopyBuffer(to, object, space)
	return errors.Join(err, object.Close())
}

// discard deletes a run's objects.
func (b *broker) discard(ctx context.Context, r objects) error {
	s, err := b.ready()
	for part := 0; part < r.Parts && err == nil; part++ {
		var info *jetstream.ObjectInfo
		if info, err = s.objects.GetInfo(ctx, partName(r.Object, part)); err == nil {
			err = b.purgeObject(ctx, s, info)
		} else if errors.Is(err, jetstream.ErrObjectNotFound) {
			err = nil
		}
	}
	return err
}

// purgeObject differs from the library's Delete, which leaves a message behind for ever.
func (b *broker) purgeObject(ctx context.Context, s *streams, info *jetstream.ObjectInfo) error {
	if err := s.content.Purge(ctx, jetstream.WithPurgeSubject(b.descriptionSubject(info))); err != nil {
		return err
	}
	return s.content.Purge(ctx, jetstream.WithPurgeSubject(b.objectSubject("C", info.NUID)))
}

// objectSubject is that of an object's description, M, or of its chunks, C.
func (b *broker) objectSubject(kind, id string) string {
	return "$O." + b.bucket() + "." + kind + "." + id
}

func (b *broker) descriptionSubject(info *jetstream.ObjectInfo) string {
	return b.objectSubject("M", base64.URLEncoding.EncodeToString([]byte(info.Name)))
}
