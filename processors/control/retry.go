package control

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/whole"
)

const (
	retry    = "retry"
	exceeded = "retries_exceeded"
)

type retryConfig struct {
	Attribute  string               `prop:"retryAttribute" default:"flowfile.retries" doc:"The attribute that counts the retries."`
	Maximum    expr.Template        `prop:"maximumRetries" default:"3" doc:"How often a FlowFile goes to retry."`
	Penalize   bool                 `prop:"penalizeRetries" default:"true" doc:"Whether a FlowFile waits for the schedule's penalty before its retry."`
	FailOnText bool                 `prop:"failOnNonnumericalOverwrite" default:"false" doc:"Whether it is a failure if the attribute holds no number. Otherwise the count starts again."`
	Reuse      string               `prop:"reuseMode" default:"fail" choices:"fail:Fail on Reuse|warn:Warn on Reuse|reset:Reset Reuse" doc:"What happens if another processor has counted in the attribute: a failure, or the count starts again with or without a warning."`
	Attributes []processors.Dynamic `prop:",dynamic" doc:"An attribute for the FlowFiles that go to retries_exceeded."`
}

// Retry returns the type RetryFlowFile.
func Retry() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "RetryFlowFile",
		Category: category,
		Summary:  "Counts how often a FlowFile has come round a loop, and ends the loop.",
		Relationships: []processors.Relationship{
			{Name: retry, Doc: "A FlowFile that may be tried again."},
			{Name: exceeded, Doc: "One that has had all its retries."},
			{Name: processors.Failure, Doc: "One whose count cannot be used."},
		},
		Writes: []processors.Attribute{
			{Name: "flowfile.retries", Doc: "The number of this retry, under the name in retryAttribute."},
			{Name: "flowfile.retries.uuid", Doc: "The id of the processor that counts."},
		},
		Example: processors.Example{Doc: "Allow five retries.", YAML: "properties: {maximumRetries: 5}", Filename: "a.txt", Input: "once more", Output: "once more"},
		Pure:    true,
	}, func(c retryConfig) (processors.Processor, error) {
		return processors.Each(func(_ context.Context, s processors.Session, f *flowfile.FlowFile) error {
			if err := c.route(s, f); err != nil {
				s.Fail(f, err)
			}
			return nil
		}), c.maximum().Check()
	})
}

func (c retryConfig) maximum() whole.Property {
	return whole.Property{Key: "maximumRetries", Template: c.Maximum}
}

func (c retryConfig) route(s processors.Session, f *flowfile.FlowFile) error {
	ownerAttribute := c.Attribute + ".uuid"
	text, isCounted := f.Attributes.Lookup(c.Attribute)
	done, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if isCounted && err != nil && c.FailOnText {
		return fmt.Errorf("its %s is %.60q, which is not a count", c.Attribute, text)
	}
	if owner := f.Get(ownerAttribute); strings.TrimSpace(owner) != "" && owner != s.ProcessorID() {
		clash := fmt.Errorf("%s has counted in %s before; give each RetryFlowFile a retryAttribute of its own", owner, c.Attribute)
		if done = 0; c.Reuse == "fail" {
			return clash
		} else if c.Reuse == "warn" {
			s.Log().Warn(clash.Error())
		}
	}
	most, err := c.maximum().Of(f)
	if err != nil {
		return err
	}
	if done < most {
		f.Set(c.Attribute, strconv.FormatInt(done+1, 10))
		f.Set(ownerAttribute, s.ProcessorID())
		if s.Transfer(f, retry); c.Penalize {
			s.Penalize(f)
		}
		return nil
	}
	for _, a := range c.Attributes {
		if value, err := a.Value.Eval(f); err != nil {
			return fmt.Errorf("%s: %w", a.Name, err)
		} else if strings.TrimSpace(value) != "" {
			f.Set(a.Name, value)
		}
	}
	f.Attributes = f.Attributes.Without(c.Attribute).Without(ownerAttribute)
	s.Transfer(f, exceeded)
	return nil
}
