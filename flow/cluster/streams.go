package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	maxReplicas = 5
	// keptVersions is how many changes a node can miss, and still get them all for its history.
	keptVersions = 64
	// setUpLimit allows for the election that follows a new stream.
	setUpLimit = 6 * time.Second
)

const singleReplica = "NATS keeps only one copy of the FlowFiles that cross and of the primary's state, so they are lost with that server's disk; " +
	"run three NATS servers, and start a node with --cluster-replicas 3"

// streams are all that a cluster keeps in JetStream.
type streams struct {
	// control has the registers, state the primary's chains, and runs the mailboxes. content is the stream of objects.
	control, state, runs, content jetstream.Stream
	objects                       jetstream.ObjectStore
	// replicas is the fewest that any of them has.
	replicas int
}

// ready returns the streams, unless NATS has not been reached yet, or cannot be now.
func (b *broker) ready() (*streams, error) {
	if err := b.offline(); err != nil {
		return nil, err
	} else if s := b.streams.Load(); s != nil {
		return s, nil
	}
	return nil, Unreachable{fmt.Errorf("the streams in JetStream at %s are not set up yet", b.servers)}
}

func (b *broker) bucket() string { return b.name + "_content" }

// setUp makes the streams that are missing. It leaves the others as their administrator has set them, but for Config.Replicas.
func (b *broker) setUp(ctx context.Context) error {
	if err := b.offline(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, setUpLimit)
	defer cancel()
	replicas := b.replicas
	if replicas == 0 && b.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	s := &streams{replicas: maxReplicas}
	var err error
	if s.objects, err = b.js.ObjectStore(ctx, b.bucket()); errors.Is(err, jetstream.ErrBucketNotFound) {
		s.objects, err = b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: b.bucket(), Replicas: replicas})
	}
	if err != nil {
		return b.explain(err)
	}
	named := func(name string, config jetstream.StreamConfig) jetstream.StreamConfig {
		config.Name, config.Subjects, config.Replicas = b.name+"_"+name, []string{b.subject(name, ">")}, replicas
		return config
	}
	for stream, config := range map[*jetstream.Stream]jetstream.StreamConfig{
		&s.control: named("control", jetstream.StreamConfig{MaxMsgsPerSubject: keptVersions, Discard: jetstream.DiscardNew}),
		&s.state:   named("state", jetstream.StreamConfig{Discard: jetstream.DiscardNew}),
		&s.runs:    named("runs", jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew}),
		&s.content: {Name: "OBJ_" + b.bucket()},
	} {
		if *stream, err = b.stream(ctx, config); err != nil {
			return err
		}
		s.replicas = min(s.replicas, (*stream).CachedInfo().Config.Replicas)
	}
	b.streams.Store(s)
	return nil
}

func (b *broker) stream(ctx context.Context, wanted jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, wanted.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) && wanted.Subjects != nil {
		stream, err = b.js.CreateStream(ctx, wanted)
	}
	if err != nil {
		return nil, b.explain(err)
	}
	config := stream.CachedInfo().Config
	if config.MaxAge > 0 || config.Discard != jetstream.DiscardNew || config.Retention != wanted.Retention || config.Storage != jetstream.FileStorage {
		b.streams.Store(nil)
		return nil, Unreachable{fmt.Errorf("the stream %s could discard messages; it needs file storage, %s retention, the discard policy new, and no maximum age", config.Name, wanted.Retention)}
	}
	if b.replicas > 0 && config.Replicas != b.replicas {
		config.Replicas = b.replicas
		stream, err = b.js.UpdateStream(ctx, config)
	}
	return stream, b.explain(err)
}

// fresh returns a handle of its own for a stream. Info writes to its handle without a lock.
func (b *broker) fresh(ctx context.Context, stream jetstream.Stream) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, stream.CachedInfo().Config.Name)
	return stream, b.explain(err)
}

// subjects counts a stream's messages by subject, and tells the time on its server.
func (b *broker) subjects(ctx context.Context, stream jetstream.Stream, filter string) (map[string]uint64, time.Time, error) {
	stream, err := b.fresh(ctx, stream)
	if err != nil {
		return nil, time.Time{}, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	if err != nil {
		return nil, time.Time{}, b.explain(err)
	}
	return info.State.Subjects, info.TimeStamp, nil
}
