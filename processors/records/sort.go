package records

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/spill"
)

type sortConfig struct {
	Key sortKey `prop:"sortKey,required" doc:"The fields to sort by, separated by semicolons, such as ip(a);time(d). (d) is descending, and (a) or nothing is ascending."`
	processors.RecordIO
	MemoryBudget processors.Size `prop:"memoryBudget" default:"256 MB" min:"1 MB" doc:"The memory that a task may take. What does not fit is sorted on disk."`
}

// Sort returns the type SortRecord.
func Sort() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "SortRecord",
		Category: category,
		Summary:  "Sorts the records of a FlowFile, also one that is larger than memory.",
		Doc: "Records with equal keys keep their order. Numbers sort by value and text by code point. Nulls are lowest: first when ascending, " +
			"last when descending. In a column of mixed types, numbers come before text.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The sorted FlowFile."},
			{Name: processors.Failure, Doc: "A FlowFile with a bad record or without a field of the key, unchanged."},
		},
		Writes: processors.RecordAttributes(),
		Example: processors.Example{
			Doc:      "Order logins by address, the latest first.",
			YAML:     "properties: {sortKey: ip;time(d)}",
			Filename: "logins.csv", Input: "ip,time\n10.0.0.2,08:05\n10.0.0.1,08:00\n10.0.0.1,09:30\n", Output: "ip,time\n10.0.0.1,09:30\n10.0.0.1,08:00\n10.0.0.2,08:05\n",
		},
		Pure: true,
	}, func(c sortConfig) (processors.Processor, error) {
		return processors.EachRecordSet(c.RecordIO, c.handle), nil
	})
}

type sortKey struct{ fields []sortField }

type sortField struct {
	// written has the direction still on it, since a column may be named "price (d)".
	written, name string
	descending    bool
}

var sortDirection = regexp.MustCompile(`(?is)^(.*?)(?:\s*\(\s*(a|d|asc|desc|ascending|descending)\s*\)|\s+(asc|desc))$`)

func (k *sortKey) UnmarshalText(text []byte) error {
	for written := range strings.SplitSeq(string(text), ";") {
		if written = strings.TrimSpace(written); written == "" {
			continue
		}
		f := sortField{written: written, name: written}
		if parts := sortDirection.FindStringSubmatch(written); parts != nil {
			f.name, f.descending = parts[1], strings.EqualFold((parts[2] + parts[3])[:1], "d")
		}
		if f.name == "" {
			return fmt.Errorf("%q lacks a field; write such as time%[1]s", written)
		}
		k.fields = append(k.fields, f)
	}
	if k.fields == nil {
		return fmt.Errorf("%q names no field; write such as ip(a);time(d)", text)
	}
	return nil
}

type sortColumn struct {
	index      int
	descending bool
}

func (k sortKey) columns(schema *record.Schema) (columns []sortColumn, err error) {
	for _, f := range k.fields {
		c := sortColumn{descending: f.descending}
		if c.index, err = schema.Find(f.name); err != nil {
			whole, missing := schema.Find(f.written)
			if c = (sortColumn{index: whole}); missing != nil && strings.Contains(f.written, ",") {
				return nil, fmt.Errorf("%w; semicolons separate the fields of sortKey", err)
			} else if missing != nil {
				return nil, err
			}
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (c sortConfig) handle(ctx context.Context, j *processors.RecordJob) error {
	sorter := spill.NewSorter(j.Session.TempDir(), int64(c.MemoryBudget))
	defer sorter.Close()
	// An input without records may have no columns either.
	columns, unknown := c.Key.columns(j.In.Schema())
	var key, packed []byte
	err := record.Each(j.In, func(b *record.Batch) error {
		err := unknown
		for row := 0; row < b.Len && err == nil; row++ {
			key, packed = appendSortKey(key[:0], columns, b, row), spill.AppendRow(packed[:0], b, row)
			err = sorter.Add(key, packed)
		}
		return err
	})
	if err != nil {
		return err
	}
	rows := spill.NewRows(j.In.Schema(), j.Output(processors.Success, j.In.Schema()).Write)
	if err := sorter.Each(ctx, func(_, packed []byte) error { return rows.Add(packed) }); err != nil {
		return err
	}
	return rows.Flush()
}

func appendSortKey(key []byte, columns []sortColumn, b *record.Batch, row int) []byte {
	for _, c := range columns {
		start := len(key)
		key = b.Columns[c.index].AppendKey(key, row)
		for i := start; c.descending && i < len(key); i++ {
			key[i] = ^key[i]
		}
	}
	return key
}
