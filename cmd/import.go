package cmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/importer"
)

func (a *app) importCommand() *cobra.Command {
	var output string
	var asJSON bool
	c := &cobra.Command{
		Use:     "import FILE",
		Short:   "Convert another tool's flow, and report what is supported",
		Example: "  weir import template.xml -o flow.yaml\n  weir import pipeline.json --json",
		Args: func(c *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("import takes one file, as in `%s pipeline.json -o flow.yaml`", c.CommandPath())
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			text, err := readFlowFile(args[0])
			if err != nil {
				return err
			}
			d, report, err := importer.Import(args[0], text, a.registry)
			if err == nil && output != "" {
				err = writeFlowFile(output, d)
			}
			if err != nil {
				return err
			}
			askForSecrets(report, d)
			if asJSON {
				encoder := json.NewEncoder(c.OutOrStdout())
				encoder.SetEscapeHTML(false)
				encoder.SetIndent("", "  ")
				return encoder.Encode(report)
			}
			return printReport(c.OutOrStdout(), report, output)
		},
	}
	c.Flags().StringVarP(&output, "output", "o", "", "write the flow file to `FLOW`; without it there is only the report")
	c.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return c
}

// askForSecrets covers those that the imported file held too, since the flow file will not.
func askForSecrets(report *flow.Report, d *flow.Definition) {
	asked := map[string]int{}
	for i, need := range report.Needs {
		if need.Kind == flow.NeedSecret {
			asked[need.Name] = i
		}
	}
	for _, secret := range d.Secrets {
		text := fmt.Sprintf("Set the secret %s, as with %s: a flow file never has its value", secret.Name, secretVariable(secret.Name))
		if i, found := asked[secret.Name]; found {
			report.Todo[slices.Index(report.Todo, report.Needs[i].Text)], report.Needs[i].Text = text, text
		} else {
			report.Todo, report.Needs = append(report.Todo, text), append(report.Needs, flow.Need{Kind: flow.NeedSecret, Name: secret.Name, Text: text})
		}
	}
}

func writeFlowFile(path string, d *flow.Definition) error {
	source, sourceErr := os.Stat(d.File)
	if target, err := os.Stat(path); errors.Join(err, sourceErr) == nil && os.SameFile(source, target) {
		return fmt.Errorf("%s is the file to import; give -o another name", path)
	}
	text, err := d.Marshal()
	if err == nil {
		err = os.WriteFile(path, text, 0o666) //nolint:gosec // A flow file holds no secret.
	}
	if err != nil {
		return fmt.Errorf("the flow file cannot be written: %w", err)
	}
	return nil
}

func printReport(out io.Writer, report *flow.Report, written string) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, c := range slices.Concat(report.Processors, report.Services) {
		fmt.Fprintf(w, "%s\t%s\t%s\n", printable(c.ID), printable(c.Type+strings.TrimSuffix(", was "+c.Was, ", was ")), c.Status)
		for _, note := range c.Notes {
			fmt.Fprintf(w, "\t\t  %s\n", printable(note))
		}
	}
	fmt.Fprintln(w)
	for _, warning := range report.Warnings {
		fmt.Fprintln(w, "Warning:", printable(warning.Text))
	}
	for _, todo := range report.Todo {
		fmt.Fprintln(w, "To do:", printable(todo))
	}
	fmt.Fprintf(w, "%s, %s. ", count(len(report.Processors), "processor"), count(report.Connections, "connection"))
	if written == "" {
		fmt.Fprintln(w, "Add -o flow.yaml to write the flow file.")
	} else {
		fmt.Fprintf(w, "The flow is in %s.\n", written)
	}
	return w.Flush()
}

// logReport tells what was lost of a flow that is used without `weir import`.
func logReport(log *slog.Logger, report *flow.Report) {
	for _, c := range slices.Concat(report.Processors, report.Services) {
		for _, note := range c.Notes {
			log.Warn(c.ID + ": " + note)
		}
	}
	for _, warning := range report.Warnings {
		log.Warn(warning.Text)
	}
	for _, todo := range report.Todo {
		log.Info(todo)
	}
}
