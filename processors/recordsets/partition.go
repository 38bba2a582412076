package recordsets

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/pathkey"
	"github.com/weirflow/weir/processors/internal/spill"
)

const (
	// Each partition that is written as its records come holds a file, and is given this much of the budget for its writer.
	streamBudget = 16 << 20
	maxStreams   = 32
	// maxKeyBytes bounds the values of all partitions, which stay in memory as their attributes do.
	maxKeyBytes = 256 << 20
)

type partitionConfig struct {
	processors.RecordIO
	MemoryBudget processors.Size      `prop:"memoryBudget" default:"256 MB" min:"1 MB" doc:"The memory that a task's records may take. What does not fit is grouped on disk."`
	Paths        []processors.Dynamic `prop:",dynamic" doc:"The name of an attribute, and a RecordPath whose value goes into it. At least one is required."`
}

// Partition returns the type PartitionRecord.
func Partition() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "PartitionRecord",
		Category: category,
		Summary:  "Makes one FlowFile for each group of records with the same values, and puts those in attributes.",
		Doc: "Records share a partition if every RecordPath selects equal values in them: 1.0 equals 1.00, and a null equals a missing field. " +
			"Partitions come in the order of their first records, and keep the input's order and schema. " +
			"A path sets no attribute where it selects null, several values, an array, a map or a record. One that matches no field of the input gives a warning.\n\n" +
			"At most 32 partitions are open at once, however many there are. " +
			"They are committed together, so one input makes at most 1,000,000, whose values take at most 256 MB.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The partitions."},
			{Name: original, Doc: "The input, once it has been partitioned.", Optional: true},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record, unchanged."},
		},
		Writes: partAttributes(),
		Example: processors.Example{
			Doc:      "Make a file for each country, with the attribute country.",
			YAML:     "dynamic: {country: /country}",
			Filename: "orders.csv", Input: "id,country\n1,NO\n2,PT\n3,NO\n", Output: "id,country\n1,NO\n3,NO\n",
		},
		Pure: true,
	}, func(c partitionConfig) (processors.Processor, error) {
		paths, err := pathkey.New(c.Paths)
		if paths == nil {
			err = errors.New("it needs a dynamic property with a RecordPath, such as dynamic: {country: /country}")
		}
		for _, taken := range append(partAttributes(), processors.Attribute{Name: flowfile.UUID}) {
			if slices.Contains(paths.Names(), taken.Name) {
				err = errors.Join(err, processors.Invalid(taken.Name, "Weir sets this attribute itself; choose another name"))
			}
		}
		return processors.EachRecordSet(c.RecordIO, func(ctx context.Context, j *processors.RecordJob) error {
			return partition(ctx, j, paths, int64(c.MemoryBudget))
		}), err
	})
}

// A partitioner writes the first few partitions as their records come. It sorts the records of the others by partition.
type partitioner struct {
	job      *processors.RecordJob
	key      *pathkey.Key
	parts    []*processors.RecordOutput
	byKey    map[string]int
	keyBytes int
	// streams holds the rows of the present batch for each of the first partitions.
	streams [][]int
	sorter  *spill.Sorter

	selection   record.Batch
	own, packed []byte
}

func partition(ctx context.Context, j *processors.RecordJob, paths pathkey.Paths, budget int64) error {
	key, err := paths.For(j.FlowFile, j.In.Schema())
	if err != nil {
		return err
	}
	j.KeepOriginal(original)
	// The streams get up to half of the budget.
	streams := min(budget/2/streamBudget, maxStreams)
	p := &partitioner{
		job: j, key: key, byKey: map[string]int{}, streams: make([][]int, streams),
		sorter: spill.NewSorter(j.Session.TempDir(), budget-streams*streamBudget),
	}
	defer p.sorter.Close()
	if err := record.Each(j.In, p.distribute); err != nil {
		return err
	}
	if err := p.writeSorted(ctx); err != nil {
		return err
	}
	if unmatched := key.Unmatched(); unmatched != nil && p.parts != nil {
		j.Session.Log().Warn(j.FlowFile.Get(flowfile.Filename) + ": " + unmatched.Error())
	}
	number(j, p.parts)
	return nil
}

func (p *partitioner) distribute(b *record.Batch) error {
	for row := range b.Len {
		i, err := p.find(b, row)
		if err == nil && i < len(p.streams) {
			p.streams[i] = append(p.streams[i], row)
		} else if err == nil {
			p.own, p.packed = binary.BigEndian.AppendUint32(p.own[:0], uint32(i)), spill.AppendRow(p.packed[:0], b, row)
			err = p.sorter.Add(p.own, p.packed)
		}
		if err != nil {
			return err
		}
	}
	for i, rows := range p.streams {
		if len(rows) == 0 {
			continue
		}
		p.selection.Select(b, rows)
		if err := p.parts[i].Write(&p.selection); err != nil {
			return err
		}
		p.streams[i] = rows[:0]
	}
	return nil
}

// find returns the position of a row's partition, which it starts if it is new.
func (p *partitioner) find(b *record.Batch, row int) (i int, err error) {
	if p.own, err = p.key.Append(p.own[:0], b, row); err != nil {
		return 0, err
	}
	if i, known := p.byKey[string(p.own)]; known {
		return i, nil
	}
	if p.keyBytes += len(p.own); p.keyBytes > maxKeyBytes {
		return 0, fmt.Errorf("the values of its partitions take more than %d MB; partition by shorter ones, or use SplitRecord first", maxKeyBytes>>20)
	} else if len(p.parts) == maxParts {
		return 0, tooManyParts("partition by fields with fewer values, or use SplitRecord first")
	}
	part := p.job.Part(processors.Success, p.job.In.Schema())
	p.byKey[string(p.own)], p.parts = len(p.parts), append(p.parts, part)
	return len(p.parts) - 1, p.key.Each(b, row, func(name string, values []record.Value) {
		if len(values) == 1 && values[0].Kind().IsScalar() {
			part.Attributes = part.Attributes.With(name, values[0].String())
		}
	})
}

// writeSorted ends the streams, and then writes one partition after another.
func (p *partitioner) writeSorted(ctx context.Context) error {
	p.byKey = nil
	for _, part := range p.parts[:min(len(p.streams), len(p.parts))] {
		if err := part.Close(); err != nil {
			return err
		}
	}
	var current *processors.RecordOutput
	rows := spill.NewRows(p.job.In.Schema(), func(b *record.Batch) error { return current.Write(b) })
	end := func() error {
		if err := rows.Flush(); err != nil || current == nil {
			return err
		}
		return current.Close()
	}
	err := p.sorter.Each(ctx, func(position, packed []byte) error {
		if part := p.parts[binary.BigEndian.Uint32(position)]; part != current {
			if err := end(); err != nil {
				return err
			}
			current = part
		}
		return rows.Add(packed)
	})
	if err != nil {
		return err
	}
	return end()
}
