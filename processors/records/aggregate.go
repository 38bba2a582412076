package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/avro"
	"github.com/weirflow/weir/flowfile/record/csv"
	"github.com/weirflow/weir/flowfile/record/json"
	"github.com/weirflow/weir/flowfile/record/query"
	"github.com/weirflow/weir/flowfile/record/xml"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/records/internal/aggregate"
)

const (
	original = "original"
	// largeInput is the size past which a result may be too large to hold in memory.
	largeInput = 1 << 20
)

type aggregateConfig struct {
	OutputFormat string        `prop:"outputFormat" default:"Avro" choices:"Avro|JSON|XML|CSV" doc:"The format of the result."`
	SchemaText   expr.Template `prop:"schemaText" widget:"schema" doc:"An Avro schema for the result, matched to it by name. Its other fields are null. Without it, the schema is inferred."`
	aggregate.Options
	Reader       processors.RecordReader `prop:"recordReader" doc:"How to read the input. Without it, the format follows from mime.type, else from the file's name or Avro's first bytes."`
	MemoryBudget processors.Size         `prop:"memoryBudget" default:"256 MB" min:"128 MB" doc:"The memory that all its tasks together use before they spill to disk."`
}

// Aggregate returns the type AggregateRecord.
func Aggregate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "AggregateRecord",
		Category: category,
		Summary:  "Filters, groups, totals and orders the records of a FlowFile, without SQL.",
		Doc: "With any aggregate, the other return columns are the groups. Rows and groups that the ordering does not tell apart " +
			"stay in the order of their first record. An aggregate without an alias is named like `sum_price`.\n\n" +
			"Arithmetic has `+ - * / %` and brackets. Put a name in double quotes if it could be taken for arithmetic. " +
			"As in NiFi's SQL, whole numbers divide to a whole number (write `quantity / 2.0` for a fraction), and nulls sort highest. " +
			"Dividing by zero gives null. A null meets no filter but `is null`.\n\n" +
			"A text column that is added up, or compared by size with a number, is read as numbers. A cell that is not one is a failure. " +
			"Whole numbers and decimals are added and multiplied exactly, up to 38 digits; more is a failure. " +
			"AVG, STDDEV and a division with fractions give doubles. In a column of mixed types, numbers sort by value and before text.\n\n" +
			"MEDIAN keeps its values in memory, and ordering very long rows needs more of it. Where `memoryBudget` is too small for that, the FlowFile fails and says so.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The result."},
			{Name: processors.Failure, Doc: "A FlowFile that could not be queried, unchanged."},
			{Name: original, Doc: "The input of each result.", Optional: true},
		},
		Writes: processors.RecordAttributes(),
		Example: processors.Example{
			Doc: "Total what each customer spent, the largest first.",
			YAML: "properties:\n  outputFormat: CSV\n  returnColumns:\n    - {column: customer}\n" +
				"    - {column: price * quantity, function: SUM, alias: total}\n  orderBy:\n    - {column: total, direction: desc}",
			Filename: "purchases.csv", Input: "customer,price,quantity\nA,1.5,2\nB,10,1\nA,4,1\n", Output: "customer,total\nB,10.0\nA,7.0\n",
		},
		Pure: true,
	}, newAggregate)
}

type aggregateRecord struct {
	processors.Processor
	aggregateConfig
	engine *query.Engine
}

func newAggregate(c aggregateConfig) (processors.Processor, error) {
	w, err := writerConfig{SchemaText: c.SchemaText}.writer(map[string]record.Format{
		"Avro": avro.Format{}, "JSON": json.Format{JSONStyle: record.JSONStyle{Pretty: true}}, "XML": xml.Format{Pretty: true}, "CSV": csv.Format{},
	}[c.OutputFormat])
	a := &aggregateRecord{aggregateConfig: c, engine: query.New(int64(c.MemoryBudget))}
	a.Processor = processors.EachRecordSet(processors.RecordIO{Reader: c.Reader, Writer: w}, a.handle)
	return a, errors.Join(err, c.Check())
}

func (a *aggregateRecord) Close() error { return a.engine.Close() }

func (a *aggregateRecord) handle(ctx context.Context, j *processors.RecordJob) error {
	j.KeepOriginal(original)
	j.Explain(func() string { return a.Explain(j.In.Schema()) })
	j.Offer(func() processors.Component { return a.asQuery(j.In.Schema()) })
	if a.KeepsAll() || len(a.ReturnColumns)+len(j.In.Schema().Fields) == 0 {
		return write(j, j.In)
	}
	large, wide, alone := j.FlowFile.Content.Size > largeInput, false, false
	scan := func(use func(record.Batches) error) error { return use(j.In) }
	for ; ; scan = j.Rescan {
		plan, err := aggregate.Compile(&a.Options, j.In.Schema(), j.FlowFile, wide)
		if err != nil {
			return err
		}
		plan.Large, plan.Alone = large, alone
		switch err := scan(func(in record.Batches) error { return a.run(ctx, j, plan, in) }); {
		case errors.Is(err, query.ErrLarge):
			large = true
		case errors.Is(err, query.ErrOverflow) && !wide:
			wide = true
		case errors.Is(err, query.ErrOverflow):
			return plan.TooLarge()
		case errors.Is(err, query.ErrMemory) && !alone:
			// What other tasks happen to be doing must not decide a FlowFile's fate.
			alone = true
		case errors.Is(err, query.ErrMemory):
			return fmt.Errorf("%w than %s; raise memoryBudget", query.ErrMemory, a.MemoryBudget)
		default:
			return err
		}
	}
}

// asQuery names its query success, so that the connections stay.
func (a *aggregateRecord) asQuery(input *record.Schema) processors.Component {
	text := func(key, text string) processors.Setting {
		return processors.Setting{Key: key, Value: processors.Value{Shape: processors.Scalar, Text: text}}
	}
	object := func(key string, fields ...processors.Setting) processors.Setting {
		return processors.Setting{Key: key, Value: processors.Value{Shape: processors.Object, Fields: fields}}
	}
	writer := map[string]struct {
		name       string
		properties []processors.Setting
	}{
		"Avro": {name: "AvroRecordSetWriter"}, "CSV": {name: "CSVRecordSetWriter"},
		"JSON": {"JsonRecordSetWriter", []processors.Setting{text("prettyPrintJson", "true")}},
		"XML":  {"XMLRecordSetWriter", []processors.Setting{text("prettyPrintXml", "true")}},
	}[a.OutputFormat]
	if schema := a.SchemaText.String(); schema != "" {
		writer.properties = append(writer.properties, text("schemaText", schema))
	}
	service := []processors.Setting{text("type", writer.name)}
	if writer.properties != nil {
		service = append(service, object("properties", writer.properties...))
	}
	return processors.Component{
		Type: queryType, Properties: []processors.Setting{object("recordWriter", service...)},
		Dynamic: []processors.Setting{text(processors.Success, a.Explain(input))},
	}
}

func (a *aggregateRecord) run(ctx context.Context, j *processors.RecordJob, plan *aggregate.Plan, in record.Batches) error {
	return a.engine.Run(ctx, j.Session.TempDir(), plan.Query, plan.Input(in), func(result record.Batches) error { return write(j, result) })
}

func write(j *processors.RecordJob, result record.Batches) error {
	out := j.Output(processors.Success, result.Schema())
	out.Strict = true
	return record.Each(result, out.Write)
}
