package processors

import (
	"context"
	"io"

	"github.com/weirflow/weir/flowfile/record"
)

// A Probe watches EachRecordSet at work, for a preview.
type Probe struct {
	// MaxRecords is how much of the input is read, and MaxRows how many rows each Table keeps.
	MaxRecords, MaxRows int

	// Input is nil if the records could not be read at all.
	Input *Table
	// Choices are those that its reader made.
	Choices record.Choices
	// Outputs holds a table for each relationship that got one.
	Outputs map[string]*Table
	// Partial says that the input has more than MaxRecords records.
	Partial bool
	// Result is the schema of the records for success, before a writer's own schema is applied.
	Result *record.Schema
	// Explanation is what the processor gave to RecordJob.Explain.
	Explanation string
	// Equivalent is what it gave to RecordJob.Offer, or nil.
	Equivalent *Component
}

// A Table is the first rows of some records, and their number.
type Table struct {
	Schema *record.Schema
	Rows   []record.Value
	Count  int64
}

type probeKey struct{}

// Context returns a context in which the probe sees the work of one session.
func (p *Probe) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, probeKey{}, p)
}

func (t *Table) add(b *record.Batch, maxRows int) {
	for row := range min(b.Len, maxRows-len(t.Rows)) {
		t.Rows = append(t.Rows, b.Record(row))
	}
	t.Count += int64(b.Len)
}

// watch returns the reader cut short at MaxRecords. chooser may be nil.
func (p *Probe) watch(r record.Reader, chooser record.Chooser) record.Reader {
	p.Input = &Table{Schema: r.Schema()}
	return &probedReader{Reader: r, chooser: chooser, probe: p, seen: p.Input}
}

type probedReader struct {
	record.Reader
	chooser record.Chooser
	probe   *Probe
	seen    *Table
	ended   bool
}

func (r *probedReader) Read() (*record.Batch, error) {
	if r.ended {
		return nil, io.EOF
	}
	b, err := r.Reader.Read()
	if err != nil {
		return nil, err
	}
	if room := r.probe.MaxRecords - int(r.seen.Count); b.Len > room {
		if r.ended, r.probe.Partial = true, true; room == 0 {
			return nil, io.EOF
		}
		b.Len = room
	}
	r.seen.add(b, r.probe.MaxRows)
	return b, nil
}

func (r *probedReader) Close() error {
	if r.chooser != nil {
		r.probe.Choices = r.chooser.Choices()
	}
	return r.Reader.Close()
}

// output starts the table of a relationship.
func (p *Probe) output(relationship string, written *record.Schema) *Table {
	if p.Outputs == nil {
		p.Outputs = map[string]*Table{}
	}
	p.Outputs[relationship] = &Table{Schema: written}
	return p.Outputs[relationship]
}

// Explain shows in a preview what the processor's settings amount to. explanation is called only for one.
func (j *RecordJob) Explain(explanation func() string) {
	if j.probe != nil {
		j.probe.Explanation = explanation()
	}
}

// Offer lets a preview turn the processor into one of another type that does the same. The properties that both
// types have are kept, so equivalent gives only the others, with no parameter in them. It is called only for a preview.
func (j *RecordJob) Offer(equivalent func() Component) {
	if j.probe != nil {
		j.probe.Equivalent = new(equivalent())
	}
}
