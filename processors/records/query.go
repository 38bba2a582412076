package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/query"
	"github.com/weirflow/weir/processors"
)

const (
	queryType      = "QueryRecord"
	routeAttribute = "QueryRecord.Route"
)

type queryConfig struct {
	Queries []processors.Dynamic `prop:",dynamic" doc:"The name is that of a relationship, and the value a SELECT over the table FLOWFILE."`
	processors.RecordIO
	IncludeEmpty bool            `prop:"includeZeroRecordFlowFiles" default:"true" doc:"Whether a query without results makes a FlowFile."`
	Precision    int             `prop:"defaultDecimalPrecision" aka:"dbf-default-precision" default:"10" min:"1" doc:"The digits of a CAST to DECIMAL that gives none, up to 38."`
	Scale        int             `prop:"defaultDecimalScale" aka:"dbf-default-scale" default:"0" min:"0" doc:"How many of those lie after the point."`
	MemoryBudget processors.Size `prop:"memoryBudget" default:"256 MB" min:"128 MB" doc:"The memory that all its tasks together use before they spill to disk."`
}

// Query returns the type QueryRecord.
func Query() *processors.Type {
	var parser query.Parser
	return processors.Define(processors.Spec{
		Type:     queryType,
		Category: category,
		Summary:  "Runs SQL queries over the records of a FlowFile, each into a relationship of its own.",
		Doc: "A query is one SELECT over the table `FLOWFILE`. It cannot read or write files, reach the network or change settings. " +
			"An `${attribute}` in it is always a value, never SQL. [SQL](sql.md) has the types, nested fields and the RPATH functions.",
		Routes: "The result of the query of that name.",
		Relationships: []processors.Relationship{
			{Name: original, Doc: "The input, once all its queries have run.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile on which any query failed, unchanged. No result of it goes on."},
		},
		Writes: append(processors.RecordAttributes(), processors.Attribute{Name: routeAttribute, Doc: "The relationship that the FlowFile went to."}),
		Example: processors.Example{
			Doc:      "Find the purchases above the average.",
			YAML:     "dynamic:\n  large: SELECT * FROM FLOWFILE WHERE price > (SELECT AVG(price) FROM FLOWFILE)",
			Filename: "purchases.csv", Input: "customer,price\nA,1.50\nB,10.00\nC,4.00\n", Output: "customer,price\nB,10.00\n",
		},
		Pure: true,
	}, func(c queryConfig) (processors.Processor, error) { return newQuery(c, &parser) })
}

type queryRecord struct {
	queryConfig
	selects []*query.Select
	engine  *query.Engine
}

func newQuery(c queryConfig, parser *query.Parser) (processors.Processor, error) {
	switch {
	case len(c.Queries) == 0:
		return nil, processors.Invalid("", "it needs a query: a dynamic property such as large: SELECT * FROM FLOWFILE WHERE price > 100")
	case c.Precision > query.MaxPrecision:
		return nil, processors.Invalid("defaultDecimalPrecision", "%d is too large; the most is %d", c.Precision, query.MaxPrecision)
	case c.Scale > c.Precision:
		return nil, processors.Invalid("defaultDecimalScale", "it cannot exceed defaultDecimalPrecision, which is %d", c.Precision)
	}
	q := &queryRecord{queryConfig: c, engine: query.New(int64(c.MemoryBudget))}
	var problems []error
	for _, d := range c.Queries {
		s, err := parser.Parse(d.Value.String(), c.Precision, c.Scale)
		if q.selects = append(q.selects, s); err != nil {
			problems = append(problems, processors.Invalid(d.Name, "%v", err))
		}
	}
	return q, errors.Join(problems...)
}

func (q *queryRecord) Close() error { return q.engine.Close() }

func (q *queryRecord) Process(ctx context.Context, s processors.Session) error {
	return processors.EachRecordSet(q.RecordIO, q.handle).Process(ctx, routeNoter{s})
}

// A routeNoter tells each FlowFile where it goes.
type routeNoter struct{ processors.Session }

func (s routeNoter) Transfer(f *flowfile.FlowFile, relationship string) {
	f.Set(routeAttribute, relationship)
	s.Session.Transfer(f, relationship)
}

func (s routeNoter) Fail(f *flowfile.FlowFile, reason error) {
	f.Set(routeAttribute, processors.Failure)
	s.Session.Fail(f, reason)
}

func (q *queryRecord) handle(ctx context.Context, j *processors.RecordJob) error {
	j.KeepOriginal(original)
	in, scanned := query.Input{FlowFile: j.FlowFile, TempDir: j.Session.TempDir()}, false
	in.Scan = func(use func(record.Batches) error) error {
		if scanned {
			return j.Rescan(use)
		}
		scanned = true
		return use(j.In)
	}
	for i, s := range q.selects {
		name := q.Queries[i].Name
		err := q.engine.Select(ctx, s, in, func(result record.Batches) error {
			out := j.Output(name, result.Schema())
			out.OmitEmpty = !q.IncludeEmpty
			return record.Each(result, out.Write)
		})
		if errors.Is(err, query.ErrMemory) {
			err = fmt.Errorf("%w than %s; raise memoryBudget", query.ErrMemory, q.MemoryBudget)
		}
		if err != nil {
			return fmt.Errorf("query %s: %w", name, err)
		}
	}
	return nil
}
