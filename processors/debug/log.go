package debug

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

// maxPayload is how much content is logged.
const maxPayload = 1 << 20

type logConfig struct {
	LogLevel      string             `prop:"logLevel" default:"info" choices:"trace|debug|info|warn|error" doc:"The level of the message. Trace counts as debug."`
	LogPrefix     expr.Template      `prop:"logPrefix" doc:"Text to start the message with."`
	Only          string             `prop:"attributesToLog" doc:"The attributes to log, separated by commas. Empty means all."`
	OnlyPattern   processors.Pattern `prop:"attributesToLogRegularExpression" aka:"attributes-to-log-regex" default:".*" doc:"Log only attributes whose whole name matches."`
	Ignore        string             `prop:"attributesToIgnore" doc:"The attributes to leave out, separated by commas."`
	IgnorePattern processors.Pattern `prop:"attributesToIgnoreRegularExpression" aka:"attributes-to-ignore-regex" doc:"Leave out attributes whose whole name matches."`
	Properties    bool               `prop:"logFlowFileProperties" default:"true" doc:"Whether to log the FlowFile's size and when it entered the flow."`
	LogPayload    bool               `prop:"logPayload" default:"false" doc:"Whether to log the first megabyte of the content."`
	CharacterSet  expr.Template      `prop:"characterSet" when:"logPayload=true" default:"UTF-8" doc:"How the content is encoded."`
	OutputFormat  string             `prop:"outputFormat" default:"Line per Attribute" choices:"Line per Attribute|Single Line" doc:"Whether each attribute is a log entry of its own, or all are in one."`
}

// Log returns the type LogAttribute.
func Log() *processors.Type {
	return processors.Define(processors.Spec{
		Type:          "LogAttribute",
		Category:      "Debugging",
		Summary:       "Logs each FlowFile's attributes, and its content if asked.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "Every FlowFile, unchanged."}},
		Example: processors.Example{
			Doc:      "Log why FlowFiles failed.",
			YAML:     "properties:\n  logLevel: warn\n  attributesToLog: weir.failure\n  outputFormat: Single Line",
			Filename: "orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
	}, func(c logConfig) (processors.Processor, error) {
		l := &logAttribute{logConfig: c, only: splitList(c.Only), ignore: splitList(c.Ignore), level: slog.LevelDebug}
		if c.CharacterSet.Constant() {
			if _, err := c.charset(nil); err != nil {
				return nil, processors.Invalid("characterSet", "%v", err)
			}
		}
		if c.LogLevel == "trace" {
			return processors.Each(l.log), nil
		}
		return processors.Each(l.log), l.level.UnmarshalText([]byte(c.LogLevel))
	})
}

func (c *logConfig) charset(f *flowfile.FlowFile) (charset processors.Charset, err error) {
	name, err := c.CharacterSet.Eval(f)
	if err == nil {
		err = charset.UnmarshalText([]byte(name))
	}
	return charset, err
}

func splitList(text string) (list []string) {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			list = append(list, name)
		}
	}
	return list
}

type logAttribute struct {
	logConfig
	only, ignore []string
	level        slog.Level
}

func (l *logAttribute) log(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
	s.Transfer(f, processors.Success)
	if !s.Log().Enabled(ctx, l.level) {
		return nil
	}
	var fields []slog.Attr
	if l.Properties {
		fields = append(fields, slog.Int64("fileSize", f.Content.Size), slog.Time("lineageStartDate", f.Entered))
	}
	for name, value := range f.Attributes.All() {
		wanted, err := l.OnlyPattern.Match(name)
		ignored, ignoreErr := l.IgnorePattern.Match(name)
		if err := errors.Join(err, ignoreErr); err != nil {
			return err
		}
		if wanted && !ignored && (l.only == nil || slices.Contains(l.only, name)) && !slices.Contains(l.ignore, name) {
			fields = append(fields, slog.String(name, value))
		}
	}
	if l.LogPayload {
		payload, err := l.payload(s, f)
		if errors.Is(err, content.ErrDamaged) {
			payload = err.Error()
		} else if err != nil {
			return err
		}
		fields = append(fields, slog.String("payload", payload))
	}
	prefix, err := l.LogPrefix.Eval(f)
	if err != nil {
		// A message is no reason to hold a FlowFile up.
		prefix = "logPrefix: " + err.Error() + ";"
	}
	message := strings.TrimSpace(prefix + " FlowFile " + f.Get(flowfile.Filename))
	if l.OutputFormat == "Single Line" || len(fields) == 0 {
		s.Log().LogAttrs(ctx, l.level, message, fields...)
		return nil
	}
	for _, field := range fields {
		s.Log().LogAttrs(ctx, l.level, message, field)
	}
	return nil
}

func (l *logAttribute) payload(s processors.Session, f *flowfile.FlowFile) (string, error) {
	charset, err := l.charset(f)
	if err != nil {
		return fmt.Sprintf("characterSet: %v", err), nil
	}
	r, err := s.Open(f)
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(charset.Encoding.NewDecoder().Reader(io.LimitReader(r, maxPayload)))
	return string(text), err
}
