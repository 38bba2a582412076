package cache

import (
	"cmp"
	"fmt"
	"math"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/whole"
)

const notified = "notified"

type notifyConfig struct {
	ID      expr.Template      `prop:"releaseSignalIdentifier,required" aka:"release-signal-id" doc:"The signal, as Wait names it."`
	Counter expr.Template      `prop:"signalCounterName" default:"default" doc:"Which of the signal's counters changes."`
	Delta   expr.Template      `prop:"signalCounterDelta" default:"1" doc:"What is added to it. 0 sets it to 0, which closes a gate."`
	Copied  processors.Pattern `prop:"attributeCacheRegularExpression" aka:"attribute-cache-regex" doc:"The attributes whose names match it are passed to the FlowFiles that wait."`
	Buffer  int                `prop:"signalBufferCount" min:"1" doc:"The most FlowFiles in one commit; as many as wait if unset."`
	using
}

func (n notifyConfig) Placement() processors.Placement {
	return n.placement(processors.RelatedMeet, signals, n.ID, "a signal is given on another node than the one that waits for it")
}

// Notify returns the type Notify.
func Notify() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "Notify",
		Category: category,
		Summary:  "Gives the signal that lets FlowFiles go on from Wait.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "A FlowFile whose signal was given."},
			{Name: processors.Failure, Doc: "One whose signal is empty, or whose delta is no number."},
		},
		Writes:  []processors.Attribute{{Name: notified, Doc: "Whether the signal was given."}},
		Example: processors.Example{Doc: "Say that a file is done.", YAML: `properties: {releaseSignalIdentifier: "${filename}"}`, Filename: "a.txt", Input: "done", Output: "done"},
		Pure:    true,
	}, func(c notifyConfig) (processors.Processor, error) {
		return c.each(c.Buffer, func(s processors.Session, cache *cache, f *flowfile.FlowFile) error {
			err := c.notify(cache, f)
			f.Set(notified, fmt.Sprint(err == nil))
			s.Transfer(f, processors.Success)
			return err
		}), c.delta().Check()
	})
}

func (n notifyConfig) delta() whole.Property {
	return whole.Property{Key: "signalCounterDelta", Template: n.Delta, Least: math.MinInt64}
}

func (n notifyConfig) notify(c *cache, f *flowfile.FlowFile) error {
	id, err := keyOf(signalProperty, n.ID, f)
	if err != nil {
		return err
	}
	counter, counterErr := n.Counter.Eval(f)
	delta, err := n.delta().Of(f)
	if err = cmp.Or(counterErr, err); err != nil {
		return refusal{err}
	}
	s, _, err := c.signal(id)
	if err != nil {
		return err
	}
	if counter = cmp.Or(counter, "default"); delta == 0 {
		s.Counts[counter] = 0
	}
	s.Counts[counter] += delta
	for name, value := range f.Attributes.All() {
		if !n.Copied.IsSet() || name == flowfile.UUID {
			continue
		} else if matches, err := n.Copied.Match(name); err != nil {
			return refusal{err}
		} else if matches {
			s.Attributes[name] = value
		}
	}
	return c.putSignal(id, s)
}
