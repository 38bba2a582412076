package processors

import (
	"context"
	"io"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
)

// A RecordSeries writes the records of one FlowFile as one document after another, for a
// processor that makes more FlowFiles than a session can hold, and so accounts for them itself.
type RecordSeries struct {
	// To takes the content of the documents, which are meant for Relationship.
	To           io.Writer
	Relationship string
	// Again says that this FlowFile's bad records have gone to failure before.
	Again bool

	output *RecordOutput
	// shared is the input with the attributes of every document.
	shared flowfile.FlowFile
}

// Run calls handle with the records of f, and returns the attributes of every document: those of f, brought up to date.
// As with EachRecordSet, handle may be called again from the start. An error is noted on f, which is left to the caller.
func (r *RecordSeries) Run(ctx context.Context, config RecordIO, s Session, f *flowfile.FlowFile, handle func(record.Batches) error) (_ flowfile.Attributes, err error) {
	j := config.newJob(ctx, s, f)
	j.series, r.shared = r, *f
	if j.source, err = config.Source(s, f); err == nil {
		err = j.run(ctx, func(context.Context, *RecordJob) error {
			r.output = &RecordOutput{job: j, relationship: r.Relationship, schema: j.In.Schema(), wanted: true}
			return handle(j.In)
		})
	}
	if err != nil {
		j.abandon(err)
	}
	return r.shared.Attributes, err
}

// Count returns the number of records in the open document.
func (r *RecordSeries) Count() int64 { return r.output.count }

// Write adds a batch to the open document, or starts one.
func (r *RecordSeries) Write(b *record.Batch) (err error) {
	o := r.output
	if o.format == nil {
		err = o.prepare()
	}
	if err == nil && o.writer == nil {
		o.writer, err = o.format.NewWriter(r.To, o.written)
	}
	if err != nil {
		return err
	}
	return o.Write(b)
}

// End completes the open document, and returns the attributes that are its own.
func (r *RecordSeries) End() (flowfile.Attributes, error) {
	o := r.output
	own, err := flowfile.Attributes{}.With(recordCount, strconv.FormatInt(o.count, 10)), o.writer.Close()
	o.writer, o.count, o.table = nil, 0, nil
	return own, err
}

func (r *RecordSeries) finish(notes map[string]string) {
	if r.output.format != nil {
		r.output.describe(&r.shared, notes)
	}
}
