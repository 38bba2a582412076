package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
)

const (
	rateExceeded = "rate exceeded"
	holdFlowFile = "Hold FlowFile"
)

type rateConfig struct {
	Criteria  string           `prop:"rateControlCriteria" default:"data rate" choices:"data rate|flowfile count|attribute value|data rate or flowfile count" doc:"What is measured."`
	Period    time.Duration    `prop:"timeDuration" default:"1 min" min:"1 ms" doc:"The period to which the maximum applies."`
	Maximum   string           `prop:"maximumRate" when:"rateControlCriteria!=data rate or flowfile count" doc:"The most in any one period: a size for data rate, and otherwise a number."`
	MaxBytes  *processors.Size `prop:"maximumDataRate" when:"rateControlCriteria=data rate or flowfile count" min:"1 B" doc:"The most content in any one period."`
	MaxCount  *int64           `prop:"maximumFlowFileRate" when:"rateControlCriteria=data rate or flowfile count" min:"1" doc:"The most FlowFiles in any one period."`
	Strategy  string           `prop:"rateExceededStrategy" default:"Hold FlowFile" choices:"Hold FlowFile|Route to 'rate exceeded'" doc:"What happens to a FlowFile that comes too soon."`
	Attribute string           `prop:"rateControlledAttribute" when:"rateControlCriteria=attribute value" doc:"The attribute whose values are added up."`
	Grouping  string           `prop:"groupingAttribute" doc:"If set, each value of this attribute has the maximum to itself."`
}

// Rate returns the type ControlRate.
func Rate() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ControlRate",
		Category: category,
		Summary:  "Limits how many FlowFiles, or how much data, go on in a period.",
		Doc:      "A FlowFile that is larger than what is left of the maximum still passes, and the excess counts against the following periods. The measuring starts again when Weir does.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "The FlowFiles, at no more than the rate."},
			{Name: rateExceeded, Doc: "Those that come too soon.", When: "rateExceededStrategy=Route to 'rate exceeded'"},
			{Name: processors.Failure, Doc: "One whose rateControlledAttribute is not a number above 0."},
		},
		Example: processors.Example{
			Doc:  "Let ten FlowFiles through each second.",
			YAML: "properties: {rateControlCriteria: flowfile count, maximumRate: 10, timeDuration: 1 sec}", Filename: "a.txt", Input: "steady", Output: "steady",
		},
		Pure: true, Serial: true,
	}, newThrottle)
}

// A measure is one thing that is limited.
type measure struct {
	rate
	of func(*flowfile.FlowFile) (int64, error)
}

func contentSize(f *flowfile.FlowFile) (int64, error) { return f.Content.Size, nil }
func one(*flowfile.FlowFile) (int64, error)           { return 1, nil }

func (c rateConfig) attributeValue(f *flowfile.FlowFile) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(f.Get(c.Attribute)), 10, 64)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("its %s is %.60q, not a whole number above 0", c.Attribute, f.Get(c.Attribute))
	}
	return n, nil
}

func newThrottle(c rateConfig) (_ processors.Processor, err error) {
	t := &throttle{rateConfig: c, groups: map[string][]window{}}
	limit, of, wanted := int64(0), one, "a whole number above 0"
	switch c.Criteria {
	case "data rate or flowfile count":
		if c.MaxBytes == nil || c.MaxCount == nil {
			return nil, processors.Invalid("maximumDataRate", "with these criteria, set both it and maximumFlowFileRate")
		}
		t.measures = []measure{{rate{int64(*c.MaxBytes), c.Period}, contentSize}, {rate{*c.MaxCount, c.Period}, one}}
		return t, nil
	case "data rate":
		size, _ := processors.ParseSize(c.Maximum)
		limit, of, wanted = int64(size), contentSize, "a size such as 10 MB"
	case "attribute value":
		if of = c.attributeValue; c.Attribute == "" {
			err = processors.Invalid("rateControlledAttribute", "it is required with these criteria")
		}
		fallthrough
	default:
		limit, _ = strconv.ParseInt(strings.TrimSpace(c.Maximum), 10, 64)
	}
	if limit < 1 {
		err = errors.Join(err, processors.Invalid("maximumRate", "for %s it must be %s", c.Criteria, wanted))
	}
	t.measures = []measure{{rate{limit, c.Period}, of}}
	return t, err
}

type throttle struct {
	rateConfig
	measures []measure
	// groups has a window for each measure.
	groups map[string][]window
	pruned time.Time
}

func (t *throttle) Process(ctx context.Context, s processors.Session) error {
	if processors.IsPreview(ctx) {
		t = &throttle{rateConfig: t.rateConfig, measures: t.measures, groups: map[string][]window{}}
	}
	t.prune(time.Now())
	for f := s.Next(); f != nil; f = s.Next() {
		now := time.Now()
		switch opens, err := t.admit(f, now); {
		case err != nil:
			s.Fail(f, err)
		case !opens.After(now):
			s.Transfer(f, processors.Success)
		case t.Strategy != holdFlowFile:
			s.Transfer(f, rateExceeded)
		case t.Grouping != "":
			s.Requeue(f)
			s.Postpone(f, opens)
		default:
			s.Requeue(f)
			s.Yield(opens.Sub(now))
			return nil
		}
	}
	return nil
}

// admit counts a FlowFile if it may pass now. It returns when it may.
func (t *throttle) admit(f *flowfile.FlowFile, now time.Time) (opens time.Time, err error) {
	group := f.Get(t.Grouping)
	if t.groups[group] == nil {
		t.groups[group] = make([]window, len(t.measures))
	}
	windows, sizes := t.groups[group], make([]int64, len(t.measures))
	for i, m := range t.measures {
		if sizes[i], err = m.of(f); err != nil {
			return opens, err
		} else if own := windows[i].opens(m.rate, now); own.After(opens) {
			opens = own
		}
	}
	for i := 0; i < len(windows) && !opens.After(now); i++ {
		windows[i].add(t.measures[i].rate, now, sizes[i])
	}
	return opens, nil
}

// prune forgets the groups whose windows are empty, once a period.
func (t *throttle) prune(now time.Time) {
	if now.Sub(t.pruned) < t.Period {
		return
	}
	t.pruned = now
	maps.DeleteFunc(t.groups, func(_ string, windows []window) bool {
		for i, m := range t.measures {
			windows[i].opens(m.rate, now)
		}
		return !slices.ContainsFunc(windows, func(w window) bool { return w.sum > 0 })
	})
}
