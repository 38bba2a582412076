package cache

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/whole"
)

const (
	wait          = "wait"
	expired       = "expired"
	waitStart     = "wait.start.timestamp"
	counterPrefix = "wait.counter."

	// A FlowFile looks for its signal again after a quarter of the time that it has waited, within these bounds.
	leastPause, mostPause = 20 * time.Millisecond, time.Second
)

type waitConfig struct {
	ID         expr.Template  `prop:"releaseSignalIdentifier,required" aka:"release-signal-id" doc:"The signal to wait for, as Notify names it."`
	Target     expr.Template  `prop:"targetSignalCount" default:"1" doc:"How often it must have been given."`
	Counter    expr.Template  `prop:"signalCounterName" doc:"Which of the signal's counters has to reach that. Without it, their sum."`
	Passes     expr.Template  `prop:"releasableFlowFileCount" default:"1" doc:"How many FlowFiles may then go on, which uses the signals up. At 0 all may, until Notify closes the gate."`
	Expiration time.Duration  `prop:"expirationDuration" default:"10 min" doc:"How long a FlowFile waits at most."`
	CopyMode   string         `prop:"attributeCopyMode" default:"keeporiginal" choices:"replace:Replace if present|keeporiginal:Keep original" doc:"What happens if the FlowFile has an attribute that the signal brings."`
	Mode       string         `prop:"waitMode" default:"wait" choices:"wait:Transfer to wait relationship|keep:Keep in the upstream connection" doc:"Where a FlowFile waits. The relationship wait usually leads back to this processor."`
	Penalty    *time.Duration `prop:"waitPenaltyDuration" doc:"The pause before a FlowFile looks for its signal again. Without it, the pause grows to a second."`
	Buffer     int            `prop:"waitBufferCount" min:"1" doc:"The most FlowFiles in one commit; as many as wait if unset."`
	using
}

func (c waitConfig) Placement() processors.Placement {
	return c.placement(processors.RelatedMeet, signals, c.ID, "FlowFiles wait for a signal that is given on another node")
}

// Wait returns the type Wait.
func Wait() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "Wait",
		Category: category,
		Summary:  "Holds each FlowFile back until Notify has given its signal.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "A FlowFile whose signal has come."},
			{Name: wait, Doc: "One whose signal has not come yet."},
			{Name: expired, Doc: "One that has waited too long."},
			{Name: processors.Failure, Doc: "One whose signal is empty, or whose counts are no numbers."},
		},
		Writes: []processors.Attribute{
			{Name: waitStart, Doc: "While it waits, since when, in milliseconds since 1970."},
			{Name: counterPrefix + "NAME", Doc: "Each of the signal's counters, and under total their sum."},
		},
		Example: processors.Example{
			Doc:  "Wait until all the parts of a split file are done.",
			YAML: `properties: {releaseSignalIdentifier: "${filename}", targetSignalCount: 3}`, Filename: "a.txt", Input: "whole", Output: "whole", Relationship: wait,
		},
		Pure: true,
	}, func(c waitConfig) (processors.Processor, error) {
		w := waiter{c, whole.Property{Key: "targetSignalCount", Template: c.Target}, whole.Property{Key: "releasableFlowFileCount", Template: c.Passes}}
		return c.each(c.Buffer, w.handle), errors.Join(w.target.Check(), w.passes.Check())
	})
}

type waiter struct {
	waitConfig
	target, passes whole.Property
}

func (w waiter) handle(s processors.Session, c *cache, f *flowfile.FlowFile) error {
	// A FlowFile that stays in its queue cannot change, so the state has its start.
	now, key := time.Now(), f.Get(flowfile.UUID)
	kept, err := s.State(key)
	if err != nil {
		return err
	}
	start := cmp.Or(string(kept), f.Get(waitStart), strconv.FormatInt(now.UnixMilli(), 10))
	millis, err := strconv.ParseInt(start, 10, 64)
	waited, relationship := now.Sub(time.UnixMilli(millis)), ""
	if err != nil {
		err = refusal{fmt.Errorf("its %s is %.60q, not a time in milliseconds", waitStart, start)}
	} else {
		relationship, err = w.decide(c, f, waited > w.Expiration)
	}
	if relationship != wait {
		if f.Attributes = f.Attributes.Without(waitStart); kept != nil {
			s.SetState(key, nil)
		}
		s.Transfer(f, cmp.Or(relationship, processors.Failure))
		return err
	}
	pause := max(leastPause, min(waited/4, mostPause))
	if w.Penalty != nil {
		pause = max(leastPause, *w.Penalty)
	}
	s.Postpone(f, now.Add(pause))
	if w.Mode == wait {
		f.Set(waitStart, start)
		s.Transfer(f, wait)
	} else if s.Requeue(f); kept == nil {
		s.SetState(key, []byte(start))
	}
	return nil
}

// decide returns the relationship, or "" with an error. A signal that has come counts even if the time is over.
func (w waiter) decide(c *cache, f *flowfile.FlowFile, isOver bool) (string, error) {
	id, err := keyOf(signalProperty, w.ID, f)
	if err != nil {
		return "", err
	}
	counter, counterErr := w.Counter.Eval(f)
	target, targetErr := w.target.Of(f)
	passes, err := w.passes.Of(f)
	if err = cmp.Or(counterErr, targetErr, err); err != nil {
		return "", refusal{err}
	}
	s, found, err := c.signal(id)
	if err != nil {
		return "", err
	} else if found {
		w.annotate(f, s)
	}
	switch passed := target == 0 || s.admits(counter, target, passes); {
	case !passed && isOver:
		return expired, nil
	case !passed:
		return wait, nil
	case passes == 0 || target == 0:
	case s.count("") == 0 && s.Releasable == 0:
		err = c.remove(id)
	default:
		err = c.putSignal(id, s)
	}
	return processors.Success, err
}

func (w waiter) annotate(f *flowfile.FlowFile, s signal) {
	for name, value := range s.Attributes {
		if _, has := f.Attributes.Lookup(name); !has || w.CopyMode == "replace" {
			f.Set(name, value)
		}
	}
	for name, n := range s.Counts {
		f.Set(counterPrefix+name, strconv.FormatInt(n, 10))
	}
	f.Set(counterPrefix+"total", strconv.FormatInt(s.count(""), 10))
}
