package cluster

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"strconv"
	"strings"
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

// An object's name is that of its mailbox, one for its run, and its number, with dots between.
func partName(object string, part int) string { return object + "." + strconv.Itoa(part) }

// upload stores what write puts out, and notes in the run where.
func (b *broker) upload(ctx context.Context, box mailbox, r *run, write func(io.Writer) error) error {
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
	r.Object = box.String() + "." + newID()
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
	if err != nil {
		// A NATS that is full would otherwise stay so until the next sweep.
		_ = b.discard(ctx, r)
	}
	return err
}

type withoutDeadline struct {
	context.Context //nolint:containedctx // It is one.
}

func (withoutDeadline) Deadline() (deadline time.Time, isSet bool) { return deadline, false }

// download reads a run's objects one after the other.
func (b *broker) download(ctx context.Context, r *run) (io.ReadCloser, error) {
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

func copyPart(ctx context.Context, to io.Writer, objects jetstream.ObjectStore, name string, space []byte) error {
	ctx, cancel := context.WithTimeout(ctx, partLimit)
	defer cancel()
	// A request that meets an election would otherwise wait for all of partLimit.
	opening := time.AfterFunc(2*requestLimit, cancel)
	object, err := objects.Get(ctx, name)
	if opening.Stop(); err != nil {
		return err
	}
	_, err = io.CopyBuffer(to, object, space)
	return errors.Join(err, object.Close())
}

// discard deletes a run's objects.
func (b *broker) discard(ctx context.Context, r *run) error {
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
	if err := s.content.Purge(ctx, jetstream.WithPurgeSubject(b.objectSubject("M", base64.URLEncoding.EncodeToString([]byte(info.Name))))); err != nil {
		return err
	}
	return s.content.Purge(ctx, jetstream.WithPurgeSubject(b.objectSubject("C", info.NUID)))
}

// objectSubject is that of an object's description, M, or of its chunks, C.
func (b *broker) objectSubject(kind, id string) string {
	return "$O." + b.bucket() + "." + kind + "." + id
}

// sweep has the primary delete the objects that crashes have left.
func (n *Node) sweep(ctx context.Context) {
	for pause := time.Minute; wait(ctx, pause, nil); pause = sweepInterval {
		if n.lease.current() == nil {
			continue
		}
		if err := n.broker.deleteOrphans(ctx, orphanAge); err != nil && ctx.Err() == nil {
			n.log.Warn("content that crashes have left in NATS could not be deleted: " + n.broker.explain(err).Error())
		}
	}
}

// deleteOrphans goes by the clocks of NATS alone.
func (b *broker) deleteOrphans(ctx context.Context, age time.Duration) error {
	s, err := b.ready()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sweepInterval)
	defer cancel()
	chunks, now, err := b.subjects(ctx, s.content, b.objectSubject("C", "*"))
	if err != nil || len(chunks) == 0 {
		return err
	}
	listed, err := s.objects.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return err
	}
	byRun := map[string][]*jetstream.ObjectInfo{}
	for _, info := range listed {
		object := info.Name[:max(strings.LastIndexByte(info.Name, '.'), 0)]
		byRun[object] = append(byRun[object], info)
		delete(chunks, b.objectSubject("C", info.NUID))
	}
	for object, parts := range byRun {
		isOrphan, err := b.isOrphan(ctx, s, object, parts, now, age)
		for i := 0; i < len(parts) && isOrphan && err == nil; i++ {
			err = b.purgeObject(ctx, s, parts[i])
		}
		if err != nil {
			return err
		}
	}
	return b.deleteUnnamed(ctx, s, chunks, now.Add(-age))
}

// isOrphan reports whether a run's objects are so old that its message would be ahead of all that its mailbox has.
func (b *broker) isOrphan(ctx context.Context, s *streams, object string, parts []*jetstream.ObjectInfo, now time.Time, age time.Duration) (bool, error) {
	box := object[:max(strings.LastIndexByte(object, '.'), 0)]
	oldest, err := s.runs.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(b.subject("runs", box)))
	if err == nil && oldest.Time.Before(now) {
		now = oldest.Time
	} else if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, err
	}
	for _, info := range parts {
		if now.Sub(info.ModTime) <= age {
			return false, nil
		}
	}
	return true, nil
}

// deleteUnnamed deletes old chunks whose object was never finished.
func (b *broker) deleteUnnamed(ctx context.Context, s *streams, chunks map[string]uint64, before time.Time) error {
	for subject := range chunks {
		last, err := s.content.GetLastMsgForSubject(ctx, subject)
		if err == nil && last.Time.Before(before) {
			err = s.content.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	return nil
}
