package fields

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/flowfile/record"
	"github.com/weirflow/weir/flowfile/record/recordpath"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/fields/internal/rewrite"
)

type updateConfig struct {
	processors.RecordIO
	Strategy string               `prop:"replacementValueStrategy" default:"literal-value" choices:"literal-value:Literal Value|record-path-value:Record Path Value" doc:"Whether the dynamic properties' values are text, or RecordPaths that give the values."`
	Updates  []processors.Dynamic `prop:",dynamic" doc:"The name is a RecordPath that selects the fields to set, and the value is what they become. Text may use ${field.value}, ${field.name}, ${field.type} and ${record.index}."`
}

// Update returns the type UpdateRecord.
func Update() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "UpdateRecord",
		Category: category,
		Summary:  "Sets or adds fields in each record, to text or to what a RecordPath computes.",
		Doc: "The dynamic properties apply in their order, each to the result of the one before. " +
			"[RecordPath](record-path.md) describes the language, and how fields and their types change.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The changed records."},
			{Name: processors.Failure, Doc: "A FlowFile with a record that is bad or cannot be changed, unchanged."},
		},
		Writes: processors.RecordAttributes(),
		Example: processors.Example{
			Doc: "Rewrite a date, and add a total.",
			YAML: "properties: {replacementValueStrategy: record-path-value}\ndynamic:\n" +
				"  /day: format(toDate(., 'dd.MM.yyyy'), 'yyyy-MM-dd')\n  /total: multiply(/price, /count)",
			Filename: "orders.csv", Input: "day,price,count\n05.03.2024,2.5,3\n", Output: "day,price,count,total\n2024-03-05,2.5,3,7.5\n",
		},
		Pure: true,
	}, func(c updateConfig) (processors.Processor, error) {
		if len(c.Updates) == 0 {
			return nil, errors.New("it needs a dynamic property that says what to set, such as /status: new")
		}
		all, problems := make(updates, len(c.Updates)), make([]error, len(c.Updates))
		for i, d := range c.Updates {
			all[i], problems[i] = newUpdate(d, c.Strategy == "record-path-value")
		}
		return processors.EachRecordSet(c.RecordIO, all.apply), errors.Join(problems...)
	})
}

// An update is one dynamic property.
type update struct {
	target *recordpath.Path
	text   expr.Template
	// value is nil if the text is the value.
	value *path
}

func newUpdate(d processors.Dynamic, isPath bool) (u update, err error) {
	if u.target, err = compile(d.Name, true); err != nil {
		return u, processors.Invalid(d.Name, "%v", err)
	}
	if u.text = d.Value; isPath {
		u.value = &path{property: d.Name, template: d.Value}
		return u, u.value.prepare()
	}
	if u.target.IsRoot() {
		return u, processors.Invalid(d.Name, "text cannot replace the whole record; set replacementValueStrategy to record-path-value")
	}
	return u, nil
}

type updates []update

// A step makes one update in a record.
type step func(r record.Value, number int64) (record.Value, error)

func (all updates) apply(ctx context.Context, j *processors.RecordJob) error {
	plan := rewrite.Plan{Outputs: []string{processors.Success}}
	root := &record.Type{Kind: record.Record, Fields: j.In.Schema().Fields}
	var steps []step
	var read []*recordpath.Path
	replaced := false
	for _, u := range all {
		value, err := u.value.compiled(j.FlowFile)
		if err != nil {
			return err
		}
		if value == nil {
			steps = append(steps, u.toText(&literal{template: u.text, file: j.FlowFile, root: root}))
		} else if steps = append(steps, u.toPath(value)); !replaced {
			read = append(read, value)
		}
		names, anywhere := u.target.Fields(false)
		if plan.Writes.Add(names, anywhere); value != nil {
			plan.Reads.Add(value.Fields(true))
		}
		if name, ok := u.target.Field(); ok {
			plan.Expected = append(plan.Expected, textField(name))
		} else if anywhere {
			// The record may be another from here on, without the fields that were added to it.
			plan.Expected, replaced = nil, true
		}
	}
	plan.Edit = func(r record.Value, number int64) (_ record.Value, _ int, err error) {
		for i, step := range steps {
			if r, err = step(r, number); err != nil {
				return r, 0, fmt.Errorf("%s: %w", all[i].target, err)
			}
		}
		return r, 0, nil
	}
	if err := plan.Run(ctx, j); err != nil {
		return err
	}
	for _, value := range read {
		warnOfAbsent(j, value, all.targetFields())
	}
	return nil
}

// targetFields returns the top-level fields that the updates may add.
func (all updates) targetFields() (fields []record.Field) {
	for _, u := range all {
		names, _ := u.target.Fields(false)
		for _, name := range names {
			fields = append(fields, textField(name))
		}
	}
	return fields
}

func (u update) toText(l *literal) step {
	return func(r record.Value, number int64) (record.Value, error) {
		l.made = 0
		return u.target.Update(r, func(at *recordpath.Match) (record.Value, error) { return l.valueAt(at, number) })
	}
}

func (u update) toPath(value *recordpath.Path) step {
	return func(r record.Value, _ int64) (record.Value, error) {
		within := value.Within(r)
		return u.target.Update(r, func(at *recordpath.Match) (record.Value, error) {
			matches, err := within(at)
			if err != nil {
				return at.Value, err
			} else if at.IsRoot() {
				return newRoot(matches, at.Value)
			}
			if v := gathered(matches); !v.IsMissing() {
				return v, nil
			}
			return record.Value{}, nil
		})
	}
}

// gathered makes one value of many: a record if their names differ, and else an array.
func gathered(matches []recordpath.Match) record.Value {
	switch len(matches) {
	case 0:
		return record.Value{}
	case 1:
		return matches[0].Value
	}
	names, items := make([]string, len(matches)), make([]record.Value, len(matches))
	for i, m := range matches {
		names[i], items[i] = m.Name, m.Value
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return record.ArrayOf(items)
	}
	return record.RecordOf(names, items)
}

// newRoot returns the record that takes the place of old, which stays if there is none.
func newRoot(matches []recordpath.Match, old record.Value) (record.Value, error) {
	switch v := gathered(matches); {
	case v.Kind() == record.Null:
		return old, nil
	case v.Kind() == record.Record, v.Kind() == record.Map:
		return record.RecordOf(v.Names(), v.Items()), nil
	case len(matches) == 1 && matches[0].Name != "":
		return record.RecordOf([]string{matches[0].Name}, []record.Value{v}), nil
	default:
		return old, fmt.Errorf("%s cannot replace the record; make one with recordOf", v.Quoted())
	}
}
