package cluster

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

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
	listed, err := b.listObjects(ctx, s)
	if err != nil {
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

// listObjects fails where the library would give a part of the list, which would make the rest seem waste.
func (b *broker) listObjects(ctx context.Context, s *streams) ([]*jetstream.ObjectInfo, error) {
	before, _, err := b.subjects(ctx, s.content, b.objectSubject("M", "*"))
	if err != nil {
		return nil, err
	}
	listed, err := s.objects.List(ctx)
	if err != nil && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, err
	}
	for _, info := range listed {
		delete(before, b.descriptionSubject(info))
	}
	after, _, err := b.subjects(ctx, s.content, b.objectSubject("M", "*"))
	for subject := range before {
		if after[subject] > 0 {
			return nil, errors.New("its list of objects is not complete")
		}
	}
	return listed, err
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
