package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

const (
	inactive = "inactive"
	restored = "activity.restored"

	silenceStart    = "inactivityStartMillis"
	silenceDuration = "inactivityDurationMillis"
	activityKey     = "activity"
)

type monitorConfig struct {
	Threshold       time.Duration `prop:"thresholdDuration" default:"5 min" min:"1 ms" doc:"How long a silence may last."`
	Repeats         bool          `prop:"continuallySendMessages" default:"false" doc:"Whether to report it again after each further thresholdDuration."`
	InactiveMessage expr.Template `prop:"inactivityMessage" default:"Lacking activity as of time: ${now():format('yyyy/MM/dd HH:mm:ss')}; flow has been inactive for ${inactivityDurationMillis:toNumber():divide(60000)} minutes" doc:"The content of what goes to inactive."`
	RestoredMessage expr.Template `prop:"activityRestoredMessage" default:"Activity restored at time: ${now():format('yyyy/MM/dd HH:mm:ss')} after being inactive for ${inactivityDurationMillis:toNumber():divide(60000)} minutes" doc:"The content of what goes to activity.restored."`
	WaitsForFirst   bool          `prop:"waitForActivity" default:"false" doc:"Whether a silence counts only after a first FlowFile."`
	Resets          bool          `prop:"resetStateOnRestart" default:"true" doc:"Whether the time starts again when the processor does."`
	CopyAttributes  bool          `prop:"copyAttributes" default:"false" doc:"Whether what goes to activity.restored has the attributes of the FlowFile that ended the silence."`
}

func (c monitorConfig) Placement() processors.Placement {
	if c.WaitsForFirst {
		return processors.Placement{}
	}
	return processors.Placement{Need: processors.InputEverywhere, Harm: "the other nodes report inactivity"}
}

// Monitor returns the type MonitorActivity.
func Monitor() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "MonitorActivity",
		Category: category,
		Summary:  "Sends a message when no FlowFile has come for a while, and another when one does.",
		Doc:      "`weir run` does not wait for a silence unless it has `--watch`.",
		Relationships: []processors.Relationship{
			{Name: processors.Success, Doc: "Every FlowFile, unchanged."},
			{Name: inactive, Doc: "The message that none has come."},
			{Name: restored, Doc: "The message that one has come again."},
		},
		Writes: []processors.Attribute{
			{Name: silenceStart, Doc: "On a message, when the silence began, in milliseconds since 1970."},
			{Name: silenceDuration, Doc: "How long it has lasted."},
		},
		Example: processors.Example{Doc: "Notice an hour without data.", YAML: "properties: {thresholdDuration: 1 hour}", Filename: "a.txt", Input: "alive", Output: "alive"},
		Pure:    true, Serial: true, Watches: true,
	}, func(c monitorConfig) (processors.Processor, error) { return &monitor{monitorConfig: c}, nil })
}

type monitor struct {
	monitorConfig
	started time.Time
}

// activity is the monitor's state.
type activity struct {
	// Run tells which start of the processor it comes from.
	Run int64 `json:"run"`
	// Last is when the last FlowFile came, or else when the watch began. It is zero while that waits for one.
	Last time.Time `json:"last"`
	// Reported is when the present silence was last reported, or zero.
	Reported time.Time `json:"reported"`
}

func (m *monitor) Start(context.Context) error {
	m.started = time.Now()
	return nil
}

func (m *monitor) Process(_ context.Context, s processors.Session) error {
	var a activity
	stored, err := s.State(activityKey)
	if run := m.started.UnixNano(); json.Unmarshal(stored, &a) != nil || m.Resets && a.Run != run {
		if a = (activity{Run: run}); !m.WaitsForFirst {
			a.Last = m.started
		}
	}
	now := time.Now()
	for f := s.Next(); f != nil; f = s.Next() {
		if s.Transfer(f, processors.Success); !a.Reported.IsZero() {
			err = errors.Join(err, m.report(s, restored, a.Last, now, f))
		}
		a.Last, a.Reported = now, time.Time{}
	}
	if due := m.due(a); !due.IsZero() && !due.After(now) {
		a.Reported, err = now, errors.Join(err, m.report(s, inactive, a.Last, now, nil))
	}
	s.(processors.Keeper).Wake(m.due(a))
	stored, _ = json.Marshal(a)
	s.SetState(activityKey, stored)
	return err
}

// due returns when a silence is to be reported, or zero.
func (m *monitor) due(a activity) time.Time {
	switch {
	case a.Last.IsZero(), !a.Reported.IsZero() && !m.Repeats:
		return time.Time{}
	case a.Reported.IsZero():
		return a.Last.Add(m.Threshold)
	}
	return a.Reported.Add(m.Threshold)
}

// report sends a message. cause is the FlowFile that ended the silence, or nil.
func (m *monitor) report(s processors.Session, relationship string, since, now time.Time, cause *flowfile.FlowFile) error {
	template, parents := m.InactiveMessage, []*flowfile.FlowFile(nil)
	if cause != nil {
		if template = m.RestoredMessage; m.CopyAttributes {
			parents = append(parents, cause)
		}
	}
	f := s.Create(parents...)
	f.Set(silenceStart, strconv.FormatInt(since.UnixMilli(), 10))
	f.Set(silenceDuration, strconv.FormatInt(now.Sub(since).Milliseconds(), 10))
	text, err := template.Eval(f)
	if err != nil {
		return err
	}
	w := s.Write(f)
	_, err = io.WriteString(w, text)
	s.Transfer(f, relationship)
	return errors.Join(err, w.Close())
}
