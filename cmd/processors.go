package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/internal/reference"
	"github.com/weirflow/weir/processors"
)

func (a *app) processorsCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "processors [TYPE]",
		Short: "List the processors and services, or describe one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			out, encoder := c.OutOrStdout(), json.NewEncoder(c.OutOrStdout())
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			if len(args) == 0 {
				if asJSON {
					return encoder.Encode(a.registry.Types())
				}
				return printCatalogue(out, a.registry)
			}
			t, err := a.registry.Lookup(args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return encoder.Encode(t)
			}
			_, err = io.WriteString(out, reference.Text(a.registry, t))
			return err
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return c
}

func printCatalogue(out io.Writer, registry *processors.Registry) error {
	table := tabwriter.NewWriter(out, 24, 0, 3, ' ', 0)
	for group := range reference.ByCategory(registry) {
		fmt.Fprintln(table, group[0].Category)
		for _, t := range group {
			fmt.Fprintf(table, "  %s\t%s\n", t.Type, t.Summary)
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "`weir processors TYPE` describes one.")
	return table.Flush()
}
