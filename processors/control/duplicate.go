package control

import (
	"context"
	"strconv"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/whole"
)

const (
	copyIndex = "copy.index"
	// copiesPerCommit bounds a session's memory. The state holds how far it got with a FlowFile that needs more.
	copiesPerCommit = 2000
)

type duplicateConfig struct {
	Copies expr.Template `prop:"numberOfCopies" default:"100" doc:"How many copies to make, beside the FlowFile itself."`
}

// Duplicate returns the type DuplicateFlowFile.
func Duplicate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "DuplicateFlowFile",
		Category: category,
		Summary:  "Makes copies of each FlowFile, which share its content.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFile and its copies."},
			{Name: processors.Failure, Doc: "A FlowFile for which numberOfCopies is no number."},
		},
		Writes:  []processors.Attribute{{Name: copyIndex, Doc: "The copy's number from 1, and 0 on the FlowFile itself."}},
		Example: processors.Example{Doc: "Make three of one.", YAML: "properties: {numberOfCopies: 2}", Filename: "a.txt", Input: "again", Output: "again"},
		Pure:    true,
	}, func(c duplicateConfig) (processors.Processor, error) {
		d := duplicator{whole.Property{Key: "numberOfCopies", Template: c.Copies}}
		return d, d.copies.Check()
	})
}

type duplicator struct{ copies whole.Property }

func (d duplicator) Process(_ context.Context, s processors.Session) error {
	for room := int64(copiesPerCommit); room > 0; {
		f := s.Next()
		if f == nil {
			break
		}
		total, err := d.copies.Of(f)
		if err != nil {
			s.Fail(f, err)
			continue
		}
		key := f.Get(flowfile.UUID)
		progress, err := s.State(key)
		if err != nil {
			return err
		}
		made, _ := strconv.ParseInt(string(progress), 10, 64)
		for ; made < total && room > 0; made, room = made+1, room-1 {
			clone := s.Clone(f)
			clone.Set(copyIndex, strconv.FormatInt(made+1, 10))
			s.Transfer(clone, processors.Success)
		}
		if made < total {
			s.SetState(key, strconv.AppendInt(nil, made, 10))
			s.Requeue(f)
			s.Continue(0)
			break
		}
		if progress != nil {
			s.SetState(key, nil)
		}
		f.Set(copyIndex, "0")
		s.Transfer(f, processors.Success)
	}
	return nil
}
