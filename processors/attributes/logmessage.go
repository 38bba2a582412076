package attributes

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/expr"
	"github.com/weirflow/weir/processors"
)

type logMessage struct {
	Level   expr.Template `prop:"logLevel" default:"info" doc:"One of trace, debug, info, warn and error. Trace counts as debug, and the last two also appear in the browser."`
	Prefix  expr.Template `prop:"logPrefix" doc:"Text to put directly before the message."`
	Message expr.Template `prop:"logMessage" doc:"The message."`
}

// LogMessage returns the type LogMessage.
func LogMessage() *processors.Type {
	return processors.Define(processors.Spec{
		Type:          "LogMessage",
		Category:      "Debugging",
		Summary:       "Logs a message for each FlowFile.",
		Doc:           "If an expression fails, that is logged as an error in place of the message, and the FlowFile goes on.",
		Relationships: []processors.Relationship{{Name: processors.Success, Doc: "Every FlowFile, unchanged."}},
		Example: processors.Example{
			Doc:      "Warn of each FlowFile that comes this way.",
			YAML:     "properties:\n  logLevel: warn\n  logMessage: ${filename} has no customer",
			Filename: "orders.csv", Input: "id\n1\n", Output: "id\n1\n",
		},
	}, func(c logMessage) (processors.Processor, error) {
		if c.Level.Constant() {
			if _, err := c.level(nil); err != nil {
				return nil, processors.Invalid("logLevel", "%v", err)
			}
		}
		return processors.Each(c.log), nil
	})
}

func (c logMessage) level(f *flowfile.FlowFile) (slog.Level, error) {
	text, err := c.Level.Eval(f)
	if err != nil {
		return 0, err
	}
	switch strings.ToLower(text) {
	case "trace", "debug":
		return slog.LevelDebug, nil
	case "info":
		return slog.LevelInfo, nil
	case "warn":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	}
	return 0, fmt.Errorf("%q is no level; choose from trace, debug, info, warn and error", text)
}

func (c logMessage) log(ctx context.Context, s processors.Session, f *flowfile.FlowFile) error {
	s.Transfer(f, processors.Success)
	level, levelErr := c.level(f)
	if levelErr == nil && !s.Log().Enabled(ctx, level) {
		return nil
	}
	prefix, prefixErr := c.Prefix.Eval(f)
	message, err := c.Message.Eval(f)
	if err = errors.Join(levelErr, prefixErr, err); err != nil {
		s.Log().Error(f.Get(flowfile.Filename) + ": " + err.Error())
	} else {
		s.Log().Log(ctx, level, prefix+message)
	}
	return nil
}
