package s3

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/listing"
	"github.com/weirflow/weir/processors/internal/safepath"
	"github.com/weirflow/weir/processors/internal/transfer"
)

type listConfig struct {
	Bucket    expr.Template `prop:"bucket,required" doc:"The bucket."`
	Prefix    expr.Template `prop:"prefix" doc:"What a key must start with, such as orders/. An expression is worked out for each pass."`
	Delimiter string        `prop:"delimiter" doc:"Pass over keys that have this after the prefix. With /, that leaves out subfolders."`
	connection
	listing.Tracking
	MinimumAge    time.Duration           `prop:"minimumObjectAge" aka:"min-age" default:"0 sec" doc:"Pass over objects that were modified more recently."`
	MaximumAge    *time.Duration          `prop:"maximumObjectAge" aka:"max-age" doc:"Pass over objects that were modified longer ago."`
	UseVersions   bool                    `prop:"useVersions" default:"false" doc:"Whether to list every version of an object, and not only the latest."`
	ListType      string                  `prop:"listType" panel:"Connection" default:"1" choices:"1:List Objects V1|2:List Objects V2" doc:"Which request to list with."`
	WriteTags     bool                    `prop:"writeObjectTags" aka:"write-s3-object-tags" default:"false" doc:"Whether to give each object's tags, which takes a request for each."`
	WriteMetadata bool                    `prop:"writeUserMetadata" aka:"write-s3-user-metadata" default:"false" doc:"Whether to give each object's user metadata, which takes a request for each."`
	RequesterPays bool                    `prop:"requesterPays" default:"false" doc:"Whether to accept the charges of a bucket whose readers pay."`
	RecordWriter  processors.RecordWriter `prop:"recordWriter" doc:"If set, a pass gives one FlowFile with a record for each object: key, bucket, owner, etag, lastModified, size, storageClass, latest, versionId, tags and userMetadata."`
}

func (listConfig) Placement() processors.Placement {
	return processors.Placement{Need: processors.OneNode, Harm: "each node lists the same objects"}
}

// List returns the type ListS3.
func List() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ListS3",
		Category: "Remote files",
		Summary:  "Makes an empty FlowFile for each new or changed object in an S3 bucket, for FetchS3Object to fill.",
		Doc: "It remembers each object by its key, version, ETag and time, in 16 bytes and for as long as the object is there, so one that appears late with an old time is listed too. " +
			"The oldest come first. It runs once a minute unless its schedule says otherwise.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "One FlowFile for each object, or with `recordWriter` one for each pass that finds any."}},
		Writes: []processors.Attribute{
			{Name: flowfile.Filename, Doc: "The object's key."},
			{Name: "s3.bucket", Doc: "Its bucket, with `s3.region`."},
			{Name: "s3.length", Doc: "Its size in bytes, with `s3.etag`, `s3.owner` and `s3.storeClass`."},
			{Name: "s3.lastModified", Doc: "Its time, in milliseconds since 1970."},
			{Name: "s3.version", Doc: "With `useVersions`, its version. `s3.isLatest` says whether that is the latest."},
			{Name: "s3.tag.NAME", Doc: "With `writeObjectTags`, each tag."},
			{Name: "s3.user.metadata.NAME", Doc: "With `writeUserMetadata`, each item, in lower case."},
			{Name: "record.count", Doc: "With `recordWriter`, this and `mime.type` take the place of all but the bucket and the region."},
		},
		Example: processors.Example{
			Doc:         "List what arrives under incoming/.",
			YAML:        "properties:\n  bucket: orders\n  prefix: incoming/\n" + exampleConnection,
			NeedsServer: true,
		},
		Source:   true,
		Serial:   true,
		Connects: true,
		Every:    time.Minute,
	}, func(c listConfig) (processors.Processor, error) {
		client, err := newClient(c.connection, c.Bucket)
		if c.MaximumAge != nil && *c.MaximumAge < c.MinimumAge {
			err = errors.Join(err, processors.Invalid("maximumObjectAge", "it is less than minimumObjectAge"))
		}
		return &listObjects{client: client, config: c, lister: listing.Lister[object]{Tracking: c.Tracking, Compare: oldestFirst}}, err
	})
}

type listObjects struct {
	*client
	config listConfig
	lister listing.Lister[object]
	// current is the bucket of the pass that is under way.
	current bucket
}

type object struct {
	key, version, etag, owner, class string
	size, modified                   int64
	// place is that in the listing, which has the versions of a key from the newest to the oldest.
	place    int
	isLatest bool
}

func oldestFirst(a, b object) int {
	return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.key, b.key), cmp.Compare(b.place, a.place))
}

func (l *listObjects) markOf(o object) listing.Mark {
	return listing.MarkOf(strings.Join([]string{l.current.name, o.key, o.version, o.etag}, "\x00"), o.size, o.modified)
}

// Start begins a new pass.
func (l *listObjects) Start(context.Context) error {
	l.lister.Reset()
	return nil
}

func (l *listObjects) Process(ctx context.Context, s processors.Session) error {
	pass, err := l.lister.Pass(s, func(pass *listing.Pass[object]) error { return l.survey(ctx, pass) })
	if err != nil {
		return transfer.SettlePass(ctx, s, err)
	}
	shared := map[string]string{"s3.bucket": l.current.name, "s3.region": l.current.region}
	table := listing.Table{Session: s, Service: l.config.RecordWriter, Schema: objectSchema(), Attributes: shared}
	var marks []listing.Mark
	done := 0
	for _, o := range pass.Batch(table.Service != nil) {
		d, err := l.details(ctx, o)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if transfer.IsOutage(err) {
			s.Unavailable(err)
			break
		}
		switch done++; {
		case errorCode(err) == minio.NoSuchKey, errorCode(err) == minio.NoSuchVersion:
			continue
		case err != nil:
			pass.Fault = cmp.Or(pass.Fault, err)
			continue
		case table.Service == nil:
			o.announce(s, shared, d)
		default:
			if err := table.Add(o.row(l.current.name, d)); err != nil {
				return err
			}
		}
		marks = append(marks, l.markOf(o))
	}
	l.lister.Advance(s, pass, done, marks)
	return table.Close()
}

func (l *listObjects) survey(ctx context.Context, pass *listing.Pass[object]) (err error) {
	c, now, place := &l.config, time.Now(), 0
	prefix, prefixErr := safepath.New(c.Prefix).EvalAlone()
	if l.current, err = l.bucket(nil); cmp.Or(err, prefixErr) != nil {
		return cmp.Or(err, prefixErr)
	}
	// The library knows no delimiter but "/".
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: c.Delimiter != "/", WithVersions: c.UseVersions, UseV1: c.ListType == "1"}
	if c.RequesterPays {
		options.Set(payerHeader, "requester")
	}
	limits := listing.Limits{MinimumFileAge: c.MinimumAge, MaximumFileAge: c.MaximumAge}
	for info := range l.current.ListObjectsIter(ctx, l.current.name, options) {
		if info.Err != nil {
			return l.current.fault(prefix, info.Err)
		} else if info.IsDeleteMarker || c.Delimiter != "" && strings.Contains(strings.TrimPrefix(info.Key, prefix), c.Delimiter) {
			continue
		}
		place++
		o := object{
			key: info.Key, version: info.VersionID, etag: info.ETag, owner: info.Owner.ID, class: cmp.Or(info.StorageClass, "STANDARD"),
			size: info.Size, modified: info.LastModified.UnixMilli(), place: place, isLatest: info.IsLatest || !c.UseVersions,
		}
		if age := listing.Age(info.LastModified, now); pass.IsNew(l.markOf(o), age) && limits.Admit(age, o.size) {
			pass.Pending = append(pass.Pending, o)
		}
	}
	// The library ends a listing that is cancelled as if it were complete.
	return ctx.Err()
}

// details are nil unless they are asked for.
type details struct{ tags, metadata map[string]string }

func (l *listObjects) details(ctx context.Context, o object) (d details, err error) {
	b := l.current
	if l.config.WriteTags {
		if d.tags, err = l.tagsOf(ctx, b, o.key, o.version, l.config.RequesterPays); err != nil {
			return d, b.fault(o.key, err)
		}
	}
	if l.config.WriteMetadata {
		options := minio.StatObjectOptions{VersionID: o.version}
		if l.config.RequesterPays {
			options.Set(payerHeader, "requester")
		}
		info, err := b.StatObject(ctx, b.name, o.key, options)
		if err != nil {
			return d, b.fault(o.key, err)
		}
		d.metadata = map[string]string{}
		for name, value := range info.UserMetadata {
			d.metadata[strings.ToLower(name)] = value
		}
	}
	return d, nil
}

func (o object) announce(s processors.Session, shared map[string]string, d details) {
	f := s.Create()
	for prefix, attributes := range map[string]map[string]string{"": shared, "s3.tag.": d.tags, "s3.user.metadata.": d.metadata} {
		for name, value := range attributes {
			f.Set(prefix+name, value)
		}
	}
	f.Set(flowfile.Filename, o.key)
	f.Set("s3.etag", o.etag)
	f.Set("s3.lastModified", strconv.FormatInt(o.modified, 10))
	f.Set("s3.length", strconv.FormatInt(o.size, 10))
	f.Set("s3.storeClass", o.class)
	f.Set("s3.isLatest", strconv.FormatBool(o.isLatest))
	setKnown(f, "s3.owner", o.owner)
	setKnown(f, "s3.version", o.version)
	s.Transfer(f, processors.Success)
}

func objectSchema() *record.Schema {
	text, optional := &record.Type{Kind: record.String}, &record.Type{Kind: record.String, Nullable: true}
	pairs := &record.Type{Kind: record.Map, Elem: text, Nullable: true}
	return &record.Schema{Fields: []record.Field{
		{Name: "key", Type: text}, {Name: "bucket", Type: text}, {Name: "owner", Type: optional}, {Name: "etag", Type: text},
		{Name: "lastModified", Type: listing.TimeType()}, {Name: "size", Type: &record.Type{Kind: record.Long}}, {Name: "storageClass", Type: text},
		{Name: "latest", Type: &record.Type{Kind: record.Boolean}}, {Name: "versionId", Type: optional}, {Name: "tags", Type: pairs}, {Name: "userMetadata", Type: pairs},
	}}
}

func (o object) row(bucket string, d details) []record.Value {
	return []record.Value{
		record.StringOf(o.key), record.StringOf(bucket), textOrNull(o.owner), record.StringOf(o.etag),
		listing.TimeType().OfInt(o.modified), record.LongOf(o.size), record.StringOf(o.class),
		record.BoolOf(o.isLatest), textOrNull(o.version), mapOrNull(d.tags), mapOrNull(d.metadata),
	}
}

func textOrNull(text string) record.Value {
	if text == "" {
		return record.Value{}
	}
	return record.StringOf(text)
}

func mapOrNull(pairs map[string]string) record.Value {
	if pairs == nil {
		return record.Value{}
	}
	names, values := slices.Sorted(maps.Keys(pairs)), make([]record.Value, len(pairs))
	for i, name := range names {
		values[i] = record.StringOf(pairs[name])
	}
	return record.MapOf(names, values)
}
