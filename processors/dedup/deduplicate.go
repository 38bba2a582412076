package dedup

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/pathkey"
	"github.com/weirflow/weir/processors/internal/spill"
)

const (
	nonDuplicate = "non-duplicate"
	original     = "original"
)

type deduplicateConfig struct {
	Strategy string `prop:"deduplicationStrategy" default:"single" choices:"single:Single File|multiple:Multiple Files" doc:"Whether to look for a record's key within its FlowFile, or in a dataset's history."`

	Workspace     string        `prop:"workspace" when:"deduplicationStrategy=multiple" doc:"The first part of the dataset's name."`
	Dataset       string        `prop:"dataset" when:"deduplicationStrategy=multiple" doc:"The dataset's name within the workspace. It takes the place of NiFi's map cache."`
	CreateDataset bool          `prop:"createDataset" when:"deduplicationStrategy=multiple" default:"false" doc:"Whether to create the dataset if it does not exist. Otherwise that is a failure."`
	Remember      bool          `prop:"cacheEntryIdentifier" aka:"put-cache-identifier|Cache the Entry Identifier" when:"deduplicationStrategy=multiple" default:"false" doc:"Whether to add new keys to the dataset. If not, the only duplicates are the keys that another processor has added."`
	Identifier    expr.Template `prop:"cacheIdentifier" when:"deduplicationStrategy=multiple" doc:"Text to use as the key, in which ${record.hash.value} is the record's own. ${shop}/${record.hash.value} keeps the keys of each shop apart."`
	Algorithm     string        `prop:"recordHashingAlgorithm" when:"deduplicationStrategy=multiple" default:"SHA-256" choices:"none:None|SHA-256|SHA-512" doc:"The digest of each key that the dataset holds. none is only for a single FlowFile, whose keys are always compared in full."`

	Filter    string      `prop:"filterType" when:"deduplicationStrategy=single" default:"hash-set" choices:"hash-set:HashSet|bloom-filter:BloomFilter" doc:"Whether to store every key, or to read the input an extra time and store only those that a Bloom filter takes for repeated. The result is the same."`
	Capacity  int64       `prop:"filterCapacityHint" when:"filterType=bloom-filter" default:"25000" min:"1" doc:"How many different keys to size the Bloom filter for. It takes at most half of memoryBudget."`
	Certainty probability `prop:"bloomFilterCertainty" when:"filterType=bloom-filter" default:"0.10" doc:"The Bloom filter's rate of false positives at that capacity. Each costs the space of a key, and never a record."`

	IncludeEmpty bool `prop:"includeZeroRecordFlowFiles" default:"true" doc:"Whether to make a FlowFile for a relationship that gets no records."`
	processors.RecordIO
	MemoryBudget processors.Size      `prop:"memoryBudget" default:"256 MB" min:"1 MB" doc:"The memory that a task's keys take before they spill to disk."`
	Paths        []processors.Dynamic `prop:",dynamic" doc:"A name for one part of the key, and the RecordPath that selects it. Without any, the key is the whole record."`
}

func (c deduplicateConfig) Placement() processors.Placement {
	if c.Strategy != "multiple" {
		return processors.Placement{}
	}
	return datasetPlacement(c.Workspace, c.Dataset)
}

// Deduplicate returns the type DeduplicateRecord.
func Deduplicate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "DeduplicateRecord",
		Category: "Records",
		Summary:  "Separates the first record with each key from its repeats, within a FlowFile or across many, by RecordPath.",
		Doc: "Every record goes to exactly one of `non-duplicate` and `duplicate`, in input order. " +
			"A path that matches no field of the input is a failure, since it would make all records alike. " +
			"To drop repeats across FlowFiles, set `deduplicationStrategy: multiple`, name a dataset and turn `cacheEntryIdentifier` on. " +
			"New keys commit with the FlowFile.",
		Relationships: []processors.Relationship{
			{Name: nonDuplicate, Doc: "The records whose key is new."},
			{Name: duplicate, Doc: "The others.", Optional: true},
			{Name: original, Doc: "The input, once its records have been separated.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record or without a field of the key, unchanged."},
		},
		Writes: processors.RecordAttributes(),
		Example: processors.Example{
			Doc:      "Keep the first sign-up for each address, whatever its case.",
			YAML:     "dynamic: {address: toLowerCase(/email)}",
			Filename: "signups.csv", Input: "id,email\n1,ana@example.com\n2,bo@example.com\n3,Ana@Example.com\n", Output: "id,email\n1,ana@example.com\n2,bo@example.com\n",
		},
		Pure: true,
	}, func(c deduplicateConfig) (processors.Processor, error) {
		paths, err := pathkey.New(c.Paths)
		d := &deduplicate{deduplicateConfig: c, paths: paths}
		if c.Strategy != "multiple" {
			return processors.EachRecordSet(c.RecordIO, d.handler(d.withinFile)), err
		}
		across, problems := newAcrossFiles(c, paths)
		return processors.EachRecordSource(c.RecordIO, func(_ *flowfile.FlowFile, source record.Source) (record.Source, processors.RecordHandler, error) {
			in := &spellings{typed: source}
			return in.open, d.handler(func(ctx context.Context, t *task, key *pathkey.Key) error { return across.separate(ctx, t, key, in) }), nil
		}), errors.Join(err, problems)
	})
}

// A probability lies from 0 to 1.
type probability float64

func (p *probability) UnmarshalText(text []byte) error {
	f, err := strconv.ParseFloat(string(text), 64)
	if *p = probability(f); err == nil && f >= 0 && f <= 1 {
		return nil
	}
	return fmt.Errorf("%.60q is not a number from 0 to 1", text)
}

type deduplicate struct {
	deduplicateConfig
	paths pathkey.Paths
}

func (d *deduplicate) handler(separate func(context.Context, *task, *pathkey.Key) error) processors.RecordHandler {
	return func(ctx context.Context, j *processors.RecordJob) error {
		schema := j.In.Schema()
		key, err := d.paths.For(j.FlowFile, schema)
		if err != nil {
			return err
		}
		j.KeepOriginal(original)
		t := &task{
			job: j, rule: rule{keep: "first", number: 1}, budget: int64(d.MemoryBudget),
			kept: j.Output(nonDuplicate, schema), dropped: j.Output(duplicate, schema),
		}
		t.kept.OmitEmpty, t.dropped.OmitEmpty = !d.IncludeEmpty, !d.IncludeEmpty
		return separate(ctx, t, key)
	}
}

func (d *deduplicate) withinFile(ctx context.Context, t *task, key *pathkey.Key) error {
	columns, onlyColumns := key.Columns()
	if t.columns = columns; onlyColumns && d.Filter == "hash-set" {
		return t.unsorted(ctx)
	}
	// scan gives the records to the pass that logs their keys.
	scan := func(use func(record.Batches) error) error { return use(t.job.In) }
	mayRepeat := func([]byte) bool { return true }
	if d.Filter == "bloom-filter" {
		filter := newRepeatFilter(d.Capacity, float64(d.Certainty), t.budget/2)
		err := eachKey(t.job.In, key, key.Append, func(key []byte, _ int64) error {
			filter.add(key)
			return nil
		})
		if err != nil {
			return err
		}
		scan, mayRepeat, t.budget = t.job.Rescan, filter.mayRepeat, t.budget-filter.size()
	}
	log := spill.NewLog(t.job.Session.TempDir())
	defer log.Close()
	var kept []byte
	err := scan(func(in record.Batches) error {
		return eachKey(in, key, key.Append, func(key []byte, row int64) error {
			if row/8 == int64(len(kept)) {
				kept = append(kept, 0)
			}
			if mayRepeat(key) {
				log.Add(key, row)
			} else {
				kept[row/8] |= 1 << (row % 8)
			}
			return log.Err()
		})
	})
	if err == nil {
		err = t.decide(ctx, log, kept)
	}
	if err != nil {
		return err
	}
	return t.job.Rescan(func(in record.Batches) error { return t.writeDecided(in, 0, kept) })
}

// eachKey visits what one of key's methods makes of each record, with the record's position from 0.
func eachKey(in record.Batches, key *pathkey.Key, method func([]byte, *record.Batch, int) ([]byte, error), visit func(key []byte, row int64) error) error {
	var buffer []byte
	err := record.Each(in, func(b *record.Batch) (err error) {
		for row := 0; row < b.Len && err == nil; row++ {
			if buffer, err = method(buffer[:0], b, row); err == nil {
				err = visit(buffer, b.Before+int64(row))
			}
		}
		return err
	})
	// An input without records may have no columns either.
	if err != nil || buffer == nil {
		return err
	}
	if err := key.Unmatched(); err != nil {
		return fmt.Errorf("%w; correct the path, or put it in coalesce() if the field may be absent", err)
	}
	return nil
}
