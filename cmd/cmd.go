// Package cmd is Weir's command line. A binary with processors of its own calls
// Main with a larger registry. It imports only layers 0 to 8.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors"
)

const (
	exitUnfinished = 1
	exitWrongCall  = 2
)

// An unfinished error ends a command that was called rightly. Any other error is a wrong call.
type unfinished struct{ error }

// Main runs the command in os.Args, and returns the exit status.
func Main(registry *processors.Registry) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once. That is safe, too.
	context.AfterFunc(ctx, stop)

	// The collector runs whenever the heap has doubled, which for a small one is hundreds of times a second.
	// This counts as heap, but takes no memory, since nothing touches it.
	ballast := make([]byte, 16<<20)
	defer runtime.KeepAlive(ballast)

	err := (&app{registry: registry}).root().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if _, isProblems := errors.AsType[flow.Problems](err); isProblems {
		fmt.Fprintln(os.Stderr, printable(err.Error()))
	} else {
		fmt.Fprintln(os.Stderr, "weir:", printable(strings.TrimSpace(err.Error())))
	}
	if _, ok := errors.AsType[unfinished](err); ok {
		return exitUnfinished
	}
	return exitWrongCall
}

// printable keeps text from the data from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '\uFFFD'
		}
		return r
	}, text)
}

// An app holds what the commands share.
type app struct {
	registry *processors.Registry
	level    slog.Level
	jsonLogs bool
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Weir runs dataflows on durable queues",
		Example:       "  weir serve --example purchases --start\n  weir run flow.yaml --param in=./orders",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, c.CommandPath())
	})
	root.AddCommand(a.runCommand(), a.serveCommand(), a.validateCommand(), a.testCommand(), a.importCommand(), a.processorsCommand(), a.datasetCommand(), a.exampleCommand(), &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(c *cobra.Command, _ []string) {
			fmt.Fprintf(c.OutOrStdout(), "weir %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	})
	root.AddCommand(checkCommand(), backupCommand(), restoreCommand(), clusterCommand())
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownTopics mends cobra's own commands, which print help and succeed whatever follows them.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, c := range root.Commands() {
		switch c.Name() {
		case "completion":
			c.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
		case "help":
			c.Args = func(_ *cobra.Command, args []string) error {
				topic, rest, err := root.Find(args)
				if err == nil && len(rest) > 0 {
					err = fmt.Errorf("unknown command %q for %q", rest[0], topic.CommandPath())
				}
				return err
			}
		}
	}
}

func version() string {
	const module = "github.com/weirflow/weir"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version
			}
		}
	}
	return "v0.1.0-dev"
}

func (a *app) addLogFlags(c *cobra.Command) {
	c.Flags().TextVar(&a.level, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	c.Flags().BoolVar(&a.jsonLogs, "log-json", false, "log JSON instead of text")
}

// addCommandsFlag is the only way to a registry that allows commands. Nothing in a flow, a data folder or a request is one.
func (a *app) addCommandsFlag(c *cobra.Command) {
	allowed := c.Flags().Bool("allow-commands", false, "allow the processors that run programs, such as ExecuteStreamCommand")
	c.PreRun = func(*cobra.Command, []string) {
		if *allowed {
			a.registry = a.registry.AllowingCommands()
		}
	}
}

func (a *app) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: a.level}
	if a.jsonLogs {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}

// oneFlow is the argument check of a command that takes a flow file.
func oneFlow(c *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one flow file, as in `%s flow.yaml`", c.Name(), c.CommandPath())
	}
	return nil
}
