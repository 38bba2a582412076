package dedup

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/history"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/processors"
)

const skipped = "skipped"

// textConfig holds what DedupExact, DedupFuzzy and DedupSemantic have in common.
type textConfig struct {
	Output        string `prop:"output" default:"*" doc:"The columns of the records that are kept, separated by commas. * is every column and the added ones."`
	Global        bool   `prop:"global" default:"false" doc:"Whether to also drop what a dataset's history holds, and to add the records that are kept to it."`
	Workspace     string `prop:"workspace" when:"global=true" doc:"The first part of the dataset's name."`
	Dataset       string `prop:"dataset" when:"global=true" doc:"The dataset's name within the workspace."`
	CreateDataset bool   `prop:"createDataset" when:"global=true" default:"false" doc:"Whether to create the dataset if it does not exist. Otherwise that is a failure."`
	processors.RecordIO
}

func (c textConfig) Placement() processors.Placement {
	if !c.Global {
		return processors.Placement{}
	}
	return datasetPlacement(c.Workspace, c.Dataset)
}

func textRelationships() []processors.Relationship {
	return []processors.Relationship{
		{Name: processors.Success, Doc: "The records that are kept, in input order."},
		{Name: duplicate, Doc: "The records that are dropped, unchanged, if there are any.", Optional: true},
		{Name: skipped, Doc: "The records whose field is null, unchanged, if there are any.", Optional: true},
		{Name: processors.Failure, Doc: "A FlowFile with a bad record, or whose field is absent or not text, unchanged."},
	}
}

func textAttributes() []processors.Attribute {
	return append(processors.RecordAttributes(),
		processors.Attribute{Name: "duplicate.count", Doc: "The number of records that were dropped as duplicates."},
		processors.Attribute{Name: "skipped.count", Doc: "The number of records whose field is null."})
}

// A method is one way to find the duplicates among the texts of one FlowFile.
// Texts are numbered from 0 in input order; records whose field is null do not count.
type method interface {
	// collect takes the next text, which is in the given row.
	collect(text []byte, b *record.Batch, row int) error
	// prepare ends the collecting, and says what the method keeps in a history.
	prepare(ctx context.Context) (history.Spec, error)
	// decide calls keep for each text that is kept, and adds those to past, which is nil without a dataset.
	decide(ctx context.Context, past *history.Set, keep func(text int64)) error
	// annotator returns a function to call for each text in turn. Given columns, it appends the added values to them.
	annotator() func(text []byte, record int64, columns []record.Column) error
	close()
}

// A textDedup reads the records twice: first for a method to decide on, and then to write them.
type textDedup struct {
	textConfig
	field string
	// dataset is empty unless it is global.
	dataset   string
	added     []record.Field
	newMethod func(*processors.RecordJob) method
}

func newTextDedup(c textConfig, field string, added []record.Field, newMethod func(*processors.RecordJob) method) (processors.Processor, error) {
	d := &textDedup{textConfig: c, field: field, added: added, newMethod: newMethod}
	var err error
	if c.Global {
		d.dataset, err = datasetNamed(c.Workspace, c.Dataset)
	}
	if strings.Trim(c.Output, ", \t\n") == "" {
		err = errors.Join(err, processors.Invalid("output", "name some columns, or write *"))
	}
	return processors.EachRecordSet(c.RecordIO, d.handle), err
}

// datasetNamed checks the properties workspace and dataset.
func datasetNamed(workspace, dataset string) (name string, err error) {
	workspace, dataset = strings.TrimSpace(workspace), strings.TrimSpace(dataset)
	for _, part := range [][2]string{{"workspace", workspace}, {"dataset", dataset}} {
		if part[1] == "" {
			err = errors.Join(err, processors.Invalid(part[0], "it is required to check records against a history"))
		} else if bad := history.CheckNamePart(part[1]); bad != nil {
			err = errors.Join(err, processors.Invalid(part[0], "%v", bad))
		}
	}
	return workspace + "/" + dataset, err
}

func datasetPlacement(workspace, dataset string) processors.Placement {
	name, _ := datasetNamed(workspace, dataset)
	return processors.Placement{Need: processors.EqualsMeet, Store: "the dataset " + name, Harm: "a record passes as new although another node has seen it"}
}

func (d *textDedup) handle(ctx context.Context, j *processors.RecordJob) error {
	schema := j.In.Schema()
	column, noField := schema.Find(d.field)
	shape, noColumn := newShape(schema, d.added, d.Output)
	m := d.newMethod(j)
	defer m.close()
	var texts int64
	err := record.Each(j.In, func(b *record.Batch) error {
		// An input without records may have no columns either, so these wait for a record.
		if err := errors.Join(noField, noColumn); err != nil {
			return err
		}
		return eachText(b, column, func(row int, text []byte, isNull bool) error {
			if isNull {
				return nil
			}
			texts++
			return m.collect(text, b, row)
		})
	})
	if err == nil && d.dataset != "" && !d.CreateDataset {
		// A wrong name should show before the method has spent time or money.
		err = j.Session.History(d.dataset, false, history.Spec{}, func(*history.Set) (int64, error) { return 0, nil })
	}
	if err != nil {
		return err
	}
	spec, err := m.prepare(ctx)
	if err != nil {
		return err
	}
	finish := func(past *history.Set) (int64, error) {
		kept := make([]byte, texts/8+1)
		if err := m.decide(ctx, past, func(text int64) { kept[text/8] |= 1 << (text % 8) }); err != nil {
			return 0, err
		}
		return writeTexts(j, column, shape, m, kept)
	}
	if spec.Field = d.field; d.dataset != "" {
		return j.Session.History(d.dataset, d.CreateDataset, spec, finish)
	}
	_, err = finish(nil)
	return err
}

// eachText visits a column's rows, and refuses a value that is not text.
func eachText(b *record.Batch, column int, visit func(row int, text []byte, isNull bool) error) error {
	c := &b.Columns[column]
	for row := range b.Len {
		var text []byte
		switch {
		case c.IsNull(row):
		case c.Type().Kind == record.String:
			text = c.Text(row)
		case c.Value(row).Kind() == record.String:
			text = []byte(c.Value(row).Text())
		default:
			v := c.Value(row)
			return b.ErrorAt(row, b.Schema.Fields[column].Name, fmt.Errorf(
				"%s has the type %s, not text; give the reader a schema in which it is a string, or a CSVReader the schemaAccessStrategy csv-header-derived, "+
					"or use DeduplicateRecord, whose keys have any type", v.Quoted(), v.Kind()))
		}
		if err := visit(row, text, c.IsNull(row)); err != nil {
			return err
		}
	}
	return nil
}

// writeTexts sends each record to its output, and returns how many were kept. It
// closes the outputs, so that nothing can fail after a history has taken the records.
func writeTexts(j *processors.RecordJob, column int, shape *shape, m method, kept []byte) (int64, error) {
	survivors, duplicates, nulls := j.Output(processors.Success, shape.schema), j.Output(duplicate, j.In.Schema()), j.Output(skipped, j.In.Schema())
	duplicates.OmitEmpty, nulls.OmitEmpty = true, true
	annotate := m.annotator()
	var text, before int64
	var keptRows, duplicateRows, nullRows []int
	var selection record.Batch
	write := func(out *processors.RecordOutput, b *record.Batch, rows []int) error {
		if selection.Select(b, rows); out == survivors {
			return out.Write(shape.of(&selection))
		}
		return out.Write(&selection)
	}
	err := j.Rescan(func(in record.Batches) error {
		return record.Each(in, func(b *record.Batch) error {
			keptRows, duplicateRows, nullRows = keptRows[:0], duplicateRows[:0], nullRows[:0]
			added := shape.resetAdded()
			err := eachText(b, column, func(row int, value []byte, isNull bool) error {
				if isNull {
					nullRows = append(nullRows, row)
					return nil
				}
				isKept := kept[text/8]&(1<<(text%8)) != 0
				if text++; !isKept {
					duplicateRows = append(duplicateRows, row)
					return annotate(value, 0, nil)
				}
				keptRows = append(keptRows, row)
				return annotate(value, before+int64(row)+1, added)
			})
			if before += int64(b.Len); err != nil {
				return err
			}
			return errors.Join(write(survivors, b, keptRows), write(duplicates, b, duplicateRows), write(nulls, b, nullRows))
		})
	})
	for _, out := range []*processors.RecordOutput{survivors, duplicates, nulls} {
		out.Attributes = out.Attributes.With("duplicate.count", strconv.FormatInt(duplicates.Count(), 10)).With("skipped.count", strconv.FormatInt(nulls.Count(), 10))
		if err == nil {
			err = out.Close()
		}
	}
	return survivors.Count(), err
}
