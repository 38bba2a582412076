package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/importer"
	"github.com/weirflow/weir/flowfile/names"
	"github.com/weirflow/weir/processors"
)

// params are the values of --param.
type params []string

func (p *params) addFlag(c *cobra.Command) {
	c.Flags().StringArrayVarP((*[]string)(p), "param", "p", nil, "set a parameter, as `NAME=VALUE`; may be repeated")
}

// apply refuses a name that looks like a slip for another: with the default left
// in place, the flow could consume the wrong folder.
func (p *params) apply(d *flow.Definition, log *slog.Logger) error {
	var unset, added []string
	for i, secret := range d.Secrets {
		d.Secrets[i].Value = cmp.Or(os.Getenv(secretVariable(secret.Name)), secret.Value)
	}
	for _, declared := range slices.Concat(d.Parameters, d.Secrets) {
		unset = append(unset, declared.Name)
	}
	for _, pair := range *p {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return fmt.Errorf("--param takes NAME=VALUE, not %q", pair)
		}
		if unset = slices.DeleteFunc(unset, func(other string) bool { return other == name }); !d.SetParameter(name, value) {
			added = append(added, name)
		}
	}
	for _, name := range added {
		if refersTo(d.Value(), name) {
			continue
		}
		if nearest, likely := names.Nearest(name, unset); likely {
			return fmt.Errorf("--param %s: the flow has no such parameter; did you mean %q?", name, nearest)
		}
		log.Warn("--param " + name + " has no effect: the flow neither declares it nor refers to it")
	}
	return nil
}

func refersTo(v processors.Value, name string) bool {
	return slices.Contains(flow.References(v.Text), name) ||
		slices.ContainsFunc(v.Items, func(item processors.Value) bool { return refersTo(item, name) }) ||
		slices.ContainsFunc(v.Fields, func(field processors.Setting) bool { return refersTo(field.Value, name) })
}

// secretVariable returns the environment variable for a secret: WEIR_SECRET_DB_PASSWORD for db.password.
func secretVariable(name string) string {
	return "WEIR_SECRET_" + strings.ToUpper(regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(name, "_"))
}

func readFlowFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the flow file cannot be read: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(file, importer.MaxSize+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("the flow file cannot be read: %w", err)
	}
	return text, nil
}

func (a *app) loadFile(path string, p params, log *slog.Logger) (*flow.Plan, error) {
	text, err := readFlowFile(path)
	if err != nil {
		return nil, err
	}
	d, report, err := importer.Import(path, text, a.registry)
	if errors.Is(err, importer.ErrUnknown) {
		return flow.Load(path, text, a.registry, func(d *flow.Definition) error { return p.apply(d, log) })
	} else if err != nil {
		return nil, err
	}
	logReport(log, report)
	if err := p.apply(d, log); err != nil {
		return nil, err
	}
	return flow.Compile(d, a.registry)
}

func (a *app) validateCommand() *cobra.Command {
	var p params
	c := &cobra.Command{
		Use:   "validate FLOW",
		Short: "List every problem in a flow file",
		Args:  oneFlow,
		RunE: func(c *cobra.Command, args []string) error {
			plan, err := a.loadFile(args[0], p, a.logger(c.ErrOrStderr()))
			if err != nil {
				return err
			}
			if isForCluster(plan.Definition) {
				for _, problem := range plan.ClusterProblems() {
					fmt.Fprintln(c.ErrOrStderr(), "Warning, in a cluster:", problem)
				}
			}
			fmt.Fprintf(c.OutOrStdout(), "%s is valid: %s, %s\n", args[0], count(len(plan.Steps), "processor"), count(len(plan.Links), "connection"))
			return nil
		},
	}
	p.addFlag(c)
	a.addCommandsFlag(c)
	return c
}

func isForCluster(d *flow.Definition) bool {
	return slices.ContainsFunc(d.Processors, func(p flow.Processor) bool { return p.PrimaryOnly }) ||
		slices.ContainsFunc(d.Connections, func(c flow.Connection) bool { return c.LoadBalance.Strategy != "" })
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
